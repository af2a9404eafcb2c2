package metropolis

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/internal/leapfrog"
)

// jitter is how far a tuned step size varies either way, so that no trajectory is periodic.
const jitter = 0.4

// trajectory proposes the end of a Hamiltonian trajectory (Neal 2011). A rung at temperature T has the
// potential -log p / T. The rungs move as one system, whose metric holds their step sizes and temperatures.
type trajectory struct {
	steps    int
	tuned    bool
	stepSize []float64 // of each rung
	scale    []float64 // of each coordinate of each rung: the root of the inverse mass

	kernel     *kernel
	integrator leapfrog.Integrator
	end        leapfrog.Phase
	lost       []bool // the rung's trajectory in hand has met zero density

	walls sampler.Walls
	// Of the cold rung's trajectory: whether it has had a violent kick, and whether the first was off a wall.
	kicked, bounced bool
}

// attach makes the integrator write straight to the kernel's proposals.
func (l *trajectory) attach(k *kernel, stepSize float64) {
	rungs, n := len(k.accepted), len(k.launch)
	l.kernel, l.lost = k, make([]bool, rungs)
	l.stepSize, l.scale = slices.Repeat([]float64{stepSize}, rungs), slices.Repeat([]float64{1}, n)
	l.end = leapfrog.Phase{X: k.proposed.x, Momentum: k.momentum, Force: make([]float64, n)}
	l.integrator = leapfrog.Integrator{Density: l, Metric: leapfrog.NewMetric(n), Gradient: k.proposed.gradient}
	l.integrator.Metric.Push = make([]float64, n)
	if k.batch == nil && l.walls == nil {
		l.integrator.Density = k.evaluator
	}
	l.prepare(k)
}

func (l *trajectory) prepare(k *kernel) {
	metric := &l.integrator.Metric
	for rung, step := range l.stepSize {
		if l.tuned {
			step *= 1 + jitter*(2*k.rng.Float64()-1)
		}
		sd := 1.0 // of the momentum, which is held in standard units
		if k.hotMomentum {
			sd = k.ladder.Temperatures[rung]
		}
		push := k.ladder.Beta[rung] / sd
		for i := rung * k.dim; i < (rung+1)*k.dim; i++ {
			metric.Scale[i], metric.Push[i] = step*l.scale[i]*sd, step*l.scale[i]*push
		}
	}
}

func (l *trajectory) propose(k *kernel, t *sampler.Transition) {
	if l.tuned {
		l.prepare(k)
	}
	l.kicked, l.bounced = false, false
	n := len(k.launch)
	x, force, gradient, push := l.end.X[:n], l.end.Force[:n], k.current.gradient[:n], l.integrator.Metric.Push[:n]
	for i, from := range k.current.x[:n] {
		x[i], force[i] = from, push[i]*gradient[i]
	}
	logDensity, _ := l.integrator.Advance(&l.end, k.launch, 1, l.steps)
	if k.batch == nil {
		k.proposed.logDensity[0], l.lost[0] = logDensity, math.IsInf(logDensity, -1)
	}

	launch, momentum := k.launch, k.momentum[:n]
	for rung, lost := range l.lost {
		var before, after float64
		for i := rung * k.dim; i < (rung+1)*k.dim; i++ {
			before += launch[i] * launch[i] / 2
			after += momentum[i] * momentum[i] / 2
		}
		k.correction[rung] = before - after
		if lost {
			k.correction[rung], l.lost[rung] = math.Inf(-1), false
		}
		if rung == 0 {
			t.Energy = before - k.current.logDensity[0]
			rise := after - k.proposed.logDensity[0] - t.Energy
			if lost { // an ordinary rejection, unless the trajectory had already blown up
				rise = after - before
			}
			t.Divergent = !(rise <= sampler.Divergence) && !l.bounced
		}
	}
}

// Gradient implements leapfrog.Density for all the rungs, and watches the walls. It returns the log density of
// some rung that is not lost, so that the integrator goes on while there is one.
func (l *trajectory) Gradient(x, gradient []float64) float64 {
	k := l.kernel
	if k.batch == nil {
		k.proposed.logDensity[0] = k.evaluator.Gradient(x, gradient)
	} else {
		k.batch.Gradients(x, k.proposed.logDensity, gradient)
	}
	alive, lost := math.Inf(-1), l.lost
	for rung, logDensity := range k.proposed.logDensity[:len(lost)] {
		if logDensity < -math.MaxFloat64 {
			lost[rung] = true
			clear(k.of(gradient, rung))
		} else if !lost[rung] {
			alive = logDensity
		}
	}
	if l.walls != nil && !l.kicked && !l.lost[0] {
		l.kicked, l.bounced = l.walls.Kick(x, gradient, l.integrator.Metric.Scale)
	}
	return alive
}

func (l *trajectory) State(s *sampler.State) {
	if l.tuned {
		s.Floats(l.stepSize, l.scale)
	}
}

func (l *trajectory) Report(r *sampler.Report) { r.StepSize = l.stepSize[0] }
