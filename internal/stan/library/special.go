package library

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/special"
)

const specialFunctions = group("Special functions")

func init() {
	const g = specialFunctions
	const threeReals = "(real, real, real) => real"

	g.unary("erf", eachReal, special.Erf)
	g.unary("erfc", eachReal, special.Erfc)
	g.partial("inv_erfc", between(0, 2), special.InvErfc)
	g.partial("Phi", graph.NotNaN, special.Phi)
	g.partial("inv_Phi", graph.Probability, special.InvPhi)
	g.partial("std_normal_qf", graph.Probability, special.InvPhi)
	g.partial("std_normal_log_qf", between(math.Inf(-1), 0), special.InvLogPhi)
	g.binary("owens_t", eachPair, special.OwensT)
	g.partial("lambert_w0", between(-1/math.E, math.Inf(1)), special.LambertW0)
	g.partial("lambert_wm1", between(-1/math.E, 0), special.LambertWm1)

	g.unary("tgamma", eachReal, special.Gamma)
	g.unary("lgamma", eachReal, special.LogGamma)
	g.unary("digamma", eachReal, special.Digamma)
	g.unary("trigamma", eachReal, special.Trigamma)
	g.binary("lmgamma", intAndReal, func(b *graph.Builder, k, x graph.Real) graph.Real {
		b.Require(k, between(0, maxDimension), "lmgamma", "the dimension")
		if n, ok := k.Const(); ok && n <= shortChain {
			return logMultivariateGamma(b, int(n), x)
		}
		return b.Call(longMultivariateGamma, k, x)
	})
	g.partial2("gamma_p", eachPair, graph.Positive, graph.NonNegative, special.GammaP)
	g.partial2("gamma_q", eachPair, graph.Positive, graph.NonNegative, special.GammaQ)

	g.partial2("lbeta", eachPair, graph.NonNegative, graph.NonNegative, special.LogBeta)
	g.binary("beta", eachPair, func(b *graph.Builder, x, y graph.Real) graph.Real { return b.Exp(special.LogBeta(b, x, y)) })
	g.scalar("inc_beta", threeReals, func(b *graph.Builder, x []graph.Real) graph.Real {
		requireBeta(b, x, graph.NonNegative, "inc_beta")
		b.Require(b.Add(x[0], x[1]), graph.Positive, "inc_beta", "the sum of the shapes")
		// A shape of zero puts all the mass at one end.
		p, q := b.Select(b.Not(x[0]), one, x[0]), b.Select(b.Not(x[1]), one, x[1])
		return b.Select(b.Not(x[0]), one, b.Select(b.Not(x[1]), zero, special.IncBeta(b, p, q, x[2])))
	})
	g.scalar("inv_inc_beta", threeReals, func(b *graph.Builder, x []graph.Real) graph.Real {
		requireBeta(b, x, graph.Positive, "inv_inc_beta")
		return special.InvIncBeta(b, x[0], x[1], x[2])
	})

	g.partial2("choose", eachIntPair, graph.NonNegative, graph.NonNegative, func(b *graph.Builder, n, k graph.Real) graph.Real {
		ways := b.Select(b.Less(n, k), zero, b.Floor(b.Shift(b.Exp(special.LogChoose(b, n, k)), 0.5)))
		b.Require(ways, between(0, math.MaxInt32), "choose", "the result")
		return ways
	})
	g.binary("lchoose", eachPair, func(b *graph.Builder, n, k graph.Real) graph.Real {
		unlessNaN := func(x graph.Real) graph.Real { return b.Select(b.Equal(x, x), x, zero) } // which gives NaN
		b.Require(unlessNaN(k), between(-1, math.Inf(1)), "lchoose", "the second argument")
		b.Require(unlessNaN(b.Sub(n, k)), between(-1, math.Inf(1)), "lchoose", "the first argument minus the second")
		return special.LogChoose(b, n, k)
	})
	const factorial = eachIntPair + "; " + realAndInt
	g.partial2("rising_factorial", factorial, graph.NotNaN, graph.NonNegative, func(b *graph.Builder, x, n graph.Real) graph.Real {
		return b.Call(progression, x, n, one)
	})
	g.partial2("falling_factorial", factorial, graph.NotNaN, graph.NonNegative, func(b *graph.Builder, x, n graph.Real) graph.Real {
		return b.Call(progression, x, n, graph.Int(-1))
	})
	g.partial2("log_rising_factorial", eachPair, graph.Positive, graph.NotNaN, special.LogRising)
	g.partial2("log_falling_factorial", eachPair, graph.Positive, graph.NotNaN, func(b *graph.Builder, x, n graph.Real) graph.Real {
		return b.Neg(special.LogRising(b, b.Shift(x, 1), b.Neg(n)))
	})

	orders := between(-special.MaxBesselOrder, special.MaxBesselOrder)
	g.partial2("bessel_first_kind", intAndReal, orders, graph.NotNaN, special.BesselJ)
	g.partial2("bessel_second_kind", intAndReal, orders, graph.NonNegative, special.BesselY)
	g.partial2("modified_bessel_first_kind", intAndReal, graph.Finite, graph.NotNaN, special.BesselI)
	g.partial2("modified_bessel_second_kind", intAndReal, graph.Finite, graph.NonNegative, special.BesselK)
	g.partial2("log_modified_bessel_first_kind", eachPair, above(-1), graph.NonNegative, special.LogBesselI)
}

