package library

import (
	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

const (
	anyMatrix  = " for T = vector|row_vector|matrix"
	twoInts    = "(int, int) => int"
	withScalar = "(real, real) => real; (T, real) => T" + anyMatrix + "; (real, T) => T" + anyMatrix
	alike      = withScalar + "; (T, T) => T" + anyMatrix
)

func init() {
	const g = group("Operators")

	g.binary("+ add", twoInts+"; "+alike, (*graph.Builder).Add)
	g.binary("- subtract", twoInts+"; "+alike, (*graph.Builder).Sub)
	g.unary("+ plus", "(T) => T for T = int|real|vector|row_vector|matrix", identity)
	g.unary("- minus", eachReal, (*graph.Builder).Neg)
	g.unary("- minus", eachInt, func(b *graph.Builder, x graph.Real) graph.Real { return b.Sub(graph.Int(0), x) })

	g.binary("* multiply .* elt_multiply", twoInts, func(b *graph.Builder, x, y graph.Real) graph.Real {
		return unsignedZero(b.Mul(x, y))
	})
	g.binary("* multiply", withScalar, (*graph.Builder).Mul)
	g.binary(".* elt_multiply", alike, (*graph.Builder).Mul)
	g.def("* multiply", "(row_vector, vector) => real; (vector, row_vector) => matrix; (matrix, vector) => vector; "+
		"(row_vector, matrix) => row_vector; (matrix, matrix) => matrix",
		func(e *Env, a []value.Value) value.Value { return e.product(a[0], a[1]) })

	g.binary("/ divide ./ elt_divide %/%", twoInts, quotient)
	g.binary("/ divide", withScalar, (*graph.Builder).Div)
	g.binary("./ elt_divide", alike, (*graph.Builder).Div)
	g.binary("% modulus", twoInts, func(b *graph.Builder, x, y graph.Real) graph.Real {
		return b.Sub(x, b.Mul(y, quotient(b, x, y)))
	})

	g.binary("^ .^ pow", eachPair, (*graph.Builder).Pow)

	g.def("' transpose", "(vector) => row_vector; (row_vector) => vector; (matrix) => matrix",
		func(e *Env, a []value.Value) value.Value { return e.transpose(a[0]) })

	const comparison = "(int, int) => int; (real, real) => int"
	g.binary("< logical_lt", comparison, (*graph.Builder).Less)
	g.binary("<= logical_lte", comparison, (*graph.Builder).LessEq)
	g.binary("> logical_gt", comparison, func(b *graph.Builder, x, y graph.Real) graph.Real { return b.Less(y, x) })
	g.binary(">= logical_gte", comparison, func(b *graph.Builder, x, y graph.Real) graph.Real { return b.LessEq(y, x) })
	g.binary("== logical_eq", comparison, (*graph.Builder).Equal)
	g.binary("!= logical_neq", comparison, func(b *graph.Builder, x, y graph.Real) graph.Real { return b.Not(b.Equal(x, y)) })
	g.unary("! logical_negation", "(int) => int", (*graph.Builder).Not)
	g.binary("&& logical_and", twoInts, func(b *graph.Builder, x, y graph.Real) graph.Real {
		return b.Not(b.Not(b.Mul(x, y)))
	})
	g.binary("|| logical_or", twoInts, func(b *graph.Builder, x, y graph.Real) graph.Real {
		return b.Not(b.Mul(b.Not(x), b.Not(y)))
	})
}

func identity(_ *graph.Builder, x graph.Real) graph.Real { return x }

// unsignedZero turns -0, which is not an int, into 0.
func unsignedZero(x graph.Real) graph.Real {
	if v, ok := x.Const(); ok && v == 0 {
		return graph.Int(0)
	}
	return x
}

// quotient divides ints, rounding towards zero.
func quotient(b *graph.Builder, x, y graph.Real) graph.Real {
	if !b.Holds(b.Not(b.Not(y))) {
		graph.Failf("an integer is divided by zero")
	}
	return unsignedZero(truncate(b, b.Div(x, y)))
}

// product multiplies two of vector, row vector and matrix.
func (e *Env) product(x, y value.Value) value.Value {
	sameSize("the columns on the left", x.Cols(), "the rows on the right", y.Rows())
	var out value.Value
	switch {
	case x.Kind == value.RowVector && y.Kind == value.Vector:
		return e.real(e.Dot(x.Data, y.Data))
	case x.Kind == value.RowVector:
		out = e.Arena.New(value.RowVector, y.Cols())
	case y.Kind == value.Vector:
		out = e.Arena.New(value.Vector, x.Rows())
	default:
		out = e.Arena.New(value.Matrix, x.Rows(), y.Cols())
	}
	e.MatMul(out.Data, x.Data, y.Data, x.Rows(), x.Cols(), y.Cols())
	return out
}

func (e *Env) transpose(m value.Value) value.Value {
	switch m.Kind {
	case value.Vector:
		m.Kind = value.RowVector
	case value.RowVector:
		m.Kind = value.Vector
	default:
		return e.matrix(m.Cols(), m.Rows(), func(i, j int) graph.Real { return at(m, j, i) })
	}
	return m
}
