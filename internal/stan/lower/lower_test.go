package lower

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/internal/stan/syntax"
)

func TestDeclaredConstraintsOfDataAreChecked(t *testing.T) {
	const text = `data { int<lower=0> N; array[N] tuple(real<upper=N>, simplex[2]) y; } transformed data { real<lower=2> z = N; }`
	for json, want := range map[string]string{
		`{"N": -1}`:                              "N is -1, but must be at least 0",
		`{"N": 1, "y": [{"1": 3, "2": [1, 0]}]}`: "y.1 is 3, but must be at most 1",
		`{"N": 1, "y": [{"1": 1, "2": [1, 1]}]}`: "y.2: the sum of the simplex is 2",
		`{"N": 1, "y": [{"1": 1, "2": [1, 0]}]}`: "z is 1, but must be at least 2",
	} {
		if _, err := tryBind(text, json, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", json, err, want)
		}
	}
}

const dependent = `
functions { real twice_jacobian(real y) { jacobian += log(2); return 2 * y; } }
parameters { real<lower=0> a; matrix<lower=-1, upper=a>[2, 2] m; }
transformed parameters { real<upper=8> b = twice_jacobian(a); }
model { target += -b + m[2, 1]; }`

func TestScalesAndJacobians(t *testing.T) {
	tiers(t, "dependent bounds", func(t *testing.T, options Options) {
		m := bind(t, dependent, "", options)
		free, natural := []float64{math.Log(3), 0, math.Log(3), 0, 0}, []float64{3, 1, 2, 1, 1}
		logDensity := func(d Density, x []float64) float64 { return at(density(t, m, d).NewRunner(never), x...)[0] }
		got := []float64{
			logDensity(Density{}, free),
			logDensity(Density{Jacobian: true}, free),
			logDensity(Density{Natural: true}, natural),
			logDensity(Density{Natural: true}, []float64{3, 1, 4, 1, 1}),
			logDensity(Density{Natural: true}, []float64{5, 1, 2, 1, 1}),
		}
		if want := []float64{-4, -4 + math.Log(3*2*0.75), -4, math.Inf(-1), math.Inf(-1)}; !agree(got, want, 1e-14) {
			t.Errorf("got %v, want %v", got, want)
		}
		if x, err := m.Place(never, nil, free, true); err != nil || !agree(x, natural, 1e-14) {
			t.Errorf("constrained: %v, %v", x, err)
		}
		if x, err := m.Place(never, map[string][]float64{"m": natural[1:]}, []float64{free[0], 9, 9, 9, 9}, false); err != nil || !agree(x, free, 1e-14) {
			t.Errorf("freed: %v, %v", x, err)
		}
		if v := m.Variables()[1]; v.Free != (Span{1, 4}) || v.Lower[3] != -1 || !math.IsInf(v.Upper[3], 1) {
			t.Errorf("m is described as %+v", v)
		}
	})
}

func TestExplainNamesTheParameterWithoutADerivative(t *testing.T) {
	m := bind(t, "parameters { real a; real b; } model { target += a + sqrt(b); }", "", Options{})
	if err := m.Explain(never, withGradient, []float64{0, 0}); err == nil || !strings.Contains(err.Error(), "with respect to b is +Inf") {
		t.Errorf("got %v", err)
	}
	if err := m.Explain(never, withGradient, []float64{0, 1}); err != nil {
		t.Error(err)
	}
}

