package main

import (
	"fmt"
	"time"

	"github.com/chainmill/chainmill/bench/internal/stats"
)

type speed struct {
	Cells   int `default:"40" help:"Cells of the sweep."`
	Thin    int `default:"40000" help:"Transitions per draw, which sets the length of a cell."`
	Repeats int `default:"3" help:"Runs of the sweep, of which the median counts."`
	Jobs    int `default:"200" help:"Small jobs, of which the median counts."`
	Brokers int `default:"1" help:"Nodes of JetStream: 1 or 3."`
}

func seconds(p *process, repeats int, request string) (float64, error) {
	return stats.MedianOf(repeats, func() (float64, error) {
		began := time.Now()
		_, err := p.run(request, "")
		return time.Since(began).Seconds(), err
	})
}

func (c *speed) Run() (err error) {
	s, err := newSite(c.Brokers)
	if err != nil {
		return err
	}
	defer func() { s.close(err) }()
	fmt.Println(stats.Machine())

	var small, sweep [2]float64
	var server *process
	for i, flags := range [][]string{nil, s.natsFlags} {
		if server, err = s.server(flags...); err != nil {
			return err
		}
		if small[i], err = seconds(server, c.Jobs, walk(1, 1, 1, "")); err != nil {
			return err
		}
	}
	fmt.Printf("a small job: %.2f ms alone, %.2f ms through the broker, which costs %.2f ms\n", 1000*small[0], 1000*small[1], 1000*(small[1]-small[0]))

	request := walk(1, 1, c.Thin, fmt.Sprintf(`, "sweep": {"grid": {"/model/params/mean": [3]}, "replicates": %d}`, c.Cells))
	if sweep[0], err = seconds(server, c.Repeats, request); err != nil {
		return err
	}
	if _, err = s.server(s.natsFlags...); err != nil {
		return err
	}
	if sweep[1], err = seconds(server, c.Repeats, request); err != nil {
		return err
	}
	fmt.Printf("a sweep of %d cells: %.2f s on one replica, %.2f s on two, which is %.2fx as fast (the target is 1.7x)\n", c.Cells, sweep[0], sweep[1], sweep[0]/sweep[1])
	return nil
}
