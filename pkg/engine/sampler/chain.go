package sampler

import (
	"errors"

	"github.com/chainmill/chainmill/pkg/engine/random"
)

// Chain is one running chain. Its fields are for reading.
type Chain struct {
	Point  Point
	Last   Transition
	Totals Totals

	worker *Worker
	kernel Kernel
	rng    *random.Rand
	warmup int // transitions of it that remain
}

// Totals counts a chain's transitions after warm-up, and its gradients from the start. A resumed
// chain goes on counting.
type Totals struct {
	Transitions int
	Acceptance  float64 // summed over the transitions
	Divergences int
	Truncations int // trajectories stopped by max_depth
	Gradients   int
}

// Record receives the draws of Run. A nil slice is not written.
type Record struct {
	Points                                    []float64 // one after another
	LogDensity, Acceptance, Divergent, Energy []float64
	// Gradients counts those of the transition that ended at each draw.
	Gradients []float64
}

// Warm takes up to n warm-up transitions, and returns how many remain. It ends with the worker's Err.
func (c *Chain) Warm(n int) (remaining int, err error) {
	before := c.worker.gradients
	tuner, tunes := c.kernel.(Tuner)
	for range min(n, c.warmup) {
		c.kernel.Step(&c.Point, &c.Last)
		if tunes {
			tuner.Tune(&c.Point, &c.Last)
		}
		c.warmup--
	}
	c.Totals.Gradients += c.worker.gradients - before
	return c.warmup, c.worker.Err()
}

// Run finishes any warm-up and then records n draws, each after thin transitions. It ends with the
// worker's Err, in which case the draws are void.
func (c *Chain) Run(n, thin int, r *Record) error {
	if _, err := c.Warm(c.warmup); err != nil {
		return err
	}
	before := c.worker.gradients
	p, t, totals := &c.Point, &c.Last, &c.Totals
	first := 0
	if strider, ok := c.kernel.(Strider); ok && n > 1 && thin == 1 && r.Divergent == nil && r.Energy == nil && r.Gradients == nil {
		first = n - 1 // the last step is an ordinary one, which can be inspected
		totals.Acceptance += strider.Stride(p, first, r)
	}
	for i := first; i < n; i++ {
		divergences, gradients := totals.Divergences, 0
		for step := range thin {
			// A long thinning interval must not outlast a cancellation.
			if step%1024 == 1023 && c.worker.Err() != nil {
				return c.worker.Err()
			}
			gradients = c.worker.gradients
			c.kernel.Step(p, t)
			totals.Acceptance += t.Acceptance
			if t.Divergent {
				totals.Divergences++
			}
			if t.Truncated {
				totals.Truncations++
			}
		}
		if r.Points != nil {
			Copy(r.Points[i*len(p.X):], p.X)
		}
		if r.LogDensity != nil {
			r.LogDensity[i] = p.LogDensity
		}
		if r.Acceptance != nil {
			r.Acceptance[i] = t.Acceptance
		}
		if r.Divergent != nil {
			r.Divergent[i] = float64(min(totals.Divergences-divergences, 1))
		}
		if r.Energy != nil {
			r.Energy[i] = t.Energy
		}
		if r.Gradients != nil {
			r.Gradients[i] = float64(c.worker.gradients - gradients)
		}
	}
	totals.Transitions += n * thin
	totals.Gradients += c.worker.gradients - before
	return c.worker.Err()
}

// Copy is the built-in copy, for a dst that is long enough, without the cost of a call for a single number.
func Copy(dst, src []float64) {
	if len(src) == 1 {
		dst[0] = src[0]
		return
	}
	copy(dst, src)
}

// Inspect shows the last transition in detail. It may be called before any, to learn which parts
// this sampler has.
func (c *Chain) Inspect(d *Detail) {
	if inspector, ok := c.kernel.(Inspector); ok {
		inspector.Inspect(d)
	}
}

// Report returns the kernel's figures for the run so far.
func (c *Chain) Report() (r Report) {
	if reporter, ok := c.kernel.(Reporter); ok {
		reporter.Report(&r)
	}
	return r
}

// Save returns all that Resume needs to go on with the same draws. Warm-up must have ended.
func (c *Chain) Save() ([]byte, error) {
	if c.warmup > 0 {
		return nil, errors.New("a chain cannot be saved during warm-up")
	}
	data, err := c.rng.MarshalBinary()
	return append(data, Save(c.state)...), err
}

func (c *Chain) state(s *State) {
	s.Version(1)
	s.Point(&c.Point)
	s.Int(&c.Totals.Transitions, &c.Totals.Divergences, &c.Totals.Truncations, &c.Totals.Gradients)
	s.Float(&c.Totals.Acceptance)
	c.kernel.State(s)
}
