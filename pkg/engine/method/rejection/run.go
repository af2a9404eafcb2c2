package rejection

import (
	"math"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// maxRaises is how often the bound may be raised before the ratio is taken to have none.
const maxRaises = 30

// Run is rejection sampling in progress. It goes in rounds: each chain advances until it is done
// or meets a proposal over the bound, and then Settle decides for all.
type Run struct {
	*Plan
	Chains []Chain
	// Bound is the log of the bound in use, and FirstBound what that was before it was raised.
	Bound, FirstBound float64

	rng    *random.Rand
	source source
	pilot  *pilot
	raises int
}

// Chain is one stream of proposals. Its fields are for reading.
//
// A proposal's level is its log ratio minus the log of its uniform, and it is accepted under any
// bound below that. So raising the bound from M to M' keeps each draw with probability M/M'.
type Chain struct {
	Tries int
	// Points holds the draws one after another.
	Points, LogDensities []float64
	// Tried and TriedLevels hold every proposal, if the plan keeps them.
	Tried, TriedLevels []float64

	rng    *random.Rand
	levels []float64
	bound  float64
	over   []float64 // the proposal that broke the bound
	// sum and squares add up the ratios, as shares of bound.
	sum, squares float64
}

// Begin refines the proposal and finds the bound, where the settings ask for that.
func (p *Plan) Begin(poll model.Poll, rng *random.Rand, chains int) (_ *Run, err error) {
	r := &Run{Plan: p, Chains: make([]Chain, chains), rng: rng.Split(), source: p.first}
	if p.Refine {
		if err := r.refine(poll); err != nil {
			return nil, err
		}
	}
	if p.LogBound != nil {
		r.Bound = *p.LogBound
	} else if r.Bound, err = r.findBound(poll, nil); err != nil {
		return nil, err
	}
	r.FirstBound = r.Bound
	for i := range r.Chains {
		r.Chains[i] = Chain{rng: rng.Split(), bound: r.Bound}
	}
	return r, nil
}

// Worker is one goroutine's workspace.
type Worker struct {
	run    *Run
	tries  *tries
	shares []float64
}

// NewWorker returns a workspace.
func (r *Run) NewWorker(poll model.Poll) *Worker {
	return &Worker{r, r.newTries(poll, r.source), make([]float64, batchSize)}
}

// Resting reports whether a chain has nothing more to do in this round.
func (r *Run) Resting(c *Chain) bool {
	return c.over != nil || len(c.levels) >= r.draws || c.Tries >= r.tries
}

// Advance gives a chain one batch of proposals.
func (w *Worker) Advance(c *Chain) error {
	t := w.tries
	if err := t.next(c.rng); err != nil {
		return err
	}
	for i, ratio := range t.ratios {
		w.shares[i] = ratio - c.bound
	}
	vec.ExpSlice(w.shares, w.shares)
	for i := 0; i < batchSize && !w.run.Resting(c); i++ {
		share, ratio, u := w.shares[i], t.ratios[i], c.rng.Float64()
		if ratio > c.bound {
			c.raise(ratio, t.d)
			share, c.over = 1, append(c.over, t.point(i)...)
		}
		c.Tries++
		c.sum, c.squares = c.sum+share, c.squares+share*share
		level := math.Inf(-1)
		if u < share {
			level = ratio - math.Log(u)
			c.Points, c.LogDensities, c.levels = append(c.Points, t.point(i)...), append(c.LogDensities, t.logTargets[i]), append(c.levels, level)
		}
		if w.run.keepTries {
			c.Tried, c.TriedLevels = append(c.Tried, t.point(i)...), append(c.TriedLevels, level)
		}
	}
	return nil
}

// raise drops the draws that a higher bound would have rejected.
func (c *Chain) raise(bound float64, d int) {
	shrink := math.Exp(c.bound - bound)
	c.bound, c.sum, c.squares = bound, c.sum*shrink, c.squares*shrink*shrink
	kept := 0
	for i, level := range c.levels {
		if level > bound {
			copy(c.Points[kept*d:], c.Points[i*d:][:d])
			c.LogDensities[kept], c.levels[kept] = c.LogDensities[i], level
			kept++
		}
	}
	c.Points, c.LogDensities, c.levels = c.Points[:kept*d], c.LogDensities[:kept], c.levels[:kept]
}

// Level brings every chain to the highest bound that any has met. A run that is cut short must end with it.
func (r *Run) Level() {
	for i := range r.Chains {
		r.Bound = max(r.Bound, r.Chains[i].bound)
	}
	for i := range r.Chains {
		if c := &r.Chains[i]; c.bound < r.Bound {
			c.raise(r.Bound, len(r.target.Coordinates()))
		}
	}
}

// Settle ends a round. If a proposal broke the bound, it searches from there for a new one, and
// reports that another round is needed.
func (r *Run) Settle(poll model.Poll) (again bool, err error) {
	var over [][]float64
	for i := range r.Chains {
		if c := &r.Chains[i]; c.over != nil {
			over, c.over = append(over, c.over), nil
		}
	}
	if over == nil {
		return false, nil
	}
	bound, err := r.findBound(poll, over)
	if err != nil {
		return false, err
	}
	r.Bound = max(r.Bound, bound)
	r.Level()
	if r.raises++; r.raises > maxRaises || math.IsInf(r.Bound, 1) {
		return false, sampler.Errorf("/proposal", "the ratio of target to proposal seems unbounded: proposals kept passing its bound, last near %s; "+
			"use a proposal closer to the target, or a Markov sampler", r.describe(over[0]))
	}
	return true, nil
}

// Integral returns the log of the target's integral, which is the mean ratio over all tries, and its standard error.
func (r *Run) Integral() (log, standardError float64) {
	var n, sum, squares float64
	for i := range r.Chains {
		c := &r.Chains[i]
		n, sum, squares = n+float64(c.Tries), sum+c.sum, squares+c.squares
	}
	mean := sum / n
	return r.Bound + math.Log(mean), math.Sqrt(max(0, squares/n-mean*mean)/(n-1)) / mean
}
