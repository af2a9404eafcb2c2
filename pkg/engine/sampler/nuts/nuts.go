// Package nuts is the No-U-Turn Sampler (Hoffman and Gelman 2014) in its multinomial form
// (Betancourt 2017), with a metric learned from draws and gradients (Seyboldt, Carlson and
// Carpenter 2026).
package nuts

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

func init() {
	sampler.Register(sampler.Definition{
		Name:        "nuts",
		Description: "The No-U-Turn Sampler, for real parameters. It tunes its step size and metric during warm-up.",
		Properties: sampler.Properties(fmt.Sprintf(`{
			"target_acceptance": {"type": "number", "format": "double", "minimum": 0, "exclusiveMinimum": true,
				"maximum": 1, "exclusiveMaximum": true,
				"description": "The mean acceptance that the step size is tuned to; %g by default. Higher is slower, and diverges less."},
			"max_depth": {"type": "integer", "minimum": 1, "maximum": %d,
				"description": "A trajectory has fewer than 2^max_depth steps; %d by default."},
			"metric": {"type": "string", "enum": ["auto", "diagonal", "low_rank", "dense", "identity"],
				"description": "The form of the learned metric. auto takes as much correlation as pays for its cost."},
			"step_size": {"type": "number", "format": "double", "minimum": 0, "exclusiveMinimum": true,
				"description": "A fixed step size, with the identity metric. Tuned if left out."}}`,
			defaultAcceptance, deepest, defaultDepth)),
		New: func() sampler.Settings { return &Settings{MaxDepth: defaultDepth} },
	})
}

// The forms of metric.
const (
	Auto     = "auto"
	Diagonal = "diagonal"
	LowRank  = "low_rank"
	Dense    = "dense"
	Identity = "identity"
)

const (
	defaultDepth      = 10
	deepest           = 20
	defaultAcceptance = 0.8
	largestDense      = 1000
)

// Settings are the settings of NUTS.
type Settings struct {
	TargetAcceptance *float64 `json:"target_acceptance,omitempty"`
	MaxDepth         int      `json:"max_depth"`
	Metric           string   `json:"metric,omitempty"`
	StepSize         *float64 `json:"step_size,omitempty"`
}

// Traits implements sampler.Settings.
func (s Settings) Traits() sampler.Traits {
	return sampler.Traits{Gradient: true, Natural: s.StepSize != nil}
}

// Init implements sampler.Markov.
func (s Settings) Init(poll model.Poll, target model.Target) (*sampler.Sampler, error) {
	dim := len(target.Coordinates())
	if err := cmp.Or(sampler.RequireReal(target), s.check(dim)); err != nil {
		return nil, err
	}
	walls := sampler.WallsOf(target)
	result := &sampler.Sampler{Warmup: defaultWarmup, Floats: (3*s.MaxDepth + 20) * dim}
	if s.StepSize != nil {
		s.Metric = Identity
		result.Resolved = s
		result.NewKernel = func(setup sampler.Setup) sampler.Kernel { return newKernel(setup, walls, s.MaxDepth, *s.StepSize) }
		return result, nil
	}
	operations, err := target.Operations(poll)
	if err != nil {
		return nil, err
	}
	s.Metric = cmp.Or(s.Metric, Auto)
	s.TargetAcceptance = cmp.Or(s.TargetAcceptance, new(defaultAcceptance))
	budget := newBudget(s.Metric, dim, operations)
	result.Resolved, result.Warmup, result.Tunes = s, budget.warmup(), "/step_size"
	result.Floats += budget.floats()
	result.NewKernel = func(setup sampler.Setup) sampler.Kernel {
		k := newKernel(setup, walls, s.MaxDepth, 1)
		if setup.Warmup == 0 {
			return k
		}
		return newWarmup(k, setup, budget, *s.TargetAcceptance)
	}
	return result, nil
}

func (s Settings) check(dim int) error {
	switch {
	case s.MaxDepth < 1 || s.MaxDepth > deepest:
		return sampler.Errorf("/max_depth", "max_depth must be from 1 to %d, not %d", deepest, s.MaxDepth)
	case s.TargetAcceptance != nil && !(*s.TargetAcceptance > 0 && *s.TargetAcceptance < 1):
		return sampler.Errorf("/target_acceptance", "target_acceptance must lie between 0 and 1, not %v", *s.TargetAcceptance)
	case !slices.Contains([]string{"", Auto, Diagonal, LowRank, Dense, Identity}, s.Metric):
		return sampler.Errorf("/metric", "metric is auto, diagonal, low_rank, dense or identity, not %q", s.Metric)
	case s.Metric == Dense && dim > largestDense:
		return sampler.Errorf("/metric", "a dense metric is limited to %d parameters, and the model has %d; use low_rank", largestDense, dim)
	case s.StepSize == nil:
		return nil
	case s.TargetAcceptance != nil:
		return sampler.Errorf("/target_acceptance", "a given step_size is never tuned, so target_acceptance would be ignored; give one of them")
	case s.Metric != "" && s.Metric != Identity:
		return sampler.Errorf("/metric", "a given step_size is used with the identity metric; leave one of them out")
	}
	return sampler.RequirePositive("/step_size", *s.StepSize)
}