func requireBeta(b *graph.Builder, x []graph.Real, shapes graph.Domain, name string) {
	b.Require(x[0], shapes, name, "the first shape")
	b.Require(x[1], shapes, name, "the second shape")
	b.Require(x[2], graph.Probability, name, "the third argument")
}

// partial registers an elementwise function whose argument must lie in d.
func (g group) partial(name string, d graph.Domain, f func(b *graph.Builder, x graph.Real) graph.Real) {
	g.unary(name, eachReal, func(b *graph.Builder, x graph.Real) graph.Real {
		b.Require(x, d, name, "the argument")
		return f(b, x)
	})
}

// partial2 is partial for two arguments.
func (g group) partial2(name, signatures string, first, second graph.Domain, f func(b *graph.Builder, x, y graph.Real) graph.Real) {
	g.binary(name, signatures, func(b *graph.Builder, x, y graph.Real) graph.Real {
		b.Require(x, first, name, "the first argument")
		b.Require(y, second, name, "the second argument")
		return f(b, x, y)
	})
}

// maxDimension bounds the work of lmgamma. No matrix of more rows fits in memory.
const maxDimension = 100_000

func logMultivariateGamma(b *graph.Builder, k int, x graph.Real) graph.Real {
	total := graph.Const(float64(k*(k-1)) / 4 * math.Log(math.Pi))
	for j := range k {
		total = b.Add(total, special.LogGamma(b, b.Shift(x, -float64(j)/2)))
	}
	return total
}

var longMultivariateGamma = special.Adaptive("lmgamma", func(b *graph.Builder, x []graph.Real) graph.Real {
	if k, _ := b.Value(x[0]); k >= 0 && k <= maxDimension {
		return logMultivariateGamma(b, int(k), x[1])
	}
	return graph.Const(math.NaN())
})

// progression is the product of n factors, from x in steps of the third argument, which is 1 or -1.
var progression = &graph.Function{Name: "factorial", Eval: func(args, partials []float64) float64 {
	x, n, step := args[0], args[1], args[2]
	product, derivative := 1.0, 0.0
	// However large n is, within a few hundred factors the product has overflowed or is 0 for good.
	for i := 0.0; i < min(n, 400); i++ {
		factor := x + i*step
		product, derivative = product*factor, derivative*factor+product
	}
	if toZero := -x * step; toZero >= 0 && toZero < n && x == math.Floor(x) {
		product = 0
	}
	if partials != nil {
		partials[0], partials[1], partials[2] = derivative, 0, 0
	}
	return product
}}
