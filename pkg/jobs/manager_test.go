package jobs_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/local"
)

// scripted is a kind whose input is the time to compute for, such as "2s", or a way to go wrong. A
// job needs one unit of memory and of storage for each "+" after that.
type scripted struct{ store jobs.Store }

func (s scripted) Plan(ctx context.Context, inputs jobs.Chunks, _ *jobs.Workers) (jobs.Plan, error) {
	input, err := inputs.Read(ctx, s.store, "script")
	script := strings.TrimRight(string(input), "+")
	switch script {
	case "invalid":
		err = fault.New(fault.Invalid, "no")
	case "endless plan":
		<-ctx.Done()
		err = ctx.Err()
	}
	memory := memoryUnit * int64(len(input)-len(script))
	return jobs.Plan{Request: input, Memory: memory, Output: memory, Run: func(ctx context.Context, workers *jobs.Workers) (jobs.Outcome, error) {
		permit, err := workers.Acquire(ctx)
		if err != nil {
			return jobs.Outcome{}, err
		}
		defer permit.Release()
		if script == "hungry" {
			return jobs.Outcome{Result: []byte("0s")}, workers.Grow(500)
		}
		total, err := time.ParseDuration(script)
		if err != nil {
			panic("a secret")
		}
		var done time.Duration
		for ; done < total && err == nil; err = permit.Yield(ctx) {
			time.Sleep(time.Millisecond)
			done += time.Millisecond
			workers.Report(done.Milliseconds(), total.Milliseconds())
		}
		return jobs.Outcome{Result: []byte(done.String())}, err
	}}, err
}

const memoryUnit = 1000

// fillable is a store whose disk can be full.
type fillable struct {
	*local.Store
	full atomic.Bool
}

func (s *fillable) Put(ctx context.Context, job jobs.Job) error {
	hasContent := func(chunk jobs.Chunk) bool { return chunk.Content != nil }
	fitsReserve := job.State == jobs.Cancelled && !slices.ContainsFunc(job.Chunks, hasContent)
	if s.full.Load() && !fitsReserve {
		return jobs.ErrStorageFull
	}
	return s.Store.Put(ctx, job)
}

type fixture struct {
	*testing.T
	store   *fillable
	manager *jobs.Manager
	dir     string
	quota   int64
}

// test runs on synctest's clock, with one worker, four units of memory and room for five jobs.
func test(t *testing.T, body func(f *fixture)) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		store, err := local.Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		defer store.Close()
		f := &fixture{T: t, dir: dir, store: &fillable{Store: store}}
		f.start()
		defer func() { f.manager.Close() }()
		body(f)
	})
}

func (f *fixture) start() {
	var err error
	f.manager, err = jobs.Start(f.Context(), jobs.Config{
		Limits: jobs.Limits{Workers: 1, Memory: 4.6 * memoryUnit, WorkingMemory: 800, RunTime: 2 * time.Hour, Jobs: 5, JobsPerOwner: 4, RequestTime: time.Minute, Storage: f.quota},
		Store:  f.store, Kinds: map[string]jobs.Kind{"scripted": scripted{f.store}, "staging": staging{}}, Log: zap.NewNop(),
	})
	if err != nil {
		f.Fatal(err)
	}
}

func submission(owner, script string) jobs.Submission {
	return jobs.Submission{Owner: owner, Kind: "scripted", Chunks: jobs.Chunks{jobs.BytesChunk("script", []byte(script))}}
}

func (f *fixture) submit(s jobs.Submission) jobs.Job {
	f.Helper()
	job, err := f.manager.Submit(f.Context(), s, 0)
	if err != nil {
		f.Fatal(err)
	}
	synctest.Wait()
	return job
}

// want waits for a job to end, at most so long, and checks its state.
func (f *fixture) want(job jobs.Job, wait time.Duration, state jobs.State) jobs.Job {
	f.Helper()
	job, err := f.manager.Get(f.Context(), job.Owner, job.ID, wait)
	if err != nil || job.State != state {
		f.Fatalf("the job is %s (%v, %v), want %s", job.State, job.Fault, err, state)
	}
	return job
}

func (f *fixture) wantResult(job jobs.Job, computed time.Duration) {
	f.Helper()
	result, err := job.Chunks.Read(f.Context(), f.store, jobs.RoleResult)
	if got, _ := time.ParseDuration(string(result)); err != nil || (got-computed).Abs() > time.Millisecond {
		f.Errorf("the result is %q (%v), want %v", result, err, computed)
	}
}

