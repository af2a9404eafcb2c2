package server_test

import (
	"bufio"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chainmill/chainmill/pkg/server"
)

func tokensFlag(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "tokens")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return "--tokens-file=" + path
}

func TestOwnersSeeOnlyTheirJobs(t *testing.T) {
	nobody := start(t, tokensFlag(t, "# the lab\r\nann first\r\n\r\nbob second\r\n"))
	ann, bob := nobody.with("Authorization", "Bearer first"), nobody.with("Authorization", "bearer second")
	spec, _ := nobody.schema()
	for _, j := range []job{ann.run(normal("")), ann.submit(endless(""))} {
		for path, item := range spec.Paths.Map() {
			for method := range item.Operations() {
				line := method + " " + strings.NewReplacer("{id}", j.ID, "{", "", "}", "").Replace(path)
				if strings.HasPrefix(path, "/v1/") {
					nobody.call(line, "{}").refusal(http.StatusUnauthorized, "Bearer")
				}
				if strings.HasPrefix(path, "/v1/jobs/{id}") {
					bob.call(line, "{}").refusal(http.StatusNotFound, "no such job")
				}
			}
		}
		ann.get(j, "")
	}
	if list := decode[struct{ Jobs []job }](bob.call("GET /v1/jobs", "").want(http.StatusOK)).Jobs; len(list) > 0 {
		t.Errorf("Bob sees %v", list)
	}
	nobody.with("Authorization", "Bearer ann").call("GET /v1/jobs", "").refusal(http.StatusUnauthorized, "not one of")
	for _, path := range []string{"/healthz", "/readyz", "/openapi.yaml"} {
		nobody.call("GET "+path, "").want(http.StatusOK)
	}
}

func TestLoopbackRefusesWebPages(t *testing.T) {
	localOnly(t)
	c := start(t)
	for _, host := range []string{"other.example", "localhost.other.example:8080", "127.0.0.1.other.example"} {
		c.with("Host", host).call("GET /v1/jobs", "").refusal(http.StatusForbidden, host)
	}
	for _, host := range []string{"localhost", "LOCALHOST:8080", "[::1]:8080"} {
		c.with("Host", host).call("GET /v1/jobs", "").want(http.StatusOK)
	}
	c.with("Origin", "https://other.example").call("POST /v1/jobs", normal("")).refusal(http.StatusForbidden, "other sites")
	c.with("Sec-Fetch-Site", "cross-site").call("POST /v1/jobs", normal("")).refusal(http.StatusForbidden, "other sites")
	c.with("Origin", c.server.URL).run(normal(""))
}

