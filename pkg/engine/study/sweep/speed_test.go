package sweep_test

import (
	"io"
	"testing"

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine"
)

// BenchmarkTinyCells is where the bookkeeping of a cell counts most.
func BenchmarkTinyCells(b *testing.B) {
	plan := Prepare(b, Binomial, `"chains": 1, "warmup": 10, "draws": 10, "sampler": {"name": "mh"}`,
		`"sweep": {"replicates": 500, "grid": {"/data/k": [1, 2]}}`)
	for b.Loop() {
		out, err := plan.Run(b.Context(), engine.Workers(1))
		if err == nil {
			err = out.Result.WriteJSON(io.Discard)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
