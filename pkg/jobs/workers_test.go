package jobs

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// The tests run on synctest's clock, where sleeping stands for computing and takes no real time.

func TestWorkersAreSharedByOwnerAndThenByJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newAdmission(Limits{Workers: 1})
		ctx, cancel := context.WithTimeout(t.Context(), 12*time.Second)
		defer cancel()
		var holders atomic.Int64
		var tasks sync.WaitGroup
		// start runs a job whose tasks each take a new permit after so many steps of a millisecond.
		start := func(owner string, parallel, steps int) *atomic.Int64 {
			used, workers := new(atomic.Int64), &a.enter(owner).workers
			for range parallel {
				tasks.Go(func() {
					for {
						permit, err := workers.Acquire(ctx)
						if err != nil {
							return
						}
						for i := 0; i < steps && permit.Yield(ctx) == nil; i++ {
							if holders.Add(1) > 1 {
								t.Error("two tasks compute on one worker")
							}
							time.Sleep(time.Millisecond)
							used.Add(1)
							holders.Add(-1)
						}
						permit.Release()
					}
				})
			}
			return used
		}
		shares := map[*atomic.Int64]float64{
			start("ann", 8, math.MaxInt): 2000, start("ann", 1, math.MaxInt): 2000,
			start("bob", 1, math.MaxInt): 4000,
			start("cat", 2, 1):           4000,
		}
		tasks.Wait()
		for used, want := range shares {
			if got := float64(used.Load()); math.Abs(got-want) > 0.02*want {
				t.Errorf("a job had %v ms, want %v", got, want)
			}
		}
		if busy := a.load().BusyWorkers; busy != 0 || a.pool.waiters.Load() != 0 {
			t.Errorf("%d workers are still busy, and %d tasks wait", busy, a.pool.waiters.Load())
		}
	})
}

func TestTimeAloneEarnsNoDebt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newAdmission(Limits{Workers: 1})
		compute := func(owner string, d time.Duration) {
			permit, _ := a.enter(owner).workers.Acquire(t.Context())
			defer permit.Release()
			for range d / time.Millisecond {
				time.Sleep(time.Millisecond)
				_ = permit.Yield(t.Context())
			}
		}
		began := time.Now()
		var tasks sync.WaitGroup
		tasks.Go(func() {
			time.Sleep(9 * time.Second)
			compute("bob", 5*time.Second)
		})
		compute("ann", 10*time.Second)
		if took := time.Since(began); (took - 11*time.Second).Abs() > 50*time.Millisecond {
			t.Errorf("9 s alone and 1 s shared by two took %v, want 11 s", took)
		}
		tasks.Wait()
	})
}
