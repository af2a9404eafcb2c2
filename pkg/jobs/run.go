package jobs

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
)

// run is a job in this process.
type run struct {
	ticket *ticket
	ctx    context.Context
	cancel context.CancelCauseFunc
	// accepted is closed once the first write of the job has ended; refusal is then its error.
	accepted chan struct{}
	refusal  error
	done     chan struct{}

	mu  sync.Mutex
	job Job
}

func (m *Manager) newRun(job Job, t *ticket) *run {
	r := &run{ticket: t, job: job, accepted: make(chan struct{}), done: make(chan struct{})}
	r.ctx, r.cancel = context.WithCancelCause(m.ctx)
	t.workers.Report(0, job.Progress.Total)
	return r
}

func (r *run) snapshot() Job {
	r.mu.Lock()
	defer r.mu.Unlock()
	job := r.job
	job.Progress = r.ticket.workers.progress()
	return job
}

// wait returns the job as soon as it has ended or the time is over.
func (r *run) wait(ctx context.Context, limit time.Duration) Job {
	select {
	case <-r.done:
	case <-time.After(limit):
	case <-ctx.Done():
	}
	return r.snapshot()
}

func (r *run) set(job Job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.job = job
}

// launch starts the goroutine that sees a job through, and that gives up its ticket.
func (m *Manager) launch(r *run, plan func() (Plan, error)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.Ready(); err != nil {
		m.admission.leave(r.ticket)
		return err
	}
	id := r.job.ID
	m.live[id] = r
	m.running.Go(func() {
		defer close(r.done)
		defer r.cancel(nil)
		defer m.admission.leave(r.ticket)
		var outcome Outcome
		err := contain(func() (err error) {
			outcome, err = m.execute(r, plan)
			return err
		})
		if err != nil && r.ctx.Err() != nil {
			err = context.Cause(r.ctx)
		}
		<-r.accepted
		switch {
		case r.refusal != nil:
			m.forget(id)
		case errors.Is(err, errDiscarded):
			m.finish(r, Outcome{}, errCancelled)
		case !errors.Is(err, errClosed):
			m.finish(r, outcome, err)
		}
	})
	return nil
}

func (m *Manager) execute(r *run, makePlan func() (Plan, error)) (Outcome, error) {
	plan, err := makePlan()
	if err != nil {
		return Outcome{}, err
	}
	if err := m.admission.reserve(r.ctx, r.ticket, plan.Memory); err != nil {
		return Outcome{}, err
	}
	job := r.snapshot()
	job.State, job.Started = Running, time.Now().UTC()
	r.set(job)
	if job.Timeout > 0 {
		defer time.AfterFunc(job.Timeout, func() {
			r.cancel(Faultf(TimedOut, "the job was stopped at its timeout of %s, and keeps what it had computed; allow more time or ask for less", job.Timeout).At("/timeout"))
		}).Stop()
	}
	return plan.Run(r.ctx, &r.ticket.workers)
}

// finish stores the end of a job, and only then shows it.
func (m *Manager) finish(r *run, outcome Outcome, err error) {
	job := r.snapshot()
	job.State, job.Finished = Succeeded, time.Now().UTC()
	job.Chunks = job.Chunks.Stored()
	if errors.Is(err, errCancelled) {
		job.State = Cancelled
	} else if err != nil {
		m.fail(&job, err)
	}

	whole := job
	whole.Warnings, whole.Chunks = outcome.Warnings, slices.Concat(job.Chunks, outcome.Chunks)
	if outcome.Result != nil {
		whole.Chunks = append(whole.Chunks, BytesChunk(RoleResult, outcome.Result))
	}
	ctx := context.WithoutCancel(r.ctx)
	if err = m.config.Store.Put(ctx, whole); err == nil {
		job = whole
		job.Chunks = job.Chunks.Stored()
	} else {
		m.fail(&job, err)
		err = m.config.Store.Put(ctx, job)
	}
	r.set(job)
	if err == nil {
		m.forget(job.ID)
	} else {
		m.config.Log.Error("storing the end of a job; it will run again after a restart", zap.String("job", job.ID), zap.Error(err))
	}
	if m.config.OnFinish != nil {
		m.config.OnFinish(job)
	}
}

func (m *Manager) fail(job *Job, err error) {
	job.State, job.Fault = Failed, FaultOf(err)
	if job.Fault.Code == Internal {
		m.config.Log.Error("job failed", zap.String("job", job.ID), zap.Error(err))
	}
}
