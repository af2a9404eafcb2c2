package sweep_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/data"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/study/sweep"
	"github.com/chainmill/chainmill/pkg/fault"
)

func withoutTiming(cells []sweep.Cell) string {
	for _, cell := range cells {
		if cell.Result != nil {
			cell.Result.Timing = run.Timing{}
		}
	}
	text, _ := json.Marshal(cells)
	return string(text)
}

func TestSweepCellsAreIndependentRepeatableRuns(t *testing.T) {
	swept := Request(t, Binomial, `"draws": 500, "sweep": {"replicates": 2, "grid": {
		"/sampler": [{"name": "nuts"}, {"name": "mh"}], "/data/k": [1, 11, 9]}}`)
	var outputs []string
	for _, workers := range []int{1, 5} {
		plan, err := engine.Prepare(t.Context(), swept, engine.Workers(workers))
		if err != nil {
			t.Fatal(err)
		}
		out := RunPlan(t, plan, workers)
		cells, seeds := sweep.Report.Of(out.Result.Reports), map[uint64]bool{}
		for i, cell := range cells {
			k := []float64{1, 11, 9}[i/2%3]
			if seeds[cell.Seed] = true; string(cell.Values["/data/k"]) != fmt.Sprint(k) || cell.Replicate != i%2+1 {
				t.Fatalf("cell %d is %+v", i, cell)
			}
			if k == 11 {
				if cell.State != sweep.Failed || cell.Error == nil {
					t.Errorf("11 successes in 10 gave %+v", cell)
				}
				continue
			}
			s := cell.Result.Summary[0]
			Within(t, "mean", s.Mean, (k+1)/12, AllowedErrors*float64(s.MCSEMean))
		}
		if len(seeds) != 12 || out.Result.Converged || !strings.Contains(WarningOf(out, "failed_cells"), "4 of 12") {
			t.Errorf("%d seeds, converged %t, warnings %v", len(seeds), out.Result.Converged, out.Warnings)
		}
		alone := Request(t, Binomial, `"draws": 500, "sampler": {"name": "mh"}, "data": {"N": 10, "k": 9}`)
		alone.Seed = &cells[11].Seed
		if out, err := engine.Run(t.Context(), alone); err != nil || !reflect.DeepEqual(out.Result.Summary, cells[11].Result.Summary) {
			t.Errorf("the last cell differs when it is run alone: %v", err)
		}
		outputs = append(outputs, withoutTiming(cells))
	}
	var read []sweep.Cell
	if Decode(t, outputs[0], &read); outputs[0] != outputs[1] || withoutTiming(read) != outputs[0] {
		t.Error("the cells depend on the workers, or change on the way through JSON")
	}
}

type busyScheduler struct{ engine.Scheduler }

func (busyScheduler) Claim(int) error { return fault.New(fault.Unavailable, "the memory is in use") }

func TestMemoryInUseEndsASweepAndFailsNoCell(t *testing.T) {
	plan := Prepare(t, Stan("parameters { vector[200000] x; } model { x ~ normal(0, 1); }"), `"draws": 1, "sweep": {"list": [{"/chains": 1}]}`)
	if _, err := plan.Run(t.Context(), busyScheduler{engine.Workers(1)}); err == nil || fault.Of(err).Code != fault.Unavailable {
		t.Errorf("got %v", err)
	}
}

func TestSweepPointersReachAnyField(t *testing.T) {
	long := strings.Repeat("1, ", 600)
	plan := Prepare(t, FarModes, UntunedWalk, `"start": {"x": 1}, "sweep": {"list": [
		{"/model/mixture/1/params/mean": 5, "/start": null, "/draws": 1e2, "/sampler/alpha": 0.5, "/sampler": {"name": "mc3"}},
		{"/data/y": [`+long+`1]}, {"/model/mixture/2/weight": 1}, {"/drawz": 5}]}`)
	cells := sweep.Report.Of(RunPlan(t, plan, 2).Result.Reports)
	alone := Run(t, strings.Replace(FarModes, "100", "5", 1), `"draws": 100, "sampler": {"name": "mc3", "alpha": 0.5}`, fmt.Sprint(`"seed": `, cells[0].Seed))
	if !reflect.DeepEqual(alone.Result.Summary, cells[0].Result.Summary) {
		t.Errorf("the first cell is %+v, and alone %+v", cells[0].Result.Summary, alone.Result.Summary)
	}
	if shown := string(cells[1].Values["/data/y"]); shown != `"item 2"` || len(plan.Request().Sweep) > 500 {
		t.Errorf("a data set is shown as %s, in %s", shown, plan.Request().Sweep)
	}
	WantRefusal(t, cells[2].Error, "/model/mixture/2/weight", "list of 2")
	WantRefusal(t, cells[3].Error, "/drawz", "draws")
}

