package lower

import (
	"math"
	"testing"
)

// tiers runs a test compiled and interpreted.
func tiers(t *testing.T, name string, test func(t *testing.T, options Options)) {
	t.Run(name+"/compiled", func(t *testing.T) { test(t, Options{}) })
	t.Run(name+"/interpreted", func(t *testing.T) { test(t, Options{Interpret: true}) })
}

func logNormal(z float64) float64 { return -z*z/2 - math.Log(2*math.Pi)/2 }

// Each log density is compared with a Go function of x, and so is its derivative, by differences.
func TestDensities(t *testing.T) {
	never := math.Inf(-1)
	pick := func(condition bool, yes, no float64) float64 {
		if condition {
			return yes
		}
		return no
	}
	const compiled, interpreted = true, false
	for _, c := range []struct {
		name, functions, body string
		compiled              bool
		want                  func(x float64) float64
	}{
		{"containers and target()", "", "target += [x, x^2]; target += 2 * target();", compiled, func(x float64) float64 { return 3 * (x + x*x) }},
		{"if", "", "real y = 1; if (x > 0) { y = log(x); target += x; } else if (x < -1) y = sqrt(-x); target += y;", compiled,
			func(x float64) float64 { return pick(x > 0, math.Log(x)+x, pick(x < -1, math.Sqrt(-x), 1)) }},
		{"writes in nested branches", "", `vector[2] v = [1, 2]';
			if (x > -1) { v[1] = x; for (i in 1:3) v[1] *= 2; if (x > 1) v = 3 * v; } else v[2] = x^2; target += v[1] * v[2];`, compiled,
			func(x float64) float64 { return pick(x > 1, 144*x, pick(x > -1, 16*x, x*x)) }},
		{"guarded checks", "", "if (x > 0) 0 ~ normal(0, x);", compiled, func(x float64) float64 { return pick(x > 0, logNormal(0)-math.Log(x), 0) }},
		{"early returns", `real f(real y) { real z = 2; if (y < -1) return y; if (y < 1) { if (y < 0) return 5 * y; z = 3; } return z * log(y); }`,
			"target += f(x); target += x;", compiled,
			func(x float64) float64 { return x + pick(x < -1, x, pick(x < 0, 5*x, pick(x < 1, 3, 2)*math.Log(x))) }},
		{"return from a loop", "vector f(real y) { for (i in 1:2) if (y < i - 1) return [i, y]'; return [y, y]'; }", "target += prod(f(x));", compiled,
			func(x float64) float64 { return x * pick(x < 0, 1, pick(x < 1, 2, x)) }},
		{"return from an _lp function", "void f_lp(real y) { if (y < 0) return; target += y^2; }", "f_lp(x); target += x;", compiled,
			func(x float64) float64 { return x + pick(x < 0, 0, x*x) }},
		{"reject", `real f(real y) { if (y < 1) return y; reject("big: ", y); }`, `if (x < -1) reject("small"); target += f(x);`, compiled,
			func(x float64) float64 { return pick(math.Abs(x) < 1, x, never) }},
		{"failure on known values", "real f(real y) { if (y < 1) return y; return normal_lpdf(0 | 0, -1); }",
			"target += x < -1 ? normal_lpdf(0 | 0, -1) : f(x);", compiled, func(x float64) float64 { return pick(math.Abs(x) < 1, x, never) }},
		{"small symbolic index", "", "target += [x, 2 * x, x^2][1 + (x > 0) + (x > 1)];", compiled,
			func(x float64) float64 { return x * pick(x > 1, x, pick(x > 0, 2, 1)) }},
		{"while", "", "real y = x^2; target += y; while (y < 10) y *= 2; target += 3 * y;", interpreted,
			func(x float64) float64 { return x * x * (1 + 3*math.Exp2(math.Ceil(math.Log2(10/(x*x))))) }},
		{"break", "", "real s = x; for (i in 1:3) { target += x; s += x; if (x < i - 1) break; } target += s + target();", compiled,
			func(x float64) float64 { return x + 3*x*pick(x < 0, 1, pick(x < 1, 2, 3)) }},
		{"bounded while", "", "real y = x^2; int k = 0; while (y < 10 && k < 100) { y *= 2; k += 1; } target += y + k;", compiled, func(x float64) float64 {
			k := math.Ceil(math.Log2(10 / (x * x)))
			return x*x*math.Exp2(k) + k
		}},
		{"while that only an index bounds", "", "int k = 1; while (x > {-1, 0, 1, 2}[k]) k += 1; target += k * x;", compiled,
			func(x float64) float64 { return x * (math.Ceil(x) + 2) }},
		{"break, continue and reject together", "", `real s = 1; for (i in 1:3) {
				s *= 2; if (x < i - 2) { s += x; if (x < -1) break; else continue; } if (x > 1) reject("far"); s += 10; } target += s;`, compiled,
			func(x float64) float64 { return pick(x < -1, 2+x, pick(x < 0, 48+3*x, pick(x < 1, 68+x, never))) }},
		{"break in a loop that returns", "real f(real y) { for (i in 1:2) { if (y < 0) break; if (y < 1) return y; } return y^2; }", "target += f(x);", interpreted,
			func(x float64) float64 { return pick(0 < x && x < 1, x, x*x) }},
		{"unbounded recursion", "real f(real y) { return y > 2 ? y^2 : f(y + 1); }", "target += f(x);", interpreted,
			func(x float64) float64 { return math.Pow(x+math.Ceil(2-x), 2) }},
		{"array literals as variates", "real f_lpmf(array[,] int y, real m) { return y[2, 1] * m; }",
			"{{1}, {3}} ~ f(x); { {} } {0., 1}[1] ~ normal(x, 1);", compiled, func(x float64) float64 { return 3*x + logNormal(x) }},
		{"reduce_sum", "real f(array[] int y, int from, int to, real m) { return m * sum(y) + to - from + 1; }",
			"target += reduce_sum(f, {1, 2, 4}, 1, x);", compiled, func(x float64) float64 { return 7*x + 3 }},
		{"ODE by all its arguments", "vector f(real t, vector y, real k, array[] int n) { return [-k * y[1], n[1] * t]'; }",
			"target += ode_rk45_tol(f, [x, 0]', x, {x + 1, 2 * x + 4}, 1e-11, 1e-11, 9999, x / 4, {2})[2];", compiled,
			func(x float64) float64 { return x*math.Exp(-x/4*(x+4)) + (2*x+4)*(2*x+4) - x*x }},
		{"old stiff ODE", `array[] real f(real t, array[] real y, array[] real k, array[] real r, array[] int n) {
				real rate = k[1]; while (rate < r[1]) rate += 1; return {-rate * y[1]}; }`,
			"target += integrate_ode_bdf(f, {1.}, 0, {1.}, {x}, {0.}, {1})[1, 1];", compiled,
			func(x float64) float64 { return math.Exp(-pick(x > 0, x, x-math.Floor(x))) }},
		{"adjoint ODE", "vector f(real t, vector y, real k) { return k * y; }",
			"target += ode_adjoint_tol_ctl(f, [1]', 0, {1.}, 1e-11, [1e-11]', 1e-9, [1e-9]', 1e-9, 1e-9, 9999, 150, 1, 2, 2, x)[1];", compiled, math.Exp},
		{"root", "vector f(vector y, real a) { return [y[1]^3 - exp(a), y[2] - 2 * y[1]]'; }", "target += solve_newton(f, [1, 1]', x);", compiled,
			func(x float64) float64 { return 3 * math.Exp(x/3) }},
		{"integrals", "real f(real y, real yc, array[] real k, array[] real r, array[] int n) { return exp(-k[1] * y^2) * y^n[1]; }",
			`target += integrate_1d(f, negative_infinity(), positive_infinity(), {x^2}, {0.}, {0});
			target += integrate_1d(f, x, positive_infinity(), {1.}, {0.}, {1}) + integrate_1d(f, -3, x, {0.}, {0.}, {2});`, compiled,
			func(x float64) float64 { return math.SqrtPi/math.Abs(x) + math.Exp(-x*x)/2 + (x*x*x+27)/3 }},
	} {
		tiers(t, c.name, func(t *testing.T, options Options) {
			p := density(t, bind(t, "functions {"+c.functions+"} parameters { real x; } model {"+c.body+"}", "", options), withGradient)
			if !options.Interpret && (p.Compiled() != c.compiled || p.single.graph == nil) {
				t.Errorf("compiled as %+v", p.single)
			}
			r := p.NewRunner(func() error { return nil })
			for _, x := range []float64{-1.7, 0.3, -0.6, 1.4} {
				const h = 1e-5
				got, want := at(r, x), []float64{c.want(x), (c.want(x+h) - c.want(x-h)) / (2 * h)}
				if want[0] == never {
					got[1] = want[1]
				}
				if !agree(got, want, 1e-7) || r.Err() != nil {
					t.Errorf("at %v got %v, want %v; error: %v", x, got, want, r.Err())
				}
			}
		})
	}
}
