package dist

import (
	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/special"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// The families of this file are in the catalogue, and not in Stan.

var scaledBeta = define(Family{
	Name: "scaled_beta", namedOnly: true, Params: []Param{finite("min"), finite("max"), positive("shape1"), positive("shape2")},
	support: reals, bounds: betweenFirstParams,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		width := b.Sub(p[1], p[0])
		return b.Sub(beta.density(b, standardise(b, y, p[0], width), Args{p[2], p[3]}), b.Log(width))
	},
	draw: func(r *random.Rand, p Values) float64 { return interpolate(p[0], p[1], drawBeta(r, p[2], p[3])) },
})

var triangular = define(Family{
	Name: "triangular", namedOnly: true, Params: []Param{finite("min"), finite("max"), finite("mode")}, support: reals, bounds: betweenFirstParams,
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
	Name: "neg_binomial", namedOnly: true, Params: []Param{positive("size"), upTo("prob", 1)},
	draw: func(r *random.Rand, p Values) float64 { return drawNegBinomial(r, p[0], (1-p[1])/p[1]) },
})

var fisher = define(Family{
	Name: "f", namedOnly: true, Params: []Param{positive("df1"), positive("df2")}, support: nonNegatives,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		first, second, ratio := b.Scale(0.5, p[0]), b.Scale(0.5, p[1]), b.Div(p[0], p[1])
		odds := b.Mul(ratio, y)
		return b.Cancelling(first, func() graph.Real {
			constant := b.Sub(b.Mul(first, b.Log(ratio)), special.LogBeta(b, first, second))
			power := logPower(b, b.Shift(first, -1), b.Log(y), false)
			return b.Add(constant, b.Sub(power, b.Mul(b.Add(first, second), b.Log1p(odds))))
		}, func() graph.Real { // odds / (1 + odds) has a beta distribution
			rest := b.Div(one, b.Shift(odds, 1))
			density := special.LogDirichlet(b, []graph.Real{first, second}, []graph.Real{b.Mul(odds, rest), rest})
			return b.Add(density, b.MulAdd(graph.Int(2), b.Log(rest), b.Log(ratio)))
		})
	},
	draw: func(r *random.Rand, p Values) float64 { return drawOdds(r, p[0]/2, p[1]/2) * p[1] / p[0] },
})
