package exact_test

import (
	"testing"

	. "github.com/chainmill/chainmill/internal/enginetest"
)

func TestSimulationPrints(t *testing.T) {
	out := Run(t, Stan(`transformed data { print("hello ", 3); } generated quantities { int k = poisson_rng(4); }`))
	WantMoments(t, out, "k", 4, 2)
	if out.Result.Printed != "hello 3\n" || !out.Result.Converged {
		t.Errorf("printed %q with %v", out.Result.Printed, out.Warnings)
	}
}
