package engine

import (
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
)

// UnkeptSummaries gives the figures that a run of a Markov sampler shows only in its warnings.
func (p *Plan) UnkeptSummaries(t *testing.T, out *Output) []diagnostics.Summary {
	t.Helper()
	state, err := decodeState(out.State)
	if err != nil {
		t.Fatal(err)
	}
	summaries, err := p.unkeptSummaries(newCrew(t.Context(), Workers(1)), &segment{state: *state, watched: p.method.(*markov).target.Coordinates()})
	if err != nil {
		t.Fatal(err)
	}
	return summaries
}
