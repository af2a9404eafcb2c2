package main

import (
	"math"
	"regexp"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/inspect"
	"github.com/chainmill/chainmill/pkg/engine/run"
)

func TestTruthsAreThoseOfTheModels(t *testing.T) {
	posteriors, err := load("posteriors", regexp.MustCompile("."))
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range posteriors {
		t.Run(p.name, func(t *testing.T) {
			for event, truth := range p.Events {
				if truth < 0.02 || truth > 0.98 {
					t.Errorf("%s has probability %v, too extreme for a normal error", event, truth)
				}
			}
			request := inspect.EvaluateRequest{Model: p.Model, Data: p.Data, Points: p.Points}
			got, err := inspect.Evaluate(t.Context(), request, engine.Workers(1))
			if err != nil {
				t.Fatal(err)
			}
			for i, want := range p.LogDensity {
				difference := float64(got.LogDensity[i]-got.LogDensity[0]) - (want - p.LogDensity[0])
				if math.IsNaN(difference) || math.Abs(difference) > 1e-6 {
					t.Errorf("the log density at point %d is off by %g", i+1, difference)
				}
			}
		})
	}
}

func TestVerdicts(t *testing.T) {
	p := posterior{Events: map[string]float64{"x > 0": 0.5}}
	for _, c := range []struct {
		name, variable string
		converged      bool
		mean, mcse     diagnostics.Stat
		want           verdict
	}{
		{"within the error of independent draws", "event_1", true, 0.544, 0.001, right},
		{"beyond it", "event_1", true, 0.454, 0.001, wrong},
		{"within the reported error", "event_1", true, 0.58, 0.02, right},
		{"never happened", "event_1", true, 0, diagnostics.Undefined(), wrong},
		{"no estimate", "x", true, 0.5, 0.01, wrong},
		{"exact but not converged", "event_1", false, 0.5, 0.01, notConverged},
	} {
		got := p.judge(engine.Result{
			Converged: c.converged,
			Chains:    []run.Totals{{Draws: 1250}, {Draws: 1250}},
			Summary:   []diagnostics.Summary{{Variable: c.variable, Mean: c.mean, MCSEMean: c.mcse}},
		})
		if got != c.want {
			t.Errorf("%s: %s, want %s", c.name, got, c.want)
		}
	}
}
