package run

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chainmill/chainmill/pkg/engine/model"
)

// graceTime bounds each piece of work that follows an interruption, which must take effect quickly.
const graceTime = 80 * time.Millisecond

// Crew runs a job's tasks on the scheduler's workers. Its workers last from one round of tasks to
// the next, so that workspaces made for them can too.
type Crew struct {
	// Monitor shows the draws as they come.
	Monitor *Monitor

	ctx       context.Context
	scheduler Scheduler
	workers   []Worker
	progress  *progress
}

type progress struct{ done, total atomic.Int64 }

// NewCrew returns a crew that works until ctx ends.
func NewCrew(ctx context.Context, scheduler Scheduler) *Crew {
	c := &Crew{Monitor: new(Monitor), ctx: ctx, scheduler: scheduler, progress: new(progress)}
	c.workers = make([]Worker, max(1, scheduler.Workers()))
	for slot := range c.workers {
		c.workers[slot] = Worker{crew: c, slot: slot}
	}
	return c
}

// Size is the number of workers.
func (c *Crew) Size() int { return len(c.workers) }

// Scheduler is where the crew gets its permits and its memory.
func (c *Crew) Scheduler() Scheduler { return c.scheduler }

// Limits are those of the crew's context.
func (c *Crew) Limits() Limits { return LimitsOf(c.ctx, c.scheduler) }

// Stopped returns the context's error, once the job has been cancelled or is out of time.
func (c *Crew) Stopped() error { return c.ctx.Err() }

// Expect adds to the total of the job's progress.
func (c *Crew) Expect(work int64) { c.progress.total.Add(work) }

// Advance adds to what has been done. A task calls [Worker.Advance] instead, which is cheaper.
func (c *Crew) Advance(work int64) {
	c.scheduler.Progress(c.progress.done.Add(work), c.progress.total.Load())
}

// AtMost returns a crew of the first n workers.
func (c *Crew) AtMost(n int) *Crew {
	fewer := *c
	fewer.workers = c.workers[:min(n, len(c.workers))]
	return &fewer
}

// Stoppable returns the same crew with a function that stops it, and that must be called in the end.
func (c *Crew) Stoppable() (*Crew, context.CancelCauseFunc) {
	stoppable := *c
	ctx, stop := context.WithCancelCause(c.ctx)
	stoppable.ctx = ctx
	return &stoppable, stop
}

// Cause is why the crew was stopped, or nil.
func (c *Crew) Cause() error { return context.Cause(c.ctx) }

// AfterInterruption returns a crew for the little work that saves what an interrupted run has,
// and a function that must be called when that is done.
func (c *Crew) AfterInterruption() (*Crew, func()) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(c.ctx), graceTime)
	return NewCrew(ctx, c.scheduler), stop
}

// Each runs n tasks, each under a permit, and returns when all have ended. The first error stops the rest.
func (c *Crew) Each(n int, task func(w *Worker, i int) error) error {
	return c.each(c.scheduler, n, task)
}

// Coordinate is [Crew.Each] for tasks that hold no permit, since each starts a crew of its own.
func (c *Crew) Coordinate(n int, task func(w *Worker, i int) error) error {
	return c.each(unshared(1), n, task)
}

// One runs a single task.
func (c *Crew) One(task func(w *Worker) error) error {
	return c.Each(1, func(w *Worker, _ int) error { return task(w) })
}

func (c *Crew) each(permits Scheduler, n int, task func(w *Worker, i int) error) error {
	ctx, stop := context.WithCancel(c.ctx)
	defer stop()
	// Once every task has been taken, nobody should go on waiting for a permit.
	waiting, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	var (
		taken    atomic.Int64
		failOnce sync.Once
		failure  error
		group    sync.WaitGroup
	)
	fail := func(err error) { failOnce.Do(func() { failure = err; stop() }) }
	work := func(w *Worker) {
		permit, err := permits.Acquire(waiting)
		if err != nil {
			if taken.Load() < int64(n) {
				fail(err)
			}
			return
		}
		defer permit.Release()
		defer func() {
			if value := recover(); value != nil {
				fail(&PanicError{value, debug.Stack()})
			}
		}()
		w.ctx, w.permit = ctx, permit
		for i := int(taken.Add(1)) - 1; i < n && err == nil; i = int(taken.Add(1)) - 1 {
			if i == n-1 {
				stopWaiting()
			}
			if err = w.Poll(); err == nil {
				err = task(w, i)
			}
		}
		if err != nil {
			fail(err)
		}
		w.report()
	}
	for slot := 1; slot < min(n, len(c.workers)); slot++ {
		group.Go(func() { work(&c.workers[slot]) })
	}
	if n > 0 {
		work(&c.workers[0])
	}
	group.Wait()
	return failure
}

// Timing returns the seconds of warm-up and of sampling, averaged over the workers that did either.
func (c *Crew) Timing() (warmup, sampling float64) {
	busy := 0.0
	for _, w := range c.workers {
		if w.Warmup+w.Sampling > 0 {
			warmup, sampling, busy = warmup+w.Warmup.Seconds(), sampling+w.Sampling.Seconds(), busy+1
		}
	}
	return warmup / max(busy, 1), sampling / max(busy, 1)
}

// Worker is one goroutine's place in a crew.
type Worker struct {
	// Warmup and Sampling are the time that the worker has spent on each.
	Warmup, Sampling time.Duration

	crew       *Crew
	slot       int
	ctx        context.Context
	permit     Permit
	unreported int64
	reported   time.Time
	workspaces map[any]any // by their *Workspace
}

// Crew is the crew that the worker belongs to.
func (w *Worker) Crew() *Crew { return w.crew }

// Context ends when the present task should stop.
func (w *Worker) Context() context.Context { return w.ctx }

// Poll lets other jobs have a turn, and fails once the task should stop. It is a [model.Poll].
func (w *Worker) Poll() error { return w.permit.Yield(w.ctx) }

// Advance notes work that was done by the time now.
func (w *Worker) Advance(work int, now time.Time) {
	w.unreported += int64(work)
	if now.Sub(w.reported) >= time.Millisecond {
		w.reported = now
		w.report()
	}
}

func (w *Worker) report() {
	if w.unreported > 0 {
		w.crew.Advance(w.unreported)
		w.unreported = 0
	}
}

// Workspace gives each worker its own T, made when first asked for.
type Workspace[T any] struct{ create func(w *Worker) T }

// NewWorkspace returns a workspace. It holds nothing itself, so one serves any number of crews.
func NewWorkspace[T any](create func(w *Worker) T) *Workspace[T] { return &Workspace[T]{create} }

// Of returns the worker's T.
func (s *Workspace[T]) Of(w *Worker) T {
	value, made := w.workspaces[s].(T)
	if !made {
		value = s.create(w)
		if w.workspaces == nil {
			w.workspaces = map[any]any{}
		}
		w.workspaces[s] = value
	}
	return value
}

// Compute runs one task under a permit. A panic in it becomes a [*PanicError].
func Compute[T any](ctx context.Context, scheduler Scheduler, task func(model.Poll) (T, error)) (result T, err error) {
	err = NewCrew(ctx, scheduler).One(func(w *Worker) (err error) {
		result, err = task(w.Poll)
		return err
	})
	return result, err
}

// PanicError is a panic in one of a job's tasks, which fails that job alone.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprintf("internal error: %v", e.Value) }
