package dist

import (
	"math"
	"testing"
)

// At its centre, each is as high as its normal limit.
func TestNamedDensitiesOfHugeShapes(t *testing.T) {
	for _, c := range []struct {
		name, params string
		x, variance  float64
	}{
		{"gamma", `{"shape": 1e18, "rate": 1e18}`, 1, 1e-18},
		{"chisq", `{"df": 1e18}`, 1e18, 2e18},
		{"beta", `{"shape1": 1e18, "shape2": 1e18}`, 0.5, 1 / 8e18},
		{"4beta", `{"shape1": 1e18, "shape2": 1e18, "min": 2, "max": 6}`, 4, 2e-18},
		{"f", `{"df1": 1e18, "df2": 1e18}`, 1, 4e-18},
		{"pois", `{"lambda": 1e14}`, 1e14, 1e14},
		{"binom", `{"size": 1e14, "prob": 0.5}`, 5e13, 2.5e13},
		{"nbinom", `{"size": 1e14, "prob": 0.5}`, 1e14, 2e14},
	} {
		density, want := formula(mustParse(t, c.name, c.params).LogDensity), -math.Log(2*math.Pi*c.variance)/2
		w := density.compile([]float64{c.x})
		if !w.Run() || !near(w.Out[0], want, 1e-10) || !near(density.value(c.x), want, 1e-10) {
			t.Errorf("%s%s = %v, and %v compiled; want %v", c.name, c.params, density.value(c.x), w.Out[0], want)
		}
	}
}
