// Command cognition times the studies and analyses of cognition through HTTP, on small and large
// inputs, and the Autocorrelated Bayesian Sampler beside R's samplr if that is installed. Its load goes
// only to a server of its own, on loopback, which has one worker.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"time"

	"github.com/alecthomas/kong"

	"github.com/chainmill/chainmill/bench/internal/client"
	"github.com/chainmill/chainmill/bench/internal/rscript"
	"github.com/chainmill/chainmill/bench/internal/stats"
)

type command struct {
	Only    *regexp.Regexp `default:"." help:"Take the measures whose names match."`
	Repeats int            `default:"3" help:"Runs of each, of which the median counts."`
	Samplr  bool           `default:"true" negatable:"" help:"Measure samplr too."`

	service *client.Client
}

func main() {
	ctx := kong.Parse(&command{})
	ctx.FatalIfErrorf(ctx.Run())
}

func (c *command) Run() (err error) {
	if c.service, err = client.Start("--workers=1"); err != nil {
		return err
	}
	defer c.service.Close()
	fmt.Println(stats.Machine())
	for _, k := range comparisons {
		if c.Only.MatchString(k.name) {
			if err := c.compare(k); err != nil {
				return fmt.Errorf("%s: %w", k.name, err)
			}
		}
	}
	for _, r := range routes {
		for _, size := range r.sizes {
			if !c.Only.MatchString(r.name) {
				continue
			}
			seconds, err := c.time(r.path, r.request(size), r.download)
			if err != nil {
				return fmt.Errorf("%s: %w", r.name, err)
			}
			fmt.Printf("%-36s %8d %-14s %8s ms\n", r.name, size, r.unit, stats.Format(1e3*seconds))
		}
	}
	return nil
}

// compare counts, on our side, all from the request to the stored result.
func (c *command) compare(k comparison) error {
	const trials = 200_000
	seconds, err := c.time(jobsPath, k.request(trials), "")
	if err != nil {
		return err
	}
	fmt.Printf("%-36s %8s trials a second", k.name, stats.Format(trials/seconds))
	defer fmt.Println()
	if !c.Samplr || !rscript.Has("samplr") {
		return nil
	}
	theirs, err := rscript.Seconds(fmt.Sprintf("library(samplr); set.seed(1); n <- %d", k.trialsInR), k.inR, c.Repeats)
	if err == nil {
		rate := float64(k.trialsInR) / theirs
		fmt.Printf("; samplr %s; ratio %s", stats.Format(rate), stats.Format(trials/seconds/rate))
	}
	return err
}

// time returns the median seconds of a request or, if that names one, of a download from its job.
func (c *command) time(path string, request client.Object, download string) (float64, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return 0, err
	}
	return stats.MedianOf(c.Repeats, func() (float64, error) {
		began := time.Now()
		if path != jobsPath {
			err := c.service.Send(http.MethodPost, path, body, io.Discard)
			return time.Since(began).Seconds(), err
		}
		job, err := c.service.Run(body)
		if err == nil && download != "" {
			began = time.Now()
			err = c.service.Send(http.MethodGet, jobsPath+"/"+job.ID+download, nil, io.Discard)
		}
		if err != nil {
			return 0, err
		}
		return time.Since(began).Seconds(), c.service.Delete(job)
	})
}
