package engine

import (
	"context"
	"time"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
)

// study is a run whose result is not a posterior: per-step summaries, a simulated experiment, or a
// sweep. It cannot be continued.
type study interface {
	// work is the total of its progress.
	work() int64
	// memory estimates the peak bytes, and resultBytes the part of those that its Result takes.
	memory() float64
	resultBytes() float64
	// run fills out, with what it has so far even when it fails.
	run(c *crew, out *Output) error
}

// bytesPerFigure is the memory of a number of a result, with its JSON and a copy of that.
const bytesPerFigure = 56

func (p *Plan) runStudy(ctx context.Context, scheduler Scheduler) (*Output, error) {
	began := time.Now()
	c := newCrew(ctx, scheduler)
	c.total = p.study.work()
	out := &Output{Result: Result{Summary: []diagnostics.Summary{}, Chains: []Chain{}}, Warnings: []Warning{}, Draws: map[Kind]Draws{}}
	out.Added = out.Draws
	err := p.study.run(c, out)
	if err != nil {
		if ctx.Err() == nil {
			return nil, exported(err)
		}
		err = ctx.Err()
		out.Warnings = append(out.Warnings, warning("incomplete", "The run was stopped early, and holds what had been computed by then."))
	}
	timing := &out.Result.Timing
	timing.WarmupSeconds, timing.SamplingSeconds = c.timing()
	timing.CompileSeconds, timing.TotalSeconds = p.prepared.Seconds(), (p.prepared + time.Since(began)).Seconds()
	return out, err
}
