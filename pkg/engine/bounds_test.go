package engine_test

import (
	"math"
	"testing"

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/inspect"
)

func TestPoleAtARoundedBound(t *testing.T) {
	logBeta := math.Log(math.Gamma(0.2) * math.Gamma(0.2) / math.Gamma(0.4))
	for model, logWeight := range map[string]float64{
		`{"distribution": "beta", "params": {"shape1": 0.2, "shape2": 0.2}}`:                          0,
		`{"distribution": "4beta", "params": {"shape1": 0.2, "shape2": 0.2, "min": 0.3, "max": 0.9}}`: 0,
		`{"parameters": [{"name": "x", "prior": "beta(0.2, 0.2)"}]}`:                                  0,
		`{"parameters": [{"name": "x", "lower": 0, "upper": 1}], "density": "(x * (1 - x))^-0.8"}`:    logBeta,
		`{"mixture": [{"weight": 1, "distribution": "beta", "params": {"shape1": 0.2, "shape2": 0.2}},
			{"weight": 1, "distribution": "beta", "params": {"shape1": 2, "shape2": 2}}]}`: -math.Ln2,
	} {
		var request inspect.EvaluateRequest
		Decode(t, `{"model": `+model+`, "unconstrained": [[37], [-37], [800]]}`, &request)
		got, err := inspect.Evaluate(t.Context(), request, engine.Workers(1))
		if err != nil {
			t.Fatal(err)
		}
		for i, u := range []float64{37, -37, 800} {
			Within(t, model, got.LogDensity[i], logWeight-logBeta-0.2*math.Abs(u), 1e-9)
			Within(t, model, got.Gradient[i][0], -math.Copysign(0.2, u), 1e-9)
		}
	}
}

// A ninth of this distribution lies where its variable rounds to 1.
func TestMetropolisDoesNotStickAtAPole(t *testing.T) {
	out := Run(t, `"model": {"distribution": "beta", "params": {"shape1": 0.04, "shape2": 0.04}}`,
		`"sampler": {"name": "mh"}`, `"draws": 10000`)
	WantMoments(t, out, "x", 0.5, math.Sqrt(0.25/1.08))
}
