package metropolis

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/internal/ladder"
)

// mover is the part that proposes.
type mover interface {
	// propose sets k.proposed, evaluated, from k.current and k.launch; k.correction; and k.momentum,
	// to what goes on if the proposal is accepted.
	propose(k *kernel, t *sampler.Transition)
	State(s *sampler.State)
	Report(r *sampler.Report)
}

// tuner adapts a mover during warm-up.
type tuner interface {
	// tune takes the outcome of warm-up step done, counted from 1.
	tune(k *kernel, done int)
}

// points is a point for each rung, one after another, so that one call evaluates them all.
// Densities and gradients are untempered.
type points struct {
	x, logDensity, gradient []float64
}

// kernel steps every rung, and then swaps.
type kernel struct {
	rng       *random.Rand
	evaluator model.Evaluator
	batch     model.Batch // nil for one chain
	mover     mover
	tuner     tuner // nil if nothing is tuned
	ladder    *ladder.Ladder
	swapAll   bool
	order     []int
	dim       int

	alpha, noise float64
	hotMomentum  bool      // its sd is the temperature, and it goes with the position in a swap
	momentum     []float64 // carried from step to step
	launch       []float64 // refreshed for this step; nil if the mover takes none

	current, proposed points
	correction        []float64 // the part of each log ratio that is not the density's
	logRatio          []float64
	accepted          []bool

	warmed, warmup int
	// prelude, if set, comes before the next step.
	prelude func(p *sampler.Point)
}

func (d design) newKernel(setup sampler.Setup, m mover, withMomentum bool) *kernel {
	rungs, start := len(d.temperatures), setup.Start
	repeat := func() points {
		return points{slices.Repeat(start.X, rungs), slices.Repeat([]float64{start.LogDensity}, rungs), slices.Repeat(start.Gradient, rungs)}
	}
	k := &kernel{
		rng: setup.Rand, evaluator: setup.Evaluator, mover: m, dim: len(start.X), warmup: setup.Warmup,
		ladder: ladder.New(d.temperatures), swapAll: d.swapAll, order: make([]int, rungs),
		alpha: d.alpha, noise: math.Sqrt(1 - d.alpha*d.alpha), hotMomentum: d.hotMomentum,
		current: repeat(), proposed: repeat(),
		correction: make([]float64, rungs), logRatio: make([]float64, rungs), accepted: make([]bool, rungs),
	}
	if rungs > 1 {
		k.batch = setup.Batch(rungs)
	}
	if withMomentum {
		k.momentum, k.launch = make([]float64, rungs*k.dim), make([]float64, rungs*k.dim)
	}
	if k.alpha != 0 {
		k.rng.Normals(k.momentum)
	}
	return k
}

// of returns one rung's part of a slice that has a point for each.
func (k *kernel) of(all []float64, rung int) []float64 { return all[rung*k.dim:][:k.dim] }

func (k *kernel) Step(p *sampler.Point, t *sampler.Transition) {
	if k.prelude != nil {
		k.prelude(p)
	}
	current, proposed := &k.current, &k.proposed
	hasGradient := len(current.gradient) > 0
	sampler.Copy(current.x, p.X)
	current.logDensity[0] = p.LogDensity
	if hasGradient {
		sampler.Copy(current.gradient, p.Gradient)
	}

	k.refresh()
	k.mover.propose(k, t)
	for i, beta := range k.ladder.Beta {
		k.logRatio[i] = beta*(proposed.logDensity[i]-current.logDensity[i]) + k.correction[i]
		k.accepted[i] = sampler.Accept(k.rng, k.logRatio[i])
		if k.accepted[i] {
			k.ladder.Acceptance[i]++
			current.logDensity[i] = proposed.logDensity[i]
			sampler.Copy(k.of(current.x, i), k.of(proposed.x, i))
			if hasGradient {
				sampler.Copy(k.of(current.gradient, i), k.of(proposed.gradient, i))
			}
		} else if k.alpha != 0 || k.hotMomentum {
			// It is the refreshed momentum that is negated. Negating the one from before the
			// refreshment would not leave the target invariant.
			momentum := k.of(k.momentum, i)
			for j, v := range k.of(k.launch, i) {
				momentum[j] = -v
			}
		}
	}
	t.Acceptance = 0
	if k.accepted[0] {
		t.Acceptance = 1
	}
	if k.batch != nil {
		k.swap()
	}

	sampler.Copy(p.X, k.of(current.x, 0))
	p.LogDensity = current.logDensity[0]
	if hasGradient {
		sampler.Copy(p.Gradient, k.of(current.gradient, 0))
	}
}

