package model_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/model"
)

func TestDataTakesTheTypeThatEachUseNeeds(t *testing.T) {
	const data = `{"N": 4, "k": [1, 3], "g": [2, 1], "X": [[1, 0], [1, 2]], "big": 100000, "boxed": [2]}`
	for text, want := range map[string]float64{
		"k ~ binomial(N, b[1])":                          2 * math.Log(4.0/16),
		"k ~ binomial(N - 1, b[1])":                      math.Log(3.0/8) + math.Log(1.0/8),
		"k ~ normal(b[2] * k, 1); k ~ poisson(1)":        logNormal(1, 2, 1) + logNormal(3, 6, 1) - 2 - math.Log(6),
		"target += b[g[1]] + sum(b[g] .* k)":             2 + 2 + 1.5,
		"k ~ normal(0, boxed); target += b[boxed]":       logNormal(1, 0, 2) + logNormal(3, 0, 2) + 2,
		"target += k[boxed[1]] + N[1] + mean(N)":         3 + 4 + 4,
		"for (n in N) n ~ poisson(1)":                    -1 - math.Log(24),
		"target += X * b":                                0.5 + 4.5,
		"for (i in 1:N / 2) target += k[i] / N + 1 / 2":  2,
		"for (n in k) n ~ poisson(1)":                    -2 - math.Log(6),
		"target += N % 3 + big * big":                    1 + 1e10,
		"int n = N; n /= 3; target += n + X[2, g[1]]":    3,
		"X ~ multi_normal(b, identity_matrix(N %/% 2));": logNormal(1, 0.5, 1)*2 + logNormal(0, 2, 1) + logNormal(2, 2, 1),
	} {
		m := compile(t, fmt.Sprintf(`{"parameters": [{"name": "b", "size": 2}], "likelihood": %q}`, text), data)
		if got := logDensity(t, must(m.Target(model.Natural)), 0.5, 2); !near(got, want) {
			t.Errorf("%s: %v, want %v", text, got, want)
		}
	}
}

func TestPriorGivesSupportAndIsRenormalised(t *testing.T) {
	for _, c := range []struct {
		fields, support string
		x, want         float64
	}{
		{`"prior": "beta(2, 1)"`, "0 1 false", 0.25, math.Log(0.5)},
		{`"prior": "beta(2, 1)", "lower": -3, "upper": 0.5`, "0 0.5 false", 0.25, math.Log(2)},
		{`"prior": "uniform(-2.5, top)"`, "-2.5 5.5 false", 0, -math.Log(8)},
		{`"prior": "uniform(-2.5, top)", "lower": 0, "upper": 9`, "0 5.5 false", 1, -math.Log(5.5)},
		{`"prior": "normal(0, 2)", "lower": 0`, "0 +Inf false", 1, logNormal(1, 0, 2) + math.Log(2)},
		{`"prior": "exponential(1)", "lower": 900`, "900 +Inf false", 901, -1},
		{`"prior": "pareto(2, 1)"`, "2 +Inf false", 4, math.Log(2.0 / 16)},
		{`"prior": "binomial(3, 0.5)"`, "0 3 true", 1, math.Log(3.0 / 8)},
		{`"prior": "poisson(2)", "integer": true, "lower": 1, "upper": 2`, "1 2 true", 1, math.Log(0.5)},
		{`"prior": "categorical([0.25, 0.75]')"`, "1 2 true", 2, math.Log(0.75)},
		{`"integer": true, "lower": 0`, "0 +Inf true", 1, 0},
	} {
		target := must(compile(t, `{"parameters": [{"name": "x", `+c.fields+`}]}`, `{"top": 5.5}`).Target(model.Natural))
		x := target.Coordinates()[0]
		if support, got := fmt.Sprint(x.Lower, x.Upper, x.Integer), logDensity(t, target, c.x); support != c.support || !near(got, c.want) {
			t.Errorf("%s: %v on %s, want %v on %s", c.fields, got, support, c.want, c.support)
		}
	}
}

func TestRenormalisingFollowsOtherParameters(t *testing.T) {
	m := compile(t, `{"parameters": [{"name": "rate"}, {"name": "x", "size": 2, "lower": 1, "prior": "exponential(rate)"}]}`, "")
	if got, want := logDensity(t, must(m.Target(model.Natural)), 3, 2, 4), 2*math.Log(3)-3*(1+3); !near(got, want) {
		t.Errorf("%v, want %v", got, want)
	}
}

func TestDirichletPriorMakesASimplex(t *testing.T) {
	m := compile(t, `{"parameters": [{"name": "w", "size": 3, "prior": "dirichlet(alpha)"}]}`, `{"alpha": [1, 1, 1]}`)
	if n := len(must(m.Target(model.Unconstrained)).Coordinates()); n != 2 {
		t.Errorf("%d free coordinates", n)
	}
}

func TestDensityDoesNotUnderflow(t *testing.T) {
	for _, c := range []struct {
		text              string
		x, want, gradient float64
	}{
		{"exp(-x^2/2)", 500, -125000, -500},
		{"1/2 * exp(-abs(x))", -900, -900 - math.Log(2), 1},
		{"x^400 * exp(-x)", 1000, 400*math.Log(1000) - 1000, 0.4 - 1},
		{"x^2 * exp(x)", -1000, 2*math.Log(1000) - 1000, 1 - 0.002},
		{"w * exp(-x^2) + (1 - w) * exp(-(x - 1)^2)", 100, math.Log(0.75) - 99*99, -198},
		{"exp(-x^2) + x^2 * exp(-x^2 / 2)", 0, 0, 0},
		{"(x < 0) * exp(x) + (x >= 0) * exp(-2 * x)", 800, -1600, -2},
		{"exp(-x) - exp(-2 * x)", 800, -800, -1},
		{"x > 0 ? exp(-x) : 0", 800, -800, -1},
		{"3 * (x > 0 ? exp(-x) : exp(x))", 800, math.Log(3) - 800, -1},
		{"sqrt(exp(-x)) / (1 + exp(x))", 2000, -3000, -1.5},
		{"prod(exp(-[x, 2 * x]))", 800, -2400, -3},
		{"inv_logit(x)", -800, -800, 1},
		{"(x - 1) * (x - 2)", 0, math.Log(2), -1.5},
		{"(1 + x^2)^-1", 0, 0, 0},
		{"x^3", -1, math.Inf(-1), 0},
		{"x * exp(x)", -1, math.Inf(-1), 0},
	} {
		m := compile(t, fmt.Sprintf(`{"parameters": [{"name": "x"}], "density": %q}`, c.text), `{"w": 0.25}`)
		gradient := make([]float64, 1)
		got := must(m.Target(model.Natural)).NewEvaluator(never).Gradient([]float64{c.x}, gradient)
		if !near(got, c.want) || !math.IsInf(got, -1) && !near(gradient[0], c.gradient) {
			t.Errorf("%s at %v: %v with gradient %v, want %v with %v", c.text, c.x, got, gradient[0], c.want, c.gradient)
		}
	}
}
