package jobs

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

// admission bounds the work that is in the manager, and the memory of the part that runs.
type admission struct {
	limits Limits
	pool   pool

	mu       sync.Mutex
	owners   map[string]*owner
	tickets  int
	inputs   int64 // bytes that tickets hold
	reserved int64
	waiting  []*ticket // for memory, oldest first
}

type owner struct {
	name     string
	tickets  int
	reserved int64
	share    share
}

// ticket is a place in the queue.
type ticket struct {
	owner    *owner
	workers  Workers
	inputs   int64
	memory   int64
	admitted chan struct{}
}

func newAdmission(limits Limits) *admission {
	return &admission{
		limits: limits,
		pool:   pool{size: limits.Workers, free: limits.Workers},
		owners: map[string]*owner{},
	}
}

// tryEnter returns a ticket for work that holds some bytes of input, unless the queue is full.
func (a *admission) tryEnter(name string, inputs int64) (*ticket, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if o := a.owners[name]; o != nil && o.tickets >= a.limits.JobsPerOwner {
		return nil, Faultf(TooManyJobs, "you have %d unfinished jobs, which is the limit; wait for some, or cancel them", o.tickets)
	}
	// Inputs wait in memory, outside any reservation, so they have a bound of their own.
	if a.tickets >= a.limits.Jobs || a.inputs > a.limits.Memory/4 {
		return nil, Faultf(Unavailable, "the queue is full, with %d unfinished jobs; try again shortly", a.tickets)
	}
	return a.issue(name, inputs), nil
}

// enter returns a ticket whatever the limits, for a job that was accepted before a restart.
func (a *admission) enter(name string) *ticket {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.issue(name, 0)
}

func (a *admission) issue(name string, inputs int64) *ticket {
	o := a.owners[name]
	if o == nil {
		o = &owner{name: name, share: share{parent: &a.pool.root}}
		a.owners[name] = o
	}
	o.tickets++
	a.tickets++
	a.inputs += inputs
	return &ticket{owner: o, inputs: inputs, workers: Workers{pool: &a.pool, share: share{parent: &o.share}}}
}

// fits refuses a job that could never be given its memory.
func (a *admission) fits(memory int64) error {
	if memory > a.limits.Memory {
		return Faultf(TooLarge, "the job needs about %s of memory and the limit is %s; keep fewer draws, chains or variables, or raise --max-memory",
			mebibytes(memory), mebibytes(a.limits.Memory))
	}
	return nil
}

func mebibytes(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }

// reserve waits until the ticket has its memory, which it keeps until it leaves.
func (a *admission) reserve(ctx context.Context, t *ticket, memory int64) error {
	a.mu.Lock()
	t.memory, t.admitted = memory, make(chan struct{})
	a.waiting = append(a.waiting, t)
	a.admit()
	a.mu.Unlock()
	select {
	case <-t.admitted:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// admit gives memory to the waiters that fit, first to the owner who has least. One that does not
// fit holds up no smaller one.
func (a *admission) admit() {
	for {
		var next *ticket
		for _, t := range a.waiting {
			if a.reserved+t.memory <= a.limits.Memory && (next == nil || t.owner.reserved < next.owner.reserved) {
				next = t
			}
		}
		if next == nil {
			return
		}
		a.stopWaiting(next)
		a.reserved += next.memory
		next.owner.reserved += next.memory
		close(next.admitted)
	}
}

func (a *admission) stopWaiting(t *ticket) (waited bool) {
	i := slices.Index(a.waiting, t)
	if i >= 0 {
		a.waiting = slices.Delete(a.waiting, i, i+1)
	}
	return i >= 0
}

// leave gives up a ticket and its memory.
func (a *admission) leave(t *ticket) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.stopWaiting(t) {
		a.reserved -= t.memory
		t.owner.reserved -= t.memory
	}
	a.inputs -= t.inputs
	a.tickets--
	if t.owner.tickets--; t.owner.tickets == 0 {
		delete(a.owners, t.owner.name)
	}
	a.admit()
}

// Load is how busy a manager is.
type Load struct {
	// Unfinished counts jobs, and requests that compute, until they end.
	Unfinished int
	// Queued counts the jobs that wait for memory.
	Queued int
	// ReservedMemory is in bytes.
	ReservedMemory int64
	BusyWorkers    int
}

func (a *admission) load() Load {
	a.pool.mu.Lock()
	busy := a.pool.size - a.pool.free
	a.pool.mu.Unlock()
	a.mu.Lock()
	defer a.mu.Unlock()
	return Load{Unfinished: a.tickets, Queued: len(a.waiting), ReservedMemory: a.reserved, BusyWorkers: busy}
}