// refresh mixes the carried momentum with noise, which keeps it standard normal (Horowitz 1991).
func (k *kernel) refresh() {
	k.rng.Normals(k.launch)
	if k.alpha != 0 {
		for i, v := range k.momentum {
			k.launch[i] = k.alpha*v + k.noise*k.launch[i]
		}
	}
}

// evaluate computes the log densities of the proposals.
func (k *kernel) evaluate() {
	if k.batch != nil {
		k.batch.LogDensities(k.proposed.x, k.proposed.logDensity)
	} else {
		k.proposed.logDensity[0] = k.evaluator.LogDensity(k.proposed.x)
	}
}

// pair begins the swaps of a sweep. It lists rungs in random pairs: every pair, or one.
func (k *kernel) pair() []int {
	order := k.order
	for i := range order {
		j := k.rng.IntN(i + 1)
		order[i] = order[j]
		order[j] = i
	}
	if !k.swapAll {
		order = order[:2]
	}
	k.ladder.BeginSwaps()
	return order
}

// swap tries to exchange the positions of each pair.
func (k *kernel) swap() {
	current := &k.current
	for order := k.pair(); len(order) >= 2; order = order[2:] {
		a, b := min(order[0], order[1]), max(order[0], order[1])
		logRatio := k.ladder.LogRatio(a, b, current.logDensity[a], current.logDensity[b])
		if k.hotMomentum {
			logRatio += k.kineticGain(a, b) + k.kineticGain(b, a)
		}
		if !k.ladder.TrySwap(k.rng, a, b, logRatio) {
			continue
		}
		current.logDensity[a], current.logDensity[b] = current.logDensity[b], current.logDensity[a]
		exchange(k.of(current.x, a), k.of(current.x, b))
		if len(current.gradient) > 0 {
			exchange(k.of(current.gradient, a), k.of(current.gradient, b))
		}
		if k.hotMomentum {
			// Drawing them afresh would not leave the target invariant, since they decided the swap.
			exchange(k.of(k.momentum, a), k.of(k.momentum, b))
			floats.Scale(k.heat(b, a), k.of(k.momentum, a))
			floats.Scale(k.heat(a, b), k.of(k.momentum, b))
		} else if k.alpha != 0 {
			k.rng.Normals(k.of(k.momentum, a))
			k.rng.Normals(k.of(k.momentum, b))
		}
	}
}

// heat turns a hot momentum from the standard units of one rung into those of another.
func (k *kernel) heat(from, to int) float64 { return k.ladder.Temperatures[from] * k.ladder.Beta[to] }

// kineticGain is what the log density of one rung's hot momentum gains by going to another.
func (k *kernel) kineticGain(from, to int) float64 {
	heat, momentum := k.heat(from, to), k.of(k.momentum, from)
	return (1 - heat*heat) * floats.Dot(momentum, momentum) / 2
}

func exchange(a, b []float64) {
	for i := range a {
		a[i], b[i] = b[i], a[i]
	}
}

func (k *kernel) Tune(p *sampler.Point, _ *sampler.Transition) {
	k.warmed++
	if k.tuner != nil {
		copy(k.current.x, p.X)
		k.current.logDensity[0] = p.LogDensity
		k.tuner.tune(k, k.warmed)
	}
	if k.warmed == k.warmup {
		k.tuner = nil
		k.ladder.Forget()
	}
}

func (k *kernel) State(s *sampler.State) {
	if k.alpha != 0 {
		s.Floats(k.momentum)
	}
	if k.batch != nil {
		s.Floats(k.current.x, k.current.logDensity, k.current.gradient)
		k.ladder.State(s)
	}
	k.mover.State(s)
}

func (k *kernel) Inspect(d *sampler.Detail) {
	d.Rungs = d.Rungs[:0]
	for i, temperature := range k.ladder.Temperatures {
		rung := sampler.Rung{Temperature: temperature, X: k.of(k.current.x, i), Proposal: k.of(k.proposed.x, i), Accepted: k.accepted[i]}
		if k.launch != nil {
			rung.Momentum = k.of(k.launch, i)
		}
		if i == 0 {
			d.Proposal, d.Accepted, d.Momentum = rung.Proposal, rung.Accepted, rung.Momentum
		}
		if k.batch != nil {
			d.Rungs, d.Swaps = append(d.Rungs, rung), k.ladder.Swaps
		}
	}
}

func (k *kernel) Report(r *sampler.Report) {
	k.mover.Report(r)
	if k.batch != nil {
		k.ladder.Report(r)
	}
}
