package markov_test

import (
	"encoding/json"
	"slices"
	"testing"

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/run"
)

func TestKeptStartAndProposalsLineUp(t *testing.T) {
	for _, scale := range []string{"natural", "unconstrained"} {
		out := Run(t, Predictive, `"sampler": {"name": "mh", "proposal_sd": 1, "scale": "`+scale+`"}, "start": [{"mu": 7}, {"mu": -7}],
			"draws": 200, "keep": {"start": true, "proposals": true}`)
		if mu := Column(t, out, engine.KindDraws, "mu"); len(mu) != 2 || mu[0][0] != 7 || mu[1][0] != -7 || len(mu[0]) != 200 {
			t.Fatalf("mu = %v", mu)
		}
		sigma, proposed := Column(t, out, engine.KindDraws, "sigma")[1], Column(t, out, run.KindProposals, "sigma")[1]
		for i, accepted := range Column(t, out, run.KindProposals, "accepted")[1] {
			if i > 0 && (accepted == 1 && sigma[i] != proposed[i] || accepted == 0 && sigma[i] != sigma[i-1]) {
				t.Fatalf("%s: draw %d is %v after proposing %v, accepted %v", scale, i, sigma[i], proposed[i], accepted)
			}
		}
	}
}

func TestKeepingMoreOrLessChangesNoDraw(t *testing.T) {
	const tempered = `"sampler": {"name": "mcrec", "temperatures": 3}, "warmup": 150, "draws": 100`
	plain := Run(t, Predictive, tempered)
	more := Run(t, Predictive, tempered, `"keep": {"warmup": true, "proposals": true, "momenta": true, "hot_chains": true, "swaps": true}`)
	WantSameDraws(t, plain, more, engine.KindDraws, run.KindSampler)
	for kind, name := range map[run.Kind]string{
		run.KindProposals: "rung3.accepted", run.KindMomenta: "rung2.mu", run.KindHotChains: "rung3.sigma", run.KindSwaps: "partner[2]",
	} {
		if values := Column(t, more, kind, name)[3]; len(values) != 100 || slices.Min(values) == slices.Max(values) {
			t.Errorf("%s of %s: %v", name, kind, values)
		}
	}
	if n := len(Column(t, more, run.KindWarmup, "y")[0]); n != 150 {
		t.Errorf("%d warm-up draws", n)
	}

	vector := Stan(`parameters { vector[3] v; real w; } model { v ~ std_normal(); w ~ std_normal(); }`) + `, "derived": {"total": "sum(v)"}, "draws": 50`
	less := Run(t, vector, `"keep": {"variables": ["v[2]"]}`)
	if names := less.Draws[engine.KindDraws].Variables(); !slices.Equal(names, []string{"v[2]", "total"}) {
		t.Errorf("kept %v", names)
	}
	WantSameDraws(t, less, Run(t, vector), engine.KindDraws)
}

func TestThinningKeepsEveryNthTransition(t *testing.T) {
	const walk = StandardNormal + `, "sampler": {"name": "mh"}`
	all := Column(t, Run(t, walk, `"draws": 300`), engine.KindDraws, "x")[2]
	for i, x := range Column(t, Run(t, walk, `"draws": 100, "thin": 3`), engine.KindDraws, "x")[2] {
		if x != all[3*i+2] {
			t.Fatalf("draw %d differs", i)
		}
	}
}

func TestTemperingCrossesModesWithPowerLawTails(t *testing.T) {
	out := Run(t, Stan(`parameters { real x; }
		model { target += log_mix(0.3, student_t_lpdf(x | 5, -1, 0.01), student_t_lpdf(x | 5, 8, 0.1)); }`),
		`"sampler": {"name": "tempering", "sampler": {"name": "slice"}}, "start": {"x": 8}, "draws": 4000, "derived": {"left": "x < 3"}`)
	WantMean(t, "share of the left mode", Column(t, out, engine.KindDraws, "left"), Identity, 0.3)
	for _, chain := range out.Result.Chains {
		if hottest := chain.Rungs[len(chain.Rungs)-1].Temperature; hottest > 6 {
			t.Errorf("a rung at %v has no proper density", hottest)
		}
	}
}

func TestAPreviewIsABoundedThinningOfTheDraws(t *testing.T) {
	const model = `"model": {"parameters": [{"name": "x", "size": 7, "prior": "normal(0, 1)"}]}, "seed": 1, `
	for name, fields := range map[string]string{
		"extended":  model + `"sampler": {"name": "mh"}, "chains": 9, "draws": 333, "until": {"ess": 1e9, "max_draws": 2500}`,
		"particles": model + `"sampler": {"name": "de"}, "warmup": 10, "draws": 900`,
		"simulated": `"model": {"stan": "generated quantities { array[7] real x = normal_rng(rep_vector(0, 7), 1); }"}, "chains": 9, "draws": 801`,
	} {
		t.Run(name, func(t *testing.T) {
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			var request engine.Request
			must(json.Unmarshal([]byte("{"+fields+"}"), &request))
			plan, err := engine.Prepare(t.Context(), request, engine.Workers(2))
			must(err)
			var monitor run.Monitor
			out, err := plan.RunMonitored(t.Context(), engine.Workers(2), &monitor)
			must(err)
			preview := monitor.Preview()
			if len(preview.Traces) != 6 || len(preview.Traces[0].Chains) != 8 || preview.First != 1 {
				t.Fatalf("%d variables and %d chains from draw %d", len(preview.Traces), len(preview.Traces[0].Chains), preview.First)
			}
			for variable, trace := range preview.Traces {
				draws, err := engine.ReadVariable(out.Draws[engine.KindDraws], variable)
				must(err)
				for chain, values := range trace.Chains {
					if len(values) > 400 || len(values) != (len(draws[chain])+preview.Thin-1)/preview.Thin {
						t.Fatalf("%d values for %d draws thinned by %d", len(values), len(draws[chain]), preview.Thin)
					}
					for i, value := range values {
						if want := draws[chain][i*preview.Thin]; float64(value) != want {
							t.Fatalf("%s, chain %d, value %d is %v, want %v", trace.Variable, chain, i, value, want)
						}
					}
				}
			}
		})
	}
}
