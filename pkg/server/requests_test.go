package server_test

import (
	"bytes"
	"math"
	"mime/multipart"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/chainmill/chainmill/pkg/engine/inspect"
)

func TestBadRequestsAreExplained(t *testing.T) {
	onceIfShort(t)
	c := start(t, "--max-memory=100")
	for _, test := range []struct {
		body         string
		status       int
		pointer      string
		words        string
		line, column int
	}{
		{"{\"model\": {},\n \"draws\" 5}", 400, "", "not valid JSON", 2, 10},
		{normal("") + "{}", 400, "", "not valid JSON", 1, 74},
		{`{"data": {"y": [-Infinity]}}`, 400, "", "in quotes", 1, 18},
		{"", 400, "", "empty", 0, 0},
		{strings.Repeat("[", 100000), 422, "", "--max-json-depth", 0, 0},
		{`{"data": ` + strings.Repeat("[", 100000), 422, "", "more than 64 levels", 0, 0},
		{`{}`, 422, "/model", "required", 0, 0},
		{`{"draws": 1, "draws": 2}`, 422, "/draws", "more than once", 1, 14},
		{normal(`"chians": 2`), 422, "/chians", `did you mean "chains"`, 0, 0},
		{normal(`"Chains": 2`), 422, "/Chains", `did you mean "chains"`, 0, 0},
		{normal(`"continues": "x"`), 422, "/continues", "only in replies", 0, 0},
		{normal(`"keep": {"proposal": true}`), 422, "/keep/proposal", `did you mean "proposals"`, 0, 0},
		{normal(`"draws": 0`), 422, "/draws", "at least 1, but is 0", 0, 0},
		{normal(`"draws": 1.5`), 422, "/draws", "must be an integer, but is 1.5", 0, 0},
		{normal(`"draws": 1e999`), 422, "/draws", "too large", 0, 0},
		{normal(`"seed": 9007199254740993`), 422, "/seed", "at most", 0, 0},
		{normal(`"seed": null`), 422, "/seed", "null", 0, 0},
		{normal(`"start": 0`), 422, "/start", "must be an object, or an array", 0, 0},
		{normal(`"data": [1]`), 422, "/data", "must be an object", 0, 0},
		{normal(`"timeout": "90"`), 422, "/timeout", `"90s"`, 0, 0},
		{normal(`"sampler": "mh"`), 422, "/sampler", "must be an object", 0, 0},
		{normal(`"sampler": {}`), 422, "/sampler/name", "nuts", 0, 0},
		{normal(`"sampler": {"name": "nust"}`), 422, "/sampler/name", `did you mean "nuts"`, 0, 0},
		{normal(`"sampler": {"name": "nuts", "proposal_sd": 1}`), 422, "/sampler/proposal_sd", "unknown nuts setting", 0, 0},
		{normal(`"sampler": {"name": "mh", "bounds": "reflct"}`), 422, "/sampler/bounds", `did you mean "reflect"`, 0, 0},
		{normal(`"sampler": {"name": "mh", "proposal_variance": "1"}`), 422, "/sampler/proposal_variance", "a number", 0, 0},
		{normal(`"sampler": {"name": "mh", "proposal_sd": -1}`), 422, "/sampler/proposal_sd", "-1", 0, 0},
		{normal(`"draws": 20000000`), 413, "", "the limit is 87.5 MiB", 0, 0},
		{`{"model": {"distribution": "normal", "params": {"mean": 0, "sd": -1}}}`, 422, "/model/params/sd", "positive", 0, 0},
		{stan(coin, `, "data": {"N": 3, "y": [1, 0]}`), 422, "/data/y", "3", 0, 0},
		{stan("parameters {\n  real x\n}", ""), 422, "/model/stan", ";", 2, 9},
		{stan("parameters { real x; }\nmodel { x ~ nromal(0, 1); }", ""), 422, "/model/stan", `"normal"`, 2, 13},
	} {
		t.Run(test.words, func(t *testing.T) {
			c := c
			c.T = t
			p := c.call("POST /v1/jobs", test.body).refusal(test.status, test.words)
			if p.Pointer != test.pointer || p.Line != test.line || p.Column != test.column || p.Line > 0 && p.Source == "" {
				t.Errorf("%q is at %+v, want %s, line %d, column %d", p.Detail, p.Location, test.pointer, test.line, test.column)
			}
		})
	}
	c.call("POST /v1/jobs?wait=30", normal("")).refusal(http.StatusUnprocessableEntity, "wait=30s")
	c.call("POST /v1/jobs?include=draw", normal("")).refusal(http.StatusUnprocessableEntity, `did you mean "draws"`)
	c.call("GET /v2/jobs", "").refusal(http.StatusNotFound, "/openapi.yaml")
	c.call("PUT /v1/jobs", "").refusal(http.StatusMethodNotAllowed, "GET, POST")

	next := c.run(normal(""))
	if list := decode[struct{ Jobs []job }](c.call("GET /v1/jobs", "")).Jobs; len(list) != 1 || list[0].ID != next.ID {
		t.Errorf("refused requests left jobs: %v", list)
	}
}

