// Package auto is the method that needs no settings. During warm-up it looks for modes, funnels, heavy
// tails and jumps, and chooses moves for what it finds. Then it freezes them, and runs ordinary chains.
//
// survey.go is the plan of warm-up, and walker.go is a transition.
package auto

import (
	"github.com/chainmill/chainmill/pkg/engine/method"
	"github.com/chainmill/chainmill/pkg/engine/method/search"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/nuts"
	"github.com/chainmill/chainmill/pkg/fault"
)

// Name is the method's name in a request.
const Name = "auto"

const (
	defaultWarmup = 300
	// budgetSeconds is about how long a run may take on one core, at an effort of 1.
	budgetSeconds = 60
)

func init() {
	method.Register(method.Definition{
		Definition: sampler.Definition{
			Name:        Name,
			Description: "Looks for modes, funnels, heavy tails and jumps during warm-up, and chooses moves and a thinning that suit them.",
			Properties: sampler.Properties(`{"effort": {"type": "number", "format": "double", "minimum": 0, "exclusiveMinimum": true,
				"maximum": 10000, "default": 1, "description": "Multiplies the budget, which is about a minute of one core."}}`),
			New: func() sampler.Settings { return &Settings{Effort: 1} },
		},
		Accepts: []string{"chains", "warmup", "draws", "thin", "start", "until", "keep/warmup"},
		Why:     "auto chooses its own moves; to look inside a sampler, name one",
		Plan:    plan,
	})
}

// Settings are the settings of auto.
type Settings struct {
	Effort float64 `json:"effort"`
}

// Traits implements sampler.Settings.
func (*Settings) Traits() sampler.Traits { return sampler.Traits{Gradient: true} }

type auto struct {
	*planned
	task   method.ChainTask
	budget float64 // evaluations
}

func plan(poll model.Poll, s *method.Setup) (_ method.Method, err error) {
	p := &planned{Setup: s, givenWarmup: s.Request.Warmup != nil, givenThin: s.Request.Thin}
	if s.Warmup(defaultWarmup) == 0 {
		return nil, fault.At("/warmup", "auto chooses its moves during warm-up, but this run has no warm-up; leave warmup out, or name a sampler")
	}
	if err := s.FixScale(model.Unconstrained, "auto chooses its own coordinates"); err != nil {
		return nil, err
	}
	if p.target, err = s.ChooseScale(); err != nil {
		return nil, err
	}
	s.LeaveOpen(!p.givenWarmup, p.givenThin == 0)
	if err := s.Resolve(s.Warmup(defaultWarmup)); err != nil {
		return nil, err
	}
	s.Watch(s.Coordinates)
	operations, err := p.target.Operations(poll)
	if err != nil {
		return nil, err
	}
	if p.hierarchy, err = s.Model.Hierarchy(poll); err != nil {
		return nil, err
	}
	p.refining, p.bounded = nuts.Refining{Metric: nuts.Auto, Operations: operations}, s.Model.Transformed()
	p.workspace = run.NewWorkspace(func(w *run.Worker) *workspace { return newWorkspace(w.Poll, s, p.target, p.hierarchy) })
	m := &auto{planned: p, budget: s.Sampler.Settings.(*Settings).Effort * budgetSeconds * 1e9 / p.refining.Nanoseconds(len(s.Coordinates))}
	m.task = s.NewChainTask(p.draw)
	return m, run.Probe(poll, func(poll model.Poll) *run.Searcher {
		return s.Starts.NewSearcher(poll, model.Unconstrained, p.target, p.target.NewEvaluator(poll), true)
	})
}

func (m *auto) Tasks() []run.Lendable { return []run.Lendable{m.task} }

func (m *auto) Cost(draws int) method.Cost {
	dim := len(m.Coordinates)
	scouts := float64(max(m.Request.Chains, leaders))
	trials := (scouts*firstTrial + 2*leaders*plannedDraws) * float64(dim+4)
	return m.CostWith(draws, len(statistics), 8*(trials+(scouts+float64(m.Workers))*float64(m.refining.Floats(dim))))
}

func (m *auto) Sample(c *run.Crew, from *method.State, draws int) (*method.Outcome, error) {
	outcome := m.NewOutcome(m.Request.Chains)
	outcome.Resumable, outcome.Columns[run.KindSampler] = true, statistics
	var warmups []*run.Rows
	if from == nil {
		var err error
		if from, warmups, err = m.warmUp(c); err != nil {
			return outcome, err
		}
	}
	first, err := decodeChain(from.Chains[0].Sampler)
	if err != nil {
		return outcome, err
	}
	StrategyReport.Set(&outcome.Reports, append([]fault.Warning{}, first.Strategy.Notes...))
	err = outcome.RunChains(c, m.task, from, draws)
	for i, rows := range warmups {
		outcome.Columns[run.KindWarmup] = m.Kept.Names
		outcome.Chains[i].Put(run.KindWarmup, rows)
	}
	return outcome, err
}

// warmUp surveys the posterior. It returns the state that the chains begin in, and their first adaptation if that is kept.
func (m *auto) warmUp(c *run.Crew) (from *method.State, warmups []*run.Rows, err error) {
	r := &m.Request
	e := &explorer{planned: m.planned, crew: c, space: search.NewSpace(m.Coordinates, nil), streams: random.New(*r.Seed, 0, random.Search)}
	scouts, kept := make([]*scout, max(r.Chains, leaders)), make([][]float64, r.Chains)
	err = c.Each(len(scouts), func(w *run.Worker, i int) error {
		x, err := m.Starts.NewSearcher(w.Poll, model.Unconstrained, m.target, m.workspace.Of(w), true).Find(i)
		scouts[i] = &scout{Position: Position{X: x, Rand: *random.New(*r.Seed, i, random.Sampling)}}
		if r.Keep.Warmup && i < r.Chains {
			scouts[i].warmup = &kept[i]
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	s := &survey{explorer: e, budget: m.budget}
	ends, err := s.run(scouts)
	if err != nil {
		return nil, nil, err
	}
	s.describe()
	c.Advance(int64(r.Chains) * int64(*r.Warmup))

	from = &method.State{Chains: make([]method.Saved, r.Chains)}
	if r.Keep.Warmup {
		warmups = make([]*run.Rows, r.Chains)
	}
	return from, warmups, c.Each(r.Chains, func(w *run.Worker, i int) (err error) {
		from.Chains[i] = m.NewChain(i, nil).Saved
		if from.Chains[i].Sampler, err = firstState(s.Strategy, ends, i, *r.Seed).encode(); err != nil || warmups == nil {
			return err
		}
		warmups[i] = run.NewRows(len(m.Kept.Names), *r.Warmup)
		generated := from.Chains[i].Generated.Split()
		return m.Kept.NewRecorder(w.Poll).Record(warmups[i], kept[i], *r.Warmup, &generated)
	})
}
