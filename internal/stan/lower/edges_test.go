package lower

import (
	"math"
	"testing"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

// everyWay runs a test in the interpreter, on both kinds of kernel, and without each pass.
func everyWay(t *testing.T, name string, test func(t *testing.T, options Options)) {
	tiers(t, name, test)
	t.Run(name+"/portable", func(t *testing.T) { test(t, Options{Portable: true}) })
	for _, pass := range graph.Passes() {
		t.Run(name+"/without "+pass, func(t *testing.T) { test(t, Options{Disable: []string{pass}}) })
	}
}

func TestZeroTimesInfinity(t *testing.T) {
	type list = []float64
	const functions = `functions {
		vector drag(real t, vector v, real g, real k) {
			real s = sqrt(v[1]^2 + v[2]^2);
			return [g - k * s * v[1], -k * s * v[2]]';
		}
		vector tank(real t, vector y, real a, real k) { return [a - k * sqrt(y[1])]'; }
		vector response(real t, vector y, real a, real n) { return [t > 1 ? a : 0, y[1]^n]'; }
	}`
	for _, c := range []struct {
		name, model string
		at, want    list // the log density and its gradient
	}{
		{"root of an underflow", "target += sum(sqrt(p[1] * exp(-500 * p[2] * [0, 0, 1.5, 2]')));",
			list{1.2, 1}, list{2 * math.Sqrt(1.2), 1 / math.Sqrt(1.2), 0}},
		{"distances", "for (i in 1:2) for (j in 1:2) target += sqrt(square(p[i] - p[j]));", list{1, 4}, list{6, -2, 2}},
		{"powers of distances", "for (i in 1:2) for (j in 1:2) target += abs(p[i] - p[j])^0.3;",
			list{1, 2}, list{2, -0.6, 0.6}},
		{"norms", "target += norm2(p - p) + norm2(0 * p) + hypot(0 * p[1], 0) + cbrt(0 * p[2]);",
			list{1, 2}, list{0, 0, 0}},
		{"hypot of a distance from itself", "for (j in 1:2) target += hypot(p[1] - p[j], 0.75 * (p[1] - p[j]));",
			list{1, 5}, list{5, -1.25, 1.25}},
		{"Hill curve", "target += sum(inv(1 + (p[1] ./ [0, 1]') .^ p[2]));", list{1, 0.5}, list{0.5, -0.125, 0}},
		{"product of matrices", `matrix[8, 8] x = rep_matrix(1, 8, 8); x[1] = rep_row_vector(0, 8);
			target += sum(sqrt(x * rep_matrix(p[1], 8, 8)));`, list{2, 0}, list{224, 56, 0}},
		{"inv_cloglog", "target += inv_cloglog(p[1]) + p[2];", list{710, 0}, list{1, 0, 1}},
		{"overflows", "target += 1 / (1 + exp(p[1])) + exp(-p[2] * exp(p[1])) + tanh(exp(p[1])) + 1 / cosh(p[1]);",
			list{800, 2}, list{1, 0, 0}},
		{"first power", "target += pow(p[1], p[2]);", list{0, 1}, list{0, 1, 0}},
		{"zeroth power", "target += pow(p[1], 0 * p[2]);", list{0, 1}, list{1, 0, 0}},
		{"drag from rest", "target += ode_rk45_tol(drag, [0, 0]', 0, {2.}, 1e-9, 1e-9, 9999, p[1], p[2])[1, 1];",
			list{9.8, 0.3}, list{5.703481, 0.295187, -9.368836}},
		{"stiff drag from rest", "target += ode_bdf(drag, [0, 0]', 0, {2.}, p[1], p[2])[1, 1];",
			list{9.8, 0.3}, list{5.703481, 0.295187, -9.368836}},
		// With k = 0, y = a t, and its derivative by k is minus the integral of sqrt(a t).
		{"empty tank", "target += ode_rk45_tol(tank, [0]', 0, {1.}, 1e-10, 1e-10, 9999, p[1], p[2])[1, 1];",
			list{4, 0}, list{4, 1, -4.0 / 3}},
		// y[2] = a^n / (n + 1).
		{"before the dose",
			"target += ode_rk45_tol(response, [0, 0]', 0, {0.5, 2}, 1e-10, 1e-10, 9999, p[1], p[2])[2, 2];",
			list{1, 0.25}, list{0.8, 0.2, -0.64}},
		// The concentration is 0 at the first time and a at the second.
		{"Hill curve of a solution",
			`array[2] real c = ode_rk45_tol(response, [0, 0]', 0, {0.5, 2}, 1e-10, 1e-10, 9999, p[1], 1)[:, 1];
			for (x in c) target += x^p[2] / (1 + x^p[2]);`, list{1, 0.25}, list{0.5, 0.0625, 0}},
		{"root of a placebo's solution", "target += p[1] + sqrt(ode_bdf(drag, [0, 0]', 0, {1.}, 0, p[2])[1, 1]);",
			list{1, 2}, list{1, 1, 0}},
		{"root of a state that is out of reach", "target += sum(sqrt(matrix_exp(diag_matrix(-p)) * [0, 1]'));",
			list{1, 2}, list{1 / math.E, 0, -0.5 / math.E}},
		{"root of a linear system's zero", `target += sum(sqrt(diag_matrix(p) \ [0, 1]'));`,
			list{1, 4}, list{0.5, 0, -0.0625}},
	} {
		everyWay(t, c.name, func(t *testing.T, options Options) {
			m := bind(t, functions+"parameters { vector[2] p; } model {"+c.model+"}", "", options)
			got := at(density(t, m, withGradient).NewRunner(never), c.at...)
			if !agree(got, c.want, 2e-6) {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

// The slope of each at zero is infinite, or finite and not zero.
func TestNoSlopeBecomesAQuietZero(t *testing.T) {
	for _, term := range []string{
		"sqrt(p)", "p^0.3", "square(sqrt(p))", "sqrt(p) * sqrt(p)", "cos(sqrt(p))", "sqrt(abs(p))", "cbrt(p^3)",
		"(p < 1 ? square(sqrt(p)) : 0)", "log_sum_exp(log(p), 1)", "ode_rk45(feed, [p, 0]', 0, {1.})[1, 2]",
		"square(ode_rk45(decay, [sqrt(p)]', 0, {1.})[1, 1])",
		"sqrt(ode_rk45(decay, [p]', 0, {1.})[1, 1])", "integrate_1d(root, 0, 1, {p}, {0.}, {0})",
	} {
		everyWay(t, term, func(t *testing.T, options Options) {
			m := bind(t, `functions { vector feed(real t, vector y) { return [0, sqrt(y[1])]'; }
				vector decay(real t, vector y) { return -y; }
				real root(real x, real xc, array[] real p, array[] real r, array[] int n) { return x * sqrt(p[1]); } }
				parameters { real p; } model { target += `+term+"; }", "", options)
			got := at(density(t, m, withGradient).NewRunner(never), 0)
			if !isFinite(got[0]) || isFinite(got[1]) {
				t.Errorf("log density %v, slope %v", got[0], got[1])
			}
		})
	}
}

// The basis of an approximate Gaussian process is scaled by the root of a spectral density, which
// underflows at high frequencies. On the log scale it does not.
func TestGaussianProcessWhoseSpectrumUnderflows(t *testing.T) {
	model := func(scale string) string {
		return `transformed data { vector[40] w = linspaced_vector(40, 1, 60); }
			parameters { real<lower=0> sd; real<lower=0> l; vector[40] z; }
			model {
				vector[40] scale;
				for (m in 1:40) scale[m] = ` + scale + `;
				0.3 ~ normal(dot_product(sin(w), scale .* z), 1);
			}`
	}
	x := make([]float64, 42)
	for i := range x {
		x[i] = math.Cos(float64(i)) / 2
	}
	exact := bind(t, model("sd * sqrt(l) * exp(-0.25 * square(l * w[m]))"), "", Options{})
	want := at(density(t, exact, withGradient).NewRunner(never), x...)
	everyWay(t, "spectrum", func(t *testing.T, options Options) {
		m := bind(t, model("sqrt(square(sd) * l * exp(-0.5 * square(l * w[m])))"), "", options)
		got := at(density(t, m, withGradient).NewRunner(never), x...)
		if !agree(got, want, 1e-12) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
