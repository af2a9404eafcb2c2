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
