package jobs

import (
	"cmp"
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
	// wanted ends when the job is deleted or the manager closes, and ctx also when it is to stop computing.
	wanted, ctx     context.Context
	discard, cancel context.CancelCauseFunc
	// accepted is closed once the first write of the job has ended; refusal is then its error.
	accepted chan struct{}
	refusal  error
	// turn is closed when a suspect may start, and stalled when the result first finds no room.
	turn, stalled, done chan struct{}

	mu      sync.Mutex
	job     Job
	preview func() ([]byte, error)
}

func (m *Manager) newRun(job Job, t *ticket) *run {
	r := &run{ticket: t, job: job, accepted: make(chan struct{}), stalled: make(chan struct{}), done: make(chan struct{})}
	r.wanted, r.discard = context.WithCancelCause(m.ctx)
	r.ctx, r.cancel = context.WithCancelCause(r.wanted)
	t.workers.Report(0, job.Progress.Total)
	if cluster := m.config.Cluster; cluster != nil {
		t.workers.Share = func(ctx context.Context, batch Batch) error { return cluster.Share(ctx, job.ID, batch) }
	}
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
		defer r.discard(nil)
		defer m.admission.leave(r.ticket)
		if stager, ok := m.config.Store.(Stager); ok {
			release := func() {}
			defer func() { release() }()
			r.ticket.workers.Stage = func(chunks Chunks) { release = stager.Stage(chunks) }
		}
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
		case errors.Is(err, errClosed):
			m.claim(r, false)
		case m.worthRetrying(r, err):
			m.claim(r, false)
			m.forget(id)
		default:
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
	r.offer(plan.Preview)
	defer r.offer(nil)
	job := r.snapshot()
	job.State, job.Started = Running, time.Now().UTC()
	r.set(job)
	timeout := cmp.Or(job.Timeout, m.config.RunTime)
	defer time.AfterFunc(timeout, func() {
		r.cancel(Faultf(TimedOut, "the job was stopped at its timeout of %s, and keeps what it had computed; allow more time or ask for less", timeout).At("/timeout"))
	}).Stop()
	return plan.Run(r.ctx, &r.ticket.workers)
}

// finish stores the end of a job, and only then shows it.
func (m *Manager) finish(r *run, outcome Outcome, err error) {
	job := r.snapshot()
	job.State, job.Finished = Succeeded, time.Now().UTC()
	job.Chunks, job.Custody = job.Chunks.Stored(), Custody{}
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
	switch err = m.putWhenThereIsRoom(r, whole); {
	case err == nil:
		job = whole
		job.Chunks = job.Chunks.Stored()
	case errors.Is(err, ErrSuperseded):
		m.forget(job.ID)
		return
	case errors.Is(err, ErrStorageFull): // it is being deleted, or will run again after the restart
		m.claim(r, false)
		return
	default:
		m.fail(&job, err)
		err = m.config.Store.Put(context.WithoutCancel(r.ctx), job)
	}
	r.set(job)
	if err == nil {
		m.forget(job.ID)
	} else {
		m.config.Log.Error("storing the end of a job; it will run again after a restart", zap.String("job", job.ID), zap.Error(err))
	}
	if m.config.OnFinish != nil {
		m.config.OnFinish(job, outcome.Tally)
	}
}

// putWhenThereIsRoom keeps a result in memory while the store is full, for as long as it is wanted.
func (m *Manager) putWhenThereIsRoom(r *run, job Job) error {
	put := func() error { return m.config.Store.Put(context.WithoutCancel(r.ctx), job) }
	err := put()
	if !errors.Is(err, ErrStorageFull) {
		return err
	}
	m.config.Log.Error("a result waits for room in the store", zap.String("job", job.ID), zap.Error(err))
	waiting := r.snapshot()
	waiting.Warnings = []Warning{{Code: string(StorageFull), Message: "the job has ended, but the server's storage is full; its result appears once jobs are deleted or room is made"}}
	r.set(waiting)
	m.mu.Lock()
	m.stalled[r] = r.ticket.memory
	m.mu.Unlock()
	close(r.stalled)
	for pause := time.Second / 4; errors.Is(err, ErrStorageFull) && r.wanted.Err() == nil; pause = min(2*pause, 4*time.Second) {
		select {
		case <-time.After(pause):
			err = put()
		case <-r.wanted.Done():
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.stalled, r)
	return err
}

func (m *Manager) fail(job *Job, err error) {
	job.State, job.Fault = Failed, FaultOf(err)
	if job.Fault.Code == Internal {
		m.config.Log.Error("job failed", zap.String("job", job.ID), zap.Error(err))
	}
}
