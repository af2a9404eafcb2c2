package inspect_test

import (
	"math"
	"slices"
	"testing"

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/inspect"
	"github.com/chainmill/chainmill/pkg/engine/model"
)

func TestEvaluateAndCheck(t *testing.T) {
	evaluate := func(points string) (*inspect.Evaluation, error) {
		var r inspect.EvaluateRequest
		Decode(t, "{"+Binomial+", "+points+"}", &r)
		return inspect.Evaluate(t.Context(), r, engine.Workers(1))
	}
	natural, err := evaluate(`"points": [{"theta": 0.5}, {"theta": 2}]`)
	if err != nil {
		t.Fatal(err)
	}
	Within(t, "log density", natural.LogDensity[0], math.Log(210.0/1024), 1e-12)
	Within(t, "gradient", natural.Gradient[0][0], 4, 1e-12)
	if !math.IsInf(float64(natural.LogDensity[1]), -1) || natural.Gradient[1][0].Defined() {
		t.Errorf("outside the support: %v", natural)
	}
	unconstrained, err := evaluate(`"unconstrained": [[0]]`)
	if err != nil {
		t.Fatal(err)
	}
	Within(t, "log density with the Jacobian", unconstrained.LogDensity[0], math.Log(210.0/4096), 1e-12)
	_, err = evaluate(`"unconstrained": [[0, 1]]`)
	WantRefusal(t, err, "/unconstrained/0", "2 numbers")
	_, err = evaluate(`"points": [{}]`)
	WantRefusal(t, err, "/points/0", "theta")

	checked, err := inspect.Check(t.Context(), inspect.CheckRequest{Model: model.Spec{Stan: "data { int n; } parameters { vector[n] v; }"}}, engine.Workers(1))
	if err != nil || checked.Data[0].Name != "n" || checked.Variables[0].Name != "v" {
		t.Errorf("%+v, %v", checked, err)
	}
}

func TestGrid(t *testing.T) {
	evaluate := func(fields string) (*inspect.Grid, error) {
		var r inspect.GridRequest
		Decode(t, `{"model": {"parameters": [{"name": "x", "lower": 0}, {"name": "k", "integer": true}, {"name": "c"}],
			"log_density": "c * x + 10 * k"}, `+fields+`}`, &r)
		return inspect.EvaluateGrid(t.Context(), r, engine.Workers(2))
	}
	g, err := evaluate(`"at": {"c": 2}, "axes": [{"variable": "k", "from": 0.5, "to": 2}, {"from": -1, "to": 3, "points": 3}]`)
	if none := math.Inf(-1); err != nil || !slices.Equal(g.LogDensity, []float64{none, 12, 16, none, 22, 26}) || g.Axes[1].Variable != "x" {
		t.Errorf("%+v: %v", g, err)
	}
	for fields, pointer := range map[string]string{
		`"axes": [{"from": 0, "to": 1}]`:                                               "/at",
		`"axes": [{"from": 1, "to": 0}]`:                                               "/axes/0",
		`"axes": [{"from": 0, "to": 1}, {"from": 0, "to": 1e9}]`:                       "/axes/1",
		`"at": {"x": 1}, "axes": [{"variable": "x", "from": 0, "to": 1, "points": 2}]`: "/axes/0/variable",
	} {
		_, err := evaluate(fields)
		WantRefusal(t, err, pointer)
	}
}
