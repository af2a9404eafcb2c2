package special

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// stirlingFrom is where one correction term makes Stirling's series better than a difference of
// log-gammas.
const stirlingFrom = 2000

// stirlingError returns log Γ(x) - ((x - 1/2) log x - x + log √(2π)), for x >= stirlingFrom.
func stirlingError(b *graph.Builder, x graph.Real) graph.Real { return b.Div(graph.Const(1.0/12), x) }

// LogRising returns log Γ(x+n) - log Γ(x) for x > 0 and x+n > 0. It keeps its digits for large x.
func LogRising(b *graph.Builder, x, n graph.Real) graph.Real {
	end := b.Add(x, n)
	small := b.Less(x, graph.Const(stirlingFrom))
	if small != one {
		small = b.Less(b.Min(x, end), graph.Const(stirlingFrom))
	}
	return Choose(b, small,
		func() graph.Real { return b.Sub(b.LogGamma(end), b.LogGamma(x)) },
		func() graph.Real {
			leading := b.MulAdd(b.Shift(end, -0.5), b.Log1p(b.Div(n, x)), b.Mul(n, b.Shift(b.Log(x), -1)))
			return b.Add(leading, b.Sub(stirlingError(b, end), stirlingError(b, x)))
		})
}

// LogBeta returns log B(x, y) for x, y >= 0.
func LogBeta(b *graph.Builder, x, y graph.Real) graph.Real {
	ordered := b.Less(x, y)
	small, large := b.Select(ordered, x, y), b.Select(ordered, y, x)
	return b.Sub(b.LogGamma(small), LogRising(b, large, small))
}

// LogChoose returns the logarithm of n choose k, for real k from -1 to n+1.
func LogChoose(b *graph.Builder, n, k graph.Real) graph.Real {
	rest := b.Sub(n, k)
	if size, known := n.Const(); known && -1 < size && size < stirlingFrom {
		return b.Sub(b.LogGamma(b.Shift(n, 1)), b.Add(b.LogGamma(b.Shift(k, 1)), b.LogGamma(b.Shift(rest, 1))))
	}
	ordered := b.Less(k, rest)
	small, large := b.Select(ordered, k, rest), b.Select(ordered, rest, k)
	return b.Sub(LogRising(b, b.Shift(large, 1), small), b.LogGamma(b.Shift(small, 1)))
}

// LogPoisson returns k log(mean) - mean - log Γ(k+1) for real k > -1, without the cancellation
// that large k brings (Loader 2000).
func LogPoisson(b *graph.Builder, k, mean graph.Real) graph.Real {
	return LogPoissonByLog(b, k, mean, b.Log(mean))
}

// LogPoissonByLog is LogPoisson for a mean that may have underflowed, where its logarithm has not.
func LogPoissonByLog(b *graph.Builder, k, mean, logMean graph.Real) graph.Real {
	return Choose(b, b.Less(k, graph.Const(stirlingFrom)),
		func() graph.Real { return b.Sub(b.Sub(b.MulZero(k, logMean), mean), b.LogGamma(b.Shift(k, 1))) },
		func() graph.Real {
			excess, logK := b.Sub(mean, k), b.Log(k)
			logRatio := b.Select(b.Less(b.Scale(2, mean), k), b.Sub(logMean, logK), b.Log1p(b.Div(excess, k)))
			deviance := b.Sub(excess, b.Mul(k, logRatio))
			return b.Sub(b.Shift(b.Scale(-0.5, logK), -HalfLog2Pi), b.Add(deviance, stirlingError(b, k)))
		})
}

// LogGammaDensity returns (a - 1) log x - x - log Γ(a), given log x too. It keeps its digits for any a > 0.
func LogGammaDensity(b *graph.Builder, a, x, logX graph.Real) graph.Real {
	k := b.Shift(a, -1)
	return Choose(b, b.Less(a, one),
		func() graph.Real { return b.Sub(b.Sub(b.Mul(k, logX), x), b.LogGamma(a)) },
		func() graph.Real { return LogPoissonByLog(b, k, x, logX) })
}

// LogMultinomial returns the log probability of real counts, given the logarithms of chances that sum to 1.
// As a ratio of Poisson probabilities it is dearer than the plain sum, but keeps its digits for huge counts.
func LogMultinomial(b *graph.Builder, counts, logChances []graph.Real) graph.Real {
	trials := totalOf(b, counts)
	total, logTrials := b.Neg(LogPoisson(b, trials, trials)), b.Log(trials)
	for i, count := range counts {
		mean := b.Mul(trials, b.Exp(logChances[i]))
		total = b.Add(total, LogPoissonByLog(b, count, mean, b.Add(logTrials, logChances[i])))
	}
	return total
}

// LogBinomial is LogMultinomial for two outcomes.
func LogBinomial(b *graph.Builder, successes, failures, logX, logY graph.Real) graph.Real {
	return LogMultinomial(b, []graph.Real{successes, failures}, []graph.Real{logX, logY})
}

