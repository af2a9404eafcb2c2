package metropolis

import (
	"cmp"
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/tune"
)

const (
	mostSteps = 100000
	// jitter is how far a tuned step size varies either way, so that no trajectory is periodic.
	jitter = 0.4
	// A path of longestPath standard deviations has crossed the target and come back. Lengthening it with steps
	// above longestStep gains nothing, and diverges in any tail that is steeper than a normal's.
	longestPath, longestStep = 4, 0.4
)

// Hamiltonian is the settings of hmc; with Alpha, of rec; and with a Ladder, of mchmc and mcrec.
type Hamiltonian struct {
	StepSize *float64 `json:"step_size,omitempty"`
	Steps    int      `json:"steps"`
	Alpha    *float64 `json:"alpha,omitempty"`
	*Ladder
}

// Traits implements sampler.Settings.
func (s Hamiltonian) Traits() sampler.Traits {
	return sampler.Traits{Gradient: true, Natural: s.StepSize != nil, Companions: s.Ladder != nil}
}

// Init implements sampler.Markov.
func (s Hamiltonian) Init(_ model.Poll, target model.Target) (*sampler.Sampler, error) {
	d, err := newDesign(s.Ladder, s.Alpha)
	stepSize := *cmp.Or(s.StepSize, new(0.25))
	if err := cmp.Or(err, sampler.RequireReal(target), sampler.RequirePositive("/step_size", stepSize)); err != nil {
		return nil, err
	}
	if s.Steps < 1 || s.Steps > mostSteps {
		return nil, sampler.Errorf("/steps", "steps must be from 1 to %d, not %d", mostSteps, s.Steps)
	}
	rungs, dim := len(d.temperatures), len(target.Coordinates())
	result := &sampler.Sampler{Resolved: s, Warmup: defaultWarmup, Floats: 16 * rungs * dim}
	if s.StepSize == nil {
		result.Tunes = "/step_size"
	}
	walls := sampler.WallsOf(target)
	result.NewKernel = func(setup sampler.Setup) sampler.Kernel {
		l := &leapfrog{
			steps: s.Steps, tuned: s.StepSize == nil, walls: walls,
			stepSize: slices.Repeat([]float64{stepSize}, rungs), scale: slices.Repeat([]float64{1}, rungs*dim),
			drift: make([]float64, rungs*dim), kick: make([]float64, rungs*dim), lost: make([]bool, rungs),
		}
		k := d.newKernel(setup, l, true)
		l.prepare(k)
		if l.tuned && setup.Warmup > 0 {
			k.tuner = newLeapfrogTuner(l, dim, setup.Warmup)
		}
		return k
	}
	return result, nil
}

// leapfrog proposes the end of a Hamiltonian trajectory (Neal 2011). A rung at temperature T has
// the potential -log p / T.
type leapfrog struct {
	steps    int
	tuned    bool
	stepSize []float64 // of each rung
	scale    []float64 // of each coordinate of each rung: the root of the inverse mass

	drift, kick []float64 // what a step multiplies the momentum and the gradient by
	lost        []bool    // the rung's trajectory met zero density

	walls sampler.Walls
	// Of the cold rung's trajectory: whether it has had a violent kick, and whether the first was off a wall.
	kicked, bounced bool
}

func (l *leapfrog) prepare(k *kernel) {
	for rung, step := range l.stepSize {
		if l.tuned {
			step *= 1 + jitter*(2*k.rng.Float64()-1)
		}
		for i := rung * k.dim; i < (rung+1)*k.dim; i++ {
			l.drift[i] = step * l.scale[i]
			l.kick[i] = l.drift[i] * k.ladder.Beta[rung]
		}
	}
}

