package nuts

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/tune"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

const (
	defaultWarmup = 300

	// Until the metric has some shape, a refit gains more than a long trajectory does.
	earlyDepth, earlyTransitions = 6, 60

	// A rise in energy of nearMiss is all but unknown on a normal target, and where it is common
	// divergences follow. Such a transition counts against the step size, so the step is long on
	// easy targets and short on hard ones.
	nearMiss, nearMissPenalty = 4, 1.5
	// Near misses that remain at this acceptance are jumps in the density, which no step would cure.
	penaltyEnds = 0.96

	// On a standard normal the default acceptance gives a step of about 1.5 / dim^¼. A step under roughStep / dim^¼
	// shows a target that the metric leaves far from one, on which a higher acceptance converges more often.
	roughStep, roughAcceptance = 1.35, 0.9
)

// warmup is a kernel that decides when to adapt. It refits the metric at growing intervals to the
// later half of the draws so far, and freezes it for the last quarter, while the step size settles.
type warmup struct {
	*kernel
	evaluator model.Evaluator
	fitter    *fitter // nil once the metric is frozen
	search    tune.Scale

	cautious       bool // may raise the acceptance
	done, length   int
	finalDepth     int
	meanAcceptance float64
	nextFit        int
	stepsSinceFit  int // since the last fit of correlations
}

func newWarmup(k *kernel, setup sampler.Setup, b budget, acceptance float64) *warmup {
	w := &warmup{
		kernel: k, evaluator: setup.Evaluator, length: setup.Warmup, finalDepth: k.maxDepth,
		cautious: acceptance >= defaultAcceptance && b.form != Identity,
	}
	k.stepSize = 0.5 / math.Pow(float64(b.dim), 0.25)
	w.search = tune.NewScale(k.stepSize, acceptance)
	if b.form != Identity {
		w.fitter = newFitter(b, setup, min(b.window(), setup.Warmup/2+fewestDraws))
		k.maxDepth = min(k.maxDepth, earlyDepth)
	}
	return w
}

func (w *warmup) Step(p *sampler.Point, t *sampler.Transition) {
	if w.done == 0 && w.fitter != nil {
		w.climb(p)
		for i, g := range p.Gradient {
			w.Metric.Scale[i] = tune.FirstScale(g)
		}
	}
	w.kernel.Step(p, t)
}

// climb takes gradient steps from a start that lies far down a cliff, where the scales say nothing
// of the posterior's and a chain can spend its whole warm-up. It stops once a step would gain less
// than the log density varies by in equilibrium, well short of a mode or the neck of a funnel.
func (w *warmup) climb(p *sampler.Point) {
	q, reach := w.candidate, 1.0
	for range 100 {
		steepest := 0.0
		for _, g := range p.Gradient {
			steepest = max(steepest, math.Abs(g))
		}
		rate := reach / steepest
		if gain := rate * vec.DotProduct(p.Gradient, p.Gradient); !(gain > 2*float64(10+len(p.X))) {
			return
		}
		vec.AddScaled(q.X, p.X, rate, p.Gradient)
		if q.Evaluate(w.evaluator); q.LogDensity > p.LogDensity && finite(q.Gradient) {
			p.Set(q)
			reach = min(2*reach, 1)
		} else {
			reach /= 4
		}
	}
}

func finite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}

func (w *warmup) Tune(p *sampler.Point, t *sampler.Transition) {
	w.done++
	w.meanAcceptance += (t.Acceptance - w.meanAcceptance) / 20
	statistic := t.Acceptance
	if w.worstError > nearMiss && w.done > w.length/2 && w.meanAcceptance < penaltyEnds {
		statistic -= nearMissPenalty
	}
	w.search.Update(statistic)
	if w.stepSize = w.search.Value(); w.done == w.length {
		w.stepSize = w.search.Average()
	}
	if w.done >= min(earlyTransitions, w.length/5) {
		w.maxDepth = w.finalDepth
	}
	freeze := w.length - w.length/4
	if w.fitter != nil {
		w.tuneMetric(p, w.done == freeze)
	}
	if w.done == freeze {
		if w.cautious && w.search.Average()*math.Pow(float64(len(p.X)), 0.25) < roughStep {
			w.search.Raise(roughAcceptance)
		}
		w.fitter = nil
	}
	if w.done == freeze || w.done == w.length/2 {
		w.search.Forget()
	}
}

func (w *warmup) tuneMetric(p *sampler.Point, last bool) {
	f := w.fitter
	recent := max(w.done/2, fewestDraws)
	stride := max(1, recent/f.capacity)
	if w.done%stride == 0 {
		f.add(p)
	}
	w.stepsSinceFit += w.steps
	if w.done < 3 || w.done < w.nextFit && !last {
		return
	}
	n := f.settled(min(f.held(), recent))
	w.nextFit = w.done + 1 + n*stride/4
	switch k := f.budget.subspace(n); {
	case last || k > 0 && f.budget.affords(n, k, w.stepsSinceFit):
		f.fit(&w.Metric, n, k)
		w.stepsSinceFit = 0
	case !w.Metric.Correlates():
		f.fit(&w.Metric, n, 0)
	}
}
