package main

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/sampler/conformance"
	"github.com/chainmill/chainmill/pkg/server"
)

func TestConformance(t *testing.T) {
	conformance.Run(t, `{"name": "barker", "step_size": 2}`)
	conformance.Run(t, `{"name": "tempering", "temperatures": 3, "max_temperature": 5, "sampler": {"name": "barker"}}`)
}

func TestService(t *testing.T) {
	service, err := server.Start("--addr=127.0.0.1:0", "--data-dir="+t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer service.Close()
	send := func(method, path, content string) (int, string) {
		request, err := http.NewRequestWithContext(t.Context(), method, service.URL+path, strings.NewReader(content))
		if err != nil {
			t.Fatal(err)
		}
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		return reply.StatusCode, string(body)
	}
	submit := func(settings string) (int, string) {
		return send(http.MethodPost, "/v1/jobs?wait=30s",
			`{"model": {"distribution": "gamma", "params": {"shape": 3, "rate": 2}}, "seed": 1, "draws": 4000,
			  "sampler": {"name": "barker", `+settings+`}}`)
	}

	var job struct{ Result struct{ Converged bool } }
	if _, body := submit(`"step_size": 1.5`); json.Unmarshal([]byte(body), &job) != nil || !job.Result.Converged {
		t.Errorf("the job did not converge: %s", body)
	}
	if status, body := submit(`"stepsize": 1.5`); status != http.StatusUnprocessableEntity || !strings.Contains(body, "step_size") {
		t.Errorf("a misspelt setting gave %d %s", status, body)
	}
	for _, path := range []string{"/v1/samplers", "/openapi.yaml"} {
		if _, body := send(http.MethodGet, path, ""); !strings.Contains(body, "barker") {
			t.Errorf("%s does not list the sampler", path)
		}
	}
}
