package sweep_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/study/sweep"
	"github.com/chainmill/chainmill/pkg/fault"
)

func pointers(n int, value string) string {
	members := make([]string, n)
	for i := range members {
		members[i] = fmt.Sprintf(`"/data/a%d": %s`, i, value)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func zeros(n int) string { return "[" + strings.Repeat("0,", n-1) + "0]" }

func TestASweepPastALimitIsRefused(t *testing.T) {
	for _, c := range []struct{ sweep, pointer, words string }{
		{`"replicates": 100000, "grid": ` + pointers(1000, "[1]"), "/sweep", "100000000 pointers together"},
		{`"replicates": 100000, "list": [` + pointers(21, "1") + `]`, "/sweep", "2100000 pointers together"},
		{`"grid": ` + pointers(1001, "[1]"), "/sweep/grid", "at most 1000 pointers"},
		{`"list": [` + pointers(1001, "1") + `]`, "/sweep/list/0", "at most 1000 pointers"},
		{`"grid": {"/seed": ` + zeros(100_001) + `}`, "/sweep", "the limit is 100000"},
	} {
		_, err := engine.Prepare(t.Context(), Request(t, Binomial, `"sweep": {`+c.sweep+`}`), engine.Workers(1))
		WantRefusal(t, err, c.pointer, c.words)
	}
}

func TestLongListsAreNeverSplitIntoTheirItems(t *testing.T) {
	const items = 1_000_000
	for _, fields := range []string{
		`"sweep": {"grid": {"/seed": ` + zeros(items) + `}}`,
		`"sweep": {"list": ` + zeros(items) + `}`,
		`"data": {"y": ` + zeros(items) + `}, "sweep": {"grid": {"/data/y/5": [1]}}`,
		`"start": ` + zeros(items),
	} {
		request := Request(t, Stan("parameters { real x; } model { x ~ normal(0, 1); }"), fields)
		Prepare(t, Binomial, `"sweep": {"replicates": 1}`) // so that the schema has been loaded
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _ = engine.Prepare(t.Context(), request, engine.Workers(1))
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; taken > 20*items { // a slice of each would take 24
			t.Errorf("%.40s took %d bytes", fields, taken)
		}
	}
}

const printing = `transformed data { for (i in 1:100) print("0123456789"); } generated quantities { real x = 1; }`

func TestManyCellsShareWhatMayBePrinted(t *testing.T) {
	ctx := run.WithLimits(t.Context(), run.Limits{Model: model.Limits{Printed: 1000}})
	for replicates, want := range map[int]int{2: 1000, 512: 500} {
		request := Request(t, Stan(printing), fmt.Sprintf(`"draws": 1, "sweep": {"replicates": %d}`, replicates))
		out, err := engine.Run(ctx, request)
		if err != nil {
			t.Fatal(err)
		}
		for _, cell := range sweep.Report.Of(out.Result.Reports) {
			if len(cell.Result.Printed) != want {
				t.Fatalf("one of %d cells kept %d bytes, want %d", replicates, len(cell.Result.Printed), want)
			}
		}
	}
}

// rationed has so many bytes left to claim.
type rationed struct {
	engine.Scheduler
	left atomic.Int64
}

func (r *rationed) Claim(bytes int) error {
	if r.left.Add(-int64(bytes)) < 0 {
		r.left.Add(int64(bytes))
		return fault.New(fault.TooLarge, "no more memory")
	}
	return nil
}

func TestCellsAreChargedForWhatTheyKeep(t *testing.T) {
	program := Stan(`transformed data { print(rep_vector(1, 30000)); } generated quantities { real x = 1; }`)
	for replicates, fits := range map[int]bool{2: true, 50: false} {
		plan := Prepare(t, program, fmt.Sprintf(`"draws": 1, "sweep": {"replicates": %d}`, replicates))
		memory := &rationed{Scheduler: engine.Workers(1)}
		memory.left.Store(2 << 20)
		out, err := plan.Run(t.Context(), memory)
		// The last bytes may be denied to a cell's own run, which fails that cell alone.
		if fits != (err == nil && WarningOf(out, "failed_cells") == "") {
			t.Errorf("%d cells gave %v", replicates, err)
		}
	}
}

type stopsAtFirstProgress struct {
	engine.Scheduler
	stop func()
}

func (s stopsAtFirstProgress) Progress(_, _ int64) { s.stop() }

func TestAStoppedSweepHasEveryCellAndMakesNoMore(t *testing.T) {
	plan := Prepare(t, Binomial, `"draws": 10, "sweep": {"replicates": 20000, "grid": `+pointers(100, "[1]")+`}`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var stopped, ended runtime.MemStats
	out, _ := plan.Run(ctx, stopsAtFirstProgress{engine.Workers(1), func() {
		if ctx.Err() == nil {
			runtime.ReadMemStats(&stopped)
			cancel()
		}
	}})
	runtime.ReadMemStats(&ended)
	cells := sweep.Report.Of(out.Result.Reports)
	last := cells[len(cells)-1]
	if last.State != sweep.Cancelled || last.Replicate != 20000 || len(last.Values) != 100 {
		t.Errorf("the last cell is %+v", last)
	}
	if made := ended.Mallocs - stopped.Mallocs; made > uint64(len(cells)) {
		t.Errorf("%d objects were made after the stop", made)
	}
}
