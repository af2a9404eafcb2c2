package nuts

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/tune"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// fitter estimates the metric under which recent draws and their gradients look most like those of
// a standard normal, in Fisher divergence. For a normal target that is exact as soon as the draws
// span the space, whether or not the chain has converged.
type fitter struct {
	budget budget
	rng    *random.Rand
	poll   model.Poll

	draws, gradients []float64 // rings of capacity points
	capacity, added  int

	x, g, residual []float64 // the window, centred and scaled
}

func newFitter(b budget, setup sampler.Setup, capacity int) *fitter {
	return &fitter{
		budget: b, rng: setup.Rand, poll: setup.Poll, capacity: capacity,
		draws: make([]float64, capacity*b.dim), gradients: make([]float64, capacity*b.dim),
	}
}

func (f *fitter) add(p *sampler.Point) {
	at := f.added % f.capacity * f.budget.dim
	copy(f.draws[at:], p.X)
	copy(f.gradients[at:], p.Gradient)
	f.added++
}

func (f *fitter) held() int { return min(f.added, f.capacity) }

// fit sets m from the last n draws, looking for correlations in k directions.
func (f *fitter) fit(m *metric, n, k int) {
	dim := f.budget.dim
	f.x, f.g = sized(f.x, n*dim), sized(f.g, n*dim)
	drawSquares, gradientSquares := f.centre(f.x, f.draws, n), f.centre(f.g, f.gradients, n)
	for i := range m.scale {
		m.scale[i] = tune.FisherScale(drawSquares[i]/float64(n), gradientSquares[i]/float64(n), m.scale[i])
		m.scratch[i] = 1 / m.scale[i]
	}
	m.resize(0, 0)
	if k == 0 {
		return
	}
	for i := range n {
		x, g := f.x[i*dim:][:dim], f.g[i*dim:][:dim]
		vec.Multiply(x, x, m.scratch)
		vec.Multiply(g, g, m.scale)
	}
	f.fitCorrelations(m, vec.RowMajor(f.x, n, dim), vec.RowMajor(f.g, n, dim), k)
}

// centre copies the last n points of a ring to dst, less their mean, and returns the sums of squares.
func (f *fitter) centre(dst, ring []float64, n int) []float64 {
	dim := f.budget.dim
	sum, squares := make([]float64, dim), make([]float64, dim)
	// Measuring from one of the points makes a coordinate that never moved exactly zero.
	origin := ring[(f.added-1)%f.capacity*dim:]
	for i := range n {
		row := dst[i*dim:][:dim]
		vec.AddScaled(row, ring[(f.added-1-i)%f.capacity*dim:], -1, origin)
		vec.AddScaled(sum, sum, 1, row)
	}
	square := make([]float64, dim)
	for i := range n {
		row := dst[i*dim:][:dim]
		vec.AddScaled(row, row, -1/float64(n), sum)
		vec.Multiply(square, row, row)
		vec.AddScaled(squares, squares, 1, square)
	}
	return squares
}

func (f *fitter) fitCorrelations(m *metric, x, g vec.Matrix, k int) {
	dim := x.Cols
	var basis vec.Matrix
	if k < dim {
		basis = f.misfitDirections(k)
		x, g, k = product(x, basis.T()), product(g, basis.T()), basis.Rows
	}
	if k == 0 || f.poll() != nil {
		return
	}
	variances, axes, ok := geometricMean(covariance(x), covariance(g))
	if !ok {
		return
	}
	if basis.Data != nil {
		axes = product(axes, basis)
	}
	cutoff := P["cutoff"]
	if k == dim && f.budget.prefersDense(dim/2) {
		cutoff = P["dcut"]
	}
	for i, variance := range variances {
		if variance > cutoff || variance < 1/cutoff {
			m.stretch = append(m.stretch, math.Sqrt(variance)-1)
			m.directions = append(m.directions, axes.Data[i*dim:][:dim]...)
		}
	}
	m.resize(len(m.stretch), 0)
	if f.budget.prefersDense(len(m.stretch)) {
		m.multiplyOut()
	}
}

