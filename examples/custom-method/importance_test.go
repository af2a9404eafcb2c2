package main

import (
	"encoding/json"
	"io"
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/server"
)

// Six successes in ten, under a flat prior: the posterior is Beta(7, 5), and the evidence 1/11.
const binomial = `"model": {"parameters": [{"name": "p", "prior": "beta(1, 1)"}], "likelihood": "6 ~ binomial(10, p)"}, "seed": 1`

type job struct {
	ID, State string
	Progress  struct{ Done, Total int64 }
	Result    engine.Result
	Warnings  []engine.Warning
}

type client struct {
	*testing.T
	url string
}

func start(t *testing.T) client {
	service, err := server.Start("--addr=127.0.0.1:0", "--data-dir="+t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { service.Close() })
	return client{t, service.URL}
}

func (c client) text(verb, path, content string) string {
	request, err := http.NewRequestWithContext(c.Context(), verb, c.url+path, strings.NewReader(content))
	if err != nil {
		c.Fatal(err)
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		c.Fatal(err)
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	return string(body)
}

func (c client) job(verb, path, content string) (j job) {
	if body := c.text(verb, path, content); json.Unmarshal([]byte(body), &j) != nil || j.ID == "" {
		c.Fatal(body)
	}
	return j
}

func TestTheAnswerIsRight(t *testing.T) {
	c := start(t)
	j := c.job("POST", "/v1/jobs?wait=1m", `{`+binomial+`, "sampler": {"name": "importance"}, "draws": 5000}`)
	p, evidence := j.Result.Summary[0], j.Result.Evidence
	if !j.Result.Converged || math.Abs(float64(p.Mean)-7.0/12) > 4.5*float64(p.MCSEMean) {
		t.Errorf("%+v, with %v", p, j.Warnings)
	}
	if math.Abs(float64(evidence.LogEvidence)+math.Log(11)) > min(0.05, 4.5*float64(evidence.LogEvidenceSE)) {
		t.Errorf("%+v", evidence)
	}
	// The proposal is the prior, so the share is B(7, 5)^2 / B(13, 9).
	if share := report.Of(j.Result.Reports).EffectiveShare; math.Abs(float64(share)-0.4958) > 0.02 {
		t.Errorf("the effective share is %v", share)
	}
	if weighted := c.text("GET", "/v1/jobs/"+j.ID+"/draws?kind=weighted&format=csv", ""); !strings.Contains(weighted, "p,log_weight") {
		t.Errorf("%.200s", weighted)
	}
}

func TestANarrowProposalDoesNotConverge(t *testing.T) {
	j := start(t).job("POST", "/v1/jobs?wait=1m", `{`+binomial+`, "sampler": {"name": "importance", "width": 0.02}}`)
	if j.Result.Converged || j.Warnings[0].Code != "uneven_weights" {
		t.Error(j.Warnings)
	}
}

func TestRequestsAreCheckedAndDescribed(t *testing.T) {
	c := start(t)
	for fields, want := range map[string]string{
		`"sampler": {"name": "importance", "widht": 2}`:     `did you mean \"width\"`,
		`"sampler": {"name": "importance", "width": 0}`:     "must be more than 0",
		`"sampler": {"name": "importance"}, "warmup": 1000`: "warmup does not apply",
	} {
		if body := c.text("POST", "/v1/jobs", `{`+binomial+`, `+fields+`}`); !strings.Contains(body, want) {
			t.Errorf("%s gave %s", fields, body)
		}
	}
	if schema := c.text("GET", "/openapi.yaml", ""); !strings.Contains(schema, "Sampler_importance") || !strings.Contains(schema, "effective_share") {
		t.Error("the schema lacks the method's settings or its report")
	}
}

func TestALongJobShowsProgressAndCanBeCancelled(t *testing.T) {
	c := start(t)
	const slow = `"model": {"stan": "parameters { real x; } model { real y = x; for (i in 1:20000) y = sin(y); target += -x^2 + y; }"}`
	j := c.job("POST", "/v1/jobs", `{`+slow+`, "sampler": {"name": "importance"}, "draws": 1000000}`)
	for j.Progress.Done == 0 && (j.State == "queued" || j.State == "running") {
		j = c.job("GET", "/v1/jobs/"+j.ID+"?wait=10ms", "")
	}
	c.job("POST", "/v1/jobs/"+j.ID+"/cancel", "")
	j = c.job("GET", "/v1/jobs/"+j.ID+"?wait=1m", "")
	if j.State != "cancelled" || j.Progress.Total != 4e6 || j.Result.Chains[0].Draws+j.Result.Chains[1].Draws == 0 {
		t.Errorf("%+v", j)
	}
}
