package sampler

import (
	"math"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// Accept is the Metropolis rule: true with probability min(1, exp(logRatio)), and false for NaN.
func Accept(rng *random.Rand, logRatio float64) bool { return logRatio > Threshold(rng) }

// Threshold draws the log ratio that Accept must exceed, for a kernel that wants it before it knows the ratio.
func Threshold(rng *random.Rand) float64 { return -rng.Exponential() }

// AcceptProbability is the chance that Accept is true.
func AcceptProbability(logRatio float64) float64 {
	if math.IsNaN(logRatio) {
		return 0
	}
	return math.Exp(min(logRatio, 0))
}

// Rescue is the step of a sampler that moves some coordinates at a time, from a point of zero
// density: there, no one coordinate may be enough to leave. It proposes a normal step in all of
// them, and takes it if the density is positive. Proposal is scratch space.
func Rescue(setup *Setup, coordinates []model.Coordinate, sd, proposal []float64, p *Point, t *Transition) {
	for i, c := range coordinates {
		step := sd[i] * setup.Rand.Normal()
		if c.Integer {
			step = math.Round(step)
		}
		proposal[i] = p.X[i] + step
	}
	t.Acceptance = 0
	if logDensity := setup.Evaluator.LogDensity(proposal); finite(logDensity) {
		copy(p.X, proposal)
		p.LogDensity, t.Acceptance = logDensity, 1
	}
}
