package server_test

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// releasedStore has a data directory that the first release wrote, and that server's replies. Users have
// such directories, so when this test fails, mend the server and not the file. released_record_test.go made it.
const (
	releasedStore = "testdata/released.zip"
	releasedData  = "data"
	releasedIndex = "jobs.json"
)

// releasedJob is what is known of one job in the released store.
type releasedJob struct {
	// Name is also the job's idempotency key.
	Name, ID string
	// Route and Request made the job. With a Table they were sent as a form.
	Route, Request, Table string
	// Moments has the exact mean and standard deviation of some variables, if the job can be continued.
	Moments moments
	// Interrupted says that the server was killed before the job ended.
	Interrupted bool
	// Replies has what the released server answered, by the end of the path.
	Replies map[string]json.RawMessage
}

type moments map[string][2]float64

func (j releasedJob) path() string { return "/v1/jobs/" + j.ID }

func (j releasedJob) send(c client, wait string) reply {
	c, body := c.with("Idempotency-Key", j.Name), j.Request
	if j.Table != "" {
		c, body = c.upload("request", j.Request, "data", j.Table)
	}
	return c.call("POST "+j.Route+"?wait="+wait, body)
}

// shownJob is read without the server's own types, which may change.
type shownJob struct {
	ID, State string
	Error     json.RawMessage
	Result    struct{ Labels map[string][]string }
	Draws     map[string][][]float64
}

func unpackReleasedStore(t *testing.T) (dir string, released []releasedJob) {
	c := client{T: t}
	archive, err := zip.OpenReader(releasedStore)
	c.must(err)
	defer archive.Close()
	index, err := fs.ReadFile(archive, releasedIndex)
	c.must(err)
	c.must(json.Unmarshal(index, &released))
	data, err := fs.Sub(archive, releasedData)
	c.must(err)
	dir = t.TempDir()
	c.must(os.CopyFS(dir, data))
	return dir, released
}

func TestReleasedStore(t *testing.T) {
	localOnly(t)
	dir, released := unpackReleasedStore(t)
	c := start(t, "--data-dir="+dir)
	listed := decode[struct{ Jobs []shownJob }](c.call("GET /v1/jobs?limit=100", "")).Jobs
	if len(listed) != len(released) {
		t.Errorf("%d jobs are listed, of %d", len(listed), len(released))
	}
	for _, j := range released {
		t.Run(j.Name, func(t *testing.T) {
			c := c
			c.T = t
			j.checkReplies(c)
			again := decode[shownJob](j.send(c, "5m").want(http.StatusCreated))
			if again.ID != j.ID {
				t.Error("its idempotency key is forgotten")
			}
			if j.Interrupted {
				j.checkMoments(c, succeeded(c.call("GET "+j.path()+"?include=draws", "")).Draws)
			}
			j.checkContinuation(c)
		})
	}
	for _, j := range released {
		c.call("DELETE "+j.path(), "").want(http.StatusNoContent)
	}
	c.awaitMetric("chainmill_storage_bytes 0")
}

func succeeded(r reply) shownJob {
	r.Helper()
	j := decode[shownJob](r)
	if j.State != "succeeded" {
		r.Fatalf("the job did not succeed: %.1000s", r.body)
	}
	return j
}

// computedReplies are worked out when they are asked for, so their last digits depend on the processor.
var computedReplies = []string{"/summary", "/diagnostics", "/loo"}

func (j releasedJob) checkReplies(c client) {
	for route, recorded := range j.Replies {
		var want any
		c.must(json.Unmarshal(recorded, &want))
		tolerance := 0.0
		if slices.Contains(computedReplies, route) {
			tolerance = 1e-7
		}
		got := decode[any](c.call("GET "+j.path()+route, "").want(http.StatusOK))
		if difference := firstDifference("", got, want, tolerance); difference != "" {
			c.Errorf("GET /v1/jobs/{id}%s: %s", route, difference)
		}
	}
}

// firstDifference compares JSON values. Objects may have gained fields.
func firstDifference(pointer string, got, want any, tolerance float64) (difference string) {
	switch want := want.(type) {
	case map[string]any:
		if object, ok := got.(map[string]any); ok {
			for name, value := range want {
				if _, ok := object[name]; !ok {
					return pointer + "/" + name + " is missing"
				}
				difference = cmp.Or(difference, firstDifference(pointer+"/"+name, object[name], value, tolerance))
			}
			return difference
		}
	case []any:
		if list, ok := got.([]any); ok && len(list) == len(want) {
			for i, value := range want {
				difference = cmp.Or(difference, firstDifference(fmt.Sprint(pointer, "/", i), list[i], value, tolerance))
			}
			return difference
		}
	case float64:
		if number, ok := got.(float64); ok && math.Abs(number-want) <= tolerance*(1+math.Abs(want)) {
			return ""
		}
	default:
		if got == want {
			return ""
		}
	}
	return fmt.Sprintf("%s is %.200s, and was %.200s", pointer, fmt.Sprint(got), fmt.Sprint(want))
}

// checkContinuation judges the new draws by their distribution, since their digits depend on the processor.
func (j releasedJob) checkContinuation(c client) {
	const more = 2000
	r := c.call("POST "+j.path()+"/continue?wait=5m&include=draws", fmt.Sprintf(`{"draws": %d}`, more))
	if j.Moments == nil {
		r.want(http.StatusConflict)
		return
	}
	longer, earlier := succeeded(r), succeeded(c.call("GET "+j.path()+"?include=draws", ""))
	added := map[string][][]float64{}
	for name, chains := range earlier.Draws {
		for chain, draws := range chains {
			all := longer.Draws[name][chain]
			if len(all) != len(draws)+more || !slices.Equal(all[:len(draws)], draws) {
				c.Fatalf("the continuation does not extend chain %d of %s", chain+1, name)
			}
			added[name] = append(added[name], all[len(draws):])
		}
	}
	j.checkMoments(c, added)
	if got, want := fmt.Sprint(longer.Result.Labels), fmt.Sprint(earlier.Result.Labels); got != want {
		c.Errorf("the continuation has the labels %s, and the job %s", got, want)
	}
	for route := range j.Replies {
		if strings.HasPrefix(route, "/draws") {
			c.call("GET /v1/jobs/"+longer.ID+route+"&thin=500", "").want(http.StatusOK)
		}
	}
	c.call("DELETE /v1/jobs/"+longer.ID, "").want(http.StatusNoContent)
}

// checkMoments compares the first two moments of the standardised draws with 0 and 1, by batch means.
func (j releasedJob) checkMoments(c client, draws map[string][][]float64) {
	const batches = 40
	for name, exact := range j.Moments {
		all := slices.Concat(draws[name]...)
		for power, want := range []float64{0, 1} {
			means := make([]float64, batches)
			for i, x := range all {
				z := (x - exact[0]) / exact[1]
				means[i*batches/len(all)] += math.Pow(z, float64(power+1)) * batches / float64(len(all))
			}
			mean, sd := stat.MeanStdDev(means, nil)
			standardError := sd / math.Sqrt(batches)
			if !(math.Abs(mean-want) < 5*standardError && standardError < 0.15) {
				c.Errorf("moment %d of the standardised %s is %.3f ± %.3f, not %v", power+1, name, mean, standardError, want)
			}
		}
	}
}
