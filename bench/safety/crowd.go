package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
)

// crowd sends sixty requests at once while an endless model holds every worker, and then cancels that.
func (c *command) crowd(dir string) error {
	p, err := start(dir, c.Server)
	if err != nil {
		return err
	}
	defer p.kill()
	workers := runtime.GOMAXPROCS(0)
	hog, err := p.submit("?wait=500ms", stan(spinning, fmt.Sprintf(`, "chains": %d`, workers)))
	if err != nil {
		return err
	}
	if busy, err := p.gauges("chainmill_workers_busy"); err != nil || int(busy[0]) != workers {
		return errors.Join(err, fmt.Errorf("the endless model holds %v of %d workers", busy, workers))
	}

	var students errgroup.Group
	began := time.Now()
	for seed := range 60 {
		students.Go(func() error {
			_, err := p.Run([]byte(walk(`"seed": %d, "draws": 10000`, seed)))
			return err
		})
	}
	done := make(chan error, 1)
	go func() { done <- students.Wait() }()
	var slowest time.Duration
	for ; len(done) == 0; time.Sleep(5 * time.Millisecond) {
		asked := time.Now()
		if err := p.Send(http.MethodGet, "/healthz", nil, io.Discard); err != nil {
			return err
		}
		slowest = max(slowest, time.Since(asked))
	}
	took, asked := time.Since(began), time.Now()
	if err := errors.Join(<-done, p.Send(http.MethodPost, "/v1/jobs/"+hog.ID+"/cancel", nil, io.Discard)); err != nil {
		return err
	}
	cancelling := time.Since(asked)
	fmt.Printf("60 jobs of 4 x 10,000 draws on %d busy workers: %.2f s; slowest /healthz %d ms; cancelling the endless model %d ms\n",
		workers, took.Seconds(), slowest.Milliseconds(), cancelling.Milliseconds())
	if took > 2*time.Second || cancelling > 200*time.Millisecond {
		return errors.New("the jobs should take at most 2 s, and cancelling 200 ms")
	}
	return nil
}
