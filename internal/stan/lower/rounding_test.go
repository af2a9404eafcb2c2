package lower

import (
	"cmp"
	"fmt"
	"math"
	"testing"
)

// checkEveryWay compares a log density and its gradient with want: compiled, in a batch and interpreted.
func checkEveryWay(t *testing.T, text string, x, want []float64, tolerance float64) {
	t.Helper()
	for _, interpret := range []bool{false, true} {
		m := bind(t, text, "{}", Options{Interpret: interpret})
		got := at(density(t, m, withGradient).NewRunner(never), x...)
		batch := make([]float64, 2)
		p := density(t, m, Density{Jacobian: true})
		values := cmp.Or(acrossLanes(p, 2), p.NewRunner(never))
		values.LogDensities(append(x[:len(x):len(x)], x...), batch, nil)
		for i, w := range append(want[:len(want):len(want)], want[0]) {
			if !(math.Abs(append(got, batch[1])[i]-w) <= tolerance*max(1, math.Abs(w))) {
				t.Errorf("%s\nat %v (interpreted: %v): got %v, and %v in a batch; want %v",
					text, x, interpret, got, batch[1], want)
				break
			}
		}
	}
}

func logBeta(a, b float64) float64 { return math.Log(math.Gamma(a) * math.Gamma(b) / math.Gamma(a+b)) }

// Far out, each of these log densities is a straight line in the free number u.
func TestPolesAndZerosAtRoundedBounds(t *testing.T) {
	beta, gamma := -logBeta(0.2, 0.2), 0.2*math.Log(3)-math.Log(math.Gamma(0.2))
	const both, below, above = 0, -1, 1
	for _, c := range []struct {
		parameter, model string
		side             float64
		constant, fall   float64
	}{
		{"real<lower=0, upper=1> x", "x ~ beta(0.2, 0.2)", both, beta, 0.2},
		{"real<lower=0, upper=1> x", "1 - x ~ beta_proportion(0.5, 0.4)", both, beta, 0.2},
		{"real<lower=0, upper=1> x", "x ~ beta(3, 3)", both, -logBeta(3, 3), 3},
		{"real<lower=0, upper=1> x", "{0, 1} ~ bernoulli(x)", both, 0, 2},
		{"real<lower=0, upper=1> x", "2 ~ binomial(4, x)", both, math.Log(6), 3},
		{"real<lower=0, upper=1> x", "[x, 1 - x]' ~ dirichlet([0.2, 0.2]')", both, beta, 0.2},
		{"real<lower=0, upper=1> x", "target += -0.8 * log(x * (1 - x))", both, 0, 0.2},
		{"real<lower=0, upper=1> x", "target += log(1 / sqrt(x * (1 - x)))", both, 0, 0.5},
		{"real<lower=0, upper=1> x", "target += -0.8 * abs(logit(x))", both, 0, 1.8},
		{"real<lower=0.3, upper=0.9> x", "x ~ uniform(0.3, 0.9)", both, 0, 1},
		{"real<lower=0.3, upper=0.9> x", "(x - 0.3) / (0.9 - 0.3) ~ beta(0.2, 0.2)", both, beta + math.Log(0.6), 0.2},
		{"real<lower=-1, upper=0> x", "-x ~ beta(0.2, 0.2)", both, beta, 0.2},
		{"real<lower=-1, upper=1> x", "0.5 * x + 0.5 ~ beta(0.2, 0.2)", both, beta + math.Ln2, 0.2},
		{"real<lower=-1, upper=1> x", "target += -0.5 * log1m(x^2)", both, 0, 0.5},
		{"real<lower=0> x", "x ~ gamma(0.2, 3)", below, gamma, 0.2},
		{"real<lower=0> x", "x ~ inv_gamma(0.2, 3)", above, gamma, 0.2},
		{"real<lower=0> x", "x ~ weibull(2, 1)", below, math.Ln2, 2},
		{"real<lower=0> x", "x ~ loglogistic(1, 2)", both, math.Ln2, 2},
		{"real<lower=5> x", "x - 5 ~ gamma(0.2, 3)", below, gamma, 0.2},
		{"real<upper=5> x", "5 - x ~ gamma(0.2, 3)", below, gamma, 0.2},
	} {
		text := fmt.Sprintf("parameters { %s; } model { %s; }", c.parameter, c.model)
		for _, u := range []float64{-800, -60, -37, 37, 60, 800} {
			if u*c.side >= 0 {
				want := []float64{c.constant - c.fall*math.Abs(u), -math.Copysign(c.fall, u)}
				checkEveryWay(t, text, []float64{u}, want, 1e-12)
			}
		}
	}
}

