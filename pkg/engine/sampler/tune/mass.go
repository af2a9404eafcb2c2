package tune

import "math"

// Mass weighs the region that a chain explores. The log of a region's mass is its mean log density plus
// its entropy. The entropy is at most that of independent normals with its variances, and at least that
// of ones with its gradients' variances (Stam 1959).
type Mass struct {
	draws, gradients *Moments
	logDensities     float64
}

// NewMass returns an empty accumulator for points of a dimension.
func NewMass(dim int) *Mass {
	return &Mass{draws: NewMoments(dim, false), gradients: NewMoments(dim, false)}
}

// Add takes a draw.
func (m *Mass) Add(x, gradient []float64, logDensity float64) {
	m.draws.Add(x)
	m.gradients.Add(gradient)
	m.logDensities += logDensity
}

// Bounds bounds the log of the mass.
func (m *Mass) Bounds() (least, most float64) {
	dim := len(m.draws.mean)
	least = m.logDensities/float64(m.draws.Len()) + float64(dim)/2*math.Log(2*math.Pi*math.E)
	most = least
	for i := range dim {
		wide := math.Log(m.draws.Variance(i)) / 2
		least += min(-math.Log(m.gradients.Variance(i))/2, wide) // a chain that has not moved shows nothing
		most += wide
	}
	if !(math.Abs(least) <= math.MaxFloat64) {
		least = math.Inf(-1)
	}
	return least, most
}
