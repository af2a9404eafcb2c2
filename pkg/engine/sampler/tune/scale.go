// Package tune holds the estimators that samplers adapt with during warm-up. It knows nothing of kernels.
package tune

import (
	"math"
	"slices"
)

// Scale searches for the step size or width at which a statistic that falls with it, such as the
// acceptance rate, meets a target. It doubles or halves until the statistic first crosses the
// target. From there it is a Robbins-Monro search whose gain falls only at each crossing (Kesten 1958).
type Scale struct {
	target    float64
	log       float64
	miss      float64 // the last statistic less the target
	crossings float64
	sum, n    float64 // of log, for the average
}

// NewScale starts a search at a value.
func NewScale(value, target float64) Scale {
	return Scale{target: target, log: math.Log(value)}
}

// Value is the scale to try next.
func (s *Scale) Value() float64 { return math.Exp(s.log) }

// Update takes the statistic that Value gave.
func (s *Scale) Update(statistic float64) {
	miss := statistic - s.target
	if miss*s.miss < 0 {
		s.crossings++
	}
	s.miss = miss
	if s.crossings == 0 {
		s.log += math.Copysign(math.Ln2, miss)
	} else {
		s.log += miss * max(1.5/math.Sqrt(s.crossings+1), 0.15)
	}
	const limit = 200 // keeps the scale and its square finite on a flat or a degenerate target
	s.log = min(max(s.log, -limit), limit)
	s.sum += s.log
	s.n++
}

// Restart makes the search as quick as it was at first, from a new value.
func (s *Scale) Restart(value float64) { *s = NewScale(value, s.target) }

// Raise aims a step size at a higher acceptance, if it is higher. Rejections go as the square of the step.
func (s *Scale) Raise(target float64) {
	if target > s.target {
		s.log, s.target = s.log+math.Log((1-target)/(1-s.target))/2, target
	}
}

// Limit lowers the scale to most, if it is higher.
func (s *Scale) Limit(most float64) {
	s.log = min(s.log, math.Log(most))
	s.sum = min(s.sum, s.n*math.Log(most))
}

// Forget starts the average afresh.
func (s *Scale) Forget() { s.sum, s.n = 0, 0 }

// Average is the geometric mean of the values since Forget (Polyak and Juditsky 1992).
func (s *Scale) Average() float64 {
	if s.n == 0 {
		return s.Value()
	}
	return math.Exp(s.sum / s.n)
}

// WalkAcceptance is the best acceptance rate of a random walk on a normal target: 0.44 in one
// dimension, falling to 0.234 (Gelman, Roberts and Gilks 1996).
func WalkAcceptance(dimensions int) float64 {
	return 0.234 + (0.44-0.234)/float64(dimensions)
}

// FirstScale is a guess at the scale of a coordinate, from the gradient at the start. It is the sd of a
// narrow normal whose mean is at a distance of 1.
func FirstScale(gradient float64) float64 { return 1 / math.Sqrt(max(math.Abs(gradient), 1)) }

// FisherScale is the scale of a coordinate, from the variances of its draws and of its gradients
// (Seyboldt, Carlson and Carpenter 2026). Where they say nothing, it is the previous scale.
func FisherScale(draws, gradients, previous float64) float64 {
	scale := math.Sqrt(math.Sqrt(draws / gradients))
	if gradients <= 1e-20/draws { // the log density is linear
		scale = math.Sqrt(draws)
	}
	if scale > 1e-100 && scale < 1e100 {
		return scale
	}
	return previous
}

// Widen is for a walk at zero density, where refusals say nothing of the scale. It makes the widths
// a little larger, and starts again from 1 once they pass 1000.
func Widen(widths []float64) {
	width := 1.05 * max(slices.Max(widths), 1)
	if width > 1000 {
		width = 1
	}
	for i := range widths {
		widths[i] = width
	}
}
