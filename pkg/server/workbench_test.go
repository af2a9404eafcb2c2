package server_test

import (
	"bufio"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/chainmill/chainmill/pkg/engine/run"
)

// firstPreview follows a job until its first chain shows so many values.
func (c client) firstPreview(j job, values int) run.Preview {
	c.Helper()
	response, err := http.Get(c.server.URL + j.path() + "/events?include=preview")
	c.must(err)
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
			c.conforms("Job", []byte(data))
			var event struct{ Preview *run.Preview }
			c.must(json.Unmarshal([]byte(data), &event))
			if event.Preview != nil && len(event.Preview.Traces[0].Chains[0]) >= values {
				return *event.Preview
			}
		}
	}
	c.Fatal("the events ended without a preview", lines.Err())
	return run.Preview{}
}

func TestEventsPreviewTheDrawsThatAreKept(t *testing.T) {
	c := start(t)
	j := c.submit(endless(""))
	preview := c.firstPreview(j, 3)
	c.call("POST "+j.path()+"/cancel", "").want(http.StatusOK)
	kept := c.draws(j, "")["x"]
	for chain, values := range preview.Traces[0].Chains {
		for i, value := range values {
			if want := kept[chain][preview.First-1+i*preview.Thin]; float64(value) != want {
				t.Errorf("value %d of chain %d is %v, but the draw is %v", i, chain, value, want)
			}
		}
	}
}

func TestBothFormsOfTheSchemaSayTheSame(t *testing.T) {
	localOnly(t)
	c := start(t)
	var texts []string
	for _, form := range []string{"yaml", "json"} {
		spec, err := openapi3.NewLoader().LoadFromData(c.call("GET /openapi."+form, "").want(http.StatusOK).body)
		c.must(err)
		text, err := json.Marshal(spec)
		c.must(err)
		texts = append(texts, string(text))
	}
	if texts[0] != texts[1] {
		t.Error("they differ")
	}
}

func TestPagesAreConfinedToTheirServer(t *testing.T) {
	localOnly(t)
	c := start(t)
	for path, mediaType := range map[string]string{"/": "text/html", "/reference": "text/html", "/assets/workbench.js": "text/javascript"} {
		response, err := http.Get(c.server.URL + path)
		c.must(err)
		c.must(response.Body.Close())
		if header := response.Header; !strings.HasPrefix(header.Get("Content-Type"), mediaType) ||
			!strings.HasPrefix(header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: %s with %v", path, response.Status, header)
		}
	}
}