func (f *fixture) wantFault(code fault.Code) func(jobs.Job, error) {
	return func(_ jobs.Job, err error) {
		f.Helper()
		if err == nil || fault.Of(err).Code != code {
			f.Errorf("got %v, want a fault with the code %s", err, code)
		}
	}
}

func (f *fixture) wantIdle() {
	f.Helper()
	synctest.Wait()
	if load := f.manager.Load(); load != (jobs.Load{}) {
		f.Errorf("the load is %+v, want none", load)
	}
}

func TestShortJobDoesNotWaitForLongOnes(t *testing.T) {
	test(t, func(f *fixture) {
		long := f.submit(submission("ann", "1h"))
		f.submit(submission("ann", "1h"))
		f.wantResult(f.want(f.submit(submission("ann", "10ms")), 50*time.Millisecond, jobs.Succeeded), 10*time.Millisecond)
		if progress := f.want(long, 0, jobs.Running).Progress; progress.Done == 0 || progress.Total != 3_600_000 {
			f.Errorf("the long job's progress is %+v", progress)
		}
	})
}

func TestCancelAndTimeoutKeepTheWorkSoFar(t *testing.T) {
	test(t, func(f *fixture) {
		job := f.submit(submission("ann", "1h"))
		time.Sleep(time.Second)
		for range 2 {
			if _, err := f.manager.Cancel(f.Context(), "ann", job.ID); err != nil {
				f.Fatal(err)
			}
		}
		f.wantResult(f.want(job, 0, jobs.Cancelled), time.Second)

		limited := submission("ann", "1h")
		limited.Timeout = 2 * time.Second
		job = f.want(f.submit(limited), time.Minute, jobs.Failed)
		f.wantResult(job, 2*time.Second)
		f.wantFault(fault.TimedOut)(job, job.Fault)
		f.wantFault(fault.WrongState)(f.manager.Cancel(f.Context(), "ann", job.ID))
		f.wantIdle()
	})
}

func TestPanicFailsOneJob(t *testing.T) {
	test(t, func(f *fixture) {
		job := f.want(f.submit(submission("ann", "panic")), time.Second, jobs.Failed)
		if job.Fault.Code != fault.Internal || strings.Contains(job.Fault.Message, "secret") {
			f.Errorf("the fault is %+v", job.Fault)
		}
		f.want(f.submit(submission("ann", "1ms")), time.Second, jobs.Succeeded)
	})
}

func TestJobsWaitForMemory(t *testing.T) {
	test(t, func(f *fixture) {
		first := f.submit(submission("ann", "1s++"))
		f.submit(submission("ann", "1h+"))
		older, newer := f.submit(submission("ann", "1s+++")), f.submit(submission("bob", "1s+++"))
		f.want(f.submit(submission("bob", "1ms+")), time.Second, jobs.Succeeded)
		f.want(newer, 0, jobs.Queued)
		f.want(first, time.Minute, jobs.Succeeded)
		// Ann holds memory already, so Bob goes first.
		synctest.Wait()
		f.want(newer, 0, jobs.Running)
		f.want(older, 0, jobs.Queued)
		f.want(older, time.Minute, jobs.Succeeded)
	})
}

func TestRefusalsLeaveNothing(t *testing.T) {
	test(t, func(f *fixture) {
		for script, code := range map[string]fault.Code{"invalid": fault.Invalid, "1s+++++": fault.TooLarge, "endless plan": fault.TooLarge} {
			f.wantFault(code)(f.manager.Submit(f.Context(), submission("ann", script), 0))
		}
		f.store.full.Store(true)
		f.wantFault(fault.StorageFull)(f.manager.Submit(f.Context(), submission("ann", "1h"), 0))
		time.Sleep(time.Second)
		f.wantIdle()
		if page, _, err := f.manager.List(f.Context(), "ann", "", 10); len(page) > 0 || err != nil {
			f.Errorf("the list is %v, %v", page, err)
		}
	})
}

func TestQueueIsBounded(t *testing.T) {
	test(t, func(f *fixture) {
		var job jobs.Job
		for range 4 {
			job = f.submit(submission("ann", "1h++++"))
		}
		f.wantFault(fault.TooManyJobs)(f.manager.Submit(f.Context(), submission("ann", "1h"), 0))
		f.submit(submission("bob", "1h"))
		f.wantFault(fault.Unavailable)(f.manager.Submit(f.Context(), submission("bob", "1h"), 0))
		if err := f.manager.Delete(f.Context(), "ann", job.ID); err != nil {
			f.Fatal(err)
		}
		f.wantFault(fault.NotFound)(f.manager.Get(f.Context(), "ann", job.ID, 0))
		f.submit(submission("ann", "1h"))
	})
}

