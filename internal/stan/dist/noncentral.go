package dist

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/special"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// maxNoncentral bounds the noncentral families' parameters to where their sums keep eight digits.
const maxNoncentral = 1e6

var noncentrality = between("ncp", 0, maxNoncentral)

// confluent is log ₁F₁(top; bottom; z), or for a top of 0 log ₀F₁(; bottom; z), for z >= 0. It sums
// outward from the largest term. Only z has a derivative: these families' parameters are always known.
var confluent = &graph.Function{Name: "confluent", Eval: func(args, partials []float64) float64 {
	top, bottom, z := args[0], args[1], args[2]
	rise, start := 1.0, top // term k+1 is term k times z (start + rise k) / ((bottom + k)(k + 1))
	if top == 0 {
		rise, start = 0, 1
	}
	peak := math.Floor((rise*z - bottom + math.Hypot(rise*z-bottom, 2*math.Sqrt(z*start))) / 2)
	// Where this cuts the sum short, the density's other terms are too large to show it.
	const maxTerms = 100_000
	var sum, slope float64
	for k, term := peak, 1.0; term > 1e-17*sum && k-peak < maxTerms && k != k+1; k++ {
		gain := (start + rise*k) / (bottom + k)
		sum, slope = sum+term, slope+term*gain
		term *= gain * z / (k + 1)
	}
	for k, term := peak-1, 1.0; k >= 0 && term > 1e-17*sum && peak-k < maxTerms && k != k-1; k-- {
		gain := (start + rise*k) / (bottom + k)
		term *= (k + 1) / (gain * z)
		sum, slope = sum+term, slope+term*gain
	}
	if partials != nil {
		partials[0], partials[1], partials[2] = 0, 0, slope/sum
	}
	var b graph.Builder
	k := graph.Const(peak)
	logPeak := b.Sub(b.MulZero(k, graph.Const(math.Log(z))), b.Add(logFactorial(&b, k), special.LogRising(&b, graph.Const(bottom), k)))
	if top != 0 {
		logPeak = b.Add(logPeak, special.LogRising(&b, graph.Const(top), k))
	}
	return valueOf(&b, logPeak) + math.Log(max(sum, 1))
}}

// raisedShape is the log of the factor by which a gamma or beta density changes, on average, when a
// Poisson count of mean ncp/2 is added to its first shape. total is the sum of a beta's shapes, or 0.
func raisedShape(b *graph.Builder, shape, total, ncp, y graph.Real) graph.Real {
	mean := b.Scale(0.5, ncp)
	return b.Sub(b.Call(confluent, total, shape, b.Mul(mean, y)), mean)
}

var noncentralChiSquare = define(Family{
	Name: "noncentral_chi_square", namedOnly: true, Params: []Param{upTo("df", maxNoncentral), noncentrality}, support: nonNegatives,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		return b.Add(chiSquare.density(b, y, p), raisedShape(b, b.Scale(0.5, p[0]), zero, p[1], b.Scale(0.5, y)))
	},
	draw: func(r *random.Rand, p Values) float64 { return 2 * drawGamma(r, p[0]/2+drawPoisson(r, p[1]/2)) },
})

var noncentralBeta = define(Family{
	Name: "noncentral_beta", namedOnly: true, Params: []Param{upTo("shape1", maxNoncentral), upTo("shape2", maxNoncentral), noncentrality}, support: unit,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		return b.Add(beta.density(b, y, p), raisedShape(b, p[0], b.Add(p[0], p[1]), p[2], y))
	},
	draw: func(r *random.Rand, p Values) float64 { return drawBeta(r, p[0]+drawPoisson(r, p[2]/2), p[1]) },
})

var noncentralF = define(Family{
	Name: "noncentral_f", namedOnly: true, Params: []Param{upTo("df1", maxNoncentral), upTo("df2", maxNoncentral), noncentrality}, support: nonNegatives,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		share := b.Div(y, b.Add(y, b.Div(p[1], p[0])))
		factor := raisedShape(b, b.Scale(0.5, p[0]), b.Scale(0.5, b.Add(p[0], p[1])), p[2], share)
		return b.Add(fisher.density(b, y, p), factor)
	},
	draw: func(r *random.Rand, p Values) float64 {
		return drawOdds(r, p[0]/2+drawPoisson(r, p[2]/2), p[1]/2) * p[1] / p[0]
	},
})

// noncentralTDensity takes y, df and ncp. Where the usual series would cancel, it averages the
// normal density over the logarithm of the t's divisor.
var noncentralTDensity = special.Adaptive("noncentral_t", func(b *graph.Builder, args []graph.Real) graph.Real {
	y, nu, shift := args[0], graph.Const(valueOf(b, args[1])), graph.Const(valueOf(b, args[2]))
	shape, square := b.Scale(0.5, nu), b.Square(y)
	z := b.Div(b.Mul(y, shift), b.Sqrt(b.Scale(2, b.Add(nu, square))))
	if math.Abs(valueOf(b, shift)) < 100 && valueOf(b, square) < 1e300 {
		even := b.Call(confluent, b.Shift(shape, 0.5), half, b.Square(z))
		odd := b.Add(b.Call(confluent, b.Shift(shape, 1), graph.Const(1.5), b.Square(z)), special.LogRising(b, b.Shift(shape, 0.5), half))
		if sum := b.MulAdd(b.Scale(2, z), b.Exp(b.Sub(odd, even)), one); valueOf(b, sum) > 1e-4 {
			return b.Add(b.Sub(studentDensity(b, 1, square, nu), b.Scale(0.5, b.Square(shift))), b.Add(even, b.Log(sum)))
		}
	}
	start := math.Log(math.Sqrt(valueOf(b, nu)+1) / math.Hypot(valueOf(b, y), math.Sqrt(valueOf(b, nu))))
	integral := special.LogIntegral(b, start, func(u graph.Real) graph.Real {
		divisor := b.Exp(u)
		logWeight := b.MulAdd(shape, b.Sub(b.Add(u, u), b.Expm1(b.Add(u, u))), u)
		return b.Add(logWeight, standardNormal(b, b.Sub(b.Mul(y, divisor), shift)))
	})
	return b.Add(integral, b.Add(b.Log(nu), special.LogPoisson(b, shape, shape)))
})

var noncentralT = define(Family{
	Name: "noncentral_t", namedOnly: true, Params: []Param{upTo("df", maxNoncentral), between("ncp", -maxNoncentral, maxNoncentral)}, support: reals,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		return b.Call(noncentralTDensity, y, p[0], p[1])
	},
	draw: func(r *random.Rand, p Values) float64 { return (r.Normal() + p[1]) * drawTScale(r, p[0]) },
})
