package special

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

// LogGammaTail returns the logarithm of the regularised incomplete gamma function: P(a, x), or
// Q(a, x) if upper.
func LogGammaTail(b *graph.Builder, a, x graph.Real, upper bool) graph.Real {
	return LogGammaTailByLog(b, a, x, b.Log(x), upper)
}

// LogGammaTailByLog is LogGammaTail for an x that may have underflowed, where its logarithm has not.
func LogGammaTailByLog(b *graph.Builder, a, x, logX graph.Real, upper bool) graph.Real {
	if a == graph.Int(1) { // as in a count that is truncated at zero
		tail := eitherTail(b, graph.Bool(upper), b.Select(b.Less(x, zero), graph.Const(math.NaN()), b.Neg(x)))
		if upper {
			return tail
		}
		return b.Select(b.Less(x, graph.Const(1e-100)), logX, tail)
	}
	fraction := gammaFraction
	if shape, known := a.Const(); known && shape == math.Floor(shape) && 0 < shape && shape < maxSeriesShape {
		fraction = countFraction
	}
	below := b.Less(x, b.Shift(a, 1))
	wanted := b.Equal(below, graph.Bool(!upper))
	near := func() graph.Real {
		tail := b.Sub(b.Add(LogPoissonByLog(b, a, x, logX), b.Log(a)), b.Call(fraction, a, x))
		return b.Select(b.Equal(x, graph.Const(math.Inf(1))), graph.Const(math.Inf(-1)), tail)
	}
	plain := func() graph.Real { return eitherTail(b, wanted, near()) }
	return b.Cancelling(b.Add(a, b.Div(one, a)), plain, func() graph.Real {
		sd := b.Sqrt(a)
		z := b.Div(b.Sub(x, a), sd)
		return Choose(b, b.Mul(b.Less(one, a), isCentral(b, z)),
			func() graph.Real {
				return nearlyNormalTail(b, z, b.Div(graph.Int(2), sd), b.Div(graph.Int(6), a), upper)
			},
			func() graph.Real {
				return eitherTail(b, wanted, Choose(b, b.Mul(b.Less(a, one), below),
					func() graph.Real { return slightGamma(b, a, x, logX) }, near))
			})
	})
}

// LogBetaTail returns the logarithm of the regularised incomplete beta function I_x(p, q), or of
// its complement if upper. It takes log x and log(1 - x), so that neither end loses digits.
func LogBetaTail(b *graph.Builder, p, q, logX, log1mX graph.Real, upper bool) graph.Real {
	if p == graph.Int(1) {
		return eitherTail(b, graph.Bool(upper), b.Mul(q, log1mX))
	}
	x, y := b.Exp(logX), b.Exp(log1mX)
	below := b.Less(b.Mul(x, b.Shift(q, 1)), b.Mul(y, b.Shift(p, 1)))
	wanted := b.Equal(below, graph.Bool(!upper))
	own, other, share := b.Select(below, p, q), b.Select(below, q, p), b.Select(below, x, y)
	near := func() graph.Real {
		fraction := b.Call(betaFraction, own, other, share, b.Select(below, y, x))
		return b.Sub(LogBetaKernel(b, p, q, logX, log1mX), fraction)
	}
	plain := func() graph.Real { return eitherTail(b, wanted, near()) }
	least := b.Min(p, q)
	return b.Cancelling(b.Add(least, b.Div(one, least)), plain, func() graph.Real {
		z, skewness, kurtosis := standardiseBeta(b, p, q, x, y)
		return Choose(b, b.Mul(b.Less(one, least), isCentral(b, z)),
			func() graph.Real { return nearlyNormalTail(b, z, skewness, kurtosis, upper) },
			func() graph.Real {
				return eitherTail(b, wanted, Choose(b, b.Less(own, graph.Const(1e-6)),
					func() graph.Real { return slightBeta(b, own, other, share, b.Select(below, logX, log1mX)) }, near))
			})
	})
}

// eitherTail returns the log probability logTail if wanted, and else its complement.
func eitherTail(b *graph.Builder, wanted, logTail graph.Real) graph.Real {
	logTail = b.Min(logTail, zero) // rounding may carry it past
	return Choose(b, wanted, func() graph.Real { return logTail }, func() graph.Real { return Log1mExp(b, logTail) })
}

// GammaP returns the regularised lower incomplete gamma function.
func GammaP(b *graph.Builder, a, x graph.Real) graph.Real {
	return b.Select(IsFirstPowerOfZero(b, x, a), x, b.Exp(LogGammaTail(b, a, x, false)))
}

