package server_test

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/inspect"
	"github.com/chainmill/chainmill/pkg/plot"
)

// echo copies its data into its draws.
const echo = `data {
  int N; int K; int J; real scale;
  array[N] int<lower=1, upper=J> home; array[N] int<lower=1, upper=J> away;
  vector[N] rt; matrix[N, K] X;
}
generated quantities { array[N] int h = home; array[N] int a = away; vector[N] r = scale * rt; matrix[N, K] m = X; vector[J] z = zeros_vector(J); }`

func TestCSVBindsAsItsJSONDoes(t *testing.T) {
	c := start(t)
	want := c.run(stan(echo, `, "draws": 1, "chains": 1, "data": {"N": 2, "K": 2, "J": 3, "scale": 2,
		"home": [3, 2], "away": [2, 1], "rt": [0.5, 1.25], "X": [[1, 2], [3, 4]]}`)).Draws
	const request = `{"draws": 1, "chains": 1, "data": {"scale": 2}}`
	for _, csv := range []string{
		"home,away,rt,X1,X2\nRome,Oslo,0.5,1,2\nOslo,Bern,1.25,3,4\n",
		"\ufeffSeason 1\r\n\r\n;X.2;X.1;RT ;Home;Away;note\r\n1;2;1;0,5;Rome;Oslo;\r\n\r\n2;4;3;1,25;Oslo;Bern;late\r\n",
	} {
		uploader, body := c.upload("model", echo, "data", csv, "request", request)
		j := uploader.run(body)
		teams := []string{"Bern", "Oslo", "Rome"}
		if !reflect.DeepEqual(j.Draws, want) || !maps.Equal(j.Result.Sizes, map[string]int{"N": 2, "K": 2, "J": 3}) ||
			!reflect.DeepEqual(j.Result.Labels, map[string][]string{"home": teams, "away": teams}) {
			t.Errorf("%q gives %v with %+v", csv, j.Draws, j.Result.FromTable)
		}
	}

	uploader, body := c.upload("model", echo, "request", request, "data", "home,away,rt,X1,X2\n3,2,0.5,1,2\n1,1,NA,0,0\n2,1,1.25,3,4\n")
	uploader.call("POST /v1/jobs", body).refusal(http.StatusUnprocessableEntity, `row 3, column "rt"`)
	dropped := decode[struct {
		job
		Warnings []engine.Warning
	}](uploader.call("POST /v1/jobs?wait=1m&include=draws&missing=drop", body).want(http.StatusCreated))
	if !reflect.DeepEqual(dropped.Draws, want) || dropped.Warnings[len(dropped.Warnings)-1].Code != "dropped_rows" {
		t.Errorf("got %+v", dropped)
	}
	c.call("POST /v1/jobs?missing=drop", normal("")).refusal(http.StatusUnprocessableEntity, "none was sent")

	uploader, body = c.upload("model", coin, "data", `{"y": [1, 0]}`, "request", `{"data": {"N": 2}}`)
	uploader.call("POST /v1/models/check", body).want(http.StatusOK)
}

