package server_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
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
	for words, flags := range map[string][]string{
		"give --tokens-file":     {"--addr=:0"},
		"no tokens":              {tokensFlag(t, "# nobody\n")},
		"line 2 is not":          {tokensFlag(t, "ann first\nsecond\n")},
		"repeats a token of ann": {tokensFlag(t, "ann first\nbob first\n")},
		"contradict":             {"--open", tokensFlag(t, "ann first\n")},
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
