package engine_test

import (
	"strings"
	"testing"
)

// With steps of one size, quick mixes at once and slow[2] does not.
var uneven = stan(`parameters { real quick; vector[2] slow; } model { quick ~ normal(0, 1); slow ~ normal(1e6, [1, 8]); }`) +
	`, "sampler": {"name": "componentwise", "proposal_sd": 2.4}, "start": {"slow": [1e6, 1e6]}`

func TestAParameterThatIsNotKeptIsStillJudged(t *testing.T) {
	for _, keep := range []string{`["quick"]`, `["quick", "slow[1]"]`} {
		out := run(t, uneven, `"keep": {"variables": `+keep+`}`)
		if warning := warningOf(out, "low_ess"); out.Result.Converged || !strings.Contains(warning, "for the unkept slow[2] (") {
			t.Errorf("keeping %s: %v", keep, out.Warnings)
		}
	}
	apart := stan(`parameters { real x; real y; } model { x ~ std_normal(); target += -square(y^2 - 9); }`)
	for _, sampler := range []string{`"start": [{"y": -3}, {"y": 3}]`,
		`"sampler": {"name": "de", "groups": 1, "gamma": 0.2, "particles": 4}, "start": [{"y": -3}, {"y": -3.1}, {"y": 3.1}, {"y": 3}]`} {
		if out := run(t, apart, sampler, `"keep": {"variables": ["x"]}`); !strings.Contains(warningOf(out, "high_rhat"), "the unkept y") {
			t.Errorf("%s: %v", sampler, out.Warnings)
		}
	}
}

func TestUntilWaitsForWhatIsNotKept(t *testing.T) {
	out := run(t, uneven, `"keep": {"variables": ["quick"]}, "until": {}`)
	if draws := out.Result.Chains[0].Draws; !out.Result.Converged || draws < 4000 {
		t.Errorf("%d draws: %v", draws, out.Warnings)
	}
}

func TestBatchMeansGiveTheEffectiveSizeOfTheDraws(t *testing.T) {
	// From 64 chains of 20 batches its relative error is sqrt(2/1280).
	const long = `"chains": 64, "draws": 10000`
	want := float64(summaryOf(t, run(t, uneven, long), "slow[2]").ESSBulk)
	plan := prepare(t, uneven, long, `"keep": {"variables": ["quick"]}`)
	got := plan.UnkeptSummaries(t, runPlan(t, plan, 2))
	within(t, "ESS", got[1].ESSBulk, want, allowedErrors*0.04*want)
}
