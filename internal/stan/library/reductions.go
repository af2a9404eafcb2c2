package library

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

const (
	anyVector     = " for T = vector|row_vector"
	anySequence   = " for T = array[] int|array[] real|vector|row_vector"
	reducesReals  = "(array[] real|vector|row_vector|matrix) => real"
	reducesInts   = "(array[] int) => int"
	reducesVector = "(array[] real|vector|row_vector) => real"
	twoVectors    = "(vector|row_vector, vector|row_vector) => real"
)

func init() {
	const g = group("Reductions")

	g.reduction("sum", reducesInts+"; "+reducesReals, func(e *Env, xs []graph.Real) graph.Real { return e.Sum(xs) })
	g.reduction("prod", reducesInts+"; "+reducesReals, func(e *Env, xs []graph.Real) graph.Real {
		return unsignedZero(e.fold(xs, one, (*graph.Builder).Mul))
	})
	g.extreme("min", infinity, (*graph.Builder).Min)
	g.extreme("max", negativeInfinity, (*graph.Builder).Max)
	g.reduction("log_sum_exp", reducesReals, func(e *Env, xs []graph.Real) graph.Real { return e.LogSumExp(xs) })
	g.reduction("mean", reducesReals, (*Env).mean)
	g.reduction("variance", reducesReals, (*Env).variance)
	g.reduction("sd", reducesReals, func(e *Env, xs []graph.Real) graph.Real { return e.Sqrt(e.variance(xs)) })
	g.reduction("norm1", reducesVector, func(e *Env, xs []graph.Real) graph.Real {
		return e.sum(len(xs), func(i int) graph.Real { return e.Abs(xs[i]) })
	})
	g.reduction("norm2", reducesVector, func(e *Env, xs []graph.Real) graph.Real { return e.Sqrt(e.Dot(xs, xs)) })
	g.reduction("dot_self", "(vector|row_vector) => real", func(e *Env, xs []graph.Real) graph.Real { return e.Dot(xs, xs) })

	g.def("dot_product", twoVectors+"; (array[] real, array[] real) => real", func(e *Env, a []value.Value) value.Value {
		sameShape(a[0], a[1])
		return e.real(e.Dot(a[0].Data, a[1].Data))
	})
	g.def("squared_distance", twoVectors+"; (real, real) => real", func(e *Env, a []value.Value) value.Value {
		sameShape(a[0], a[1])
		return e.real(e.squaredDistance(a[0].Data, a[1].Data))
	})
	g.def("distance", twoVectors, func(e *Env, a []value.Value) value.Value {
		sameShape(a[0], a[1])
		return e.real(e.root(e.squaredDistance(a[0].Data, a[1].Data)))
	})

	// With one argument, that is both the first and the last.
	rowDots := func(e *Env, a []value.Value) value.Value { return e.rowDots(a[0], a[len(a)-1]) }
	columnDots := func(e *Env, a []value.Value) value.Value {
		sameShape(a[0], a[len(a)-1])
		return e.rowDots(e.transpose(a[0]), e.transpose(a[len(a)-1]))
	}
	g.def("rows_dot_product", "(T, T) => vector"+anyMatrix, rowDots)
	g.def("rows_dot_self", "(vector|row_vector|matrix) => vector", rowDots)
	g.def("columns_dot_product", "(T, T) => row_vector"+anyMatrix, columnDots)
	g.def("columns_dot_self", "(vector|row_vector|matrix) => row_vector", columnDots)

	g.def("log_mix", "(array[] real|vector|row_vector, array[] real|vector|row_vector|array[] vector|array[] row_vector) => real", logMix)
	g.def("cumulative_sum", "(T) => T"+anySequence, func(e *Env, a []value.Value) value.Value {
		return e.vector(e.cumulativeSum(a[0].Data))
	})
	const eachVector = "(array[...] T) => array[...] T for T = vector|row_vector"
	g.def("softmax", eachVector, func(e *Env, a []value.Value) value.Value { return e.eachVector(a[0], e.softmax) })
	g.def("log_softmax", eachVector, func(e *Env, a []value.Value) value.Value {
		if a[0].Depth() == 0 {
			nonEmpty(a[0], "the vector")
		}
		return e.eachVector(a[0], e.logSoftmax)
	})
}

// eachVector applies f to v, or to each of the vectors in it.
func (e *Env) eachVector(v value.Value, f func([]graph.Real) []graph.Real) value.Value {
	out, n := e.Arena.Like(v), v.Dims[v.Depth()]
	for i := 0; i < len(v.Data); i += n {
		copy(out.Data[i:], f(v.Data[i:i+n]))
	}
	return out
}

// reduction registers a function of all the elements of one container.
func (g group) reduction(name, signatures string, f func(e *Env, xs []graph.Real) graph.Real) {
	g.def(name, signatures, func(e *Env, a []value.Value) value.Value {
		return e.real(e.Once(name, a[0].Data, func() graph.Real { return f(e, a[0].Data) }))
	})
}

func (g group) extreme(name string, empty graph.Real, pick func(b *graph.Builder, x, y graph.Real) graph.Real) {
	g.binary(name, twoInts, pick)
	g.reduction(name, reducesReals, func(e *Env, xs []graph.Real) graph.Real { return e.fold(xs, empty, pick) })
	g.def(name, reducesInts, func(e *Env, a []value.Value) value.Value {
		nonEmpty(a[0], "an array of integers")
		return e.real(e.fold(a[0].Data, empty, pick))
	})
}

