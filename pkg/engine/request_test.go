package engine_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/model"
)

func TestDefaultSamplerAndScale(t *testing.T) {
	for _, c := range []struct{ fields, name, scale string }{
		{standardNormal, "exact", "natural"},
		{binomial, "nuts", "unconstrained"},
		{everyChain()["integers"], "blocks", "unconstrained"},
		{everyChain()["simulation"], "exact", "natural"},
		{binomial + `, "sampler": {"name": "mh"}`, "mh", "unconstrained"},
		{binomial + `, "sampler": {"name": "mh"}, "start": {"theta": 0}`, "mh", "natural"},
		{binomial + `, "sampler": {"name": "mh", "proposal_sd": 0.1}`, "mh", "natural"},
		{binomial + `, "sampler": {"name": "de"}`, "de", "natural"},
		{binomial + `, "sampler": {"name": "rejection", "proposals": 100}`, "rejection", "natural"},
		{binomial + `, "sampler": {"name": "optimize"}`, "optimize", "unconstrained"},
		{stan(`parameters { simplex[3] p; }`) + `, "sampler": {"name": "mh", "proposal_sd": 0.1}`, "mh", "unconstrained"},
	} {
		resolved := prepare(t, c.fields).Request()
		var got struct{ Name, Scale string }
		if err := json.Unmarshal(resolved.Sampler, &got); err != nil || got.Name != c.name || got.Scale != c.scale {
			t.Errorf("%s: got %s", c.fields, resolved.Sampler)
		}
		resolved.Data = request(t, c.fields).Data
		if _, err := engine.Prepare(t.Context(), resolved, engine.Workers(1)); err != nil {
			t.Errorf("%s: the resolved request is refused: %v", c.fields, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	const integer = `"model": {"distribution": "poisson", "params": {"lambda": 3}}`
	for _, c := range []struct{ fields, pointer, word string }{
		{binomial + `, "chains": -1`, "/chains", "negative"},
		{binomial + `, "draws": 2000000000`, "/draws", "GiB"},
		{binomial + `, "keep": {"start": true}, "warmup": 5`, "/keep/start", "warm-up"},
		{binomial + `, "keep": {"variables": ["thetta"]}`, "/keep/variables/0", "theta"},
		{binomial + `, "keep": {"proposals": true}`, "/keep/proposals", "nuts"},
		{binomial + `, "sampler": {"name": "mh"}, "keep": {"hot_chains": true}`, "/keep/hot_chains", "mh"},
		{binomial + `, "start": [{"theta": 0.2}, {"theta": 0.3}], "chains": 3`, "/start", "3 chains"},
		{binomial + `, "start": {"theta": 2}`, "/start", "bound"},
		{binomial + `, "until": {"rhat": 0.9}`, "/until/rhat", "above 1"},
		{binomial + `, "until": {"max_draws": 10}`, "/until/max_draws", "1000"},
		{binomial + `, "sampler": {"name": "exact"}`, "/sampler/name", "named distribution"},
		{standardNormal + `, "start": {"x": 0}`, "/start", "independent"},
		{stan(`parameters { real x; } model { x ~ exponential(1); }`) + `, "start": {"x": -1}`, "/start", "-1"},
		{stan(`data { int n; }`) + `, "data": {"n": 1}`, "/model", "nothing to draw"},
		{everyChain()["simulation"] + `, "sampler": {"name": "nuts"}`, "/sampler/name", "no parameters"},
		{integer + `, "sampler": {"name": "nuts"}`, "/sampler/name", "integer"},
		{binomial + `, "sampler": {"name": "de"}, "chains": 4`, "/chains", "particle"},
		{binomial + `, "sampler": {"name": "de", "groups": 1, "particles": 2}`, "/sampler/particles", "too small"},
		{binomial + `, "sampler": {"name": "de", "particles": 2, "archive": false}`, "/sampler/particles", "too small"},
		{binomial + `, "sampler": {"name": "de", "particles": 3, "snooker": 0.1}`, "/sampler/particles", "snooker"},
		{binomial + `, "sampler": {"name": "de", "gamma": "big"}`, "/sampler/gamma", "uniform"},
		{predictive + `, "sampler": {"name": "de", "blocks": [["mu"]]}`, "/sampler/blocks", "sigma"},
		{standardNormal + `, "sampler": {"name": "rejection", "proposal": {"x": "uniform(-1, 1)"}}`, "/sampler/proposal/x", "bounds"},
		{standardNormal + `, "sampler": {"name": "rejection", "proposal": {"x": "normal(x, 1)"}}`, "/sampler/proposal", "state"},
		{predictive + `, "sampler": {"name": "rejection", "proposal": {"mu": "normal(0, 3)"}}`, "/sampler/proposal", "sigma"},
		{binomial + `, "sampler": {"name": "rejection", "proposals": 10}, "draws": 10`, "/draws", "proposals"},
		{binomial + `, "sampler": {"name": "rejection"}, "warmup": 10`, "/warmup", "independent"},
		{integer + `, "sampler": {"name": "optimize", "method": "lbfgs"}`, "/sampler/method", "integer"},
	} {
		t.Run(c.pointer, func(t *testing.T) {
			_, err := engine.Prepare(t.Context(), request(t, c.fields), engine.Workers(1))
			wantRefusal(t, err, c.pointer, c.word)
		})
	}
}

func TestStartsAreSearchedFarAndNear(t *testing.T) {
	far := run(t, stan(`parameters { real x; } model { x ~ uniform(40, 60); }`), `"sampler": {"name": "mh"}`)
	wantMoments(t, far, "x", 50, 20/math.Sqrt(12))
	near := run(t, stan(`parameters { vector[30] x; } model { x ~ uniform(-0.2, 0.2); }`), `"sampler": {"name": "slice"}, "draws": 200, "warmup": 20`)
	wantMoments(t, near, "x[1]", 0, 0.4/math.Sqrt(12))

	_, err := engine.Run(t.Context(), request(t, stan("parameters { real x; }\nmodel {\n  1 ~ normal(x, -3 - x^2 * 0);\n}")))
	wantRefusal(t, err, "/model/stan", "no start", "-3")
	if fault, ok := errors.AsType[*engine.Error](err); ok && fault.Line != 3 {
		t.Errorf("line %d", fault.Line)
	}
}

func TestKeptStartAndProposalsLineUp(t *testing.T) {
	for _, scale := range []string{"natural", "unconstrained"} {
		out := run(t, predictive, `"sampler": {"name": "mh", "proposal_sd": 1, "scale": "`+scale+`"}, "start": [{"mu": 7}, {"mu": -7}],
			"draws": 200, "keep": {"start": true, "proposals": true}`)
		if mu := column(t, out, engine.KindDraws, "mu"); len(mu) != 2 || mu[0][0] != 7 || mu[1][0] != -7 || len(mu[0]) != 200 {
			t.Fatalf("mu = %v", mu)
		}
		sigma, proposed := column(t, out, engine.KindDraws, "sigma")[1], column(t, out, engine.KindProposals, "sigma")[1]
		for i, accepted := range column(t, out, engine.KindProposals, "accepted")[1] {
			if i > 0 && (accepted == 1 && sigma[i] != proposed[i] || accepted == 0 && sigma[i] != sigma[i-1]) {
				t.Fatalf("%s: draw %d is %v after proposing %v, accepted %v", scale, i, sigma[i], proposed[i], accepted)
			}
		}
	}
}

func TestKeepingMoreOrLessChangesNoDraw(t *testing.T) {
	const tempered = `"sampler": {"name": "mcrec", "temperatures": 3}, "warmup": 150, "draws": 100`
	plain := run(t, predictive, tempered)
	more := run(t, predictive, tempered, `"keep": {"warmup": true, "proposals": true, "momenta": true, "hot_chains": true, "swaps": true}`)
	wantSameDraws(t, plain, more, engine.KindDraws, engine.KindSampler)
	for kind, name := range map[engine.Kind]string{
		engine.KindProposals: "rung3.accepted", engine.KindMomenta: "rung2.mu", engine.KindHotChains: "rung3.sigma", engine.KindSwaps: "partner[2]",
	} {
		if values := column(t, more, kind, name)[3]; len(values) != 100 || slices.Min(values) == slices.Max(values) {
			t.Errorf("%s of %s: %v", name, kind, values)
		}
	}
	if n := len(column(t, more, engine.KindWarmup, "y")[0]); n != 150 {
		t.Errorf("%d warm-up draws", n)
	}

	vector := stan(`parameters { vector[3] v; real w; } model { v ~ std_normal(); w ~ std_normal(); }`) + `, "derived": {"total": "sum(v)"}, "draws": 50`
	less := run(t, vector, `"keep": {"variables": ["v[2]"]}`)
	if names := less.Draws[engine.KindDraws].Variables(); !slices.Equal(names, []string{"v[2]", "total"}) {
		t.Errorf("kept %v", names)
	}
	wantSameDraws(t, less, run(t, vector), engine.KindDraws)
}

func TestThinningKeepsEveryNthTransition(t *testing.T) {
	const walk = standardNormal + `, "sampler": {"name": "mh"}`
	all := column(t, run(t, walk, `"draws": 300`), engine.KindDraws, "x")[2]
	for i, x := range column(t, run(t, walk, `"draws": 100, "thin": 3`), engine.KindDraws, "x")[2] {
		if x != all[3*i+2] {
			t.Fatalf("draw %d differs", i)
		}
	}
}

func TestUntilDoublesTheRun(t *testing.T) {
	const walk = standardNormal + `, "sampler": {"name": "mh", "proposal_sd": 0.5}`
	out := run(t, walk, `"until": {"ess": 2000}`)
	n := out.Result.Chains[0].Draws
	if x := summaryOf(t, out, "x"); !out.Result.Converged || min(x.ESSBulk, x.ESSTail) < 2000 || n != 16000 && n != 32000 {
		t.Errorf("%d draws gave %+v", n, x)
	}
	wantSameDraws(t, out, run(t, walk, fmt.Sprint(`"draws": `, n)), engine.KindDraws)

	capped := run(t, walk, `"until": {"ess": 100000, "max_draws": 9000}`)
	if capped.Result.Converged || capped.Result.Chains[0].Draws != 9000 || warningOf(capped, "max_draws") == "" {
		t.Errorf("at the cap: %+v, %v", capped.Result.Chains[0], capped.Warnings)
	}
}

func TestWarnings(t *testing.T) {
	const walk = `"sampler": {"name": "mh", "proposal_sd": 2}`
	for _, c := range []struct {
		code, words, fields string
		converged           bool
	}{
		{"low_ess", "x (", standardNormal + `, "draws": 50`, false},
		{"low_ess", "too few", standardNormal + `, "draws": 1, "chains": 1`, false},
		{"high_rhat", "x (", farModes + `, ` + walk + `, "start": [{"x": 0}, {"x": 100}]`, false},
		{"missed_mode", "chain 2", farModes + `, ` + walk + `, "start": [{"x": 0}, {"x": 100}]`, false},
		{"missed_mode", "1.000", farModes + `, "sampler": {"name": "nuts"}, "start": {"x": 0}`, false},
		{"shared_start", "modes", binomial + `, "start": {"theta": 0.5}`, true},
		{"stuck_chain", "x never moved", standardNormal + `, "sampler": {"name": "mh", "proposal_sd": 1e12}, "start": {"x": 0}`, false},
		{"stuck_chain", "theta never moved", binomial + `, "sampler": {"name": "mh", "proposal_sd": 1}, "start": {"theta": 1000}, "draws": 10`, false},
		{"non_finite", "improper", stan(`parameters { real<lower=0> x; }`) + `, "sampler": {"name": "mh"}`, false},
		{"out_of_range", "improper", stan(`parameters { real<lower=0> x; }`) + `, "sampler": {"name": "slice"}`, false},
		{"out_of_range", "of x", stan(`parameters { real<lower=0, upper=1> x; } model { target += -log1m(x); }`) + `, "sampler": {"name": "slice"}`, false},
		{"out_of_range", "of x", stan(`parameters { real<lower=0> x; } model { target += -log(x); 1 ~ normal(0, sqrt(1 + x^2)); }`) + `, "sampler": {"name": "mh"}`, false},
		{"several_optima", "does not determine", stan(`parameters { real a; real b; } model { 1 ~ normal(a + b, 1); }`) + `, "sampler": {"name": "optimize"}`, true},
		{"optimum_not_reached", "shrink to zero", stan(`parameters { real mu; real<lower=0> tau; vector[20] x; }
			model { tau ~ std_normal(); x ~ normal(mu, tau); linspaced_vector(20, 2, 4) ~ normal(x, 3); }`) + `, "sampler": {"name": "optimize"}`, false},
		{"no_draws", "no draws", binomial + `, "sampler": {"name": "rejection", "log_bound": 50, "max_proposals": 100}`, false},
		{"zero_density_start", "chains 1, 2, 3 and 4", binomial + `, "sampler": {"name": "mh", "proposal_sd": 0.3}, "start": {"theta": 0}, "draws": 3000`, true},
		{"divergences", "diverged", stan(`parameters { real v; vector[9] x; } model { v ~ normal(0, 3); x ~ normal(0, exp(v)); }`), false},
		{"low_ebfmi", "chain", stan(`parameters { real v; vector[60] x; } model { v ~ normal(0, 1); x ~ normal(0, exp(v)); }`) + `, "chains": 1, "draws": 400`, false},
		{"max_tree_depth", "max_depth", predictive + `, "sampler": {"name": "nuts", "max_depth": 1}, "draws": 50`, false},
		{"unused_data", "extra", standardNormal + `, "data": {"extra": 1}`, true},
		{"generated_quantities_failed", "normal_rng", stan(`parameters { real x; } model { x ~ std_normal(); }
			generated quantities { real y = normal_rng(0, x + 2); }`), true},
	} {
		t.Run(c.code, func(t *testing.T) {
			out := run(t, c.fields)
			if !strings.Contains(warningOf(out, c.code), c.words) || out.Result.Converged != c.converged {
				t.Errorf("converged %t with %v", out.Result.Converged, out.Warnings)
			}
		})
	}
}

func TestWhatIsFixedByConstructionIsNoFault(t *testing.T) {
	out := run(t, stan(`parameters { cholesky_factor_corr[3] L; corr_matrix[2] C; simplex[1] one; } transformed parameters { matrix[3, 3] R = L * L'; }
		model { L ~ lkj_corr_cholesky(4); C ~ lkj_corr(2); } generated quantities { real seven = 7; }`), `"derived": {"positive": "R[2, 1] > 0"}`)
	if !out.Result.Converged || len(out.Warnings) > 0 {
		t.Error(out.Warnings)
	}
	for _, name := range []string{"L[1,2]", "R[3,3]", "seven", "C[1,1]", "one[1]"} {
		if s := summaryOf(t, out, name); s.RHat.Defined() || s.ESSBulk.Defined() {
			t.Errorf("%+v", s)
		}
	}
}

func TestSimulationPrints(t *testing.T) {
	out := run(t, stan(`transformed data { print("hello ", 3); } generated quantities { int k = poisson_rng(4); }`))
	wantMoments(t, out, "k", 4, 2)
	if out.Result.Printed != "hello 3\n" || !out.Result.Converged {
		t.Errorf("printed %q with %v", out.Result.Printed, out.Warnings)
	}
}

func TestAFatalErrorComesWithWhatWasPrinted(t *testing.T) {
	_, err := engine.Run(t.Context(), request(t, stan(`parameters { real x; }
		model { x ~ normal(0, 3); if (x > 4) { print("far out"); fatal_error("too far"); } }`)))
	wantRefusal(t, err, "/model/stan", "too far", "far out")
}

func TestDiagnose(t *testing.T) {
	out := run(t, binomial)
	details, err := engine.Diagnose(t.Context(), &out.Result, out.Draws, engine.Workers(2))
	if err != nil {
		t.Fatal(err)
	}
	theta := details.Variables[0]
	within(t, "mean of the chains' means", (theta.Mean[0]+theta.Mean[1]+theta.Mean[2]+theta.Mean[3])/4, float64(summaryOf(t, out, "theta").Mean), 1e-12)
	within(t, "autocorrelation at lag 0", theta.Autocorrelation[0], 1, 1e-12)
	if chain := details.Chains[3]; !(chain.EBFMI > 0.5) || chain.StepSize <= 0 {
		t.Errorf("%+v", chain)
	}
}

func TestEvaluateAndCheck(t *testing.T) {
	evaluate := func(points string) (*engine.Evaluation, error) {
		var r engine.EvaluateRequest
		decode(t, "{"+binomial+", "+points+"}", &r)
		return engine.Evaluate(t.Context(), r, engine.Workers(1))
	}
	natural, err := evaluate(`"points": [{"theta": 0.5}, {"theta": 2}]`)
	if err != nil {
		t.Fatal(err)
	}
	within(t, "log density", natural.LogDensity[0], math.Log(210.0/1024), 1e-12)
	within(t, "gradient", natural.Gradient[0][0], 4, 1e-12)
	if !math.IsInf(float64(natural.LogDensity[1]), -1) || natural.Gradient[1][0].Defined() {
		t.Errorf("outside the support: %v", natural)
	}
	unconstrained, err := evaluate(`"unconstrained": [[0]]`)
	if err != nil {
		t.Fatal(err)
	}
	within(t, "log density with the Jacobian", unconstrained.LogDensity[0], math.Log(210.0/4096), 1e-12)
	_, err = evaluate(`"unconstrained": [[0, 1]]`)
	wantRefusal(t, err, "/unconstrained/0", "2 numbers")
	_, err = evaluate(`"points": [{}]`)
	wantRefusal(t, err, "/points/0", "theta")

	checked, err := engine.Check(t.Context(), engine.CheckRequest{Model: model.Spec{Stan: "data { int n; } parameters { vector[n] v; }"}}, engine.Workers(1))
	if err != nil || checked.Data[0].Name != "n" || checked.Variables[0].Name != "v" {
		t.Errorf("%+v, %v", checked, err)
	}
}
