package nuts

import (
	"math"

	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/tune"
)

const defaultWarmup = 500

// warmup is a kernel that decides when to adapt. The metric is refitted at growing intervals to the
// later draws so far, and is then frozen while the step size settles.
type warmup struct {
	*kernel
	fitter *fitter // nil once the metric is frozen
	search tune.Scale

	done, length int
	depthLimit   int
	nextFit      int
	credit       float64 // what the steps since the last fit of correlations have cost
}

func newWarmup(k *kernel, setup sampler.Setup, b budget, acceptance float64) *warmup {
	w := &warmup{kernel: k, length: setup.Warmup, nextFit: 3, depthLimit: k.maxDepth}
	k.maxDepth = min(k.maxDepth, int(P["earlydepth"]))
	k.stepSize = 0.5 / math.Pow(float64(b.dim), 0.25)
	w.search = tune.NewScale(k.stepSize, acceptance)
	if b.form != Identity {
		w.fitter = newFitter(b, setup, min(b.window(), setup.Warmup))
		for i, g := range setup.Start.Gradient {
			k.metric.scale[i] = 1 / math.Sqrt(max(math.Abs(g), 1))
		}
	}
	return w
}

func (w *warmup) Tune(p *sampler.Point, t *sampler.Transition) {
	w.done++
	statistic := t.Acceptance
	if w.worstError > P["tau"] && w.done > w.length/2 {
		statistic -= P["penalty"]
	}
	w.search.Update(statistic)
	w.stepSize = w.search.Value()
	if w.done >= w.length/5 {
		w.maxDepth = w.depthLimit
	}
	if w.fitter != nil {
		w.tuneMetric(p)
	}
	if w.done == w.length {
		w.stepSize = w.search.Average()
	}
}

func (w *warmup) tuneMetric(p *sampler.Point) {
	f := w.fitter
	freeze := int(P["freeze"] * float64(w.length))
	last := w.done >= freeze
	if w.done%max(1, int(P["keep"]*float64(w.done))/f.capacity) == 0 || last {
		f.add(p)
	}
	w.credit += float64(w.steps) * f.budget.leapfrog
	if w.done < w.nextFit && !last {
		return
	}
	w.nextFit = w.done + 1 + int(P["space"]*float64(w.done))
	n := min(f.held(), max(int(P["keep"]*float64(w.done)), min(w.done, 5)))
	k := f.budget.subspace(n)
	if n < 6 {
		k = 0
	}
	switch {
	case n < 3:
	case last || k > 0 && P["fitshare"]*w.credit > f.budget.fitCost(n, k):
		f.fit(&w.metric, n, k)
		w.credit = 0
	case w.metric.form() != Dense && w.metric.form() != LowRank:
		f.fit(&w.metric, n, 0)
	}
	if last {
		w.fitter = nil
		w.search.Forget()
	}
}
