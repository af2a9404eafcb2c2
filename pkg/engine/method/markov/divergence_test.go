package markov_test

import (
	"fmt"
	"math"
	"testing"

	. "github.com/chainmill/chainmill/internal/enginetest"
)

func TestMeetingABoundIsNoDivergence(t *testing.T) {
	for _, name := range []string{"hmc", "rec", "mchmc", "mcrec", "nuts"} {
		fixed := fmt.Sprintf(`"sampler": {"name": %q, "step_size": 0.08}, "draws": 5000`, name)
		for _, c := range []struct {
			model    string
			mean, sd float64
		}{
			{`"model": {"distribution": "beta", "params": {"shape1": 2, "shape2": 2}}`, 0.5, math.Sqrt(0.05)},
			{`"model": {"distribution": "gamma", "params": {"shape": 3, "rate": 4}}`, 0.75, math.Sqrt(3) / 4},
		} {
			out := Run(t, c.model, fixed)
			if WantMoments(t, out, "x", c.mean, c.sd); !out.Result.Converged {
				t.Errorf("%s on %s: %v", name, c.model, out.Warnings)
			}
		}
		// A fixed step does miss mass at a pole, and in the neck of a funnel, though both lie at a bound.
		for _, model := range []string{
			`"model": {"distribution": "beta", "params": {"shape1": 0.5, "shape2": 0.5}}`,
			Stan(`parameters { real<lower=0> tau; vector[3] v; } model { tau ~ std_normal(); v ~ normal(0, tau); }`),
		} {
			if out := Run(t, model, fixed); WarningOf(out, "divergences") == "" {
				t.Errorf("%s on %s: %v", name, model, out.Warnings)
			}
		}
	}
}

func TestATrajectoryThatOverflowsDiverges(t *testing.T) {
	out := Run(t, Stan(`parameters { real x; } model { target += -x^4; }`), `"sampler": {"name": "hmc", "step_size": 0.7, "steps": 50}`)
	if WarningOf(out, "divergences") == "" {
		t.Error(out.Warnings)
	}
}

func TestTunedTrajectoriesSurviveASteepTail(t *testing.T) {
	for _, name := range []string{"hmc", "rec", "mchmc", "mcrec"} {
		out := Run(t, `"model": {"distribution": "gamma", "params": {"shape": 3, "rate": 2}}, "sampler": {"name": "`+name+`"}`)
		if WantMoments(t, out, "x", 1.5, math.Sqrt(0.75)); !out.Result.Converged {
			t.Errorf("%s: %v", name, out.Warnings)
		}
	}
}
