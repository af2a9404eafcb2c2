package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
)

const (
	untunedWalk = `"sampler": {"name": "mh", "proposal_variance": 0.1}`
	twoChoices  = `"abs": {"stopping_rule": "relative", "stimuli": ["a", "b", "b"], "discrim": 1, "delta": 3, "proposal_sd": 1, "lambda": 10, "participants": 5}`
)

func TestPerStepDescribesTheDrawsOfAPlainRun(t *testing.T) {
	// So many chains take several rounds.
	const chains, draws, burnIn = 3000, 200, 7
	common := fmt.Sprintf(`%s, %s, "start": {"theta": 0.05}, "keep": {"start": true}, "thin": 2, "derived": {"odds": "theta / (1 - theta)"},
		"chains": %d, "draws": %d`, binomial, untunedWalk, chains, draws)
	plain := column(t, run(t, common), engine.KindDraws, "odds")
	for settings, response := range map[string]func(chain []float64, step int) float64{
		`{}`: func(chain []float64, step int) float64 { return chain[step] },
		fmt.Sprintf(`{"response": "mean", "burn_in": %d}`, burnIn): func(chain []float64, step int) float64 {
			return stat.Mean(chain[burnIn:step+1], nil)
		},
	} {
		out := runPlan(t, prepare(t, common, `"per_step": `+settings), 3)
		if out.Result.Converged || len(out.Warnings) > 0 || len(out.Draws) > 0 {
			t.Errorf("converged is %t, with the warnings %v and the draws %v", out.Result.Converged, out.Warnings, out.Draws)
		}
		got := out.Result.PerStep["odds"]
		if early := got.Mean[burnIn-1]; math.IsNaN(early) != (settings != `{}`) {
			t.Errorf("%s: the mean within the burn-in is %v", settings, early)
		}
		for _, step := range []int{burnIn, 50, draws - 1} {
			var across []float64
			for _, chain := range plain {
				across = append(across, response(chain, step))
			}
			s := diagnostics.Summarize([][]float64{across})
			for i, want := range []diagnostics.Stat{s.Mean, s.SD, s.Quantiles.Q025, s.Quantiles.Q25, s.Median, s.Quantiles.Q75, s.Quantiles.Q975} {
				within(t, fmt.Sprint(settings, " figure ", i, " of step ", step), (*got.Lists()[i])[step], float64(want), 1e-12)
			}
		}
	}
}

func TestPerStepHoldsNoDraws(t *testing.T) {
	const chains, draws = 20_000, 20_000
	plan := prepare(t, standardNormal, untunedWalk, fmt.Sprintf(`"per_step": {}, "chains": %d, "draws": %d`, chains, draws))
	if plan.Memory() > 8*chains*draws/20 {
		t.Errorf("it needs %d bytes", plan.Memory())
	}
	if out := run(t, standardNormal, untunedWalk, `"per_step": {}, "draws": 5`); warningOf(out, "not_diagnosed") == "" || out.Result.Converged {
		t.Errorf("after a warm-up the warnings are %v", out.Warnings)
	}
}

func withoutTiming(cells []engine.Cell) string {
	for _, cell := range cells {
		if cell.Result != nil {
			cell.Result.Timing = engine.Timing{}
		}
	}
	text, _ := json.Marshal(cells)
	return string(text)
}

func TestSweepCellsAreIndependentRepeatableRuns(t *testing.T) {
	sweep := request(t, binomial, `"draws": 500, "sweep": {"replicates": 2, "grid": {
		"/sampler": [{"name": "nuts"}, {"name": "mh"}], "/data/k": [1, 11, 9]}}`)
	var outputs []string
	for _, workers := range []int{1, 5} {
		plan, err := engine.Prepare(t.Context(), sweep, engine.Workers(workers))
		if err != nil {
			t.Fatal(err)
		}
		out := runPlan(t, plan, workers)
		cells, seeds := out.Result.Cells, map[uint64]bool{}
		for i, cell := range cells {
			k := []float64{1, 11, 9}[i/2%3]
			if seeds[cell.Seed] = true; string(cell.Values["/data/k"]) != fmt.Sprint(k) || cell.Replicate != i%2+1 {
				t.Fatalf("cell %d is %+v", i, cell)
			}
			if k == 11 {
				if cell.State != engine.CellFailed || cell.Error == nil {
					t.Errorf("11 successes in 10 gave %+v", cell)
				}
				continue
			}
			s := cell.Result.Summary[0]
			within(t, "mean", s.Mean, (k+1)/12, allowedErrors*float64(s.MCSEMean))
		}
		if len(seeds) != 12 || out.Result.Converged || !strings.Contains(warningOf(out, "failed_cells"), "4 of 12") {
			t.Errorf("%d seeds, converged %t, warnings %v", len(seeds), out.Result.Converged, out.Warnings)
		}
		alone, _ := plan.Sweep().Request(11)
		if out, err := engine.Run(t.Context(), alone); err != nil || !reflect.DeepEqual(out.Result.Summary, cells[11].Result.Summary) {
			t.Errorf("the last cell differs when it is run alone: %v", err)
		}
		outputs = append(outputs, withoutTiming(cells))
	}
	var read []engine.Cell
	if decode(t, outputs[0], &read); outputs[0] != outputs[1] || withoutTiming(read) != outputs[0] {
		t.Error("the cells depend on the workers, or change on the way through JSON")
	}
}

