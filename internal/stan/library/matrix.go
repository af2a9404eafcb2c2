package library

import (
	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

const matrixToMatrix = "(matrix) => matrix"

func init() {
	const g = group("Matrix products")

	g.ofMatrix("tcrossprod", matrixToMatrix, (*Env).gram)
	g.ofMatrix("crossprod", matrixToMatrix, func(e *Env, m value.Value) value.Value { return e.gram(e.transpose(m)) })
	g.ofMatrix("multiply_lower_tri_self_transpose", matrixToMatrix, func(e *Env, m value.Value) value.Value {
		return e.gram(e.lowerTriangle(m))
	})
	g.def("diag_pre_multiply", "(vector|row_vector, matrix) => matrix", func(e *Env, a []value.Value) value.Value {
		return e.scaleRows(a[0].Data, a[1])
	})
	g.def("diag_post_multiply", "(matrix, vector|row_vector) => matrix", func(e *Env, a []value.Value) value.Value {
		return e.scaleColumns(a[0], a[1].Data)
	})
	g.def("quad_form_diag", "(matrix, vector|row_vector) => matrix", func(e *Env, a []value.Value) value.Value {
		return e.scaleBoth(a[0], a[1].Data)
	})

	const quadratic = "(matrix, vector) => real; (matrix, matrix) => matrix"
	g.def("quad_form", quadratic, func(e *Env, a []value.Value) value.Value { return e.quadraticForm(a[0], a[1]) })
	g.def("quad_form_sym", quadratic, func(e *Env, a []value.Value) value.Value {
		e.requireSymmetric("the first matrix", a[0])
		q := e.quadraticForm(a[0], a[1])
		if q.IsScalar() {
			return q
		}
		return e.symmetricPart(q)
	})
	g.ofMatrix("trace", "(matrix) => real", func(e *Env, m value.Value) value.Value { return e.real(e.Sum(e.diagonal(m))) })
	g.def("trace_dot", "(matrix, matrix) => real", func(e *Env, a []value.Value) value.Value { return e.traceOfProduct(a[0], a[1]) })
	g.def("trace_quad_form", "(matrix, vector|matrix) => real", func(e *Env, a []value.Value) value.Value {
		order(a[0])
		return e.real(e.Dot(a[1].Data, e.product(a[0], a[1]).Data))
	})
	g.def("trace_gen_quad_form", "(matrix, matrix, matrix) => real", func(e *Env, a []value.Value) value.Value {
		return e.traceOfProduct(a[0], e.quadraticForm(a[1], a[2]))
	})
	g.def("matrix_power", "(matrix, int) => matrix", func(e *Env, a []value.Value) value.Value {
		e.require(graph.NonNegative, "the power", a[1].Data[0])
		e.require(graph.Finite, "an element of the matrix", a[0].Data...)
		return e.power(a[0], e.integer(a[1].Data[0]))
	})

	g.def("add_diag", "(matrix, real|vector|row_vector) => matrix", func(e *Env, a []value.Value) value.Value {
		out, n := e.Arena.Clone(a[0]), min(a[0].Rows(), a[0].Cols())
		if !a[1].IsScalar() {
			sameSize("the length of the diagonal", n, "the length of the vector", len(a[1].Data))
		}
		for i := range n {
			row(out, i)[i] = e.Add(at(out, i, i), element(a[1], i))
		}
		return out
	})
	g.ofMatrix("symmetrize_from_lower_tri", matrixToMatrix, func(e *Env, m value.Value) value.Value {
		return e.symmetric(order(m), func(i, j int) graph.Real { return at(m, i, j) })
	})
}

// ofMatrix registers a function of one matrix.
func (g group) ofMatrix(names, signatures string, f func(e *Env, m value.Value) value.Value) {
	g.def(names, signatures, func(e *Env, a []value.Value) value.Value { return f(e, a[0]) })
}

// part is the function that gives one part of a tuple, and its type.
type part struct{ name, result string }

// factors registers a function that takes a matrix apart into a tuple, and one function for each part.
func (g group) factors(name string, f func(e *Env, m value.Value) value.Value, parts ...part) {
	results := ""
	for i, p := range parts {
		g.ofMatrix(p.name, "(matrix) => "+p.result, func(e *Env, m value.Value) value.Value { return f(e, m).Parts[i] })
		results += ", " + p.result
	}
	g.ofMatrix(name, "(matrix) => tuple("+results[2:]+")", f)
}

// symmetric gives the symmetric matrix whose lower triangle is f(row, column).
func (e *Env) symmetric(n int, f func(i, j int) graph.Real) value.Value {
	out := e.Arena.New(value.Matrix, n, n)
	for i := range n {
		for j := range i + 1 {
			x := f(i, j)
			out.Data[i*n+j], out.Data[j*n+i] = x, x
		}
	}
	return out
}

// symmetricPart is (m + m') / 2.
func (e *Env) symmetricPart(m value.Value) value.Value {
	return e.symmetric(m.Rows(), func(i, j int) graph.Real {
		if at(m, i, j) == at(m, j, i) {
			return at(m, i, j)
		}
		return e.Scale(0.5, e.Add(at(m, i, j), at(m, j, i)))
	})
}

// requireSymmetric allows Stan's tolerance of 1e-8.
func (e *Env) requireSymmetric(what string, m value.Value) {
	for i := range order(m) {
		for j := range i {
			x, y := at(m, i, j), at(m, j, i)
			if x != y && !e.Holds(e.LessEq(e.Abs(e.Sub(x, y)), graph.Const(1e-8))) {
				graph.Failf("%s: %s is not symmetric: element [%d,%d] is %v, but [%d,%d] is %v",
					e.function, what, i+1, j+1, e.number(x), j+1, i+1, e.number(y))
			}
		}
	}
}

func (e *Env) lowerTriangle(m value.Value) value.Value {
	return e.matrix(m.Rows(), m.Cols(), func(i, j int) graph.Real {
		if j > i {
			return zero
		}
		return at(m, i, j)
	})
}

// gram is m m', symmetric to the last bit.
func (e *Env) gram(m value.Value) value.Value {
	p := e.product(m, e.transpose(m))
	return e.symmetric(m.Rows(), func(i, j int) graph.Real { return at(p, i, j) })
}

func (e *Env) scaleRows(scales []graph.Real, m value.Value) value.Value {
	sameSize("the length of the vector", len(scales), "the rows of the matrix", m.Rows())
	return e.matrix(m.Rows(), m.Cols(), func(i, j int) graph.Real { return e.Mul(scales[i], at(m, i, j)) })
}

func (e *Env) scaleColumns(m value.Value, scales []graph.Real) value.Value {
	sameSize("the columns of the matrix", m.Cols(), "the length of the vector", len(scales))
	return e.matrix(m.Rows(), m.Cols(), func(i, j int) graph.Real { return e.Mul(at(m, i, j), scales[j]) })
}

// scaleBoth scales rows and columns alike. The order of the products keeps a symmetric m exactly so.
func (e *Env) scaleBoth(m value.Value, scales []graph.Real) value.Value {
	n := order(m)
	sameSize("the rows of the matrix", n, "the length of the vector", len(scales))
	return e.matrix(n, n, func(i, j int) graph.Real { return e.Mul(at(m, i, j), e.Mul(scales[i], scales[j])) })
}

// quadraticForm is x' m x.
func (e *Env) quadraticForm(m, x value.Value) value.Value {
	order(m)
	return e.product(e.transpose(x), e.product(m, x))
}

func (e *Env) traceOfProduct(x, y value.Value) value.Value {
	y = e.transpose(y)
	sameShape(x, y)
	return e.real(e.Dot(x.Data, y.Data))
}

// power raises a square matrix by repeated squaring.
func (e *Env) power(m value.Value, n int) value.Value {
	switch size := order(m); {
	case n == 0:
		return e.identity(size)
	case n == 1:
		return m
	case n%2 == 1:
		return e.product(m, e.power(m, n-1))
	}
	return e.power(e.product(m, m), n/2)
}
