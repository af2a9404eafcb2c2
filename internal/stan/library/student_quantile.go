package library

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/special"
	"github.com/chainmill/chainmill/internal/stan/dist"
	"github.com/chainmill/chainmill/internal/stan/value"
)

func init() {
	const name = "student_t_qf"
	quantile := func(b *graph.Builder, x []graph.Real) graph.Real {
		b.Require(x[0], graph.Probability, name, "the probability")
		b.Require(x[1], between(math.SmallestNonzeroFloat64, math.MaxFloat64), name, "nu")
		b.Require(x[3], graph.Positive, name, "sigma")
		return b.Add(x[2], b.Mul(x[3], b.Call(studentQuantile, x[0], x[1])))
	}
	specialFunctions.scalar(name, "(real, real, real, real) => real", quantile)
	specialFunctions.def(name, "(reals, reals, reals, reals) => vector", func(e *Env, a []value.Value) value.Value {
		return e.vector(e.vectorise(quantile, a...))
	})
}

// studentQuantile takes a probability and the degrees of freedom.
var studentQuantile = special.Adaptive("student_t_qf", func(b *graph.Builder, args []graph.Real) graph.Real {
	number := func(x graph.Real) float64 {
		v, _ := b.Value(x)
		return v
	}
	tail, sign, nu := args[0], 1.0, number(args[1])
	if number(tail) > 0.5 {
		tail, sign = b.Sub(one, tail), -1
	}
	if !(number(tail) >= 0 && nu > 0 && nu <= math.MaxFloat64) { // a compiled program checks afterwards
		return graph.Const(math.NaN())
	}
	// Twice the tail is the incomplete beta function of nu / (nu + t²). Newton's method restores the digits
	// that this loses, and its last step, from a constant, carries the implicit derivatives.
	x := number(special.InvIncBeta(b, graph.Const(nu/2), graph.Const(0.5), graph.Const(2*number(tail))))
	t := graph.Const(-math.Sqrt(nu*(1-x)) / math.Sqrt(x))
	family, p := dist.Lookup("student_t", 3), dist.Args{args[1], zero, one}
	for range 100 {
		from := number(t)
		if math.IsInf(from, 0) || math.IsNaN(from) {
			break
		}
		logCDF := family.LogCDF(b, graph.Const(from), p)
		run := math.Exp(number(logCDF) - number(family.LogDensity(b, graph.Const(from), p)))
		t = b.Shift(b.Scale(run, b.Sub(b.Log(tail), logCDF)), from)
		if math.Abs(number(t)-from) <= 1e-9*(1-from) {
			break
		}
	}
	return b.Scale(sign, t)
})
