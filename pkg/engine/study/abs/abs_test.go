package abs_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/study/abs"
)

func TestParticipantsDependOnTheSeedAlone(t *testing.T) {
	plan := Prepare(t, TwoChoices)
	a, b := RunPlan(t, plan, 1), RunPlan(t, plan, 4)
	WantSameDraws(t, a, b, abs.KindTrials, engine.KindDraws)
	rt := Column(t, a, abs.KindTrials, "rt")
	Within(t, "mean rt", abs.Report.Of(a.Result.Reports).Means["rt"], stat.Mean(slices.Concat(rt...), nil), 1e-12)
	if Within(t, "the last one's", abs.Report.Of(a.Result.Reports).ByParticipant["rt"][4], stat.Mean(rt[4], nil), 1e-12); slices.Equal(rt[0], rt[1]) {
		t.Error("two participants are alike")
	}
}
