package engine_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/chainmill/chainmill/pkg/engine"
)

// answer is what is known of an example's result.
type answer struct {
	Source         string
	Means, SDs     map[string]float64
	AcceptanceRate *float64 `json:"acceptance_rate"`
	MaxRHat        *float64 `json:"max_rhat"`
	Converged      *bool
	Warnings       []string
	// StepMeans is the mean across chains of the draw at a step, counted from 1, good to StepError.
	StepMeans       map[string]map[int]float64 `json:"step_means"`
	StepError       float64                    `json:"step_error"`
	Bound, Evidence *float64
	RejectedShare   *float64 `json:"rejected_share"`
	Optimum         map[string]float64
}

func TestExamplesGiveTheirKnownAnswers(t *testing.T) {
	paths, _ := filepath.Glob("../../examples/requests/*.json")
	if len(paths) == 0 {
		t.Fatal("no examples")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".json"), func(t *testing.T) {
			var r engine.Request
			var want answer
			for name, into := range map[string]any{path: &r, filepath.Join("../../examples/answers", filepath.Base(path)): &want} {
				text, err := os.ReadFile(name)
				if err != nil {
					t.Fatal(err)
				}
				decode(t, string(text), into)
			}
			out, err := engine.Run(t.Context(), r)
			if err != nil {
				t.Fatal(err)
			}
			want.checkDraws(t, out)
			want.checkResult(t, out)
		})
	}
}

func (want *answer) checkDraws(t *testing.T, out *engine.Output) {
	for name, mean := range want.Means {
		wantMean(t, "mean of "+name, column(t, out, engine.KindDraws, name), identity, mean)
	}
	for name, sd := range want.SDs {
		mean := float64(summaryOf(t, out, name).Mean)
		wantMean(t, "variance of "+name, column(t, out, engine.KindDraws, name), func(x float64) float64 { return (x - mean) * (x - mean) }, sd*sd)
	}
	if want.AcceptanceRate != nil {
		wantMean(t, "acceptance", column(t, out, engine.KindSampler, "acceptance"), identity, *want.AcceptanceRate)
	}
	for name, steps := range want.StepMeans {
		chains := column(t, out, engine.KindDraws, name)
		for step, mean := range steps {
			var across []float64
			for _, chain := range chains {
				across = append(across, chain[step-1])
			}
			got, sd := stat.MeanStdDev(across, nil)
			within(t, fmt.Sprint(name, " at step ", step), got, mean, want.StepError+allowedErrors*stat.StdErr(sd, float64(len(across))))
		}
	}
}

func (want *answer) checkResult(t *testing.T, out *engine.Output) {
	result := out.Result
	if want.Converged != nil && result.Converged != *want.Converged {
		t.Errorf("converged is %t: %v", result.Converged, out.Warnings)
	}
	for _, s := range result.Summary {
		if want.MaxRHat != nil && !(float64(s.RHat) <= *want.MaxRHat) {
			t.Errorf("R-hat of %s is %v", s.Variable, s.RHat)
		}
	}
	for _, code := range want.Warnings {
		if !slices.ContainsFunc(out.Warnings, func(w engine.Warning) bool { return w.Code == code }) {
			t.Errorf("no %s among %v", code, out.Warnings)
		}
	}
	if want.Bound != nil {
		within(t, "log bound", result.Rejection.LogBound, math.Log(*want.Bound), 1e-5)
	}
	if share := want.RejectedShare; share != nil {
		within(t, "rejected share", result.Rejection.RejectedShare, *share, allowedErrors*math.Sqrt(*share*(1-*share)/float64(result.Rejection.Proposals)))
	}
	if want.Evidence != nil {
		within(t, "log evidence", result.Rejection.LogEvidence, math.Log(*want.Evidence), min(0.1, allowedErrors*float64(result.Rejection.LogEvidenceSE)))
	}
	for name, value := range want.Optimum {
		within(t, name, result.Optimum.Values[name], value, 1e-5)
	}
}
