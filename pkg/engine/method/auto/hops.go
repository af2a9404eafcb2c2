package auto

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/chainmill/chainmill/pkg/engine/method/search"
)

// Hop carries a few coordinates from where they lie in one mode to where they lie in another, and leaves the rest.
// Hops serve where the modes are too many for regions, since they are combinations of independent choices.
type Hop struct {
	Coordinates []int
	From, To    []float64 // the centres
	Stretch     []float64 // the scales there over those here
}

// findHops returns the hops between neighbouring peaks, or nil unless they join every peak to the first.
func findHops(space search.Space, peaks []*search.Peak) (hops []Hop) {
	const mostHops = 256
	differing := func(a, b *search.Peak) (coordinates []int) {
		for i, c := range space.Coordinates {
			if apart := math.Abs(a.X[i] - b.X[i]); apart > 2*(a.Shape.Scale[i]+b.Shape.Scale[i]) || c.Integer && apart > 0 {
				coordinates = append(coordinates, i)
			}
		}
		return coordinates
	}
	// Each peak is joined to the heavier one from which it differs least.
	for k, p := range peaks[1:] {
		nearest := slices.MinFunc(peaks[:k+1], func(a, b *search.Peak) int { return len(differing(a, p)) - len(differing(b, p)) })
		h := Hop{Coordinates: differing(nearest, p)}
		for _, i := range h.Coordinates {
			stretch := p.Shape.Scale[i] / nearest.Shape.Scale[i]
			if space.Coordinates[i].Integer {
				stretch = 1
			}
			h.From, h.To, h.Stretch = append(h.From, nearest.X[i]), append(h.To, p.X[i]), append(h.Stretch, stretch)
		}
		if len(h.Coordinates) > 0 && !slices.ContainsFunc(hops, h.resembles) {
			hops = append(hops, h)
		}
	}
	if len(hops) > mostHops {
		return nil
	}
	return hops
}

// resembles reports whether another hop makes nearly the same move, in either direction.
func (h Hop) resembles(other Hop) bool {
	if !slices.Equal(h.Coordinates, other.Coordinates) {
		return false
	}
	near := func(a, b []float64) bool { return floats.Distance(a, b, 2) < 0.05*floats.Distance(h.From, h.To, 2) }
	return near(h.From, other.From) && near(h.To, other.To) || near(h.From, other.To) && near(h.To, other.From)
}

// propose moves x forward or back, and returns the log of the Jacobian.
func (h Hop) propose(x []float64, back bool) (logJacobian float64) {
	for j, i := range h.Coordinates {
		from, to, stretch := h.From[j], h.To[j], h.Stretch[j]
		if back {
			from, to, stretch = to, from, 1/stretch
		}
		x[i] = to + stretch*(x[i]-from)
		logJacobian += math.Log(stretch)
	}
	return logJacobian
}
