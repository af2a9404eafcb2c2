package lower

import (
	"math"
	"strings"
	"testing"
)

func TestGradientsFollowAnODEThatJumps(t *testing.T) {
	for _, c := range []struct {
		rate string
		want func(x float64) float64 // at time 3, from 0
	}{
		{"(t < x ? 1 : 0) - y[1]", func(x float64) float64 { return math.Exp(x-3) - math.Exp(-3) }},
		{"x * step(t - x) + (t > 1)", func(x float64) float64 { return x*(3-x) + 2 }},
		{"y[1] < x ? 2 * x : y[1]", func(x float64) float64 { return x * math.Exp(2.5) }},
		{"y[1] < x^2 ? 1 : 0", func(x float64) float64 { return x * x }},
		{"y[1] < x ? 1 : -0.001", func(x float64) float64 { return x }},
		{"t > x ? t - x : 0", func(x float64) float64 { return (3 - x) * (3 - x) / 2 }},
		{"floor(t / (x + 0.5))", func(x float64) float64 { return 6 - 3*(x+0.5) }},
		{"fmod(t + 0.1, x + 0.5)", func(x float64) float64 { return (x+0.5)*(x+0.5) + ((2.1-2*x)*(2.1-2*x)-0.01)/2 }},
	} {
		for _, solver := range []string{"rk45", "bdf"} {
			if solver == "bdf" && strings.HasSuffix(c.rate, "-0.001") {
				continue // an implicit step has no solution where both sides lead to the boundary
			}
			tiers(t, solver+" "+c.rate, func(t *testing.T, options Options) {
				m := bind(t, "functions { vector f(real t, vector y, real x) { return ["+c.rate+"]'; } } parameters { real x; }"+
					"model { target += ode_"+solver+"_tol(f, [0]', 0, {0.1, 3}, 1e-7, 1e-7, 1000000, x)[2, 1]; }", "", options)
				const x, h = 0.7, 1e-5
				got, want := at(density(t, m, withGradient).NewRunner(never), x), []float64{c.want(x), (c.want(x+h) - c.want(x-h)) / (2 * h)}
				if !agree(got, want, 1e-4) {
					t.Errorf("got %v, want %v", got, want)
				}
			})
		}
	}
}

// The start, the initial state and both ends of an infusion all vary, at the default tolerances.
func TestAnInfusionEqualsItsPiecesSolvedApart(t *testing.T) {
	const start = `functions {
		vector flow(real t, vector y, vector p, real dose) { return [dose - p[1] * y[1], p[1] * y[1] - p[2] * y[2] / (1 + y[2])]'; }
		vector infused(real t, vector y, vector p) { return flow(t, y, p, t > p[3] && t < p[3] + p[4] ? 2 / p[4] : 0); }
	} parameters { vector[4] p; vector[2] y; real t0; } model {`
	x := []float64{0.9, 0.6, 0.5, 1.5, 0.3, 0.2, 0.1}
	want := at(density(t, bind(t, start+`vector[2] z = ode_bdf(flow, y, t0, {p[3]}, p, 0.)[1];
		z = ode_bdf(flow, z, p[3], {p[3] + p[4]}, p, 2 / p[4])[1];
		target += ode_bdf(flow, z, p[3] + p[4], {4.}, p, 0.)[1, 2]; }`, "", Options{}), withGradient).NewRunner(never), x...)
	for solver, tolerance := range map[string]float64{"ode_rk45": 1e-3, "ode_bdf": 1e-6} {
		tiers(t, solver, func(t *testing.T, options Options) {
			r := density(t, bind(t, start+"target += "+solver+"(infused, y, t0, {1., 4.}, p)[2, 2]; }", "", options), withGradient).NewRunner(never)
			at(r, 1, 1, 1, 1, 1, 1, 0) // which must leave nothing behind
			if got := at(r, x...); !agree(got, want, tolerance) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}
