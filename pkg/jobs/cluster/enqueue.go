package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/chainmill/chainmill/pkg/jobs"
)

// Enqueue implements [jobs.Cluster]. An idle replica keeps the job, which it has planned already.
func (r *Replica) Enqueue(ctx context.Context, job jobs.Job, start func(jobs.Job) (jobs.Attempt, error)) error {
	// The manager has just asked for the usage, so the index is up to date.
	if err := r.withinLimits(job.Owner, ^uint64(0)); err != nil {
		return err
	}
	next := record{Job: job}
	_, waiting := r.Depth()
	r.mu.Lock()
	if waiting == 0 && r.idleWorkers() > 0 {
		next.Holder, next.Attempt = r.store.name, 1
		r.held[job.ID] = &holding{owner: job.Owner, since: time.Now()}
	}
	r.mu.Unlock()

	err := r.store.add(ctx, next)
	if err == nil {
		err = r.withdrawIfOver(ctx, job.ID)
	}
	switch {
	case next.Holder == "":
	case err != nil:
		r.release(job.ID)
	default:
		r.begin(next.Job, start)
	}
	return err
}

// withdrawIfOver takes a job back if simultaneous ones, which the stream has put before it, fill the
// queue. One that is confirmed or has ended is within the limits by now.
func (r *Replica) withdrawIfOver(ctx context.Context, id string) error {
	stored, _ := r.store.index.get(id)
	if stored == nil {
		return nil
	}
	refusal := r.withinLimits(stored.Owner, stored.first)
	if refusal == nil {
		return nil
	}
	err := r.store.remove(ctx, stored.Job, func(current *record) bool { return !current.Confirmed && !current.State.Final() })
	switch {
	case errors.Is(err, errSpared):
		return nil
	case err == nil || errors.Is(err, jobs.ErrNotFound):
		return refusal
	}
	return err
}

// Confirm implements [jobs.Cluster].
func (r *Replica) Confirm(ctx context.Context, id string) error {
	job, _ := r.store.index.get(id)
	if job == nil || job.Confirmed || job.State.Final() {
		return nil
	}
	if err := r.withinLimits(job.Owner, job.first); err != nil {
		return err
	}
	err := r.amend(ctx, job, func(next *record) error {
		next.Confirmed = true
		return nil
	})
	if errors.Is(err, errEnded) {
		return nil
	}
	return err
}

// withinLimits refuses a job if too many unfinished ones were stored before a sequence number.
func (r *Replica) withinLimits(owner string, before uint64) error {
	all, owned := 0, 0
	for _, job := range r.store.index.queue() {
		if job.first < before {
			if all++; job.Owner == owner {
				owned++
			}
		}
	}
	return r.config.Admits(owned, all)
}
