package engine

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
)

// Limits bound a request. A zero field takes its default.
type Limits struct {
	// Draws is the most that a run keeps, over all chains. The default, diagnostics.MaxDraws, is also the highest.
	Draws int
	Model model.Limits
}

type limitsKey struct{}

// WithLimits returns a context under which every function of this package keeps to the limits.
func WithLimits(ctx context.Context, limits Limits) context.Context {
	return context.WithValue(ctx, limitsKey{}, limits)
}

// LimitsOf returns the limits of a context, with memory to be claimed from a scheduler.
func LimitsOf(ctx context.Context, scheduler Scheduler) Limits {
	limits, _ := ctx.Value(limitsKey{}).(Limits)
	limits.Draws, limits.Model.Claim = cmp.Or(limits.Draws, diagnostics.MaxDraws), scheduler.Claim
	return limits
}

func (c *crew) limits() Limits { return LimitsOf(c.ctx, c.scheduler) }

// borrower is the scheduler of one of a job's many plans, whose memory is given back before the job ends.
type borrower struct {
	Scheduler
	claimed atomic.Int64
}

func (b *borrower) Claim(bytes int) error {
	err := b.Scheduler.Claim(bytes)
	if err == nil {
		b.claimed.Add(int64(bytes))
	}
	return err
}

func (b *borrower) giveBack() { _ = b.Scheduler.Claim(-int(b.claimed.Swap(0))) } // which cannot fail