type busyScheduler struct{ engine.Scheduler }

func (busyScheduler) Claim(int) error { return engine.ErrBusy }

func TestMemoryInUseEndsASweepAndFailsNoCell(t *testing.T) {
	plan := prepare(t, stan("parameters { vector[200000] x; } model { x ~ normal(0, 1); }"), `"draws": 1, "sweep": {"list": [{"/chains": 1}]}`)
	if _, err := plan.Run(t.Context(), busyScheduler{engine.Workers(1)}); !errors.Is(err, engine.ErrBusy) {
		t.Errorf("got %v", err)
	}
}

func TestSweepPointersReachAnyField(t *testing.T) {
	long := strings.Repeat("1, ", 600)
	plan := prepare(t, farModes, untunedWalk, `"start": {"x": 1}, "sweep": {"list": [
		{"/model/mixture/1/params/mean": 5, "/start": null, "/draws": 1e2, "/sampler/alpha": 0.5, "/sampler": {"name": "mc3"}},
		{"/data/y": [`+long+`1]}, {"/model/mixture/2/weight": 1}, {"/drawz": 5}]}`)
	r, err := plan.Sweep().Request(0)
	if err != nil || string(r.Model.Mixture[1].Params["mean"]) != "5" || r.Start != nil || r.Draws != 100 || string(r.Sampler) != `{"alpha":0.5,"name":"mc3"}` {
		t.Errorf("the first cell is %+v: %v", r, err)
	}
	cells := runPlan(t, plan, 2).Result.Cells
	if shown := string(cells[1].Values["/data/y"]); shown != `"item 2"` || len(plan.Request().Sweep) > 500 {
		t.Errorf("a data set is shown as %s, in %s", shown, plan.Request().Sweep)
	}
	wantRefusal(t, cells[2].Error, "/model/mixture/2/weight", "list of 2")
	wantRefusal(t, cells[3].Error, "/drawz", "draws")
}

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
	stopped := func(done int64, fields ...string) engine.Result {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		out, err := prepare(t, fields...).Run(ctx, stopAfter{engine.Workers(2), done, stop})
		if !errors.Is(err, context.Canceled) || warningOf(out, "incomplete") == "" {
			t.Fatal(err)
		}
		return out.Result
	}
	steps := stopped(1e6, standardNormal, untunedWalk, `"per_step": {}, "warmup": 0, "chains": 100, "draws": 1000000`).PerStep["x"].Mean
	if len(steps) == 0 || len(steps) == 1000000 || slices.Contains(steps[1:], 0) {
		t.Errorf("%d steps are kept", len(steps))
	}
	cells := stopped(1e5, standardNormal, `"sweep": {"replicates": 10000}`).Cells
	if first, last := cells[0], cells[len(cells)-1]; first.State == engine.CellFailed || last.State != engine.CellCancelled || last.Replicate != 10000 {
		t.Errorf("the cells run from %+v to %+v", first, last)
	}
	if trials := stopped(100, strings.Replace(twoChoices, `"participants": 5`, `"participants": 200000`, 1)).ABS.Trials; trials < 100 || trials == 600000 {
		t.Errorf("%d trials are kept", trials)
	}
}

