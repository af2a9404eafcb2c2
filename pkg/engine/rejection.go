package engine

import (
	"cmp"
	"math"
	"time"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/rejection"
)

// rejectionSampling fills each chain with independent draws.
type rejectionSampling struct {
	*Plan
	plan   *rejection.Plan
	inside *inside
	size   int // of a point
}

func (p *Plan) planRejection(poll model.Poll, settings *rejection.Settings) (_ method, err error) {
	if err := p.refuseUnused("rejection sampling has no chain: its draws are independent, and their number is fixed in advance",
		"/warmup", "/thin", "/start", "/until", "/keep/start", "/keep/momenta", "/keep/hot_chains", "/keep/swaps"); err != nil {
		return nil, err
	}
	if settings.Proposals > 0 {
		if err := p.refuseUnused("the sampler's proposals fixes the number of tries in its place", "/draws"); err != nil {
			return nil, err
		}
		p.request.Draws, p.setsDraws = settings.Proposals, true
	}
	if scale := p.sampler.Scale; scale != nil && *scale != model.Natural {
		return nil, refuse("/sampler/scale", "rejection proposes the parameters as declared; leave scale out")
	}
	p.sampler.Scale = new(model.Natural)
	target, err := p.model.Target(model.Natural)
	if err != nil {
		return nil, refuse("/sampler/name", "rejection proposes the parameters as declared, which a constraint that ties elements together, like a simplex's, rules out; use nuts")
	}
	if err := p.resolveChains(p.request.Chains, 0); err != nil {
		return nil, err
	}
	m := &rejectionSampling{Plan: p, size: len(target.Coordinates())}
	if m.plan, err = rejection.NewPlan(poll, *settings, target, p.model.Prior, p.request.Draws, p.request.Keep.Proposals); err != nil {
		return nil, sampler.Within("/sampler", err)
	}
	p.sampler.Settings = &m.plan.Settings
	if p.request.Keep.Proposals {
		m.inside, err = p.newInside(target.Coordinates(), 0)
	}
	return m, err
}

func (m *rejectionSampling) transitions(draws int) int64 { return m.keptTransitions(draws) }

func (m *rejectionSampling) bytes(draws int) float64 {
	chain, preparation := m.plan.Bytes()
	return m.keptBytes(draws, 1) + float64(m.request.Chains)*chain + preparation
}

func (m *rejectionSampling) sample(c *crew, _ *savedState, draws int) (*segment, error) {
	s := m.newSegment(m.request.Chains)
	s.final = true
	s.add(KindSampler, statistics[0])
	m.inside.addTo(s)
	var run *rejection.Run
	if err := c.one(func(w *worker) (err error) {
		began := time.Now()
		run, err = m.plan.Begin(w.poll, random.New(*m.request.Seed, 0, random.Sampling), m.request.Chains)
		w.warmup += time.Since(began)
		return sampler.Within("/sampler", err)
	}); err != nil {
		return s, err
	}
	err := m.propose(c, run, draws)
	if err != nil && c.ctx.Err() == nil {
		return s, err
	}
	run.Level()
	writers := c
	if err != nil {
		var stop func()
		writers, stop = c.afterInterruption()
		defer stop()
	}
	recorder := perWorker(writers, func(w *worker) *recorder { return m.kept.newRecorder(w.poll) })
	m.report(s, run, draws, err == nil)
	return s, cmp.Or(err, writers.each(len(run.Chains), func(w *worker, chain int) error { return m.write(w, recorder(w), s, run, chain) }))
}

func (m *rejectionSampling) propose(c *crew, run *rejection.Run, draws int) error {
	workspace := perWorker(c, func(w *worker) *rejection.Worker { return run.NewWorker(w.poll) })
	// Progress is the furthest that a chain has come toward its draws or the end of its budget.
	reached, budget := make([]int, len(run.Chains)), float64(max(m.plan.Proposals, m.plan.MaxProposals))
	for again := true; again; {
		err := c.each(len(run.Chains), func(w *worker, i int) error {
			for chain, began := &run.Chains[i], time.Now(); !run.Resting(chain); {
				if err := cmp.Or(workspace(w).Advance(chain), w.poll()); err != nil {
					return err
				}
				now, far := time.Now(), max(reached[i], len(chain.LogDensities), int(float64(chain.Tries)/budget*float64(draws)))
				w.advance(far-reached[i], now)
				w.sampling, began, reached[i] = w.sampling+now.Sub(began), now, far
			}
			return nil
		})
		if err == nil {
			err = c.one(func(w *worker) (err error) {
				again, err = run.Settle(w.poll)
				return err
			})
		}
		if err != nil {
			return sampler.Within("/sampler", err)
		}
	}
	return nil
}

func (m *rejectionSampling) report(s *segment, run *rejection.Run, draws int, finished bool) {
	var tries, accepted int64
	for i := range run.Chains {
		chain := &run.Chains[i]
		tries, accepted = tries+int64(chain.Tries), accepted+int64(len(chain.LogDensities))
		s.chains[i].AcceptanceRate = diagnostics.Stat(len(chain.LogDensities)) / diagnostics.Stat(chain.Tries)
	}
	evidence, standardError := run.Evidence()
	s.rejection = &Rejection{
		Proposals: tries, RejectedShare: 1 - diagnostics.Stat(accepted)/diagnostics.Stat(tries), LogBound: diagnostics.Stat(run.Bound),
		LogEvidence: diagnostics.Stat(evidence), LogEvidenceSE: diagnostics.Stat(standardError),
	}
	if run.Bound > run.FirstBound {
		s.warnings = append(s.warnings, warning("bound_raised", "A proposal passed the log bound of %.7g, which was raised to %.7g. Each earlier draw was kept with "+
			"probability %.3g, so all are still from the target.", run.FirstBound, run.Bound, math.Exp(run.FirstBound-run.Bound)))
	}
	if wanted := m.keptTransitions(draws); finished && accepted < wanted && m.plan.Proposals == 0 {
		s.warnings = append(s.warnings, warning("proposal_budget", "The budget of %d proposals per chain gave %d of the %d draws asked for. "+
			"Raise max_proposals, set refine to true, or give a proposal closer to the target.", m.plan.MaxProposals, accepted, wanted))
	}
}

// write turns a chain's accepted points into draws, and lets the points go.
func (m *rejectionSampling) write(w *worker, recorder *recorder, s *segment, run *rejection.Run, index int) error {
	chain, notes := run.Chains[index], &s.state.chains[index].chainNotes
	run.Chains[index], *notes = rejection.Chain{}, newNotes(*m.request.Seed, index, nil)
	n := len(chain.LogDensities)
	if m.inside != nil {
		inspector := m.inside.newInspector(w.poll, s)
		inspector.open(index, chain.Tries)
		for i, level := range chain.TriedLevels {
			if err := inspector.recordProposal(index, chain.Tried[i*m.size:][:m.size], level > run.Bound); err != nil {
				return err
			}
		}
	}
	to, perDraw := s.tables[KindDraws].open(index, n), s.tables[KindSampler].open(index, n)
	copy(perDraw.next(0, n), chain.LogDensities)
	return newPacer(w, m.kept.blockSize(m.size)).loop(n, 0, &w.sampling, func(steps int) error {
		err := recorder.recordDraws(to, chain.Points[to.length*m.size:][:steps*m.size], steps, notes)
		perDraw.length = to.length
		return err
	})
}