func TestCSVThatCouldBeMisreadIsRefused(t *testing.T) {
	localOnly(t)
	c := start(t)
	program := func(declarations string) string {
		return `{"model": {"stan": "data { int N; ` + declarations + ` } parameters { real x; }"}}`
	}
	const inline = `{"model": {"parameters": [{"name": "mu", "size": 2}], "likelihood": "y ~ normal(mu[g], 1)"}}`
	for _, test := range []struct{ request, csv, words string }{
		{program("vector[N] y;"), "a,b\n1,2\n", `no column "y"; its header has ["a" "b"]`},
		{program("vector[N] y; vector[N] Y;"), "y\n1\n", `no column "Y"`},
		{program("array[N] int y;"), "y\n1\n2.5\n", `row 3, column "y": "2.5" is not a whole number`},
		{program("array[N] int y;"), "y\n1\n2\nthree\n", `"three" is not a number`},
		{program("array[N] int<lower=0, upper=1> y;"), "y\ndead\nalive\n", "declared from 0"},
		{program("int n; array[N] int<lower=1, upper=n> y;"), "y\n1\n2\n", "needs n"},
		{program("int J; array[N] int<lower=1, upper=J> g; vector[J] u;"), "g,u\n1,5\n1,5\n2,6\n", "each of the 2 groups"},
		{program("int J; array[N] int<lower=1, upper=J> g; array[J, 0, 0] int u;"), "g\n101\n102\n", "2 different values, but reaches 102"},
		{program("vector[N] y; real s;"), "y,s\n1,2\n2,3\n", "declared as one number"},
		{program("matrix[N, 2] X;"), "X1,X3\n1,2\n", "no X2"},
		{inline, "g,y\na,12 ms\nb,13 ms\n", `"12 ms" is not a number`},
		{`{"model": {"stan": "data { int N; array[N] int y; } parameters { ordered[2] c; } model { for (n in 1:N) target += ordered_probit_lpmf(y[n] | 0, c); }"}}`,
			"y\nlow\nhigh\n", "ordered outcome"},
		{`{"model": {"parameters": [{"name": "x"}], "likelihood": "y ~ ordered_logistic(x, [0, 1]')"}}`, "y\nlow\n", "ordered outcome"},
		{`{"model": {"parameters": [{"name": "mu", "size": 2}], "likelihood": "1 ~ normal(mu[g[1]] * g[1], 1)"}}`, "g\nlow\nhigh\n", "uses g as a number"},
		{normal(""), "y\n1\n", "uses no column"},
	} {
		uploader, body := c.upload("request", test.request, "data", test.csv)
		uploader.call("POST /v1/models/check", body).refusal(http.StatusUnprocessableEntity, test.words)
	}
	uploader, body := c.upload("request", inline, "data", "g,y\nb,12\na,13\n")
	if checked := decode[inspect.Checked](uploader.call("POST /v1/models/check", body).want(http.StatusOK)); len(checked.Labels["g"]) != 2 {
		t.Errorf("got %+v", checked)
	}
}

// steps has a mean that rises from one dose to the next, by 1 and then by 4 in these data.
const steps = `data { int N; int J; array[N] int<lower=1, upper=J> dose; vector[N] y; }
parameters { vector[J] step; } model { y ~ normal(cumulative_sum(step)[dose], 0.01); }`

func TestLevelsGiveLabelsTheirOrder(t *testing.T) {
	c := start(t)
	const file, levels = "dose,y\nHigh,5\nLow,0\nMedium,1\n", `{"dose": ["Low", "Medium", "High"]}`
	uploader, body := c.upload("model", steps, "data", file)
	uploader.call("POST /v1/jobs", body).refusal(http.StatusUnprocessableEntity, "no evident order")

	asPart, form := c.upload("model", steps, "data", file, "levels", levels, "request", `{"seed": 1, "draws": 20}`)
	inRequest, otherForm := c.upload("model", steps, "data", file, "request", `{"seed": 1, "draws": 20, "levels": `+levels+"}")
	for _, r := range []reply{
		asPart.call("POST /v1/jobs?wait=1m", form),
		inRequest.call("POST /v1/jobs?wait=1m", otherForm),
		c.call("POST /v1/jobs?wait=1m", stan(steps, `, "seed": 1, "draws": 20, "levels": `+levels+
			`, "data": {"dose": ["High", "Low", "Medium"], "y": [5, 0, 1]}`)),
	} {
		first := decode[job](r.want(http.StatusCreated))
		j := decode[struct {
			shownJob
			Request struct{ Levels map[string][]string }
		}](c.call("POST "+first.path()+"/continue?wait=1m&include=draws", `{"draws": 1}`).want(http.StatusCreated))
		want := []string{"Low", "Medium", "High"}
		if !slices.Equal(j.Request.Levels["dose"], want) || !slices.Equal(j.Result.Labels["dose"], want) {
			t.Errorf("the levels are %v and the labels %v", j.Request.Levels, j.Result.Labels)
		}
		for name, step := range map[string]float64{"step[2]": 1, "step[3]": 4} {
			if got := j.Draws[name][0][20]; math.Abs(got-step) > 0.1 {
				t.Errorf("%s is %v, not %v", name, got, step)
			}
		}
	}
	uploader, body = c.upload("model", steps, "data", file, "levels", levels, "request", `{"sweep": {"list": [{"/levels": {}}]}}`)
	uploader.call("POST /v1/jobs", body).refusal(http.StatusUnprocessableEntity, "cannot vary")
}

