package special

import (
	"math"
	"sync"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

// Adaptive makes a graph.Function of a formula whose steps depend on its arguments' values, such
// as a series that runs until it converges. The formula runs on a tape of its own, so b.Value always
// works there, and the derivatives follow from it.
func Adaptive(name string, formula func(b *graph.Builder, args []graph.Real) graph.Real) *graph.Function {
	return &graph.Function{Name: name, Eval: func(args, partials []float64) float64 {
		s := scratches.Get().(*scratch)
		defer scratches.Put(s)
		s.tape.Reset()
		s.args = s.args[:0]
		for _, x := range args {
			arg := graph.Const(x)
			if partials != nil {
				arg = s.tape.Input(x)
			}
			s.args = append(s.args, arg)
		}
		s.out[0] = formula(&s.tape.Builder, s.args)
		if partials != nil {
			s.tape.Gradient(partials, s.args, s.out[:], unitWeight)
		}
		return valueOf(&s.tape.Builder, s.out[0])
	}}
}

type scratch struct {
	tape *graph.Tape
	args []graph.Real
	out  [1]graph.Real
}

var (
	scratches  = sync.Pool{New: func() any { return &scratch{tape: graph.NewTape()} }}
	unitWeight = []float64{1}
)

// valueOf returns x's value, which must be at hand.
func valueOf(b *graph.Builder, x graph.Real) float64 {
	v, _ := b.Value(x)
	return v
}

// negligible is how far, in logs, a term must lie below a sum to leave it unchanged.
const negligible = 40

// LogIntegral returns log ∫ exp(f(u)) du over the real line, for an f that is smooth, has one peak
// and is finite at start. It is for use inside an Adaptive formula.
//
// It is the trapezoidal rule after a sinh map about the peak, whose error about squares each time
// the step halves (Takahasi and Mori 1974).
func LogIntegral(b *graph.Builder, start float64, f func(u graph.Real) graph.Real) graph.Real {
	centre, width, top := findPeak(start, func(u float64) float64 { return valueOf(b, f(graph.Const(u))) })
	if !graph.Finite.Contains(top) {
		return graph.Const(top)
	}
	sum := b.Shift(f(graph.Const(centre)), -top)
	step, previous := 1.0, math.Inf(1)
	for level := range 11 {
		step /= 2
		stride := step * float64(min(level+1, 2)) // later levels fill the gaps of the earlier
		for _, side := range [...]float64{-width, width} {
			for t := step; t < 30; t += stride {
				e := math.Exp(t)
				term := b.Shift(f(graph.Const(centre+side*(e-1/e)/2)), math.Log((e+1/e)/2)-top)
				if !(valueOf(b, term) > -negligible) {
					break
				}
				sum = b.LogAddExp(sum, term)
			}
		}
		estimate := valueOf(b, sum) + math.Log(step)
		if math.Abs(estimate-previous) < 1e-10+1e-14*math.Abs(top) {
			break
		}
		previous = estimate
	}
	return b.Shift(sum, top+math.Log(step*width))
}

// findPeak returns a point near the top of f, the width over which f falls by about 1, and f there.
func findPeak(start float64, f func(float64) float64) (centre, width, top float64) {
	left, right := start-1, start+1
	centre = start
	atLeft, top, atRight := f(left), f(centre), f(right)
	for i := 0; i < 60 && (atLeft > top || atRight > top); i++ {
		if atLeft > top {
			left, centre, right = 3*left-2*centre, left, centre
			atLeft, top, atRight = f(left), atLeft, top
		} else {
			left, centre, right = centre, right, 3*right-2*centre
			atLeft, top, atRight = top, atRight, f(right)
		}
	}
	for i := 0; i < 150 && !(atLeft > top-2 && atRight > top-2) && right-left > 1e-14*math.Abs(centre); i++ {
		u := (left + centre) / 2
		if right-centre > centre-left {
			u = (centre + right) / 2
		}
		switch v := f(u); {
		case v > top && u < centre:
			centre, right, top, atRight = u, centre, v, top
		case v > top:
			left, centre, atLeft, top = centre, u, top, v
		case u < centre:
			left, atLeft = u, v
		default:
			right, atRight = u, v
		}
	}
	return centre, right - left, top
}

// logSeries returns log Σ exp(term(k)) over k = 0, 1, ..., for terms shaped like a Poisson
// distribution's: smooth in k, with one peak near peak and a width near its square root. It is for
// use inside an Adaptive formula. A wide peak is sampled at a stride, so the cost is bounded.
func logSeries(b *graph.Builder, peak float64, term func(k graph.Real) graph.Real) graph.Real {
	peak = math.Floor(max(peak, 0))
	stride := max(1, math.Floor(math.Sqrt(peak)/4))
	sum := term(graph.Const(peak))
	for _, step := range [...]float64{-stride, stride} {
		for i, k := 0, peak+step; i < 200 && k >= 0; i, k = i+1, k+step {
			next := term(graph.Const(k))
			if !(valueOf(b, next) > valueOf(b, sum)-negligible) {
				break
			}
			sum = b.LogAddExp(sum, next)
		}
	}
	return b.Shift(sum, math.Log(stride))
}
