package special

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

// This file has the tails of gamma and beta distributions whose shapes are beyond 1e±7.

// isCentral returns 1 within five standard deviations, where the continued fractions of huge shapes are slow.
func isCentral(b *graph.Builder, z graph.Real) graph.Real { return b.Less(b.Abs(z), graph.Int(5)) }

// nearlyNormalTail is a log tail at z standard deviations from the mean, given a slight skewness and
// excess kurtosis. It is the expansion of Cornish and Fisher (Abramowitz and Stegun 26.2.50).
func nearlyNormalTail(b *graph.Builder, z, skewness, kurtosis graph.Real, upper bool) graph.Real {
	square := b.Square(z)
	first := b.Mul(skewness, b.Scale(-1.0/6, b.Shift(square, -1)))
	second := b.Sub(b.Mul(b.Square(skewness), b.Scale(1.0/36, b.Shift(b.Scale(4, square), -7))),
		b.Mul(kurtosis, b.Scale(1.0/24, b.Shift(square, -3))))
	normal := b.Add(z, b.MulAdd(z, second, first))
	if upper {
		normal = b.Neg(normal)
	}
	return LogPhi(b, normal)
}

// standardiseBeta gives nearlyNormalTail its arguments for huge shapes p and q, at x = 1 - y.
func standardiseBeta(b *graph.Builder, p, q, x, y graph.Real) (z, skewness, kurtosis graph.Real) {
	total := b.Add(p, q)
	mean, rest := b.Div(p, total), b.Div(q, total)
	sd := b.Sqrt(b.Mul(p, rest)) // of total × x, but for a factor that is nearly 1
	z = b.Mul(b.Div(b.Sub(b.Mul(q, x), b.Mul(p, y)), sd), b.Sqrt(b.Shift(b.Div(one, total), 1)))
	skewness = b.Div(b.Scale(2, b.Sub(rest, mean)), sd)
	return z, skewness, b.Sub(b.Scale(1.5, b.Square(skewness)), b.Div(graph.Int(6), total))
}

// LogSlightRising is LogRising for x >= 1 and n below 1e-6, and is accurate relative to n.
func LogSlightRising(b *graph.Builder, x, n graph.Real) graph.Real {
	return b.Mul(n, Digamma(b, b.MulAdd(graph.Const(0.5), n, x)))
}

// slightGamma is log P(a, x) for a tiny a and x below 1 or so (DLMF 8.7.1). Each term has the factor
// a, so the complement keeps its digits.
func slightGamma(b *graph.Builder, a, x, logX graph.Real) graph.Real {
	power := b.Sub(b.Mul(a, logX), LogSlightRising(b, one, a))
	return b.Add(power, b.Call(slightSeries, a, zero, b.Neg(x)))
}

// slightBeta is like slightGamma, for log I_x(p, q) with a tiny p and x below the mean (DLMF 8.17.7).
func slightBeta(b *graph.Builder, p, q, x, logX graph.Real) graph.Real {
	rising := b.Sub(LogSlightRising(b, b.Shift(q, 1), p), b.Log1p(b.Div(p, q)))
	power := b.Add(b.Mul(p, logX), b.Sub(rising, LogSlightRising(b, one, p)))
	return b.Add(power, b.Call(slightSeries, p, x, b.Neg(b.Mul(q, x))))
}

// slightSeries takes a, u and v, and is log(1 + a Σ (u + v)(2u + v)...(nu + v) / (n! (a + n))), from n = 1.
var slightSeries = Adaptive("slight_series", func(b *graph.Builder, args []graph.Real) graph.Real {
	a, u, v := args[0], args[1], args[2]
	// The terms fall at least as 0.51^n. One that is 0 still passes on a slope.
	sum, term, bound := zero, one, 1.0
	for n := 1.0; n < 70 && bound > 1e-18; n++ {
		term = b.Mul(term, b.Add(u, b.Scale(1/n, v)))
		sum = b.Add(sum, b.Div(term, b.Shift(a, n)))
		bound *= max(valueOf(b, u), math.Abs(valueOf(b, v))/n)
	}
	return b.Log1p(b.Mul(a, sum))
})
