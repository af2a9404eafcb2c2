package main

import (
	"cmp"
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/method"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/fault"
)

func init() {
	method.Register(method.Definition{
		Definition: sampler.Definition{
			Name:        "importance",
			Description: "Importance sampling from a logistic distribution around the unconstrained origin.",
			Properties:  sampler.Properties(`{"width": {"type": "number", "format": "double", "minimum": 0, "exclusiveMinimum": true}}`),
			New:         func() sampler.Settings { return &settings{Width: 1} },
		},
		Accepts: []string{"chains", "draws"},
		Why:     "importance sampling has no chain to start, warm up or thin",
		Plan:    plan,
	})
}

type settings struct {
	Width float64 `json:"width"`
}

func (*settings) Traits() sampler.Traits { return sampler.Traits{} }

// weights is the method's own member of the result.
type weights struct {
	// EffectiveShare is Kish's effective sample size, over the number of draws.
	EffectiveShare diagnostics.Stat `json:"effective_share"`
}

var report = run.NewReport[weights]("importance",
	`{"type": "object", "properties": {"effective_share": {"$ref": "#/components/schemas/Statistic"}}}`)

type importance struct {
	*method.Setup
	width  float64
	target model.Target
	task   method.ChainTask
	// constant normalises the prior. Without one, as for an improper prior, there is no evidence.
	constant *model.Constant
}

func plan(poll model.Poll, s *method.Setup) (method.Method, error) {
	if err := s.FixScale(model.Unconstrained, "importance proposes on the unconstrained scale"); err != nil {
		return nil, err
	}
	target, err := s.ChooseScale()
	if err != nil {
		return nil, err
	}
	m := &importance{Setup: s, width: s.Sampler.Settings.(*settings).Width, target: target}
	m.task = s.NewChainTask(m.draw)
	if constant, err := s.Model.EvidenceConstant(poll); err == nil {
		m.constant = &constant
	}
	return m, cmp.Or(sampler.Within("/sampler", sampler.RequireReal(target)), s.Resolve(0))
}

func (m *importance) Cost(draws int) method.Cost { return m.CostWith(draws, 1, 0) } // one more column: the weights
func (m *importance) Tasks() []run.Lendable      { return []run.Lendable{m.task} }

func (m *importance) Sample(c *run.Crew, _ *method.State, draws int) (*method.Outcome, error) {
	outcome := m.NewOutcome(m.Request.Chains)
	if err := outcome.RunChains(c, m.task, nil, draws); err != nil {
		return outcome, err
	}
	highest := math.Inf(-1)
	for _, chain := range outcome.Chains {
		highest = max(highest, slices.Max(chain.LogWeights))
	}
	var n, sum, squares float64
	for _, chain := range outcome.Chains {
		for _, logWeight := range chain.LogWeights {
			weight := math.Exp(logWeight - highest)
			n, sum, squares = n+1, sum+weight, squares+weight*weight
		}
	}
	share := sum * sum / squares / n
	report.Set(&outcome.Reports, weights{diagnostics.Stat(share)})
	if m.constant != nil { // the mean weight is the density's integral
		outcome.Evidence = &run.Evidence{
			Method:        "importance",
			LogEvidence:   diagnostics.Stat(highest + math.Log(sum/n) - m.constant.Log),
			LogEvidenceSE: diagnostics.Stat(math.Hypot(math.Sqrt((1/share-1)/n), m.constant.StandardError)),
		}
	}
	return outcome, nil
}

// draw fills one chain. The pacer reports progress, and stops when the job is cancelled.
func (m *importance) draw(w *run.Worker, index int, leg method.Leg) (method.Chain, error) {
	chain, rng := m.NewChain(index, nil), random.New(*m.Request.Seed, index, random.Sampling)
	rows := chain.Open(run.KindDraws, len(m.Kept.Names), leg.Draws)
	evaluator, recorder := m.target.NewEvaluator(w.Poll), m.Kept.NewRecorder(w.Poll)
	x := make([]float64, len(m.Coordinates))
	err := run.NewPacer(1024).Loop(w, leg.Draws, 1, &w.Sampling, func(steps int) error {
		for range steps {
			logProposal := 0.0
			for i := range x {
				u := rng.Float64()
				x[i] = m.width * math.Log(u/(1-u))
				logProposal += math.Log(u * (1 - u) / m.width)
			}
			chain.LogWeights = append(chain.LogWeights, evaluator.LogDensity(x)-logProposal)
			if err := cmp.Or(evaluator.Err(), recorder.Record(rows, x, 1, &chain.Generated)); err != nil {
				return err
			}
		}
		return nil
	})
	return chain, err
}

// Judge adds a remark of its own to the usual checks, which cover weights.
func (m *importance) Judge(poll model.Poll, f *method.Finished) (method.Verdict, error) {
	verdict, err := m.Setup.Judge(poll, f)
	if share := report.Of(f.Reports).EffectiveShare; share < 0.01 {
		verdict.Remarks = append(verdict.Remarks, fault.Warn("wasteful_proposal", "Only %.2g of the draws count; try another width.", share))
	}
	return verdict, err
}
