package dist

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/special"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// The families of this file are bounded below.

// huge reports whether x is known to be so large that a density's plain terms would cancel to noise.
func huge(x graph.Real) bool {
	v, known := x.Const()
	return known && v > 1e6
}

var lognormal = define(Family{
	Name: "lognormal", Params: []Param{finite("mu"), positive("sigma")}, support: nonNegatives,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		logY := b.Log(y)
		// The floor lies below every finite logarithm, and makes the sum at 0 -Inf rather than NaN.
		return b.Sub(normalDensity(b, logY, p[0], p[1]), b.Max(logY, graph.Const(-1e300)))
	},
	tail: func(b *graph.Builder, y graph.Real, p Args, upper bool) graph.Real {
		return normal.tail(b, b.Log(y), p, upper)
	},
	draw: func(r *random.Rand, p Values) float64 { return math.Exp(p[0] + p[1]*r.Normal()) },
})

var exponential = define(Family{
	Name: "exponential", Params: []Param{positive("beta")}, support: nonNegatives,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real { return b.Sub(b.Log(p[0]), b.Mul(p[0], y)) },
	tail: func(b *graph.Builder, y graph.Real, p Args, upper bool) graph.Real {
		return complemented(b, b.Neg(b.Mul(p[0], y)), !upper)
	},
	draw: func(r *random.Rand, p Values) float64 { return r.Exponential() / p[0] },
})

// logPower returns log(x^power), given log x. A known power of 0 gives 0 even at x = 0. One that is
// not known is multiplied plainly, which the compiler can move out of a sum.
func logPower(b *graph.Builder, power, logX graph.Real) graph.Real {
	if _, known := power.Const(); known || logX == logOfZero {
		return b.MulZero(power, logX)
	}
	return b.Mul(power, logX)
}

var gamma = define(Family{
	Name: "gamma", Params: []Param{positive("alpha"), positive("beta")}, support: nonNegatives, variate: graph.PositiveFinite,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		shape, rate := p[0], p[1]
		if huge(shape) {
			return b.Add(special.LogPoisson(b, b.Shift(shape, -1), b.Mul(rate, y)), b.Log(rate))
		}
		constant := b.Sub(b.Mul(shape, b.Log(rate)), b.LogGamma(shape))
		return b.Add(constant, b.Sub(logPower(b, b.Shift(shape, -1), b.Log(y)), b.Mul(rate, y)))
	},
	tail: func(b *graph.Builder, y graph.Real, p Args, upper bool) graph.Real {
		return special.LogGammaTail(b, p[0], b.Mul(p[1], y), upper)
	},
	draw: func(r *random.Rand, p Values) float64 { return drawGamma(r, p[0]) / p[1] },
})

var invGamma = define(Family{
	Name: "inv_gamma", Params: []Param{positive("alpha"), positive("beta")},
	support: positives, variate: graph.NotNaN, zeroOutside: true,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		shape, scale := p[0], p[1]
		constant := b.Sub(b.Mul(shape, b.Log(scale)), b.LogGamma(shape))
		return b.Sub(constant, b.MulAdd(b.Shift(shape, 1), b.Log(y), b.Div(scale, y)))
	},
	tail: func(b *graph.Builder, y graph.Real, p Args, upper bool) graph.Real {
		return special.LogGammaTail(b, p[0], b.Div(p[1], y), !upper)
	},
	draw: func(r *random.Rand, p Values) float64 { return p[1] / drawGamma(r, p[0]) },
})

func halfDegrees(b *graph.Builder, p Args) Args { return Args{b.Scale(0.5, p[0]), half} }

var chiSquare = reparameterise(gamma, halfDegrees, Family{
	Name: "chi_square", Params: []Param{positive("nu")},
	draw: func(r *random.Rand, p Values) float64 { return 2 * drawGamma(r, p[0]/2) },
})

var _ = reparameterise(invGamma, halfDegrees, Family{
	Name: "inv_chi_square", Params: []Param{positive("nu")}, variate: graph.NotNaN,
	draw: func(r *random.Rand, p Values) float64 { return 0.5 / drawGamma(r, p[0]/2) },
})

var _ = reparameterise(invGamma, func(b *graph.Builder, p Args) Args {
	shape := b.Scale(0.5, p[0])
	return Args{shape, b.Mul(shape, b.Square(p[1]))}
}, Family{
	Name: "scaled_inv_chi_square", Params: []Param{positive("nu"), positive("s")}, variate: graph.NotNaN,
	draw: func(r *random.Rand, p Values) float64 { return p[0] / 2 * p[1] * p[1] / drawGamma(r, p[0]/2) },
})

