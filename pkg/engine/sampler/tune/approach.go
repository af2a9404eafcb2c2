package tune

import (
	"math"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

// nearGain is the rise in log density below which a move counts as being within the bulk of the target.
const nearGain = 10

// Approach walks p towards the bulk of a density, one real coordinate at a time, and returns a rough width
// for each. A start is of size 1 whatever the parameters' units, and moves of all coordinates at once
// can take a whole warm-up to make up the difference. Near the bulk this costs a few steps a coordinate.
//
// It leaves no distribution invariant. It does not move from zero density, and the widths are then 1.
func Approach(
	rng *random.Rand, density func(x []float64) float64, coordinates []model.Coordinate, p *sampler.Point,
) (widths []float64) {
	const mostRounds = 10
	widths = make([]float64, len(coordinates))
	for range mostRounds {
		before := p.LogDensity
		for i, c := range coordinates {
			widths[i] = 1
			if !c.Integer && !math.IsInf(p.LogDensity, 0) {
				widths[i] = walkAlong(rng, density, i, p)
			}
		}
		if !(p.LogDensity-before > nearGain*float64(len(coordinates))) {
			break
		}
	}
	return widths
}

// walkAlong takes Metropolis steps in coordinate i, longer after each move and shorter after each refusal.
// It ends once a step has been too long and the last move was no great climb, and returns the step's length.
func walkAlong(rng *random.Rand, density func(x []float64) float64, i int, p *sampler.Point) float64 {
	const mostSteps = 100
	step, refused, near := 1+math.Abs(p.X[i]), false, false
	if rng.Bool() {
		step = -step
	}
	for n := 0; n < mostSteps && (!refused || !near); n++ {
		from := p.X[i]
		p.X[i] += step * (0.5 + rng.Float64())
		logDensity := density(p.X)
		gain := logDensity - p.LogDensity
		if sampler.Accept(rng, gain) && !math.IsInf(gain, 1) {
			p.LogDensity, near = logDensity, gain < nearGain
			step *= 2
		} else {
			p.X[i], refused = from, true
			step /= -2
		}
	}
	return math.Abs(step)
}
