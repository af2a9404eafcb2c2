package rejection

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

const (
	// firstShare of the refined proposal is the first one. That keeps its support, and holds the
	// bound within 1/firstShare of the first (Hesterberg 1995).
	firstShare = 0.1
	// freedom gives the fitted Student's t tails heavier than most targets'.
	freedom      = 5
	refineRounds = 20
)

// refine fits a proposal to the pilot's importance weights. While a few of those dominate they are
// flattened, and the fit is repeated on a pilot of its own.
func (r *Run) refine(poll model.Poll) (err error) {
	if r.pilot, err = r.runPilot(poll, r.rng, r.first); err != nil {
		return err
	}
	d := len(r.target.Coordinates())
	for round, flattened := 0, true; flattened && round < refineRounds; round++ {
		var weights []float64
		weights, flattened = r.pilot.weights(min(100+10*float64(d), float64(len(r.pilot.points))/2))
		fitted, ok := fitStudent(r.pilot.points, weights)
		if !ok {
			return sampler.Errorf("/refine", "too few of the pilot's proposals came near the target to fit another proposal; give a first one that is closer")
		}
		r.source = func(poll model.Poll) model.Proposer { return &mixture{r.first(poll), fitted, make([]float64, d)} }
		if r.pilot, err = r.runPilot(poll, r.rng, r.source); err != nil {
			return err
		}
	}
	return nil
}

// weights raises the ratios to the highest power of a half that leaves enough effective points.
func (p *pilot) weights(enough float64) (weights []float64, flattened bool) {
	weights = make([]float64, len(p.ratios))
	highest := floats.Max(p.ratios)
	for power := 1.0; ; power /= 2 {
		for i, ratio := range p.ratios {
			weights[i] = math.Exp(power * (ratio - highest))
		}
		// gonum takes weights as counts.
		floats.Scale(float64(len(weights))/floats.Sum(weights), weights)
		if n := float64(len(weights)); !(n*n/floats.Dot(weights, weights) < enough) {
			return weights, power < 1
		}
	}
}

// student is a multivariate Student's t.
type student struct {
	mean     []float64
	factor   *mat.TriDense // lower Cholesky factor of the scale
	constant float64
}

func fitStudent(points [][]float64, weights []float64) (*student, bool) {
	d := len(points[0])
	s := &student{mean: make([]float64, d), factor: new(mat.TriDense)}
	rows := mat.NewDense(len(points), d, nil)
	for i, x := range points {
		rows.SetRow(i, x)
		floats.AddScaled(s.mean, weights[i]/float64(len(points)), x)
	}
	var covariance mat.SymDense
	var cholesky mat.Cholesky
	if stat.CovarianceMatrix(&covariance, rows, weights); !cholesky.Factorize(&covariance) {
		return nil, false
	}
	cholesky.LTo(s.factor)
	above, _ := math.Lgamma(float64(freedom+d) / 2)
	below, _ := math.Lgamma(freedom / 2.0)
	s.constant = above - below - float64(d)/2*math.Log(freedom*math.Pi) - cholesky.LogDet()/2
	return s, math.Abs(s.constant) <= math.MaxFloat64
}

func (s *student) row(i int) []float64 {
	raw := s.factor.RawTriangular()
	return raw.Data[i*raw.Stride:][:i+1]
}

// mixture is the first proposal and a fitted one.
type mixture struct {
	model.Proposer
	*student
	standard []float64
}

func (m *mixture) Draw(rng *random.Rand, _, x []float64) bool {
	if rng.Float64() < firstShare {
		return m.Proposer.Draw(rng, nil, x)
	}
	var normals [freedom]float64
	rng.Normals(normals[:])
	rng.Normals(m.standard)
	stretch := math.Sqrt(freedom / floats.Dot(normals[:], normals[:]))
	for i := range x {
		x[i] = m.mean[i] + stretch*floats.Dot(m.row(i), m.standard[:i+1])
	}
	return true
}

func (m *mixture) LogDensity(x, _ []float64) float64 {
	squared := 0.0
	for i := range x {
		row := m.row(i)
		m.standard[i] = (x[i] - m.mean[i] - floats.Dot(row[:i], m.standard[:i])) / row[i]
		squared += m.standard[i] * m.standard[i]
	}
	fitted := math.Log(1-firstShare) + m.constant - float64(freedom+len(x))/2*math.Log1p(squared/freedom)
	first := math.Log(firstShare) + m.Proposer.LogDensity(x, nil)
	return max(fitted, first) + math.Log1p(math.Exp(-math.Abs(fitted-first)))
}
