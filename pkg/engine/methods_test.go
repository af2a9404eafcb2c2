package engine_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine"
)

func TestEvolutionDrawsFromItsTarget(t *testing.T) {
	// x[2] is correlated with x[1], and s is skewed and bounded.
	target := stan(`parameters { vector[3] x; real<lower=0> s; }
		model { x[1] ~ normal(5, 1); x[2] ~ normal(2 * x[1], 1); x[3] ~ normal(0, 0.1); s ~ gamma(3, 2); }`)
	for name, settings := range map[string]string{
		"defaults":        `"groups": 4`,
		"snooker":         `"snooker": 0.9`,
		"archive":         `"particles": 2`,
		"archive snooker": `"particles": 3, "snooker": 0.9`,
		"recombination":   `"recombination": 0.4, "gamma": "scaled"`,
		"blocks":          `"blocks": [["x"], ["s"]], "snooker": 0.5, "gamma": 0.8`,
		"pull":            `"pull": true, "groups": 1, "particles": 12`,
		"mutation":        `"mutation_probability": 0.8, "mutation_sd": 0.2`,
		"unconstrained":   `"scale": "unconstrained"`,
	} {
		t.Run(name, func(t *testing.T) {
			out := run(t, target, `"sampler": {"name": "de", `+settings+`}, "draws": 3000, "thin": 3`)
			wantMoments(t, out, "x[2]", 10, math.Sqrt(5))
			wantMoments(t, out, "x[3]", 0, 0.1)
			wantMoments(t, out, "s", 1.5, math.Sqrt(0.75))
		})
	}
}

// An archive that went on changing would shrink this variance to about 0.6.
func TestEvolutionFromAFrozenArchiveInTenDimensions(t *testing.T) {
	out := run(t, stan(`parameters { vector[10] x; } model { x ~ std_normal(); }`),
		`"sampler": {"name": "de", "groups": 1, "particles": 3}, "draws": 20000, "derived": {"spread": "dot_self(x) / 10"}`)
	wantMoments(t, out, "spread", 1, math.Sqrt(0.2))
}

func TestEvolutionOnIntegers(t *testing.T) {
	wantMoments(t, run(t, `"model": {"distribution": "poisson", "params": {"lambda": 3}}, "sampler": {"name": "de"}, "draws": 5000`), "x", 3, math.Sqrt(3))
}

func TestEvolutionRescuesAStraggler(t *testing.T) {
	const trap = `"model": {"parameters": [{"name": "x"}], "log_density": "log_sum_exp(-0.5 * x^2, -100 - 0.5 * (x - 1000)^2)"},
		"start": [{"x": 0}, {"x": 1}, {"x": -1}, {"x": 1000}]`
	const group = `"name": "de", "groups": 1, "particles": 4, "gamma": 0.7`
	if left := summaryOf(t, run(t, trap, `"sampler": {`+group+`, "rescue": false}`), "x"); left.Mean < 200 {
		t.Fatalf("the straggler found its own way: %+v", left)
	}
	wantMoments(t, run(t, trap, `"sampler": {`+group+`}`), "x", 0, 1)
}

func TestRejectionRaisesABoundThatIsTooLow(t *testing.T) {
	// Most chains accept a few draws in the tails before a proposal passes the low bound.
	fields := binomial + `, "sampler": {"name": "rejection", "log_bound": -3}, "draws": 10, "chains": 2000, "keep": {"proposals": true}`
	out := run(t, fields)
	wantMoments(t, out, "theta", 7.0/12, 0.136735)
	within(t, "log bound", out.Result.Rejection.LogBound, math.Log(210*math.Pow(0.6, 6)*math.Pow(0.4, 4)), 1e-5)
	within(t, "log evidence", out.Result.Rejection.LogEvidence, -math.Log(11), allowedErrors*float64(out.Result.Rejection.LogEvidenceSE))
	if warningOf(out, "bound_raised") == "" {
		t.Error(out.Warnings)
	}
	var accepted []float64
	flags := column(t, out, engine.KindProposals, "accepted")[7]
	for i, x := range column(t, out, engine.KindProposals, "theta")[7] {
		if flags[i] == 1 {
			accepted = append(accepted, x)
		}
	}
	if !slices.Equal(accepted, column(t, out, engine.KindDraws, "theta")[7]) {
		t.Error("the accepted proposals are not the draws")
	}
	wantSameDraws(t, out, runPlan(t, prepare(t, fields), 1), engine.KindDraws, engine.KindProposals)
}

