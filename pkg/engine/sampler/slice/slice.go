// Package slice is slice sampling by stepping out and shrinkage (Neal 2003), one element at a time.
package slice

import (
	"fmt"
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/tune"
)

const (
	defaultSteps, mostSteps = 100, 100000
	// mostShrinks ends a search in a slice that is too thin to hit. The way back would have been
	// given up as well, so staying put leaves the target invariant.
	mostShrinks = 200
)

func init() {
	sampler.Register(sampler.Definition{
		Name:        "slice",
		Description: "Slice sampling by stepping out, one element at a time, for real and integer parameters.",
		Properties: sampler.Properties(
			sampler.WidthsSchema("width", "The width of a step outwards: one number, or one for each element. Tuned if left out."),
			fmt.Sprintf(`{"max_steps": {"type": "integer", "minimum": 1, "maximum": %d, "description": "The most widths that an interval may span; %d by default."}}`,
				mostSteps, defaultSteps)),
		New: func() sampler.Settings { return &Settings{MaxSteps: defaultSteps} },
	})
}

// Settings are the settings of slice.
type Settings struct {
	Width    *sampler.Widths `json:"width,omitempty"`
	MaxSteps int             `json:"max_steps"`
}

// Traits implements sampler.Settings.
func (s Settings) Traits() sampler.Traits { return sampler.Traits{Natural: s.Width != nil} }

// Init implements sampler.Markov.
func (s Settings) Init(_ model.Poll, target model.Target) (*sampler.Sampler, error) {
	if s.MaxSteps < 1 || s.MaxSteps > mostSteps {
		return nil, sampler.Errorf("/max_steps", "max_steps must be from 1 to %d, not %d", mostSteps, s.MaxSteps)
	}
	coordinates := target.Coordinates()
	result := &sampler.Sampler{Resolved: s, Warmup: 500}
	width := slices.Repeat([]float64{2}, len(coordinates))
	var err error
	if s.Width == nil {
		result.Tunes = "/width"
	} else {
		width, err = s.Width.Expand("/width", len(coordinates))
	}
	result.NewKernel = func(setup sampler.Setup) sampler.Kernel {
		k := &kernel{setup: setup, coordinates: coordinates, maxSteps: s.MaxSteps, width: slices.Clone(width), moves: make([]float64, len(width))}
		if s.Width == nil {
			return &warmup{kernel: k}
		}
		return k
	}
	return result, err
}

type kernel struct {
	setup       sampler.Setup
	coordinates []model.Coordinate
	width       []float64
	maxSteps    int
	moves       []float64 // how far each element went in the last sweep
	rescuing    bool
}

func (k *kernel) Step(p *sampler.Point, t *sampler.Transition) {
	if k.rescuing = math.IsInf(p.LogDensity, -1); k.rescuing {
		sampler.Rescue(&k.setup, k.coordinates, k.width, k.moves, p, t)
		return
	}
	for i := range p.X {
		k.move(p, i)
	}
	t.Acceptance = 1
}

// move draws element i from its slice. An integer is spread evenly over the reals that round to it.
func (k *kernel) move(p *sampler.Point, i int) {
	rng, c, width, start := k.setup.Rand, &k.coordinates[i], k.width[i], p.X[i]
	level, from := p.LogDensity-rng.Exponential(), start
	if c.Integer {
		from += rng.Float64() - 0.5
	}
	logDensity := func(x float64) float64 {
		if c.Integer {
			x = math.Floor(x + 0.5)
		}
		if p.X[i] = x; x == start {
			return p.LogDensity
		} else if x < c.Lower || x > c.Upper {
			return math.Inf(-1)
		}
		return k.setup.Evaluator.LogDensity(p.X)
	}

	left := from - width*rng.Float64()
	right := left + width
	leftSteps := rng.IntN(k.maxSteps)
	for n := leftSteps; n > 0 && logDensity(left) > level; n-- {
		left -= width
	}
	for n := k.maxSteps - 1 - leftSteps; n > 0 && logDensity(right) > level; n-- {
		right += width
	}
	for range mostShrinks {
		to := left + (right-left)*rng.Float64()
		if value := logDensity(to); value >= level && value <= math.MaxFloat64 {
			p.LogDensity, k.moves[i] = value, math.Abs(to-from)
			return
		}
		if to < from {
			left = to
		} else {
			right = to
		}
	}
	p.X[i], k.moves[i] = start, 0
}

func (k *kernel) State(s *sampler.State) { s.Floats(k.width) }

// warmup is a kernel that sets each width from a running mean of the distances moved.
type warmup struct {
	*kernel
	done int
}

func (w *warmup) Tune(*sampler.Point, *sampler.Transition) {
	if w.rescuing {
		tune.Widen(w.width)
		return
	}
	w.done++
	// Two draws from a slice lie a third of its width apart on average; a little wider saves steps.
	const widthsPerMove = 4
	share := 1 / (1.5 + float64(w.done)/8)
	for i, move := range w.moves {
		w.width[i] = min(w.width[i]+share*(widthsPerMove*move-w.width[i]), 1e100)
	}
}
