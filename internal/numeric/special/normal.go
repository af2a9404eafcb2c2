package special

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

// scaledTail returns whether z is negative, and Φ(-|z|) as scaled·exp(exponent).
func scaledTail(b *graph.Builder, z graph.Real) (negative, scaled, exponent graph.Real) {
	negative = b.Less(z, zero)
	size := b.Select(negative, b.Neg(z), z) // Abs would lose the slope at 0
	return negative, b.Scale(0.5, b.Erfcx(b.Scale(1/math.Sqrt2, size))), b.Scale(-0.5, b.Square(z))
}

// Phi returns the standard normal distribution function.
func Phi(b *graph.Builder, z graph.Real) graph.Real {
	negative, scaled, exponent := scaledTail(b, z)
	tail := b.Mul(scaled, b.Exp(exponent))
	return b.Select(negative, tail, b.Sub(one, tail))
}

// LogPhi returns log Φ(z), which is accurate in both tails.
func LogPhi(b *graph.Builder, z graph.Real) graph.Real {
	negative, scaled, exponent := scaledTail(b, z)
	// One Log1p serves both signs. What it loses of a small scaled is lost in the exponent anyway.
	below := b.Max(b.Shift(scaled, -1), graph.Const(0x1p-53-1))
	above := b.Neg(b.Mul(scaled, b.Exp(exponent)))
	return b.Add(b.Log1p(b.Select(negative, below, above)), b.Select(negative, exponent, zero))
}

// Erfc returns the complementary error function.
func Erfc(b *graph.Builder, x graph.Real) graph.Real {
	return b.Scale(2, Phi(b, b.Scale(-math.Sqrt2, x)))
}

var erf = unary("erf", math.Erf, func(x, _ float64) float64 { return 2 / math.SqrtPi * math.Exp(-x*x) })

// Erf returns the error function.
func Erf(b *graph.Builder, x graph.Real) graph.Real { return b.Call(erf, x) }

var invPhi = unary("inv_Phi", normalQuantile, func(_, z float64) float64 { return math.Exp(z*z/2 + HalfLog2Pi) })

func normalQuantile(p float64) float64 {
	if !graph.Probability.Contains(p) {
		return math.NaN()
	}
	return mathext.NormalQuantile(p)
}

// InvPhi returns the z at which Φ(z) is p.
func InvPhi(b *graph.Builder, p graph.Real) graph.Real { return b.Call(invPhi, p) }

// InvErfc returns the x at which erfc(x) is y.
func InvErfc(b *graph.Builder, y graph.Real) graph.Real {
	return b.Scale(-1/math.Sqrt2, InvPhi(b, b.Scale(0.5, y)))
}

// millsRatio returns Φ(z)/φ(z).
func millsRatio(z float64) float64 {
	if z > 0 {
		return math.Erfc(-z/math.Sqrt2) / 2 * math.Exp(z*z/2+HalfLog2Pi)
	}
	var b graph.Builder
	return math.Sqrt(math.Pi/2) * valueOf(&b, b.Erfcx(graph.Const(-z/math.Sqrt2)))
}

// millsSlope returns the derivative of the logarithm of millsRatio, z + φ(z)/Φ(z), and its own derivative.
func millsSlope(z float64) (slope, curvature float64) {
	if z > -100 {
		hazard := 1 / millsRatio(z)
		return z + hazard, 1 - hazard*(z+hazard)
	}
	r := 1 / (z * z) // the two terms would cancel; this follows from Abramowitz and Stegun 26.2.12
	return -(1 - r*(2-r*(10-74*r))) / z, r * (1 - r*(6-r*(50-518*r)))
}

// LogMillsFall returns how much log(Φ/φ) falls from z to z - k, for k > 0. It keeps its digits
// however slight the fall, and however far z is below 0.
func LogMillsFall(b *graph.Builder, z, k graph.Real) graph.Real { return b.Call(millsFall, z, k) }

var millsFall = &graph.Function{Name: "mills_fall", Eval: func(args, partials []float64) float64 {
	z, k := args[0], args[1]
	here, _ := millsSlope(z)
	there, _ := millsSlope(z - k)
	fall, byZ := math.Log(millsRatio(z)/millsRatio(z-k)), here-there
	switch {
	case k < 1e-4*max(1, -z): // the midpoint rule
		slope, curvature := millsSlope(z - k/2)
		fall, byZ = k*slope, k*curvature
	case z > 30 && k < z:
		fall = k*(z-k/2) - logPhi(z-k)
	case z > 30:
		fall = z*z/2 + HalfLog2Pi - math.Log(millsRatio(z-k))
	}
	copy(partials, []float64{byZ, there})
	return fall
}}

var invLogPhi = unary("std_normal_log_qf", func(logP float64) float64 {
	switch {
	case logP > -math.Ln2:
		return -normalQuantile(-math.Expm1(logP))
	case logP > -700 || math.IsInf(logP, -1):
		return normalQuantile(math.Exp(logP))
	}
	z := -math.Sqrt2 * math.Sqrt(-logP)
	for range 4 { // Newton's method, from a start that is good to two digits
		ratio := millsRatio(z)
		z -= (math.Log(ratio) - z/2*z - HalfLog2Pi - logP) * ratio
	}
	return z
}, func(_, z float64) float64 { return millsRatio(z) })

// InvLogPhi returns the z at which log Φ(z) is logP.
func InvLogPhi(b *graph.Builder, logP graph.Real) graph.Real { return b.Call(invLogPhi, logP) }
