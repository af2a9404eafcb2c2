package server_test

import (
	"archive/zip"
	"errors"
	"flag"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/chainmill/chainmill/pkg/jobs"
)

// sampleStore is a data directory of format 1. If it stops opening, raise jobs.Format; after that,
// or a new version of the engine's saved state, write it anew.
const sampleStore = "testdata/store-1.zip"

var writeSample = flag.Bool("write-sample", false, "write "+sampleStore+" anew")

// The sample's jobs, each of which is also its label and its idempotency key.
var sampleJobs = map[string]string{
	"small":      stan(coin, `, "label": "small", "seed": 1, "draws": 200, "sampler": {"name": "mh"}, "data": `+coinData),
	"nuts":       stan(coin, `, "label": "nuts", "seed": 1, "draws": 200, "data": `+coinData),
	"large":      `{"label": "large", "seed": 1, "draws": 10000, "model": {"distribution": "poisson", "params": {"lambda": 3}}}`,
	"unfinished": endless(`, "label": "unfinished", "timeout": "300ms"`),
}

func writeSampleStore(t *testing.T) {
	dir := t.TempDir()
	c := start(t, "--data-dir="+dir)
	for _, label := range []string{"small", "nuts", "large"} {
		c.with("Idempotency-Key", label).run(sampleJobs[label])
	}
	c.with("Idempotency-Key", "unfinished").submit(sampleJobs["unfinished"])
	c.stop()
	c.must(os.Remove(filepath.Join(dir, "reserve")))
	file, err := os.Create(sampleStore)
	c.must(err)
	archive := zip.NewWriter(file)
	c.must(errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), file.Close()))
}

func TestCommittedStoreOpens(t *testing.T) {
	localOnly(t)
	if *writeSample {
		writeSampleStore(t)
	}
	dir := t.TempDir()
	archive, err := zip.OpenReader(sampleStore)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(os.CopyFS(dir, archive), archive.Close()); err != nil {
		t.Fatal(err)
	}
	c := start(t, "--data-dir="+dir)
	list := decode[struct{ Jobs []job }](c.call("GET /v1/jobs", "")).Jobs
	if len(list) != len(sampleJobs) {
		t.Fatalf("the jobs are %v", list)
	}
	for _, listed := range list {
		j := decode[job](c.with("Idempotency-Key", listed.Label).call("POST /v1/jobs?wait=1m&include=draws", sampleJobs[listed.Label]).want(http.StatusCreated))
		switch {
		case j.ID != listed.ID:
			t.Errorf("the key of the %s job is forgotten", j.Label)
		case j.Label == "unfinished":
			if j.Error == nil || j.Error.Code != jobs.TimedOut {
				t.Errorf("the unfinished job did not run to its timeout: %+v", j.Error)
			}
		default:
			summary := j.Result.Summary[0]
			if mean := stat.Mean(slices.Concat(j.Draws[summary.Variable]...), nil); !(math.Abs(mean-float64(summary.Mean)) < 1e-12) {
				t.Errorf("the %s job's draws have the mean %v, and its summary says %v", j.Label, mean, summary.Mean)
			}
		}
		if j.Label != "unfinished" {
			more := decode[job](c.call("POST "+j.path()+"/continue?wait=1m&include=draws", `{"draws": 10}`))
			if more.State != jobs.Succeeded {
				t.Fatalf("the %s job's continuation is %q: %+v", j.Label, more.State, more.Error)
			}
			name := j.Result.Summary[0].Variable
			for chain, draws := range j.Draws[name] {
				if longer := more.Draws[name][chain]; len(longer) != len(draws)+10 || !slices.Equal(longer[:len(draws)], draws) {
					t.Errorf("the %s job's continuation does not extend chain %d", j.Label, chain)
				}
			}
			c.call("DELETE "+more.path(), "").want(http.StatusNoContent)
		}
		c.call("DELETE "+j.path(), "").want(http.StatusNoContent)
	}
	c.awaitMetric("chainmill_storage_bytes 0")
}
