package library

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/special"
)

var (
	one              = graph.Int(1)
	zero             = graph.Int(0)
	infinity         = graph.Const(math.Inf(1))
	negativeInfinity = graph.Const(math.Inf(-1))
)

func init() {
	const g = group("Rounding, steps and tests")

	g.unary("abs", eachInt+"; "+eachReal, (*graph.Builder).Abs)
	g.unary("floor", eachReal, (*graph.Builder).Floor)
	g.unary("ceil", eachReal, func(b *graph.Builder, x graph.Real) graph.Real { return b.Neg(b.Floor(b.Neg(x))) })
	g.unary("trunc", eachReal, truncate)
	g.unary("round", eachReal, func(b *graph.Builder, x graph.Real) graph.Real {
		// Adding the number just below a half rounds halves away from zero, and nothing else wrongly.
		return withSignOf(b, x, b.Floor(b.Shift(b.Abs(x), 0.5-0x1p-54)))
	})
	g.unary("to_int", "(array[...] real) => array[...] int", func(b *graph.Builder, x graph.Real) graph.Real {
		b.Require(x, between(math.MinInt32, math.MaxInt32), "to_int", "the argument")
		return unsignedZero(truncate(b, x))
	})
	g.unary("step", "(real) => real", func(b *graph.Builder, x graph.Real) graph.Real { return b.Not(b.Less(x, zero)) })
	g.unary("int_step", "(real) => int", func(b *graph.Builder, x graph.Real) graph.Real { return b.Less(zero, x) })
	g.unary("is_inf", "(real) => int", func(b *graph.Builder, x graph.Real) graph.Real { return b.Equal(b.Abs(x), infinity) })
	g.unary("is_nan", "(real) => int", func(b *graph.Builder, x graph.Real) graph.Real { return b.Not(b.Equal(x, x)) })

	// fmin and fmax skip a NaN.
	g.binary("fmin", eachPair, func(b *graph.Builder, x, y graph.Real) graph.Real {
		return b.Select(b.Equal(y, y), b.Select(b.Less(x, y), x, y), x)
	})
	g.binary("fmax", eachPair, func(b *graph.Builder, x, y graph.Real) graph.Real {
		return b.Select(b.Equal(y, y), b.Select(b.Less(y, x), x, y), x)
	})
	g.binary("fdim", eachPair, func(b *graph.Builder, x, y graph.Real) graph.Real {
		return b.Select(b.LessEq(x, y), zero, b.Sub(x, y))
	})
	remainder := &graph.Function{Name: "fmod", Eval: func(x, partials []float64) float64 {
		r := math.Mod(x[0], x[1])
		if partials != nil {
			partials[0], partials[1] = 1, -math.Round((x[0]-r)/x[1])
		}
		return r
	}}
	g.scalar("fmod", eachPair, calling(remainder))
}

