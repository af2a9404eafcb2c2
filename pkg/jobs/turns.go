package jobs

import (
	"context"
	"io"
)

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