func TestABSTakesATableBesideItsStimuli(t *testing.T) {
	localOnly(t)
	uploader, body := start(t).upload("data", "y\n10\n30\n", "model", `data { int N; vector[N] y; real stimulus; }
		parameters { real x; } model { x ~ normal(stimulus + mean(y), 0.01); }`, "request", `{"seed": 1, "abs":
		{"stopping_rule": "fixed", "stimuli": [5], "n_sample": 20, "proposal_sd": 0.01, "lambda": 10}}`)
	j := decode[struct {
		Result struct {
			ABS struct{ Means struct{ Estimate float64 } }
		}
	}](uploader.call("POST /v1/jobs?wait=1m", body).want(http.StatusCreated))
	if got := j.Result.ABS.Means.Estimate; math.Abs(got-25) > 0.1 {
		t.Errorf("the estimate is %v, not 25", got)
	}
}

func TestEveryModelOfASweepIsAskedAboutLabels(t *testing.T) {
	localOnly(t)
	c := start(t)
	const file = "dose,y\nHigh,5\nLow,0\nMedium,1\n"
	alike := strings.Replace(steps, "cumulative_sum(step)", "step", 1)
	for _, sweep := range []string{
		`{"grid": {"/draws": [1], "/model/stan": [%q, %q]}}`,
		`{"list": [{"/model": {"stan": %q}, "/draws": 1}, {"/draws": 1, "/model/stan": %q}]}`,
	} {
		uploader, body := c.upload("model", alike, "data", file, "request", fmt.Sprintf(`{"sweep": `+sweep+"}", alike, alike))
		uploader.call("POST /v1/jobs?wait=1m", body).want(http.StatusCreated)
		uploader, body = c.upload("model", alike, "data", file, "request", fmt.Sprintf(`{"sweep": `+sweep+"}", alike, steps))
		uploader.call("POST /v1/jobs", body).refusal(http.StatusUnprocessableEntity, "no evident order")
	}
}

func TestEveryRouteReadsAWorkbookAsItsCSV(t *testing.T) {
	localOnly(t)
	c := start(t)
	book, csv := excelize.NewFile(), "id,a,b,log_lik[1]\n"
	_, err := book.NewSheet("Data")
	c.must(err)
	c.must(book.SetSheetRow("Sheet1", "A1", &[]any{"version", 2}))
	c.must(book.SetSheetRow("Data", "A1", &[]any{"id", "a", "b", "log_lik[1]"}))
	for i := range 30 {
		row := []any{1 + i%3, float64(i*7%10) / 10, float64(i*i%10) / 10, -float64(i*11%17) / 8}
		c.must(book.SetSheetRow("Data", fmt.Sprint("A", i+2), &row))
		csv += fmt.Sprintf("%v,%v,%v,%v\n", row...)
	}
	file, err := book.WriteToBuffer()
	c.must(err)
	const model = `"model": {"parameters": [{"name": "x"}], "likelihood": "b ~ normal(x, 1)"}`
	for route, request := range map[string]string{
		"models/check":           model,
		"models/evaluate":        model + `, "points": [{"x": 0}]`,
		"models/grid":            model + `, "axes": [{"from": 0, "to": 1}]`,
		"diagnostics":            "",
		"loo":                    "",
		"analyses/sequence":      `"variables": ["a"]`,
		"analyses/z-identities":  "",
		"analyses/mean-variance": `"columns": ["a", "b"]`,
	} {
		uploader, body := c.upload("request", "{"+request+"}", "data", csv)
		want := uploader.call("POST /v1/"+route, body).want(http.StatusOK)
		uploader, body = c.upload("request", "{"+request+"}", "data", file.String())
		uploader.call("POST /v1/"+route, body).refusal(http.StatusUnprocessableEntity, "several sheets")
		if got := uploader.call("POST /v1/"+route+"?sheet=Data", body); !bytes.Equal(got.body, want.body) {
			t.Errorf("%s gives %.300s, and for CSV %.300s", route, got.body, want.body)
		}
	}
}

