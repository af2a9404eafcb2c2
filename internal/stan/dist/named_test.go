package dist

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

type namedRow struct {
	Distribution string
	Params       json.RawMessage
	X            []json.RawMessage
	LogDensity   []number `json:"log_density"`
}

func parse(t *testing.T, name, params string) (*Named, error) {
	t.Helper()
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(params), &fields); err != nil {
		t.Fatal(err)
	}
	return NewNamed(name, fields)
}

func mustParse(t *testing.T, name, params string) *Named {
	t.Helper()
	n, err := parse(t, name, params)
	if err != nil {
		t.Fatal(name, params, err)
	}
	return n
}

func TestNamedDensitiesMatchR(t *testing.T) {
	rows := readRows[namedRow](t, "named.json")
	for _, listing := range Catalogue() {
		tested := 0
		for _, row := range rows {
			if row.Distribution != listing.Name && !slices.Contains(listing.Aliases, row.Distribution) {
				continue
			}
			tested++
			n, label := mustParse(t, listing.Name, string(row.Params)), listing.Name+string(row.Params)
			if n.Discrete != listing.Discrete || n.Size > 0 != listing.Multivariate {
				t.Errorf("%s is listed wrongly", label)
			}
			for i, raw := range row.X {
				var x []float64
				if err := json.Unmarshal([]byte("["+strings.Trim(string(raw), "[]")+"]"), &x); err != nil {
					t.Fatal(err)
				}
				if got, want := formula(n.LogDensity).value(x...), float64(row.LogDensity[i]); !near(got, want, 1e-8) {
					t.Errorf("%s at %v = %v, want %v", label, x, got, want)
				}
				atKink := x[0] == n.Low || x[0] == n.High || listing.Name == "triangular" && x[0] == 1
				formula(n.LogDensity).checkDerivatives(t, label, x, func(int) bool { return n.Discrete || atKink })
			}
		}
		if tested == 0 {
			t.Errorf("%s has no reference values", listing.Name)
		}
	}
}

func TestNamedDrawsFollowDensities(t *testing.T) {
	cases := [][2]string{
		{"truncnorm", `{"mean": 1, "sd": 2, "max": -900}`}, {"truncnorm", `{"mean": 1, "sd": 2, "min": 0.9, "max": 2}`},
		{"truncnorm", `{"mean": 1, "sd": 2, "min": 2.5, "max": "Infinity"}`}, {"truncnorm", `{"mean": 0, "sd": 1, "min": 0, "max": 1e-13}`},
		{"trunct", `{"df": 3, "min": 1e6}`}, {"trunct", `{"df": 0.7, "min": -9, "max": -1.5}`}, {"trunct", `{"df": 2, "min": 0.1, "max": 0.7}`},
		{"triangular", `{"min": 1, "max": 3, "mode": 3}`}, {"wilcox", `{"m": 3, "n": 3}`}, {"wilcox", `{"m": 200, "n": 200}`},
		{"signrank", `{"n": 3}`}, {"signrank", `{"n": 1000}`}, {"gamma", `{"shape": 1e14, "rate": 3}`},
	}
	for _, row := range readRows[namedRow](t, "named.json") {
		cases = append(cases, [2]string{row.Distribution, string(row.Params)})
	}
	for i, c := range cases {
		r := random.New(6, i, random.Sampling)
		n, x := mustParse(t, c[0], c[1]), make([]float64, 1)
		density := func(y float64) float64 { return math.Exp(formula(n.LogDensity).value(y)) }
		if n.Size > 0 || n.Discrete && density(n.High) == 1 {
			continue
		}
		sample := sortedSample(func() float64 { n.Draw(r, x); return x[0] })
		if sample[0] < n.Low || sample[sampleSize-1] > n.High {
			t.Errorf("%v: draws from %v to %v leave the support", c, sample[0], sample[sampleSize-1])
		}
		checkSample(t, c[0]+c[1], sample, func(from, to float64) (mass float64) {
			if !n.Discrete {
				return quad.Fixed(density, from, to, 60, nil, 0)
			}
			for y := from + 1; y <= to; y++ {
				mass += density(y)
			}
			return mass
		})
	}
}

