package special

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

// Rule is a quadrature rule on the interval from 0 to 1.
type Rule struct{ Nodes, Weights []float64 }

// GaussLegendre returns the Gauss-Legendre rule of n points.
func GaussLegendre(n int) Rule {
	r := Rule{make([]float64, n), make([]float64, n)}
	quad.Legendre{}.FixedLocations(r.Nodes, r.Weights, 0, 1)
	return r
}

// bellRule is exact to rounding for a bell's flank that falls by a factor of exp(negligible).
var bellRule = GaussLegendre(28)

// OwensT returns Owen's T function.
func OwensT(b *graph.Builder, h, a graph.Real) graph.Real { return b.Call(owen, h, a) }

var owen = &graph.Function{Name: "owens_t", Eval: func(args, partials []float64) float64 {
	h, a := args[0], args[1]
	if partials != nil {
		partials[0] = -math.Exp(-h*h/2-HalfLog2Pi) * math.Erf(h*a/math.Sqrt2) / 2
		partials[1] = math.Exp(-h*h*(1+a*a)/2) / (2 * math.Pi * (1 + a*a))
	}
	return math.Copysign(owensT(math.Abs(h), math.Abs(a)), a)
}}

// owensT integrates the definition, for h, a >= 0, after reducing a to at most 1 (Owen 1956, 2.3).
func owensT(h, a float64) float64 {
	switch {
	case h == 0:
		return math.Atan(a) / (2 * math.Pi)
	case a > 1:
		p, q := math.Erfc(h/math.Sqrt2)/2, math.Erfc(a*h/math.Sqrt2)/2
		return (p+q)/2 - p*q - owensT(a*h, 1/a)
	case math.IsInf(h, 1):
		return 0
	}
	end, sum := min(a, math.Sqrt(2*negligible)/h), 0.0
	for i, node := range bellRule.Nodes {
		spread := 1 + node*end*node*end
		sum += bellRule.Weights[i] * math.Exp(-h*h*spread/2) / spread
	}
	return sum * end / (2 * math.Pi)
}

// LogSkewPhi returns the logarithm of Φ(z) - 2 T(z, slant), the standard skew-normal distribution
// function, without that form's cancellation.
func LogSkewPhi(b *graph.Builder, z, slant graph.Real) graph.Real { return b.Call(skewPhi, z, slant) }

var skewPhi = &graph.Function{Name: "log_skew_phi", Eval: func(args, partials []float64) float64 {
	value, byZ, bySlant := logSkewPhi(args[0], args[1])
	copy(partials, []float64{byZ, bySlant})
	return value
}}

func logPhi(z float64) float64 {
	var b graph.Builder
	return valueOf(&b, LogPhi(&b, graph.Const(z)))
}

// logSkewPhi also gives the derivatives, in which it cancels the large exponents of a far tail by hand.
func logSkewPhi(z, slant float64) (value, byZ, bySlant float64) {
	if z > 0 {
		other, byZ, bySlant := logSkewPhi(-z, -slant)
		odds := 1 / math.Expm1(-other)
		return -math.Log1p(odds), odds * byZ, odds * bySlant
	}
	// Below z the log density of the positive slant falls at least as fast as this parabola.
	size := math.Abs(slant)
	slope, curvature := size/millsRatio(size*z)-z, 1+2/math.Pi*slant*slant
	reach := 2 * negligible / (slope + math.Sqrt(slope*slope+2*negligible*curvature))
	area, stretch := 0.0, 1+slant*slant
	for i, node := range bellRule.Nodes {
		t := node * reach
		area += reach * bellRule.Weights[i] * millsRatio(size*(z-t)) * math.Exp(stretch*t*(z-t/2))
	}
	if slant >= 0 {
		return math.Log(area/math.Pi) - stretch*z*z/2, millsRatio(slant*z) / area, -1 / (stretch * area)
	}
	// The two slants' distribution functions add up to 2Φ(z).
	mills := millsRatio(z)
	unit := math.Sqrt(2/math.Pi) * math.Exp(-slant*z*slant*z/2) / mills
	factor := 2 - unit*area
	return logPhi(z) + math.Log(factor), math.Erfc(-slant*z/math.Sqrt2) / (mills * factor), -unit / (stretch * factor)
}
