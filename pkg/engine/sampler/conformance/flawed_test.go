package conformance_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/conformance"
)

const flawedName = "flawed"

func init() {
	sampler.Register(sampler.Definition{
		Name: flawedName, Properties: sampler.Properties(`{"mistake": {"type": "string"}, "made": {"type": "boolean"}}`),
		New: func() sampler.Settings { return &flawed{} },
	})
}

// flawed is one of several one-dimensional samplers, each of which has one mistake that it can make.
type flawed struct {
	Mistake string `json:"mistake"`
	Made    bool   `json:"made"`
}

func (flawed) Traits() sampler.Traits { return sampler.Traits{Gradient: true, Natural: true} }

func (f flawed) Init(model.Poll, model.Target) (*sampler.Sampler, error) {
	return &sampler.Sampler{Resolved: f, Warmup: 200, NewKernel: func(setup sampler.Setup) sampler.Kernel {
		k := &flawedKernel{flawed: f, Setup: setup, proposal: sampler.NewPoint(1, true), hot: sampler.NewPoint(1, true)}
		k.hot.Set(setup.Start)
		return k
	}}, nil
}

type flawedKernel struct {
	flawed
	sampler.Setup
	proposal, hot *sampler.Point
	momentum      float64
}

func (k *flawedKernel) makes(mistake string) bool { return k.Made && k.Mistake == mistake }

func (k *flawedKernel) Step(p *sampler.Point, _ *sampler.Transition) {
	switch k.Mistake {
	case "stale momentum", "unsaved momentum":
		k.recycle(p)
	case "no Hastings term":
		step := k.Rand.Normal()
		correction := step
		if k.Made {
			correction = 0
		}
		k.try(p, p.X[0]*math.Exp(step), 1, correction)
	case "wrong swap ratio":
		const beta = 0.2
		k.try(p, p.X[0]+2*k.Rand.Normal(), 1, 0)
		k.try(k.hot, k.hot.X[0]+4*k.Rand.Normal(), beta, 0)
		logRatio := k.hot.LogDensity - p.LogDensity
		if !k.Made {
			logRatio *= 1 - beta
		}
		if sampler.Accept(k.Rand, logRatio) {
			k.proposal.Set(p)
			p.Set(k.hot)
			k.hot.Set(k.proposal)
		}
	case "never moving":
		if !k.Made {
			k.try(p, p.X[0]+2*k.Rand.Normal(), 1, 0)
		}
	}
}

func (k *flawedKernel) try(p *sampler.Point, x, beta, correction float64) {
	k.proposal.X[0] = x
	if k.proposal.Evaluate(k.Evaluator); sampler.Accept(k.Rand, beta*(k.proposal.LogDensity-p.LogDensity)+correction) {
		p.Set(k.proposal)
	}
}

func (k *flawedKernel) recycle(p *sampler.Point) {
	const step, alpha = 1.7, 0.9
	refreshed := alpha*k.momentum + math.Sqrt(1-alpha*alpha)*k.Rand.Normal()
	v := refreshed + step/2*p.Gradient[0]
	k.proposal.X[0] = p.X[0] + step*v
	k.proposal.Evaluate(k.Evaluator)
	v += step / 2 * k.proposal.Gradient[0]
	switch {
	case sampler.Accept(k.Rand, k.proposal.LogDensity-p.LogDensity+(refreshed*refreshed-v*v)/2):
		p.Set(k.proposal)
		k.momentum = v
	case k.makes("stale momentum"):
		k.momentum = -k.momentum
	default:
		k.momentum = -refreshed
	}
}

func (k *flawedKernel) State(s *sampler.State) {
	if s.Point(k.hot); !k.makes("unsaved momentum") {
		s.Float(&k.momentum)
	}
}

func TestMistakesAreCaught(t *testing.T) {
	type check = func(context.Context, string, conformance.Target) error
	both := map[string]check{"long run": conformance.LongRun, "invariance": conformance.Invariance}
	for _, c := range []struct {
		mistake, target string
		caughtBy        map[string]check
	}{
		{"stale momentum", "normal", both},
		{"no Hastings term", "skewed", both},
		{"wrong swap ratio", "normal", both},
		{"never moving", "normal", both},
		{"unsaved momentum", "normal", map[string]check{"continuation": conformance.Continuation}},
	} {
		t.Run(c.mistake, func(t *testing.T) {
			targets := conformance.Targets()
			target := targets[slices.IndexFunc(targets, func(t conformance.Target) bool { return t.Name == c.target })]
			spec := func(made bool) string {
				return fmt.Sprintf(`{"name": %q, "mistake": %q, "made": %v}`, flawedName, c.mistake, made)
			}
			if err := conformance.Check(t.Context(), spec(false), target); err != nil {
				t.Errorf("without the mistake: %v", err)
			}
			for name, check := range c.caughtBy {
				if err := check(t.Context(), spec(true), target); err == nil {
					t.Errorf("the %s check did not catch it", name)
				} else {
					t.Log(err)
				}
			}
		})
	}
}
