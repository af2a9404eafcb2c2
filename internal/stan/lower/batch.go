package lower

import (
	"cmp"
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// pointCost is what a run of one point costs beyond its program, in nominal nanoseconds.
const pointCost = 15

// Batched returns p for batches of about this many points. It puts them across the vector lanes if that is
// quicker than one after another. The program is not traced again.
func (p *Program) Batched(points int) *Program {
	first := p.first()
	if first == nil || points < 2 || !first.SavesAcross(points, pointCost) {
		return p
	}
	lanes := first.Across(points)
	if lanes == nil {
		return p
	}
	batched := *p
	batched.lanes, batched.fewest = lanes, int(lanes.Cost()/(first.Cost()+pointCost))+1
	if batched.fewest > min(points, lanes.Width()) {
		return p
	}
	p.model.workspaces.Add(int64(lanes.WorkspaceBytes()))
	return &batched
}

// first is the graph that is tried first at a point, or nil.
func (p *Program) first() *graph.Program { return cmp.Or(p.unrolled.graph, p.single.graph) }

// inLanes reports whether n points are better run across the lanes than one at a time.
func (r *Runner) inLanes(n int) bool { return r.lanes != nil && n >= r.program.fewest && r.err == nil }

// runLanes runs as many of the n points of xs as the lanes take, and returns that number.
func (r *Runner) runLanes(xs []float64, n int, streams []*random.Rand) int {
	p := r.program
	n = min(n, p.lanes.Width())
	transpose(r.lanes.In, p.lanes.Step(), xs, p.inputs, n, p.inputs)
	r.lanes.Run(n, streams)
	r.pollAfter(p.lanes.Cost())
	return n
}

// transpose is vec.Transpose, made quick for the few coordinates that small models have.
func transpose(dst []float64, dstStep int, src []float64, srcStep, rows, cols int) {
	switch {
	case rows == 0:
	case cols == 1 && srcStep == 1, rows == 1 && dstStep == 1:
		copy(dst, src[:rows*cols])
	case cols < 4:
		for j := range cols {
			column := dst[j*dstStep:][:rows]
			for i := range column {
				column[i] = src[i*srcStep+j]
			}
		}
	default:
		vec.Transpose(dst, dstStep, src, srcStep, rows, cols)
	}
}

// LogDensities is LogDensity for any number of points that lie one after another.
func (r *Runner) LogDensities(xs, logDensities, gradients []float64) {
	p, w := r.program, r.lanes
	size, slopes := p.inputs, 0
	if p.density.Gradient {
		slopes = size
	}
	start := 0
	for r.inLanes(len(logDensities) - start) {
		n := r.runLanes(xs[start*size:], len(logDensities)-start, nil)
		transpose(gradients[start*slopes:], slopes, w.Gradient, p.lanes.Step(), slopes, n)
		copy(logDensities[start:], w.Out[:n])
		for lane := unsettled(w, 0, n); lane < n; lane = unsettled(w, lane+1, n) {
			switch i := start + lane; {
			case w.Status[lane] == 1:
				logDensities[i] = r.orRejected(logDensities[i])
			case w.Status[lane] == 0 && p.unrolled.graph == nil && !p.single.inconclusive:
				logDensities[i] = math.Inf(-1)
			default:
				logDensities[i] = r.LogDensity(xs[i*size:][:size], gradients[i*slopes:][:slopes])
			}
		}
		start += n
	}
	for i := start; i < len(logDensities); i++ {
		logDensities[i] = r.LogDensity(xs[i*size:][:size], gradients[i*slopes:][:slopes])
	}
}

// unsettled returns the first of the lanes from start to end whose log density is not final, or else end.
// Inlined, it would share its registers with the rare cases.
//
//go:noinline
func unsettled(w *graph.LaneWorkspace, start, end int) int {
	status, out := w.Status[:end], w.Out[:end]
	for lane := start; lane < end; lane++ {
		if !(status[lane] > 0 && out[lane] <= math.MaxFloat64) {
			return lane
		}
	}
	return end
}

// WriteAll is Write for any number of points, each with its own stream. Points and their outputs lie one
// after another. It sets ok for each.
func (r *Runner) WriteAll(xs []float64, streams []*random.Rand, outs []float64, ok []bool) {
	p, w := r.program, r.lanes
	point := func(i int) []float64 { return xs[i*p.inputs:][:p.inputs] }
	out := func(i int) []float64 { return outs[i*p.columns:][:p.columns] }
	start := 0
	for r.inLanes(len(ok) - start) {
		n, step := r.runLanes(xs[start*p.inputs:], len(ok)-start, streams[start:]), p.lanes.Step()
		transpose(outs[start*p.columns:], p.columns, w.Out, step, p.columns, n)
		for lane, failures := range w.Out[p.columns*step:][:n] {
			i, passed := start+lane, w.Status[lane] == 1
			ok[i] = passed && failures == 0
			if !ok[i] {
				r.host.Begin()
				r.host.Env.Rand = streams[i]
				r.mend(point(i), out(i), passed)
			}
		}
		start += n
	}
	for i := start; i < len(ok); i++ {
		ok[i] = r.Write(point(i), streams[i], out(i))
	}
}
