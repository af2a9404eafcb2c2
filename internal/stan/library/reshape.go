package library

import (
	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

func init() {
	const g = group("Sizes")

	count := func(names, signatures string, f func(v value.Value) int) {
		g.def(names, signatures, func(e *Env, a []value.Value) value.Value { return e.real(graph.Int(f(a[0]))) })
	}
	count("rows", "(vector|row_vector|matrix) => int", value.Value.Rows)
	count("cols", "(vector|row_vector|matrix) => int", value.Value.Cols)
	count("num_elements", "(array[] T|vector|row_vector|matrix) => int", numElements)
	count("size", "(array[] T|real|vector|row_vector|matrix) => int", func(v value.Value) int {
		if v.Depth() > 0 {
			return v.Dims[0]
		}
		return len(v.Data)
	})
	g.def("dims", "(T) => array[] int", func(e *Env, a []value.Value) value.Value {
		v := a[0]
		if v.Kind != value.Vector && v.Kind != value.RowVector {
			return e.ints(v.Dims)
		}
		dims := append(e.Arena.Ints(len(v.Dims) + 1)[:0], v.Dims[:v.Depth()]...)
		return e.ints(append(dims, v.Rows(), v.Cols()))
	})
}

func init() {
	const g = group("Slicing")
	const prefix = "(T, int) => T" + anyVector + "; (array[] T, int) => array[] T"

	g.def("head", prefix, func(e *Env, a []value.Value) value.Value { return e.slice(a[0], 0, e.size(a[1])) })
	g.def("tail", prefix, func(e *Env, a []value.Value) value.Value {
		n := e.size(a[1])
		return e.slice(a[0], max(0, a[0].Dims[0]-n), n)
	})
	g.def("segment", "(T, int, int) => T"+anyVector+"; (array[] T, int, int) => array[] T",
		func(e *Env, a []value.Value) value.Value { return e.slice(a[0], e.start(a[1]), e.size(a[2])) })
	g.def("reverse", "(T) => T"+anyVector+"; (array[] T) => array[] T", func(e *Env, a []value.Value) value.Value {
		return e.reverse(a[0])
	})

	g.def("row", "(matrix, int) => row_vector", func(e *Env, a []value.Value) value.Value {
		return a[0].At(e.index(a[1].Data[0], a[0].Rows(), "the row"))
	})
	g.def("col", "(matrix, int) => vector", func(e *Env, a []value.Value) value.Value {
		return e.vector(e.column(a[0], e.index(a[1].Data[0], a[0].Cols(), "the column")))
	})
	g.def("block", "(matrix, int, int, int, int) => matrix", func(e *Env, a []value.Value) value.Value {
		return e.block(a[0], e.start(a[1]), e.start(a[2]), e.size(a[3]), e.size(a[4]))
	})
	g.def("sub_col", "(matrix, int, int, int) => vector", func(e *Env, a []value.Value) value.Value {
		return e.vector(e.block(a[0], e.start(a[1]), e.start(a[2]), e.size(a[3]), 1).Data)
	})
	g.def("sub_row", "(matrix, int, int, int) => row_vector", func(e *Env, a []value.Value) value.Value {
		return e.vector(e.block(a[0], e.start(a[1]), e.start(a[2]), 1, e.size(a[3])).Data)
	})
	g.def("diagonal", "(matrix) => vector", func(e *Env, a []value.Value) value.Value { return e.vector(e.diagonal(a[0])) })
}

func init() {
	const g = group("Conversions")
	const flat = "array[] real|vector|row_vector|matrix"

	flatten := func(e *Env, a []value.Value) value.Value { return e.vector(e.columnMajor(a[0])) }
	g.def("to_vector", "("+flat+") => vector", flatten)
	g.def("to_row_vector", "("+flat+") => row_vector", flatten)
	g.def("to_array_1d", "(array[...] array[] T) => array[] T for T = int|real; (vector|row_vector|matrix) => array[] real", flatten)

	same := func(_ *Env, a []value.Value) value.Value { return a[0] }
	g.def("to_array_2d", "(matrix) => array[,] real", same)
	g.def("to_matrix", "(matrix|array[,] real|array[] row_vector) => matrix", same)
	g.def("to_matrix", "(vector|row_vector) => matrix", func(e *Env, a []value.Value) value.Value {
		return e.shaped(a[0].Data, a[0].Rows(), a[0].Cols())
	})
	g.def("to_matrix", "("+flat+", int, int) => matrix; ("+flat+", int, int, int) => matrix",
		func(e *Env, a []value.Value) value.Value {
			xs, rows, cols := e.columnMajor(a[0]), e.size(a[1]), e.size(a[2])
			sameSize("rows times columns", e.Arena.Count(rows, cols), "the number of elements", len(xs))
			if len(a) == 4 && e.integer(a[3].Data[0]) == 0 {
				return e.shaped(xs, rows, cols)
			}
			return e.transpose(e.shaped(xs, cols, rows))
		})
}

func numElements(v value.Value) int {
	n := len(v.Data)
	for _, part := range v.Parts {
		n += numElements(part)
	}
	return n
}

func (e *Env) ints(ns []int) value.Value {
	return e.vector(e.list(len(ns), func(i int) graph.Real { return graph.Int(ns[i]) }))
}

// start turns the first index of a range, which within checks, into one from 0.
func (e *Env) start(v value.Value) int { return e.integer(v.Data[0]) - 1 }

func within(what string, start, n, size int) {
	if start < 0 || start+n > size {
		fail("asked for %s %d to %d, but there are %d", what, start+1, start+n, size)
	}
}

// slice gives n elements of v's first dimension, sharing its storage.
func (e *Env) slice(v value.Value, start, n int) value.Value {
	size := v.Dims[0]
	within("elements", start, n, size)
	numbers, parts := len(v.Data)/max(size, 1), len(v.Parts)/max(size, 1)
	v.Data, v.Parts = v.Data[start*numbers:(start+n)*numbers], v.Parts[start*parts:(start+n)*parts]
	v.Dims = e.Arena.Dims(v.Dims...)
	v.Dims[0] = n
	return v
}

// reverse turns the first dimension around.
func (e *Env) reverse(v value.Value) value.Value {
	out := e.Arena.Like(v)
	out.Parts = e.Arena.Values(len(v.Parts))
	for i, n := 0, out.Dims[0]; i < n; i++ {
		to, from := out.At(i), v.At(n-1-i)
		copy(to.Data, from.Data)
		copy(to.Parts, from.Parts)
	}
	return out
}

func (e *Env) block(m value.Value, top, left, rows, cols int) value.Value {
	within("rows", top, rows, m.Rows())
	within("columns", left, cols, m.Cols())
	return e.matrix(rows, cols, func(i, j int) graph.Real { return at(m, top+i, left+j) })
}

func (e *Env) column(m value.Value, j int) []graph.Real {
	return e.list(m.Rows(), func(i int) graph.Real { return at(m, i, j) })
}

func (e *Env) diagonal(m value.Value) []graph.Real {
	return e.list(min(m.Rows(), m.Cols()), func(i int) graph.Real { return at(m, i, i) })
}

// columnMajor lists the elements in Stan's order, which for a matrix is column by column.
func (e *Env) columnMajor(v value.Value) []graph.Real {
	if v.Kind == value.Matrix {
		return e.transpose(v).Data
	}
	return v.Data
}
