package blocks

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

// part is a block whose sampler is ready.
type part struct {
	sampler  *sampler.Sampler
	members  []int
	gradient bool
}

// kernel neither reads nor keeps the gradient of the whole point: each block needs its own afresh.
type kernel struct {
	setup       sampler.Setup
	coordinates []model.Coordinate
	blocks      []block
	x           []float64 // the point that the blocks' densities are conditional on
	unit        []float64
}

type block struct {
	sampler.Kernel
	density *sampler.Conditional
	point   *sampler.Point
	last    sampler.Transition
}

func newKernel(setup sampler.Setup, coordinates []model.Coordinate, parts []part) *kernel {
	start, dim := setup.Start, len(coordinates)
	k := &kernel{setup: setup, coordinates: coordinates, x: slices.Clone(start.X), unit: slices.Repeat([]float64{1}, dim)}
	proposed := make([]float64, dim)
	for _, part := range parts {
		b := block{
			density: sampler.NewConditional(setup.Evaluator, part.members, k.x),
			point:   sampler.NewPoint(len(part.members), part.gradient),
		}
		b.point.LogDensity = start.LogDensity
		sampler.Gather(b.point.X, start.X, part.members)
		if part.gradient {
			sampler.Gather(b.point.Gradient, start.Gradient, part.members)
		}
		inner := setup.With(b.density, b.point)
		inner.Proposer = func(p model.Proposal) model.Proposer {
			return &conditionalProposer{setup.Proposer(p.(*restrictedProposal).Proposal), part.members, k.x, proposed}
		}
		b.Kernel = part.sampler.NewKernel(inner)
		k.blocks = append(k.blocks, b)
	}
	return k
}

func (k *kernel) Step(p *sampler.Point, t *sampler.Transition) {
	if math.IsInf(p.LogDensity, -1) {
		sampler.Rescue(&k.setup, k.coordinates, k.unit, k.x, p, t)
	}
	copy(k.x, p.X)
	t.Acceptance, t.Divergent, t.Truncated = 0, false, false
	for i := range k.blocks {
		b := &k.blocks[i]
		sampler.Gather(b.point.X, p.X, b.density.Members)
		if b.point.LogDensity = p.LogDensity; b.point.Gradient != nil {
			b.point.Evaluate(b.density)
		}
		b.Step(b.point, &b.last)
		sampler.Scatter(p.X, b.point.X, b.density.Members)
		sampler.Scatter(k.x, b.point.X, b.density.Members)
		p.LogDensity = b.point.LogDensity
		t.Acceptance += b.last.Acceptance / float64(len(k.blocks))
		t.Divergent, t.Truncated = t.Divergent || b.last.Divergent, t.Truncated || b.last.Truncated
	}
}

func (k *kernel) Tune(*sampler.Point, *sampler.Transition) {
	for i := range k.blocks {
		b := &k.blocks[i]
		if tuner, ok := b.Kernel.(sampler.Tuner); ok {
			tuner.Tune(b.point, &b.last)
		}
	}
}

func (k *kernel) State(s *sampler.State) {
	for i := range k.blocks {
		k.blocks[i].State(s)
	}
}

func (k *kernel) Report(r *sampler.Report) {
	r.Blocks = make([]sampler.Report, len(k.blocks))
	for i := range k.blocks {
		if reporter, ok := k.blocks[i].Kernel.(sampler.Reporter); ok {
			reporter.Report(&r.Blocks[i])
		}
	}
}