func TestBatchesEqualSinglePoints(t *testing.T) {
	m := bind(t, "parameters { real a; real b; } model { a ~ normal(1, b); }", "", Options{})
	const n = 300
	xs, want := make([]float64, 2*n), make([]float64, 3*n)
	single := density(t, m, withGradient).NewRunner(never)
	for i := range n {
		xs[2*i], xs[2*i+1] = float64(i)/n, float64(i%200+1)/100
	}
	xs[3] = -1
	single.LogDensities(xs, want[:n], want[n:])
	p, got := density(t, m, withGradient).Batched(n), make([]float64, 3*n)
	p.NewRunner(never).LogDensities(xs, got[:n], got[n:])
	copy(got[n+2:], want[n+2:][:2]) // a rejected point's gradient means nothing
	if p.lanes == nil || !math.IsInf(got[1], -1) || !agree(got, want, 1e-14) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestGradientsDoNotAllocate(t *testing.T) {
	r := density(t, bind(t, dependent, "", Options{}), withGradient).NewRunner(never)
	x, out := make([]float64, 5), make([]float64, 6)
	if n := testing.AllocsPerRun(10, func() { r.LogDensities(x, out[:1], out[1:]) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestPrintIsKeptUpToTheLimit(t *testing.T) {
	tiers(t, "print", func(t *testing.T, options Options) {
		options.Printed = 31
		m := bind(t, `transformed data { print("n=", 1000000); } parameters { real x; } model { print([[x, 1 / 3.]]); }`, "", options)
		r := density(t, m, withGradient).NewRunner(never)
		for x := range 5 {
			at(r, float64(x))
		}
		if got, want := m.Printed(), "n=1000000\n[[0,0.333333]]\n[[1,0."; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestGeneratedQuantitiesThatOnlyPrintAreRun(t *testing.T) {
	m := bind(t, "parameters { real x; } generated quantities { print(x); }", "", Options{})
	if !newWriter(t, m, syntax.Parameters).write(2) || m.Printed() != "2\n" {
		t.Errorf("printed %q", m.Printed())
	}
}

func TestAConditionalPrintLeavesTheProgramCompiled(t *testing.T) {
	m := bind(t, `parameters { real x; } model { if (x > 1) print("large: ", x); target += x^2; }`, "", Options{})
	p := density(t, m, withGradient)
	r := p.NewRunner(never)
	if got := append(at(r, 3), at(r, 1)...); !p.Compiled() || !agree(got, []float64{9, 6, 1, 2}, 0) || m.Printed() != "large: 3\n" {
		t.Errorf("got %v and %q from %+v", got, m.Printed(), p.single)
	}
}

func TestFailedDrawsAreMarkedAndTheRestKept(t *testing.T) {
	tiers(t, "draws", func(t *testing.T, options Options) {
		w := newWriter(t, bind(t, `parameters { real x; } generated quantities {
			real a = normal_rng(0, 1);
			int<lower=0> n = poisson_rng(a);
			array[2] real v = normal_rng([0, 0], a);
			real c = a > 0 ? exponential_rng(a) : 0;
		}`, "", options), syntax.Parameters)
		const draws = 2000
		failed := 0
		for range draws {
			ok := w.write(7)
			if !ok {
				failed++
			}
			if ok != (w.out[1] > 0) || w.out[0] != 7 || math.IsNaN(w.out[1]+w.out[5]) ||
				slices.ContainsFunc(w.out[2:5], func(x float64) bool { return math.IsNaN(x) == ok }) {
				t.Fatalf("wrote %v, reporting %v", w.out, ok)
			}
		}
		if math.Abs(float64(failed)-draws/2) > 4.5*math.Sqrt(draws)/2 || !strings.HasPrefix(w.FirstFailure().Error(), "line 3") || w.Err() != nil {
			t.Errorf("%d failed: %v, %v", failed, w.FirstFailure(), w.Err())
		}
	})
	tiers(t, "reject", func(t *testing.T, options Options) {
		w := newWriter(t, bind(t, `parameters { real x; } transformed parameters { real y = 2 * x; }
			generated quantities { real z = x; if (x > 1) reject("no"); }`, "", options), syntax.Parameters)
		if w.write(2) || !agree(w.out, []float64{2, 4, math.NaN()}, 0) || !strings.HasSuffix(w.FirstFailure().Error(), ": no") || !w.write(0) {
			t.Errorf("wrote %v: %v", w.out, w.FirstFailure())
		}
	})
}

func TestAMistakeAtOneDrawCostsOnlyItsGeneratedQuantities(t *testing.T) {
	const start = "functions { real f(int i) { return [5, 6][i]; } } parameters { real x; } generated quantities { real z = 5; "
	for _, statement := range []string{"z = [5, 6][1 + 2 * (x > 1)];", "if (x > 1) z = f(3);", "z = sum(rep_vector(5, 1 + (x > 1)) + [0]');"} {
		tiers(t, statement, func(t *testing.T, options Options) {
			w := newWriter(t, bind(t, start+statement+"}", "", options), syntax.Parameters)
			if w.write(2) || !agree(w.out, []float64{2, math.NaN()}, 0) || !strings.HasPrefix(w.FirstFailure().Error(), "line 1") {
				t.Errorf("wrote %v: %v", w.out, w.FirstFailure())
			}
			if !w.write(0) || !agree(w.out, []float64{0, 5}, 0) || w.Err() != nil {
				t.Errorf("then wrote %v: %v", w.out, w.Err())
			}
		})
	}
	for _, statement := range []string{"z = [5, 6][3];", "z = f(3);", `if (x > 1) fatal_error("stop");`} {
		if w := newWriter(t, bind(t, start+statement+"}", "", Options{}), syntax.Parameters); w.write(2) || w.Err() == nil {
			t.Errorf("%s did not end the run", statement)
		}
	}
}

func TestDrawsAreIndependentAndDriveControlFlow(t *testing.T) {
	tiers(t, "simulation", func(t *testing.T, options Options) {
		w := newWriter(t, bind(t, `generated quantities {
			real square; { real s = 0; for (i in 1:4) s += normal_rng(0, 1); square = s^2; }
			int tries = 1; while (bernoulli_rng(0.5)) tries += 1;
			array[2] int count = {0, 0}; for (i in 1:6) count[1 + bernoulli_rng(0.5)] += 1;
		}`, "", options), syntax.Parameters)
		const draws = 4000
		means, sds, sums := []float64{4, 2, 3, 3}, []float64{math.Sqrt(32), math.Sqrt2, math.Sqrt(1.5), math.Sqrt(1.5)}, make([]float64, 4)
		for range draws {
			if !w.write() || w.out[2]+w.out[3] != 6 {
				t.Fatal(w.out, w.FirstFailure())
			}
			for i, x := range w.out {
				sums[i] += x
			}
		}
		for i, mean := range means {
			if math.Abs(sums[i]/draws-mean) > 4.5*sds[i]/math.Sqrt(draws) {
				t.Errorf("column %d has mean %v, want %v", i, sums[i]/draws, mean)
			}
		}
	})
}

func TestALoopWithoutABoundIsCompiledWhereItEndsSoon(t *testing.T) {
	m := bind(t, `functions { real f(real x) { real s = 0; int k = 0; while (k < x) { k += 1; s += k * x; } return s; } }
		parameters { real x; } model { target += f(x) + f(2); if (x < 0) reject("negative"); }`, "", Options{})
	p := density(t, m, withGradient)
	r := p.NewRunner(never)
	for x, soon := range map[float64]bool{0.5: true, 30.5: true, 31.5: false, 200.5: false} {
		slope := math.Ceil(x) * (math.Ceil(x) + 1) / 2
		if got := at(r, x); !agree(got, []float64{slope*x + 6, slope}, 1e-12) || r.run(&p.unrolled, r.unrolled, []float64{x}) != soon {
			t.Errorf("at %v got %v, or the unrolled program did not report %v", x, got, soon)
		}
	}
	if got := at(r, -1)[0]; !math.IsInf(got, -1) || r.Err() != nil {
		t.Errorf("a rejected point gave %v and %v", got, r.Err())
	}
}

func TestEndlessProgramsCanBeCancelled(t *testing.T) {
	errStop := errors.New("stop")
	for _, body := range []string{"while (1) {}", "while (x < 1) {}", "target += twice(x, 60);", "target += ode_rk45_tol(spin, [x + 1]', 0, {1e9}, 1e-9, 1e-9, 2000000000)[1];"} {
		tiers(t, body, func(t *testing.T, options Options) {
			m := bind(t, `functions {
				real twice(real y, int n) { return n == 0 ? 0 : twice(y, n - 1) + twice(y, n - 1); }
				vector spin(real t, vector y) { return [cos(t) * y[1]]'; }
			} parameters { real x; } model {`+body+"}", "", options)
			polls := 0
			poll := func() error {
				if polls++; polls > 30 {
					return errStop
				}
				return nil
			}
			p, err := m.Density(poll, withGradient)
			if err == nil {
				r := p.NewRunner(poll)
				at(r, 0)
				err = r.Err()
			}
			if !errors.Is(err, errStop) {
				t.Errorf("ended with %v", err)
			}
		})
	}
}

func TestDenseAlgebraCanBeCancelled(t *testing.T) {
	errStop := errors.New("stop")
	for _, call := range []string{"A * A", "inverse(A)", "cholesky_decompose(A)", "mdivide_left_tri_low(A, A)", "eigenvalues_sym(A)", "matrix_exp(A)", "singular_values(A[1:100, 1:100])"} {
		m := bind(t, "transformed data { matrix[500, 500] B = rep_matrix(1, 500, 500); } parameters { real x; }"+
			"model { matrix[500, 500] A = add_diag(B, x); target += sum("+call+"); }", "", Options{})
		r := density(t, m, withGradient).NewRunner(func() error { return errStop })
		r.single.In[0] = 1 // within a workspace's Run only the operation polls
		if r.single.Run() || !errors.Is(r.host.Stopped(), errStop) {
			t.Errorf("%s was not stopped", call)
		}
	}
}

func TestAnIntegrandOfZeroKeepsItsSlope(t *testing.T) {
	tiers(t, "integral", func(t *testing.T, options Options) {
		m := bind(t, `functions { real f(real u, real gap, array[] real p, array[] real r, array[] int i) { return p[1] * u; } }
			parameters { real x; } model { target += integrate_1d(f, 0, 1, {x}, {0.}, {0}); }`, "", options)
		if got := at(density(t, m, withGradient).NewRunner(never), 0); !agree(got, []float64{0, 0.5}, 1e-8) {
			t.Errorf("got %v", got)
		}
	})
}

func TestAModelTooLargeToTraceIsInterpreted(t *testing.T) {
	m := bind(t, "parameters { real x; } model { for (i in 1:20000) target += fmax(x, i); }", "", Options{Memory: 1 << 20})
	p := density(t, m, Density{})
	if got := at(p.NewRunner(never), 0)[0]; p.single.graph != nil || got != 20000*20001/2 {
		t.Errorf("got %v from %+v", got, p.single)
	}
}

func BenchmarkTracingAMillionRows(b *testing.B) {
	m := bind(b, `transformed data {
		int N = 1000000; array[N] int g; vector[N] x; vector[N] y;
		for (n in 1:N) { g[n] = 1 + (n * 31) % 100; x[n] = normal_rng(0, 1); y[n] = normal_rng(0, 1); }
	}
	parameters { vector[100] a; real s; real<lower=0> sigma; }
	model { for (n in 1:N) y[n] ~ normal(a[g[n]] + s * x[n], sigma); }`, "", Options{})
	for b.Loop() {
		density(b, m, withGradient)
	}
}

func BenchmarkInterpretingAMillionIterations(b *testing.B) {
	for b.Loop() {
		bind(b, `functions { real f(real a, real b) { return a * b + 1; } }
		transformed data { vector[100] v = rep_vector(1, 100); for (i in 1:10000) for (j in 2:100) v[j] = f(v[j - 1], 0.5) - v[j] / 3; }`, "", Options{})
	}
}
