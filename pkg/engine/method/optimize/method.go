package optimize

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/method"
	"github.com/chainmill/chainmill/pkg/engine/method/de"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/fault"
)

// Two searches found the same maximum if their log densities are within sameHeight, and their
// points within the share samePlace.
const sameHeight, samePlace = 0.01, 0.01

func init() {
	method.Register(method.Definition{
		Definition: definition(),
		Accepts:    []string{"chains", "start"},
		Why:        "optimize finds one point and draws nothing",
		Plan:       planOptimization,
	})
}

// Optimum is the best point that an optimisation found.
type Optimum struct {
	// Values maps each kept variable to its value there.
	Values map[string]diagnostics.Stat `json:"values"`
	// LogDensity is the maximised log likelihood or log posterior, with no Jacobian.
	LogDensity diagnostics.Stat `json:"log_density"`

	searches []de.Maximum
}

// Report is the member optimum of a result.
var Report = run.NewReport[*Optimum]("optimum", `{"type": "object", "description": "The best point that an optimisation found.", "properties": {
	"values": {"type": "object", "additionalProperties": {"$ref": "#/components/schemas/Statistic"}},
	"log_density": {"$ref": "#/components/schemas/Statistic"}}}`)

// optimization runs one search for each chain of the request, and keeps the best point as a single draw.
type optimization struct {
	*method.Setup
	plan     *Plan
	target   model.Target
	task     run.Task[struct{}, de.Maximum]
	searcher *run.Workspace[*run.Searcher]
}

func planOptimization(poll model.Poll, s *method.Setup) (_ method.Method, err error) {
	m := &optimization{Setup: s}
	if m.plan, err = NewPlan(*s.Sampler.Settings.(*Settings), s.Coordinates); err != nil {
		return nil, sampler.Within("/sampler", err)
	}
	s.Sampler.Settings = &m.plan.Settings
	s.SetDraws(1)
	objective := s.Model.Posterior
	if m.plan.Objective == Likelihood {
		factors, err := s.Model.Factors(poll)
		if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Code != fault.TooLarge {
			return nil, fault.At("/sampler/objective", "the likelihood cannot be maximised by itself: %s", fault.Words(err))
		}
		if err != nil {
			return nil, err
		}
		objective = factors.Likelihood
	}
	if _, err := s.ChooseScale(); err != nil {
		return nil, err
	}
	m.target = objective(*s.Sampler.Scale)
	if err := s.Resolve(0); err != nil {
		return nil, err
	}
	m.task = run.Task[struct{}, de.Maximum]{Name: "searches", Do: m.search, Together: s.Together}
	m.searcher = run.NewWorkspace(func(w *run.Worker) *run.Searcher { return m.newSearcher(w.Poll) })
	return m, run.Probe(poll, m.newSearcher)
}

func (m *optimization) newSearcher(poll model.Poll) *run.Searcher {
	gradient := m.plan.Traits().Gradient
	searcher := m.Starts.NewSearcher(poll, *m.Sampler.Scale, m.target, m.target.NewEvaluator(poll), gradient)
	searcher.PriorFirst = !gradient
	return searcher
}

func (m *optimization) Tasks() []run.Lendable { return []run.Lendable{m.task} }

func (m *optimization) Cost(int) method.Cost {
	return m.CostWith(1, len(m.target.Coordinates()), float64(m.Workers)*m.plan.Bytes)
}

func (m *optimization) search(w *run.Worker, chain int, _ struct{}) (de.Maximum, error) {
	began, rng, searcher := time.Now(), random.New(*m.Request.Seed, chain, random.Sampling), m.searcher.Of(w)
	found, err := m.plan.Search(w.Poll, rng, searcher.Evaluator, func(i int) ([]float64, error) {
		if i == 0 {
			return searcher.Find(chain)
		}
		return searcher.Scattered(rng)
	})
	w.Sampling += time.Since(began)
	w.Advance(1, time.Now())
	return found, err
}

func byDensity(a, b de.Maximum) int { return cmp.Compare(a.LogDensity, b.LogDensity) }

func (m *optimization) Sample(c *run.Crew, _ *method.State, _ int) (*method.Outcome, error) {
	outcome, found := m.NewOutcome(1), make([]de.Maximum, m.Request.Chains)
	err := m.task.Run(c, len(found), func(int) struct{} { return struct{}{} }, func(i int, end de.Maximum) { found[i] = end })
	if err != nil {
		return outcome, err
	}
	return outcome, c.One(func(w *run.Worker) error {
		best, chain := slices.MaxFunc(found, byDensity), &outcome.Chains[0]
		*chain = m.NewChain(0, nil)
		to := chain.Open(run.KindDraws, len(m.Kept.Names), 1)
		if err := m.Kept.NewRecorder(w.Poll).Record(to, best.X, 1, &chain.Generated); err != nil {
			return err
		}
		optimum := &Optimum{Values: map[string]diagnostics.Stat{}, LogDensity: diagnostics.Stat(best.LogDensity), searches: found}
		for i, name := range m.Kept.Names {
			optimum.Values[name] = diagnostics.Stat(to.Column(i)[0])
		}
		Report.Set(&outcome.Reports, optimum)
		return nil
	})
}

func (m *optimization) Judge(poll model.Poll, f *method.Finished) (method.Verdict, error) {
	optimum := Report.Of(f.Reports)
	found := optimum.searches
	optimum.searches = nil // a sweep keeps each cell's result
	best, least := slices.MaxFunc(found, byDensity), slices.MinFunc(found, byDensity)
	settled := slices.ContainsFunc(found, func(other de.Maximum) bool { return other.Settled && other.LogDensity >= best.LogDensity-1e-6 })
	if !settled || !run.Finite(best.LogDensity) {
		return method.Verdict{Faults: []fault.Warning{fault.Warn("optimum_not_reached", "The best search stopped before it had settled at a maximum. "+
			"The %s may have none, as when a scale can shrink to zero, or may not be smooth. Raise iterations, or try the other method.", m.plan.Objective)}}, nil
	}
	if gap := best.LogDensity - least.LogDensity; gap > sameHeight+1e-6*math.Abs(best.LogDensity) {
		return method.Verdict{Remarks: []fault.Warning{fault.Warn("several_optima", "The searches ended at log densities up to %.3g apart, so there "+
			"may be several maxima, and a higher one than this. Raise chains to search from more starts.", gap)}}, nil
	}
	return method.Verdict{Remarks: m.ties(poll, best, found)}, nil
}

// ties warns if a search reached the best height somewhere else. Points are compared as declared,
// since searches that end on one bound are far apart on the unconstrained scale.
func (m *optimization) ties(poll model.Poll, best de.Maximum, found []de.Maximum) []fault.Warning {
	natural := m.Model.Posterior(model.Natural)
	top, err := m.Model.Convert(poll, *m.Sampler.Scale, model.Natural, best.X)
	if err != nil {
		return nil
	}
	for _, other := range found {
		x, err := m.Model.Convert(poll, *m.Sampler.Scale, model.Natural, other.X)
		if err != nil || other.LogDensity < best.LogDensity-1e-6 {
			continue
		}
		for i, c := range natural.Coordinates() {
			if math.Abs(x[i]-top[i]) > samePlace*(1+math.Abs(top[i])) {
				return []fault.Warning{fault.Warn("several_optima", "Two searches reached the same height with %s at %.4g and at %.4g, so the %s does not determine it. "+
					"The point reported is one of several that are as good.", c.Name, top[i], x[i], m.plan.Objective)}
			}
		}
	}
	return nil
}
