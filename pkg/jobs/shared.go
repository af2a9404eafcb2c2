package jobs

import (
	"context"
	"errors"
)

// Cluster is the queue of a manager that shares its store with others. Such a manager runs only what
// it is given, by Enqueue or [Manager.Adopt].
type Cluster interface {
	// Enqueue stores a new job. If this process is to run it, it calls start with the job as stored.
	Enqueue(ctx context.Context, job Job, start func(Job) (Attempt, error)) error
	// Confirm makes sure that Enqueue will not take a stored job back, before a repetition of its
	// submission is answered. The error is the refusal that the job is due.
	Confirm(ctx context.Context, id string) error
	// Share runs a batch of a job, with the help of other processes.
	Share(ctx context.Context, id string, batch Batch) error
}

// ErrSuperseded is a shared store's answer to a write by an attempt that no longer has its job.
var ErrSuperseded = errors.New("the job was deleted, or has passed to another attempt")

// Batch is some independent parts of a job. See [Workers.Share].
type Batch struct {
	Size int
	// Run runs each part for which claim returns true. It may be called again, for parts that came back.
	Run func(claim func(part int) bool) error
	// Brief returns what a [PartRunner] needs, and Accept takes what that returned.
	Brief  func(part int) ([]byte, error)
	Accept func(part int, outcome []byte) error
	// Advance adds to the job's progress.
	Advance func(work int64)
}

// PartRunner runs a part of a batch for another process, and reports how much of it is done. When ctx
// ends it returns what it has so far, along with the error.
type PartRunner func(ctx context.Context, part int, brief []byte, report func(done int64)) ([]byte, error)

// Attempt is a shared job that runs in this process.
type Attempt struct{ run *run }

// Done is closed once the attempt has stored its end, or given the job up.
func (a Attempt) Done() <-chan struct{} { return a.run.done }

// Stalled is closed if the attempt has ended and its result waits for room.
func (a Attempt) Stalled() <-chan struct{} { return a.run.stalled }

// Job returns the job as it stands.
func (a Attempt) Job() Job { return a.run.snapshot() }

// Preview is as [Manager.Preview].
func (a Attempt) Preview() ([]byte, error) { return a.run.show() }

// Cancel stops the job, which keeps what it has computed.
func (a Attempt) Cancel() { a.run.cancel(errCancelled) }

// Drop stops a job that has been deleted or superseded.
func (a Attempt) Drop() { a.run.discard(errDiscarded) }

// enqueue hands a planned job to the cluster, and gives up its ticket unless it is to run here.
func (m *Manager) enqueue(ctx context.Context, job Job, t *ticket, plan Plan) (Job, error) {
	started := false
	err := m.config.Cluster.Enqueue(context.WithoutCancel(ctx), job, func(job Job) (Attempt, error) {
		started = true
		return m.attempt(job, t, func(*run) (Plan, error) { return plan, nil })
	})
	if !started {
		m.admission.leave(t)
	}
	return job, err
}

// Adopt runs a stored job from its inputs.
func (m *Manager) Adopt(job Job) (Attempt, error) {
	return m.attempt(job, m.admission.enter(job.Owner), func(r *run) (Plan, error) { return m.plan(r.ctx, job.Submission, r.ticket) })
}

func (m *Manager) attempt(job Job, t *ticket, plan func(*run) (Plan, error)) (Attempt, error) {
	r := m.newRun(job, t)
	close(r.accepted)
	return Attempt{r}, m.launch(r, func() (Plan, error) { return plan(r) })
}

// Assist plans a job that another process runs, and lets work run its parts, under this manager's
// memory and workers.
func (m *Manager) Assist(ctx context.Context, job Job, work func(PartRunner)) error {
	t := m.admission.enter(job.Owner)
	defer m.admission.leave(t)
	var plan Plan
	err := m.withinRequest(ctx, func(ctx context.Context) (err error) {
		if plan, err = m.plan(ctx, job.Submission, t); err != nil {
			return err
		}
		return m.admission.reserve(ctx, t, plan.Memory)
	})
	if err == nil {
		work(func(ctx context.Context, part int, brief []byte, report func(int64)) (outcome []byte, err error) {
			err = contain(func() (err error) {
				outcome, err = plan.RunPart(ctx, part, brief, report)
				return err
			})
			return outcome, err
		})
	}
	return err
}
