package engine_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

// hop is the settings of a sampler: a Metropolis walk with uniform steps.
type hop struct {
	Reach float64 `json:"reach"`
}

func (hop) Traits() sampler.Traits { return sampler.Traits{} }

func (h hop) Init(_ model.Poll, target model.Target) (*sampler.Sampler, error) {
	if err := cmp.Or(sampler.RequireReal(target), sampler.RequirePositive("/reach", h.Reach)); err != nil {
		return nil, err
	}
	return &sampler.Sampler{Resolved: h, Warmup: 500, NewKernel: func(setup sampler.Setup) sampler.Kernel {
		return &hopKernel{h, setup, sampler.NewPoint(len(setup.Start.X), false)}
	}}, nil
}

// hopKernel steps one chain.
type hopKernel struct {
	hop
	sampler.Setup
	proposal *sampler.Point
}

func (k *hopKernel) Step(p *sampler.Point, t *sampler.Transition) {
	for i, x := range p.X {
		k.proposal.X[i] = x + k.Reach*(2*k.Rand.Float64()-1)
	}
	k.proposal.Evaluate(k.Evaluator)
	if t.Acceptance = 0; sampler.Accept(k.Rand, k.proposal.LogDensity-p.LogDensity) {
		p.Set(k.proposal)
		t.Acceptance = 1
	}
}

func (*hopKernel) State(*sampler.State) {}

func init() {
	sampler.Register(sampler.Definition{
		Name:       "hop",
		Properties: sampler.Properties(`{"reach": {"type": "number", "format": "double"}}`),
		New:        func() sampler.Settings { return &hop{Reach: 1} },
	})
}

// A registered sampler is named in a request like any other.
func Example_customSampler() {
	out, err := engine.Run(context.Background(), engine.Request{
		Model:   model.Spec{Parameters: []model.Parameter{{Name: "x"}}, LogDensity: "-0.5 * (x - 3)^2"},
		Sampler: json.RawMessage(`{"name": "hop", "reach": 4}`),
		Draws:   20000,
		Seed:    new(uint64(1)),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("converged: %t; mean %.1f\n", out.Result.Converged, out.Result.Summary[0].Mean)
	// Output: converged: true; mean 3.0
}
