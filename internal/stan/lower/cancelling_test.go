package lower

import (
	"fmt"
	"math"
	"testing"
)

func TestSlopesThatCancel(t *testing.T) {
	const mix = "parameters { real w; } model { target += log_mix(w, -1, -2); }"
	checkEveryWay(t, mix, []float64{0}, []float64{-2, math.E - 1}, 1e-12)
	checkEveryWay(t, mix, []float64{1}, []float64{-1, 1 - 1/math.E}, 1e-12)
	// With so high a rate the distribution is normal.
	checkEveryWay(t, "parameters { real s; } model { 0.5 ~ exp_mod_normal(0, s, 1e9); }",
		[]float64{1}, []float64{-0.125 - math.Log(2*math.Pi)/2, -0.75}, 1e-7)
}

// At its centre, each density is that of a normal limit, which rises as a power of the shape a.
func TestHugeShapes(t *testing.T) {
	normal := func(variance float64) float64 { return -math.Log(2*math.Pi*variance) / 2 }
	for _, c := range []struct {
		statement       string
		constant, power float64
	}{
		{"1.5 ~ gamma(a, a / 1.5)", normal(2.25), 0.5},
		{"rep_vector(1.5, 1000) ~ gamma(a, a / 1.5)", 1000 * normal(2.25), 500},
		{"1.5 ~ inv_gamma(a, a * 1.5)", normal(2.25), 0.5},
		{"4 ~ scaled_inv_chi_square(a, 2)", normal(32), 0.5},
		{"0.25 ~ beta(a, 3 * a)", normal(3.0 / 64), 0.5},
		{"0.25 ~ beta_proportion(0.25, a)", normal(3.0 / 16), 0.5},
		{"[0.25, 0.75]' ~ dirichlet([a, 3 * a]')", normal(3.0 / 64), 0.5},
		{"identity_matrix(3) ~ lkj_corr(a)", 3 * normal(0.5), 1.5},
		{"identity_matrix(3) ~ lkj_corr_cholesky(a)", 3 * normal(0.5), 1.5},
		{"identity_matrix(2) ~ wishart(a, identity_matrix(2) / a)", 2*normal(2) + normal(1), 1.5},
		{"identity_matrix(2) ~ inv_wishart(a, identity_matrix(2) * a)", 2*normal(2) + normal(1), 1.5},
		{"0 ~ student_t(a, 0, 1)", normal(1), 0},
		{"1 ~ neg_binomial_2(1, a)", -1, 0},
		{"1 ~ beta_binomial(2, a, a)", -math.Ln2, 0},
		{"target += gamma_lcdf(1 | a, a)", -math.Ln2, 0},
	} {
		text := fmt.Sprintf("parameters { real<lower=0> a; } model { %s; }", c.statement)
		for _, a := range []float64{1e13, 1e18} {
			u := math.Log(a) // and the Jacobian adds one more power
			checkEveryWay(t, text, []float64{u}, []float64{c.constant + (c.power+1)*u, c.power + 1}, 1e-6)
		}
	}
}

func TestCarefulDensitiesStillCollapse(t *testing.T) {
	for _, statement := range []string{
		"y ~ gamma(a, b)", "for (n in 1:N) y[n] ~ gamma(a, a / m[1 + n % 3])",
		"y ~ inv_gamma(a, b)", "y ~ chi_square(a)",
		"y ~ beta(a, b)", "y ~ beta_proportion(p, a)", "for (n in 1:N) [y[n], 1 - y[n]]' ~ dirichlet([a, b]')",
		"1e9 * y ~ gamma(a, b)", "1e9 * y ~ exponential(a)",
		"k ~ poisson(a)", "k ~ poisson_log(a)", "k ~ binomial(2000000000, p)", "k ~ binomial_logit(2000000000, a)",
	} {
		operations := func(rows int) int {
			text := fmt.Sprintf(`transformed data {
				int N = %d;
				vector[N] y = linspaced_vector(N, 0.1, 0.9);
				array[N] int k = linspaced_int_array(N, 1, 1000 * N);
			}
			parameters { real<lower=0> a, b; real<lower=0, upper=1> p; vector<lower=0>[3] m; }
			model { %s; }`, rows, statement)
			return density(t, bind(t, text, "{}", Options{}), withGradient).Operations()
		}
		if few, many := operations(200), operations(2000); many > few+few/10 {
			t.Errorf("%s takes %d operations for 200 rows, and %d for 2,000", statement, few, many)
		}
	}
}
