//go:build unix

package server_test

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The released store was made by building the first release (commit 7a75fb8) and running
//
//	go test ./pkg/server -run RecordReleasedStore -released=/path/to/chainmill
//
// which submits the jobs below to it, records its replies, and kills it under the last few.
var releasedBinary = flag.String("released", "", "write "+releasedStore+" anew with this server")

const (
	// Its scales are far apart and far from the origin, so that a chain that lost its place or its tuning shows.
	conjugate = `data { int N; vector[N] y; int k; }
parameters { real mu; real<lower=0> rate; }
model { mu ~ normal(50, 0.2); y ~ normal(mu, 0.2); rate ~ gamma(20, 1); k ~ poisson(rate); }
generated quantities { real next = normal_rng(mu, 0.2); vector[N] log_lik;
  for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | mu, 0.2); }`
	conjugateData = `{"N": 3, "y": [50.1, 50.2, 50.5], "k": 16}`

	weeks = `data { int N; int J; array[N] int<lower=1, upper=J> week; vector[N] y; }
parameters { vector[J] a; } model { y ~ normal(a[week], 0.1); }`
)

func jobsToRecord() (list []releasedJob) {
	add := func(name string, exact moments, request string) {
		list = append(list, releasedJob{Name: name, Moments: exact, Request: request})
	}
	const short = `, "seed": 1, "chains": 2, "draws": 25`
	posterior := moments{"mu": {50.2, 0.1}, "rate": {18, 3}, "next": {50.2, math.Sqrt(0.05)}}
	fit := func(fields string) string { return stan(conjugate, `, "data": `+conjugateData+fields) }
	for _, name := range strings.Fields("nuts mh mc3 hmc rec mchmc mcrec componentwise slice tempering") {
		add(name, posterior, fit(short+`, "sampler": {"name": "`+name+`"}`))
	}
	for _, metric := range []string{"diagonal", "low_rank", "dense"} {
		add("nuts-"+metric, posterior, fit(short+`, "sampler": {"name": "nuts", "metric": "`+metric+`"}`))
	}
	add("de", posterior, fit(`, "seed": 1, "draws": 10, "sampler": {"name": "de", "groups": 2}`))
	add("optimize", nil, fit(`, "seed": 1, "sampler": {"name": "optimize"}`))
	add("evolution", nil, fit(`, "seed": 1, "sampler": {"name": "optimize", "method": "evolution"}`))
	add("rejection", nil, stan(coin, short+`, "data": `+coinData+`, "sampler": {"name": "rejection"},
		"keep": {"proposals": true}`))
	add("blocks", moments{"k": {4, 2}, "x": {-7, 3}}, `{"model": {"parameters": [
		{"name": "k", "integer": true, "lower": 0, "prior": "poisson(4)"}, {"name": "x", "prior": "normal(-7, 3)"}]}`+short+`}`)
	add("inline", moments{"p": {7.0 / 12, math.Sqrt(35.0 / 144 / 13)}}, `{"model": {"likelihood": "k ~ binomial(N, p)",
		"parameters": [{"name": "p", "lower": 0, "upper": 1, "prior": "beta(1, 1)"}]}, "data": {"N": 10, "k": 6}`+short+`}`)

	named := moments{"x": {3, 2.236}}
	onNamed := func(fields string) string { return normal(fields + short) }
	add("exact", named, onNamed(`"label": "an exact, \"labelled\" job", "timeout": "1h", "ttl": "2000000h"`))
	add("large", moments{"x": {0.01, 0.1}}, `{"model": {"distribution": "poisson", "params": {"lambda": 0.01}},
		"seed": 1, "chains": 16, "draws": 2100}`)
	add("simulation", named, stan(`generated quantities { real x = normal_rng(3, 2.236); }`, short))
	add("proposal", named, onNamed(`"sampler": {"name": "mh", "proposal": {"x": "normal(x + 1, 5)"}}`))
	add("keep-start", named, onNamed(walk+`, "start": {"x": 0}, "keep": {"start": true}`))
	add("keep-kinds", named, onNamed(`"sampler": {"name": "mcrec", "temperatures": 3, "step_size": 0.5}, "warmup": 20,
		"keep": {"warmup": true, "proposals": true, "momenta": true, "hot_chains": true, "swaps": true}`))
	add("keep-variables", moments{"rate": {18, 3}}, fit(short+`, "thin": 3, "keep": {"variables": ["rate"]}`))
	add("derived", moments{"mu": {50.2, 0.1}, "twice": {36, 6}}, fit(short+`, "derived": {"twice": "2 * rate"}`))
	add("slow", named, normal(walk+`, "seed": 1, "chains": 1, "draws": 25, "thin": 1000`))
	add("until", named, onNamed(walk+`, "until": {"ess": 40, "rhat": 1.2, "max_draws": 10000}`))

	add("per-step", nil, onNamed(walk+`, "warmup": 0, "per_step": {"response": "mean", "burn_in": 2}`))
	add("sweep", nil, onNamed(walk+`, "sweep": {"grid": {"/model/params/sd": [1, -1]}, "replicates": 2}`))
	add("sweep-per-step", nil, onNamed(walk+`, "warmup": 0, "per_step": {"response": "last"},
		"sweep": {"list": [{"/start": {"x": 9}}, {"/start": {"x": -9}}]}`))
	add("abs", nil, `{"seed": 1, "abs": {"stopping_rule": "relative", "stimuli": ["left", "right", "right"],
		"participants": 2, "discrim": 1, "delta": 4, "proposal_variance": 1, "lambda": 10, "nd_time": 0.3}}`)
	add("abs-model", nil, `{"seed": 1, "model": {"parameters": [{"name": "x", "prior": "lognormal(log(stimulus), 0.2)"}]},
		"abs": {"stopping_rule": "fixed", "stimuli": [22, 35], "n_sample": 8, "proposal_sd": 4, "lambda": 10}}`)

	add("failed", nil, stan(`generated quantities { real x = normal_rng(0, 1); if (x > 0.5) fatal_error("high"); }`, short))
	add("timed-out", nil, endless(`, "timeout": "300ms"`))
	add("cancelled", nil, endless(""))

	// The release sorted labels as text, so the second is W10.
	add("table", moments{"a[1]": {1, 0.1}, "a[2]": {10, 0.1}, "a[12]": {9, 0.1}}, stan(weeks, short))
	table := &list[len(list)-1].Table
	*table = "week,y\n"
	for week := 1; week <= 12; week++ {
		*table += fmt.Sprintf("W%d,%[1]d\n", week)
	}
	return list
}

