package method

import (
	"math"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/random"
)

// A first-order autoregression with correlation r has an effective size of n (1 - r) / (1 + r).
func TestBatchMeansGiveTheEffectiveSizeOfTheDraws(t *testing.T) {
	const draws, r = 10_000, 0.8
	chains := make([]Chain, 64)
	for i := range chains {
		rng := random.New(1, i, random.Sampling)
		x := rng.Normal()
		for range draws {
			x = r*x + math.Sqrt(1-r*r)*rng.Normal()
			chains[i].Unkept.add([]float64{0, 1e6 + x}, 2, []int{1})
		}
	}
	rhat, ess, _ := batchDiagnostics(chains, 0, 1)
	// From 64 chains of 19 full batches its relative error is sqrt(2/1216).
	if want := 64 * draws * (1 - r) / (1 + r); math.Abs(ess/want-1) > 4.5*0.04 || rhat > 1.01 {
		t.Errorf("the ESS is %v and R-hat %v, want %v and 1", ess, rhat, want)
	}
}
