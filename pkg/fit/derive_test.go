package fit_test

import (
	"testing"

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/fit"
)

func TestDerivedQuantitiesUseTheDrawsAndTheData(t *testing.T) {
	out, origin := Run(t, Binomial, `"draws": 20`), fit.Origin{Request: Request(t, Binomial)}
	derivation, err := origin.PlanDerivation(func() error { return nil }, model.Limits{},
		out.Draws[run.KindDraws], map[string]string{"expected": "N * theta"})
	if err != nil {
		t.Fatal(err)
	}
	derived, _, err := derivation.Run(t.Context(), engine.Workers(2))
	if err != nil {
		t.Fatal(err)
	}
	expected, _ := run.ReadVariable(derived, 0)
	Within(t, "the last draw", expected[3][19], 10*Column(t, out, run.KindDraws, "theta")[3][19], 1e-12)
}
