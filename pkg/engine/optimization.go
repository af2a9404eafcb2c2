package engine

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/de"
	"github.com/chainmill/chainmill/pkg/engine/sampler/optimize"
)

// Two searches found the same maximum if their log densities are within sameHeight, and their
// points within the share samePlace.
const sameHeight, samePlace = 0.01, 0.01

// optimization runs one search for each chain of the request, and keeps the best point as a single draw.
type optimization struct {
	*Plan
	plan   *optimize.Plan
	target model.Target
}

func (p *Plan) planOptimization(poll model.Poll, settings *optimize.Settings, coordinates []model.Coordinate) (_ method, err error) {
	if err := p.refuseUnused("optimize finds one point and draws nothing",
		"/draws", "/warmup", "/thin", "/until", "/keep/start", "/keep/proposals", "/keep/momenta", "/keep/hot_chains", "/keep/swaps"); err != nil {
		return nil, err
	}
	m := &optimization{Plan: p}
	if m.plan, err = optimize.NewPlan(*settings, coordinates); err != nil {
		return nil, sampler.Within("/sampler", err)
	}
	p.sampler.Settings, p.request.Draws, p.setsDraws = &m.plan.Settings, 1, true
	if _, err := p.model.Term(model.Unconstrained, settings.Term()); err != nil {
		return nil, refuse("/sampler/objective", "the %s cannot be maximised by itself: %v", settings.Objective, err)
	}
	if _, err := p.chooseScale(p.model.Target); err != nil {
		return nil, err
	}
	if m.target, err = p.model.Term(*p.sampler.Scale, settings.Term()); err != nil {
		return nil, err
	}
	if err := p.resolveChains(p.request.Chains, 0); err != nil {
		return nil, err
	}
	return m, p.probe(poll, m.newSearcher)
}

func (m *optimization) newSearcher(poll model.Poll) *searcher {
	gradient := m.plan.Traits().Gradient
	searcher := m.starts.newSearcher(poll, *m.sampler.Scale, m.target, m.target.NewEvaluator(poll), gradient)
	searcher.priorFirst = !gradient
	return searcher
}

func (m *optimization) transitions(int) int64 { return int64(m.request.Chains) }

func (m *optimization) bytes(int) float64 {
	return m.keptBytes(1, len(m.target.Coordinates())) + float64(m.workers)*m.plan.Bytes
}

func (m *optimization) sample(c *crew, _ *savedState, _ int) (*segment, error) {
	s := m.newSegment(1)
	s.final = true
	seed, found := *m.request.Seed, make([]de.Maximum, m.request.Chains)
	searcher := perWorker(c, func(w *worker) *searcher { return m.newSearcher(w.poll) })
	if err := c.each(len(found), func(w *worker, chain int) (err error) {
		began, rng := time.Now(), random.New(seed, chain, random.Sampling)
		found[chain], err = m.plan.Search(w.poll, rng, searcher(w).evaluator, func(i int) ([]float64, error) {
			if i == 0 {
				return searcher(w).find(chain)
			}
			return searcher(w).search(rng, nil, "")
		})
		w.sampling += time.Since(began)
		w.advance(1, time.Now())
		return err
	}); err != nil {
		return s, err
	}
	byDensity := func(a, b de.Maximum) int { return cmp.Compare(a.LogDensity, b.LogDensity) }
	best, least := slices.MaxFunc(found, byDensity), slices.MinFunc(found, byDensity)
	settled := slices.ContainsFunc(found, func(other de.Maximum) bool { return other.Settled && other.LogDensity >= best.LogDensity-1e-6 })
	if s.unsound = !settled || !finite(best.LogDensity); s.unsound {
		s.warnings = append(s.warnings, warning("optimum_not_reached", "The best search stopped before it had settled at a maximum. The %s may have none, as when a "+
			"scale can shrink to zero, or may not be smooth. Raise iterations, or try the other method.", m.plan.Objective))
	} else if gap := best.LogDensity - least.LogDensity; gap > sameHeight+1e-6*math.Abs(best.LogDensity) {
		s.warnings = append(s.warnings, warning("several_optima", "The searches ended at log densities up to %.3g apart, so there may be several maxima, and a "+
			"higher one than this. Raise chains to search from more starts.", gap))
	}
	return s, c.one(func(w *worker) error {
		if len(s.warnings) == 0 {
			s.warnings = m.ties(w.poll, best, found)
		}
		notes, to := &s.state.chains[0].chainNotes, s.tables[KindDraws].open(0, 1)
		*notes = newNotes(seed, 0, nil)
		if err := m.kept.newRecorder(w.poll).recordDraws(to, best.X, 1, notes); err != nil {
			return err
		}
		s.optimum = &Optimum{Values: map[string]diagnostics.Stat{}, LogDensity: diagnostics.Stat(best.LogDensity)}
		for i, name := range m.kept.names {
			s.optimum.Values[name] = diagnostics.Stat(to.values[i])
		}
		return nil
	})
}

// ties warns if a search reached the best height somewhere else. Points are compared as declared,
// since searches that end on one bound are far apart on the unconstrained scale.
func (m *optimization) ties(poll model.Poll, best de.Maximum, found []de.Maximum) []Warning {
	natural, err := m.model.Term(model.Natural, model.Posterior)
	top, topErr := m.model.Convert(poll, *m.sampler.Scale, model.Natural, best.X)
	if err != nil || topErr != nil {
		return nil
	}
	for _, other := range found {
		x, err := m.model.Convert(poll, *m.sampler.Scale, model.Natural, other.X)
		if err != nil || other.LogDensity < best.LogDensity-1e-6 {
			continue
		}
		for i, c := range natural.Coordinates() {
			if math.Abs(x[i]-top[i]) > samePlace*(1+math.Abs(top[i])) {
				return []Warning{warning("several_optima", "Two searches reached the same height with %s at %.4g and at %.4g, so the %s does not determine it. "+
					"The point reported is one of several that are as good.", c.Name, top[i], x[i], m.plan.Objective)}
			}
		}
	}
	return nil
}
