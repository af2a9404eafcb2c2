package nuts

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/linalg"
	"github.com/chainmill/chainmill/pkg/engine/sampler/internal/leapfrog"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// fitCorrelations adds to m what the scaled draws x and gradients g show in k directions.
func (f *fitter) fitCorrelations(m *leapfrog.Metric, x, g vec.Matrix, k int) {
	dim := x.Cols
	var basis vec.Matrix
	if k < dim {
		basis, x, g = f.project(m, x, g, k)
		k = basis.Rows
	}
	if k == 0 {
		return
	}
	variances, axes, ok := f.geometricMean(covariance(x), covariance(g))
	if !ok {
		return
	}
	if basis.Data != nil {
		axes = product(axes, basis)
	}
	// A mild correction is not worth a direction, unless the matrix will be dense anyway.
	cutoff := 2.0
	if k == dim && f.budget.prefersDense(dim/2) {
		cutoff = 1
	}
	for i, variance := range variances {
		if variance > cutoff || variance < 1/cutoff {
			m.Stretch = append(m.Stretch, math.Sqrt(variance)-1)
			m.Directions = append(m.Directions, axes.Data[i*dim:][:dim]...)
		}
	}
	m.Resize(len(m.Stretch), 0)
	if f.budget.prefersDense(len(m.Stretch)) {
		m.MultiplyOut()
	}
}

// project returns up to k orthonormal rows that span the main variation of x + g, and x and g in
// that basis. The sum vanishes where the scaled target is standard normal, and is large along both
// wide and narrow directions. The method is subspace iteration (Halko, Martinsson and Tropp 2011).
func (f *fitter) project(m *leapfrog.Metric, x, g vec.Matrix, k int) (basis, xWithin, gWithin vec.Matrix) {
	f.residual = slices.Grow(f.residual[:0], len(x.Data))[:len(x.Data)]
	residual := vec.RowMajor(f.residual, x.Rows, x.Cols)
	vec.AddScaled(residual.Data, x.Data, 1, g.Data)
	weights := newMatrix(k, x.Rows)
	f.rng.Normals(weights.Data)
	basis = orthonormalise(product(weights, residual))
	for rounds := 3; ; rounds-- {
		basis = orthonormalise(product(orthonormalise(product(basis, residual.T())), residual))
		xWithin, gWithin = product(x, basis.T()), product(g, basis.T())

		// A few extreme directions distort the scale of every coordinate that they involve, and so
		// of all the other directions. Putting those right, on average, also sharpens the basis.
		xOutside, gOutside := squares(x)-squares(xWithin), squares(g)-squares(gWithin)
		scale := math.Sqrt(math.Sqrt(xOutside / gOutside))
		measurable := xOutside > 1e-10*squares(x) && gOutside > 1e-10*squares(g)
		if rounds == 1 || !measurable || math.Abs(math.Log(scale)) < 0.1 || f.poll() != nil {
			return basis, xWithin, gWithin
		}
		multiply(m.Scale, scale)
		multiply(x.Data, 1/scale)
		multiply(g.Data, scale)
		vec.AddScaled(residual.Data, x.Data, 1, g.Data)
	}
}

func squares(a vec.Matrix) float64 { return vec.DotProduct(a.Data, a.Data) }

func multiply(v []float64, by float64) {
	for i := range v {
		v[i] *= by
	}
}

// orthonormalise applies Gram-Schmidt twice to each row, in place, and drops the dependent ones.
func orthonormalise(a vec.Matrix) vec.Matrix {
	kept, along := 0, make([]float64, a.Rows)
	for i := range a.Rows {
		row := a.Data[i*a.Cols:][:a.Cols]
		before := vec.DotProduct(row, row)
		for range 2 {
			vec.MatVec(along[:kept], a.Data, row)
			multiply(along[:kept], -1)
			vec.MatTVecAdd(row, a.Data, along[:kept])
		}
		if after := vec.DotProduct(row, row); after > 1e-20*before {
			multiply(row, 1/math.Sqrt(after))
			copy(a.Data[kept*a.Cols:], row)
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
		c.Data[i*c.Cols+i] += ridge
	}
	return c
}

// geometricMean returns the eigenvalues and eigenvectors (as rows) of the Σ that solves Σ b Σ = a.
// With b = L Lᵀ, it is L⁻ᵀ (Lᵀ a L)^½ L⁻¹. It spoils b.
func (f *fitter) geometricMean(a, b vec.Matrix) (values []float64, vectors vec.Matrix, ok bool) {
	k := a.Rows
	values, vectors = make([]float64, k), newMatrix(k, k)
	positiveEigen := func(m vec.Matrix) bool {
		return f.poll() == nil && f.eigen.Decompose(values, vectors.Data, m.Data) && slices.Min(values) > 0
	}
	if !linalg.FactorCholesky(b.Data, k) || !positiveEigen(product(b.T(), product(a, b))) {
		return nil, vectors, false
	}
	root := newMatrix(k, k)
	for i, value := range values {
		scale := math.Sqrt(math.Sqrt(value))
		for j := range k {
			root.Data[j*k+i] = scale * vectors.Data[i*k+j]
		}
	}
	linalg.SolveTriangularTransposed(b, root)
	return values, vectors, positiveEigen(product(root, root.T()))
}

func newMatrix(rows, cols int) vec.Matrix {
	return vec.RowMajor(make([]float64, rows*cols), rows, cols)
}

func product(a, b vec.Matrix) vec.Matrix {
	c := newMatrix(a.Rows, b.Cols)
	vec.MatMulAdd(c, 1, a, b)
	return c
}
