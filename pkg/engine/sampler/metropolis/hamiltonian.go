package metropolis

import (
	"cmp"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

const mostSteps = 100000

// The standard deviation of the momentum on a hot rung.
const (
	// Unit is 1, as on the cold rung.
	Unit = "unit"
	// Temperature is the rung's temperature, as in samplr. The steps stay those of a unit mass, and only
	// the acceptance allows for the wider momentum. A swap takes the momenta along, so fewer swaps are accepted.
	Temperature = "temperature"
)

// Hamiltonian is the settings of hmc; with Alpha, of rec; and with a Ladder, of mchmc and mcrec.
type Hamiltonian struct {
	StepSize *float64 `json:"step_size,omitempty"`
	Steps    int      `json:"steps"`
	Alpha    *float64 `json:"alpha,omitempty"`
	// HotMomentum is Unit or Temperature, and is for a Ladder only.
	HotMomentum string `json:"hot_momentum,omitempty"`
	*Ladder
}

// Traits implements sampler.Settings.
func (s Hamiltonian) Traits() sampler.Traits {
	return sampler.Traits{Gradient: true, Natural: s.StepSize != nil, Companions: s.Ladder != nil}
}

// Init implements sampler.Markov.
func (s Hamiltonian) Init(_ model.Poll, target model.Target) (*sampler.Sampler, error) {
	d, err := newDesign(s.Ladder, s.Alpha)
	stepSize := *cmp.Or(s.StepSize, new(0.25))
	if err := cmp.Or(err, sampler.RequireReal(target), sampler.RequirePositive("/step_size", stepSize)); err != nil {
		return nil, err
	}
	if s.Steps < 1 || s.Steps > mostSteps {
		return nil, sampler.Errorf("/steps", "steps must be from 1 to %d, not %d", mostSteps, s.Steps)
	}
	if s.Ladder != nil {
		s.HotMomentum = cmp.Or(s.HotMomentum, Unit)
		if s.HotMomentum != Unit && s.HotMomentum != Temperature {
			return nil, sampler.Errorf("/hot_momentum", "hot_momentum is %q or %q, not %q",
				Unit, Temperature, s.HotMomentum)
		}
		d.hotMomentum = s.HotMomentum == Temperature
	}
	rungs, dim := len(d.temperatures), len(target.Coordinates())
	result := &sampler.Sampler{Resolved: s, Warmup: defaultWarmup, Floats: 16 * rungs * dim}
	if s.StepSize == nil {
		result.Tunes = "/step_size"
	}
	walls := sampler.WallsOf(target)
	result.NewKernel = func(setup sampler.Setup) sampler.Kernel {
		l := &trajectory{steps: s.Steps, tuned: s.StepSize == nil, walls: walls}
		k := d.newKernel(setup, l, true)
		l.attach(k, stepSize)
		if l.tuned && setup.Warmup > 0 {
			k.tuner = newTrajectoryTuner(l, setup.Start.Gradient, setup.Warmup)
		}
		return k
	}
	return result, nil
}
