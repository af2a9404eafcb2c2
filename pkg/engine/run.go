package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
)

// promptDraws is the most draws of a variable that there is any hope of summarising after an interruption.
const promptDraws = 1_000_000

// Run prepares and runs a request on every CPU.
func Run(ctx context.Context, request Request) (*Output, error) {
	scheduler := Workers(0)
	plan, err := Prepare(ctx, request, scheduler)
	if err != nil {
		return nil, err
	}
	return plan.Run(ctx, scheduler)
}

// Run samples. If ctx ends first, it returns both the context's error and the draws so far, with
// their summary if that is quick to compute. A panic in a task becomes a [*PanicError].
func (p *Plan) Run(ctx context.Context, scheduler Scheduler) (*Output, error) {
	return p.RunMonitored(ctx, scheduler, new(Monitor))
}

// RunMonitored is [Plan.Run], and shows the draws to a monitor as they come. A study has none to show.
func (p *Plan) RunMonitored(ctx context.Context, scheduler Scheduler, monitor *Monitor) (*Output, error) {
	if p.study != nil {
		return p.runStudy(ctx, scheduler)
	}
	began := time.Now()
	c := newCrew(ctx, scheduler)
	c.total, c.monitor = p.Transitions(), monitor
	monitor.begin(p.kept.names, p.request.Chains, p.request.Draws-p.newDraws())
	out := &Output{Draws: map[Kind]Draws{}, Added: map[Kind]Draws{}}
	maps.Copy(out.Draws, p.earlier)

	last, err := p.extend(c, out)
	interrupted := err != nil && ctx.Err() != nil
	switch {
	case interrupted:
		p.salvage(c, out)
	case err == nil:
		err = c.one(func(w *worker) error { return p.judge(w.poll, out, last) })
		interrupted = err != nil && ctx.Err() != nil
	}
	if err == nil && !interrupted && !last.final {
		out.State, err = last.state.encode()
	}
	if interrupted {
		err = ctx.Err()
		out.Warnings = append(p.remarks(last), Warning{Code: "incomplete", Message: "The run was stopped early. It holds the draws so far, " +
			"and its chains may differ in length; they have not been checked for convergence."})
	} else if err != nil {
		return nil, p.failure(err)
	}

	r := &out.Result
	r.Chains, r.Rejection, r.Optimum, r.Printed = last.chains, last.rejection, last.optimum, p.model.Printed()
	for chain := range r.Chains {
		r.Chains[chain].Draws = out.Draws[KindDraws].Len(chain)
	}
	r.Timing = Timing{CompileSeconds: p.model.CompileTime().Seconds(), TotalSeconds: (p.prepared + time.Since(began)).Seconds()}
	r.Timing.WarmupSeconds, r.Timing.SamplingSeconds = c.timing()
	return out, err
}

// extend samples and summarises, and doubles the run for as long as Until asks.
func (p *Plan) extend(c *crew, out *Output) (*segment, error) {
	state, draws, total := p.state, p.newDraws(), p.request.Draws
	for {
		s, err := p.method.sample(c, state, draws)
		for kind, table := range s.tables {
			out.Draws[kind], out.Added[kind] = appended(out.Draws[kind], table), appended(out.Added[kind], table)
		}
		if err != nil {
			return s, err
		}
		until := p.request.Until
		last := until == nil || total == until.MaxDraws
		if last && c.monitor.Sampled != nil {
			c.monitor.Sampled(out.Added)
		}
		if out.Result.Summary, err = p.summarize(c, out.Draws[KindDraws]); err != nil {
			return s, err
		}
		s.state.draws = total
		unkept, err := p.unkeptSummaries(c, s)
		if err != nil {
			return s, err
		}
		s.judged = append(slices.Clip(out.Result.Summary), unkept...)
		if last || until.met(s) {
			return s, nil
		}
		state, draws = &s.state, min(total, until.MaxDraws-total)
		total += draws
		c.total += p.method.transitions(draws)
	}
}

func appended(old Draws, more *table) Draws {
	if old == nil {
		return more
	}
	return Concat(old, more)
}

// salvage summarises the draws of an interrupted run, if that is quick.
func (p *Plan) salvage(c *crew, out *Output) {
	out.Result.Summary = []diagnostics.Summary{}
	if n := countDraws(out.Draws[KindDraws]); n > 0 && n <= promptDraws {
		c, stop := c.afterInterruption()
		defer stop()
		if summary, err := p.summarize(c, out.Draws[KindDraws]); err == nil {
			out.Result.Summary = summary
		}
	}
}

func countDraws(draws Draws) (total int) {
	for chain := range draws.Chains() {
		total += draws.Len(chain)
	}
	return total
}

func (p *Plan) summarize(c *crew, draws Draws) ([]diagnostics.Summary, error) {
	summary, err := summarize(c, draws)
	if p.kept.output.Copies {
		return summary, err
	}
	// What is fixed by construction, like the diagonal of a correlation matrix, still varies by rounding.
	for i := range summary {
		if s := &summary[i]; s.SD <= 1e-15*max(s.Mean, -s.Mean) {
			u := diagnostics.Undefined()
			s.MCSEMean, s.ESSBulk, s.ESSTail, s.RHat = u, u, u, u
		}
	}
	return summary, err
}
