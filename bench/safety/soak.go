package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/chainmill/chainmill/bench/internal/stats"
)

const coin = `data { int N; int k; } parameters { real<lower=0, upper=1> p; } model { k ~ binomial(N, p); }`

// round uses the service as a student does, mistakes included, and leaves nothing behind.
func (p *process) round(seed int) error {
	data := `, "data": {"N": 10, "k": 6}`
	fit, err := p.With("Idempotency-Key", fmt.Sprint(seed)).Run([]byte(stan(coin, data+fmt.Sprintf(`, "seed": %d`, seed))))
	if err != nil {
		return err
	}
	sweep, err := p.Run([]byte(walk(`"draws": 200, "sweep": {"grid": {"/start/x": [0, 9]}}`)))
	if err != nil {
		return err
	}
	long, err := p.submit("", walk(`"thin": 100000`))
	if err != nil {
		return err
	}
	timed, err := p.submit("", stan(spinning, `, "timeout": "5ms", "ttl": "1s"`))
	if err != nil {
		return err
	}
	job := "/v1/jobs/" + fit.ID
	for _, call := range []struct{ method, path, body string }{
		{http.MethodPost, "/v1/jobs/" + long.ID + "/cancel", ""},
		{http.MethodGet, "/v1/jobs/" + timed.ID + "/events", ""},
		{http.MethodGet, job + "/draws?format=csv", ""},
		{http.MethodGet, job + "/diagnostics", ""},
		{http.MethodGet, job + "/plots/density.svg", ""},
		{http.MethodPost, "/v1/models/check", stan(coin, data)},
		{http.MethodPost, "/v1/models/evaluate", stan(coin, data+`, "points": [{"p": 0.3}]`)},
		{http.MethodGet, "/v1/jobs", ""},
	} {
		if err := p.Send(call.method, call.path, []byte(call.body), io.Discard); err != nil {
			return fmt.Errorf("%s: %w", call.path, err)
		}
	}
	_, err = p.Run([]byte(stan(coin, "")))
	_, err = refusal(err, "N")
	return errors.Join(err, p.Delete(fit), p.Delete(sweep), p.Delete(long))
}

// soak compares the last quarter of a long run with the second, by when caches have filled.
func (c *command) soak(dir string) error {
	p, err := start(dir, c.Server)
	if err != nil {
		return err
	}
	defer p.kill()
	gauges := []string{"process_resident_memory_bytes", "go_memstats_next_gc_bytes", "go_goroutines", "process_open_fds"}
	var quarters [4][][]float64 // by gauge and round
	rounds := 0
	for q := range quarters {
		quarters[q] = make([][]float64, len(gauges))
		for end := time.Now().Add(c.Soak / 4); time.Now().Before(end); rounds++ {
			if err := p.round(rounds); err != nil {
				return err
			}
			time.Sleep(c.Pause)
			values, err := p.gauges(gauges...)
			if err != nil {
				return err
			}
			for g, value := range values {
				quarters[q][g] = append(quarters[q][g], value)
			}
		}
	}
	fmt.Printf("%d rounds of 16 requests in %s; medians by quarter:\n", rounds, c.Soak)
	for g, name := range gauges {
		var medians []float64
		for _, quarter := range quarters {
			medians = append(medians, stats.Median(quarter[g]))
		}
		fmt.Printf("%-30s %.0f\n", name, medians)
		if medians[3] > 1.1*medians[1]+1 {
			err = errors.Join(err, fmt.Errorf("%s grows", name))
		}
	}
	held, readErr := p.gauges("chainmill_jobs_unfinished", "chainmill_memory_reserved_bytes", "chainmill_working_memory_bytes", "chainmill_streams_open")
	if readErr == nil && slices.Max(held) > 0 {
		readErr = fmt.Errorf("the idle server still counts jobs, memory or streams: %v", held)
	}
	return errors.Join(err, readErr)
}
