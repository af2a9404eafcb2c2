// Package exact draws independently from a target that knows how.
package exact

import (
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

// Name is the sampler's name in a request.
const Name = "exact"

func init() {
	sampler.Register(sampler.Definition{
		Name:        Name,
		Description: "Independent draws from a named distribution or mixture, or simulations of a program without parameters.",
		New:         func() sampler.Settings { return new(Settings) },
	})
}

// Drawer is a target that can be drawn from.
type Drawer interface {
	// Draw writes an exact draw to x.
	Draw(rng *random.Rand, x []float64)
}

// Settings is empty: there is nothing to choose.
type Settings struct{}

// Traits implements sampler.Settings.
func (*Settings) Traits() sampler.Traits { return sampler.Traits{Natural: true} }

// Init implements sampler.Markov.
func (s *Settings) Init(_ model.Poll, target model.Target) (*sampler.Sampler, error) {
	drawer, ok := target.(Drawer)
	if !ok {
		return nil, sampler.Errorf("/name", "exact draws only from a whole named distribution or mixture; use another sampler here")
	}
	return &sampler.Sampler{Resolved: s, NewKernel: func(setup sampler.Setup) sampler.Kernel {
		return &kernel{drawer, setup.Rand, setup.Evaluator}
	}}, nil
}

type kernel struct {
	drawer    Drawer
	rng       *random.Rand
	evaluator model.Evaluator
}

func (k *kernel) Step(p *sampler.Point, t *sampler.Transition) {
	k.drawer.Draw(k.rng, p.X)
	p.LogDensity, t.Acceptance = k.evaluator.LogDensity(p.X), 1
}

func (*kernel) State(*sampler.State) {}
