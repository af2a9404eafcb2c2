package engine

import (
	"context"
	"errors"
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
	// Claim asks for memory that [Plan.Memory] cannot foresee, such as that of a program's variables,
	// until the job ends. It does not wait. A negative number gives some back. The error wraps
	// [ErrBusy] if the same claim could succeed later.
	Claim(bytes int) error
}

// ErrBusy marks a refusal that is no fault of the request. It ends a whole sweep, and not just one cell.
var ErrBusy = errors.New("the memory is in use")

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
