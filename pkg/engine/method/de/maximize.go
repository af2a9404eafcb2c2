package de

import (
	"cmp"
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// Maximum is the best point that a search found.
type Maximum struct {
	X          []float64
	LogDensity float64
	// Settled is set if the search ended because it had stopped gaining.
	Settled bool
}

// NewSearch plans a population that takes only moves that lose nothing. A size of 0 takes its default.
func NewSearch(groups, particles int, coordinates []model.Coordinate) (*Plan, error) {
	s := Defaults()
	s.Groups, s.Particles = cmp.Or(groups, s.Groups), cmp.Or(particles, max(8, 2*len(coordinates)+2))
	s.Gamma.Rule, s.Noise, s.Recombination, s.Pull, s.Rescue, s.Archive = Uniform, new(0.0), 0.9, true, false, new(false)
	p, err := NewPlan(*s, coordinates)
	if err == nil {
		p.greedy = true
	}
	return p, err
}

// Maximize runs a plan of NewSearch for at most so many sweeps, or until the best log density has
// long gained no more than tolerance times its size. It calls poll after each sweep of a group.
func (p *Plan) Maximize(poll model.Poll, rng *random.Rand, density Density, sweeps int, tolerance float64, start func(i int) ([]float64, error)) (Maximum, error) {
	population, err := p.NewPopulation(rng, density, sweeps, start)
	if err != nil {
		return Maximum{}, err
	}
	patience := 60 + 10*len(p.coordinates)
	best, record, recordAt := population.Particle(0), math.Inf(-1), 0
	for population.Epoch() > 0 && population.swept-recordAt < patience && !math.IsInf(record, 1) {
		for i := range population.Groups {
			for range population.Epoch() {
				population.Groups[i].Sweep(density)
				if err := poll(); err != nil {
					return Maximum{}, err
				}
			}
		}
		population.Exchange()
		for i := range p.Size() {
			if particle := population.Particle(i); particle.LogDensity > best.LogDensity {
				best = particle
			}
		}
		if gain := best.LogDensity - record; gain > tolerance*(1+math.Abs(best.LogDensity)) || math.IsInf(gain, 1) {
			record, recordAt = best.LogDensity, population.swept
		}
	}
	return Maximum{slices.Clone(best.X), best.LogDensity, population.swept-recordAt >= patience}, nil
}
