package engine_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/study/abs"
	"github.com/chainmill/chainmill/pkg/engine/study/perstep"
	"github.com/chainmill/chainmill/pkg/engine/study/sweep"
)

// stopAfter cancels a run once it has reported some progress.
type stopAfter struct {
	engine.Scheduler
	done int64
	stop func()
}

func (s stopAfter) Progress(done, _ int64) {
	if done >= s.done {
		s.stop()
	}
}

func TestStoppedStudiesKeepWhatTheyHave(t *testing.T) {
	stopped := func(done int64, fields ...string) run.Reports {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		out, err := Prepare(t, fields...).Run(ctx, stopAfter{engine.Workers(2), done, stop})
		if !errors.Is(err, context.Canceled) || WarningOf(out, "incomplete") == "" {
			t.Fatal(err)
		}
		return out.Result.Reports
	}
	steps := perstep.Report.Of(stopped(1e6, StandardNormal, UntunedWalk, `"per_step": {}, "warmup": 0, "chains": 100, "draws": 1000000`))["x"].Mean
	if len(steps) == 0 || len(steps) == 1000000 || slices.Contains(steps[1:], 0) {
		t.Errorf("%d steps are kept", len(steps))
	}
	cells := sweep.Report.Of(stopped(1e5, StandardNormal, `"sweep": {"replicates": 10000}`))
	if first, last := cells[0], cells[len(cells)-1]; first.State == sweep.Failed || last.State != sweep.Cancelled || last.Replicate != 10000 {
		t.Errorf("the cells run from %+v to %+v", first, last)
	}
	if trials := abs.Report.Of(stopped(100, strings.Replace(TwoChoices, `"participants": 5`, `"participants": 200000`, 1))).Trials; trials < 100 || trials == 600000 {
		t.Errorf("%d trials are kept", trials)
	}
}

func TestStudyRefusals(t *testing.T) {
	changed := func(from, to string) string { return strings.Replace(TwoChoices, from, to, 1) }
	hundred := "[" + strings.Repeat("1, ", 99) + "1]"
	for _, c := range [][3]string{
		{StandardNormal + `, "per_step": {"burn_in": 3}`, "/per_step/burn_in", "mean"},
		{StandardNormal + `, "per_step": {"response": "mean", "burn_in": 5}, "draws": 5`, "/per_step/burn_in", "from 0 to 4"},
		{StandardNormal + `, "per_step": {}, "until": {"ess": 100}`, "/until", "keeps no draws"},
		{Binomial + `, "per_step": {}, "sampler": {"name": "de"}`, "/per_step", "Markov"},
		{StandardNormal + `, "sweep": {}`, "/sweep", "needs a grid"},
		{StandardNormal + `, "sweep": {"gird": {}}`, "/sweep/gird", "grid"},
		{StandardNormal + `, "sweep": {"grid": {"draws": [1]}}`, "/sweep/grid/draws", "JSON pointer"},
		{StandardNormal + `, "sweep": {"grid": {"/draws": []}}`, "/sweep/grid/~1draws", "at least one"},
		{StandardNormal + `, "sweep": {"list": [{"/chains": 0}]}`, "/chains", "at least 1"},
		{StandardNormal + `, "sweep": {"grid": {"/seed": [1]}, "replicates": 2}`, "/sweep/grid/~1seed", "the same"},
		{StandardNormal + `, "sweep": {"grid": {"/model/params/sigma": [1, 2]}}`, "/model/params/sigma", "no cell"},
		{StandardNormal + `, "sweep": {"grid": {"/a": ` + hundred + `, "/b": ` + hundred + `, "/c": ` + hundred + `}}`, "/sweep", "1e+06 cells"},
		{StandardNormal + `, "draws": 1000000, "sweep": {"replicates": 1000}`, "/sweep", "together"},
		{TwoChoices + `, "chains": 2`, "/chains", "does not apply"},
		{changed("delta", "detla"), "/abs/detla", "delta"},
		{changed(`"participants": 5`, `"participants": 0`), "/abs/participants", "at least 1"},
		{changed(`"b", "b"`, `null`), "/abs/stimuli/1", "null"},
		{changed(`"lambda": 10`, `"lambda": "fast"`), "/abs/lambda", "number"},
	} {
		_, err := engine.Prepare(t.Context(), Request(t, c[0]), engine.Workers(2))
		WantRefusal(t, err, c[1], c[2])
	}
}
