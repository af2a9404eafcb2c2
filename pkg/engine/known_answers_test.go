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

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/method/optimize"
	"github.com/chainmill/chainmill/pkg/engine/method/rejection"
	"github.com/chainmill/chainmill/pkg/engine/run"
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
				Decode(t, string(text), into)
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
		WantMean(t, "mean of "+name, Column(t, out, engine.KindDraws, name), Identity, mean)
	}
	for name, sd := range want.SDs {
		mean := float64(SummaryOf(t, out, name).Mean)
		WantMean(t, "variance of "+name, Column(t, out, engine.KindDraws, name), func(x float64) float64 { return (x - mean) * (x - mean) }, sd*sd)
	}
	if want.AcceptanceRate != nil {
		WantMean(t, "acceptance", Column(t, out, run.KindSampler, "acceptance"), Identity, *want.AcceptanceRate)
	}
	for name, steps := range want.StepMeans {
		chains := Column(t, out, engine.KindDraws, name)
		for step, mean := range steps {
			var across []float64
			for _, chain := range chains {
				across = append(across, chain[step-1])
			}
			got, sd := stat.MeanStdDev(across, nil)
			Within(t, fmt.Sprint(name, " at step ", step), got, mean, want.StepError+AllowedErrors*stat.StdErr(sd, float64(len(across))))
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
		Within(t, "log bound", rejection.Report.Of(result.Reports).LogBound, math.Log(*want.Bound), 1e-5)
	}
	if share := want.RejectedShare; share != nil {
		Within(t, "rejected share", rejection.Report.Of(result.Reports).RejectedShare, *share, AllowedErrors*math.Sqrt(*share*(1-*share)/float64(rejection.Report.Of(result.Reports).Proposals)))
	}
	if want.Evidence != nil {
		Within(t, "log evidence", rejection.Report.Of(result.Reports).LogEvidence, math.Log(*want.Evidence), min(0.1, AllowedErrors*float64(rejection.Report.Of(result.Reports).LogEvidenceSE)))
	}
	for name, value := range want.Optimum {
		Within(t, name, optimize.Report.Of(result.Reports).Values[name], value, 1e-5)
	}
}
