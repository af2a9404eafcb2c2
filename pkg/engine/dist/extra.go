package dist

import (
	"math"

	"github.com/chainmill/chainmill/pkg/engine/graph"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/special"
)

// The families of this file are in the catalogue, and not in Stan.

var scaledBeta = define(Family{
	Name: "scaled_beta", Params: []Param{finite("min"), finite("max"), positive("shape1"), positive("shape2")},
	support: reals, bounds: betweenFirstParams,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		width := b.Sub(p[1], p[0])
		return b.Sub(beta.density(b, standardise(b, y, p[0], width), Args{p[2], p[3]}), b.Log(width))
	},
	draw: func(r *random.Rand, p Values) float64 { return interpolate(p[0], p[1], drawBeta(r, p[2], p[3])) },
})

var triangular = define(Family{
	Name: "triangular", Params: []Param{finite("min"), finite("max"), finite("mode")}, support: reals, bounds: betweenFirstParams,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		low, high, mode := p[0], p[1], p[2]
		rising := b.Max(b.Less(y, mode), b.Equal(mode, high))
		foot := b.Select(rising, low, high)
		return b.Sub(b.Log(b.Div(b.Sub(y, foot), b.Sub(mode, foot))), b.Log(b.Scale(0.5, b.Sub(high, low))))
	},
	draw: func(r *random.Rand, p Values) float64 {
		u, v, share := r.Float64(), r.Float64(), (p[2]-p[0])/(p[1]-p[0])
		return interpolate(p[0], p[1], (1-share)*min(u, v)+share*max(u, v)) // Stein and Keblis 2009
	},
})

var failuresBefore = negativeBinomial(func(b *graph.Builder, p Args) (size, logOdds graph.Real) {
	return p[0], b.Sub(special.Log1m(b, p[1]), b.Log(p[1]))
}, Family{
	Name: "neg_binomial", Params: []Param{positive("size"), upTo("prob", 1)},
	draw: func(r *random.Rand, p Values) float64 { return drawNegBinomial(r, p[0], (1-p[1])/p[1]) },
})

var fisher = define(Family{
	Name: "f", Params: []Param{positive("df1"), positive("df2")}, support: nonNegatives,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		first, second, ratio := b.Scale(0.5, p[0]), b.Scale(0.5, p[1]), b.Div(p[0], p[1])
		constant := b.Sub(b.Mul(first, b.Log(ratio)), special.LogBeta(b, first, second))
		return b.Add(constant, b.Sub(logPower(b, b.Shift(first, -1), b.Log(y)), b.Mul(b.Add(first, second), b.Log1p(b.Mul(ratio, y)))))
	},
	draw: func(r *random.Rand, p Values) float64 { return drawOdds(r, p[0]/2, p[1]/2) * p[1] / p[0] },
})

// maxNoncentral bounds the noncentral families' parameters to where their sums keep nine digits.
const maxNoncentral = 1e6

var noncentrality = between("ncp", 0, maxNoncentral)

// A noncentral chi-square, beta or F variate is a central one whose first shape is raised by a
// Poisson count of mean ncp/2. Each factor below is the log of the mean change that this makes to the
// density; each peak is where the ratio of successive terms is 1.

// chiSquareFactor takes the shape, ncp/2 and y/2.
var chiSquareFactor = special.Adaptive("noncentral_chi_square", func(b *graph.Builder, args []graph.Real) graph.Real {
	shape, mean, logY := args[0], args[1], b.Log(args[2])
	a, z := valueOf(b, shape), valueOf(b, mean)*valueOf(b, args[2])
	return special.LogSeries(b, (math.Sqrt(a*a+4*z)-a)/2, func(k graph.Real) graph.Real {
		return b.Add(special.LogPoisson(b, k, mean), b.Sub(b.MulZero(k, logY), special.LogRising(b, shape, k)))
	})
})

