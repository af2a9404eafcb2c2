package metropolis

import (
	"math"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// walk proposes the position plus a linear map of the momentum.
type walk struct {
	coordinates []model.Coordinate
	factors     [][]float64 // for each rung, standard deviations, or if dense a Cholesky factor
	dense       bool
	rounds      bool // some coordinate is an integer
	reflects    bool
	tuned       bool
}

func (w *walk) factorSize() int {
	if w.dense {
		return len(w.coordinates) * len(w.coordinates)
	}
	return len(w.coordinates)
}

func (w *walk) propose(k *kernel, _ *sampler.Transition) {
	if k.alpha != 0 {
		copy(k.momentum, k.launch)
	}
	for rung, factor := range w.factors {
		x, y, v := k.of(k.current.x, rung), k.of(k.proposed.x, rung), k.of(k.launch, rung)
		switch {
		case w.dense:
			vec.MatVec(y, factor, v)
		case w.rounds || w.reflects:
			vec.Multiply(y, factor, v)
		default:
			for i, sd := range factor {
				y[i] = x[i] + sd*v[i]
			}
			continue
		}
		w.land(x, y, k.of(k.momentum, rung))
	}
	k.evaluate()
}

// land turns the steps in y into positions. Rounding the step, not the position, keeps the move its own reverse.
func (w *walk) land(x, y, momentum []float64) {
	for i := range w.coordinates {
		c := &w.coordinates[i]
		lower, upper := c.Lower, c.Upper
		if c.Integer {
			y[i], lower, upper = math.Round(y[i]), lower-0.5, upper+0.5
		}
		y[i] += x[i]
		if w.reflects && (y[i] < lower || y[i] > upper) {
			var reversed bool
			if y[i], reversed = fold(y[i], lower, upper); reversed {
				momentum[i] = -momentum[i]
			}
		}
	}
}

// fold reflects a y that lies beyond a bound back between them, and reports whether it bounced an odd number of times.
func fold(y, lower, upper float64) (folded float64, reversed bool) {
	bound, inward := lower, 1.0
	if y > upper {
		bound, inward = upper, -1
	}
	period := 2 * (upper - lower)
	travel := math.Mod(math.Abs(y-bound), period)
	if travel > period/2 {
		return bound + inward*(period-travel), false
	}
	return bound + inward*travel, true
}

func (w *walk) State(s *sampler.State) {
	if w.tuned {
		s.Floats(w.factors...)
	}
}

func (w *walk) Report(r *sampler.Report) {
	if !w.tuned {
		return
	}
	dim := len(w.coordinates)
	r.ProposalSD = make([]float64, dim)
	for i := range dim {
		if r.ProposalSD[i] = w.factors[0][i]; w.dense {
			row := w.factors[0][i*dim:][:dim]
			r.ProposalSD[i] = math.Sqrt(vec.DotProduct(row, row))
		}
	}
}
