// Package linalg has dense factorisations and solvers that run on one thread,
// and offers them with written adjoints as operations of a graph. Matrices are
// stored row by row.
package linalg

import "github.com/chainmill/chainmill/pkg/engine/vec"

type diagonal bool

const (
	storedDiagonal diagonal = false
	unitDiagonal   diagonal = true
)

// leaf is the order up to which a triangle is handled directly. Larger ones are
// halved, which leaves most of the work to matrix products.
const leaf = 8

// split returns the order of the first half of a triangle: whole leaves.
func split(n int) int { return (n/2 + leaf - 1) / leaf * leaf }

// SolveTriangular replaces x, which is stored by rows, with L⁻¹x. It reads only the lower triangle of l.
func SolveTriangular(l, x vec.Matrix) { solveLower(l, x, storedDiagonal) }

// SolveTriangularTransposed is SolveTriangular for L⁻ᵀx.
func SolveTriangularTransposed(l, x vec.Matrix) { solveUpper(l.T(), x, storedDiagonal) }

// solveLower replaces x, which is stored by rows, with L⁻¹x. It reads only the lower triangle of l.
func solveLower(l, x vec.Matrix, d diagonal) {
	n := l.Rows
	if n <= leaf {
		for i := range n {
			substitute(&l, &x, i, 0, i, d)
		}
		return
	}
	h := split(n)
	top, bottom := x.Block(0, 0, h, x.Cols), x.Block(h, 0, n-h, x.Cols)
	solveLower(l.Block(0, 0, h, h), top, d)
	vec.MatMulAdd(bottom, -1, l.Block(h, 0, n-h, h), top)
	solveLower(l.Block(h, h, n-h, n-h), bottom, d)
}

// solveUpper replaces x, which is stored by rows, with U⁻¹x. It reads only the upper triangle of u.
func solveUpper(u, x vec.Matrix, d diagonal) {
	n := u.Rows
	if n <= leaf {
		for i := n - 1; i >= 0; i-- {
			substitute(&u, &x, i, i+1, n, d)
		}
		return
	}
	h := split(n)
	top, bottom := x.Block(0, 0, h, x.Cols), x.Block(h, 0, n-h, x.Cols)
	solveUpper(u.Block(h, h, n-h, n-h), bottom, d)
	vec.MatMulAdd(top, -1, u.Block(0, h, h, n-h), bottom)
	solveUpper(u.Block(0, 0, h, h), top, d)
}

// substitute solves for row i of x, given its rows from first up to end.
func substitute(t, x *vec.Matrix, i, first, end int, d diagonal) {
	pivot := 1.0
	if d == storedDiagonal {
		pivot = t.Data[i*(t.RowStep+t.ColStep)]
	}
	for j := range x.Cols {
		v := x.Data[i*x.RowStep+j]
		for k := first; k < end; k++ {
			v -= t.Data[i*t.RowStep+k*t.ColStep] * x.Data[k*x.RowStep+j]
		}
		x.Data[i*x.RowStep+j] = v / pivot
	}
}
