package fit_test

import (
	"math"
	"testing"

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/fit"
)

func TestLOOMatchesExactLeaveOneOut(t *testing.T) {
	out := Run(t, Stan(`data { vector[5] y; } parameters { real mu; } model { y ~ normal(mu, 1); }
		generated quantities { vector[5] ll; for (n in 1:5) ll[n] = normal_lpdf(y[n] | mu, 1); }`),
		`"data": {"y": [0.5, 1.2, -0.1, 0.8, 1.5]}, "draws": 4000`)
	out.Result.Converged = false
	loo, err := fit.PlanLOO(out, "ll")
	if err != nil {
		t.Fatal(err)
	}
	criteria, err := loo.Run(t.Context(), engine.Workers(2))
	if err != nil {
		t.Fatal(err)
	}
	// Given the other four, an observation is normal about their mean, with a variance of 1 + 1/4.
	for i, y := range []float64{0.5, 1.2, -0.1, 0.8, 1.5} {
		residual := y - (3.9-y)/4
		exact := -(residual*residual/1.25 + math.Log(2*math.Pi*1.25)) / 2
		Within(t, "pointwise LOO", criteria.PointwiseLOO[i], exact, 0.03)
	}
	if len(criteria.Warnings) != 1 || criteria.Warnings[0].Code != "not_converged" {
		t.Errorf("the warnings are %v", criteria.Warnings)
	}
	_, err = fit.PlanLOO(out, "log_lik")
	WantRefusal(t, err, "", "log likelihood")
}

func TestCompare(t *testing.T) {
	model := func(name string, dropped []int, a, b float64) fit.Compared {
		criteria := fit.Criteria{Observations: 2, ELPDLOO: diagnostics.Stat(a + b), PointwiseLOO: []float64{a, b}}
		return fit.Compared{Job: name, Dropped: dropped, Criteria: criteria}
	}
	models := []fit.Compared{model("worse", nil, -2, -4), model("better", []int{3}, -1, -1)}
	if err := fit.Compare(models); err != nil || models[0].Job != "better" {
		t.Fatal(models, err)
	}
	Within(t, "difference", models[1].ELPDDiff, -4, 1e-12)
	Within(t, "its error", models[1].SEDiff, 2, 1e-12)
	err := fit.Compare([]fit.Compared{model("a", []int{3}, -1, -1), model("b", []int{4}, -1, -1)})
	WantRefusal(t, err, "/jobs/1", "other rows")
}