// Every projection of a normal or t vector is a univariate one.
func TestMultivariateDraws(t *testing.T) {
	const matrix = `[[2, 0.6, 0], [0.6, 1, 0.2], [0, 0.2, 0.5]]`
	r, x := random.New(7, 0, random.Sampling), make([]float64, 3)
	for _, c := range []struct {
		weights        [3]float64
		mean, variance float64
	}{{[3]float64{1, 0, 0}, 1, 2}, {[3]float64{1, -1, 0}, 2, 1.8}, {[3]float64{1, 1, 2}, 6, 7}} {
		project := func(n *Named) []float64 {
			return sortedSample(func() float64 {
				n.Draw(r, x)
				return c.weights[0]*x[0] + c.weights[1]*x[1] + c.weights[2]*x[2]
			})
		}
		checkSample(t, "mvnorm", project(mustParse(t, "mvnorm", `{"mean": [1, -1, 3], "covariance": `+matrix+`}`)),
			massOf(normal, Values{c.mean, math.Sqrt(c.variance)}))
		checkSample(t, "mvt", project(mustParse(t, "mvt", `{"location": [1, -1, 3], "df": 3, "scale": `+matrix+`}`)),
			massOf(studentT, Values{3, c.mean, math.Sqrt(c.variance)}))
	}
}

func TestRateOrScale(t *testing.T) {
	for _, params := range []string{`{"rate": 4}`, `{"scale": 0.25}`} {
		if got := formula(mustParse(t, "exp", params).LogDensity).value(1); !near(got, math.Log(4)-4, 1e-15) {
			t.Errorf("%s gives %v", params, got)
		}
	}
}

func TestNamedDensitiesAreZeroOutsideTheSupport(t *testing.T) {
	for _, row := range readRows[namedRow](t, "named.json") {
		n := mustParse(t, row.Distribution, string(row.Params))
		outside := []float64{n.Low - 1, n.High + 1}
		if n.Discrete {
			outside = append(outside, n.Low+0.5)
		}
		for _, x := range slices.DeleteFunc(outside, func(x float64) bool { return !graph.Finite.Contains(x) }) {
			if w := formula(n.LogDensity).compile([]float64{x}); !w.Run() || !math.IsInf(w.Out[0], -1) {
				t.Errorf("%s%s at %v = %v", row.Distribution, row.Params, x, w.Out[0])
			}
		}
	}
}

func TestNamedErrors(t *testing.T) {
	for _, c := range []struct{ name, params, field, text string }{
		{"nromal", `{}`, "distribution", `did you mean "normal"?`},
		{"", `{}`, "distribution", "/v1/distributions"},
		{"inv_gamma", `{}`, "distribution", "as a prior"},
		{"normal", `{"mean": 0, "sd": -1}`, "params/sd", "sd is -1, but must be positive"},
		{"normal", `{"mean": null, "sd": 1}`, "params/mean", "must be a number"},
		{"normal", `{"mean": [0], "sd": 1}`, "params/mean", "must be a number"},
		{"normal", `{"maen": 0, "sd": 1}`, "params/maen", `did you mean "mean"?`},
		{"normal", `{"a/b": 0}`, "params/a~1b", "normal takes mean, sd"},
		{"gamma", `{"shape": 2}`, "params", "rate or scale is missing"},
		{"gamma", `{"shape": 2, "rate": 1, "scale": 1}`, "params/scale", "not both"},
		{"gamma", `{"shape": 2, "scale": 0}`, "params/scale", "scale is 0"},
		{"binom", `{"size": 2.5, "prob": 0.5}`, "params/size", "whole number"},
		{"unif", `{"min": 2, "max": 2}`, "params/max", "above min"},
		{"truncnorm", `{"mean": 0, "sd": 1, "min": 1e9}`, "params", "so far in the tail"},
		{"triangular", `{"min": 0, "max": 1, "mode": 2}`, "params/mode", "from min to max"},
		{"hyper", `{"m": 1, "n": 1, "k": 3}`, "params/k", "at most m + n"},
		{"wilcox", `{"m": 300, "n": 300}`, "params/n", "at most 40000"},
		{"signrank", `{"n": 1001}`, "params/n", "to 1000"},
		{"mvnorm", `{"mean": [0, null], "covariance": [[1, 0], [0, 1]]}`, "params/mean", "finite number"},
		{"mvnorm", `{"mean": [0, 0], "covariance": [[1, 0], [0]]}`, "params/covariance", "2 rows of 2"},
		{"mvnorm", `{"mean": [0, 0], "covariance": [[1, 0.5], [0, 1]]}`, "params/covariance", "not symmetric"},
		{"mvnorm", `{"mean": [0, 0], "covariance": [[1, 2], [2, 1]]}`, "params/covariance", "not positive definite"},
		{"mvnorm", `{"mean": [0, 0], "covariance": [[0.1, 0.3], [0.3, 0.9]]}`, "params/covariance", "not positive definite"},
	} {
		_, err := parse(t, c.name, c.params)
		fault, ok := errors.AsType[*NamedError](err)
		if !ok || fault.Field != c.field || !strings.Contains(fault.Message+"; "+fault.Hint, c.text) {
			t.Errorf("%s%s: %#v, want %q at %s", c.name, c.params, err, c.text, c.field)
		}
	}
}
