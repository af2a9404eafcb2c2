package model

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

// NewNamed reads a spec that names a distribution or mixture, and compiles nothing.
func NewNamed(spec Spec) (*Named, error) {
	s, err := read(spec)
	if err != nil {
		return nil, locate(err)
	}
	return s.named, nil
}

// Size is the number of coordinates of a point.
func (n *Named) Size() int { return max(n.components[0].Size, 1) }

// Discrete reports whether the coordinates are integers.
func (n *Named) Discrete() bool { return n.components[0].Discrete }

// LogDensities evaluates points, which lie one after another, without a program: slower for each
// than a Target, but with nothing to compile. It gives -Inf for whatever is not finite.
func (n *Named) LogDensities(xs, logDensities []float64) {
	b, point := new(graph.Builder), make([]graph.Real, n.Size())
	for i := range logDensities {
		for j := range point {
			point[j] = graph.Const(xs[i*len(point)+j])
		}
		if logDensities[i], _ = n.logDensity(b, point).Const(); !(logDensities[i] <= math.MaxFloat64) {
			logDensities[i] = math.Inf(-1)
		}
	}
}