// upload returns a client and a body that send parts, given as names and contents.
func (c client) upload(parts ...string) (client, string) {
	var body bytes.Buffer
	writer := multipart.NewWriter(&body)
	for part := range slices.Chunk(parts, 2) {
		c.must(writer.WriteField(part[0], part[1]))
	}
	c.must(writer.Close())
	return c.with("Content-Type", writer.FormDataContentType()), body.String()
}

func TestUpload(t *testing.T) {
	c := start(t)
	want := c.run(stan(coin, `, "data": `+coinData+`, "seed": 1, "draws": 20`)).Draws
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(coinData)
	c.must(err)
	const request = `{"seed": 1, "draws": 20}`
	for _, parts := range [][]string{
		{"model", coin, "data", coinData, "request", request},
		{"request", "\ufeff" + request, "data", utf16, "model", "\ufeff// caf\xe9\r\n" + strings.ReplaceAll(coin, "\n", "\r\n")},
		{"request", stan(coin, `, "seed": 1, "draws": 20`), "data", strings.Replace(coinData, "{", `{"unused": [NaN, nan, -Inf], `, 1)},
	} {
		if uploader, body := c.upload(parts...); !reflect.DeepEqual(uploader.run(body).Draws, want) {
			t.Errorf("the parts %q give other draws than JSON does", parts)
		}
	}
	for _, test := range []struct {
		parts  []string
		status int
		words  string
	}{
		{[]string{"data", coinData}, 422, "model"},
		{[]string{"model", coin, "data", "{\"N\": 1,\n\"y\": [1,]}"}, 400, "the data part is not valid JSON at line 2"},
		{[]string{"model", coin, "data", "// tosses\n" + coinData}, 400, "the data part is not valid JSON at line 1"},
		{[]string{"model", coin, "data", " "}, 400, "the data part is empty"},
		{[]string{"model", coin, "data", "[1]"}, 422, "must be an object"},
		{[]string{"modle", coin}, 422, `did you mean "model"`},
		{[]string{"model", coin, "model", coin}, 422, "more than one"},
		{[]string{"model", coin, "request", normal("")}, 422, "both"},
		{[]string{"model", coin, "request", "{"}, 400, "the request part is not valid JSON"},
	} {
		uploader, body := c.upload(test.parts...)
		uploader.call("POST /v1/jobs", body).refusal(test.status, test.words)
	}
	uploader, body := c.upload("model", coin, "data", coinData)
	uploader.call("POST /v1/jobs", body[:len(body)-80]).refusal(http.StatusBadRequest, "cannot be read")
}

func TestCheckAndEvaluate(t *testing.T) {
	localOnly(t)
	c := start(t)
	checked := decode[inspect.Checked](c.call("POST /v1/models/check", stan(coin, "")).want(http.StatusOK))
	if len(checked.Data) != 2 || checked.Data[1].Name != "y" || len(checked.Variables) != 1 {
		t.Errorf("got %+v", checked)
	}
	c.call("POST /v1/models/check", stan(coin, `, "data": {"N": 1}`)).refusal(http.StatusUnprocessableEntity, "y")

	// At theta = 1/2 the Jacobian is 1/4, and the slope of 7 log(theta) + 5 log(1 - theta) in logit(theta) is 1.
	for points, want := range map[string][2]float64{
		`"points": [{"theta": 0.5}]`: {-10 * math.Ln2, 4},
		`"unconstrained": [[0]]`:     {-12 * math.Ln2, 1},
	} {
		got := decode[inspect.Evaluation](c.call("POST /v1/models/evaluate", stan(coin, `, "data": `+coinData+", "+points)).want(http.StatusOK))
		if !(math.Abs(float64(got.LogDensity[0])-want[0])+math.Abs(float64(got.Gradient[0][0])-want[1]) < 1e-12) {
			t.Errorf("%s gives %v, want %v", points, got, want)
		}
	}
	outside := c.call("POST /v1/models/evaluate", stan(coin, `, "data": `+coinData+`, "points": [{"theta": 2}]`)).want(http.StatusOK)
	if !bytes.HasPrefix(outside.body, []byte(`{"log_density":["-Infinity"]`)) {
		t.Errorf("outside the support: %s", outside.body)
	}
	for _, points := range []string{"[[null]]", "[0]", `[["0"]]`} {
		c.call("POST /v1/models/evaluate", normal(`"unconstrained": `+points)).refusal(http.StatusUnprocessableEntity, "list of finite numbers")
	}
}

func TestCatalogues(t *testing.T) {
	localOnly(t)
	c := start(t)
	for path, names := range map[string][]string{"distributions": {"normal"}, "functions": {"log_sum_exp", "ode_rk45"}} {
		listed := decode[map[string][]struct{ Name string }](c.call("GET /v1/"+path, "").want(http.StatusOK))[path]
		for _, name := range names {
			if !slices.Contains(listed, struct{ Name string }{name}) {
				t.Errorf("the %s lack %s", path, name)
			}
		}
	}
}