func TestRejectionFailsOnAnUnboundedRatio(t *testing.T) {
	for _, fields := range []string{
		`"model": {"distribution": "cauchy", "params": {"location": 0, "scale": 1}}, "sampler": {"name": "rejection", "proposal": {"x": "normal(0, 3)"}}`,
		standardNormal + `, "sampler": {"name": "rejection", "proposal": {"x": "normal(0, 0.9)"}}`,
		standardNormal + `, "sampler": {"name": "rejection", "proposal": {"x": "normal(0, 0.5)"}, "log_bound": 1}`,
		`"model": {"distribution": "beta", "params": {"shape1": 0.5, "shape2": 2}}, "sampler": {"name": "rejection", "proposal": "box"}`,
		`"model": {"distribution": "beta", "params": {"shape1": 2, "shape2": 0.8}}, "sampler": {"name": "rejection", "proposal": "box"}`,
	} {
		_, err := engine.Run(t.Context(), request(t, fields))
		wantRefusal(t, err, "/sampler/proposal", "unbounded")
	}
}

func TestRejectionEvidenceKeepsEveryConstant(t *testing.T) {
	for name, c := range map[string]struct {
		fields   string
		evidence float64
	}{
		"stan": {stan(`parameters { real<lower=0, upper=1> p; } model { 6 ~ binomial(10, p); }`) + `, "sampler": {"name": "rejection"}`, 1.0 / 11},
		"density": {`"model": {"parameters": [{"name": "x"}], "density": "exp(-x^2 / 2)"},
			"sampler": {"name": "rejection", "proposal": {"x": "cauchy(0, 1)"}}`, math.Sqrt(2 * math.Pi)},
		"integers": {`"model": {"parameters": [{"name": "n", "integer": true, "lower": 1, "upper": 4}], "density": "n"}, "sampler": {"name": "rejection"}`, 10},
		"bound at an edge": {`"model": {"distribution": "exponential", "params": {"rate": 2}},
			"sampler": {"name": "rejection", "proposal": {"x": "exponential(1)"}}`, 1},
		"itself": {standardNormal + `, "sampler": {"name": "rejection", "proposal": {"x": "normal(0, 1)"}}`, 1},
		"a needle, refined": {`"model": {"parameters": [{"name": "x", "size": 3, "lower": -50, "upper": 50}], "log_density": "normal_lpdf(x | 7, 0.01)"},
			"sampler": {"name": "rejection", "refine": true}`, 1},
	} {
		t.Run(name, func(t *testing.T) {
			out := run(t, c.fields)
			r := out.Result.Rejection
			within(t, "log evidence", r.LogEvidence, math.Log(c.evidence), min(0.1, 1e-12+allowedErrors*float64(r.LogEvidenceSE)))
			if len(out.Warnings) > 0 {
				t.Error(out.Warnings)
			}
		})
	}
}

func TestRejectionCountsItsTries(t *testing.T) {
	fixed := run(t, binomial, `"sampler": {"name": "rejection", "proposals": 1000}`)
	if n := fixed.Result.Rejection.Proposals; n != 4000 || warningOf(fixed, "proposal_budget") != "" {
		t.Errorf("%d proposals, %v", n, fixed.Warnings)
	}
	spent := run(t, binomial, `"sampler": {"name": "rejection", "max_proposals": 1000}`)
	wantSameDraws(t, fixed, spent, engine.KindDraws)
	if !strings.Contains(warningOf(spent, "proposal_budget"), "of the 4000 draws") {
		t.Error(spent.Warnings)
	}
}