func init() {
	const g = group("Powers and logarithms")

	g.unary("sqrt", eachReal, (*graph.Builder).Sqrt)
	g.unary("square", eachReal, (*graph.Builder).Square)
	g.smooth("cbrt", math.Cbrt, func(_, y float64) float64 { return 1 / (3 * y * y) })
	g.unary("inv", eachReal, reciprocal)
	g.unary("inv_sqrt", eachReal, func(b *graph.Builder, x graph.Real) graph.Real { return reciprocal(b, b.Sqrt(x)) })
	g.unary("inv_square", eachReal, func(b *graph.Builder, x graph.Real) graph.Real { return reciprocal(b, b.Square(x)) })
	g.scalar("hypot", eachPair, calling(&graph.Function{Name: "hypot", Eval: func(x, partials []float64) float64 {
		h := math.Hypot(x[0], x[1])
		if partials != nil {
			partials[0], partials[1] = x[0]/h, x[1]/h
		}
		return h
	}}))
	g.scalar("fma", "(real, real, real) => real; (T, real|T, real|T) => T"+anyMatrix+"; (real, T, real|T) => T"+anyMatrix+
		"; (real, real, T) => T"+anyMatrix,
		func(b *graph.Builder, x []graph.Real) graph.Real { return b.MulAdd(x[0], x[1], x[2]) })

	g.unary("exp", eachReal, (*graph.Builder).Exp)
	g.unary("exp2", eachReal, powerOfTwo)
	g.unary("expm1", eachReal, (*graph.Builder).Expm1)
	g.binary("ldexp", realAndInt, func(b *graph.Builder, x, n graph.Real) graph.Real {
		half := b.Floor(b.Scale(0.5, n)) // the whole power may be out of range where the product is not
		return b.Mul(b.Whole(b.Mul(x, powerOfTwo(b, half))), powerOfTwo(b, b.Sub(n, half)))
	})
	g.unary("log", eachReal, (*graph.Builder).Log)
	// These are exact at powers of the base, as programs round them to sizes.
	g.unary("log2", eachReal, exactWhenKnown(math.Log2, math.Ln2))
	g.unary("log10", eachReal, exactWhenKnown(log10, math.Ln10))
	g.unary("log1p", eachReal, (*graph.Builder).Log1p)
	g.unary("log1m", eachReal, special.Log1m)
	g.unary("log1p_exp", eachReal, (*graph.Builder).Log1pExp)
	g.unary("log1m_exp", eachReal, special.Log1mExp)
	g.binary("log_sum_exp", eachPair, (*graph.Builder).LogAddExp)
	g.binary("log_diff_exp", eachPair, special.LogDiffExp)
	g.binary("lmultiply", eachPair, func(b *graph.Builder, x, y graph.Real) graph.Real { return b.MulZero(x, b.Log(y)) })
	g.scalar("log_mix", "(real, real, real) => real", func(b *graph.Builder, x []graph.Real) graph.Real {
		b.Require(x[0], graph.Probability, "log_mix", "the mixing proportion")
		if hasLogarithms(b, x[0]) {
			return b.LogAddExp(b.Add(b.Log(x[0]), x[1]), b.Add(special.Log1m(b, x[0]), x[2]))
		}
		return logWeightedSum(b, []graph.Real{x[0], b.Sub(one, x[0])}, x[1:3])
	})
}

func init() {
	const g = group("Link functions")

	g.unary("logit", eachReal, logit)
	g.unary("inv_logit", eachReal, (*graph.Builder).InvLogit)
	g.unary("log_inv_logit", eachReal, special.LogInvLogit)
	g.unary("log1m_inv_logit", eachReal, func(b *graph.Builder, x graph.Real) graph.Real { return b.Neg(b.Log1pExp(x)) })
	g.binary("log_inv_logit_diff", eachPair, logInvLogitDiff)
	g.unary("inv_cloglog", eachReal, func(b *graph.Builder, x graph.Real) graph.Real { return b.Neg(b.Expm1(b.Neg(b.Exp(x)))) })
	g.unary("Phi_approx", eachReal, func(b *graph.Builder, x graph.Real) graph.Real {
		square := b.Min(b.Square(x), graph.Const(1e4)) // from there on the result is 0 or 1, and nothing need overflow
		return b.InvLogit(b.Mul(x, b.Shift(b.Scale(0.07056, square), 1.5976)))
	})
	g.binary("binary_log_loss", intAndReal, func(b *graph.Builder, y, p graph.Real) graph.Real {
		return b.Neg(b.Select(y, b.Log(p), special.Log1m(b, p)))
	})
}

