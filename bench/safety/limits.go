package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/chainmill/chainmill/bench/internal/client"
	"github.com/chainmill/chainmill/pkg/engine"
)

const standard = `parameters { real x; } model { x ~ normal(0, 1); }`

func brackets(open, middle, shut string) string {
	return strings.Repeat(open, 100_000) + middle + strings.Repeat(shut, 100_000)
}

// excessive are requests that must be refused or fail, with words of the reason.
var excessive = []struct{ name, request, words string }{
	{"two billion draws", walk(`"draws": 2000000000`), "the limit is"},
	{"a hundred million draws", walk(`"draws": 25000000`), "the limit is"},
	{"a parameter of 10^9", stan(`parameters { vector[1000000000] x; } model { x ~ normal(0, 1); }`, ""), "memory allowed"},
	{"a parameter of 10^7", stan(`parameters { vector[10000000] x; } model { x ~ normal(0, 1); }`, ""), "numbers allowed"},
	{"a local of 10^9", stan(`parameters { real x; } model { vector[1000000000] v; x ~ normal(0, 1); }`, ""), "memory allowed"},
	{"transformed data of 10^9", stan(`transformed data { vector[1000000000] v; } `+standard, ""), "memory allowed"},
	{"a loop of 10^12", stan(`transformed data { real s = 0; for (i in 1:1000000) for (j in 1:1000000) s += 1; } `+standard, ""), "does this loop end"},
	{"endless recursion", stan(`functions { real f(real x) { return f(x) + 1; } } parameters { real x; } model { target += f(x); }`, ""), "does the recursion end"},
	{"an endless gradient", stan(endless, ""), "memory allowed"},
	{"a name of 100,000 letters", stan(`parameters { vector[50000] `+strings.Repeat("x", 100_000)+`; }`, ""),
		"the limit is 256"},
	{"1,000 pointers", walk(`"sweep": {"replicates": 100000, "grid": {%s}}`, list(1000, `"/data/a#":[1]`)),
		"pointers together"},
	{"brackets in JSON", walk(`"data": {"y": %s}`, brackets("[", "", "]")), "levels deep"},
	{"brackets in a program", stan(`parameters { real x; } model { target += `+brackets("(", "x", ")")+`; }`, ""), "levels deep"},
}

// limits tries requests that cannot be served on a server that has 2 GiB, and a plain job after each.
func (c *command) limits(dir string) error {
	const capMiB = 2048
	p, err := c.startCapped(dir, capMiB)
	if err != nil {
		return err
	}
	defer p.kill()
	var failures error
	try := func(name string, attempt func() (string, error)) {
		began := time.Now()
		outcome, err := attempt()
		fmt.Printf("%-26s %5.2f s  %s\n", name, time.Since(began).Seconds(), outcome)
		if _, next := p.Run([]byte(walk(`"draws": 1000`))); err != nil || next != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", name, errors.Join(err, next)))
		}
	}
	for _, e := range excessive {
		try(e.name, func() (string, error) {
			_, err := p.Run([]byte(e.request))
			return refusal(err, e.words)
		})
	}
	bomb := gzipBomb()
	try("a gzip bomb of 4 GiB", func() (string, error) {
		return refusal(p.With("Content-Encoding", "gzip").Send(http.MethodPost, "/v1/jobs", bomb, io.Discard), "limit")
	})
	try("an axis of 70 million", func() (string, error) {
		body := gzipRepeating(`{"model": `+normal+`, "sweep": {"grid": {"/seed": [`, "1,", 70_000_000, `1]}}}`)
		err := p.With("Content-Encoding", "gzip").Send(http.MethodPost, "/v1/jobs", []byte(body), io.Discard)
		return refusal(err, "cells")
	})
	try("100,000 cells that print", func() (string, error) {
		program := `transformed data { print(rep_vector(1, 40000)); } generated quantities { real x = 1; }`
		return p.readable(stan(program, `, "chains": 1, "draws": 1, "sweep": {"replicates": 100000}`))
	})
	try("100,000 cells out of time", func() (string, error) {
		const request = `"timeout": "1s", "sweep": {"replicates": 100000, "grid": {%s}}`
		return p.readable(walk(`"chains": 1, `+request, list(20, `"/data/a#":[1]`)))
	})
	try("a sort of ten million", func() (string, error) {
		program := `transformed data { vector[10000000] v; for (i in 1:10000000) v[i] = sin(i); }
			generated quantities { real x = sort_asc(v)[1]; }`
		return p.readable(stan(program, `, "chains": 1, "timeout": "1s"`))
	})
	try("a print on every gradient", p.printing)
	try("an improper posterior", p.improper)
	try("sixty programs of 160 MB", p.largeAtOnce)
	peak, err := p.peakMiB()
	fmt.Printf("peak memory %.0f MiB\n", peak)
	if peak > capMiB {
		err = errors.New("the server passed its cap")
	}
	return errors.Join(failures, err, c.wideSweep(filepath.Join(dir, "small")))
}