func TestOptimization(t *testing.T) {
	const informed = `"model": {"parameters": [{"name": "theta", "prior": "beta(3, 3)"}], "likelihood": "k ~ binomial(10, theta)"}`
	rosenbrock := stan(`parameters { vector[6] x; } model { target += -100 * dot_self(x[2:6] - square(x[1:5])) - dot_self(1 - x[1:5]); }`)
	for _, method := range []string{"lbfgs", "evolution"} {
		for _, c := range []struct {
			name, fields, objective, variable string
			want                              float64
		}{
			{"posterior", informed + `, "data": {"k": 6}`, "posterior", "theta", 8.0 / 14},
			{"likelihood", informed + `, "data": {"k": 6}`, "likelihood", "theta", 0.6},
			{"on a bound", informed + `, "data": {"k": 0}`, "likelihood", "theta", 0},
			{"rosenbrock", rosenbrock, "posterior", "x[6]", 1},
			{"badly scaled", stan(`parameters { real a; real b; } model { a ~ normal(3, 1e-3); b ~ normal(a + 500, 10); }`), "posterior", "b", 503},
		} {
			t.Run(method+" "+c.name, func(t *testing.T) {
				out := run(t, c.fields, `"sampler": {"name": "optimize", "method": "`+method+`", "objective": "`+c.objective+`"}`)
				within(t, c.variable, out.Result.Optimum.Values[c.variable], c.want, 1e-4)
				if !out.Result.Converged {
					t.Error(out.Warnings)
				}
			})
		}
		unbounded := run(t, `"model": {"parameters": [{"name": "x"}], "log_density": "x"}, "sampler": {"name": "optimize", "method": "`+method+`"}`)
		if unbounded.Result.Converged || warningOf(unbounded, "optimum_not_reached") == "" {
			t.Errorf("%s found the top of a slope: %+v", method, unbounded.Result.Optimum)
		}
	}
	integer := run(t, `"model": {"distribution": "poisson", "params": {"lambda": 7.5}}, "sampler": {"name": "optimize"}`)
	within(t, "mode of a Poisson", integer.Result.Optimum.Values["x"], 7, 0)

	two := run(t, `"model": {"parameters": [{"name": "x"}], "log_density": "log_sum_exp(-(x + 5)^2, 1 - (x - 5)^2)"},
		"sampler": {"name": "optimize"}, "start": [{"x": -4}, {"x": 4}]`)
	if within(t, "the higher mode", two.Result.Optimum.Values["x"], 5, 1e-5); warningOf(two, "several_optima") == "" {
		t.Error(two.Warnings)
	}
}

// Differences from within a group of four would hold one to three particles in each mode for ever.
func TestEvolutionWeighsAMinorMode(t *testing.T) {
	out := run(t, stan(`parameters { real<lower=-8, upper=8> x; }
		model { target += log_mix(0.05, normal_lpdf(x | -4, 0.5), normal_lpdf(x | 4, 0.5)); }`),
		`"sampler": {"name": "de"}, "draws": 20000, "derived": {"minor": "x < 0"}`)
	wantMean(t, "share of the minor mode", column(t, out, engine.KindDraws, "minor"), identity, 0.05)
}

func TestOptimizationLeavesASaddle(t *testing.T) {
	for _, start := range []string{`{"x": 0, "y": 0}`, `{"x": 0, "y": 3}`} {
		out := run(t, stan(`parameters { real x; real y; } model { target += -square(x^2 - 4) - y^2; }`),
			`"sampler": {"name": "optimize"}, "chains": 1, "start": `+start)
		within(t, "distance from the saddle", math.Abs(float64(out.Result.Optimum.Values["x"])), 2, 1e-5)
	}
}

func TestTemperingCrossesModesWithPowerLawTails(t *testing.T) {
	out := run(t, stan(`parameters { real x; }
		model { target += log_mix(0.3, student_t_lpdf(x | 5, -1, 0.01), student_t_lpdf(x | 5, 8, 0.1)); }`),
		`"sampler": {"name": "tempering", "sampler": {"name": "slice"}}, "start": {"x": 8}, "draws": 4000, "derived": {"left": "x < 3"}`)
	wantMean(t, "share of the left mode", column(t, out, engine.KindDraws, "left"), identity, 0.3)
	for _, chain := range out.Result.Chains {
		if hottest := chain.Rungs[len(chain.Rungs)-1].Temperature; hottest > 6 {
			t.Errorf("a rung at %v has no proper density", hottest)
		}
	}
}
