package special

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

var lambertW0, lambertWm1 = lambertBranch("lambert_w0", 1), lambertBranch("lambert_wm1", -1)

// LambertW0 returns the w >= -1 at which w exp(w) is x, for x >= -1/e.
func LambertW0(b *graph.Builder, x graph.Real) graph.Real { return b.Call(lambertW0, x) }

// LambertWm1 returns the w <= -1 at which w exp(w) is x, for x from -1/e to 0.
func LambertWm1(b *graph.Builder, x graph.Real) graph.Real { return b.Call(lambertWm1, x) }

func lambertBranch(name string, side float64) *graph.Function {
	return unary(name, func(x float64) float64 { return lambertW(x, side) },
		func(_, w float64) float64 { return math.Exp(-w) / (1 + w) })
}

// lambertW takes its starts from Corless et al. (1996) and its iteration from Iacono and Boyd (2017).
func lambertW(x, side float64) float64 {
	var w float64
	switch {
	case x == 0 && side < 0:
		return math.Inf(-1)
	case x < -1/math.E || x > 0 && side < 0:
		return math.NaN()
	case x == 0 || math.IsInf(x, 1):
		return x
	case x < -0.25:
		p := side * math.Sqrt(max(0, 2*math.FMA(math.E, x, 1)))
		w = -1 + p*(1+p*(-1.0/3+p*11/72))
		if math.Abs(p) < 1e-3 {
			return w
		}
	case side < 0:
		w = math.Log(-x) - math.Log(-math.Log(-x))
	default:
		w = math.Log1p(x)
	}
	for range 6 {
		w *= (1 + math.Log(x/w)) / (1 + w)
	}
	return w
}
