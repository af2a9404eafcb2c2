// Package ladder is what the tempered samplers share: the swap rule and its tallies.
package ladder

import (
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

// MostRungs bounds the size of a ladder.
const MostRungs = 256

// Check refuses a number of temperatures that is not a ladder, or is too large a one.
func Check(temperatures int) error {
	if temperatures < 2 || temperatures > MostRungs {
		return sampler.Errorf("/temperatures", "temperatures is the number of rungs, from 2 to %d, not %d", MostRungs, temperatures)
	}
	return nil
}

// Ladder is a set of temperatures, the cold one first, with a record of what happened on each.
type Ladder struct {
	Temperatures []float64
	Beta         []float64      // their inverses
	Acceptance   []float64      // summed over sweeps, by the caller
	Swaps        []sampler.Swap // of the last sweep

	sweeps          int
	tried, accepted []float64
}

// New returns a ladder with its own copy of the temperatures.
func New(temperatures []float64) *Ladder {
	n := len(temperatures)
	l := &Ladder{
		Temperatures: make([]float64, n), Beta: make([]float64, n), Acceptance: make([]float64, n),
		Swaps: make([]sampler.Swap, 0, n/2), tried: make([]float64, n), accepted: make([]float64, n),
	}
	for i, t := range temperatures {
		l.Set(i, t)
	}
	return l
}

// Set changes the temperature of a rung.
func (l *Ladder) Set(rung int, temperature float64) {
	l.Temperatures[rung], l.Beta[rung] = temperature, 1/temperature
}

// BeginSwaps counts a sweep.
func (l *Ladder) BeginSwaps() {
	l.sweeps++
	l.Swaps = l.Swaps[:0]
}

// LogRatio is the log acceptance ratio of a swap, from the untempered log densities.
func (l *Ladder) LogRatio(colder, hotter int, atColder, atHotter float64) float64 {
	return (l.Beta[colder] - l.Beta[hotter]) * (atHotter - atColder)
}

// TrySwap decides and records whether two rungs exchange positions.
func (l *Ladder) TrySwap(rng *random.Rand, colder, hotter int, logRatio float64) bool {
	accepted := sampler.Accept(rng, logRatio)
	l.Swaps = append(l.Swaps, sampler.Swap{Colder: colder, Hotter: hotter, Accepted: accepted})
	l.tried[colder]++
	l.tried[hotter]++
	count := 0 // a form that compiles without a branch
	if accepted {
		count = 1
	}
	l.accepted[colder] += float64(count)
	l.accepted[hotter] += float64(count)
	return accepted
}

// Forget clears the tallies, at the end of warm-up.
func (l *Ladder) Forget() {
	l.sweeps = 0
	clear(l.Acceptance)
	clear(l.tried)
	clear(l.accepted)
}

// State lists the temperatures and tallies.
func (l *Ladder) State(s *sampler.State) {
	s.Floats(l.Temperatures, l.Beta, l.Acceptance, l.tried, l.accepted)
	s.Int(&l.sweeps)
}

// Report adds the tallies to r.
func (l *Ladder) Report(r *sampler.Report) {
	var tried, accepted float64
	r.Rungs = make([]sampler.RungReport, len(l.Beta))
	for i, temperature := range l.Temperatures {
		r.Rungs[i] = sampler.RungReport{
			Temperature:    temperature,
			AcceptanceRate: l.Acceptance[i] / float64(max(l.sweeps, 1)),
			SwapRate:       l.accepted[i] / max(l.tried[i], 1),
		}
		tried += l.tried[i]
		accepted += l.accepted[i]
	}
	if tried > 0 {
		r.SwapAttempts, r.SwapRate = int(tried)/2, new(accepted/tried)
	}
}