// wideSweep has a result that is about the largest that a server of 512 MiB accepts.
func (c *command) wideSweep(dir string) error {
	p, err := c.startCapped(dir, 512)
	if err != nil {
		return err
	}
	defer p.kill()
	outcome, err := p.readable(stan(`generated quantities { array[1000] real x = normal_rng(rep_vector(0, 1000), 1); }`,
		`, "chains": 1, "draws": 8, "sweep": {"replicates": 200}`))
	fmt.Println("200 cells of 1,000 variables in 512 MiB:", outcome)
	return err
}

// readable runs a job that must be accepted, and reads it whether it succeeds or runs out of time.
func (p *process) readable(request string) (string, error) {
	var job jobHead
	if err := p.Send(http.MethodPost, "/v1/jobs?wait=24h", []byte(request), &job); err != nil {
		return "", err
	}
	var times struct {
		Jobs []struct {
			Started  time.Time `json:"started_at"`
			Finished time.Time `json:"finished_at"`
			Error    *client.Problem
		}
	}
	if err := p.Call(http.MethodGet, "/v1/jobs?limit=1", nil, &times); err != nil {
		return "", err
	}
	last := times.Jobs[0]
	if last.Error != nil && last.Error.Status != http.StatusRequestTimeout {
		return "", last.Error
	}
	outcome := fmt.Sprintf("%s after %.2f s", job.state(), last.Finished.Sub(last.Started).Seconds())
	return outcome, errors.Join(p.readJob(job, "/table"), p.Delete(client.Job{ID: job.id()}))
}

func refusal(err error, words string) (string, error) {
	problem, ok := errors.AsType[*client.Problem](err)
	if !ok || !strings.Contains(problem.Detail, words) {
		return fmt.Sprint(err), errors.Join(err, fmt.Errorf("want a problem that says %q", words))
	}
	return problem.Error(), nil
}

// gzipBomb repeats one member, as gzip allows, to spare the work of compressing it all.
func gzipBomb() []byte {
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	_, _ = w.Write(bytes.Repeat([]byte(" "), 4<<20)) // a buffer takes everything
	_ = w.Close()
	return bytes.Repeat(member.Bytes(), 1024)
}

func (p *process) printing() (string, error) {
	job, err := p.Run([]byte(stan(`parameters { real x; } model { print("x is ", x); x ~ normal(0, 1); }`, `, "draws": 100000`)))
	kept := len(job.Result.Printed)
	if err == nil && (kept == 0 || kept > 64<<10) {
		err = errors.New("want up to 64 KiB")
	}
	return fmt.Sprintf("%d bytes kept", kept), err
}

func (p *process) improper() (string, error) {
	job, err := p.Run([]byte(stan(`parameters { real x; } model { }`, `, "seed": 1`)))
	if err == nil && (job.Result.Converged || len(job.Warnings) == 0) {
		err = errors.New("want no convergence, and a warning")
	}
	return fmt.Sprintf("converged: %t; warnings: %v", job.Result.Converged, codes(job.Warnings)), err
}

func codes(warnings []engine.Warning) (list []string) {
	for _, warning := range warnings {
		list = append(list, warning.Code)
	}
	return list
}

// largeAtOnce sends programs that each fit, but not together.
func (p *process) largeAtOnce() (string, error) {
	request := stan(`transformed data { vector[10000000] v = rep_vector(1, 10000000); } `+standard, `, "thin": 100`)
	var students errgroup.Group
	served := make(chan bool, 60)
	for range cap(served) {
		students.Go(func() error {
			_, err := p.Run([]byte(request))
			if err == nil {
				served <- true
				return nil
			}
			_, err = refusal(err, "try again")
			return err
		})
	}
	err := students.Wait()
	return fmt.Sprintf("%d served, the others told to try again", len(served)), err
}
