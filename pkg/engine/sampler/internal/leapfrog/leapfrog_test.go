package leapfrog

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/chainmill/chainmill/pkg/engine/sampler/internal/testtarget"
)

// start returns an integrator over three dimensions, and a padded phase.
func start(target *testtarget.Target, shape func(*Metric)) (*Integrator, *Phase) {
	l := &Integrator{Density: target.NewEvaluator(nil), Metric: NewMetric(3), Gradient: make([]float64, 3)}
	shape(&l.Metric)
	p := &Phase{X: []float64{1, -2, 0.5, 0}, Momentum: []float64{0.3, 1, -1, 0}, Force: make([]float64, 4)}
	l.Density.Gradient(p.X[:3], l.Gradient)
	l.Metric.Whiten(p.Force, l.Gradient)
	return l, p
}

func TestAMatchedNormalIsFollowedRoundItsCircle(t *testing.T) {
	sd := []float64{1, 2, 3}
	l, p := start(testtarget.Normal(sd, 0), func(m *Metric) { copy(m.Scale, sd) })
	want := make([]float64, 4)
	for i := range sd {
		want[i] = p.X[i]*math.Cos(1) + sd[i]*p.Momentum[i]*math.Sin(1)
	}
	l.Advance(p, p.Momentum, 0.001, 1000)
	if !floats.EqualApprox(p.X, want, 1e-6) {
		t.Errorf("the trajectory ends at %v, want %v", p.X, want)
	}
}

func TestSingleStepsRetraceATrajectory(t *testing.T) {
	lowRank := func(m *Metric) {
		copy(m.Scale, []float64{0.5, 2, 1})
		m.Resize(1, 0)
		copy(m.Directions, []float64{0.6, 0.8, 0})
		m.Stretch[0] = 0.5
	}
	for name, shape := range map[string]func(*Metric){
		"diagonal": func(m *Metric) { copy(m.Scale, []float64{0.5, 2, 1}) },
		"tempered": func(m *Metric) { m.Push = []float64{1, 0.2, 0.04} },
		"low rank": lowRank,
		"dense":    func(m *Metric) { lowRank(m); m.MultiplyOut() },
	} {
		l, p := start(testtarget.Normal([]float64{1, 2, 3}, 0.5), shape)
		x, momentum := slices.Clone(p.X), slices.Clone(p.Momentum)
		l.Advance(p, p.Momentum, 0.1, 20)
		if floats.Distance(p.X, x, 2) < 0.5 {
			t.Errorf("under a %s metric the trajectory stays at %v", name, p.X)
		}
		for range 20 {
			l.Advance(p, p.Momentum, -0.1, 1)
		}
		if !floats.EqualApprox(p.X, x, 1e-12) || !floats.EqualApprox(p.Momentum, momentum, 1e-12) {
			t.Errorf("under a %s metric the way back ends at %v", name, p)
		}
	}
}

func TestATrajectoryStopsAtZeroDensity(t *testing.T) {
	l, p := start(testtarget.New(3, func(x, gradient []float64) float64 {
		if x[0] > 1.5 {
			gradient[0] = math.NaN()
			return math.Inf(-1)
		}
		return 0
	}), func(*Metric) {})
	logDensity, kinetic := l.Advance(p, p.Momentum, 1, 100)
	if !math.IsInf(logDensity, -1) || math.Abs(p.X[0]-1.6) > 1e-12 || !(math.Abs(kinetic-1.045) < 1e-12) {
		t.Errorf("it ends at %v, with a log density of %v and a kinetic energy of %v", p.X, logDensity, kinetic)
	}
}
