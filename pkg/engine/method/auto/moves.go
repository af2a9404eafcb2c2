package auto

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/method/search"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

// The moves of a walker that follow no gradient.

// accept moves to a proposal with the Metropolis-Hastings probability. It goes from one region to another, or the same.
func (w *walker) accept(proposal []float64, from, to int, logCorrection float64) {
	logDensity := w.work.LogDensity(proposal)
	if !run.Finite(logDensity) {
		return
	}
	logRatio := logDensity - w.logDensity + logCorrection
	if w.atlas != nil {
		logRatio += w.atlas.logShare(to, proposal) - w.atlas.logShare(from, w.X)
	}
	if sampler.Accept(&w.Rand, logRatio) {
		copy(w.X, proposal)
		w.logDensity, w.region = logDensity, to
	}
}

// jump proposes the point that lies in another region as the present one does in its own. Integers are drawn afresh.
func (w *walker) jump(from int) {
	to := w.Rand.IntN(len(w.regions) - 1)
	if to >= from {
		to++
	}
	here, there, proposal := w.regions[from].Shape, w.regions[to].Shape, w.before
	if w.Rand.Bool() && mirror(w.space, proposal, w.X, w.regions[from].Peak, w.regions[to].Peak) {
		w.accept(proposal, from, to, 0)
		return
	}
	here.Standardise(w.space, proposal, w.X)
	there.Place(w.space, proposal, proposal)
	logCorrection := w.atlas.logVolumes[to] - w.atlas.logVolumes[from]
	for _, i := range w.space.Stepped {
		if w.space.Coordinates[i].Integer {
			u := w.Rand.Float64()
			proposal[i] = math.Round(there.Centre[i] + there.Scale[i]*logisticScale*math.Log(u/(1-u)))
			logCorrection += logRounded(here, i, w.X[i]) - logRounded(there, i, proposal[i]) - math.Log(there.Scale[i]/here.Scale[i])
		}
	}
	w.accept(proposal, from, to, logCorrection)
}

// mirror sets proposal to x with the signs changed in which two peaks are opposite, and reports whether there are
// any. Many modes come of such a symmetry, and then this fits better in many dimensions than any shape does.
func mirror(space search.Space, proposal, x, a, b []float64) (found bool) {
	copy(proposal, x)
	for _, i := range space.Smooth {
		if math.Abs(a[i]+b[i]) < 0.3*math.Abs(a[i]-b[i]) {
			proposal[i], found = -x[i], true
		}
	}
	return found
}

// logisticScale gives a logistic distribution an sd of 1.
const logisticScale = 0.55

// logRounded is the log probability that a logistic distribution, with a shape's mean and sd, rounds to k.
func logRounded(s *search.Shape, i int, k float64) float64 {
	distance, scale := math.Abs(k-s.Centre[i]), s.Scale[i]*logisticScale
	near, far := (distance-0.5)/scale, (distance+0.5)/scale
	return -near + math.Log(-math.Expm1(near-far)) - math.Log1p(math.Exp(-near)) - math.Log1p(math.Exp(-far))
}

// sweep moves each stepped coordinate, by Metropolis steps of many lengths.
func (w *walker) sweep(region int) {
	const tries = 3
	r, proposal := w.regions[region], w.before
	for _, i := range w.space.Stepped {
		c := w.space.Coordinates[i]
		for try := range tries {
			copy(proposal, w.X)
			proposal[i] = w.propose(c, w.X[i], r.Widths[i])
			if proposal[i] < c.Lower || proposal[i] > c.Upper {
				continue
			}
			if r.Tie != nil && try > 0 && !w.follow(r.Tie, proposal) {
				continue
			}
			w.accept(proposal, region, region, 0)
			if c.Upper-c.Lower == 1 && r.Tie == nil { // flipping again could only undo it
				break
			}
		}
	}
}

// propose is symmetric. An integer with few values goes to any other, and anything else takes a step of a random order of magnitude.
func (w *walker) propose(c model.Coordinate, x, width float64) float64 {
	const few = 8
	if span := c.Upper - c.Lower; c.Integer && span >= 1 && (span <= few || span < 1<<31 && w.Rand.IntN(few) == 0) {
		other := c.Lower + float64(w.Rand.IntN(int(span)))
		if span == 1 && w.Rand.IntN(few) == 0 { // or two values that are as likely would take turns
			return x
		}
		return other + run.Indicator(other >= x)
	}
	step := width * math.Pow(10, 2*w.Rand.Float64()-1) * w.Rand.Normal()
	if c.Integer {
		step = math.Copysign(math.Ceil(math.Abs(step)), step)
	}
	return x + step
}

// follow shifts the smooth coordinates of a proposal by as much as its step moves their conditional mode. That
// mode is estimated from a fixed point, so the shift back is the same, and needs no correction.
func (w *walker) follow(tie *search.Shape, proposal []float64) bool {
	gradient := make([]float64, len(proposal))
	for sign, x := range [][]float64{w.X, proposal} {
		mode := slices.Clone(x)
		for _, i := range w.space.Smooth {
			mode[i] = tie.Centre[i]
		}
		for range 2 {
			if !run.Finite(w.work.Gradient(mode, gradient)) {
				return false
			}
			tie.Newton(w.space, mode, gradient)
		}
		for _, i := range w.space.Smooth {
			proposal[i] += float64(2*sign-1) * mode[i]
		}
	}
	return true
}
