package search

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/chainmill/chainmill/pkg/engine/method/optimize"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

// climber finds the top above a point.
type climber struct {
	space Space
	poll  model.Poll
	rng   *random.Rand
	lbfgs *optimize.Plan
}

func newClimber(poll model.Poll, space Space, rng *random.Rand) (*climber, error) {
	const iterations, tolerance = 200, 1e-8
	settings := optimize.Settings{Objective: optimize.Posterior, Method: optimize.LBFGS, Iterations: iterations, Tolerance: tolerance}
	lbfgs, err := optimize.NewPlan(settings, make([]model.Coordinate, len(space.Smooth)))
	return &climber{space, poll, rng, lbfgs}, err
}

// climb moves x uphill, by gradients and by steps in turn, and returns its log density. That is NaN if it
// is still rising at the end, as along a long ridge or in the neck of a funnel.
func (c *climber) climb(e model.Evaluator, x []float64) (float64, error) {
	const mostTurns, gain = 6, 1e-4
	height := e.LogDensity(x)
	smooth, part := sampler.NewConditional(e, c.space.Smooth, x), make([]float64, len(c.space.Smooth))
	for range mostTurns {
		if !run.Finite(height) {
			break
		}
		before := height
		if len(part) > 0 {
			sampler.Gather(part, x, c.space.Smooth)
			top, err := c.lbfgs.Search(c.poll, c.rng, smooth, func(int) ([]float64, error) { return part, nil })
			if err != nil {
				return height, err
			}
			sampler.Scatter(x, top.X, c.space.Smooth)
			if height = e.LogDensity(x); top.Settled {
				before = height
			}
		}
		for _, i := range c.space.Stepped {
			height = c.stride(e, x, i, height)
		}
		if !(height > before+gain) {
			return height, cmp.Or(e.Err(), c.poll())
		}
	}
	return math.NaN(), cmp.Or(e.Err(), c.poll())
}

// stride climbs along one coordinate without gradients, in steps that double while they gain and halve while they do not.
func (c *climber) stride(e model.Evaluator, x []float64, i int, height float64) float64 {
	step, shortest := 0.5, 1e-3
	if c.space.Coordinates[i].Integer {
		step, shortest = 2, 1
	}
	for tries := 0; math.Abs(step) >= shortest && tries < 100; tries++ {
		from, before := x[i], height
		for _, signed := range []float64{step, -step} {
			x[i] = from + signed
			if there := e.LogDensity(x); there > height {
				height, step = there, 2*signed
				break
			}
		}
		if height == before {
			x[i], step = from, step/2
		}
	}
	return height
}

// Joined reports whether no valley of some depth lies on the line between two points.
func Joined(e model.Evaluator, space Space, a, b *Peak, depth float64) bool {
	between := make([]float64, len(a.X))
	for _, share := range []float64{0.5, 0.25, 0.75, 0.03, 0.97} {
		floats.AddScaledTo(between, floats.ScaleTo(between, 1-share, a.X), share, b.X)
		if !(e.LogDensity(space.Snap(between)) >= min(a.LogDensity, b.LogDensity)-depth) {
			return false
		}
	}
	return true
}
