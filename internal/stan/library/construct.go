package library

import (
	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

func init() {
	const g = group("Building containers")

	g.def("rep_array", "(T, int) => array[] T; (T, int, int) => array[,] T; (T, int, int, int) => array[,,] T", repeat)
	g.def("rep_vector", "(real, int) => vector", repeat)
	g.def("rep_row_vector", "(real, int) => row_vector", repeat)
	g.def("rep_matrix", "(real, int, int) => matrix; (row_vector, int) => matrix", repeat)
	g.def("rep_matrix", "(vector, int) => matrix", func(e *Env, a []value.Value) value.Value {
		return e.matrix(len(a[0].Data), e.size(a[1]), func(i, _ int) graph.Real { return a[0].Data[i] })
	})

	for suffix, result := range map[string]string{
		"array": "array[] real", "int_array": "array[] int", "vector": "vector", "row_vector": "row_vector",
	} {
		g.def("zeros_"+suffix, "(int) => "+result, filled(func(int) graph.Real { return zero }))
		g.def("ones_"+suffix, "(int) => "+result, filled(func(int) graph.Real { return one }))
		g.def("one_hot_"+suffix, "(int, int) => "+result, oneHot)
		if suffix != "int_array" {
			g.def("linspaced_"+suffix, "(int, real, real) => "+result, linspaced)
		}
	}
	g.def("linspaced_int_array", "(int, int, int) => array[] int", linspacedInts)
	g.def("uniform_simplex", "(int) => vector", func(e *Env, a []value.Value) value.Value {
		e.require(graph.Positive, "the size", a[0].Data[0])
		return filled(func(n int) graph.Real { return graph.Const(1 / float64(n)) })(e, a)
	})
	g.def("identity_matrix", "(int) => matrix", func(e *Env, a []value.Value) value.Value { return e.identity(e.size(a[0])) })
	g.def("diag_matrix", "(vector) => matrix", func(e *Env, a []value.Value) value.Value { return e.diagonalMatrix(a[0].Data) })

	g.def("append_array", "(array[] T, array[] T) => array[] T", appendArrays)
	g.def("append_row", "(real|vector, vector) => vector; (vector, real) => vector", concatenate)
	g.def("append_col", "(real|row_vector, row_vector) => row_vector; (row_vector, real) => row_vector", concatenate)
	g.def("append_row", "(row_vector|matrix, row_vector|matrix) => matrix", func(e *Env, a []value.Value) value.Value {
		sameSize("the columns above", a[0].Cols(), "the columns below", a[1].Cols())
		return e.shaped(concatenate(e, a).Data, a[0].Rows()+a[1].Rows(), a[0].Cols())
	})
	g.def("append_col", "(vector|matrix, vector|matrix) => matrix", func(e *Env, a []value.Value) value.Value {
		sameSize("the rows on the left", a[0].Rows(), "the rows on the right", a[1].Rows())
		left, right := a[0].Cols(), a[1].Cols()
		return e.matrix(a[0].Rows(), left+right, func(i, j int) graph.Real {
			if j < left {
				return a[0].Data[i*left+j]
			}
			return a[1].Data[i*right+j-left]
		})
	})
}

// repeat gives copies of the first argument, in the dimensions that the others give.
func repeat(e *Env, a []value.Value) value.Value {
	x, sizes := a[0], a[1:]
	dims := e.Arena.Ints(len(sizes) + len(x.Dims))
	for i, n := range sizes {
		dims[i] = e.size(n)
	}
	copy(dims[len(sizes):], x.Dims)
	e.Arena.Count(dims...)
	n := value.Count(dims[:len(sizes)])
	out := value.Value{
		Kind: x.Kind, Dims: dims,
		Data: e.Arena.Reals(e.Arena.Count(n, len(x.Data))), Parts: e.Arena.Values(e.Arena.Count(n, len(x.Parts))),
	}
	tile(out.Data, x.Data)
	tile(out.Parts, x.Parts)
	return out
}

func tile[T any](dst, pattern []T) {
	for done := copy(dst, pattern); done < len(dst); {
		done += copy(dst[done:], dst[:done])
	}
}

// filled makes the body that gives n copies of x(n).
func filled(x func(n int) graph.Real) body {
	return func(e *Env, a []value.Value) value.Value {
		n := e.size(a[0])
		return e.vector(e.list(n, func(int) graph.Real { return x(n) }))
	}
}

func oneHot(e *Env, a []value.Value) value.Value {
	n, k := e.size(a[0]), a[1].Data[0]
	e.require(between(1, float64(n)), "the position", k)
	return e.vector(e.list(n, func(i int) graph.Real { return e.Equal(graph.Int(i+1), k) }))
}

func linspaced(e *Env, a []value.Value) value.Value {
	n, low, high := e.size(a[0]), a[1].Data[0], a[2].Data[0]
	e.require(graph.NonNegativeFinite, "the upper end minus the lower", e.Sub(high, low))
	step := e.Div(e.Sub(high, low), graph.Int(n-1))
	return e.vector(e.list(n, func(i int) graph.Real {
		if i == n-1 {
			return high
		}
		return e.MulAdd(graph.Int(i), step, low)
	}))
}

// linspacedInts spaces the values evenly, so it may end below the upper end; where there are too
// few ints in the range, it repeats each equally often.
func linspacedInts(e *Env, a []value.Value) value.Value {
	n, low, high := e.size(a[0]), e.integer(a[1].Data[0]), e.integer(a[2].Data[0])
	e.require(graph.NonNegative, "the upper end minus the lower", graph.Int(high-low))
	return e.vector(e.list(n, func(i int) graph.Real {
		switch available := high - low + 1; {
		case n == 1:
			return graph.Int(high)
		case n > available:
			return graph.Int(low + i/((n+available-1)/available))
		}
		return graph.Int(low + i*((high-low)/(n-1)))
	}))
}

func (e *Env) identity(n int) value.Value {
	return e.matrix(n, n, func(i, j int) graph.Real { return graph.Bool(i == j) })
}

func (e *Env) diagonalMatrix(xs []graph.Real) value.Value {
	return e.matrix(len(xs), len(xs), func(i, j int) graph.Real {
		if i == j {
			return xs[i]
		}
		return zero
	})
}

func concatenate(e *Env, a []value.Value) value.Value {
	out := e.Arena.Reals(len(a[0].Data) + len(a[1].Data))
	copy(out[copy(out, a[0].Data):], a[1].Data)
	return e.vector(out)
}

func appendArrays(e *Env, a []value.Value) value.Value {
	x, y := a[0], a[1]
	switch {
	case x.Dims[0] == 0:
		return y
	case y.Dims[0] == 0:
		return x
	}
	sameShape(x.At(0), y.At(0))
	out := value.Value{Dims: e.Arena.Dims(x.Dims...), Data: concatenate(e, a).Data, Parts: e.Arena.Values(len(x.Parts) + len(y.Parts))}
	out.Dims[0] += y.Dims[0]
	copy(out.Parts[copy(out.Parts, x.Parts):], y.Parts)
	return out
}
