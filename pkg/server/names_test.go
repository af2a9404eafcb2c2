package server_test

import (
	"bytes"
	"math"
	"net/http"
	"net/url"
	"testing"
)

func TestNamesMayUseAnyAlphabet(t *testing.T) {
	c := start(t)
	j := c.run(`{"model": {"parameters": [{"name": "μ", "prior": "normal(0, τ₀)"}], "likelihood": "größe ~ normal(μ, 1)"},
		"data": {"größe": [1, 2, 3], "τ₀": 1}, "derived": {"平均": "2 * μ"}, "start": {"μ": 1},
		"chains": 1, "draws": 2000, "seed": 1}`)

	// The posterior of μ is normal(1.5, 0.5), so the mean of some 700 effective draws has an error of 0.04.
	mean := 0.0
	for _, x := range c.draws(j, "?variables="+url.QueryEscape("平均"))["平均"][0] {
		mean += x / 2000
	}
	if math.Abs(mean-3) > 0.16 {
		t.Errorf("the mean is %v, not 3", mean)
	}
	for _, path := range []string{
		"/draws?format=csv", "/draws?format=stan-csv", "/draws?format=arrow", "/summary?format=csv", "/plots/trace.svg",
	} {
		body := c.call("GET "+j.path()+path, "").want(http.StatusOK).body
		if !bytes.Contains(body, []byte("μ")) || !bytes.Contains(body, []byte("平均")) {
			t.Errorf("%s lacks a name", path)
		}
	}
}
