package tune

import "github.com/chainmill/chainmill/pkg/engine/vec"

// Moments accumulates the variances of points, and if dense their covariances (Welford 1962).
type Moments struct {
	n             int
	mean, delta   []float64
	squares       []float64
	crossProducts []float64 // the lower triangle, row by row in a square; nil unless dense
}

// NewMoments returns an empty accumulator for points of a dimension.
func NewMoments(dim int, dense bool) *Moments {
	m := &Moments{mean: make([]float64, dim), delta: make([]float64, dim), squares: make([]float64, dim)}
	if dense {
		m.crossProducts = make([]float64, dim*dim)
	}
	return m
}

// Add takes a point.
func (m *Moments) Add(x []float64) {
	m.n++
	share := 1 / float64(m.n)
	for i, v := range x {
		delta := v - m.mean[i]
		m.delta[i] = delta
		m.mean[i] += share * delta
		m.squares[i] += (1 - share) * delta * delta
	}
	if m.crossProducts != nil {
		for i, delta := range m.delta {
			row := m.crossProducts[i*len(x):][:i]
			vec.AddScaled(row, row, (1-share)*delta, m.delta)
		}
	}
}

// Variance returns the variance of coordinate i.
func (m *Moments) Variance(i int) float64 { return m.squares[i] / float64(m.n-1) }

// Covariance returns the covariance of coordinates i and j, for j < i.
func (m *Moments) Covariance(i, j int) float64 {
	return m.crossProducts[i*len(m.mean)+j] / float64(m.n-1)
}

// Reset forgets every point.
func (m *Moments) Reset() {
	m.n = 0
	clear(m.mean)
	clear(m.squares)
	clear(m.crossProducts)
}

// Len is the number of points.
func (m *Moments) Len() int { return m.n }