func TestACellIsReadAsARequestIs(t *testing.T) {
	const nuts = Binomial + `, "sampler": {"name": "nuts"}, "draws": 20`
	cells := sweep.Report.Of(Run(t, nuts, `"sweep": {"list": [{"/sampler/max_depth": 8.0}, {"/sampler/max_depth": 8.5},
		{"/keep/variables": []}, {"/model/parameters/0/nmae": "p"}, {"/seed": -1}]}`).Result.Reports)
	if cells[0].State != sweep.Succeeded {
		t.Errorf("a depth of 8.0 gave %v", cells[0].Error)
	}
	WantRefusal(t, cells[1].Error, "/sampler/max_depth", "must be an integer, but is 8.5")
	WantRefusal(t, cells[2].Error, "/keep/variables", "cannot be empty")
	WantRefusal(t, cells[3].Error, "/model/parameters/0/nmae", `did you mean "name"`)
	WantRefusal(t, cells[4].Error, "/seed", "at least 0")
}

// Only the first cell compiles, and yet each gives the very draws of its request.
func TestASweepOfPriorsOverLargeDataEqualsItsRequests(t *testing.T) {
	program := Stan(`data { real width; } transformed data { vector[20000] y = sin(linspaced_vector(20000, 0, 99)); }
		parameters { real mu; real<lower=0> sigma; } model { mu ~ normal(1, width); y ~ normal(mu, sigma); }`)
	widths := []float64{0.001, 0.3, 7}
	grid := `"data": {"width": 1}, "draws": 50, "sweep": {"grid": {"/data/width": [0.001, 0.3, 7]}}`
	for i, cell := range sweep.Report.Of(Run(t, program, grid).Result.Reports) {
		alone := Run(t, program, fmt.Sprintf(`"data": {"width": %v}, "draws": 50, "seed": %d`, widths[i], cell.Seed))
		if !reflect.DeepEqual(alone.Result.Summary, cell.Result.Summary) {
			t.Errorf("cell %d is %+v, and alone %+v", i, cell.Result.Summary, alone.Result.Summary)
		}
	}
}

func TestPointersReachIntoTypedData(t *testing.T) {
	request := Request(t, Stan("data { vector[2] y; real z; } generated quantities { real total = sum(y) + z; }"),
		`"draws": 1, "sweep": {"list": [{}, {"/data/y/1": 20}, {"/data": {"y": [0, 0]}, "/data/z": 7}, {"/data/z": null}]}`)
	request.Values = data.New(data.Column("y", []float64{1, 2}), data.Scalar("z", 100))
	out, err := engine.Run(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	cells := sweep.Report.Of(out.Result.Reports)
	for i, want := range []float64{103, 121, 7} {
		Within(t, "the total", cells[i].Result.Summary[0].Mean, want, 0)
	}
	WantRefusal(t, cells[3].Error, "/data/z", "not given")
}

func TestAnInterpretedModelIsAWarningBeforeItRuns(t *testing.T) {
	program := Stan("parameters { real x; } model { for (i in 1:500) { x ~ normal(i, 1); print(x); } }")
	for _, rest := range []string{`"draws": 1`, `"sweep": {"replicates": 2}`} {
		if warnings := Prepare(t, program, rest).Warnings(); len(warnings) != 1 || warnings[0].Code != "interpreted" {
			t.Errorf("with %s the warnings are %v", rest, warnings)
		}
	}
}
