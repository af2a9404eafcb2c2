package dist

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/special"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// The families of this file are bounded below.

// sizeOf picks the size for graph.Cancelling from two numbers that are alike wherever terms cancel.
// A known one settles the form once and for all.
func sizeOf(x, y graph.Real) graph.Real {
	if varies(y) {
		return x
	}
	return y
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
	Name: "exponential", Params: []Param{positive("beta")}, support: nonNegatives, slopesAtLow: true,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		return b.Vouch(func() graph.Real { return b.Sub(b.Log(p[0]), b.Mul(p[0], y)) })
	},
	tail: func(b *graph.Builder, y graph.Real, p Args, upper bool) graph.Real {
		return complemented(b, b.Neg(b.Mul(p[0], y)), !upper)
	},
	draw: func(r *random.Rand, p Values) float64 { return r.Exponential() / p[0] },
})

// logPower returns log(x^power), given log x. A power of 0 gives 0 even at x = 0. Where that cannot
// happen the product is plain, which the compiler can move out of a sum.
func logPower(b *graph.Builder, power, logX graph.Real, positive bool) graph.Real {
	if varies(power) && logX != logOfZero && (positive || !varies(logX)) {
		return b.Mul(power, logX)
	}
	return b.MulZero(power, logX)
}

var gamma = define(Family{
	Name: "gamma", Params: []Param{positive("alpha"), positive("beta")}, support: nonNegatives, variate: graph.PositiveFinite,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		shape, rate := p[0], p[1]
		return b.Cancelling(shape, func() graph.Real {
			constant := b.Sub(b.Mul(shape, b.Log(rate)), b.LogGamma(shape))
			return b.Add(constant, b.Sub(logPower(b, b.Shift(shape, -1), b.Log(y), true), b.Mul(rate, y)))
		}, func() graph.Real {
			logRate := b.Log(rate)
			return b.Add(special.LogGammaDensity(b, shape, b.Mul(rate, y), b.Add(logRate, b.Log(y))), logRate)
		})
	},
	tail: func(b *graph.Builder, y graph.Real, p Args, upper bool) graph.Real {
		return special.LogGammaTailByLog(b, p[0], b.Mul(p[1], y), b.Add(b.Log(p[1]), b.Log(y)), upper)
	},
	draw: func(r *random.Rand, p Values) float64 { return drawGamma(r, p[0]) / p[1] },
})

var chiSquare = reparameterise(gamma, func(b *graph.Builder, p Args) Args {
	return Args{b.Scale(0.5, p[0]), half}
}, Family{
	Name: "chi_square", Params: []Param{positive("nu")},
	draw: func(r *random.Rand, p Values) float64 { return 2 * drawGamma(r, p[0]/2) },
})

// inverseGamma defines f, whose parameters give a shape, a scale and the scale's logarithm.
func inverseGamma(convert func(b *graph.Builder, p Args) (shape, scale, logScale graph.Real), f Family) *Family {
	f.support, f.variate, f.zeroOutside = positives, graph.NotNaN, true
	f.density = func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		shape, scale, logScale := convert(b, p)
		x, logY := b.Div(scale, y), b.Log(y)
		return b.Cancelling(shape, func() graph.Real {
			return b.Sub(b.Sub(b.Mul(shape, logScale), b.LogGamma(shape)), b.MulAdd(b.Shift(shape, 1), logY, x))
		}, func() graph.Real {
			logX := b.Sub(logScale, logY)
			return b.Add(special.LogGammaDensity(b, shape, x, logX), b.Sub(logX, logY))
		})
	}
	f.tail = func(b *graph.Builder, y graph.Real, p Args, upper bool) graph.Real {
		shape, scale, logScale := convert(b, p)
		return special.LogGammaTailByLog(b, shape, b.Div(scale, y), b.Sub(logScale, b.Log(y)), !upper)
	}
	return define(f)
}

var _ = inverseGamma(func(b *graph.Builder, p Args) (shape, scale, logScale graph.Real) {
	return p[0], p[1], b.Log(p[1])
}, Family{
	Name: "inv_gamma", Params: []Param{positive("alpha"), positive("beta")},
	draw: func(r *random.Rand, p Values) float64 { return p[1] / drawGamma(r, p[0]) },
})

var _ = inverseGamma(func(b *graph.Builder, p Args) (shape, scale, logScale graph.Real) {
	return b.Scale(0.5, p[0]), half, graph.Const(-math.Ln2)
}, Family{
	Name: "inv_chi_square", Params: []Param{positive("nu")},
	draw: func(r *random.Rand, p Values) float64 { return 0.5 / drawGamma(r, p[0]/2) },
})

var _ = inverseGamma(func(b *graph.Builder, p Args) (shape, scale, logScale graph.Real) {
	shape = b.Scale(0.5, p[0])
	return shape, b.Mul(b.Mul(shape, p[1]), p[1]), b.Add(b.Log(shape), b.Scale(2, b.Log(p[1])))
}, Family{
	Name: "scaled_inv_chi_square", Params: []Param{positive("nu"), positive("s")},
	draw: func(r *random.Rand, p Values) float64 { return p[0] / 2 * p[1] * p[1] / drawGamma(r, p[0]/2) },
})

// logRatio returns log(x/y) as a difference, so that the logarithm of data is taken only once.
func logRatio(b *graph.Builder, x, y graph.Real) graph.Real { return b.Sub(b.Log(x), b.Log(y)) }

// weibullHazard returns (y/sigma)^alpha, given t = log(y/sigma).
func weibullHazard(b *graph.Builder, y, t graph.Real, p Args) graph.Real {
	hazard := b.Exp(b.Mul(p[0], t))
	if !varies(y) {
		return hazard
	}
	return special.Choose(b, special.IsFirstPowerOfZero(b, y, p[0]),
		func() graph.Real { return b.Div(y, p[1]) }, func() graph.Real { return hazard })
}

var weibull = define(Family{
	Name: "weibull", Params: []Param{positive("alpha"), positive("sigma")},
	support: nonNegatives, variate: graph.Finite, zeroOutside: true, slopesAtLow: true,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		t := logRatio(b, y, p[1])
		return b.Add(logRatio(b, p[0], p[1]), b.Sub(b.MulZero(b.Shift(p[0], -1), t), weibullHazard(b, y, t, p)))
	},
	tail: func(b *graph.Builder, y graph.Real, p Args, upper bool) graph.Real {
		t := logRatio(b, y, p[1])
		if upper {
			return b.Neg(weibullHazard(b, y, t, p))
		}
		return hazardTail(b, b.Mul(p[0], t), false)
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
		if upper {
			return b.Scale(-0.5, b.Square(b.Div(y, p[0])))
		}
		return hazardTail(b, b.Shift(b.Scale(2, logRatio(b, y, p[0])), -math.Ln2), false)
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
	support: reals, bounds: fromFirstParam, slopesAtLow: true,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		return b.Sub(logRatio(b, p[2], p[1]), b.Mul(b.Shift(p[2], 1), b.Log1p(standardise(b, y, p[0], p[1]))))
	},
	tail: func(b *graph.Builder, y graph.Real, p Args, upper bool) graph.Real {
		return complemented(b, b.Neg(b.Mul(p[2], b.Log1p(standardise(b, y, p[0], p[1])))), !upper)
	},
	draw: func(r *random.Rand, p Values) float64 { return p[0] + p[1]*math.Expm1(r.Exponential()/p[2]) },
})
