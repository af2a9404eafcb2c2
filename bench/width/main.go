// Command width times everything around the gradient: whole requests, compiling, summaries, storage,
// downloads, and how cost grows with each size. Its load goes only to a server of its own, on loopback.
package main

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"time"

	"github.com/alecthomas/kong"

	"github.com/chainmill/chainmill/bench/internal/client"
	"github.com/chainmill/chainmill/bench/internal/cmdstan"
	"github.com/chainmill/chainmill/bench/internal/stats"
)

type command struct {
	Only    *regexp.Regexp `default:"." help:"Take the measures whose names match."`
	Repeats int            `default:"3" help:"Runs of each, of which the median counts."`
	Values  int            `default:"10000000" help:"Values in the large cases of files, downloads, plots and analyses."`
	cmdstan.Installation

	service *client.Client
}

var measures = []struct {
	name string
	take func(*command) error
}{
	{"eight-schools", (*command).eightSchools},
	{"throughput", (*command).throughput},
	{"overhead", (*command).overhead},
	{"upload", (*command).upload},
	{"csv-upload", (*command).csvUpload},
	{"downloads", (*command).downloads},
	{"plots", (*command).plots},
	{"analyses", (*command).analyses},
	{"spelling", (*command).spelling},
	{"summary", (*command).summary},
	{"workers", (*command).workers},
	{"compiling", (*command).compiling},
	{"generated", (*command).generated},
	{"samplers", (*command).samplers},
	{"scaling", (*command).scaling},
	{"memory", (*command).memory},
}

func main() {
	ctx := kong.Parse(&command{}, cmdstan.Defaults())
	ctx.FatalIfErrorf(ctx.Run())
}

func (c *command) Run() (err error) {
	if c.service, err = client.Start(); err != nil {
		return err
	}
	defer c.service.Close()
	fmt.Println(stats.Machine())
	for _, m := range measures {
		if c.Only.MatchString(m.name) {
			fmt.Println(m.name)
			runtime.GC()
			if failure := m.take(c); failure != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", m.name, failure))
			}
		}
	}
	return err
}

func report(what string, value float64, unit string) {
	fmt.Printf("  %-68s %10s %s\n", what, stats.Format(value), unit)
}

func elapsed(work func() error) (float64, error) {
	began := time.Now()
	err := work()
	return time.Since(began).Seconds(), err
}

// seconds is the median time of some work.
func (c *command) seconds(work func() error) (float64, error) {
	return stats.MedianOf(c.Repeats, func() (float64, error) { return elapsed(work) })
}
