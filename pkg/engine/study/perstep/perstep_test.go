package perstep_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/study/perstep"
)

func TestPerStepDescribesTheDrawsOfAPlainRun(t *testing.T) {
	// So many chains take several rounds.
	const chains, draws, burnIn = 3000, 200, 7
	common := fmt.Sprintf(`%s, %s, "start": {"theta": 0.05}, "keep": {"start": true}, "thin": 2, "derived": {"odds": "theta / (1 - theta)"},
		"chains": %d, "draws": %d`, Binomial, UntunedWalk, chains, draws)
	plain := Column(t, Run(t, common), engine.KindDraws, "odds")
	for settings, response := range map[string]func(chain []float64, step int) float64{
		`{}`: func(chain []float64, step int) float64 { return chain[step] },
		fmt.Sprintf(`{"response": "mean", "burn_in": %d}`, burnIn): func(chain []float64, step int) float64 {
			return stat.Mean(chain[burnIn:step+1], nil)
		},
	} {
		out := RunPlan(t, Prepare(t, common, `"per_step": `+settings), 3)
		if out.Result.Converged || len(out.Warnings) > 0 || len(out.Draws) > 0 {
			t.Errorf("converged is %t, with the warnings %v and the draws %v", out.Result.Converged, out.Warnings, out.Draws)
		}
		got := perstep.Report.Of(out.Result.Reports)["odds"]
		if early := got.Mean[burnIn-1]; math.IsNaN(early) != (settings != `{}`) {
			t.Errorf("%s: the mean within the burn-in is %v", settings, early)
		}
		for _, step := range []int{burnIn, 50, draws - 1} {
			var across []float64
			for _, chain := range plain {
				across = append(across, response(chain, step))
			}
			s := diagnostics.Summarize([][]float64{across})
			for i, want := range []diagnostics.Stat{s.Mean, s.SD, s.Quantiles.Q025, s.Quantiles.Q25, s.Median, s.Quantiles.Q75, s.Quantiles.Q975} {
				Within(t, fmt.Sprint(settings, " figure ", i, " of step ", step), (*got.Lists()[i])[step], float64(want), 1e-12)
			}
		}
	}
}

func TestPerStepHoldsNoDraws(t *testing.T) {
	const chains, draws = 20_000, 20_000
	plan := Prepare(t, StandardNormal, UntunedWalk, fmt.Sprintf(`"per_step": {}, "chains": %d, "draws": %d`, chains, draws))
	if plan.Cost().Memory > 8*chains*draws/20 {
		t.Errorf("it needs %g bytes", plan.Cost().Memory)
	}
	if out := Run(t, StandardNormal, UntunedWalk, `"per_step": {}, "draws": 5`); WarningOf(out, "not_diagnosed") == "" || out.Result.Converged {
		t.Errorf("after a warm-up the warnings are %v", out.Warnings)
	}
}

// One cell compiles the output that they share, and the others poll while they wait for it.
func TestCellsWaitForAnOutputThatIsBeingCompiled(t *testing.T) {
	program := Stan(`parameters { real x; } model { x ~ normal(0, 1); }
		generated quantities { real s = 0; for (i in 1:50000) s += sin(i * x); }`)
	plan := Prepare(t, program, `"sampler": {"name": "mh", "proposal_sd": 1}, "warmup": 0, "draws": 2`,
		`"per_step": {}, "sweep": {"replicates": 4}`)
	if warning := WarningOf(RunPlan(t, plan, 4), "failed_cells"); warning != "" {
		t.Error(warning)
	}
}
