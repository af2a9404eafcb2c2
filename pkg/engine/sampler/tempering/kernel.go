package tempering

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/internal/ladder"
)

// tempered is a density raised to a power.
type tempered struct {
	model.Evaluator
	beta *float64
}

func (t tempered) LogDensity(x []float64) float64 { return *t.beta * t.Evaluator.LogDensity(x) }

func (t tempered) Gradient(x, gradient []float64) float64 {
	p := sampler.Point{LogDensity: t.Evaluator.Gradient(x, gradient), Gradient: gradient}
	raise(&p, *t.beta)
	return p.LogDensity
}

// raise turns what p knows of a density into the same for a power of it.
func raise(p *sampler.Point, power float64) {
	p.LogDensity *= power
	for i := range p.Gradient {
		p.Gradient[i] *= power
	}
}

// Where a position is on a round trip, which leads from the cold rung to the hottest and back.
const (
	unseen = iota
	rising
	falling
)

type rung struct {
	sampler.Kernel
	point   *sampler.Point // tempered
	last    sampler.Transition
	journey int // of the position that is here
}

type kernel struct {
	rng        *random.Rand
	ladder     *ladder.Ladder
	rungs      []rung
	parity     int
	roundTrips int

	done, warmup int
	rejection    []float64 // between each rung and the next, summed over this round of tuning
}

func newKernel(setup sampler.Setup, inner *sampler.Sampler, temperatures []float64) *kernel {
	k := &kernel{
		rng: setup.Rand, ladder: ladder.New(temperatures), rungs: make([]rung, len(temperatures)),
		warmup: setup.Warmup, rejection: make([]float64, len(temperatures)-1),
	}
	for i := range k.rungs {
		r := &k.rungs[i]
		r.point, r.last.Energy = sampler.NewPoint(len(setup.Start.X), setup.Start.Gradient != nil), math.NaN()
		r.point.Set(setup.Start)
		raise(r.point, k.ladder.Beta[i])
		r.Kernel = inner.NewKernel(setup.With(tempered{setup.Evaluator, &k.ladder.Beta[i]}, r.point))
	}
	return k
}

func (k *kernel) Step(p *sampler.Point, t *sampler.Transition) {
	k.rungs[0].point.Set(p)
	for i := range k.rungs {
		r := &k.rungs[i]
		r.Step(r.point, &r.last)
		k.ladder.Acceptance[i] += r.last.Acceptance
	}
	k.swap()
	p.Set(k.rungs[0].point)
	*t = k.rungs[0].last
}

// swap tries the even pairs of neighbours and the odd ones by turns, which lets a position travel
// along the ladder instead of diffusing.
func (k *kernel) swap() {
	beta := k.ladder.Beta
	k.ladder.BeginSwaps()
	for i := k.parity; i+1 < len(k.rungs); i += 2 {
		if colder, hotter := &k.rungs[i], &k.rungs[i+1]; k.ladder.TrySwap(k.rng, i, i+1, k.logRatio(i)) {
			colder.point, hotter.point = hotter.point, colder.point
			colder.journey, hotter.journey = hotter.journey, colder.journey
			raise(colder.point, beta[i]/beta[i+1])
			raise(hotter.point, beta[i+1]/beta[i])
		}
	}
	k.parity = 1 - k.parity

	cold, hottest := &k.rungs[0], &k.rungs[len(k.rungs)-1]
	if cold.journey == falling {
		k.roundTrips++
	}
	cold.journey = rising
	if hottest.journey == rising {
		hottest.journey = falling
	}
}

func (k *kernel) logRatio(i int) float64 {
	temperatures := k.ladder.Temperatures
	return k.ladder.LogRatio(i, i+1, k.rungs[i].point.LogDensity*temperatures[i], k.rungs[i+1].point.LogDensity*temperatures[i+1])
}

// Tune respaces the ladder in rounds of doubling length, over the first half of warm-up. That leaves
// the second half for each rung's sampler to settle at its temperature.
func (k *kernel) Tune(*sampler.Point, *sampler.Transition) {
	for i := range k.rungs {
		r := &k.rungs[i]
		if tuner, ok := r.Kernel.(sampler.Tuner); ok {
			tuner.Tune(r.point, &r.last)
		}
	}
	for i := range k.rejection {
		k.rejection[i] += 1 - sampler.AcceptProbability(k.logRatio(i))
	}
	const shortestRound = 16
	k.done++
	for end := k.warmup / 2; end >= shortestRound; end /= 2 {
		if k.done == end {
			k.respace()
		}
	}
	if k.done == k.warmup {
		k.ladder.Forget()
		k.roundTrips = 0
	}
}

// respace moves the inner rungs to equal shares of the summed rejection, which it takes to grow
// linearly in log temperature between rungs.
func (k *kernel) respace() {
	old, total := slices.Clone(k.ladder.Temperatures), 0.0
	for i := range k.rejection {
		k.rejection[i] += 0.01 // keeps rungs apart where nothing was rejected
		total += k.rejection[i]
	}
	gap, below := 0, 0.0
	for i := 1; i < len(k.rungs)-1; i++ {
		share := total * float64(i) / float64(len(k.rejection))
		for ; below+k.rejection[gap] < share; gap++ {
			below += k.rejection[gap]
		}
		k.ladder.Set(i, old[gap]*math.Pow(old[gap+1]/old[gap], (share-below)/k.rejection[gap]))
		raise(k.rungs[i].point, old[i]*k.ladder.Beta[i])
	}
	clear(k.rejection)
}

func (k *kernel) State(s *sampler.State) {
	k.ladder.State(s)
	s.Count(&k.parity, 1)
	s.Int(&k.roundTrips)
	for i := range k.rungs {
		r := &k.rungs[i]
		s.Point(r.point)
		s.Int(&r.journey)
		r.State(s)
	}
}

func (k *kernel) Inspect(d *sampler.Detail) {
	d.Rungs, d.Swaps = d.Rungs[:0], k.ladder.Swaps
	for i := range k.rungs {
		var inner sampler.Detail
		if inspector, ok := k.rungs[i].Kernel.(sampler.Inspector); ok {
			inspector.Inspect(&inner)
		}
		d.Rungs = append(d.Rungs, sampler.Rung{
			Temperature: k.ladder.Temperatures[i], X: k.rungs[i].point.X,
			Proposal: inner.Proposal, Accepted: inner.Accepted, Momentum: inner.Momentum,
		})
	}
	d.Proposal, d.Accepted, d.Momentum = d.Rungs[0].Proposal, d.Rungs[0].Accepted, d.Rungs[0].Momentum
}

func (k *kernel) Report(r *sampler.Report) {
	if reporter, ok := k.rungs[0].Kernel.(sampler.Reporter); ok {
		reporter.Report(r)
	}
	k.ladder.Report(r)
	r.RoundTrips = new(k.roundTrips)
}