// LogDirichlet returns the log density of shares that sum to 1, as LogMultinomial does a probability.
func LogDirichlet(b *graph.Builder, shapes, shares []graph.Real) graph.Real {
	mass := totalOf(b, shapes)
	logMass := b.Log(mass)
	total := b.Sub(b.Scale(float64(len(shapes)-1), logMass), LogGammaDensity(b, mass, mass, logMass))
	for i, shape := range shapes {
		total = b.Add(total, LogGammaDensity(b, shape, b.Mul(mass, shares[i]), b.Add(logMass, b.Log(shares[i]))))
	}
	return total
}

// LogDirichletMultinomial returns the log probability of real counts whose chances have a Dirichlet
// distribution. It is likelihood times prior over posterior at the posterior's mean, where none is huge.
func LogDirichletMultinomial(b *graph.Builder, counts, shapes []graph.Real) graph.Real {
	posterior, chances := make([]graph.Real, len(counts)), make([]graph.Real, len(counts))
	for i, count := range counts {
		posterior[i] = b.Add(shapes[i], count)
	}
	mass := totalOf(b, posterior)
	for i, shape := range posterior {
		chances[i] = b.Detach(b.Div(shape, mass))
	}
	ratio := b.Sub(LogDirichlet(b, shapes, chances), LogDirichlet(b, posterior, chances))
	for i, chance := range chances {
		chances[i] = b.Log(chance)
	}
	return b.Add(LogMultinomial(b, counts, chances), ratio)
}

// totalOf is Builder.Sum for a list that is not to escape to the heap.
func totalOf(b *graph.Builder, xs []graph.Real) (total graph.Real) {
	for _, x := range xs {
		total = b.Add(total, x)
	}
	return total
}

// LogBetaKernel returns log(x^p y^q / B(p, q)), given the logarithms of x and of y = 1 - x.
func LogBetaKernel(b *graph.Builder, p, q, logX, logY graph.Real) graph.Real {
	const huge = 1e4
	plain := b.Sub(b.MulAdd(p, logX, b.Mul(q, logY)), LogBeta(b, p, q))
	hugeP, hugeQ := b.Less(graph.Const(huge), p), b.Less(graph.Const(huge), q)
	if hugeP == zero || hugeQ == zero {
		return plain
	}
	careful := b.Sub(LogBinomial(b, p, q, logX, logY), b.Log(b.Add(b.Div(one, p), b.Div(one, q))))
	return b.Select(b.Mul(hugeP, hugeQ), careful, plain)
}

var (
	gamma = unary("tgamma", math.Gamma, func(x, y float64) float64 { return y * polygamma(0, x) })
	// logSine is log |sin(πx)|.
	logSine = unary("log_sin_pi", func(x float64) float64 { return math.Log(math.Abs(math.Sin(reduced(x)))) },
		func(x, _ float64) float64 { return math.Pi / math.Tan(reduced(x)) })
	digamma  = unary("digamma", func(x float64) float64 { return polygamma(0, x) }, func(x, _ float64) float64 { return polygamma(1, x) })
	trigamma = unary("trigamma", func(x float64) float64 { return polygamma(1, x) }, func(x, _ float64) float64 { return polygamma(2, x) })
)

// reduced returns πx less the nearest multiple of π.
func reduced(x float64) float64 { return math.Pi * (x - math.Round(x)) }

// Gamma returns Γ(x).
func Gamma(b *graph.Builder, x graph.Real) graph.Real { return b.Call(gamma, x) }

// LogGamma returns log |Γ(x)| for any x; the Builder's own is for x >= 0.
func LogGamma(b *graph.Builder, x graph.Real) graph.Real {
	return Choose(b, b.Less(x, zero),
		func() graph.Real {
			return b.Sub(b.Sub(graph.Const(math.Log(math.Pi)), b.Call(logSine, x)), b.LogGamma(b.Sub(one, x)))
		},
		func() graph.Real { return b.LogGamma(x) })
}

// Digamma returns the derivative of log Γ.
func Digamma(b *graph.Builder, x graph.Real) graph.Real { return b.Call(digamma, x) }

// Trigamma returns the second derivative of log Γ.
func Trigamma(b *graph.Builder, x graph.Real) graph.Real { return b.Call(trigamma, x) }

// polygamma returns derivative 0, 1 or 2 of the digamma function, by reflection, recurrence and
// the asymptotic series (DLMF 5.15).
func polygamma(order int, x float64) float64 {
	if x <= 0 {
		sin, cos := math.Sincos(reduced(x))
		pole := math.Pi / sin
		switch {
		case order == 1:
			return pole*pole - polygamma(1, 1-x)
		case sin == 0:
			return math.NaN()
		case order == 0:
			return polygamma(0, 1-x) - pole*cos
		}
		return polygamma(2, 1-x) - 2*pole*pole*pole*cos
	}
	if order == 0 {
		return vec.Eval(vec.Digamma, x, 0, 0)
	}
	var first, second float64
	for ; x < 20; x++ {
		first += 1 / (x * x)
		second -= 2 / (x * x * x)
	}
	first += 1/x + 1/(2*x*x)
	second -= 1/(x*x) + 1/(x*x*x)
	power := 1 / x
	for k, bernoulli := range [...]float64{1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730} {
		power /= x * x
		first += bernoulli * power
		second -= bernoulli * float64(2*k+3) * power / x
	}
	if order == 1 {
		return first
	}
	return second
}
