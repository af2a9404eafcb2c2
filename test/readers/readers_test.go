// Package readers gives the service's files to the programs that the manual names. It is a module of its own,
// so that the other tests need only Go. `make test-readers` installs those programs and runs it.
package readers

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/pkg/server"
)

const root = "../.."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// installed returns a path within the folder of install.sh.
func installed(t *testing.T, path string) string {
	t.Helper()
	folder := os.Getenv("READERS")
	if folder == "" {
		t.Fatal("READERS is not set; run make test-readers")
	}
	return filepath.Join(folder, path)
}

// start starts a server, and leaves its address in CHAINMILL_URL.
func start(t *testing.T) {
	t.Helper()
	s, err := server.Start("--addr=127.0.0.1:0", "--data-dir="+t.TempDir(), "--workers=2", "--log-level=error")
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	t.Setenv("CHAINMILL_URL", s.URL)
}

// fetch posts a body, or gets if that is empty.
func fetch(t *testing.T, path, body string) []byte {
	t.Helper()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequest(method, os.Getenv("CHAINMILL_URL")+path, strings.NewReader(body))
	must(t, err)
	reply, err := http.DefaultClient.Do(request)
	must(t, err)
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode >= 300 {
		t.Fatalf("%s: %s, %v", path, content, err)
	}
	return content
}

// submit runs a job, and returns its path.
func submit(t *testing.T, request string) string {
	t.Helper()
	var job struct{ ID string }
	must(t, json.Unmarshal(fetch(t, "/v1/jobs?wait=5m", request), &job))
	return "/v1/jobs/" + job.ID
}

func save(t *testing.T, folder, name string, content []byte) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(folder, name), content, 0o600))
}

// execute runs a program in a folder, and returns what it prints.
func execute(t *testing.T, folder, program string, arguments ...string) string {
	t.Helper()
	var complaints strings.Builder
	command := exec.CommandContext(t.Context(), program, arguments...)
	command.Dir, command.Stderr = folder, &complaints
	printed, err := command.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s\n%s", program, arguments, err, printed, &complaints)
	}
	return string(printed)
}
