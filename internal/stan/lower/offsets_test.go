package lower

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

// offsetProgram has data y and x near t0, and the same less t0, which is exact, as dy and dx.
func offsetProgram(t *testing.T, rows int, t0 float64, statement string, options Options) *Program {
	text := fmt.Sprintf(`transformed data {
		int N = %d; real t0 = %e;
		vector[N] y; vector[N] x; vector[N] z; vector[N] se; array[N] int g; array[N] int k;
		for (n in 1:N) {
			z[n] = normal_rng(0, 1); x[n] = t0 + normal_rng(0, 1); y[n] = t0 + 5 + normal_rng(0.5 * z[n], 1);
			se[n] = uniform_rng(0.5, 2); g[n] = 1 + n %% 3; k[n] = bernoulli_rng(0.4);
		}
		vector[N] dy = y - t0; vector[N] dx = x - t0;
		matrix[N, 2] X = append_col(x, z); matrix[N, 2] dX = append_col(dx, z);
	}
	parameters { real mu; real b; real<lower=0> s; vector[3] a; }
	model { %s; }`, rows, t0, statement)
	return density(t, bind(t, text, "", options), withGradient)
}

func TestAnOffsetInTheMeanCostsNoDigits(t *testing.T) {
	x := []float64{5.0012345, 0.51, 0.01, 0.1, -0.2, 0.3}
	for far, near := range map[string]string{
		"y ~ normal(t0 + mu, s)":                             "dy ~ normal(mu, s)",
		"y ~ normal(t0 + mu, se)":                            "dy ~ normal(mu, se)",
		"y ~ normal(b * z + t0 + mu, 0.7)":                   "dy ~ normal(b * z + mu, 0.7)",
		"y ~ normal((t0 + mu + a)[g], s)":                    "dy ~ normal((mu + a)[g], s)",
		"for (n in 1:N) y[n] ~ normal(mu + t0, s)":           "dy ~ normal(mu, s)",
		"target += -dot_self(y - (t0 + mu + b * z)) / (s^2)": "target += -dot_self(dy - (mu + b * z)) / (s^2)",
	} {
		rows := 2000
		if strings.HasSuffix(far, "(t0 + mu, s)") {
			rows = 100_000
		}
		evaluate := func(statement string) []float64 {
			p := offsetProgram(t, rows, 1.7e12, statement, Options{})
			if p.Operations() > 300 {
				t.Errorf("%s takes %d operations", statement, p.Operations())
			}
			return at(p.NewRunner(never), x...)
		}
		got, want := evaluate(far), evaluate(near)
		if !agree(got, want, 1e-9) {
			t.Errorf("%s:\n got %v\nwant %v", far, got, want)
		}
	}
}

// Here a parameter holds the offset. The points are such that the text, read in order, rounds nothing.
func TestNoPassLosesDigitsToAnOffset(t *testing.T) {
	const t0 = 1.7e12
	for _, c := range []struct {
		far, near string
		mu, slope float64 // what the far model's mu has over the near one's, and that for each unit of b
	}{
		{"y ~ normal(mu, s)", "dy ~ normal(mu, s)", t0, 0},
		{"y ~ normal(mu, se)", "dy ~ normal(mu, se)", t0, 0},
		{"y ~ normal(mu + a[g], s)", "dy ~ normal(mu + a[g], s)", t0, 0},
		{"b * z + (y - mu) ~ normal(a[1], s)", "b * z + (dy - mu) ~ normal(a[1], s)", t0, 0},
		{"z ~ normal(mu - t0, s)", "z ~ normal(mu, s)", t0, 0},
		{"y ~ gumbel(mu, 3)", "dy ~ gumbel(mu, 3)", t0, 0},
		{"y ~ logistic(mu + a[g], se)", "dy ~ logistic(mu + a[g], se)", t0, 0},
		{"y ~ exp_mod_normal(mu, 1, 0.3)", "dy ~ exp_mod_normal(mu, 1, 0.3)", t0, 0},
		{"y - mu + 9 ~ exponential(0.3)", "dy - mu + 9 ~ exponential(0.3)", t0, 0},
		{"for (n in 1:N) target += (mu - y[n]) / 3", "target += (mu - dy) / 3", t0, 0},
		{"mu ~ gumbel(t0, 3); z ~ normal(b, s)", "mu ~ gumbel(0, 3); z ~ normal(b, s)", t0, 0},
		{"y[1 + (b > 0)] ~ logistic(mu, 0.7)", "dy[1 + (b > 0)] ~ logistic(mu, 0.7)", t0, 0},
		{"(t0 + a)[g] - mu ~ gumbel(0, 3)", "a[g] - mu ~ gumbel(0, 3)", t0, 0},
		{"k ~ poisson_log(mu + b * x)", "k ~ poisson_log(mu + b * dx)", 0, -t0},
		{"for (n in 1:N) { real eta = mu; for (j in 1:2) eta += [b, 0][j] * X[n, j]; k[n] ~ poisson_log(eta); }",
			"k ~ poisson_log(mu + b * dx)", 0, -t0},
		{"k ~ bernoulli_logit(mu + X * [b, 0]')", "k ~ bernoulli_logit(mu + dX * [b, 0]')", 0, -t0},
	} {
		near := []float64{4.75, 1, 0.1, 0.25, -0.5, 0.125}
		want := at(offsetProgram(t, 500, t0, c.near, Options{}).NewRunner(never), near...)
		want[2] -= c.slope * want[1]
		far := append([]float64{near[0] + c.mu + c.slope*near[1]}, near[1:]...)
		everyWay(t, c.far, func(t *testing.T, options Options) {
			got := at(offsetProgram(t, 500, t0, c.far, options).NewRunner(never), far...)
			if !agree(got, want, 1e-10) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

// No program can do better than to round the intercept that cancels a far predictor. That moves the
// mean by a part in 1e16 of the offset, and leaves the variance and the other slopes alone.
func TestAFarPredictorCostsOnlyTheRoundingOfItsMean(t *testing.T) {
	const t0, rows = 1.7e9, 20_000
	for _, mean := range []string{"mu + b * $x + a[1] * z", "a[1] * z + b * $x + mu", "$X * [b, a[1]]' + mu"} {
		evaluate := func(prefix string, mu float64) []float64 {
			statement := "dy ~ normal(" + strings.ReplaceAll(mean, "$", prefix) + ", s)"
			return at(offsetProgram(t, rows, t0, statement, Options{}).NewRunner(never), mu, 1, 0.3, 0.5, 0, 0)
		}
		got, want := evaluate("", 5-t0), evaluate("d", 5)
		const rounding = t0 * 0x1p-52
		if math.Abs(got[1]-want[1]) > 2*rows*rounding || math.Abs(got[0]-want[0]) > 2*math.Sqrt(rows)*rounding*3 {
			t.Errorf("%s:\n got %v\nwant %v", mean, got, want)
		}
	}
}

func TestEqualProductsCancelExactly(t *testing.T) {
	everyWay(t, "distances", func(t *testing.T, options Options) {
		m := bind(t, `transformed data { vector[40] x = linspaced_vector(40, 0.1, 7); vector[40] y = x; y[1] = 0; }
			parameters { real b; } model { target += abs(b * x - b * y) .^ 0.125; }`, "", options)
		got := at(density(t, m, withGradient).NewRunner(never), 0.7)
		want := []float64{math.Pow(0.07, 0.125), 0.125 * math.Pow(0.07, 0.125) / 0.7}
		if !agree(got, want, 1e-13) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
