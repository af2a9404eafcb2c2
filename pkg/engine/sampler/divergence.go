package sampler

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/model"
)

// Divergence is the rise in energy that marks a trajectory as divergent.
const Divergence = 1000

// Walls are the declared bounds that a trajectory can run into. There are none on the unconstrained scale.
//
// A trajectory that crosses one is simply refused. So is one that lands just inside, where a density
// that falls to zero is steep enough to fling it back. Neither hides any mass, as a divergence may.
type Walls []model.Coordinate

// WallsOf returns nil if no coordinate has a bound.
func WallsOf(target model.Target) Walls {
	if !slices.ContainsFunc(target.Coordinates(), func(c model.Coordinate) bool { return finite(c.Lower) || finite(c.Upper) }) {
		return nil
	}
	return target.Coordinates()
}

// Crossed reports whether x lies on or beyond a bound.
func (w Walls) Crossed(x []float64) bool {
	for i := range w {
		if finite(x[i]) && (x[i] <= w[i].Lower || x[i] >= w[i].Upper) {
			return true
		}
	}
	return false
}

// Kick describes the push of the gradient at x, for leapfrog steps of the given lengths. It is violent if it
// could make a divergence. It is a bounce if each coordinate that is pushed so hard is within a step of a
// bound, and is pushed away from it: not drawn to a pole, nor shaken by another in the neck of a funnel.
func (w Walls) Kick(x, gradient, steps []float64) (violent, bounce bool) {
	const hard = 20 // in standard deviations of the momentum
	for i := range w {
		push := steps[i] * gradient[i]
		if math.Abs(push) < hard {
			continue
		}
		if violent = true; !(push > 0 && x[i]-w[i].Lower < steps[i] || push < 0 && w[i].Upper-x[i] < steps[i]) {
			return true, false
		}
	}
	return violent, violent
}
