package server_test

import (
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"

	"github.com/chainmill/chainmill/pkg/engine/study/sweep"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/cluster/brokertest"
	"github.com/chainmill/chainmill/pkg/server"
)

func clusterOnly(t *testing.T) {
	if !onJetStream {
		t.Skip("a test of the cluster")
	}
}

// pair starts two replicas of one worker each.
func pair(t *testing.T, flags ...string) (a, b client, broker *brokertest.Broker) {
	clusterOnly(t)
	broker = startBroker(t, &natsserver.Options{})
	flags = append(flags, "--nats-url="+broker.URL, "--workers=1")
	return start(t, flags...), start(t, flags...), broker
}

func (c client) until(what string, holds func() bool) {
	c.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatal("gave up waiting until", what)
		}
	}
}

func (c client) computing() bool {
	return !strings.Contains(string(c.call("GET /metrics", "").body), "\nchainmill_workers_busy 0\n")
}

func TestAResultFarLargerThanAMessage(t *testing.T) {
	c := start(t)
	request := normal(`"chains": 2, "draws": 400000, "seed": 1`) // 19 MB, with the sampler's table
	j := decode[job](c.call("POST /v1/jobs?wait=1m", request).want(http.StatusCreated))
	response, err := http.Get(c.server.URL + j.path() + "/draws") // too many numbers to check against the schema
	c.must(err)
	defer response.Body.Close()
	c.must(json.NewDecoder(response.Body).Decode(&j))
	sum, n := 0.0, 0
	for _, chain := range j.Draws["x"] {
		for _, x := range chain {
			sum, n = sum+x, n+1
		}
	}
	if off := sum/float64(n) - float64(j.Result.Summary[0].Mean); n != 800000 || off*off > 1e-20 {
		t.Errorf("%d draws came back, whose mean is %g from the summary's", n, off)
	}
}

func TestAnyReplicaAnswersForAJob(t *testing.T) {
	a, b, _ := pair(t, tokensFlag(t, "ann first\nbob second\n"))
	bob := b.with("Authorization", "Bearer second")
	a, b = a.with("Authorization", "Bearer first"), b.with("Authorization", "Bearer first")
	j := a.submit(endless(""))
	bob.call("GET "+j.path(), "").want(http.StatusNotFound)
	bob.call("POST "+j.path()+"/cancel", "").want(http.StatusNotFound)

	// The first replica never gets to the second chain, so that is the other's work.
	b.until("both compute", func() bool { return a.computing() && b.computing() })
	before := b.get(j, "").Progress.Done
	b.until("there is progress", func() bool { return b.get(j, "").Progress.Done > before+2_000_000 })
	bob.run(normal(""))
	if got := decode[job](b.call("POST "+j.path()+"/cancel", "").want(http.StatusOK)); got.State != jobs.Cancelled {
		t.Fatalf("the job is %s", got.State)
	}
	draws := a.draws(j, "")
	if x := draws["x"]; len(x[0]) == 0 || len(x[1]) == 0 || !reflect.DeepEqual(draws, b.draws(j, "")) {
		t.Errorf("the chains kept %d and %d draws, or the replicas differ", len(x[0]), len(x[1]))
	}

	j = a.submit(endless(`, "timeout": "500ms"`))
	if events := string(b.call("GET "+j.path()+"/events", "").body); !strings.Contains(events, "event: done") {
		t.Errorf("the events are %s", events)
	}
	j = a.submit(endless(""))
	b.call("DELETE "+j.path(), "").want(http.StatusNoContent)
	a.call("GET "+j.path(), "").want(http.StatusNotFound)
	a.until("the deleted job stops", func() bool { return !a.computing() && !b.computing() })
}

// outcome is a job's result, apart from its timings.
func outcome(j job) string {
	j.Result.Timing.CompileSeconds, j.Result.Timing.WarmupSeconds, j.Result.Timing.SamplingSeconds, j.Result.Timing.TotalSeconds = 0, 0, 0, 0
	for _, cell := range sweep.Report.Of(j.Result.Reports) {
		cell.Result.Timing = j.Result.Timing
	}
	text, _ := json.Marshal([]any{j.Result, j.Draws, j.Progress})
	return string(text)
}

