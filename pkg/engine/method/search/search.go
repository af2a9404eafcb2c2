package search

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/run"
)

// Peak is the top of a mode.
type Peak struct {
	X          []float64
	LogDensity float64
	// Shape and LogMass, by Laplace's approximation, are set by [Search.Weigh].
	Shape   *Shape
	LogMass float64
}

// isPole reports whether a peak is as narrow as rounding. A climb ends so in the neck of a funnel, which has no top.
func (p *Peak) isPole() bool {
	for i, scale := range p.Shape.Scale {
		if scale < 1e-11*math.Abs(p.X[i]) || scale < 1e-70 {
			return true
		}
	}
	return false
}

// shallow is the depth, in log density, of a valley that does not part two peaks.
const shallow = 0.05

// mostPeaks bounds those that are told apart. Past it the lowest are forgotten.
const mostPeaks = 200

// Search collects the distinct peaks of a density, on one goroutine.
type Search struct {
	Peaks []*Peak
	// Climbs counts those that reached a peak.
	Climbs int

	*climber
	evaluator model.Evaluator
	lastNew   int // the climb that found the latest peak
}

// New begins a search.
func New(poll model.Poll, e model.Evaluator, space Space, rng *random.Rand) (*Search, error) {
	c, err := newClimber(poll, space, rng)
	return &Search{climber: c, evaluator: e}, err
}

// From climbs from a start, and returns the peak that it reaches, or nil if it reaches none.
func (s *Search) From(start []float64) (*Peak, error) {
	found := &Peak{X: s.space.Snap(slices.Clone(start))}
	var err error
	if found.LogDensity, err = s.climb(s.evaluator, found.X); err != nil || !run.Finite(found.LogDensity) {
		return nil, err
	}
	s.Climbs++
	// A peak that has been seen has the same height, unless a climb stopped short of it.
	slices.SortStableFunc(s.Peaks, func(a, b *Peak) int {
		return cmp.Compare(floats.Distance(a.X, found.X, 1), floats.Distance(b.X, found.X, 1))
	})
	for _, known := range s.Peaks[:min(len(s.Peaks), 3)] {
		if Joined(s.evaluator, s.space, known, found, shallow) {
			if found.LogDensity > known.LogDensity+0.01 {
				*known = *found
			}
			return known, nil
		}
	}
	// A peak that is this far below another is no sign that more are worth finding.
	farBelow := found.LogDensity + 30 + 3*float64(len(start))
	if !slices.ContainsFunc(s.Peaks, func(p *Peak) bool { return p.LogDensity > farBelow }) {
		s.lastNew = s.Climbs
	}
	s.Peaks = append(s.Peaks, found)
	if len(s.Peaks) > mostPeaks {
		slices.SortStableFunc(s.Peaks, func(a, b *Peak) int { return cmp.Compare(b.LogDensity, a.LogDensity) })
		s.Peaks = s.Peaks[:mostPeaks]
	}
	return found, nil
}

// Through is From for the top that another density has above a start, such as one branch of a mixture.
func (s *Search) Through(other model.Evaluator, start []float64) error {
	x := s.space.Snap(slices.Clone(start))
	_, err := s.climb(other, x)
	if err == nil {
		_, err = s.From(x)
	}
	return err
}

// Quiet is the number of climbs since one found a new peak.
func (s *Search) Quiet() int { return s.Climbs - s.lastNew }

// Weigh gives each peak its shape and its mass, drops the poles, and sorts the rest, the heaviest first.
func (s *Search) Weigh() error {
	for _, p := range s.Peaks {
		if p.Shape == nil {
			p.Shape = Measure(s.evaluator, s.space, p.X, p.LogDensity)
			p.LogMass = p.LogDensity + p.Shape.LogVolume(s.space) + float64(len(p.X))/2*math.Log(2*math.Pi)
		}
		if err := cmp.Or(s.evaluator.Err(), s.poll()); err != nil {
			return err
		}
	}
	s.Peaks = slices.DeleteFunc(s.Peaks, (*Peak).isPole)
	slices.SortStableFunc(s.Peaks, func(a, b *Peak) int { return cmp.Compare(b.LogMass, a.LogMass) })
	return nil
}

// The kinds of start and their radii are counts with no common factor, so that a few starts try every
// radius, and a Round of them every pair.
const (
	kinds = 6
	Round = kinds * len(radii)
)

var radii = [...]float64{3, 100, 10, 2, 1000, 30, 5}

// Start returns the nth of an endless series of starts. They take turns: around the origin and around a
// known point, on narrow and wide scales; that point with a few coordinates thrown far, with signs flipped, or with
// elements exchanged; and a draw of the prior, if prior gives one. Spread is how far the draws near known lie from it.
func (s *Search) Start(n int, known, spread []float64, prior func() []float64) []float64 {
	x, rng := slices.Clone(known), s.rng
	radius := radii[n%len(radii)]
	switch n % kinds {
	case 0:
		for i := range x {
			x[i] += radius * spread[i] * rng.Normal()
		}
	case 1:
		return run.Scatter(rng, s.space.Coordinates, radius)
	case 2:
		far := run.Scatter(rng, s.space.Coordinates, radius)
		for range 1 + rng.IntN(2) {
			i := rng.IntN(len(x))
			x[i] = []float64{far[i], x[i] + 2*radius*spread[i]*rng.Normal()}[rng.IntN(2)]
		}
	case 3:
		s.eachVariable(x, func(elements []float64) {
			if rng.Bool() {
				floats.Scale(-1, elements)
			}
		})
	case 4:
		a, b := rng.Float64(), rng.Float64()
		s.eachVariable(x, func(elements []float64) {
			i, j := int(a*float64(len(elements))), int(b*float64(len(elements)))
			elements[i], elements[j] = elements[j], elements[i]
		})
		if slices.Equal(x, known) {
			return run.Scatter(rng, s.space.Coordinates, 2)
		}
	default:
		if drawn := prior(); drawn != nil {
			return drawn
		}
		for i := range x {
			x[i] += radius * max(spread[i], math.Abs(x[i])/10) * (2*rng.Float64() - 1)
		}
	}
	return x
}

func (s *Search) eachVariable(x []float64, visit func(elements []float64)) {
	first := 0
	for i, c := range s.space.Coordinates {
		if i+1 == len(x) || s.space.Coordinates[i+1].Variable != c.Variable {
			visit(x[first : i+1])
			first = i + 1
		}
	}
}
