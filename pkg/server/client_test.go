package server_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/server"
)

// client calls a server on loopback, and without -short checks every reply against the schema that it serves.
type client struct {
	*testing.T
	server *server.Server
	header http.Header
	stop   func()
}

// start starts a server. A later --data-dir among the flags replaces the temporary one.
func start(t *testing.T, flags ...string) client {
	t.Helper()
	s, err := server.Start(withBackend(t, append([]string{"--addr=127.0.0.1:0", "--data-dir=" + t.TempDir(), "--workers=2", "--log-level=error"}, flags...))...)
	if err != nil {
		t.Fatal(err)
	}
	c := client{T: t, server: s, header: http.Header{}, stop: sync.OnceFunc(func() {
		http.DefaultClient.CloseIdleConnections()
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})}
	t.Cleanup(c.stop)
	return c
}

// with returns a client that also sends a header.
func (c client) with(name, value string) client {
	c.header = c.header.Clone()
	c.header.Set(name, value)
	return c
}

func (c client) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

var served struct {
	sync.Once
	spec   *openapi3.T
	router routers.Router
}

// schema returns the served description, with its objects closed so that an undescribed field fails.
func (c client) schema() (*openapi3.T, routers.Router) {
	served.Do(func() {
		response, err := http.Get(c.server.URL + "/openapi.yaml")
		c.must(err)
		defer response.Body.Close()
		served.spec, err = openapi3.NewLoader().LoadFromIoReader(response.Body)
		c.must(err)
		for _, schema := range served.spec.Components.Schemas {
			closeObjects(schema.Value)
		}
		served.router, err = gorillamux.NewRouter(served.spec)
		c.must(err)
		openapi3filter.RegisterBodyDecoder("text/event-stream", openapi3filter.PlainBodyDecoder)
	})
	return served.spec, served.router
}

func closeObjects(schema *openapi3.Schema) {
	if len(schema.Properties) > 0 && schema.AdditionalProperties.Schema == nil {
		schema.WithoutAdditionalProperties()
	}
	for _, child := range schema.Properties {
		if child.Ref == "" {
			closeObjects(child.Value)
		}
	}
	if schema.Items != nil && schema.Items.Ref == "" {
		closeObjects(schema.Items.Value)
	}
}

type reply struct {
	client
	status int
	header http.Header
	body   []byte
}

// call takes a line such as "GET /v1/jobs".
func (c client) call(line, body string) reply {
	c.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(c.Context(), method, c.server.URL+path, strings.NewReader(body))
	c.must(err)
	request.Header, request.Host = c.header, c.header.Get("Host")
	if c.header.Get("Transfer-Encoding") == "chunked" {
		request.ContentLength = -1
	}
	response, err := http.DefaultClient.Do(request)
	c.must(err)
	defer response.Body.Close()
	r := reply{client: c, status: response.StatusCode, header: response.Header}
	r.body, err = io.ReadAll(response.Body)
	c.must(err)

	// Under the race detector, checking a reply takes far longer than making it.
	if testing.Short() {
		return r
	}
	_, router := c.schema()
	route, _, err := router.FindRoute(request)
	if err != nil {
		r.conforms("Problem", r.body)
		return r
	}
	if err := openapi3filter.ValidateResponse(c.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route},
		Status:                 r.status, Header: r.header, Body: io.NopCloser(bytes.NewReader(r.body)),
	}); err != nil {
		c.Errorf("%s: %.600s\n%.2000s", line, err, r.body)
	}
	return r
}

func (c client) conforms(schema string, text []byte) {
	c.Helper()
	var value any
	c.must(json.Unmarshal(text, &value))
	spec, _ := c.schema()
	if err := spec.Components.Schemas[schema].Value.VisitJSON(value); err != nil {
		c.Errorf("%.600s\n%.2000s", err, text)
	}
}

func (r reply) want(status int) reply {
	r.Helper()
	if r.status != status {
		r.Fatalf("status %d, want %d: %.1000s", r.status, status, r.body)
	}
	return r
}

func decode[T any](r reply) (value T) {
	r.Helper()
	r.must(json.Unmarshal(r.body, &value))
	return value
}

type problem struct {
	Status int
	Code   fault.Code
	Detail string
	fault.Location
}

// refusal checks the status and that the detail has some words, and returns the problem.
func (r reply) refusal(status int, words string) problem {
	r.Helper()
	p := decode[problem](r.want(status))
	if p.Status != status || !strings.Contains(p.Detail, words) || r.header.Get("Content-Type") != "application/problem+json" {
		r.Errorf("got %s, want a problem that says %q", r.body, words)
	}
	return p
}

type job struct {
	ID, Label string
	State     jobs.State
	Request   struct {
		engine.Request
		Timeout, Continues string
	}
	Progress jobs.Progress
	Result   *engine.Result
	Error    *problem
	Draws    map[string][][]float64
}

func (j job) path() string { return "/v1/jobs/" + j.ID }

// run submits a request and returns the job, which must succeed, with its draws.
func (c client) run(request string) job {
	c.Helper()
	r := c.call("POST /v1/jobs?wait=1m&include=draws", request).want(http.StatusCreated)
	j := decode[job](r)
	if j.State != jobs.Succeeded || r.header.Get("Location") != j.path() {
		c.Fatalf("at %s: %.1000s", r.header.Get("Location"), r.body)
	}
	return j
}

// submit starts a job that is not expected to end at once.
func (c client) submit(request string) job {
	c.Helper()
	return decode[job](c.call("POST /v1/jobs", request).want(http.StatusAccepted))
}

func (c client) get(j job, query string) job {
	c.Helper()
	return decode[job](c.call("GET "+j.path()+query, "").want(http.StatusOK))
}

// draws downloads a job's draws.
func (c client) draws(j job, query string) map[string][][]float64 {
	c.Helper()
	return decode[job](c.call("GET "+j.path()+"/draws"+query, "").want(http.StatusOK)).Draws
}

// normal returns a quick request with some more fields.
func normal(fields string) string {
	if fields != "" {
		fields = ", " + fields
	}
	return `{"model": {"distribution": "normal", "params": {"mean": 3, "sd": 2.236}}` + fields + `}`
}

const walk = `"sampler": {"name": "mh", "proposal_variance": 10}`

// thinning makes work last long enough to be interrupted or shared. The race detector, which runs with
// -short, slows a transition more than tenfold.
func thinning(thin int) string {
	if testing.Short() {
		thin /= 10
	}
	return fmt.Sprintf(`, "thin": %d`, thin)
}

// endless returns a request that keeps a few draws a second for days.
func endless(fields string) string {
	return normal(walk + `, "chains": 2, "warmup": 0, "thin": 100000, "draws": 20000` + fields)
}

// stan returns a request for a program, with some more fields.
func stan(program, fields string) string {
	text, _ := json.Marshal(program)
	return `{"model": {"stan": ` + string(text) + `}` + fields + `}`
}

// coin is a program whose posterior, with coinData, is Beta(7, 5).
const (
	coin = `data { int N; array[N] int y; }
parameters { real<lower=0, upper=1> theta; }
model { y ~ bernoulli(theta); }`
	coinData = `{"N": 10, "y": [1, 0, 1, 1, 0, 1, 0, 1, 0, 1]}`
)