func TestSpreadWorkIsThatOfOneServer(t *testing.T) {
	a, _, _ := pair(t)
	alone := start(t, "--nats-url=")
	slow := walk + `, "seed": 5, "draws": 100` + thinning(10000)
	for _, request := range []string{
		normal(slow + `, "chains": 6, "keep": {"warmup": true}, "until": {"ess": 1e6, "max_draws": 200}`),
		normal(slow + `, "chains": 1, "sweep": {"grid": {"/model/params/mean": [1, 2, 3, 4]}, "replicates": 2}`),
	} {
		want, got := alone.run(request), a.run(request)
		if sweep.Report.Of(want.Result.Reports) == nil {
			more := func(c client, j job) job {
				return decode[job](c.call("POST "+j.path()+"/continue?wait=1m&include=draws", `{"draws": 100}`).want(http.StatusCreated))
			}
			want, got = more(alone, want), more(a, got)
		}
		if outcome(got) != outcome(want) {
			t.Errorf("%s gave\n%.2000s, want\n%.2000s", request, outcome(got), outcome(want))
		}
	}
}

func TestLimitsAndKeysHoldAcrossReplicas(t *testing.T) {
	a, b, _ := pair(t, "--max-jobs-per-owner=3")
	replicas := []client{a, b}
	var (
		calls    sync.WaitGroup
		ids      [6]string
		accepted sync.Map
	)
	for i := range ids {
		calls.Go(func() {
			r := replicas[i%2].with("Idempotency-Key", "k").call("POST /v1/jobs?wait=1m", normal(""))
			ids[i] = decode[job](r).ID
		})
	}
	calls.Wait()
	if list := decode[struct{ Jobs []job }](b.call("GET /v1/jobs", "")).Jobs; len(list) != 1 || strings.Count(fmt.Sprint(ids), list[0].ID) != len(ids) {
		t.Errorf("one key made the jobs %v", ids)
	}
	// Each key is sent to both replicas at once, beside submissions that have none.
	for i := range 18 {
		calls.Go(func() {
			c := replicas[i%2]
			if i < 14 {
				c = c.with("Idempotency-Key", fmt.Sprint(i/2))
			}
			if r := c.call("POST /v1/jobs", endless("")); r.status == http.StatusAccepted {
				accepted.Store(decode[job](r).ID, true)
			} else if r.status != http.StatusTooManyRequests {
				t.Errorf("status %d", r.status)
			}
		})
	}
	calls.Wait()
	count := 0
	for id := range accepted.Range {
		b.get(job{ID: id.(string)}, "")
		count++
	}
	if list := decode[struct{ Jobs []job }](b.call("GET /v1/jobs", "")).Jobs; count != 3 || len(list) != 1+count {
		t.Errorf("%d jobs were accepted, and %d are stored", count, len(list)-1)
	}
}

func TestWhileTheBrokerIsAway(t *testing.T) {
	a, b, broker := pair(t)
	request := normal(walk + `, "seed": 5, "draws": 100` + thinning(10000))
	want := start(t, "--nats-url=").run(request)
	j := a.submit(request)
	broker.Stop()
	a.until("it is not ready", func() bool { return a.call("GET /readyz", "").status == http.StatusServiceUnavailable })
	if r := a.call("POST /v1/jobs", request).want(http.StatusServiceUnavailable); r.header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	a.until("the result waits", func() bool { return !a.computing() })
	a.must(broker.Resume())
	b.until("it is ready", func() bool { return b.call("GET /readyz", "").status == http.StatusOK })
	if got := b.get(j, "?wait=1m&include=draws"); got.State != jobs.Succeeded || outcome(got) != outcome(want) {
		t.Errorf("the job is %s, or has other draws", got.State)
	}
	if list := decode[struct{ Jobs []job }](b.call("GET /v1/jobs", "")).Jobs; len(list) != 1 {
		t.Errorf("there are %d jobs", len(list))
	}
}

func TestBrokerWithTLSAndAPassword(t *testing.T) {
	clusterOnly(t)
	issuer := httptest.NewTLSServer(nil) // for its certificate, which is good for loopback
	issuer.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	broker := startBroker(t, &natsserver.Options{Username: "mill", Password: "right", TLSTimeout: 30, AuthTimeout: 30, TLSConfig: &tls.Config{Certificates: issuer.TLS.Certificates}})
	url := func(password string) string {
		return "--nats-url=" + strings.Replace(broker.URL, "//", "//mill:"+password+"@", 1)
	}
	start(t, url("right"), "--nats-ca="+ca).run(normal(""))
	for words, flags := range map[string][]string{"Authorization": {url("wrong"), "--nats-ca=" + ca}, "certificate": {url("right")}} {
		if _, err := server.Start(append(flags, "--addr=127.0.0.1:0", "--data-dir="+t.TempDir())...); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want an error about %q", err, words)
		}
	}
}
