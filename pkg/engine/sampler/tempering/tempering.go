// Package tempering is non-reversible parallel tempering around any sampler (Syed, Bouchard-Côté,
// Deligiannidis and Doucet 2021).
package tempering

import (
	"math"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	_ "github.com/chainmill/chainmill/pkg/engine/sampler/blocks" // with nuts, the default within
	"github.com/chainmill/chainmill/pkg/engine/sampler/internal/ladder"
)

func init() {
	sampler.Register(sampler.Definition{
		Name:        "tempering",
		Description: "Runs any sampler on a ladder of temperatures, tuned so that neighbours swap equally often. For targets with several modes.",
		Properties: sampler.Properties(`{
			"sampler": {"type": "object", "description": "The sampler of every rung, without scale; by default nuts, or blocks for a model with integers."},
			"temperatures": {"type": "integer", "minimum": 2, "maximum": 256, "description": "The number of rungs; by default 8 to 32, by dimension."},
			"max_temperature": {"type": "number", "format": "double", "minimum": 1, "exclusiveMinimum": true,
				"description": "The hottest rung's temperature; 1000 by default. It should be near the depth, in log density, of the valleys between modes."}}`),
		New: func() sampler.Settings { return &Settings{MaxTemperature: 1000} },
	})
}

// Settings are the settings of tempering.
type Settings struct {
	Sampler        *sampler.Spec `json:"sampler,omitempty"`
	Temperatures   *int          `json:"temperatures,omitempty"`
	MaxTemperature float64       `json:"max_temperature"`
}

// Traits implements sampler.Settings.
func (s Settings) Traits() sampler.Traits {
	traits := sampler.Traits{Gradient: true}
	if s.Sampler != nil {
		traits = s.Sampler.Settings.Traits()
	}
	traits.Companions = true
	return traits
}

// Init implements sampler.Markov.
func (s Settings) Init(poll model.Poll, target model.Target) (*sampler.Sampler, error) {
	if !(s.MaxTemperature > 1 && s.MaxTemperature <= 1e100) {
		return nil, sampler.Errorf("/max_temperature", "max_temperature must be above 1 and at most 1e100, not %v", s.MaxTemperature)
	}
	dim := len(target.Coordinates())
	if s.Temperatures == nil {
		// On a normal target this has neighbours swap about half of the time.
		s.Temperatures = new(min(max(int(2+0.7*math.Log(s.MaxTemperature)*math.Sqrt(float64(dim))), 8), 32))
	}
	rungs := *s.Temperatures
	if err := ladder.Check(rungs); err != nil {
		return nil, err
	}
	if s.Sampler == nil {
		name := "nuts"
		if sampler.RequireReal(target) != nil {
			name = "blocks"
		}
		spec, err := sampler.Default(name)
		if err != nil {
			return nil, err
		}
		s.Sampler = &spec
	}
	inner, resolved, err := s.Sampler.InitNested(poll, wrap(target))
	if err != nil {
		return nil, sampler.Within("/sampler", err)
	}
	s.Sampler = &resolved
	temperatures := make([]float64, rungs)
	for i := range temperatures {
		temperatures[i] = math.Pow(s.MaxTemperature, float64(i)/float64(rungs-1))
	}
	result := &sampler.Sampler{
		Resolved: s, Warmup: max(inner.Warmup, 1000), Floats: rungs * (inner.Floats + 8*dim),
		NewKernel: func(setup sampler.Setup) sampler.Kernel { return newKernel(setup, inner, temperatures) },
	}
	if inner.Tunes != "" {
		result.Tunes = "/sampler" + inner.Tunes
	}
	return result, nil
}

// wrap hides all of a target but its interfaces, so that a sampler which knows how to draw from the
// target itself does not do so on a hot rung.
func wrap(target model.Target) model.Target {
	if compiler, ok := target.(model.ProposalCompiler); ok {
		return struct {
			model.Target
			model.ProposalCompiler
		}{target, compiler}
	}
	return struct{ model.Target }{target}
}