// GammaQ returns the regularised upper incomplete gamma function.
func GammaQ(b *graph.Builder, a, x graph.Real) graph.Real {
	return b.Select(IsFirstPowerOfZero(b, x, a), b.Sub(one, x), b.Exp(LogGammaTail(b, a, x, true)))
}

// IncBeta returns the regularised incomplete beta function I_x(p, q).
func IncBeta(b *graph.Builder, p, q, x graph.Real) graph.Real {
	rest := b.Sub(one, x)
	inside := b.Exp(LogBetaTail(b, p, q, b.Log(x), Log1m(b, x), false))
	inside = b.Select(IsFirstPowerOfZero(b, rest, q), b.Sub(one, b.Mul(p, rest)), inside)
	return b.Select(IsFirstPowerOfZero(b, x, p), b.Mul(q, x), inside)
}

// InvIncBeta returns the x at which I_x(p, q) is probability.
func InvIncBeta(b *graph.Builder, p, q, probability graph.Real) graph.Real {
	return b.Call(invIncBeta, p, q, probability)
}

var invIncBeta = Adaptive("inv_inc_beta", func(b *graph.Builder, args []graph.Real) graph.Real {
	p, q, probability := args[0], args[1], args[2]
	level := valueOf(b, probability)
	if level == 0 || level == 1 {
		return graph.Const(level)
	}
	upper, target, sign := false, b.Log(probability), 1.0
	if level > 0.5 {
		upper, target, sign = true, Log1m(b, probability), -1
	}
	// On the logit scale a log tail is concave, so Newton's method converges from anywhere. Its
	// last step, from a constant, also carries the implicit derivatives.
	logit := b.Log(b.Div(p, q))
	for range 200 {
		u := graph.Const(valueOf(b, logit))
		logX, logY := LogInvLogit(b, u), LogInvLogit(b, b.Neg(u))
		tail := LogBetaTail(b, p, q, logX, logY, upper)
		logSlope := valueOf(b, b.Sub(LogBetaKernel(b, p, q, logX, logY), tail))
		step := b.Scale(sign*math.Exp(-logSlope), b.Sub(target, tail))
		logit = b.Add(u, step)
		if !(math.Abs(valueOf(b, step)) > 1e-12*(1+math.Abs(valueOf(b, u)))) {
			break
		}
	}
	return b.InvLogit(logit)
})

// gammaFraction is the logarithm of x^a exp(-x) / Γ(a) over P(a, x) for x < a+1, and else over
// Q(a, x). The first is the limit of betaFraction; the second is Legendre's (DLMF 8.9.2).
var gammaFraction = &graph.Function{Name: "gamma_fraction", Eval: func(args, partials []float64) float64 {
	a, x := dual{v: args[0], d0: 1}, dual{v: args[1], d1: 1}
	gap := a.minus(x).shift(1)
	switch {
	case !(a.v > 0 && x.v >= 0):
		return math.NaN()
	case gap.v <= 0:
		return logFraction(partials, x.minus(a).shift(1), func(m float64) (dual, dual) {
			return a.shift(-m).scale(m), x.minus(a).shift(2*m + 1)
		})
	case a.v < maxSeriesShape:
		return gammaSeries(partials, a.v, x.v)
	}
	return logFraction(partials, a.times(gap).over(a.shift(1)), func(m float64) (dual, dual) {
		ratio := x.over(a.shift(2*m - 1))
		return a.shift(m - 1).times(ratio).times(ratio).scale(m),
			ratio.shift(1).scale(m).plus(a.shift(m).times(gap.shift(2 * m)).over(a.shift(2*m + 1)))
	})
}}

// maxSeriesShape is where gammaSeries, whose terms grow in number as the square root of the shape,
// stops being quicker than the fraction.
const maxSeriesShape = 1000

// gammaSeries is gammaFraction for x < a+1: the logarithm of a over Σ xⁿ / ((a+1)...(a+n)).
func gammaSeries(partials []float64, a, x float64) float64 {
	sum, byA, byX := 1.0, 0.0, 0.0
	for n, term, harmonic := 1.0, 1.0, 0.0; term > 1e-17*sum; n++ {
		reciprocal := 1 / (a + n)
		byX += n * term * reciprocal
		term *= x * reciprocal
		harmonic += reciprocal
		sum += term
		byA -= term * harmonic
	}
	copy(partials, []float64{1/a - byA/sum, -byX / sum})
	return math.Log(a / sum)
}

