package linalg

import (
	"errors"
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

var errNoEigenvalues = errors.New("an eigendecomposition needs a matrix of finite numbers")

// SymmetricEigen is the Operation that gives the eigenvalues of a symmetric N × N matrix, in
// ascending order, and then the matrix whose columns are its eigenvectors.
type SymmetricEigen struct{ N int }

// Instance implements graph.Operation.
func (e SymmetricEigen) Instance(env *graph.Env) graph.Instance {
	return &eigen{n: e.N, work: make([]float64, 2*e.N*e.N), solver: Eigensolver{Env: env}}
}

type eigen struct {
	n      int
	work   []float64
	solver Eigensolver
}

func (e *eigen) Forward(out, in []float64) error {
	n := e.n
	if !e.solver.Decompose(out[:n], e.work, in) {
		return errNoEigenvalues
	}
	transpose(out[n:], e.work, n)
	return nil
}

// Backward is the symmetric part of section 3.1 of Giles (2008). The other part cancels in exact
// arithmetic, but is so large between close eigenvalues that its rounding would swamp the gradient.
func (e *eigen) Backward(inAdjoint, outAdjoint, out, _ []float64) {
	n := e.n
	values, v := out[:n], vec.RowMajor(out[n:], n, n)
	resolution := 0x1p-52 * max(-values[0], values[n-1])
	clear(e.work)
	core, half := vec.RowMajor(e.work[:n*n], n, n), vec.RowMajor(e.work[n*n:2*n*n], n, n)
	e.solver.Env.MatMulAdd(core, 1, v.T(), vec.RowMajor(outAdjoint[n:], n, n))
	for i := range n {
		core.Data[i*n+i] = outAdjoint[i]
		for j := range i {
			// Within a cluster of equal values the vectors are arbitrary, and only rounding is left.
			x, gap := 0.0, values[j]-values[i]
			if math.Abs(gap) > resolution {
				x = (core.Data[i*n+j] - core.Data[j*n+i]) / (2 * gap)
			}
			core.Data[i*n+j], core.Data[j*n+i] = x, x
		}
	}
	e.solver.Env.MatMulAdd(half, 1, v, core)
	e.solver.Env.MatMulAdd(vec.RowMajor(inAdjoint, n, n), 1, half, v.T())
}