func TestParticipantsDependOnTheSeedAlone(t *testing.T) {
	plan := prepare(t, twoChoices)
	a, b := runPlan(t, plan, 1), runPlan(t, plan, 4)
	wantSameDraws(t, a, b, engine.KindTrials, engine.KindDraws)
	rt := column(t, a, engine.KindTrials, "rt")
	within(t, "mean rt", a.Result.ABS.Means["rt"], stat.Mean(slices.Concat(rt...), nil), 1e-12)
	if within(t, "the last one's", a.Result.ABS.ByParticipant["rt"][4], stat.Mean(rt[4], nil), 1e-12); slices.Equal(rt[0], rt[1]) {
		t.Error("two participants are alike")
	}
}

func TestStudyRefusals(t *testing.T) {
	abs := func(from, to string) string { return strings.Replace(twoChoices, from, to, 1) }
	hundred := "[" + strings.Repeat("1, ", 99) + "1]"
	for _, c := range [][3]string{
		{standardNormal + `, "per_step": {"burn_in": 3}`, "/per_step/burn_in", "mean"},
		{standardNormal + `, "per_step": {"response": "mean", "burn_in": 5}, "draws": 5`, "/per_step/burn_in", "from 0 to 4"},
		{standardNormal + `, "per_step": {}, "until": {"ess": 100}`, "/until", "keeps no draws"},
		{binomial + `, "per_step": {}, "sampler": {"name": "de"}`, "/per_step", "Markov"},
		{standardNormal + `, "sweep": {}`, "/sweep", "needs a grid"},
		{standardNormal + `, "sweep": {"gird": {}}`, "/sweep/gird", "grid"},
		{standardNormal + `, "sweep": {"grid": {"draws": [1]}}`, "/sweep/grid/draws", "JSON pointer"},
		{standardNormal + `, "sweep": {"grid": {"/draws": []}}`, "/sweep/grid/~1draws", "at least one"},
		{standardNormal + `, "sweep": {"list": [{"/chains": 0}]}`, "/sweep/list/0/~1chains", "at least 1"},
		{standardNormal + `, "sweep": {"grid": {"/seed": [1]}, "replicates": 2}`, "/sweep/grid/~1seed", "the same"},
		{standardNormal + `, "sweep": {"grid": {"/model/params/sigma": [1, 2]}}`, "/model/params/sigma", "no cell"},
		{standardNormal + `, "sweep": {"grid": {"/a": ` + hundred + `, "/b": ` + hundred + `, "/c": ` + hundred + `}}`, "/sweep", "1e+06 cells"},
		{standardNormal + `, "draws": 1000000, "sweep": {"replicates": 1000}`, "/sweep", "together"},
		{twoChoices + `, "chains": 2`, "/chains", "does not apply"},
		{abs("delta", "detla"), "/abs/detla", "delta"},
		{abs(`"participants": 5`, `"participants": 0`), "/abs/participants", "from 1"},
		{abs(`"b", "b"`, `null`), "/abs/stimuli/1", "null"},
		{abs(`"lambda": 10`, `"lambda": "fast"`), "/abs/lambda", "number"},
	} {
		_, err := engine.Prepare(t.Context(), request(t, c[0]), engine.Workers(2))
		wantRefusal(t, err, c[1], c[2])
	}
}

func TestGrid(t *testing.T) {
	evaluate := func(fields string) (*engine.Grid, error) {
		var r engine.GridRequest
		decode(t, `{"model": {"parameters": [{"name": "x", "lower": 0}, {"name": "k", "integer": true}, {"name": "c"}],
			"log_density": "c * x + 10 * k"}, `+fields+`}`, &r)
		return engine.EvaluateGrid(t.Context(), r, engine.Workers(2))
	}
	g, err := evaluate(`"at": {"c": 2}, "axes": [{"variable": "k", "from": 0.5, "to": 2}, {"from": -1, "to": 3, "points": 3}]`)
	if none := math.Inf(-1); err != nil || !slices.Equal(g.LogDensity, []float64{none, 12, 16, none, 22, 26}) || g.Axes[1].Variable != "x" {
		t.Errorf("%+v: %v", g, err)
	}
	for fields, pointer := range map[string]string{
		`"axes": [{"from": 0, "to": 1}]`:                                               "/at",
		`"axes": [{"from": 1, "to": 0}]`:                                               "/axes/0",
		`"axes": [{"from": 0, "to": 1}, {"from": 0, "to": 1e9}]`:                       "/axes/1",
		`"at": {"x": 1}, "axes": [{"variable": "x", "from": 0, "to": 1, "points": 2}]`: "/axes/0/variable",
	} {
		_, err := evaluate(fields)
		wantRefusal(t, err, pointer)
	}
}