func (l *leapfrog) propose(k *kernel, t *sampler.Transition) {
	if l.tuned {
		l.prepare(k)
	}
	n := len(l.drift)
	x, gradient, v, kick := k.proposed.x[:n], k.proposed.gradient[:n], k.momentum[:n], l.kick[:n]
	for i, drift := range l.drift {
		v[i] = k.launch[i] + kick[i]/2*k.current.gradient[i]
		x[i] = k.current.x[i] + drift*v[i]
	}
	clear(l.lost)
	l.kicked, l.bounced = false, false
	for step := 1; l.evaluate(k) && step < l.steps; step++ {
		for i, drift := range l.drift {
			v[i] += kick[i] * gradient[i]
			x[i] += drift * v[i]
		}
	}

	if l.lost[0] {
		clear(k.of(gradient, 0))
	}
	for rung, lost := range l.lost {
		var before, after float64
		for i := rung * k.dim; i < (rung+1)*k.dim; i++ {
			v[i] += kick[i] / 2 * gradient[i]
			before += k.launch[i] * k.launch[i] / 2
			after += v[i] * v[i] / 2
		}
		if k.correction[rung] = before - after; lost {
			k.correction[rung] = math.Inf(-1)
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

// evaluate computes the gradients along the trajectories, and reports whether any is still alive.
func (l *leapfrog) evaluate(k *kernel) (alive bool) {
	p := &k.proposed
	if k.batch == nil {
		p.logDensity[0] = k.evaluator.Gradient(p.x, p.gradient)
		l.lost[0] = p.logDensity[0] < -math.MaxFloat64
		l.feel(k)
		return !l.lost[0]
	}
	k.batch.Gradients(p.x, p.logDensity, p.gradient)
	for rung, logDensity := range p.logDensity {
		if logDensity < -math.MaxFloat64 {
			l.lost[rung] = true
			clear(k.of(p.gradient, rung))
		}
		alive = alive || !l.lost[rung]
	}
	l.feel(k)
	return alive
}

// feel notes the first violent kick of the cold rung.
func (l *leapfrog) feel(k *kernel) {
	if l.walls != nil && !l.kicked && !l.lost[0] {
		l.kicked, l.bounced = l.walls.Kick(k.proposed.x, k.proposed.gradient, l.drift)
	}
}

func (l *leapfrog) State(s *sampler.State) {
	if l.tuned {
		s.Floats(l.stepSize, l.scale)
	}
}

func (l *leapfrog) Report(r *sampler.Report) { r.StepSize = l.stepSize[0] }

// leapfrogTuner tunes each rung's step size, and a diagonal mass from the variances of its draws and gradients.
type leapfrogTuner struct {
	*leapfrog
	rungs   []leapfrogEstimate
	windows windows
}

type leapfrogEstimate struct {
	size             tune.Scale
	draws, gradients *tune.Moments
}

func newLeapfrogTuner(l *leapfrog, dim, warmup int) *leapfrogTuner {
	const acceptance = 0.85
	t := &leapfrogTuner{leapfrog: l, windows: newWindows(0, warmup)}
	for _, step := range l.stepSize {
		t.rungs = append(t.rungs, leapfrogEstimate{tune.NewScale(step, acceptance), tune.NewMoments(dim, false), tune.NewMoments(dim, false)})
	}
	return t
}

func (t *leapfrogTuner) tune(k *kernel, done int) {
	closed := t.windows.advance(done) > 1
	for rung := range t.rungs {
		e := &t.rungs[rung]
		e.size.Update(sampler.AcceptProbability(k.logRatio[rung]))
		e.draws.Add(k.of(k.current.x, rung))
		e.gradients.Add(k.of(k.current.gradient, rung))
		if closed {
			scale, beta := k.of(t.scale, rung), k.ladder.Beta[rung]
			for i := range scale {
				scale[i] = tune.FisherScale(e.draws.Variance(i), beta*beta*e.gradients.Variance(i), scale[i])
			}
			e.draws.Reset()
			e.gradients.Reset()
			e.size.Restart(0.25)
		}
		if done >= t.windows.freeze {
			e.size.Limit(max(longestStep, longestPath/float64(t.steps)))
		}
		if t.stepSize[rung] = e.size.Value(); done == k.warmup {
			t.stepSize[rung] = e.size.Average()
		}
	}
}
