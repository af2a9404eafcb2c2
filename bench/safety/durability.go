package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/chainmill/chainmill/bench/internal/client"
)

// ledger is what a server has acknowledged, and what it has shown of the jobs that have ended.
type ledger struct {
	requests map[string]string // by job
	shown    map[string]string
}

func newLedger() ledger { return ledger{map[string]string{}, map[string]string{}} }

// audit checks that every job exists, that none has failed, and that those which had ended read the same.
func (l ledger) audit(p *process, wait string) error {
	for id := range l.requests {
		job, err := p.await(id, wait)
		switch {
		case err != nil:
			return fmt.Errorf("job %s is lost: %w", id, err)
		case job.Error != nil:
			return fmt.Errorf("job %s has failed: %w", id, job.Error)
		case job.State != "succeeded" && l.shown[id] == "":
			continue
		}
		digest, err := p.digest("/v1/jobs/" + id)
		if err != nil {
			return err
		} else if before := l.shown[id]; before != "" && before != digest {
			return fmt.Errorf("job %s reads differently", id)
		}
		l.shown[id] = digest
	}
	return nil
}

// settle waits for every job, and compares its draws with those of a server that nothing disturbs.
func (c *command) settle(l ledger, p *process, dir string) error {
	if err := l.audit(p, "5m"); err != nil {
		return err
	}
	calm, err := start(filepath.Join(dir, "calm"), c.Server)
	if err != nil {
		return err
	}
	defer calm.kill()
	for id, request := range l.requests {
		twin, err := calm.Run([]byte(request))
		if err != nil {
			return err
		}
		got, err := p.digest("/v1/jobs/" + id + "/draws")
		want, twinErr := calm.digest("/v1/jobs/" + twin.ID + "/draws")
		if err := errors.Join(err, twinErr); err != nil {
			return err
		} else if got != want {
			return fmt.Errorf("job %s has other draws than an undisturbed run", id)
		}
	}
	return nil
}

// kills submits ten jobs to each of twenty processes, and kills each at a random moment.
func (c *command) kills(dir string) error {
	const kills, jobsEach = 20, 10
	l, interrupted := newLedger(), 0
	life := func(last bool) error {
		p, err := start(dir, c.Server)
		if err != nil {
			return err
		}
		defer p.kill()
		if last {
			return c.settle(l, p, dir)
		}
		for range jobsEach {
			// Some of these keep their draws in the database, and some in files.
			request := walk(`"seed": %d, "draws": %d, "thin": %d`, len(l.requests), 500+rand.IntN(5000), 1+rand.IntN(600))
			job, err := p.submit("", request)
			if err != nil {
				return err
			}
			l.requests[job.ID] = request
		}
		if err := l.audit(p, "0s"); err != nil {
			return err
		}
		time.Sleep(rand.N(300 * time.Millisecond))
		unfinished, err := p.gauges("chainmill_jobs_unfinished")
		if err == nil {
			interrupted += int(unfinished[0])
		}
		return err
	}
	for i := range kills + 1 {
		if err := life(i == kills); err != nil {
			return err
		}
	}
	if interrupted == 0 {
		return errors.New("every job had ended before its kill, so the trial shows nothing")
	}
	fmt.Printf("%d jobs, %d kills, %d times a job was unfinished: none lost, failed or altered, and all draws equal an undisturbed server's\n", len(l.requests), kills, interrupted)
	return nil
}

// disk fills the store until it refuses, kills the server, restarts it while still full, and makes room.
func (c *command) disk(dir string) error {
	store, line := dir, []string{c.Server, "--max-storage=32"}
	if c.SmallDisk != "" {
		store, line = filepath.Join(c.SmallDisk, "disk"), line[:1]
		defer os.RemoveAll(store)
	}
	p, err := start(store, line...)
	if err != nil {
		return err
	}
	defer func() { p.kill() }()
	l, order := newLedger(), []string(nil)
	for _, draws := range []int{20000, 100} {
		for refused := false; !refused; {
			request := walk(`"seed": %d, "draws": %d`, len(order), draws)
			job, err := p.submit("?wait=200ms", request)
			if problem, ok := errors.AsType[*client.Problem](err); ok && problem.Status == http.StatusInsufficientStorage {
				refused = true
			} else if err != nil {
				return err
			} else if l.requests[job.ID], order = request, append(order, job.ID); len(order) > 1000 {
				return errors.New("the disk is too large to fill")
			}
		}
	}
	if err := l.audit(p, "0s"); err != nil {
		return err
	}
	waiting := len(order) - len(l.shown)
	p.kill()
	again, err := start(store, line...)
	if err != nil {
		return err
	}
	p = again
	if err := l.audit(p, "0s"); err != nil {
		return err
	}
	for _, id := range order[:4] {
		delete(l.requests, id)
		if err := p.Delete(client.Job{ID: id}); err != nil {
			return fmt.Errorf("deleting on the full disk: %w", err)
		}
	}
	if err := c.settle(l, p, dir); err != nil {
		return err
	}
	fmt.Printf("507 after %d jobs, of which %d waited for room; after a kill and 4 deletions the rest are whole\n", len(order), waiting)
	_, err = p.Run([]byte(walk(`"draws": 100`)))
	return err
}