// misfitDirections returns up to k orthonormal rows that span the main variation of x + g. That sum
// vanishes where the scaled target is standard normal, and is large along both wide and narrow
// directions. The method is a randomised range finder (Halko, Martinsson and Tropp 2011).
func (f *fitter) misfitDirections(k int) vec.Matrix {
	dim := f.budget.dim
	f.residual = sized(f.residual, len(f.x))
	vec.AddScaled(f.residual, f.x, 1, f.g)
	residual := vec.RowMajor(f.residual, len(f.x)/dim, dim)
	weights := newMatrix(k, residual.Rows)
	f.rng.Normals(weights.Data)
	basis := orthonormalise(product(weights, residual))
	return orthonormalise(product(orthonormalise(product(basis, residual.T())), residual))
}

// orthonormalise applies Gram-Schmidt twice to each row, in place, and drops the dependent ones.
func orthonormalise(a vec.Matrix) vec.Matrix {
	kept, along := 0, make([]float64, a.Rows)
	for i := range a.Rows {
		row := a.Data[i*a.Cols:][:a.Cols]
		before := vec.DotProduct(row, row)
		for range 2 {
			vec.MatVec(along[:kept], a.Data, row)
			vec.AddScaled(along[:kept], along, -2, along)
			vec.MatTVecAdd(row, a.Data, along[:kept])
		}
		if after := vec.DotProduct(row, row); after > 1e-20*before {
			dst := a.Data[kept*a.Cols:][:a.Cols]
			for j, inverse := 0, 1/math.Sqrt(after); j < len(row); j++ {
				dst[j] = row[j] * inverse
			}
			kept++
		}
	}
	return vec.RowMajor(a.Data, kept, a.Cols)
}

// covariance returns the covariance of centred rows, with a ridge that leaves unexplored directions unscaled.
func covariance(points vec.Matrix) vec.Matrix {
	c := newMatrix(points.Cols, points.Cols)
	vec.MatMulAdd(c, 1/float64(points.Rows), points.T(), points)
	for i := range c.Rows {
		c.Data[i*c.Cols+i] += P["gamma"]
	}
	return c
}

// geometricMean returns the eigenvalues and eigenvectors (as rows) of the Σ that solves Σ b Σ = a.
// With b = L Lᵀ, it is L⁻ᵀ (Lᵀ a L)^½ L⁻¹.
func geometricMean(a, b vec.Matrix) (values []float64, vectors vec.Matrix, ok bool) {
	k := a.Rows
	factor, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Lower, N: k, Stride: k, Data: b.Data})
	if !ok {
		return nil, vectors, false
	}
	for i := range k {
		clear(b.Data[i*k+i+1 : i*k+k])
	}
	values, vectors, ok = eigen(product(b.T(), product(a, b)))
	if !ok {
		return nil, vectors, false
	}
	for i, value := range values {
		root := math.Sqrt(math.Sqrt(value))
		for j := range k {
			vectors.Data[i*k+j] *= root
		}
	}
	blas64.Trsm(blas.Right, blas.NoTrans, 1, factor, blas64.General{Rows: k, Cols: k, Stride: k, Data: vectors.Data})
	return eigen(product(vectors.T(), vectors))
}

// eigen decomposes a symmetric matrix, and reports whether it is positive definite.
func eigen(a vec.Matrix) (values []float64, vectors vec.Matrix, ok bool) {
	k := a.Rows
	if s := vec.DotProduct(a.Data, a.Data); !(s < math.MaxFloat64) {
		return nil, vectors, false
	}
	values = make([]float64, k)
	work := make([]float64, 3*k)
	ok = lapack64.Syev(lapack.EVCompute, blas64.Symmetric{Uplo: blas.Upper, N: k, Stride: k, Data: a.Data}, values, work, len(work))
	vectors = newMatrix(k, k)
	for i := range k {
		for j := range k {
			vectors.Data[i*k+j] = a.Data[j*k+i]
		}
	}
	return values, vectors, ok && values[0] > 0
}

func newMatrix(rows, cols int) vec.Matrix {
	return vec.RowMajor(make([]float64, rows*cols), rows, cols)
}

func product(a, b vec.Matrix) vec.Matrix {
	c := newMatrix(a.Rows, b.Cols)
	vec.MatMulAdd(c, 1, a, b)
	return c
}
