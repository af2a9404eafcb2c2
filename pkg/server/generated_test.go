package server_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/chainmill/chainmill/pkg/fault"
)

var generatedCount = flag.Int("generated", 40, "requests generated for each operation that has a body; a quarter as many for the others")

// generator makes values that follow a schema, with the edges of each type among them.
type generator struct{ *rand.Rand }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) value(s *openapi3.Schema, depth int) any {
	switch alternatives := slices.Concat(s.OneOf, s.AnyOf); {
	case s.Example != nil && g.IntN(2) == 0:
		return s.Example
	case len(s.Enum) > 0:
		return pick(g, s.Enum...)
	case len(alternatives) > 0:
		return g.value(pick(g, alternatives...).Value, depth)
	case len(s.AllOf) > 0:
		return g.value(s.AllOf[0].Value, depth)
	case s.Type.Is(openapi3.TypeBoolean):
		return g.IntN(2) == 0
	case s.Type.Is(openapi3.TypeString):
		return pick(g, "x", "x", "theta", "x > 0", "normal(0, 1)", "normal", "10ms", "/start/x", "1", "", "é\x00\"<")
	case s.Type.Is(openapi3.TypeInteger):
		return g.within(s, 1, 1, 2, 2, 3, 10, 100, 0, -1, 1<<31-1, 1<<53, 1e19)
	case s.Type.Is(openapi3.TypeNumber):
		return g.within(s, 0.5, 0.5, 0.1, 1, 2, 0, -1, 5e-324, 1e308, -1e308)
	case depth > 5:
		return 1
	case s.Type.Is(openapi3.TypeArray):
		items := make([]any, int(s.MinItems)+g.IntN(3))
		for i := range items {
			items[i] = g.value(s.Items.Value, depth+1)
		}
		return items
	case s.Type.Is(openapi3.TypeObject):
		return g.object(s, map[string]any{}, depth)
	}
	return pick[any](g, 1, 0.5, -1e308, "NaN", nil, []any{}, []any{0.2, 0.7}, []any{[]any{1}, []any{1, 2}}, map[string]any{"x": 1})
}

func (g generator) within(s *openapi3.Schema, choices ...float64) float64 {
	x := pick(g, choices...)
	if s.Min != nil {
		x = max(x, *s.Min)
	}
	if s.Max != nil {
		x = min(x, *s.Max)
	}
	return x
}

// object fills in the required fields, and replaces or adds about two more.
func (g generator) object(s *openapi3.Schema, fields map[string]any, depth int) map[string]any {
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		field := s.Properties[name].Value
		if !field.ReadOnly && (fields[name] == nil && slices.Contains(s.Required, name) || g.IntN(len(s.Properties)+2) < 2) {
			fields[name] = g.value(field, depth+1)
		}
	}
	if len(s.Properties) == 0 {
		rest := &openapi3.Schema{}
		if s.AdditionalProperties.Schema != nil {
			rest = s.AdditionalProperties.Schema.Value
		}
		fields[pick(g, "x", "x", "theta", "mean", "/start/x")] = g.value(rest, depth+1)
	}
	return fields
}

// body varies the operation's example, so that many requests get past the first check.
func (g generator) body(operation *openapi3.Operation) string {
	if operation.RequestBody == nil {
		return ""
	}
	media, fields := operation.RequestBody.Value.Content["application/json"], map[string]any{}
	if example, ok := media.Example.(map[string]any); ok {
		fields = maps.Clone(example)
	}
	if media.Schema.Value.Properties["model"] != nil && g.IntN(2) == 0 {
		fields["model"] = map[string]any{"stan": standard}
	}
	text, _ := json.Marshal(g.object(media.Schema.Value, fields, 0))
	return string(text)
}

func (g generator) target(path, id string, parameters openapi3.Parameters) string {
	query := url.Values{}
	for _, p := range parameters {
		switch name, value := p.Value.Name, fmt.Sprint(g.value(p.Value.Schema.Value, 0)); {
		case name == "id":
			path = strings.Replace(path, "{id}", id, 1)
		case p.Value.In == openapi3.ParameterInPath:
			path = strings.Replace(path, "{"+name+"}", url.PathEscape(value), 1)
		case p.Value.In == openapi3.ParameterInQuery && name != "wait" && g.IntN(4) == 0:
			query.Set(name, value)
		}
	}
	return path + "?" + query.Encode()
}

// The client checks each reply against the schema.
func TestGeneratedRequestsGetNoServerError(t *testing.T) {
	onceIfShort(t)
	c := start(t, "--max-memory=128", "--max-request-time=2s", "--max-run-time=100ms")
	spec, _ := c.schema()
	g, served := generator{rand.New(rand.NewPCG(1, 2))}, 0
	ids := []string{"unknown", decode[job](c.call("POST /v1/jobs?wait=1m", normal(walk+`, "draws": 50, "keep": {"proposals": true}`))).ID}
	submit := spec.Paths.Find("/v1/jobs").Post
	try := func(method, path string, parameters openapi3.Parameters, operation *openapi3.Operation) {
		line, body := method+" "+g.target(path, pick(g, ids...), slices.Concat(parameters, operation.Parameters)), g.body(operation)
		r := c.call(line, body)
		if r.status >= http.StatusInternalServerError {
			t.Errorf("%s %s: %s", line, body, r.body)
		} else if r.status < http.StatusBadRequest {
			served++
		}
		if r.header.Get("Location") != "" {
			j := c.get(decode[job](r), "?wait=1m")
			if ids = append(ids, j.ID); j.Error != nil && j.Error.Code == fault.Internal {
				t.Errorf("%s %s: the job failed: %s", line, body, j.Error.Detail)
			}
		}
	}
	for range 4 * *generatedCount {
		try(http.MethodPost, "/v1/jobs", nil, submit)
	}
	// Deletions come last, so that the other routes meet jobs.
	for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
		for _, path := range slices.Sorted(maps.Keys(spec.Paths.Map())) {
			item := spec.Paths.Value(path)
			operation, count := item.GetOperation(method), *generatedCount
			if operation == nil {
				continue
			} else if operation.RequestBody == nil {
				count /= 4
			}
			for range count {
				try(method, path, item.Parameters, operation)
			}
		}
	}
	if t.Logf("%d requests were served, and %d jobs run", served, len(ids)-1); len(ids) < *generatedCount/2 {
		t.Error("too few requests are valid to show anything")
	}
}
