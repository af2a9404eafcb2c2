package library

import (
	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

func init() {
	decompositions.factors("qr", func(e *Env, m value.Value) value.Value { return e.qr(m, m.Rows()) },
		part{"qr_Q", "matrix"}, part{"qr_R", "matrix"})
	decompositions.factors("qr_thin", func(e *Env, m value.Value) value.Value { return e.qr(m, min(m.Rows(), m.Cols())) },
		part{"qr_thin_Q", "matrix"}, part{"qr_thin_R", "matrix"})
}

// reflector is Householder's I - tau v v', acting on the last len(v) coordinates.
type reflector struct {
	v   []graph.Real
	tau graph.Real
}

// qr gives the first width columns of Q and rows of R, whose diagonal is not negative (Golub and
// Van Loan, Matrix Computations, section 5.2). Its argument is nearly always data, so it is
// composed from scalars and has no adjoint of its own.
func (e *Env) qr(m value.Value, width int) value.Value {
	columns := e.transpose(m)
	reflectors := make([]reflector, min(m.Rows(), m.Cols()))
	for k := range reflectors {
		reflectors[k] = e.annihilator(row(columns, k)[k:])
		e.reflect(reflectors[k], columns, k)
	}
	signs := e.list(width, func(k int) graph.Real {
		if k >= len(reflectors) {
			return one
		}
		return withSignOf(e.Builder, at(columns, k, k), one)
	})
	r := e.matrix(width, m.Cols(), func(i, j int) graph.Real {
		if j < i {
			return zero
		}
		return e.Mul(signs[i], at(columns, j, i))
	})
	q := e.Arena.New(value.Matrix, width, m.Rows())
	clear(q.Data)
	for k, sign := range signs {
		row(q, k)[k] = sign
	}
	for k := len(reflectors) - 1; k >= 0; k-- {
		e.reflect(reflectors[k], q, k)
	}
	return e.Arena.Tuple(e.transpose(q), r)
}

// annihilator gives the reflector that leaves only the first element of x.
func (e *Env) annihilator(x []graph.Real) reflector {
	length := withSignOf(e.Builder, x[0], e.root(e.Dot(x, x)))
	v := append(e.Arena.Reals(len(x))[:0], x...)
	v[0] = e.Add(x[0], length)
	return reflector{v, e.Select(length, e.Div(one, e.Mul(length, v[0])), zero)}
}

// reflect applies h to the rows of m from the first given.
func (e *Env) reflect(h reflector, m value.Value, first int) {
	for i := first; i < m.Rows(); i++ {
		e.spend(len(h.v))
		x := row(m, i)[m.Cols()-len(h.v):]
		c := e.Mul(h.tau, e.Dot(h.v, x))
		for j, v := range h.v {
			x[j] = e.Sub(x[j], e.Mul(c, v))
		}
	}
}
