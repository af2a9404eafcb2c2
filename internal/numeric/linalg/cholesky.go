package linalg

import (
	"errors"
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

var errNotPositiveDefinite = errors.New("the matrix is not positive definite")

// Cholesky is the Operation that gives the lower factor of an N × N matrix, of which it reads only
// the lower triangle.
type Cholesky struct{ N int }

// Instance implements graph.Operation.
func (c Cholesky) Instance(env *graph.Env) graph.Instance {
	return &cholesky{vec.RowMajor(make([]float64, c.N*c.N), c.N, c.N), env}
}

type cholesky struct {
	work vec.Matrix
	env  *graph.Env
}

func (c *cholesky) Forward(out, in []float64) error {
	n := c.work.Rows
	transpose(c.work.Data, in, n)
	if !factorUpper(c.env, &c.work) {
		return errNotPositiveDefinite
	}
	transpose(out, c.work.Data, n)
	clearUpper(out, n)
	return nil
}

// FactorCholesky replaces a symmetric n × n matrix, of which it reads the lower triangle, with its
// lower Cholesky factor. It fails, leaving a as it was, if the matrix is not positive definite.
func FactorCholesky(a []float64, n int) (ok bool) {
	return Cholesky{n}.Instance(nil).Forward(a, a) == nil
}

// factorUpper replaces the upper triangle of a with the U of a = UᵀU, and spoils the rest.
func factorUpper(env *graph.Env, a *vec.Matrix) bool {
	n := a.Rows
	if n > direct {
		top, side, rest := quarters(a, split(n))
		if !factorUpper(env, &top) {
			return false
		}
		l := top.T()
		substitute(env, &side, &l, lower)
		subtractGram(env, rest, side)
		return factorUpper(env, &rest)
	}
	for i := range n {
		u := row(a, i)[i:]
		vec.SubtractRows(u, a.Data[i:], a.RowStep, a.Data[i:], a.RowStep, i)
		if !graph.PositiveFinite.Contains(u[0]) {
			return false
		}
		root := math.Sqrt(u[0])
		inverse := 1 / root
		for j := range u {
			u[j] *= inverse
		}
		u[0] = root
	}
	return true
}

// subtractGram subtracts xᵀx from the upper triangle of a, and from little of the rest.
func subtractGram(env *graph.Env, a, x vec.Matrix) {
	for i, n := 0, a.Rows; i < n; i += 2 * tile {
		rows := min(2*tile, n-i)
		env.MatMulAdd(a.Block(i, i, rows, n-i), -1, x.Block(0, i, x.Rows, rows).T(), x.Block(0, i, x.Rows, n-i))
	}
}

// Backward puts the whole adjoint in the lower triangle, as Stan does.
func (c *cholesky) Backward(inAdjoint, outAdjoint, _, _ []float64) {
	n := c.work.Rows
	g := vec.RowMajor(inAdjoint, n, n)
	transpose(inAdjoint, outAdjoint, n)
	reverseUpper(c.env, &c.work, &g)
	clearUpper(inAdjoint, n)
	for i := range n {
		inAdjoint[i*n+i] /= 2
	}
}

// reverseUpper runs factorUpper backwards, as in Murray (2016), Differentiation of the Cholesky
// decomposition. It replaces the adjoint of u, in the upper triangle of g, with twice the
// symmetric adjoint of UᵀU.
func reverseUpper(env *graph.Env, u, g *vec.Matrix) {
	n := u.Rows
	if n > direct {
		h := split(n)
		uTop, uSide, uRest := quarters(u, h)
		gTop, gSide, gRest := quarters(g, h)
		gBelow := g.Block(h, 0, n-h, h)
		reverseUpper(env, &uRest, &gRest)
		env.MatMulAdd(gSide, -1, uSide, gRest)
		substitute(env, &gSide, &uTop, upper)
		vec.Transpose(gBelow.Data, g.RowStep, gSide.Data, g.RowStep, h, n-h)
		env.MatMulAdd(gTop, -1, uSide, gBelow)
		reverseUpper(env, &uTop, &gTop)
		return
	}
	for i := n - 1; i >= 0; i-- {
		factor, adjoint, below := row(u, i)[i+1:], row(g, i)[i+1:], (i+1)*g.RowStep+i
		inverse, pivot := 1/row(u, i)[i], &row(g, i)[i]
		if i < n-1 {
			vec.SubtractRows(adjoint, factor, 1, g.Data[below+1:], g.RowStep, len(factor))
		}
		sum := *pivot
		for j, x := range factor {
			v := adjoint[j] * inverse
			adjoint[j], g.Data[below+j*g.RowStep] = v, v
			sum -= x * v
		}
		*pivot = sum * inverse
	}
}

// quarters divides a square matrix after h rows and columns, and leaves out the lower left.
func quarters(a *vec.Matrix, h int) (top, side, rest vec.Matrix) {
	r := a.Rows - h
	return a.Block(0, 0, h, h), a.Block(0, h, h, r), a.Block(h, h, r, r)
}

// row is for a matrix stored by rows.
func row(a *vec.Matrix, i int) []float64 { return a.Data[i*a.RowStep:][:a.Cols] }

// transpose is for square matrices of order n.
func transpose(dst, src []float64, n int) { vec.Transpose(dst, n, src, n, n, n) }

// clearUpper zeroes what lies above the diagonal.
func clearUpper(a []float64, n int) {
	for i := range n {
		clear(a[i*n+i+1 : (i+1)*n])
	}
}
