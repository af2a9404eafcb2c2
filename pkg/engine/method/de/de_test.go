package de

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// skewed is two correlated normals, an exponential and a fair die of four sides.
type skewed struct{}

var skewedCoordinates = []model.Coordinate{{Variable: "x"}, {Variable: "x"}, {Variable: "e"}, {Variable: "die", Integer: true}}

func (skewed) LogDensity(x []float64) float64 {
	if x[2] < 0 || x[3] < 0 || x[3] > 3 {
		return math.Inf(-1)
	}
	return -x[0]*x[0]/2 - (x[1]-x[0])*(x[1]-x[0])/2 - x[2]
}

func (skewed) draw(rng *random.Rand) []float64 {
	z := rng.Normal()
	return []float64{z, z + rng.Normal(), rng.Exponential(), float64(rng.IntN(4))}
}

// Populations that start from exact draws must move, and keep their distribution.
func TestSweepsLeaveTheTargetInvariant(t *testing.T) {
	const replicas, sweeps = 6000, 6
	for name, change := range map[string]func(*Settings){
		"crossover":       func(s *Settings) { s.Noise = new(0.5) },
		"snooker":         func(s *Settings) { s.Snooker = 1 },
		"archive snooker": func(s *Settings) { s.Snooker, s.Archive = 0.7, new(true) },
		"recombination":   func(s *Settings) { s.Recombination, s.Gamma = 0.3, Gamma{Fixed: 1} },
		"blocks":          func(s *Settings) { s.Blocks, s.Snooker = [][]string{{"x", "die"}, {"e"}}, 0.5 },
		"mutation":        func(s *Settings) { s.MutationProbability, s.MutationSD = 1, new(0.6) },
		"pull is over":    func(s *Settings) { s.Pull = true },
	} {
		t.Run(name, func(t *testing.T) {
			settings := Defaults()
			settings.Groups, settings.Particles, settings.Archive = 1, 6, new(false)
			change(settings)
			plan, err := NewPlan(*settings, skewedCoordinates)
			if err != nil {
				t.Fatal(err)
			}
			rng, moved := random.New(1, 0, random.Sampling), 0
			// Each is a replica's sum of a function whose expectation is 0.
			var errors [5][]float64
			for range replicas {
				population, err := plan.NewPopulation(rng, skewed{}, 0, func(int) ([]float64, error) { return skewed{}.draw(rng), nil })
				if err != nil {
					t.Fatal(err)
				}
				before := population.Particle(0).X[0]
				for range sweeps {
					population.Groups[0].Sweep(skewed{})
				}
				if population.Particle(0).X[0] != before {
					moved++
				}
				var sums [len(errors)]float64
				for _, p := range population.Groups[0].Particles {
					x := p.X
					for i, value := range [...]float64{x[0]*x[0] - 1, x[0]*x[1] - 1, x[1]*x[1] - 2, x[2] - 1, (x[3]-1.5)*(x[3]-1.5) - 1.25} {
						sums[i] += value
					}
				}
				for i, sum := range sums {
					errors[i] = append(errors[i], sum)
				}
			}
			if moved < replicas/2 {
				t.Errorf("only %d of %d replicas moved", moved, replicas)
			}
			for i, values := range errors {
				if mean, sd := stat.MeanStdDev(values, nil); math.Abs(mean) > 4.5*stat.StdErr(sd, replicas) {
					t.Errorf("moment %d is %.1f standard errors off", i, mean/stat.StdErr(sd, replicas))
				}
			}
		})
	}
}

func TestASweepDoesNotAllocate(t *testing.T) {
	settings := Defaults()
	settings.Snooker = 0.5
	plan, err := NewPlan(*settings, skewedCoordinates)
	if err != nil {
		t.Fatal(err)
	}
	rng := random.New(1, 0, random.Sampling)
	population, err := plan.NewPopulation(rng, skewed{}, 0, func(int) ([]float64, error) { return skewed{}.draw(rng), nil })
	if err != nil {
		t.Fatal(err)
	}
	if n := testing.AllocsPerRun(50, func() { population.Groups[0].Sweep(skewed{}) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
