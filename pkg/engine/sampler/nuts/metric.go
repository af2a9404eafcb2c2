package nuts

import (
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// metric is a linear map A from whitened coordinates to the model's, so that A Aᵀ is the inverse
// mass. It is diag(scale) (I + Uᵀ diag(stretch) U), for orthonormal rows U; or that product
// multiplied out, where this is cheaper.
type metric struct {
	scale             []float64
	directions        []float64 // U
	stretch           []float64
	dense, transposed []float64 // A and Aᵀ, with padded rows; or empty

	along, scratch []float64
}

// padded is the length, with zeros at the end, at which a short vector is quickest to work on.
func padded(dim int) int {
	if dim == 1 {
		return 1
	}
	return (dim + 3) &^ 3
}

func newMetric(dim int) metric {
	return metric{scale: slices.Repeat([]float64{1}, dim), scratch: make([]float64, dim)}
}

// resize makes room for a rank, and for a dense matrix of so many rows.
func (m *metric) resize(rank, denseRows int) {
	dim := len(m.scale)
	m.directions, m.stretch, m.along = sized(m.directions, rank*dim), sized(m.stretch, rank), sized(m.along, rank)
	m.dense, m.transposed = sized(m.dense, denseRows*padded(dim)), sized(m.transposed, denseRows*padded(dim))
}

// sized returns a slice of length n and any contents, in the storage of s if that is large enough.
func sized(s []float64, n int) []float64 { return slices.Grow(s[:0], n)[:n] }

// multiplyOut turns the low-rank form into the dense one.
func (m *metric) multiplyOut() {
	dim := len(m.scale)
	m.resize(len(m.stretch), dim)
	clear(m.dense)
	clear(m.transposed)
	for i, scale := range m.scale {
		row := m.dense[i*padded(dim):][:dim]
		row[i] = scale
		m.correct(row)
		for j, v := range row {
			m.transposed[j*padded(dim)+i] = v
		}
	}
	m.resize(0, dim)
}

// correct multiplies v by the low-rank factor.
func (m *metric) correct(v []float64) {
	vec.MatVec(m.along, m.directions, v)
	vec.Multiply(m.along, m.along, m.stretch)
	vec.MatTVecAdd(v, m.directions, m.along)
}

// drift adds step × A momentum to x.
func (m *metric) drift(x []float64, step float64, momentum []float64) {
	switch {
	case len(m.dense) > 0:
		vec.MatTVecAddScaled(x, step, m.transposed, momentum[:len(m.scale)])
		return
	case len(m.stretch) > 0:
		copy(m.scratch, momentum)
		m.correct(m.scratch)
		vec.Multiply(m.scratch, m.scratch, m.scale)
	default:
		vec.Multiply(m.scratch, momentum, m.scale)
	}
	vec.AddScaled(x[:len(m.scale)], x, step, m.scratch)
}

// whiten sets force = Aᵀ gradient.
func (m *metric) whiten(force, gradient []float64) {
	if len(m.dense) > 0 {
		vec.MatTVec(force, m.dense, gradient)
		return
	}
	force = force[:len(m.scale)]
	vec.Multiply(force, gradient, m.scale)
	if len(m.stretch) > 0 {
		m.correct(force)
	}
}

func (m *metric) correlates() bool { return len(m.dense)+len(m.stretch) > 0 }

func (m *metric) form() string {
	switch {
	case len(m.dense) > 0:
		return Dense
	case len(m.stretch) > 0:
		return LowRank
	case slices.ContainsFunc(m.scale, func(s float64) bool { return s != 1 }):
		return Diagonal
	}
	return Identity
}

func (m *metric) state(s *sampler.State) {
	dim := len(m.scale)
	rank, denseRows := len(m.stretch), len(m.dense)/padded(dim)
	s.Count(&rank, min(dim, largestRank))
	s.Count(&denseRows, min(dim, largestDense))
	m.resize(rank, denseRows)
	s.Floats(m.scale, m.directions, m.stretch, m.dense, m.transposed)
}