func TestRestartRunsUnfinishedJobsAgain(t *testing.T) {
	test(t, func(f *fixture) {
		finished := f.want(f.submit(submission("ann", "5ms")), time.Second, jobs.Succeeded)
		running, queued := f.submit(submission("ann", "1s++++")), f.submit(submission("ann", "2s++++"))
		time.Sleep(time.Second / 2)
		f.manager.Close()
		f.wantFault(fault.Unavailable)(f.manager.Submit(f.Context(), submission("ann", "1ms"), 0))
		f.start()
		f.wantResult(f.want(running, time.Minute, jobs.Succeeded), time.Second)
		f.wantResult(f.want(queued, time.Minute, jobs.Succeeded), 2*time.Second)
		if again := f.want(finished, 0, jobs.Succeeded); !again.Finished.Equal(finished.Finished) {
			f.Error("the finished job ran again")
		}
		f.wantIdle()
	})
}

func TestResultWaitsForRoom(t *testing.T) {
	test(t, func(f *fixture) {
		job, deleted := f.submit(submission("ann", "1s++")), f.submit(submission("ann", "1s++"))
		f.store.full.Store(true)
		if job = f.want(job, time.Minute, jobs.Running); len(job.Warnings) != 1 {
			f.Errorf("the warnings are %v", job.Warnings)
		}
		f.wantFault(fault.WrongState)(f.manager.Cancel(f.Context(), "ann", job.ID))
		if err := f.manager.Delete(f.Context(), "ann", deleted.ID); err != nil {
			f.Fatal(err)
		}
		f.store.full.Store(false)
		f.wantFault(fault.StorageFull)(f.manager.Submit(f.Context(), submission("bob", "1s++"), 0))
		f.wantResult(f.want(job, time.Minute, jobs.Succeeded), time.Second)
		f.wantIdle()
	})
}

func TestCancellingNeedsNoRoom(t *testing.T) {
	for _, restart := range []bool{false, true} {
		test(t, func(f *fixture) {
			job := f.submit(submission("ann", "1h"))
			time.Sleep(time.Second)
			f.store.full.Store(true)
			job, err := f.manager.Cancel(f.Context(), "ann", job.ID)
			if err != nil || job.State != jobs.Cancelled || len(job.Warnings) != 1 {
				f.Fatalf("the job is %s, with %v (%v)", job.State, job.Warnings, err)
			}
			if restart {
				f.manager.Close()
				f.start()
			}
			f.store.full.Store(false)
			job = f.want(job, time.Minute, jobs.Cancelled)
			if f.wantIdle(); !restart {
				f.wantResult(job, time.Second)
			}
			if (len(job.Warnings) == 1) != restart {
				f.Errorf("the warnings are %v", job.Warnings)
			}
		})
	}
}

func TestJobsExpire(t *testing.T) {
	test(t, func(f *fixture) {
		brief := submission("ann", "1ms")
		brief.TTL = time.Second
		kept, job := f.submit(submission("ann", "1ms")), f.want(f.submit(brief), time.Second, jobs.Succeeded)
		time.Sleep(2 * time.Second)
		f.wantFault(fault.NotFound)(f.manager.Get(f.Context(), "ann", job.ID, 0))
		if page, _, _ := f.manager.List(f.Context(), "ann", "", 10); len(page) != 1 {
			f.Errorf("the list is %v", page)
		}
		time.Sleep(time.Hour)
		if _, err := f.store.Get(f.Context(), job.ID); !errors.Is(err, jobs.ErrNotFound) {
			f.Errorf("the store still has the job: %v", err)
		}
		f.want(kept, 0, jobs.Succeeded)
	})
}

func TestAJobWaitsForWorkingMemoryThatOthersHold(t *testing.T) {
	test(t, func(f *fixture) {
		other := f.manager.Lease("bob")
		if err := other.Grow(500); err != nil {
			f.Fatal(err)
		}
		job, cancelled := f.submit(submission("ann", "hungry++")), f.submit(submission("ann", "hungry++"))
		f.want(job, time.Hour, jobs.Queued)
		f.want(f.submit(submission("ann", "1ms++++")), time.Second, jobs.Succeeded)
		if got, err := f.manager.Cancel(f.Context(), "ann", cancelled.ID); got.State != jobs.Cancelled {
			f.Errorf("the cancelled job is %s, %v", got.State, err)
		}
		other.Release()
		f.wantResult(f.want(job, time.Hour, jobs.Succeeded), 0)
		f.wantIdle()
	})
}
