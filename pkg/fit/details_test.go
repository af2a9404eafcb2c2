package fit_test

import (
	"testing"

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/fit"
)

func TestDiagnose(t *testing.T) {
	out := Run(t, Binomial)
	details, err := fit.Diagnose(t.Context(), out, engine.Workers(2))
	if err != nil {
		t.Fatal(err)
	}
	theta := details.Variables[0]
	Within(t, "mean of the chains' means", (theta.Mean[0]+theta.Mean[1]+theta.Mean[2]+theta.Mean[3])/4, float64(SummaryOf(t, out, "theta").Mean), 1e-12)
	Within(t, "autocorrelation at lag 0", theta.Autocorrelation[0], 1, 1e-12)
	if chain := details.Chains[3]; !(chain.EBFMI > 0.5) || chain.StepSize <= 0 {
		t.Errorf("%+v", chain)
	}
}
