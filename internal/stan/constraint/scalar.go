// Package constraint maps free numbers to Stan's constrained types and back, with the log Jacobian
// of each map, and checks that values meet their constraints. The maps are those of Stan 2.39
// (Reference Manual, "Constraint Transforms"). A check that fails panics with a *graph.DomainError.
package constraint

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

var (
	zero          = graph.Int(0)
	one           = graph.Int(1)
	minusOne      = graph.Int(-1)
	infinity      = graph.Const(math.Inf(1))
	minusInfinity = graph.Const(math.Inf(-1))
)

// Lower maps x above a bound. A bound of -Inf is no bound.
func Lower(b *graph.Builder, x, lower graph.Real) (y, logJacobian graph.Real) {
	open := b.Equal(lower, minusInfinity)
	y = b.Select(open, x, plus(b, b.Exp(x), lower))
	if open != one && b.MayRoundTo(y, lower) {
		y = b.SetEnds(y, graph.End{At: lower, Scale: 1, Log: b.Select(open, infinity, x)})
	}
	return y, b.Select(open, zero, x)
}

// Upper maps x below a bound. A bound of +Inf is no bound.
func Upper(b *graph.Builder, x, upper graph.Real) (y, logJacobian graph.Real) {
	open := b.Equal(upper, infinity)
	y = b.Select(open, x, b.Sub(upper, b.Exp(x)))
	if open != one && b.MayRoundTo(y, upper) {
		y = b.SetEnds(y, graph.End{At: upper, Scale: -1, Log: b.Select(open, infinity, x)})
	}
	return y, b.Select(open, zero, x)
}

// Bounded maps x between two bounds, either of which may be infinite.
func Bounded(b *graph.Builder, x, lower, upper graph.Real) (y, logJacobian graph.Real) {
	if !b.Holds(b.Less(lower, upper)) {
		graph.Failf("the lower bound is %v, but must be less than the upper bound, %v", now(b, lower), now(b, upper))
	}
	noLower, noUpper := b.Equal(lower, minusInfinity), b.Equal(upper, infinity)
	switch {
	case noUpper == one:
		return Lower(b, x, lower)
	case noLower == one:
		return Upper(b, x, upper)
	}
	width, softplus := b.Sub(upper, lower), b.Log1pExp(x)
	y = interpolate(b, x, lower, upper, width)
	logJacobian = plus(b, b.Sub(x, b.Scale(2, softplus)), b.Log(width))
	if noUpper != zero {
		above, logAbove := Lower(b, x, lower)
		y, logJacobian = b.Select(noUpper, above, y), b.Select(noUpper, logAbove, logJacobian)
	}
	if noLower != zero {
		below, logBelow := Upper(b, x, upper)
		y, logJacobian = b.Select(noLower, below, y), b.Select(noLower, logBelow, logJacobian)
	}
	if !b.MayRoundTo(y, lower) && !b.MayRoundTo(y, upper) {
		return y, logJacobian
	}
	low := graph.End{At: lower, Scale: 1, Log: b.Sub(x, softplus)}
	high := graph.End{At: upper, Scale: -1, Log: b.Neg(softplus)}
	if scale, known := width.Const(); known {
		low.Scale, high.Scale = scale, -scale
	} else {
		low.Log = b.Select(noLower, infinity, b.Select(noUpper, x, b.Add(low.Log, b.Log(width))))
		high.Log = b.Select(noUpper, infinity, b.Select(noLower, x, b.Add(high.Log, b.Log(width))))
	}
	return b.SetEnds(y, low, high), logJacobian
}

// interpolate returns lower + width × inv_logit(x), which rounding never carries past a bound.
func interpolate(b *graph.Builder, x, lower, upper, width graph.Real) graph.Real {
	if upper == zero { // there are far more numbers near that end
		return b.Mul(lower, b.InvLogit(b.Neg(x)))
	}
	y := plus(b, times(b, b.InvLogit(x), width), lower)
	if lower == zero || b.LessEq(b.Add(width, lower), upper) == one {
		return y
	}
	return b.Min(y, upper)
}

// Affine maps x to offset + multiplier * x.
func Affine(b *graph.Builder, x, offset, multiplier graph.Real) (y, logJacobian graph.Real) {
	checkAffine(b, offset, multiplier)
	return plus(b, times(b, x, multiplier), offset), b.Log(multiplier)
}

func checkAffine(b *graph.Builder, offset, multiplier graph.Real) {
	b.Require(offset, graph.Finite, "offset and multiplier", "the offset")
	b.Require(multiplier, graph.PositiveFinite, "offset and multiplier", "the multiplier")
}

// FreeLower is the inverse of Lower.
func FreeLower(b *graph.Builder, y, lower graph.Real) graph.Real {
	return FreeBounded(b, y, lower, infinity)
}

// FreeUpper is the inverse of Upper.
func FreeUpper(b *graph.Builder, y, upper graph.Real) graph.Real {
	return FreeBounded(b, y, minusInfinity, upper)
}

// FreeBounded is the inverse of Bounded.
func FreeBounded(b *graph.Builder, y, lower, upper graph.Real) graph.Real {
	if !within(b, y, lower, upper) {
		failBounds(b, "the value", y, lower, upper)
	}
	noLower, noUpper := b.Equal(lower, minusInfinity), b.Equal(upper, infinity)
	above, below := b.Log(b.Sub(y, lower)), b.Log(b.Sub(upper, y))
	return b.Select(noLower, b.Select(noUpper, y, below), b.Select(noUpper, above, b.Sub(above, below)))
}

// FreeAffine is the inverse of Affine.
func FreeAffine(b *graph.Builder, y, offset, multiplier graph.Real) graph.Real {
	checkAffine(b, offset, multiplier)
	return b.Div(b.Sub(y, offset), multiplier)
}

// within is b.Holds for lower <= y <= upper.
func within(b *graph.Builder, y, lower, upper graph.Real) bool {
	low, knownLow := b.Value(lower)
	high, knownHigh := b.Value(upper)
	if !knownLow || !knownHigh {
		return b.Holds(b.LessEq(lower, y)) && b.Holds(b.LessEq(y, upper))
	}
	if v, ok := b.Value(y); ok || !(low <= high) {
		return low <= v && v <= high
	}
	b.Require(y, graph.Domain{Low: low, High: high}, "", "")
	return true
}

func failBounds(b *graph.Builder, name string, y, lower, upper graph.Real) {
	switch {
	case upper == infinity:
		graph.Failf("%s is %v, but must be at least %v", name, now(b, y), now(b, lower))
	case lower == minusInfinity:
		graph.Failf("%s is %v, but must be at most %v", name, now(b, y), now(b, upper))
	}
	graph.Failf("%s is %v, but must be between %v and %v", name, now(b, y), now(b, lower), now(b, upper))
}

// now is x's value, for a message.
func now(b *graph.Builder, x graph.Real) float64 {
	v, _ := b.Value(x)
	return v
}

// plus and times spare a gradient the commonest bounds, 0 and 1.
func plus(b *graph.Builder, x, y graph.Real) graph.Real {
	if y == zero {
		return x
	}
	return b.Add(x, y)
}

func times(b *graph.Builder, x, y graph.Real) graph.Real {
	if y == one {
		return x
	}
	return b.Mul(x, y)
}