// betaFactor takes the first shape, the sum of the shapes, ncp/2 and y.
var betaFactor = special.Adaptive("noncentral_beta", func(b *graph.Builder, args []graph.Real) graph.Real {
	shape, total, mean, logY := args[0], args[1], args[2], b.Log(args[3])
	a, z := valueOf(b, shape), valueOf(b, mean)*valueOf(b, args[3])
	return special.LogSeries(b, (z-a+math.Sqrt((z-a)*(z-a)+4*z*valueOf(b, total)))/2, func(k graph.Real) graph.Real {
		change := b.Add(b.MulZero(k, logY), b.Sub(special.LogRising(b, total, k), special.LogRising(b, shape, k)))
		return b.Add(special.LogPoisson(b, k, mean), change)
	})
})

var noncentralChiSquare = define(Family{
	Name: "noncentral_chi_square", Params: []Param{upTo("df", maxNoncentral), noncentrality}, support: nonNegatives,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		return b.Add(chiSquare.density(b, y, p), b.Call(chiSquareFactor, b.Scale(0.5, p[0]), b.Scale(0.5, p[1]), b.Scale(0.5, y)))
	},
	draw: func(r *random.Rand, p Values) float64 { return 2 * drawGamma(r, p[0]/2+drawPoisson(r, p[1]/2)) },
})

var noncentralBeta = define(Family{
	Name: "noncentral_beta", Params: []Param{upTo("shape1", maxNoncentral), upTo("shape2", maxNoncentral), noncentrality}, support: unit,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		return b.Add(beta.density(b, y, p), b.Call(betaFactor, p[0], b.Add(p[0], p[1]), b.Scale(0.5, p[2]), y))
	},
	draw: func(r *random.Rand, p Values) float64 { return drawBeta(r, p[0]+drawPoisson(r, p[2]/2), p[1]) },
})

var noncentralF = define(Family{
	Name: "noncentral_f", Params: []Param{upTo("df1", maxNoncentral), upTo("df2", maxNoncentral), noncentrality}, support: nonNegatives,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		share := b.Div(y, b.Add(y, b.Div(p[1], p[0])))
		factor := b.Call(betaFactor, b.Scale(0.5, p[0]), b.Scale(0.5, b.Add(p[0], p[1])), b.Scale(0.5, p[2]), share)
		return b.Add(fisher.density(b, y, p), factor)
	},
	draw: func(r *random.Rand, p Values) float64 {
		return drawOdds(r, p[0]/2+drawPoisson(r, p[2]/2), p[1]/2) * p[1] / p[0]
	},
})

// scaleMixture takes y, df and ncp. It averages the normal density over the log of the t's divisor,
// which unlike the usual series has no cancellation where y and ncp differ in sign.
var scaleMixture = special.Adaptive("noncentral_t", func(b *graph.Builder, args []graph.Real) graph.Real {
	y, nu, shift := args[0], args[1], args[2]
	shape := b.Scale(0.5, nu)
	start := math.Log(math.Sqrt(valueOf(b, nu)+1) / math.Hypot(valueOf(b, y), math.Sqrt(valueOf(b, nu))))
	integral := special.LogIntegral(b, start, func(u graph.Real) graph.Real {
		divisor := b.Exp(u)
		logWeight := b.MulAdd(shape, b.Sub(b.Add(u, u), b.Expm1(b.Add(u, u))), u)
		return b.Add(logWeight, standardNormal(b, b.Sub(b.Mul(y, divisor), shift)))
	})
	return b.Add(integral, b.Add(b.Log(nu), special.LogPoisson(b, shape, shape)))
})

var noncentralT = define(Family{
	Name: "noncentral_t", Params: []Param{upTo("df", maxNoncentral), between("ncp", -maxNoncentral, maxNoncentral)}, support: reals,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real { return b.Call(scaleMixture, y, p[0], p[1]) },
	draw:    func(r *random.Rand, p Values) float64 { return (r.Normal() + p[1]) * drawTScale(r, p[0]) },
})
