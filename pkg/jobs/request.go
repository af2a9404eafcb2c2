package jobs

import (
	"context"
	"errors"
	"io"

	"github.com/chainmill/chainmill/pkg/fault"
)

// Do runs work that belongs to a request rather than to a job, under the same queue, memory and
// workers. It waits until the work's estimated peak, in bytes, can be reserved.
func (m *Manager) Do(ctx context.Context, owner string, memory int64, work func(context.Context, *Workers) error) error {
	if err := m.admission.fits(memory); err != nil {
		return err
	}
	t, err := m.admission.tryEnter(owner)
	if err != nil {
		return err
	}
	defer m.admission.leave(t)
	return m.withinRequest(ctx, func(ctx context.Context) error {
		if err := m.await(ctx, t, memory); err != nil {
			return err
		}
		return work(ctx, &t.workers)
	})
}

// Hold reserves memory for what a request has loaded from a job, until it calls release. The job held as
// much itself, so no estimate is too large: one above the limit takes all that can be had.
func (m *Manager) Hold(ctx context.Context, owner string, memory int64) (release func(), err error) {
	t, err := m.admission.tryEnter(owner)
	if err != nil {
		return nil, err
	}
	if err := m.await(ctx, t, min(memory, m.admission.reserved.largest())); err != nil {
		m.admission.leave(t)
		return nil, err
	}
	return func() { m.admission.leave(t) }, nil
}

// await reserves memory for a request, whose caller cannot wait long.
func (m *Manager) await(ctx context.Context, t *ticket, memory int64) error {
	patience, cancel := context.WithTimeout(ctx, m.config.RequestTime/4)
	defer cancel()
	if m.admission.reserve(patience, t, memory) != nil {
		return fault.New(fault.Unavailable,
			"the request needs about %s of memory, which running jobs are using; try again later", mebibytes(memory))
	}
	return nil
}

// withinRequest runs work until its caller leaves, its time is up or the manager closes.
func (m *Manager) withinRequest(ctx context.Context, work func(context.Context) error) error {
	if err := m.Ready(); err != nil {
		return err
	}
	limit := m.config.RequestTime
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fault.New(fault.TooLarge,
		"the request was still being worked on after %s, which is the limit; look for a loop that does not end, or raise --max-request-time", limit))
	defer cancel()
	defer context.AfterFunc(m.ctx, cancel)()
	err := contain(func() error { return work(ctx) })
	if err != nil && ctx.Err() != nil {
		return errors.Join(m.Ready(), context.Cause(ctx))
	}
	return err
}

// Stream runs a download, which encodes under a permit and gives that up while the client reads. It is
// never refused and has no time limit, since the reply has begun and the client sets the pace.
func (m *Manager) Stream(ctx context.Context, owner string, to io.Writer, write func(io.Writer) error) error {
	t := m.admission.enter(owner)
	defer m.admission.leave(t)
	permit, err := t.workers.Acquire(ctx)
	if err != nil {
		return err
	}
	defer permit.Release()
	return write(turnTaker{ctx, to, permit})
}

type turnTaker struct {
	ctx    context.Context
	to     io.Writer
	permit *Permit
}

func (t turnTaker) Write(p []byte) (int, error) {
	t.permit.Release()
	n, err := t.to.Write(p)
	if err == nil {
		err = t.permit.Yield(t.ctx)
	}
	return n, err
}