// countFraction is gammaFraction for a known whole a, as in a censored count. Q(a, x) is then a finite
// sum of Poisson probabilities (DLMF 8.4.10), taken from the last.
var countFraction = &graph.Function{Name: "count_fraction", Eval: func(args, partials []float64) float64 {
	a, x := args[0], args[1]
	if !(x >= a+1) {
		return gammaFraction.Eval(args, partials)
	}
	sum, weighted, reciprocal := 1.0, 0.0, 1/x
	for k, term := 1.0, 1.0; term > 1e-17*sum; k++ {
		term *= (a - k) * reciprocal
		sum += term
		weighted += k * term
	}
	copy(partials, []float64{0, (1 + weighted/sum) * reciprocal})
	return math.Log(x / sum)
}}

// betaFraction is the logarithm of x^p y^q / B(p, q) over I_x(p, q), for y = 1-x and x below the
// mean (DiDonato and Morris 1992, equation 40). The derivative along x + y = 1 is given to x.
var betaFraction = &graph.Function{Name: "beta_fraction", Eval: func(args, partials []float64) float64 {
	// Each argument moves at a pace that keeps the slopes in range, whatever the shapes.
	paces := [...]float64{max(1, args[0]), max(1, args[1]), 1 / max(1, args[0], args[1])}
	p, q := dual{v: args[0], d0: paces[0]}, dual{v: args[1], d1: paces[1]}
	x, y := dual{v: args[2], d2: paces[2]}, dual{v: args[3], d2: -paces[2]}
	if !(p.v > 0 && q.v > 0) {
		return math.NaN()
	}
	gap := p.times(y).minus(q.times(x)).shift(1)
	value := logFraction(partials, p.times(gap).over(p.shift(1)), func(m float64) (dual, dual) {
		ratio := x.over(p.shift(2*m - 1))
		shared := q.shift(-m).times(ratio).scale(m)
		return p.shift(m - 1).times(ratio).times(p.plus(q).shift(m - 1)).times(shared),
			shared.shift(m).plus(p.shift(m).over(p.shift(2*m + 1)).times(gap.plus(y.shift(1).scale(m))))
	})
	if partials != nil {
		copy(partials, []float64{partials[0] / paces[0], partials[1] / paces[1], partials[2] / paces[2], 0})
	}
	return value
}}

// maxFractionTerms is enough for shapes of 1e12, where the number needed is greatest at the mean
// and grows as the cube root of the shape.
const maxFractionTerms = 100_000

// logFraction returns log(first + a₁/(b₁ + a₂/(b₂ + ...))) by Steed's method, and sets its partials.
// It returns NaN if the fraction does not converge.
func logFraction(partials []float64, first dual, term func(m float64) (a, b dual)) float64 {
	a, denominator := term(1)
	step := a.over(denominator)
	sum := first.plus(step)
	for m := 2.0; step.size() > 1e-16*math.Abs(sum.v); m++ {
		if m > maxFractionTerms {
			return math.NaN()
		}
		a, b := term(m)
		carried := a.over(denominator)
		denominator = b.plus(carried)
		step = step.times(carried.over(denominator)).scale(-1)
		sum = sum.plus(step)
	}
	copy(partials, []float64{sum.d0 / sum.v, sum.d1 / sum.v, sum.d2 / sum.v})
	return math.Log(sum.v)
}

// dual is a number with three partial derivatives. The continued fractions lie on the hot path of
// censored models, where this is several times faster than a tape.
type dual struct{ v, d0, d1, d2 float64 }

func (x dual) shift(c float64) dual { return dual{x.v + c, x.d0, x.d1, x.d2} }
func (x dual) scale(c float64) dual { return dual{c * x.v, c * x.d0, c * x.d1, c * x.d2} }
func (x dual) plus(y dual) dual     { return dual{x.v + y.v, x.d0 + y.d0, x.d1 + y.d1, x.d2 + y.d2} }
func (x dual) minus(y dual) dual    { return dual{x.v - y.v, x.d0 - y.d0, x.d1 - y.d1, x.d2 - y.d2} }

func (x dual) times(y dual) dual {
	return dual{x.v * y.v, x.d0*y.v + x.v*y.d0, x.d1*y.v + x.v*y.d1, x.d2*y.v + x.v*y.d2}
}

func (x dual) over(y dual) dual {
	r := 1 / y.v
	v := x.v * r
	return dual{v, (x.d0 - v*y.d0) * r, (x.d1 - v*y.d1) * r, (x.d2 - v*y.d2) * r}
}

func (x dual) size() float64 { return math.Abs(x.v) + math.Abs(x.d0) + math.Abs(x.d1) + math.Abs(x.d2) }
