package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"reflect"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

type faults struct {
	Jobs    int           `default:"200" help:"Jobs to have acknowledged."`
	Thin    int           `default:"1500" help:"Transitions per draw, which sets the length of a job."`
	Brokers int           `default:"1" help:"Nodes of JetStream: 1 or 3."`
	Every   time.Duration `default:"1s" help:"Time between faults."`
	Faults  int           `default:"12" help:"The most faults; every fourth kills a broker, and the others a replica."`
}

// request is mostly a short job; one in ten is a sweep or has long chains, which other replicas borrow.
func (f *faults) request(i int) string {
	switch i % 20 {
	case 9:
		return walk(i, 1, 2*f.Thin, `, "sweep": {"grid": {"/model/params/mean": [1, 2, 3, 4, 5, 6]}}`)
	case 19:
		return walk(i, 4, 4*f.Thin, "")
	}
	return walk(i, 2, f.Thin, "")
}

func (f *faults) Run() (err error) {
	s, err := newSite(f.Brokers)
	if err != nil {
		return err
	}
	defer func() { s.close(err) }()
	replicas, err := s.replicas(3)
	if err != nil {
		return err
	}
	anyReplica := func() *process { return replicas[rand.IntN(len(replicas))] }

	var (
		over  atomic.Bool
		harm  errgroup.Group
		calls errgroup.Group
	)
	harm.Go(func() error { return f.inflict(replicas, s.brokers, &over) })
	got := make([]job, f.Jobs)
	for i := range got {
		calls.Go(func() error {
			time.Sleep(time.Duration(i) * 20 * time.Millisecond)
			// A submission whose answer is lost is repeated under its key. After that, the job must be there.
			if err := retry(func() error {
				return anyReplica().call(http.MethodPost, "/v1/jobs", fmt.Sprint(i), f.request(i), &got[i])
			}); err != nil {
				return err
			}
			return retry(func() error {
				err := anyReplica().call(http.MethodGet, "/v1/jobs/"+got[i].ID+"?wait=20s&include=draws", "", "", &got[i])
				if state := got[i].State; err == nil && (state == "queued" || state == "running") {
					return fmt.Errorf("job %d is still %s", i, state)
				}
				return err
			})
		})
	}
	err = calls.Wait()
	over.Store(true)
	if err = errors.Join(err, harm.Wait()); err != nil {
		return err
	}
	return f.verify(s, replicas[0], got)
}

func (f *faults) inflict(replicas, brokers []*process, over *atomic.Bool) error {
	killed := map[string]int{}
	for n := range f.Faults {
		if time.Sleep(f.Every); over.Load() {
			break
		}
		victim := replicas[n%len(replicas)]
		if n%4 == 2 {
			victim = brokers[n/4%len(brokers)]
		}
		victim.kill()
		killed[victim.role]++
		time.Sleep(f.Every / 2)
		if err := retry(victim.start); err != nil {
			return err
		}
	}
	fmt.Printf("killed a replica %d times and a broker %d times\n", killed["replica"], killed["broker"])
	if len(killed) < 2 {
		return errors.New("the jobs ended before the faults; raise --thin")
	}
	return nil
}

// verify compares each job, as first seen and as stored at the end, with a single server's.
func (f *faults) verify(s *site, replica *process, got []job) error {
	alone, err := s.server()
	if err != nil {
		return err
	}
	for i := range got {
		want, err := alone.run(f.request(i), "&include=draws")
		if err != nil {
			return err
		}
		var stored job
		if err := retry(func() error {
			return replica.call(http.MethodGet, "/v1/jobs/"+got[i].ID+"?include=draws", "", "", &stored)
		}); err != nil {
			return err
		}
		if want.ID = got[i].ID; !reflect.DeepEqual(got[i], want) || !reflect.DeepEqual(stored, want) {
			return fmt.Errorf("job %d (%s) is %s, and differs from a single server's", i, stored.ID, stored.State)
		}
	}
	var list struct{ Jobs []job }
	if err := replica.call(http.MethodGet, "/v1/jobs?limit=1000", "", "", &list); err != nil {
		return err
	}
	if len(list.Jobs) != min(f.Jobs, 1000) {
		return fmt.Errorf("%d submissions made %d jobs", f.Jobs, len(list.Jobs))
	}
	takeovers, err := s.takeovers()
	if err != nil {
		return err
	}
	if takeovers == 0 {
		return errors.New("no replica was killed in the middle of a job; raise --thin")
	}
	fmt.Printf("%d jobs acknowledged, %d takeovers: none lost, none doubled, and all equal to a single server's\n", f.Jobs, takeovers)
	return nil
}
