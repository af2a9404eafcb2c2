package auto

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/method"
	"github.com/chainmill/chainmill/pkg/engine/method/search"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/nuts"
)

// Position is all that a walker carries from one transition to the next.
type Position struct {
	X    []float64
	Rand random.Rand
	// Hits counts the points of zero density that trajectories have met. Walled says if the last to be examined was a wall.
	Hits   int
	Walled bool
}

// walker moves a chain by a strategy. Each of its moves leaves the posterior invariant.
//
// With several regions, the chain's state also has a region, drawn afresh in each transition with the
// probability that the regions' shapes give it at the point (Pompe, Holmes and Łatuszyński 2020). The
// moves within a region are reversible, so they stay exact when their outcome is accepted with the ratio
// of those probabilities.
type walker struct {
	Position
	logDensity float64
	last       sampler.Transition
	sharp      int // see nuts.Refining

	work    *workspace
	space   search.Space
	regions []*Region
	atlas   *atlas // nil if there is one region
	gliders []*glider
	// confined, unless negative, is the region that the walker may not leave.
	confined int
	region   int // at the end of the last transition
	before   []float64
}

// glider moves the smooth coordinates within one region.
type glider struct {
	*charted
	kernel sampler.Kernel
	point  *sampler.Point
	// alone is set if nothing else moves the walker, and the point is the walker's own.
	alone bool
}

func (g *glider) follow(x []float64) {
	g.enter(g.point.X, x)
	g.point.Evaluate(g.density())
}

func newWalker(work *workspace, space search.Space, regions []*Region, from Position) *walker {
	from.X = slices.Clone(from.X)
	w := &walker{
		Position: from, logDensity: work.Gradient(from.X, make([]float64, len(from.X))), work: work, space: space, regions: regions,
		gliders: make([]*glider, len(regions)), confined: -1, before: make([]float64, len(from.X)),
		last: sampler.Transition{Energy: math.NaN()},
	}
	if len(regions) > 1 {
		w.atlas = newAtlas(space, regions)
	}
	return w
}

// equip gives a region its kernel, which tunes itself for warmup steps, or else has the given tuning.
func (w *walker) equip(region int, refining nuts.Refining, warmup int, tuning []byte) error {
	if len(w.space.Smooth) == 0 {
		return nil
	}
	g := &glider{charted: newCharted(w.work, w.space, w.regions[region].Chart), point: sampler.NewPoint(len(w.space.Smooth), true)}
	refining.Wary, refining.Sharp = w.regions[region].Wary, &w.sharp
	refining.IsWall = func(u []float64) bool { return w.isWall(g, u) }
	g.kernel = refining.NewKernel(sampler.Setup{Evaluator: g.density(), Rand: &w.Rand, Warmup: warmup, Start: g.point, Poll: w.work.poll})
	w.gliders[region] = g
	if g.alone = g.chart.plain() && w.atlas == nil && len(w.space.Stepped) == 0 && w.regions[region].Hops == nil; g.alone {
		g.follow(w.X)
	}
	if warmup == 0 && !sampler.Restore(tuning, g.kernel.State) {
		return method.ErrDamagedState
	}
	return nil
}

// equipAll gives each region one of its own tunings, chosen by an index.
func (w *walker) equipAll(refining nuts.Refining, index int) error {
	for k, r := range w.regions {
		if err := w.equip(k, refining, 0, r.Kernels[index%len(r.Kernels)]); err != nil {
			return err
		}
	}
	return nil
}

// isWall asks the model about the first points of zero density, and then about ever fewer: that takes the interpreter.
func (w *walker) isWall(g *glider, u []float64) bool {
	const always = 16
	if w.Hits++; w.Hits <= always || w.Hits&(w.Hits-1) == 0 || w.Hits%1024 == 0 {
		x := make([]float64, len(w.X))
		g.leave(x, u)
		w.Walled = w.work.setup.Model.IsWall(w.work.poll, x)
	}
	return w.Walled
}

// step takes one transition.
func (w *walker) step(tune bool) {
	region := max(w.confined, 0)
	if w.atlas != nil && w.confined < 0 {
		region = w.atlas.choose(&w.Rand, w.X)
	}
	w.region = region
	if g := w.gliders[region]; g != nil {
		w.glide(g, region, tune)
	}
	if len(w.space.Stepped) > 0 {
		w.sweep(region)
	}
	for _, hop := range w.regions[region].Hops {
		if tune { // a kernel is tuned within one mode
			break
		}
		copy(w.before, w.X)
		logJacobian := hop.propose(w.before, w.Rand.Bool())
		w.accept(w.before, region, region, logJacobian)
	}
	if w.atlas != nil && w.confined < 0 {
		w.jump(region)
	}
}

func (w *walker) glide(g *glider, region int, tune bool) {
	if !g.alone {
		g.follow(w.X)
	}
	if !run.Finite(g.point.LogDensity) { // the chart rounds the point off the support
		w.last.Divergent = true
		return
	}
	g.kernel.Step(g.point, &w.last)
	if tuner, tunes := g.kernel.(sampler.Tuner); tunes && tune {
		tuner.Tune(g.point, &w.last)
	}
	if g.alone {
		copy(w.X, g.point.X)
		w.logDensity = g.point.LogDensity
		return
	}
	copy(w.before, w.X)
	g.leave(w.X, g.point.X)
	logDensity := g.point.LogDensity
	if !g.chart.plain() {
		logDensity = w.work.LogDensity(w.X)
	}
	if !run.Finite(logDensity) {
		w.last.Divergent = true
	} else if w.atlas == nil || sampler.Accept(&w.Rand, w.atlas.logShare(region, w.X)-w.atlas.logShare(region, w.before)) {
		w.logDensity = logDensity
		return
	}
	copy(w.X, w.before)
}
