package dist

import (
	"github.com/chainmill/chainmill/pkg/engine/graph"
	"github.com/chainmill/chainmill/pkg/engine/special"
)

// MultiNormal returns the log density of a normal vector of k dimensions, given the squared length
// of its whitened residual and the log determinant of the covariance's Cholesky factor. It checks nothing.
func MultiNormal(b *graph.Builder, k int, distance, logDetFactor graph.Real) graph.Real {
	return b.Sub(b.Scale(-0.5, distance), b.Shift(logDetFactor, float64(k)*special.HalfLog2Pi))
}

// MultiStudentT is like MultiNormal, for a t vector with nu degrees of freedom.
func MultiStudentT(b *graph.Builder, k int, distance, logDetFactor, nu graph.Real) graph.Real {
	return b.Sub(studentDensity(b, float64(k), distance, nu), logDetFactor)
}