// logRatio returns log(x/y) as a difference, so that the logarithm of data is taken only once.
func logRatio(b *graph.Builder, x, y graph.Real) graph.Real { return b.Sub(b.Log(x), b.Log(y)) }

var weibull = define(Family{
	Name: "weibull", Params: []Param{positive("alpha"), positive("sigma")},
	support: nonNegatives, variate: graph.Finite, zeroOutside: true,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		t := logRatio(b, y, p[1])
		return b.Add(logRatio(b, p[0], p[1]), b.Sub(b.MulZero(b.Shift(p[0], -1), t), b.Exp(b.Mul(p[0], t))))
	},
	tail: func(b *graph.Builder, y graph.Real, p Args, upper bool) graph.Real {
		return hazardTail(b, b.Mul(p[0], logRatio(b, y, p[1])), upper)
	},
	draw: func(r *random.Rand, p Values) float64 { return p[1] * math.Exp(math.Log(r.Exponential())/p[0]) },
})

var _ = define(Family{
	Name: "frechet", Params: []Param{positive("alpha"), positive("sigma")}, support: positives,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		t := b.Mul(p[0], logRatio(b, p[1], y))
		return b.Add(logRatio(b, p[0], y), b.Sub(t, b.Exp(t)))
	},
	tail: func(b *graph.Builder, y graph.Real, p Args, upper bool) graph.Real {
		return hazardTail(b, b.Mul(p[0], logRatio(b, p[1], y)), !upper)
	},
	draw: func(r *random.Rand, p Values) float64 { return p[1] * math.Exp(-math.Log(r.Exponential())/p[0]) },
})

var _ = define(Family{
	Name: "rayleigh", Params: []Param{{Name: "sigma", Domain: graph.Positive}}, support: positives,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		return b.Sub(b.Sub(b.Log(y), b.Scale(2, b.Log(p[0]))), b.Scale(0.5, b.Square(b.Div(y, p[0]))))
	},
	tail: func(b *graph.Builder, y graph.Real, p Args, upper bool) graph.Real {
		return complemented(b, b.Scale(-0.5, b.Square(b.Div(y, p[0]))), !upper)
	},
	draw: func(r *random.Rand, p Values) float64 { return p[0] * math.Sqrt(2*r.Exponential()) },
})

var _ = define(Family{
	Name: "loglogistic", Params: []Param{positive("alpha"), positive("beta")}, support: positives, variate: graph.PositiveFinite,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		return b.Add(logRatio(b, p[1], y), logisticDensity(b, b.Mul(p[1], logRatio(b, y, p[0]))))
	},
	tail: func(b *graph.Builder, y graph.Real, p Args, upper bool) graph.Real {
		return special.LogInvLogit(b, mirrored(b, b.Mul(p[1], logRatio(b, y, p[0])), upper))
	},
	draw: func(r *random.Rand, p Values) float64 { return p[0] * math.Exp(drawLogistic(r)/p[1]) },
})

func fromFirstParam(_ *graph.Builder, p Args) (low, high graph.Real) { return p[0], infinity }

var pareto = define(Family{
	Name: "pareto", Params: []Param{positive("y_min"), positive("alpha")},
	support: nonNegatives, bounds: fromFirstParam, variate: graph.NotNaN, zeroOutside: true,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		return b.MulAdd(p[1], logRatio(b, p[0], y), logRatio(b, p[1], y))
	},
	tail: func(b *graph.Builder, y graph.Real, p Args, upper bool) graph.Real {
		return complemented(b, b.Mul(p[1], b.Log(b.Div(p[0], y))), !upper)
	},
	draw: func(r *random.Rand, p Values) float64 { return p[0] * math.Exp(r.Exponential()/p[1]) },
})

var _ = define(Family{
	Name: "pareto_type_2", Params: []Param{finite("mu"), positive("lambda"), positive("alpha")},
	support: reals, bounds: fromFirstParam,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		return b.Sub(logRatio(b, p[2], p[1]), b.Mul(b.Shift(p[2], 1), b.Log1p(standardise(b, y, p[0], p[1]))))
	},
	tail: func(b *graph.Builder, y graph.Real, p Args, upper bool) graph.Real {
		return complemented(b, b.Neg(b.Mul(p[2], b.Log1p(standardise(b, y, p[0], p[1])))), !upper)
	},
	draw: func(r *random.Rand, p Values) float64 { return p[0] + p[1]*math.Expm1(r.Exponential()/p[2]) },
})
