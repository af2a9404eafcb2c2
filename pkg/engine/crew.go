package engine

import (
	"context"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chainmill/chainmill/pkg/engine/model"
)

// graceTime bounds each piece of work that follows an interruption, which must take effect quickly.
const graceTime = 80 * time.Millisecond

// crew runs a job's tasks on the scheduler's workers. Its workers last from one round of tasks to
// the next, so that workspaces made for them can too.
type crew struct {
	ctx       context.Context
	scheduler Scheduler
	workers   []worker
	monitor   *Monitor

	done  atomic.Int64
	total int64
}

// worker is one goroutine's place in a crew.
type worker struct {
	slot   int
	crew   *crew
	ctx    context.Context
	permit Permit

	warmup, sampling time.Duration
	unreported       int64
	reported         time.Time
}

func newCrew(ctx context.Context, scheduler Scheduler) *crew {
	c := &crew{ctx: ctx, scheduler: scheduler, workers: make([]worker, max(1, scheduler.Workers())), monitor: new(Monitor)}
	for slot := range c.workers {
		c.workers[slot] = worker{slot: slot, crew: c}
	}
	return c
}

// atMost returns a crew of the first n workers.
func (c *crew) atMost(n int) *crew {
	return &crew{ctx: c.ctx, scheduler: c.scheduler, workers: c.workers[:min(n, len(c.workers))]}
}

// afterInterruption returns a crew for the little work that saves what an interrupted run has,
// and a function that must be called when that is done.
func (c *crew) afterInterruption() (*crew, func()) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(c.ctx), graceTime)
	return newCrew(ctx, c.scheduler), stop
}

// each runs n tasks, each under a permit, and returns when all have ended. The first error stops the rest.
func (c *crew) each(n int, task func(w *worker, i int) error) error {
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
	work := func(w *worker) {
		permit, err := c.scheduler.Acquire(waiting)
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
			if err = w.poll(); err == nil {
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

// one runs a single task.
func (c *crew) one(task func(w *worker) error) error {
	return c.each(1, func(w *worker, _ int) error { return task(w) })
}

// timing averages over the workers that sampled.
func (c *crew) timing() (warmup, sampling float64) {
	busy := 0.0
	for _, w := range c.workers {
		if w.warmup+w.sampling > 0 {
			warmup, sampling, busy = warmup+w.warmup.Seconds(), sampling+w.sampling.Seconds(), busy+1
		}
	}
	return warmup / max(busy, 1), sampling / max(busy, 1)
}

func (w *worker) poll() error { return w.permit.Yield(w.ctx) }

// advance notes transitions that were done by the time now.
func (w *worker) advance(transitions int, now time.Time) {
	w.unreported += int64(transitions)
	if now.Sub(w.reported) >= time.Millisecond {
		w.reported = now
		w.report()
	}
}

func (w *worker) report() {
	if w.unreported > 0 {
		w.crew.scheduler.Progress(w.crew.done.Add(w.unreported), w.crew.total)
		w.unreported = 0
	}
}

// perWorker returns a function that gives each worker its own T, made when first asked for.
func perWorker[T any](c *crew, create func(w *worker) T) func(w *worker) T {
	values, made := make([]T, len(c.workers)), make([]bool, len(c.workers))
	return func(w *worker) T {
		if !made[w.slot] {
			values[w.slot], made[w.slot] = create(w), true
		}
		return values[w.slot]
	}
}

// Compute runs one task under a permit. A fault in its inputs becomes an [*Error], and a panic a [*PanicError].
func Compute[T any](ctx context.Context, scheduler Scheduler, task func(model.Poll) (T, error)) (result T, err error) {
	err = newCrew(ctx, scheduler).one(func(w *worker) (err error) {
		result, err = task(w.poll)
		return err
	})
	return result, exported(err)
}
