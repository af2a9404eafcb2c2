package run

import (
	"context"
	"runtime"
)

// Scheduler shares workers between jobs. The engine computes only while it holds a [Permit].
type Scheduler interface {
	// Workers is the most permits that one job can hold at once.
	Workers() int
	// Acquire waits for a permit. It fails only when ctx is done.
	Acquire(ctx context.Context) (Permit, error)
	// Progress reports transitions done, warm-up included. It is called from any goroutine, at
	// most about once a millisecond from each. The total grows when Until extends a run.
	Progress(done, total int64)
	// Claim asks for memory that a [Cost] cannot foresee, such as that of a program's variables,
	// until the job ends. It does not wait. A negative number gives some back. The error is
	// a fault with the code Unavailable if the same claim could succeed later.
	Claim(bytes int) error
}

// Sharer is a [Scheduler] that can have some of a run's parts done by other plans of the same request.
type Sharer interface {
	// Share returns once every part has been run or accepted, or with the first error of Run.
	Share(ctx context.Context, batch Batch) error
}

// Batch is the parts of a [Task], as a [Sharer] sees them.
type Batch struct {
	Size int
	// Run runs each part for which claim returns true. It may be called again, for parts that came back.
	Run func(claim func(part int) bool) error
	// Brief returns what [Serve] needs, and Accept takes what that returned.
	Brief  func(part int) ([]byte, error)
	Accept func(part int, outcome []byte) error
	// Advance adds to the run's progress.
	Advance func(work int64)
}

// Permit is the right to use one worker. It belongs to one goroutine.
type Permit interface {
	// Yield lets waiting jobs run, and returns when the permit is held again, or with an error
	// when ctx is done. It is called at every cancellation check, so it must be cheap.
	Yield(ctx context.Context) error
	// Release returns the permit. It is called exactly once, also after Yield has failed.
	Release()
}

// Workers returns the scheduler of a job that has n workers to itself; every CPU if n is 0.
func Workers(n int) Scheduler {
	if n <= 0 {
		n = runtime.GOMAXPROCS(0)
	}
	return unshared(n)
}

type unshared int

func (u unshared) Workers() int                                { return int(u) }
func (u unshared) Acquire(ctx context.Context) (Permit, error) { return u, ctx.Err() }
func (unshared) Progress(_, _ int64)                           {}
func (unshared) Claim(int) error                               { return nil }
func (unshared) Yield(ctx context.Context) error               { return ctx.Err() }
func (unshared) Release()                                      {}