func TestRecordReleasedStore(t *testing.T) {
	if *releasedBinary == "" {
		t.Skip("needs -released")
	}
	localOnly(t)
	dir := t.TempDir()
	data := filepath.Join(dir, releasedData)
	c := launch(t, exec.CommandContext(t.Context(), *releasedBinary, "--addr=127.0.0.1:0", "--data-dir="+data))
	var recorded []releasedJob
	byName := map[string]releasedJob{}
	record := func(j releasedJob) {
		if j.Route == "" {
			j.Route = "/v1/jobs"
		}
		j.record(c)
		recorded, byName[j.Name] = append(recorded, j), j
	}
	continuation := func(name, of string, draws int) releasedJob {
		earlier := byName[of]
		request := fmt.Sprintf(`{"draws": %d}`, draws)
		return releasedJob{Name: name, Route: earlier.path() + "/continue", Request: request, Moments: earlier.Moments}
	}
	for _, j := range jobsToRecord() {
		record(j)
	}
	record(continuation("continued", "nuts", 5))
	record(continuation("continued-twice", "continued", 7))
	record(continuation("continued-kinds", "keep-kinds", 5))
	record(continuation("continued-table", "table", 5))

	slow := releasedJob{Name: "interrupted", Moments: byName["exact"].Moments,
		Request: normal(walk + `, "seed": 1, "chains": 1, "thin": 1000, "draws": 2000`)}
	for _, j := range []releasedJob{continuation("interrupted-continuation", "slow", 2000), slow} {
		j.Interrupted = true
		record(j)
	}
	for _, j := range recorded[len(recorded)-2:] {
		if state := decode[shownJob](c.call("GET "+j.path(), "")).State; state == "succeeded" {
			t.Fatalf("the %s job ended before the kill", j.Name)
		}
	}
	c.stop()

	index, err := json.Marshal(recorded)
	c.must(err)
	c.must(errors.Join(os.WriteFile(filepath.Join(dir, releasedIndex), index, 0o600), os.Remove(filepath.Join(data, "reserve"))))
	file, err := os.Create(releasedStore)
	c.must(err)
	archive := zip.NewWriter(file)
	c.must(errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), file.Close()))
}

// record submits the job, and asks for all that can be read of it.
func (j *releasedJob) record(c client) {
	wait := "1m"
	if j.Interrupted {
		wait = "0s"
	} else if j.Name == "cancelled" {
		wait = "300ms"
	}
	r := j.send(c, wait)
	if r.status >= http.StatusBadRequest {
		c.Fatalf("%s: %s", j.Name, r.body)
	}
	j.ID, j.Replies = decode[shownJob](r).ID, map[string]json.RawMessage{}
	if j.Interrupted {
		return
	}
	if r.status == http.StatusAccepted {
		c.call("POST "+j.path()+"/cancel", "").want(http.StatusOK)
	}
	routes := []string{"", "/table?format=json", "/trials"}
	for _, kind := range strings.Fields("draws sampler warmup proposals momenta hot_chains swaps") {
		routes = append(routes, "/draws?kind="+kind)
	}
	if j.Name == "nuts" || j.Name == "keep-kinds" || j.Name == "continued-twice" {
		routes = append(routes, computedReplies...)
	}
	for _, route := range routes {
		if r := c.call("GET "+j.path()+route, ""); r.status == http.StatusOK {
			j.Replies[route] = r.body
		}
	}
}