func TestPolesAtRoundedStructures(t *testing.T) {
	beta, gamma := -logBeta(0.2, 0.2), -math.Log(math.Gamma(0.2))
	// A simplex of two has the logit u√2, and a correlation r makes (r + 1) / 2 the inverse logit of 2u.
	simplex := func(u float64) []float64 {
		return []float64{beta + math.Ln2/2 - 0.2*math.Sqrt2*u, -0.2 * math.Sqrt2}
	}
	correlation := func(u float64) []float64 { return []float64{beta + math.Ln2 - 0.4*u, -0.4} }
	for _, c := range []struct {
		parameters, model string
		x, want           []float64
	}{
		{"simplex[2] p", "p ~ dirichlet([0.2, 0.2]')", []float64{900}, simplex(900)},
		{"simplex[2] p", "p[1] ~ beta(0.2, 0.2)", []float64{40}, simplex(40)},
		{"corr_matrix[2] R", "R ~ lkj_corr(0.2)", []float64{30}, correlation(30)},
		{"corr_matrix[2] R", "R ~ lkj_corr(0.2)", []float64{900}, correlation(900)},
		{"cholesky_factor_corr[2] L", "L ~ lkj_corr_cholesky(0.2)", []float64{900}, correlation(900)},
		{"corr_matrix[2] R", "(R[1, 2] + 1) / 2 ~ beta(0.2, 0.2)", []float64{30},
			[]float64{beta + 2*math.Ln2 - 12, -0.4}},
		{"ordered[2] c", "c[2] - c[1] ~ gamma(0.2, 1)", []float64{3, -50}, []float64{gamma - 10, 0, 0.2}},
		{"positive_ordered[2] c", "c[2] - c[1] ~ gamma(0.2, 1)", []float64{3, -50}, []float64{gamma - 7, 1, 0.2}},
		{"ordered[2] c", "2 ~ ordered_logistic(3, c)", []float64{3, -50}, []float64{-2*math.Ln2 - 100, 0, 2}},
		{"ordered[2] c", "2 ~ ordered_probit(3, c)", []float64{3, -50}, []float64{-math.Log(2*math.Pi)/2 - 100, 0, 2}},
		{"real a; real<lower=a> x", "x - a ~ gamma(0.2, 1)", []float64{3, -50}, []float64{gamma - 10, 0, 0.2}},
		{"real a; real<lower=a, upper=4> x", "4 - x ~ gamma(0.2, 1)", []float64{3, 50},
			[]float64{gamma - 10, -0.2, -0.2}},
	} {
		checkEveryWay(t, fmt.Sprintf("parameters { %s; } model { %s; }", c.parameters, c.model), c.x, c.want, 1e-12)
	}
}

func TestAPoleIsNoState(t *testing.T) {
	for _, interpret := range []bool{false, true} {
		m := bind(t, "parameters { real<lower=0, upper=1> x; } model { x ~ beta(0.2, 0.2); }", "{}",
			Options{Interpret: interpret})
		for sampled, want := range map[bool]float64{true: math.Inf(-1), false: math.Inf(1)} {
			runner := density(t, m, Density{Natural: true, Jacobian: sampled}).NewRunner(never)
			got := runner.LogDensity([]float64{1}, nil)
			if got != want {
				t.Errorf("at the pole (sampled: %v): got %v, want %v", sampled, got, want)
			}
		}
	}
}
