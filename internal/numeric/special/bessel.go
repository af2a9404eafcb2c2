package special

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

// MaxBesselOrder bounds the order of BesselJ and BesselY, whose cost grows with it. Past it they are NaN.
const MaxBesselOrder = 100_000

func cylinder(name string, f func(n int, x float64) float64) *graph.Function {
	return &graph.Function{Name: name, Eval: func(args, partials []float64) float64 {
		if !(math.Abs(args[0]) <= MaxBesselOrder) {
			return math.NaN()
		}
		n, x := int(args[0]), args[1]
		if partials != nil {
			partials[0], partials[1] = 0, (f(n-1, x)-f(n+1, x))/2
		}
		return f(n, x)
	}}
}

// besselJn is math.Jn, whose first order loses the sign of a tiny x.
func besselJn(n int, x float64) float64 {
	if n%2 != 0 && (x < 0) != (n < 0) {
		return -math.Jn(max(n, -n), math.Abs(x))
	}
	return math.Jn(max(n, -n), math.Abs(x))
}

var besselJ, besselY = cylinder("bessel_first_kind", besselJn), cylinder("bessel_second_kind", math.Yn)

// BesselJ returns the Bessel function of the first kind, of integer order.
func BesselJ(b *graph.Builder, order, x graph.Real) graph.Real { return b.Call(besselJ, order, x) }

// BesselY returns the Bessel function of the second kind, of integer order.
func BesselY(b *graph.Builder, order, x graph.Real) graph.Real { return b.Call(besselY, order, x) }

// BesselI returns the modified Bessel function of the first kind, of integer order.
func BesselI(b *graph.Builder, order, x graph.Real) graph.Real {
	order = b.Abs(order)
	odd := b.Sub(order, b.Scale(2, b.Floor(b.Scale(0.5, order))))
	size := b.Exp(LogBesselI(b, order, b.Abs(x)))
	// At 0 the logarithm has no slope to pass on, so the series' leading terms stand in.
	leading := b.MulAdd(b.Scale(0.5, b.Equal(order, one)), x, b.Not(order))
	return b.Select(b.Not(x), leading, b.Select(b.Mul(odd, b.Less(x, zero)), b.Neg(size), size))
}

// LogBesselI returns the logarithm of the modified Bessel function of the first kind, for a real
// order above -1 and x >= 0.
func LogBesselI(b *graph.Builder, order, x graph.Real) graph.Real {
	return b.Add(LogScaledBesselI(b, order, x), x)
}

// LogScaledBesselI returns LogBesselI less x.
func LogScaledBesselI(b *graph.Builder, order, x graph.Real) graph.Real {
	if order == zero {
		return b.Call(logScaledI0, x)
	}
	return b.Call(logScaledI, order, x)
}

// logScaledI sums the power series (DLMF 10.25.2), whose scaled terms are products of Poisson weights.
var logScaledI = Adaptive("log_modified_bessel_first_kind", func(b *graph.Builder, args []graph.Real) graph.Real {
	order, x := args[0], args[1]
	if valueOf(b, x) > 1e15 { // DLMF 10.40.1
		return b.Shift(b.Scale(-0.5, b.Add(b.Log(x), b.Div(b.Square(order), x))), -HalfLog2Pi)
	}
	half := b.Scale(0.5, x)
	peak := (math.Hypot(valueOf(b, order), valueOf(b, x)) - valueOf(b, order)) / 2
	return logSeries(b, peak, func(k graph.Real) graph.Real {
		return b.Add(LogPoisson(b, k, half), LogPoisson(b, b.Add(k, order), half))
	})
})

// logScaledI0 is the quick case that the von Mises density needs for every observation (DLMF
// 10.25.2 and 10.40.1).
var logScaledI0 = &graph.Function{Name: "log_bessel_i0", Eval: func(args, partials []float64) float64 {
	x := args[0]
	var sum, moment, value, slope float64 // sum leaves out the first term, 1
	switch {
	case !(x >= 0):
		return math.NaN()
	case x < 20:
		for k, term := 1.0, 1.0; term > 1e-17*sum; k++ {
			moment += term * x / (2 * k)
			term *= x * x / (4 * k * k)
			sum += term
		}
		value, slope = math.Log1p(sum)-x, moment/(1+sum)-1
	default:
		for k, term := 1.0, 1.0; term > 1e-17; k++ {
			term *= (2*k - 1) * (2*k - 1) / (8 * k * x)
			sum += term
			moment += k * term
		}
		value, slope = math.Log1p(sum)-math.Log(x)/2-HalfLog2Pi, -(moment/(1+sum)+0.5)/x
	}
	if partials != nil {
		partials[0] = slope
	}
	return value
}}

// BesselK returns the modified Bessel function of the second kind, for a real order and x >= 0.
func BesselK(b *graph.Builder, order, x graph.Real) graph.Real {
	return b.Select(b.Not(x), graph.Const(math.Inf(1)), b.Scale(0.5, b.Exp(b.Sub(b.Call(logScaledK, order, x), x))))
}

// logScaledK is log(2 exp(x) K(x)), from its integral (DLMF 10.32.9).
var logScaledK = Adaptive("modified_bessel_second_kind", func(b *graph.Builder, args []graph.Real) graph.Real {
	order, x := args[0], args[1]
	if !(valueOf(b, x) > 0) {
		return graph.Const(math.NaN())
	}
	return LogIntegral(b, math.Asinh(valueOf(b, order)/valueOf(b, x)), func(t graph.Real) graph.Real {
		sinh := math.Sinh(valueOf(b, t) / 2)
		return b.Sub(b.Mul(order, t), b.Scale(2*sinh*sinh, x))
	})
})
