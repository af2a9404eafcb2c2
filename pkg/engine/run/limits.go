package run

import (
	"cmp"
	"context"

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

// WithLimits returns a context under which the engine keeps to the limits.
func WithLimits(ctx context.Context, limits Limits) context.Context {
	return context.WithValue(ctx, limitsKey{}, limits)
}

// LimitsOf returns the limits of a context, with memory to be claimed from a scheduler.
func LimitsOf(ctx context.Context, scheduler Scheduler) Limits {
	limits, _ := ctx.Value(limitsKey{}).(Limits)
	limits.Draws, limits.Model.Claim = cmp.Or(limits.Draws, diagnostics.MaxDraws), scheduler.Claim
	return limits
}