func TestEvaluationsReportDroppedRows(t *testing.T) {
	localOnly(t)
	c := start(t)
	const axes = `"axes": [{"from": 0, "to": 1}]`
	for route, fields := range map[string]string{"evaluate?": `"points": [{"x": 0}]`, "grid?": axes, "grid?format=svg&": axes} {
		uploader, body := c.upload("data", "y\n1\nNA\n2\n", "request", `{"model": {"parameters": [{"name": "x"}], "likelihood": "y ~ normal(x, 1)"}, `+fields+"}")
		if reply := uploader.call("POST /v1/models/"+route+"missing=drop", body).want(http.StatusOK); !strings.Contains(string(reply.body), "left out, 1 of 3") {
			t.Errorf("%s gives %.300s", route, reply.body)
		}
	}
}

func TestAFormThatEndsWithinHeadersIsRefused(t *testing.T) {
	localOnly(t)
	uploader, body := start(t).upload("model", coin, "data", `{"N": 2, "y": [1, 0]}`, "request", "{}")
	last := strings.LastIndex(body, "Content-Disposition")
	for _, end := range []int{last, last + len("Content-Disposition: form")} {
		uploader.call("POST /v1/models/check", body[:end]).refusal(http.StatusBadRequest, "cannot be read")
	}
}

func TestPlotsNameTheLabelsOfElements(t *testing.T) {
	c := start(t)
	uploader, body := c.upload("data", "g,y\nb,12\na,13\n", "request",
		`{"model": {"parameters": [{"name": "mu", "size": 2}, {"name": "z", "size": 2, "prior": "normal(0, 1)"}], "likelihood": "y ~ normal(mu[g], 1)"}, "draws": 10}`)
	figure := decode[plot.Figure](c.call("GET "+uploader.run(body).path()+"/plots/intervals.json", "").want(http.StatusOK))
	if got := figure.Panels[0].Y.Categories; !slices.Equal(got, []string{"mu[1] a", "mu[2] b", "z[1]", "z[2]"}) {
		t.Errorf("got %q", got)
	}
}

func TestJobsThatDroppedOtherRowsAreNotCompared(t *testing.T) {
	c := start(t)
	fit := func(x string) string {
		uploader, body := c.upload("data", "y,a,b\n1,NA,1\n2,1,NA\n3,2,2\n", "request", `{"draws": 50}`, "model", fmt.Sprintf(`
			data { int N; vector[N] y; vector[N] %s; } parameters { real k; } model { y ~ normal(k * %[1]s, 1); }
			generated quantities { vector[N] log_lik = -0.5 * square(y - k * %[1]s); }`, x))
		return decode[job](uploader.call("POST /v1/jobs?wait=1m&missing=drop", body).want(http.StatusCreated)).ID
	}
	c.call("POST /v1/comparisons", fmt.Sprintf(`{"jobs": [%q, %q]}`, fit("a"), fit("a"))).want(http.StatusOK)
	c.call("POST /v1/comparisons", fmt.Sprintf(`{"jobs": [%q, %q]}`, fit("a"), fit("b"))).refusal(http.StatusUnprocessableEntity, "other rows")
}
