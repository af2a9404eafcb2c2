package main

import (
	"cmp"
	"math"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

func init() {
	sampler.Register(sampler.Definition{
		Name:        "barker",
		Description: "A random walk whose steps lean uphill (Livingstone and Zanella 2022).",
		Properties:  sampler.Properties(`{"step_size": {"type": "number", "format": "double", "description": "The sd of a step; 1 by default."}}`),
		New:         func() sampler.Settings { return &settings{StepSize: 1} },
	})
}

type settings struct {
	StepSize float64 `json:"step_size"`
}

func (settings) Traits() sampler.Traits { return sampler.Traits{Gradient: true} }

func (s settings) Init(_ model.Poll, target model.Target) (*sampler.Sampler, error) {
	if err := cmp.Or(sampler.RequireReal(target), sampler.RequirePositive("/step_size", s.StepSize)); err != nil {
		return nil, err
	}
	return &sampler.Sampler{Resolved: s, Warmup: 1000, NewKernel: func(setup sampler.Setup) sampler.Kernel {
		return &kernel{s, setup, sampler.NewPoint(len(setup.Start.X), true)}
	}}, nil
}

type kernel struct {
	settings
	sampler.Setup
	proposal *sampler.Point
}

func (k *kernel) Step(p *sampler.Point, t *sampler.Transition) {
	q := k.proposal
	for i, x := range p.X {
		step := k.StepSize * k.Rand.Normal()
		if -k.Rand.Exponential() > logSigmoid(step*p.Gradient[i]) {
			step = -step
		}
		q.X[i] = x + step
	}
	q.Evaluate(k.Evaluator)

	logRatio := q.LogDensity - p.LogDensity
	for i := range p.X {
		step := q.X[i] - p.X[i]
		logRatio += logSigmoid(-step*q.Gradient[i]) - logSigmoid(step*p.Gradient[i])
	}
	t.Acceptance = 0
	if sampler.Accept(k.Rand, logRatio) {
		p.Set(q)
		t.Acceptance = 1
	}
}

// State lists nothing: the point and the generator are saved for every sampler.
func (*kernel) State(*sampler.State) {}

func logSigmoid(x float64) float64 { return min(x, 0) - math.Log1p(math.Exp(-math.Abs(x))) }
