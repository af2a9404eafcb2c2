package optimize_test

import (
	"math"
	"testing"

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine/method/optimize"
)

func TestOptimization(t *testing.T) {
	const informed = `"model": {"parameters": [{"name": "theta", "prior": "beta(3, 3)"}], "likelihood": "k ~ binomial(10, theta)"}`
	rosenbrock := Stan(`parameters { vector[6] x; } model { target += -100 * dot_self(x[2:6] - square(x[1:5])) - dot_self(1 - x[1:5]); }`)
	for _, method := range []string{"lbfgs", "evolution"} {
		for _, c := range []struct {
			name, fields, objective, variable string
			want                              float64
		}{
			{"posterior", informed + `, "data": {"k": 6}`, "posterior", "theta", 8.0 / 14},
			{"likelihood", informed + `, "data": {"k": 6}`, "likelihood", "theta", 0.6},
			{"likelihood beside lprior", Stan(`parameters { real<lower=0, upper=1> p; }
				transformed parameters { real lprior = beta_lpdf(p | 3, 3); }
				model { target += lprior + binomial_lpmf(6 | 10, p); }`), "likelihood", "p", 0.6},
			{"on a bound", informed + `, "data": {"k": 0}`, "likelihood", "theta", 0},
			{"rosenbrock", rosenbrock, "posterior", "x[6]", 1},
			{"badly scaled", Stan(`parameters { real a; real b; } model { a ~ normal(3, 1e-3); b ~ normal(a + 500, 10); }`), "posterior", "b", 503},
		} {
			t.Run(method+" "+c.name, func(t *testing.T) {
				out := Run(t, c.fields, `"sampler": {"name": "optimize", "method": "`+method+`", "objective": "`+c.objective+`"}`)
				Within(t, c.variable, optimize.Report.Of(out.Result.Reports).Values[c.variable], c.want, 1e-4)
				if !out.Result.Converged {
					t.Error(out.Warnings)
				}
			})
		}
		unbounded := Run(t, `"model": {"parameters": [{"name": "x"}], "log_density": "x"}, "sampler": {"name": "optimize", "method": "`+method+`"}`)
		if unbounded.Result.Converged || WarningOf(unbounded, "optimum_not_reached") == "" {
			t.Errorf("%s found the top of a slope: %+v", method, optimize.Report.Of(unbounded.Result.Reports))
		}
	}
	integer := Run(t, `"model": {"distribution": "poisson", "params": {"lambda": 7.5}}, "sampler": {"name": "optimize"}`)
	Within(t, "mode of a Poisson", optimize.Report.Of(integer.Result.Reports).Values["x"], 7, 0)

	two := Run(t, `"model": {"parameters": [{"name": "x"}], "log_density": "log_sum_exp(-(x + 5)^2, 1 - (x - 5)^2)"},
		"sampler": {"name": "optimize"}, "start": [{"x": -4}, {"x": 4}]`)
	if Within(t, "the higher mode", optimize.Report.Of(two.Result.Reports).Values["x"], 5, 1e-5); WarningOf(two, "several_optima") == "" {
		t.Error(two.Warnings)
	}
}

func TestOptimizationLeavesASaddle(t *testing.T) {
	for _, start := range []string{`{"x": 0, "y": 0}`, `{"x": 0, "y": 3}`} {
		out := Run(t, Stan(`parameters { real x; real y; } model { target += -square(x^2 - 4) - y^2; }`),
			`"sampler": {"name": "optimize"}, "chains": 1, "start": `+start)
		Within(t, "distance from the saddle", math.Abs(float64(optimize.Report.Of(out.Result.Reports).Values["x"])), 2, 1e-5)
	}
}
