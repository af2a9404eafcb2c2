package dist

import (
	"math"
	"testing"

	"github.com/chainmill/chainmill/internal/numeric/special"
)

// The reference averages the five-parameter density over an even grid of panels, with no cut-offs.
func TestWienerRangesAverageTheDensity(t *testing.T) {
	const panels = 12
	rule := special.GaussLegendre(10)
	mean := func(f func(float64) float64) (sum float64) {
		for panel := range panels {
			for i, node := range rule.Nodes {
				sum += rule.Weights[i] / panels * f((float64(panel)+node)/panels)
			}
		}
		return sum
	}
	plain, ranged := over(wiener5.LogDensity), over(wiener7.LogDensity)
	for _, x := range [][]float64{
		{0.7, 1.4, 0.25, 0.42, 0.9, 0.7, 0.3, 0.15},
		{0.33, 1.1, 0.25, 0.6, -2, 1.5, 0.2, 0.07},
		{4, 0.8, 0.25, 0.5, 3, 0, 0.9, 0.5},
		{0.6, 1.4, 0.25, 0.42, 0.9, 0.7, 0, 0.3},
		{0.6, 1.4, 0.25, 0.42, 0.9, 0.7, 0.5, 0},
		{0.57, 5.27, 0.25, 0.48, 9.66, 0.03, 0.943, 0.001}, // the likeliest start is far inside its range
	} {
		want := math.Log(mean(func(delay float64) float64 {
			return mean(func(start float64) float64 {
				return math.Exp(plain.value(x[0], x[1], x[2]+delay*x[7], x[3]+(start-0.5)*x[6], x[4], x[5]))
			})
		}))
		if got := ranged.value(x...); !near(got, want, 1e-9) {
			t.Errorf("wiener%v = %v, want %v", x, got, want)
		}
	}
}