// Each of these is refused before anything listens.
func TestUnsafeFlagsAreRefused(t *testing.T) {
	localOnly(t)
	for words, flags := range map[string][]string{
		"give --tokens-file":     {"--addr=:0"},
		"no tokens":              {tokensFlag(t, "# nobody\n")},
		"line 2 is not":          {tokensFlag(t, "ann first\nsecond\n")},
		"repeats a token of ann": {tokensFlag(t, "ann first\nbob first\n")},
		"contradict":             {"--open", tokensFlag(t, "ann first\n")},
		"given in bytes":         {"--max-memory=8589934592"},
		"must be positive":       {"--workers=0"},
	} {
		s, err := server.Start(append([]string{"--addr=127.0.0.1:0", "--data-dir=" + t.TempDir()}, flags...)...)
		if err == nil {
			t.Errorf("the server started with %v; closing it gave %v", flags, s.Close())
		} else if !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestEmptyVariableIsNotTheWorkingDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("CHAINMILL_DATA_DIR", "")
	if _, err := server.Start("--addr=127.0.0.1:0"); err == nil || !strings.Contains(err.Error(), "cannot be empty") {
		t.Errorf("got %v", err)
	}
}

func TestLimits(t *testing.T) {
	t.Setenv("CHAINMILL_MAX_BODY", "1")
	c := start(t, "--max-request-time=200ms")
	large := normal(`"data": {"y": [` + strings.Repeat("0,", 1<<19) + `0]}`)
	c.call("POST /v1/jobs", large).refusal(http.StatusRequestEntityTooLarge, "1 MiB")
	c.with("Transfer-Encoding", "chunked").call("POST /v1/jobs", large).refusal(http.StatusRequestEntityTooLarge, "1 MiB")
	c.call("POST /v1/jobs", stan("transformed data { while (1) {} } parameters { real x; }", "")).refusal(http.StatusRequestEntityTooLarge, "200ms")
	c.stop()

	c = start(t, "--max-jobs-per-owner=1")
	c.submit(endless(""))
	full := c.call("POST /v1/jobs", normal(""))
	if full.refusal(http.StatusTooManyRequests, "the limit"); full.header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
}

func TestListedOriginsMayCall(t *testing.T) {
	localOnly(t)
	const lab = "https://lab.example"
	c := start(t, "--cors-origin=https://Lab.example:443/", tokensFlag(t, "ann first")).with("Sec-Fetch-Site", "cross-site")
	for origin, allowed := range map[string]string{lab: lab, "https://other.example": ""} {
		preflight := c.dial("OPTIONS /v1/jobs HTTP/1.1\r\nHost: localhost\r\nOrigin: %s\r\nAccess-Control-Request-Method: POST\r\n"+
			"Access-Control-Request-Headers: authorization,content-type,idempotency-key\r\n\r\n", origin)
		response, err := http.ReadResponse(bufio.NewReader(preflight), nil)
		c.must(err)
		response.Body.Close()
		refused := c.with("Origin", origin).call("POST /v1/jobs", "")
		for _, header := range []http.Header{response.Header, refused.header} {
			if got := header.Get("Access-Control-Allow-Origin"); got != allowed {
				t.Errorf("%s is told that %q is allowed", origin, got)
			}
		}
	}
	c = c.with("Authorization", "Bearer first")
	c.with("Origin", lab).run(normal(""))
	c.with("Referer", lab+"/page").call("GET /v1/jobs", "").want(http.StatusOK)
	c.with("Referer", "https://other.example/").call("GET /v1/jobs", "").refusal(http.StatusForbidden, "other sites")
	c.with("Sec-Fetch-Dest", "document").call("GET /v1/jobs", "").want(http.StatusOK)
}

func TestRetriesWithAKeyMakeOneJob(t *testing.T) {
	dir := "--data-dir=" + t.TempDir()
	c := start(t, dir).with("Idempotency-Key", "k")
	c.schema()
	var retries sync.WaitGroup
	for range 8 {
		retries.Go(func() { c.call("POST /v1/jobs", normal(`"draws": 10, "chains": 2`)) })
	}
	retries.Wait()
	c.stop()

	c = start(t, dir).with("Idempotency-Key", "k")
	again := c.run(normal(`"chains": 2,   "draws": 10`))
	if list := decode[struct{ Jobs []job }](c.call("GET /v1/jobs", "")).Jobs; len(list) != 1 || list[0].ID != again.ID {
		t.Errorf("the jobs are %v", list)
	}
	c.call("POST /v1/jobs", normal(`"draws": 11, "chains": 2`)).refusal(http.StatusUnprocessableEntity, "different request")

	upload := func(boundary, csv string) reply {
		part := func(name, text string) string {
			return "--" + boundary + "\r\nContent-Disposition: form-data; name=" + name + "\r\n\r\n" + text + "\r\n"
		}
		return c.with("Idempotency-Key", "upload").with("Content-Type", "multipart/form-data; boundary="+boundary).
			call("POST /v1/jobs?wait=1m", part("model", coin)+part("data", csv)+"--"+boundary+"--")
	}
	if decode[job](upload("a", "y\n1\n0\n").want(http.StatusCreated)).ID != decode[job](upload("b", "y\n1\n0\n")).ID {
		t.Error("a repeated upload is a new job")
	}
	upload("a", "y\n1\n1\n").refusal(http.StatusUnprocessableEntity, "different request")
}

func TestPublicRoutesTakeHEAD(t *testing.T) {
	c := start(t)
	for path, want := range map[string]int{"/healthz": http.StatusOK, "/": http.StatusOK, "/v1/jobs": http.StatusMethodNotAllowed} {
		request, err := http.NewRequestWithContext(c.Context(), http.MethodHead, c.server.URL+path, nil)
		c.must(err)
		response, err := http.DefaultClient.Do(request)
		c.must(err)
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("%s gives %d, want %d", path, response.StatusCode, want)
		}
	}
}
