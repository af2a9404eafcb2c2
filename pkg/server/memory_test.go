package server_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/study/sweep"
	"github.com/chainmill/chainmill/pkg/jobs"
)

func TestAResultIsReadUnderTheLimitsThatAcceptedIt(t *testing.T) {
	onceIfShort(t)
	// Three times this result is more than either budget.
	c := start(t, "--max-memory=5", "--max-working-memory=3", "--max-model-memory=16", "--workers=1")
	j := c.run(stan(`generated quantities { array[100] real x = normal_rng(rep_vector(0, 100), 1); }`,
		`, "chains": 1, "draws": 20, "sweep": {"replicates": 45}`))
	if cells := sweep.Report.Of(c.get(j, "").Result.Reports); len(cells) != 45 || len(cells[44].Result.Summary) != 100 {
		t.Errorf("there are %d cells", len(cells))
	}
	if rows := len(c.records(j.path() + "/table?format=csv")); rows < 4500 {
		t.Errorf("the table has %d rows", rows)
	}
	whole := c.call("GET "+j.path(), "").body
	events := c.call("GET "+j.path()+"/events", "").body
	if string(events) != "event: done\ndata: "+string(whole)+"\n" {
		t.Errorf("the last event is %.200s", events)
	}
	c.awaitMetric("chainmill_memory_reserved_bytes 0")
}

func TestALargeResultComesWithItsDraws(t *testing.T) {
	c := start(t)
	j := c.run(stan(`generated quantities { array[900] real x = normal_rng(rep_vector(0, 900), 1); }`, `, "draws": 8`))
	if got := c.get(j, "?include=draws"); len(got.Result.Summary) != 900 || len(got.Draws) != 900 {
		t.Errorf("there are %d summaries and %d variables", len(got.Result.Summary), len(got.Draws))
	}
}

func TestAListingQuotesNoLongNames(t *testing.T) {
	c := start(t)
	long := strings.Repeat("v", 100_000)
	c.run(normal(fmt.Sprintf(`"data": {%q: 1}`, long)))
	c.call("POST /v1/jobs?wait=1m",
		stan(`generated quantities { real x; reject("`+strings.Repeat("a ", 50_000)+`"); }`, ""))
	listing := c.call("GET /v1/jobs", "").body
	if len(listing) > 5000 || !bytes.Contains(listing, []byte("unused_data")) ||
		!bytes.Contains(listing, []byte("a a a")) {
		t.Errorf("the listing has %d bytes: %.2000s", len(listing), listing)
	}
}

func TestTheNamesOfALargeObjectAreCharged(t *testing.T) {
	c := start(t, "--max-working-memory=16")
	var members strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&members, `"a%d":1,`, i)
	}
	c.call("POST /v1/jobs", normal(`"data": {`+members.String()+`"b":1}`)).
		refusal(http.StatusRequestEntityTooLarge, "working memory")
}

func TestAJobThatExhaustedTheMemoryDoesNotRunAgain(t *testing.T) {
	dir := t.TempDir()
	// The budgets are set far above the memory, so that a job can pass it.
	process := command(t, "--addr=127.0.0.1:0", "--data-dir="+dir, "--max-working-memory=1000")
	process.Env = append(process.Env, "GOMEMLIMIT=60MiB")
	c := launch(t, process)
	j := c.submit(stan(`transformed data { vector[10000000] v; }`+standard, `, "thin": 1000000`))
	c.until("the server to note its state", func() bool {
		_, err := os.Stat(filepath.Join(dir, "over-memory"))
		return err == nil
	})
	c.stop()
	c, _ = spawn(t, dir)
	got := c.get(j, "?wait=1m")
	if got.State != jobs.Failed || !strings.Contains(got.Error.Detail, "ran out of memory") {
		t.Errorf("the job is %s, with %v", got.State, got.Error)
	}
}
