package auto

import (
	"math"

	"github.com/chainmill/chainmill/pkg/engine/method"
	"github.com/chainmill/chainmill/pkg/engine/method/search"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

// workspace is one goroutine's evaluators, which count their work together.
type workspace struct {
	search.Counter         // of the posterior
	setup                  *method.Setup
	hierarchy              *model.Hierarchy // nil if the model has none
	recentred              *model.Recentred // nil until needed
	poll                   model.Poll
	evaluations, gradients int
}

func newWorkspace(poll model.Poll, s *method.Setup, target model.Target, hierarchy *model.Hierarchy) *workspace {
	w := &workspace{setup: s, hierarchy: hierarchy, poll: poll}
	w.Counter = w.count(target.NewEvaluator(poll))
	return w
}

func (w *workspace) count(e model.Evaluator) search.Counter {
	return search.Counter{Evaluator: e, Evaluations: &w.evaluations, Gradients: &w.gradients}
}

// recentre returns the posterior in the coordinates of a centring. It lasts until the next call.
func (w *workspace) recentre(centring []float64) *model.Recentred {
	if w.recentred == nil {
		w.recentred = w.hierarchy.NewRecentred(w.poll)
	}
	w.recentred.SetCentring(centring)
	return w.recentred
}

// Err returns what ended evaluation for good.
func (w *workspace) Err() error {
	if w.recentred != nil && w.recentred.Err() != nil {
		return w.recentred.Err()
	}
	return w.Counter.Err()
}

// charted is the density of the smooth coordinates on a chart, given the stepped ones.
type charted struct {
	model.Evaluator // of the smooth coordinates, before they are warped
	chart           Chart
	work            *workspace
	smooth          []int
	whole, part     []float64 // the point after recentring, and its smooth coordinates
	slopes, bends   []float64 // of the warps
}

func newCharted(work *workspace, space search.Space, chart Chart) *charted {
	c := &charted{
		Evaluator: work.Counter, chart: chart, work: work, smooth: space.Smooth,
		whole: make([]float64, len(space.Coordinates)), part: make([]float64, len(space.Smooth)),
		slopes: make([]float64, len(chart.Warps)), bends: make([]float64, len(chart.Warps)),
	}
	if chart.Centring != nil {
		c.Evaluator = work.count(work.recentre(chart.Centring))
	}
	if len(space.Stepped) > 0 {
		c.Evaluator = sampler.NewConditional(c.Evaluator, space.Smooth, c.whole)
	}
	return c
}

// density is c, or just the model's evaluator where c would add nothing to it.
func (c *charted) density() model.Evaluator {
	if len(c.chart.Warps) == 0 {
		return c.Evaluator
	}
	return c
}

// enter sets u to the place of x on the chart.
func (c *charted) enter(u, x []float64) {
	copy(c.whole, x)
	if c.chart.Centring != nil {
		c.work.recentre(c.chart.Centring).From(c.whole, x)
	}
	sampler.Gather(u, c.whole, c.smooth)
	for _, w := range c.chart.Warps {
		u[w.Index] = w.inverse(u[w.Index])
	}
}

// leave sets x to the point at u, with the stepped coordinates that last entered.
func (c *charted) leave(x, u []float64) {
	sampler.Scatter(c.whole, u, c.smooth)
	for _, w := range c.chart.Warps {
		c.whole[c.smooth[w.Index]], _, _ = w.at(u[w.Index])
	}
	copy(x, c.whole)
	if c.chart.Centring != nil {
		c.work.recentre(c.chart.Centring).To(x, c.whole)
	}
}

func (c *charted) Gradient(u, gradient []float64) float64 {
	copy(c.part, u)
	logJacobian := 0.0
	for k, w := range c.chart.Warps {
		c.part[w.Index], c.slopes[k], c.bends[k] = w.at(u[w.Index])
		logJacobian += math.Log(math.Abs(c.slopes[k]))
	}
	logDensity := c.Evaluator.Gradient(c.part, gradient) + logJacobian
	for k, w := range c.chart.Warps {
		gradient[w.Index] = gradient[w.Index]*c.slopes[k] + c.bends[k]
	}
	if !run.Finite(logDensity) {
		return math.Inf(-1)
	}
	return logDensity
}

func (c *charted) LogDensity(u []float64) float64 { return c.Gradient(u, make([]float64, len(u))) }
