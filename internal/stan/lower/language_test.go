package lower

import (
	"math"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/internal/stan/syntax"
)

// tiers runs a test compiled and interpreted.
func tiers(t *testing.T, name string, test func(t *testing.T, options Options)) {
	t.Run(name+"/compiled", func(t *testing.T) { test(t, Options{}) })
	t.Run(name+"/interpreted", func(t *testing.T) { test(t, Options{Interpret: true}) })
}

// Each program's generated quantities are written at x = 2.
func TestValues(t *testing.T) {
	type list = []float64
	for _, c := range []struct {
		name, functions, body string
		want                  list
	}{
		{"integers", "", "int a = 7 %/% 2; int b = -7 %/% 2; int c = -7 % 3; real d = 7 / 2; real e = 7 / x;", list{3, -3, -1, 3, 3.5}},
		{"unset", "", "real a; int b;", list{math.NaN(), math.MinInt32}},
		{"column order", "", "array[2] matrix[1, 2] a = {[[1, x]], [[3, 4]]};", list{1, 3, 2, 4}},
		{"ranges", "", `vector[2] a; vector[2] b; vector[0] c; { vector[4] v = [1, x, 3, 4]'; a = v[:2]; b = v[3:]; c = v[9:2]; }`, list{1, 2, 3, 4}},
		{"matrix indices", "", `vector[2] a; row_vector[2] b; matrix[2, 2] c;
			{ matrix[2, 3] m = [[1, x, 3], [4, 5, 6]]; a = m[:, 2]; b = m[2, {3, 1}]; c = m[{2, 1}, 2:3]; }`, list{2, 5, 6, 4, 5, 2, 6, 3}},
		{"index of an index", "", "real a = {10, x, 30}[{3, 2}][2]; real b = {{{1, 2}, {x + 1, 4}}}[1, 2, 1];", list{2, 3}},
		{"three indices", "", "real a; real b; { array[2] matrix[2, 2] m = {[[1, 2], [3, 4]], [[5, 6], [7, 8]]}; a = m[2, 1, 2]; b = m[1, 1 + (x > 1), 1]; }", list{6, 3}},
		{"scattered assignment", "", "matrix[2, 2] m = rep_matrix(0, 2, 2); m[:, 2] = [x, 3]'; m[{2}, 1] = [7]';", list{0, 7, 2, 3}},
		{"overlapping assignment", "", "array[3] real a = {1, x, 3}; a[{2, 3, 1}] = a; vector[3] v = [1, x, 3]'; v[2:3] = v[1:2];", list{3, 1, 2, 1, 1, 2}},
		{"assignment copies", "", "vector[2] a = [1, x]'; vector[2] b = a; a[1] = 9;", list{9, 2, 1, 2}},
		{"compound assignment", "", "vector[2] a = [1, 3]'; a *= x; a[2] -= 1; a ./= [2, 5]'; int n = 3; n *= 2;", list{1, 1, 6}},
		{"tuples", "tuple(real, vector) f(real y) { return (y, [y, 1]'); }",
			"array[2] tuple(real, vector[2]) t = {f(x), f(5)}; t[2].2[1] = 7; t[1].1 += 1;", list{3, 2, 1, 5, 7, 1}},
		{"tuple arrays by many indices", "", "array[2] tuple(int, real) t = {(1, x), (3, 4.)}; t[{2, 1}] = t;", list{3, 4, 1, 2}},
		{"unpacking", "", "real a = x; real b = 5; (a, b) = (b, a);", list{5, 2}},
		{"loops", "", `real s = 0; for (i in 1:9) { if (i == 2) continue; if (i > 4) break; s += i * x; }
			int n = 0; while (n < 3) n += 1; for (i in 2:1) n = 99;`, list{16, 3}},
		{"for each", "", "real s = 0; for (e in [[1, x], [3, 4]]) s = 10 * s + e; for (v in {[1], [x]}) s += v[1];", list{1237}},
		{"a range that its loop changes", "", "int n = 5; int runs = 0; for (i in 1:n) { n -= 1; runs += 1; }", list{2, 3}},
		{"a range that a parameter changes", "", "int n = 3; int runs = 0; for (i in 1:n) { if (i == 1 && x > 1) n = 4; runs += 1; }", list{4, 4}},
		{"for each of what its loop changes", "", `real s = 0; { vector[2] v = [1, x]'; for (e in v) { v[2] = 7; s = 10 * s + e; }
			array[2] row_vector[1] a = {[1], [x]}; for (r in a) { a = {[8], [9]}; s = 10 * s + r[1]; } }`, list{1719}},
		{"for each of an expression", "", "real s = 0; { vector[2] v = [1, x]'; for (e in v[1:2]) { v[2] = 7; s = 10 * s + e; } }", list{12}},
		{"overloading", "real f(real y) { return 1; } real f(int y) { return 2; } real f(vector y) { return 3; }",
			"array[3] real a = {f(x), f(1), f([x]')};", list{1, 2, 3}},
		{"recursion", "real p(real y, int n) { if (n == 0) return 1; return y * p(y, n - 1); }", "real a = p(x, 10);", list{1024}},
		{"short circuits", "", "int a; int b; { array[1] int v = {1}; a = x > 3 && v[2] == 1; b = x < 3 || v[2] == 1; }", list{0, 1}},
		{"conditional containers", "", "vector[2] a = x > 1 ? [1, x]' : [3, 4]'; int n = size(x > 3 ? {1} : {1, 2});", list{1, 2, 2}},
		{"index by a parameter", "", "int k = (x > 1) + 1; real a = {5, 6, 7}[k]; vector[2] v = [0, 0]'; v[k] = 9;", list{2, 6, 0, 9}},
		{"size by a parameter", "", "real a; { int n = 2 + (x > 1); vector[n] v = rep_vector(x, n); a = sum(v); }", list{6}},
		{"map_rect", "vector f(vector a, vector b, data array[] real r, data array[] int n) { return rep_vector(a[1] * b[1] + r[1], n[1]); }",
			"vector[3] v = map_rect(f, [x]', {[1]', [2]'}, {{0.5}, {0.25}}, {{1}, {2}});", list{2.5, 4.25, 4.25}},
	} {
		tiers(t, c.name, func(t *testing.T, options Options) {
			text := "functions {" + c.functions + "} parameters { real x; } generated quantities {" + c.body + "}"
			w := newWriter(t, bind(t, text, "", options), syntax.GeneratedQuantities)
			if !w.write(2) || !agree(w.out, c.want, 1e-14) {
				t.Errorf("got %v, want %v; failure: %v", w.out, c.want, w.FirstFailure())
			}
		})
	}
}

