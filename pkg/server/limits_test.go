package server_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chainmill/chainmill/pkg/engine/study/sweep"
	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/jobs"
)

const standard = ` parameters { real x; } model { x ~ normal(0, 1); }`

// spinning never finishes a gradient, and takes no memory for that.
const spinning = `parameters { real x; } model { int i = 0; while (x == x) { i = 1 - i; } x ~ normal(0, 1); }`

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

// awaitMetric waits for a line of the metrics, since a handler may end after its reply has arrived.
func (c client) awaitMetric(line string) {
	c.Helper()
	for tries := 0; !strings.Contains(string(c.call("GET /metrics", "").body), "\n"+line+"\n"); tries++ {
		if tries == 1000 {
			c.Fatalf("the metrics never said %s", line)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func TestEachLimitOnAModelRefusesAndLeavesNothing(t *testing.T) {
	onceIfShort(t)
	c := start(t, "--max-draws=100000", "--max-program-size=1", "--max-program-depth=20", "--max-call-depth=50", "--max-compile-steps=3000000",
		"--max-steps=4000000", "--max-model-memory=16", "--max-working-memory=24", "--max-printed=1", "--max-run-time=1h")
	const tooLarge = http.StatusRequestEntityTooLarge
	for words, want := range map[string]struct {
		status  int
		request string
	}{
		"limit is 100000 draws":   {tooLarge, normal(`"draws": 2000000000`)},
		"--max-run-time":          {tooLarge, normal(`"timeout": "2h"`)},
		"the limit is 1 KiB":      {tooLarge, stan(strings.Repeat(" ", 1024)+standard, "")},
		"more than 20 levels":     {http.StatusUnprocessableEntity, stan(`transformed data { real y = 1`+strings.Repeat("+1", 30)+`; }`+standard, "")},
		"past the limit of 50":    {tooLarge, stan(`functions { int f(int n) { return f(n) + 1; } } transformed data { int y = f(1); }`+standard, "")},
		"more than 3000000 steps": {tooLarge, stan(`transformed data { for (i in 1:1000000) for (j in 1:1000000) {} }`+standard, "")},
		"the work of 500 by 500":  {http.StatusUnprocessableEntity, stan(`transformed data { real y = svd_U(identity_matrix(501))[1, 1]; }`+standard, "")},
		"at least 7630 MiB":       {tooLarge, stan(`parameters { vector[1000000000] x; }`, "")},
		"65536 numbers allowed":   {tooLarge, stan(`parameters { vector[100000] x; }`, "")},
		"--max-working-memory":    {tooLarge, stan(`transformed data { vector[1900000] v; } parameters { vector[60000] x; }`, "")},
	} {
		c.call("POST /v1/jobs", want.request).refusal(want.status, words)
	}
	c.call("POST /v1/models/evaluate", stan(spinning, `, "points": [{"x": 1}]`)).refusal(tooLarge, "more than 4000000 steps")
	if printed := c.run(stan(`parameters { real x; } model { print(x); x ~ normal(0, 1); }`, `, "chains": 1`)).Result.Printed; len(printed) != 1024 {
		t.Errorf("%d bytes of print are kept", len(printed))
	}
	// Twenty cells would not fit together, so each must give its memory back.
	for _, cell := range sweep.Report.Of(c.run(stan(`transformed data { vector[500000] v; }`+standard, `, "draws": 10, "sweep": {"grid": {"/start/x": [0]}, "replicates": 20}`)).Result.Reports) {
		if cell.Error != nil {
			t.Fatal(cell.Error)
		}
	}
	c.awaitMetric("chainmill_working_memory_bytes 0")
}

func TestModelsShareOneBudget(t *testing.T) {
	c := start(t, "--max-working-memory=24", "--max-model-memory=24")
	large := stan(`transformed data { vector[2000000] v; }`+standard, `, "thin": 1000000`)
	first := c.submit(large)
	c.call("POST /v1/jobs", large).refusal(http.StatusServiceUnavailable, "other work is using")
	c.run(normal(""))
	c.call("DELETE "+first.path(), "").want(http.StatusNoContent)
	c.submit(large)
}

func TestAnInterpretedModelIsAWarningFromTheStart(t *testing.T) {
	c := start(t, "--max-compile-steps=1000")
	slow := stan(`parameters { real x; } model { for (i in 1:20000) x ~ normal(i, 1); }`, `, "thin": 1000000`)
	accepted := c.call("POST /v1/jobs", slow).want(http.StatusAccepted)
	for _, reply := range [][]byte{accepted.body, c.call("GET "+decode[job](accepted).path(), "").body} {
		if !bytes.Contains(reply, []byte("--max-compile-steps")) {
			t.Errorf("the job does not name the flag: %s", reply)
		}
	}
}

func TestShortJobsPassAnEndlessModel(t *testing.T) {
	c := start(t, "--max-compile-steps=100000")
	hog := c.submit(stan(spinning, ""))
	c.awaitMetric("chainmill_workers_busy 2")
	c.run(normal(walk))
	if state := decode[job](c.call("POST "+hog.path()+"/cancel", "").want(http.StatusOK)).State; state != jobs.Cancelled {
		t.Errorf("the endless model is %s", state)
	}
}

func TestCompressedBodies(t *testing.T) {
	localOnly(t)
	c := start(t, "--max-body=1").with("Content-Encoding", "gzip")
	c.call("POST /v1/jobs?wait=1m", gzipped(normal(""))).want(http.StatusCreated)
	c.call("POST /v1/jobs", gzipped(strings.Repeat(" ", 2<<20)+normal(""))).refusal(http.StatusRequestEntityTooLarge, "after decompression")
	c.call("POST /v1/jobs", normal("")).refusal(http.StatusBadRequest, "gzip")
	c.call("POST /v1/jobs", gzipped(normal(""))[:40]).refusal(http.StatusBadRequest, "cannot be read")
}

// dial sends the start of a request, and returns the connection.
func (c client) dial(format string, args ...any) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(c.server.URL, "http://"))
	c.must(err)
	c.Cleanup(func() { conn.Close() })
	_, err = fmt.Fprintf(conn, format, args...)
	c.must(err)
	return conn
}

func TestSlowClientsAreDropped(t *testing.T) {
	c := start(t, "--client-timeout=400ms")
	stalled := c.dial("POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{")
	// A wait is the server's slowness, not the client's.
	timed := decode[job](c.call("POST /v1/jobs?wait=1m", endless(`, "timeout": "600ms"`)).want(http.StatusCreated))
	if timed.Error.Code != fault.TimedOut {
		t.Errorf("the job ended with %+v", timed.Error)
	}
	if line, err := bufio.NewReader(stalled).ReadString('\n'); !strings.Contains(line, "408") {
		t.Errorf("a stalled upload got %q, %v", line, err)
	}
	large := decode[job](c.call("POST /v1/jobs?wait=1m", normal(`"draws": 200000`)))
	c.dial("GET %s/draws HTTP/1.1\r\nHost: localhost\r\n\r\n", large.path())
	c.awaitMetric(`chainmill_http_request_duration_seconds_count{code="200",operation="getDraws"} 1`)
}

func TestStreamsAreLimitedByOwner(t *testing.T) {
	c := start(t, "--max-streams=4", tokensFlag(t, "ann first\nbob second"))
	ann, bob := c.with("Authorization", "Bearer first"), c.with("Authorization", "Bearer second")
	j := ann.submit(endless(""))
	stream := c.dial("GET %s/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer first\r\n\r\n", j.path())
	c.awaitMetric("chainmill_streams_open 1")
	ann.call("GET "+j.path()+"/events", "").refusal(http.StatusTooManyRequests, "--max-streams")
	ann.get(j, "")
	bob.draws(bob.run(normal("")), "")
	stream.Close()
	c.awaitMetric("chainmill_streams_open 0")
}

func TestQuotaRefusesAJobThatWouldNotFit(t *testing.T) {
	c, request := start(t, "--max-storage=2"), normal(walk+`, "chains": 1, "draws": 50000`)
	large := c.run(request)
	c.call("POST /v1/jobs", request).refusal(http.StatusInsufficientStorage, "--max-storage")
	c.draws(large, "?thin=100")
	c.call("DELETE "+large.path(), "").want(http.StatusNoContent)
	c.awaitMetric("chainmill_storage_bytes 0")
	c.submit(normal(walk + `, "chains": 1, "draws": 50000, "thin": 100000`))
	c.call("POST /v1/jobs", request).refusal(http.StatusInsufficientStorage, "set aside")
}
