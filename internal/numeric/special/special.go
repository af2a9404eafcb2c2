// Package special holds the special functions, written over a graph.Builder so that each has
// derivatives in all its real arguments. They check nothing: outside its domain a function is NaN.
package special

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

// HalfLog2Pi is log √(2π).
const HalfLog2Pi = 0.91893853320467274178

var (
	zero = graph.Real{}
	one  = graph.Const(1)
)

// Choose is Select for sides that are costly: where the condition's value is at hand, only the
// side that it picks is computed.
func Choose(b *graph.Builder, condition graph.Real, yes, no func() graph.Real) graph.Real {
	switch c, ok := b.Value(condition); {
	case !ok:
		return b.Select(condition, yes(), no())
	case c != 0:
		return yes()
	}
	return no()
}

// unary makes a graph.Function from a function of x and its slope, given x and the value y.
func unary(name string, f func(x float64) float64, slope func(x, y float64) float64) *graph.Function {
	return &graph.Function{Name: name, Eval: func(args, partials []float64) float64 {
		y := f(args[0])
		if partials != nil {
			partials[0] = slope(args[0], y)
		}
		return y
	}}
}

// Log1m returns log(1 - x).
func Log1m(b *graph.Builder, x graph.Real) graph.Real { return b.Log1p(b.Neg(x)) }

// Log1mExp returns log(1 - exp(x)) for x <= 0 (Mächler 2012).
func Log1mExp(b *graph.Builder, x graph.Real) graph.Real {
	return Choose(b, b.Less(graph.Const(-math.Ln2), x),
		func() graph.Real { return b.Log(b.Neg(b.Expm1(x))) },
		func() graph.Real { return Log1m(b, b.Exp(x)) })
}

// LogDiffExp returns log(exp(x) - exp(y)) for x >= y.
func LogDiffExp(b *graph.Builder, x, y graph.Real) graph.Real {
	return b.Select(b.Equal(y, graph.Const(math.Inf(-1))), x, b.Add(x, Log1mExp(b, b.Sub(y, x))))
}

// LogInvLogit returns log(1 / (1 + exp(-x))).
func LogInvLogit(b *graph.Builder, x graph.Real) graph.Real { return b.Neg(b.Log1pExp(b.Neg(x))) }

// IsFirstPowerOfZero returns 1 where x is 0 and the power 1. There x^power has a slope that is
// neither 0 nor infinite, and which a formula in logarithms cannot find.
func IsFirstPowerOfZero(b *graph.Builder, x, power graph.Real) graph.Real {
	isOne := b.Equal(power, one)
	if isOne == zero || b.IsPositive(x) {
		return zero
	}
	return b.Select(x, zero, isOne)
}

var (
	sine       = unary("sin", math.Sin, func(x, _ float64) float64 { return math.Cos(x) })
	cosine     = unary("cos", math.Cos, func(x, _ float64) float64 { return -math.Sin(x) })
	arctangent = unary("atan", math.Atan, func(x, _ float64) float64 { return 1 / (1 + x*x) })
)

// Sin returns the sine of x.
func Sin(b *graph.Builder, x graph.Real) graph.Real { return b.Call(sine, x) }

// Cos returns the cosine of x.
func Cos(b *graph.Builder, x graph.Real) graph.Real { return b.Call(cosine, x) }

// Atan returns the arctangent of x.
func Atan(b *graph.Builder, x graph.Real) graph.Real { return b.Call(arctangent, x) }