func init() {
	const g = group("Trigonometric and hyperbolic functions")

	g.unary("sin", eachReal, special.Sin)
	g.unary("cos", eachReal, special.Cos)
	g.smooth("tan", math.Tan, func(_, y float64) float64 { return 1 + y*y })
	g.smooth("asin", math.Asin, func(x, _ float64) float64 { return 1 / math.Sqrt((1-x)*(1+x)) })
	g.smooth("acos", math.Acos, func(x, _ float64) float64 { return -1 / math.Sqrt((1-x)*(1+x)) })
	g.unary("atan", eachReal, special.Atan)
	g.scalar("atan2", eachPair, calling(&graph.Function{Name: "atan2", Eval: func(x, partials []float64) float64 {
		if partials != nil {
			r := math.Hypot(x[0], x[1])
			partials[0], partials[1] = x[1]/r/r, -x[0]/r/r
		}
		return math.Atan2(x[0], x[1])
	}}))
	g.smooth("sinh", math.Sinh, func(x, _ float64) float64 { return math.Cosh(x) })
	g.smooth("cosh", math.Cosh, func(x, _ float64) float64 { return math.Sinh(x) })
	g.unary("tanh", eachReal, func(b *graph.Builder, x graph.Real) graph.Real {
		// On the vector kernels, for neural networks. The sign keeps the exponential from overflowing.
		sign := withSignOf(b, x, one)
		t := b.Expm1(b.Mul(b.Scale(-2, sign), x))
		return b.Mul(sign, b.Div(t, b.Sub(graph.Int(-2), t)))
	})
	g.smooth("asinh", math.Asinh, func(x, _ float64) float64 { return 1 / math.Hypot(x, 1) })
	g.smooth("acosh", math.Acosh, func(x, _ float64) float64 { return 1 / (math.Sqrt(x-1) * math.Sqrt(x+1)) })
	g.smooth("atanh", math.Atanh, func(x, _ float64) float64 { return 1 / ((1 - x) * (1 + x)) })
}

func init() {
	const g = group("Constants")
	for name, c := range map[string]float64{
		"pi": math.Pi, "e": math.E, "sqrt2": math.Sqrt2, "log2": math.Ln2, "log10": math.Ln10,
		"not_a_number": math.NaN(), "positive_infinity": math.Inf(1), "negative_infinity": math.Inf(-1),
		"machine_precision": 0x1p-52,
	} {
		g.scalar(name, "() => real", func(*graph.Builder, []graph.Real) graph.Real { return graph.Const(c) })
	}
}

// smooth registers a Go function of one number, with its derivative at x, where its value is y.
func (g group) smooth(name string, f func(x float64) float64, derivative func(x, y float64) float64) {
	function := &graph.Function{Name: name, Eval: func(x, partials []float64) float64 {
		y := f(x[0])
		if partials != nil {
			partials[0] = derivative(x[0], y)
		}
		return y
	}}
	g.unary(name, eachReal, func(b *graph.Builder, x graph.Real) graph.Real { return b.Call(function, x) })
}

func calling(f *graph.Function) scalarBody {
	return func(b *graph.Builder, x []graph.Real) graph.Real { return b.Call(f, x...) }
}

// exactWhenKnown gives the logarithm to a base, whose own natural logarithm is given.
func exactWhenKnown(log func(float64) float64, logBase float64) func(*graph.Builder, graph.Real) graph.Real {
	return func(b *graph.Builder, x graph.Real) graph.Real {
		if v, ok := x.Const(); ok {
			return graph.Const(log(v))
		}
		return b.Div(b.Log(x), graph.Const(logBase))
	}
}

func log10(x float64) float64 {
	y := math.Log10(x)
	if n := math.Round(y); x > 0 && math.Pow10(int(n)) == x {
		return n
	}
	return y
}

func withSignOf(b *graph.Builder, x, magnitude graph.Real) graph.Real {
	return b.Select(b.Less(x, zero), b.Neg(magnitude), magnitude)
}

func truncate(b *graph.Builder, x graph.Real) graph.Real {
	if v, ok := x.Const(); ok {
		return graph.Const(math.Trunc(v))
	}
	return withSignOf(b, x, b.Floor(b.Abs(x)))
}

func reciprocal(b *graph.Builder, x graph.Real) graph.Real { return b.Div(one, x) }

func powerOfTwo(b *graph.Builder, x graph.Real) graph.Real { return b.Pow(graph.Int(2), x) }

// logInvLogitDiff is log(inv_logit(x) - inv_logit(y)).
func logInvLogitDiff(b *graph.Builder, x, y graph.Real) graph.Real {
	return b.Add(b.Sub(special.LogInvLogit(b, x), b.Log1pExp(y)), special.Log1mExp(b, b.Sub(y, x)))
}

func logit(b *graph.Builder, p graph.Real) graph.Real { return b.Log(b.Div(p, b.Sub(one, p))) }
