package jobs

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// quantum is how long a permit is kept while others wait.
const quantum = 4 * time.Millisecond

// pool hands out permits by hierarchical start-time fair queueing (Goyal, Vin and Cheng 1996): the
// workers' time is split evenly between owners, and an owner's between its jobs.
type pool struct {
	size    int
	waiters atomic.Int64

	mu   sync.Mutex
	free int
	root share
}

// share is a node of the tree of pool, owners, jobs and permits.
type share struct {
	parent *share
	used   time.Duration // on the parent's clock
	clock  time.Duration // what the child served last had used
	queue  []*share      // the children that wait, or have a descendant that does
	ready  chan struct{} // of a permit only
}

// join queues s and its ancestors. A share earns no credit for the time that it did not wait.
func (s *share) join() {
	s.used = max(s.used, s.parent.clock)
	s.parent.queue = append(s.parent.queue, s)
	if len(s.parent.queue) == 1 && s.parent.parent != nil {
		s.parent.join()
	}
}

// leave is the inverse of join.
func (s *share) leave() {
	s.parent.queue = slices.DeleteFunc(s.parent.queue, func(other *share) bool { return other == s })
	if len(s.parent.queue) == 0 && s.parent.parent != nil {
		s.parent.leave()
	}
}

// dispatch grants the free permits to the waiters that have been served least.
func (p *pool) dispatch() {
	for ; p.free > 0 && len(p.root.queue) > 0; p.free-- {
		s := &p.root
		for s.ready == nil {
			s = slices.MinFunc(s.queue, func(a, b *share) int { return cmp.Compare(a.used, b.used) })
			s.parent.clock = max(s.parent.clock, s.used)
		}
		s.leave()
		p.waiters.Add(-1)
		s.ready <- struct{}{}
	}
}

// Workers is one job's access to the worker pool. It is safe for concurrent use.
type Workers struct {
	// Lease is the working memory of the job, which is released when that ends.
	*Lease
	// Share runs a batch with the help of other processes. It is nil unless the job is a cluster's.
	Share func(context.Context, Batch) error
	// Stage, unless it is nil, starts to store some chunks that the outcome will have. Calls must not overlap.
	Stage func(Chunks)

	pool        *pool
	share       share
	done, total atomic.Int64
}

// Count is the most permits that can be held at once.
func (w *Workers) Count() int { return w.pool.size }

// Report sets the job's progress. Reports may arrive out of order; the highest count is kept.
func (w *Workers) Report(done, total int64) {
	w.total.Store(total)
	for old := w.done.Load(); done > old && !w.done.CompareAndSwap(old, done); {
		old = w.done.Load()
	}
}

func (w *Workers) progress() Progress { return Progress{Done: w.done.Load(), Total: w.total.Load()} }

// Acquire waits for a permit. It fails only when ctx is done.
func (w *Workers) Acquire(ctx context.Context) (*Permit, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	permit := &Permit{pool: w.pool, share: share{parent: &w.share, ready: make(chan struct{}, 1)}}
	if err := permit.wait(ctx); err != nil {
		return nil, err
	}
	return permit, nil
}

// Permit is the right to use one worker. It belongs to one goroutine.
type Permit struct {
	pool  *pool
	share share
	held  bool
	since time.Time
}

// Yield is a cancellation check at which waiting work gets its turn. It returns once the permit is
// held again, or with an error when ctx is done.
func (p *Permit) Yield(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if p.held && (p.pool.waiters.Load() == 0 || time.Since(p.since) < quantum) {
		return nil
	}
	return p.wait(ctx)
}

// Release gives the permit up. It must be called also after Yield has failed.
func (p *Permit) Release() {
	p.pool.mu.Lock()
	defer p.pool.mu.Unlock()
	p.giveUp()
	p.pool.dispatch()
}

// wait gives up the permit, if it is held, and queues for it.
func (p *Permit) wait(ctx context.Context) error {
	pool := p.pool
	pool.mu.Lock()
	p.giveUp()
	p.share.join()
	pool.waiters.Add(1)
	pool.dispatch()
	pool.mu.Unlock()

	select {
	case <-p.share.ready:
		p.held, p.since = true, time.Now()
		return nil
	case <-ctx.Done():
	}
	pool.mu.Lock()
	defer pool.mu.Unlock()
	select {
	case <-p.share.ready:
		pool.free++
		pool.dispatch()
	default:
		p.share.leave()
		pool.waiters.Add(-1)
	}
	return ctx.Err()
}

func (p *Permit) giveUp() {
	if !p.held {
		return
	}
	p.held = false
	p.pool.free++
	// A long turn means that nobody was waiting, and that time is free.
	used := min(time.Since(p.since), 4*quantum)
	for s := &p.share; s.parent != nil; s = s.parent {
		s.used += used
	}
}
