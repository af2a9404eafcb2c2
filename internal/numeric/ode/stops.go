package ode

import "math"

// Error control sees the function only at the stages of a step, so a long step can pass over a short pulse
// as if it were not there. A pulse begins with a change of regime, which bisection finds however short
// it is. A step is made to end in each.

// Regimes tells how a right-hand side depends on the time, with the states held at their initial values.
type Regimes interface {
	// Regime appends to dst whole numbers that describe the function from t to t + dt. A change by one
	// alone is a single jump, and any more may hide a pulse.
	Regime(dst []float64, t, dt float64) []float64
}

const (
	// finestHalving of the whole span is the shortest pulse that is looked for.
	finestHalving = 24
	// maxLooks bounds the search in a function that changes at every point.
	maxLooks = 1 << 20
)

// stops finds the times at which steps must end.
type stops struct {
	*coupled
	times      []float64 // since T0, in order
	resolution float64
	looks      int
	// regimes holds one for each depth of the search, and then those at the start and the end.
	regimes [finestHalving + 2][]float64
}

// find returns the stops, of which the last is the last output time.
func (s *stops) find(c *coupled) []float64 {
	end := c.Times[len(c.Times)-1] - c.T0
	s.coupled, s.times, s.looks, s.resolution = c, s.times[:0], 0, math.Ldexp(end, -finestHalving)
	if c.Regimes != nil {
		s.split(0, 0, end, s.look(finestHalving, 0), s.look(finestHalving+1, end))
	}
	s.times = append(s.times, end)
	return s.times
}

func (s *stops) look(slot int, t float64) []float64 {
	s.looks++
	s.regimes[slot] = s.Regimes.Regime(s.regimes[slot][:0], s.T0+t, s.resolution)
	return s.regimes[slot]
}

// split adds the stops between two times, whose regimes are given.
func (s *stops) split(depth int, from, to float64, before, after []float64) {
	if changes(before, after) <= 1 || s.looks >= maxLooks || s.system.Poll() != nil {
		return
	}
	if depth == finestHalving {
		s.times = append(s.times, to)
		return
	}
	middle := (from + to) / 2
	between := s.look(depth, middle)
	s.split(depth+1, from, middle, before, between)
	if changes(before, between) > 0 && changes(between, after) > 0 {
		s.times = append(s.times, middle)
	}
	s.split(depth+1, middle, to, between, after)
}

// changes counts the differences between two regimes. A NaN is none.
func changes(x, y []float64) float64 {
	count := math.Abs(float64(len(x) - len(y)))
	for i := range min(len(x), len(y)) {
		if difference := math.Abs(x[i] - y[i]); difference > 0 {
			count += difference
		}
	}
	return count
}