// fold combines xs as a balanced tree, each level of which a trace runs as one column.
func (e *Env) fold(xs []graph.Real, empty graph.Real, f func(b *graph.Builder, x, y graph.Real) graph.Real) graph.Real {
	if len(xs) == 0 {
		return empty
	}
	level := e.Arena.Reals(len(xs))
	copy(level, xs)
	for n := len(xs); n > 1; n -= n / 2 {
		for i := range n / 2 {
			level[i] = f(e.Builder, level[i], level[n-n/2+i])
		}
	}
	return level[0]
}

func (e *Env) mean(xs []graph.Real) graph.Real {
	if len(xs) == 0 {
		fail("the argument must not be empty")
	}
	return e.Div(e.Sum(xs), graph.Int(len(xs)))
}

func (e *Env) variance(xs []graph.Real) graph.Real {
	centred := e.minus(xs, e.mean(xs))
	if len(xs) == 1 {
		return zero
	}
	return e.Div(e.Dot(centred, centred), graph.Int(len(xs)-1))
}

// minus subtracts c from each of xs.
func (e *Env) minus(xs []graph.Real, c graph.Real) []graph.Real {
	return e.list(len(xs), func(i int) graph.Real { return e.Sub(xs[i], c) })
}

func (e *Env) squaredDistance(xs, ys []graph.Real) graph.Real {
	defer e.Arena.Release(e.Arena.Mark())
	d := e.pairwise(xs, ys, (*graph.Builder).Sub)
	return e.Dot(d, d)
}

// root is the square root with a derivative of 0 at 0, as suits the distance of a point to itself.
func (e *Env) root(x graph.Real) graph.Real { return e.Select(x, e.Sqrt(x), zero) }

func (e *Env) rowDots(x, y value.Value) value.Value {
	sameShape(x, y)
	n := x.Cols()
	return e.vector(e.list(x.Rows(), func(i int) graph.Real { return e.Dot(x.Data[i*n:(i+1)*n], y.Data[i*n:(i+1)*n]) }))
}

func logMix(e *Env, a []value.Value) value.Value {
	weights, densities := a[0], e.asRows(a[1])
	sameSize("the number of proportions", len(weights.Data), "the number of log densities", densities.Cols())
	e.require(graph.Probability, "a mixing proportion", weights.Data...)
	logWeights := e.each(weights, (*graph.Builder).Log).Data
	mayVanish := slices.ContainsFunc(weights.Data, func(w graph.Real) bool { return !hasLogarithms(e.Builder, w) })
	return e.real(e.sum(densities.Rows(), func(i int) graph.Real {
		if mayVanish {
			return logWeightedSum(e.Builder, weights.Data, row(densities, i))
		}
		return e.LogSumExp(e.pairwise(logWeights, row(densities, i), (*graph.Builder).Add))
	}))
}

// hasLogarithms reports whether a proportion can pass through log(w) and log(1 - w) without losing its slope.
func hasLogarithms(b *graph.Builder, w graph.Real) bool {
	_, known := w.Const()
	v, atHand := b.Value(w)
	return known || atHand && 0 < v && v < 1 || b.IsShare(w)
}

// logWeightedSum returns log Σ weight × exp(log), which has a slope in a weight of 0 too.
func logWeightedSum(b *graph.Builder, weights, logs []graph.Real) graph.Real {
	nothing := graph.Const(-math.MaxFloat64)
	top := nothing
	for i, w := range weights {
		top = b.Max(top, b.Select(w, logs[i], nothing))
	}
	top = b.Detach(b.Min(top, graph.Const(math.MaxFloat64)))
	total := zero
	for i, w := range weights {
		total = b.Add(total, b.MulZero(w, b.Exp(b.Sub(logs[i], top))))
	}
	return b.Add(b.Log(total), top)
}

// asRows views a vector, or an array of them, as the rows of a matrix.
func (e *Env) asRows(v value.Value) value.Value {
	if len(v.Dims) == 1 {
		return e.shaped(v.Data, 1, v.Dims[0])
	}
	return value.Value{Kind: value.Matrix, Dims: v.Dims, Data: v.Data}
}

func (e *Env) softmax(xs []graph.Real) []graph.Real {
	top := e.Detach(e.fold(xs, zero, (*graph.Builder).Max))
	weights := e.list(len(xs), func(i int) graph.Real { return e.Exp(e.Sub(xs[i], top)) })
	total := e.Sum(weights)
	return e.list(len(xs), func(i int) graph.Real { return e.Div(weights[i], total) })
}

func (e *Env) logSoftmax(xs []graph.Real) []graph.Real { return e.minus(xs, e.LogSumExp(xs)) }

// shortChain is the longest chain of dependent steps worth composing from scalars, which a trace
// vectorises across the loop around them. A longer one is cheaper as an Operation.
const shortChain = 32

func (e *Env) cumulativeSum(xs []graph.Real) []graph.Real {
	out := e.Arena.Reals(len(xs))
	if e.Tracing() && len(xs) > shortChain {
		e.Apply(runningTotal{}, out, xs)
		return out
	}
	copy(out, xs)
	for i := 1; i < len(xs); i++ {
		out[i] = e.Add(out[i-1], xs[i])
	}
	return out
}

type runningTotal struct{}

func (r runningTotal) Instance(*graph.Env) graph.Instance { return r }

func (runningTotal) Forward(out, in []float64) error {
	total := 0.0
	for i, x := range in {
		total += x
		out[i] = total
	}
	return nil
}

func (runningTotal) Backward(inAdjoint, outAdjoint, _, _ []float64) {
	total := 0.0
	for i := len(outAdjoint) - 1; i >= 0; i-- {
		total += outAdjoint[i]
		inAdjoint[i] = total
	}
}
