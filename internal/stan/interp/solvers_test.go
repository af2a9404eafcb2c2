package interp_test

import (
	"math"
	"testing"

	"github.com/chainmill/chainmill/internal/stan/lower"
)

// BenchmarkSolvers times one gradient through each solver, on problems that need no special care.
func BenchmarkSolvers(b *testing.B) {
	const functions = `functions {
		real density(real y, real yc, array[] real p, array[] real r, array[] int n) {
			return exp(normal_lpdf(y | p[1], 1));
		}
		vector system(vector y, real x) { return [y[1]^3 + y[2] - exp(x), y[2] - 2 * y[1]]'; }
		vector absorbed(real t, vector y, real x) { return [(t > 0 ? exp(-x * t) : 0) - y[1] / (1 + y[1])]'; }
	} parameters { real x; } `
	for _, c := range []struct{ name, term string }{
		{"integral", "integrate_1d(density, 0, 2, {x}, {0.}, {0})"},
		{"integral_across_zero", "integrate_1d(density, -1, 2, {x}, {0.}, {0})"},
		{"integral_to_infinity", "integrate_1d(density, 0, positive_infinity(), {x}, {0.}, {0})"},
		{"integral_of_the_line", "integrate_1d(density, negative_infinity(), positive_infinity(), {x}, {0.}, {0})"},
		{"newton", "solve_newton(system, [1, 1]', x)"},
		{"powell", "solve_powell(system, [1, 1]', x)"},
		{"rk45", "ode_rk45(absorbed, [0]', 0, {10.}, x)"},
		{"bdf", "ode_bdf(absorbed, [0]', 0, {10.}, x)"},
	} {
		b.Run(c.name, func(b *testing.B) {
			model, err := bind(functions+"model { target += "+c.term+"; }", lower.Options{})
			if err != nil {
				b.Fatal(err)
			}
			program, err := model.Density(never, withGradient)
			if err != nil {
				b.Fatal(err)
			}
			runner, x, gradient := program.NewRunner(never), []float64{0.3}, []float64{0}
			for b.Loop() {
				if math.IsInf(runner.LogDensity(x, gradient), 0) {
					b.Fatal("the point is rejected")
				}
			}
		})
	}
}
