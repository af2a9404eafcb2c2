package jobs_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/jobs"
)

// crash restarts the manager without letting it write on its way out.
func (f *fixture) crash() {
	f.store.full.Store(true)
	f.manager.Close()
	f.store.full.Store(false)
	f.start()
	synctest.Wait()
}

func TestThreeCrashesAloneFailAJob(t *testing.T) {
	test(t, func(f *fixture) {
		job := f.submit(submission("ann", "1h"))
		for range 5 {
			f.manager.Close()
			f.start()
		}
		for range 3 {
			f.want(job, time.Second, jobs.Running)
			f.crash()
		}
		if job = f.want(job, time.Second, jobs.Failed); !strings.Contains(job.Fault.Message, "died 3 times") {
			f.Errorf("the fault is %+v", job.Fault)
		}
	})
}

func TestAJobThatKillsTheProcessIsFoundAmongOthers(t *testing.T) {
	test(t, func(f *fixture) {
		endless, deadly, short := f.submit(submission("ann", "1h")), f.submit(submission("bob", "1h")), f.submit(submission("ann", "5s"))
		for crashes := 0; deadly.State != jobs.Failed; {
			deadly, _ = f.manager.Get(f.Context(), "bob", deadly.ID, 100*time.Millisecond)
			if deadly.Progress.Done > 200 {
				if crashes++; crashes > 12 {
					f.Fatal("it is still being run")
				}
				f.crash()
			}
		}
		f.wantResult(f.want(short, time.Minute, jobs.Succeeded), 5*time.Second)
		f.want(endless, time.Minute, jobs.Running)
	})
}

func TestKillsFromOutsideFailNoJobAmongMany(t *testing.T) {
	test(t, func(f *fixture) {
		var all []jobs.Job
		for range 4 {
			all = append(all, f.submit(submission("ann", "1s")))
		}
		for range 3 + 2*len(all) {
			f.crash()
		}
		for _, job := range all {
			f.want(job, time.Minute, jobs.Succeeded)
		}
	})
}

func TestRepeatedSubmissionGivesTheSameJob(t *testing.T) {
	test(t, func(f *fixture) {
		keyed := func(digest string) jobs.Submission {
			s := submission("ann", "1ms")
			s.Idempotency, s.TTL = jobs.Idempotency{Key: "k", Digest: digest}, time.Second
			return s
		}
		first := f.submit(keyed("a"))
		if again := f.submit(keyed("a")); again.ID != first.ID {
			f.Error("the repetition is a new job")
		}
		f.wantFault(fault.Invalid)(f.manager.Submit(f.Context(), keyed("b"), 0))
		time.Sleep(2 * time.Second)
		f.want(f.submit(keyed("b")), time.Second, jobs.Succeeded)
	})
}

func TestNoOwnerTakesAllMemory(t *testing.T) {
	test(t, func(f *fixture) {
		greedy := f.manager.Lease("ann")
		for greedy.Grow(50) == nil {
		}
		f.wantFault(fault.Unavailable)(jobs.Job{}, f.manager.Lease("ann").Grow(50))
		f.wantFault(fault.TooLarge)(jobs.Job{}, f.manager.Lease("bob").Grow(750))
		f.want(f.submit(submission("ann", "1ms")), time.Second, jobs.Succeeded)
		if err := f.manager.Lease("bob").Grow(50); err != nil {
			f.Error(err)
		}
	})
}

func TestClaimsAfterTheEndLeaveNothing(t *testing.T) {
	test(t, func(f *fixture) {
		var kept *jobs.Workers
		err := f.manager.Do(f.Context(), "ann", 0, func(_ context.Context, workers *jobs.Workers) error {
			kept = workers
			return workers.Grow(100)
		})
		if err != nil || kept.Grow(100) != nil {
			f.Error("a claim was refused", err)
		}
		f.wantIdle()
	})
}

func TestRunTimeIsBounded(t *testing.T) {
	test(t, func(f *fixture) {
		long := submission("ann", "1ms")
		long.Timeout = 3 * time.Hour
		f.wantFault(fault.TooLarge)(f.manager.Submit(f.Context(), long, 0))
	})
}
