package optimize

import (
	"math"
	"slices"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// normal has these standard deviations, one correlation between all pairs, and its mean three sds from zero.
type normal struct {
	model.Evaluator
	sd          []float64
	correlation float64
}

func (normal) Err() error { return nil }

func (n normal) Gradient(x, gradient []float64) (logDensity float64) {
	shared := 0.0
	for i, sd := range n.sd {
		shared += x[i]/sd - 3
	}
	shared *= n.correlation / (1 + float64(len(x)-1)*n.correlation)
	for i, sd := range n.sd {
		z := x[i]/sd - 3
		slope := (shared - z) / (1 - n.correlation)
		gradient[i] = slope / sd
		logDensity += z * slope / 2
	}
	return logDensity
}

func TestTheMaximumHasNoUnit(t *testing.T) {
	for _, sd := range [][]float64{
		{1e-8, 1e-8}, {1e8, 1e8}, {1e-8, 1e8}, {1e-8, 1, 1e8},
		slices.Repeat([]float64{1e-5, 1, 1e5}, 4), slices.Repeat([]float64{1e-8, 1e-5, 1, 1e5, 1e8}, 8),
	} {
		for _, correlation := range []float64{0, 0.9} {
			settings := Settings{Objective: Posterior, Iterations: defaultIterations, Tolerance: defaultTolerance}
			plan, err := NewPlan(settings, make([]model.Coordinate, len(sd)))
			if err != nil {
				t.Fatal(err)
			}
			rng, start := random.New(1, 0, random.Sampling), make([]float64, len(sd))
			rng.Normals(start)
			target := normal{sd: sd, correlation: correlation}
			best, err := plan.Search(t.Context().Err, rng, target, func(int) ([]float64, error) { return start, nil })
			if err != nil {
				t.Fatal(err)
			}
			for i, x := range best.X {
				if !best.Settled || math.Abs(x/sd[i]-3) > 1e-3 {
					t.Errorf("at sd %v and correlation %v, x[%d] is %.4g sds; settled is %t", sd, correlation, i+1, x/sd[i], best.Settled)
					break
				}
			}
		}
	}
}
