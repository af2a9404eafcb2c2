package library

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

func init() {
	const g = group("Matrix exponential")

	g.ofMatrix("matrix_exp", matrixToMatrix, (*Env).matrixExp)
	g.def("matrix_exp_multiply", "(matrix, matrix) => matrix", func(e *Env, a []value.Value) value.Value {
		return e.product(e.matrixExp(a[0]), a[1])
	})
	g.def("scale_matrix_exp_multiply", "(real, matrix, matrix) => matrix", func(e *Env, a []value.Value) value.Value {
		scaled := e.each(a[1], func(b *graph.Builder, x graph.Real) graph.Real { return b.Mul(a[0].Data[0], x) })
		return e.product(e.matrixExp(scaled), a[2])
	})
}

func (e *Env) matrixExp(m value.Value) value.Value {
	out := e.Arena.Like(m)
	if n := order(m); n > 0 {
		e.require(graph.Finite, "an element of the matrix", m.Data...)
		e.Apply(exponential{n}, out.Data, m.Data)
	}
	return out
}

// exponential is the Operation exp(A), by a Taylor series with scaling and squaring. It works on
// exp(A) - I, so that slow rates beside fast ones keep their digits, until the diagonal is small.
// Its adjoint is the Fréchet derivative at A' (Al-Mohy and Higham 2009).
type exponential struct{ n int }

func (x exponential) Instance(env *graph.Env) graph.Instance {
	size := x.n * x.n
	storage := make([]float64, 3*size)
	return &exponentiator{env, x.n, storage[:size], storage[size : 2*size], storage[2*size:]}
}

type exponentiator struct {
	env                   *graph.Env
	n                     int
	value, next, nextMove []float64
}

func (x *exponentiator) Forward(out, in []float64) error {
	x.run(x.view(in), nil, nil)
	copy(out, x.value)
	return nil
}

func (x *exponentiator) Backward(inAdjoint, outAdjoint, _, in []float64) {
	x.run(x.view(in).T(), outAdjoint, inAdjoint)
}

func (x *exponentiator) view(data []float64) vec.Matrix { return vec.RowMajor(data, x.n, x.n) }

// run sets x.value to exp(a) and, unless direction is nil, move, which arrives as zeros, to its
// derivative in that direction.
func (x *exponentiator) run(a vec.Matrix, direction, move []float64) {
	const degree = 15 // reaches rounding error for a norm up to a half
	norm := 0.0
	for _, v := range a.Data {
		norm = math.Hypot(norm, v)
	}
	_, exponent := math.Frexp(norm)
	squarings := max(0, exponent+1)

	// step replaces the value v with c left v + keep v, and carries the derivative along.
	step := func(c float64, left vec.Matrix, leftMove []float64, keep float64) {
		if x.env.Interrupted(0) {
			return
		}
		if direction != nil {
			scaleInto(x.nextMove, keep, move)
			x.env.MatMulAdd(x.view(x.nextMove), c, x.view(leftMove), x.view(x.value))
			x.env.MatMulAdd(x.view(x.nextMove), c, left, x.view(move))
			copy(move, x.nextMove)
		}
		scaleInto(x.next, keep, x.value)
		x.env.MatMulAdd(x.view(x.next), c, left, x.view(x.value))
		x.value, x.next = x.next, x.value
	}
	clear(x.value)
	for k := degree; k > 0; k-- {
		x.addIdentity()
		step(math.Ldexp(1/float64(k), -squarings), a, direction, 0)
	}
	for ; squarings > 0 && x.nearIdentity(); squarings-- {
		step(1, x.view(x.value), move, 2)
	}
	x.addIdentity()
	for range squarings {
		step(1, x.view(x.value), move, 0)
	}
}

func (x *exponentiator) addIdentity() {
	for i := range x.n {
		x.value[i*(x.n+1)]++
	}
}

// nearIdentity reports whether some element of the diagonal of exp(A) - I would lose digits to I.
func (x *exponentiator) nearIdentity() bool {
	for i := range x.n {
		if v := math.Abs(x.value[i*(x.n+1)]); v > 0 && v < 1e-3 {
			return true
		}
	}
	return false
}

func scaleInto(dst []float64, c float64, xs []float64) {
	for i, x := range xs {
		dst[i] = c * x
	}
}
