// Package linalg has dense factorisations and solvers that run on one thread,
// and offers them with written adjoints as operations of a graph. Matrices are
// stored row by row.
package linalg

import (
	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

var (
	lower, unitLower = vec.Triangle{}, vec.Triangle{UnitDiagonal: true}
	upper, unitUpper = vec.Triangle{Upper: true}, vec.Triangle{Upper: true, UnitDiagonal: true}
)

const (
	// direct is the order up to which a triangle is handled row by row. Larger ones are
	// halved, which leaves most of the work to matrix products.
	direct = 24
	// tile is a width that the kernels cover without a remainder.
	tile = 8
)

// split returns the order of the first half of a triangle: whole tiles.
func split(n int) int { return (n/2 + tile - 1) / tile * tile }

// SolveTriangularTransposed replaces x, which is stored by rows, with L⁻ᵀx. It reads only the lower triangle of l.
func SolveTriangularTransposed(l, x vec.Matrix) {
	l = l.T()
	substitute(nil, &x, &l, upper)
}

// substitute is vec.Substitute for any order.
func substitute(env *graph.Env, x, t *vec.Matrix, part vec.Triangle) {
	n := t.Rows
	if n <= direct {
		vec.Substitute(x, t, part)
		return
	}
	h := split(n)
	tFirst, coupling, tSecond := quarters(t, h)
	xFirst, xSecond := x.Block(0, 0, h, x.Cols), x.Block(h, 0, n-h, x.Cols)
	if part.Upper {
		tFirst, tSecond, xFirst, xSecond = tSecond, tFirst, xSecond, xFirst
	} else {
		coupling = t.Block(h, 0, n-h, h)
	}
	substitute(env, &xFirst, &tFirst, part)
	env.MatMulAdd(xSecond, -1, coupling, xFirst)
	substitute(env, &xSecond, &tSecond, part)
}