func logNormal(z float64) float64 { return -z*z/2 - math.Log(2*math.Pi)/2 }
func normalCDF(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }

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
		{"truncation", "", "x ~ normal(0, 1) T[-1, 1];", compiled,
			func(x float64) float64 { return pick(math.Abs(x) < 1, logNormal(x)-math.Log(2*normalCDF(1)-1), never) }},
		{"vectorised truncation", "", "[1, 2] ~ normal(x, 1) T[0, ]; 1 ~ normal([x, 0], 1) T[, 2];", compiled, func(x float64) float64 {
			return 2*logNormal(1-x) + logNormal(2-x) + logNormal(1) - 2*math.Log(normalCDF(x)) - math.Log(normalCDF(2-x)*normalCDF(2))
		}},
		{"discrete truncation", "", "2 ~ poisson(exp(x)) T[1, 2];", compiled, func(x float64) float64 { return x - math.Log(2+math.Exp(x)) }},
		{"truncation of a user's distribution", `real e_lpdf(real y, real r) { return log(r) - r * y; }
			real e_lcdf(real y, real r) { return log1m_exp(-r * y); } real e_lccdf(real y, real r) { return -r * y; }`,
			"2 ~ e(x^2) T[1, ]; 2 ~ e(x^2) T[1, 3];", compiled,
			func(x float64) float64 { return 2*(math.Log(x*x)-x*x) - math.Log(1-math.Exp(-2*x*x)) }},
		{"truncation of a user's vectorised distribution", `real e_lpdf(vector y, vector r) { return sum(log(r) - r .* y); }
			real e_lcdf(real y, real r) { return log1m_exp(-r * y); } real e_lcdf(real y, vector r) { return sum(log1m_exp(-r * y)); }
			real e_lccdf(real y, vector r) { return -sum(r) * y; }`,
			"[2, 2]' ~ e([x^2, 1]') T[1, ]; [2, 2]' ~ e([x^2, 1]') T[1, 3];", compiled, func(x float64) float64 {
				return 2*(math.Log(x*x)-x*x-1) - math.Log(1-math.Exp(-2*x*x)) - math.Log(1-math.Exp(-2))
			}},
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

func TestErrorsSayWhereAndWhy(t *testing.T) {
	for _, c := range []struct {
		body, want string
		fatal      bool
	}{
		{"0 ~ normal(0, x - 3);", "is -1, but must be positive", false},
		{`if (x > 1) reject("x is ", x, ", v is ", [x, 0.5]', (1, {2}));`, "x is 2, v is [2,0.5](1,[2])", false},
		{"target += log(x - 2);", "this adds -Inf to the log density: the arguments of log are 0", false},
		{"[1, 2.5, 1] ~ uniform(0, x);", "at element 2, the arguments of uniform_lpdf are 2.5, 0, 2", false},
		{"x ~ normal(0, 1) T[3, ];", "this adds -Inf", false},
		{`if (x > 1) fatal_error("stop at ", x);`, "stop at 2", true},
		{"if (x > 1) target += {1, 2}[3];", "index 3 is out of range for the value, which has size 2", true},
		{"vector[2] v = [1, 2]'; target += v[2 + (x > 1)];", "index 3 is out of range for v", true},
		{"matrix[2, 2] m; m[1, 0] = x;", "index 0 is out of range for dimension 2 of m", true},
		{"vector[2] v = [x, x, x]';", "cannot assign a value of size 3 to v, where the size is 2", true},
		{"target += [[x], [1, 2]];", "element 2 has size 2, but the first has size 1", true},
		{"vector[-1] v;", "v is declared with the negative size -1", true},
		{"matrix[100000, 100000] m;", "MiB of memory allowed", true},
		{"while (x > 0) {}", "more than 100000 steps", true},
		{"target += endless(x);", "calls of endless are nested too deeply", true},
	} {
		tiers(t, c.body, func(t *testing.T, options Options) {
			options.Steps = 100000
			m := bind(t, "functions { real endless(real y) { return 1 + endless(y); } } parameters { real x; } model {\n"+c.body+"}", "", options)
			r := density(t, m, withGradient).NewRunner(never)
			if got := at(r, 2)[0]; !math.IsInf(got, -1) || (r.Err() != nil) != c.fatal {
				t.Errorf("log density %v, error %v", got, r.Err())
			}
			err := m.Explain(never, withGradient, []float64{2})
			if err == nil || !strings.Contains(err.Error(), c.want) || !strings.HasPrefix(err.Error(), "line 2") && !strings.Contains(c.body, "endless") {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}
