package linalg

import (
	"errors"
	"math"

	"github.com/chainmill/chainmill/pkg/engine/graph"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

var errNotPositiveDefinite = errors.New("the matrix is not positive definite")

// Cholesky is the Operation that gives the lower factor of an N × N matrix, of which it reads only
// the lower triangle.
type Cholesky struct{ N int }

// Instance implements graph.Operation.
func (c Cholesky) Instance(*graph.Env) graph.Instance {
	return &cholesky{vec.RowMajor(make([]float64, c.N*c.N), c.N, c.N)}
}

type cholesky struct{ work vec.Matrix }

func (c *cholesky) Forward(out, in []float64) error {
	n, u := c.work.Rows, c.work.Data
	transpose(u, in, n)
	if !factorUpper(c.work) {
		return errNotPositiveDefinite
	}
	transpose(out, u, n)
	clearUpper(out, n)
	return nil
}

// factorUpper replaces the upper triangle of a with the U of a = UᵀU, and spoils the rest.
func factorUpper(a vec.Matrix) bool {
	n := a.Rows
	if n > leaf {
		h := split(n)
		top, side, rest := a.Block(0, 0, h, h), a.Block(0, h, h, n-h), a.Block(h, h, n-h, n-h)
		if !factorUpper(top) {
			return false
		}
		solveLower(top.T(), side, storedDiagonal)
		vec.MatMulAdd(rest, -1, side.T(), side)
		return factorUpper(rest)
	}
	for i := range n {
		row := a.Data[i*a.RowStep:][:n]
		if !graph.PositiveFinite.Contains(row[i]) {
			return false
		}
		pivot := math.Sqrt(row[i])
		row[i] = pivot
		for j := i + 1; j < n; j++ {
			row[j] /= pivot
		}
		for k := i + 1; k < n; k++ {
			below := a.Data[k*a.RowStep:][:n]
			for j := k; j < n; j++ {
				below[j] -= row[k] * row[j]
			}
		}
	}
	return true
}

// Backward is equation 10 of Murray (2016), Differentiation of the Cholesky decomposition.
func (c *cholesky) Backward(inAdjoint, outAdjoint, out, _ []float64) {
	n, p := c.work.Rows, c.work.Data
	u, a := vec.RowMajor(out, n, n).T(), vec.RowMajor(inAdjoint, n, n)
	copy(inAdjoint, outAdjoint)
	clearUpper(inAdjoint, n)
	clear(p)
	vec.MatMulAdd(c.work, 1, u, a)
	for i := range n {
		for j := range i {
			p[j*n+i] = p[i*n+j]
		}
	}
	solveUpper(u, c.work, storedDiagonal)
	transpose(inAdjoint, p, n)
	solveUpper(u, a, storedDiagonal)
	clearUpper(inAdjoint, n)
	for i := range n {
		inAdjoint[i*n+i] /= 2
	}
}

func transpose(dst, src []float64, n int) {
	for i := range n {
		for j, x := range src[i*n : (i+1)*n] {
			dst[j*n+i] = x
		}
	}
}

// clearUpper zeroes what lies above the diagonal.
func clearUpper(a []float64, n int) {
	for i := range n {
		clear(a[i*n+i+1 : (i+1)*n])
	}
}
