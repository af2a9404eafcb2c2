//go:build unix

package server_test

import (
	"bufio"
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/server"
)

// asServer, in the environment, makes the test binary run as the server.
const asServer = "RUN_AS_SERVER"

func TestMain(m *testing.M) {
	if os.Getenv(asServer) != "" {
		server.Run()
		return
	}
	runOnEachBackend(m)
}

func command(t *testing.T, flags ...string) *exec.Cmd {
	localOnly(t)
	c := exec.CommandContext(t.Context(), os.Args[0], flags...)
	c.Env, c.Stderr = append(os.Environ(), asServer+"=1"), new(bytes.Buffer)
	return c
}

// spawn starts a server in a process of its own, which the client's stop kills.
func spawn(t *testing.T, dir string, flags ...string) (client, *exec.Cmd) {
	process := command(t, append(flags, "--addr=127.0.0.1:0", "--data-dir="+dir, "--workers=2")...)
	return launch(t, process), process
}

// launch starts a server's process, and waits until it listens.
func launch(t *testing.T, process *exec.Cmd) client {
	c := client{T: t, header: http.Header{}, stop: func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	}}
	output, err := process.StdoutPipe()
	c.must(err)
	c.must(process.Start())
	t.Cleanup(c.stop)
	greeting, err := bufio.NewReader(output).ReadString('\n')
	c.must(err)
	c.server = &server.Server{URL: strings.TrimSpace(greeting[strings.Index(greeting, "http"):])}
	return c
}

func TestKillsLoseNothing(t *testing.T) {
	dir, slow := t.TempDir(), normal(walk+`, "seed": 1`+thinning(500))
	c, _ := spawn(t, dir)
	finished := c.run(normal(`"draws": 10000`))
	before := c.call("GET "+finished.path()+"?include=draws", "").body
	var interrupted []job
	for range 2 {
		interrupted = append(interrupted, decode[job](c.call("POST /v1/jobs", slow)), decode[job](c.call("POST /v1/jobs", slow)))
		c.stop()
		c, _ = spawn(t, dir)
	}
	if after := c.call("GET "+finished.path()+"?include=draws", "").body; !bytes.Equal(before, after) {
		t.Error("the finished job reads differently")
	}
	want := c.run(slow).Draws
	for _, j := range interrupted {
		if !reflect.DeepEqual(c.get(j, "?wait=1m&include=draws").Draws, want) {
			t.Error("an interrupted job ran to other draws")
		}
	}
}

func TestTerminationHandsWorkBack(t *testing.T) {
	dir, tokens := t.TempDir(), tokensFlag(t, "ann a-secret")
	c, process := spawn(t, dir, tokens, "--shutdown-delay=2s")
	c = c.with("Authorization", "Bearer a-secret")
	submitted := c.call("POST /v1/jobs", endless("")).want(http.StatusAccepted)
	j := decode[job](submitted)
	c.call("GET /v1/jobs?token=a-secret", "").want(http.StatusUnprocessableEntity)
	c.must(command(t, "--probe", "--addr="+strings.TrimPrefix(c.server.URL, "http://")).Run())

	c.must(process.Process.Signal(syscall.SIGTERM))
	c.get(j, "?wait=1m")
	c.call("GET /readyz", "").refusal(http.StatusServiceUnavailable, "shutting down")
	c.call("POST /v1/jobs", normal("")).refusal(http.StatusServiceUnavailable, "shutting down")
	c.must(process.Wait())
	if command(t, "--probe", "--addr="+strings.TrimPrefix(c.server.URL, "http://")).Run() == nil {
		t.Error("the probe passes a server that has gone")
	}
	log := process.Stderr.(*bytes.Buffer).String()
	if strings.Contains(log, "a-secret") || !regexp.MustCompile(submitted.header.Get("X-Request-Id")+`.*"job":"`+j.ID).MatchString(log) {
		t.Errorf("the log has the token, or lacks the request with its job:\n%s", log)
	}

	c, _ = spawn(t, dir, tokens)
	if state := c.with("Authorization", "Bearer a-secret").get(j, "?wait=100ms").State; state.Final() {
		t.Errorf("the job is %s, want %s", state, jobs.Running)
	}
}

func TestManualNamesEveryFlagAndMetric(t *testing.T) {
	c := start(t)
	c.run(normal(""))
	help, err := command(t, "--help").Output()
	c.must(err)
	manual, err := os.ReadFile("../../docs/operating.md")
	c.must(err)
	alerts, err := os.ReadFile("../../deploy/alerts.yaml")
	c.must(err)
	metrics := c.call("GET /metrics", "").body
	for _, check := range []struct {
		names    string
		from, in []byte
	}{{`(?m)^ {6}(--[a-z-]+)`, help, manual}, {`TYPE (chainmill_\w+)`, metrics, manual}, {`(chainmill_\w+)`, alerts, metrics}} {
		for _, match := range regexp.MustCompile(check.names).FindAllSubmatch(check.from, -1) {
			if !bytes.Contains(check.in, match[1]) {
				t.Errorf("%s is missing from the manual, or from the metrics", match[1])
			}
		}
	}
}

func TestVersionNamesThePlatform(t *testing.T) {
	text, err := command(t, "--version").Output()
	if want := " " + runtime.GOOS + "/" + runtime.GOARCH + "\n"; err != nil || !bytes.HasPrefix(text, []byte("chainmill ")) || !bytes.HasSuffix(text, []byte(want)) {
		t.Errorf("--version gave %q, %v", text, err)
	}
}

func TestKernelsAreLoggedAndUnknownOnesRefused(t *testing.T) {
	t.Setenv("CHAINMILL_KERNELS", "portable")
	c, process := spawn(t, t.TempDir())
	c.stop()
	if log := process.Stderr.(*bytes.Buffer).String(); !strings.Contains(log, `"kernels":"portable"`) {
		t.Errorf("the log does not name the kernels: %s", log)
	}
	t.Setenv("CHAINMILL_KERNELS", "neon")
	process = command(t, "--addr=127.0.0.1:0", "--data-dir="+t.TempDir())
	if err, log := process.Run(), process.Stderr.(*bytes.Buffer).String(); err == nil || !strings.Contains(log, `CHAINMILL_KERNELS is "neon"`) {
		t.Errorf("the server ended with %v: %s", err, log)
	}
}
