package engine_test

import (
	"encoding/json"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine"
)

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
			var monitor engine.Monitor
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
