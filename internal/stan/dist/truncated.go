package dist

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// leastLogMass is where the rounding in a truncated log density reaches 1e-7.
const leastLogMass = -1e9

// truncate builds a t distribution, or for infinite nu a normal, cut to the values from low to high.
func truncate(nu, centre, scale, low, high float64) (*Named, *NamedError) {
	if fault := checkOrder(low, high); fault != nil {
		return nil, fault
	}
	f, p := studentT, Values{nu, centre, scale}
	if math.IsInf(nu, 1) {
		f, p = normal, Values{centre, scale}
	}
	args := p.args()
	logDensity := func(b *graph.Builder, y float64) float64 { return valueOf(b, f.density(b, graph.Const(y), args)) }

	var known graph.Builder
	mode := min(max(centre, low), high)
	top := logDensity(&known, mode)
	flat := min(logDensity(&known, low), logDensity(&known, high)) > top-1.5
	logMass := f.LogMass(&known, graph.Const(low), graph.Const(high), args)
	if flat { // a narrow interval's tails would cancel
		logMass = known.Shift(logMean(&known, steepestRule, func(node float64) graph.Real {
			return graph.Const(logDensity(&known, interpolate(low, high, node)))
		}), math.Log(high-low))
	}
	if !(valueOf(&known, logMass) > leastLogMass) {
		return nil, &NamedError{Field: "params", Message: "min and max lie so far in the tail that the density cannot be computed"}
	}

	n := &Named{Low: low, High: high, density: func(b *graph.Builder, x []graph.Real) graph.Real {
		return b.Select(within(b, x[0], graph.Const(low), graph.Const(high), false), b.Sub(f.density(b, x[0], args), logMass), logOfZero)
	}}
	near, far := math.Abs(mode-centre)/scale, max(high-centre, centre-low)/scale
	switch mass := math.Exp(valueOf(&known, logMass)); {
	case mass < 0.25 && near > 0.5*min(1, math.Sqrt(nu)):
		side := math.Copysign(scale, mode-centre)
		n.draw = func(r *random.Rand, x []float64) { x[0] = min(max(centre+side*drawTail(r, nu, near, far), low), high) }
	case mass < 0.25 && flat:
		n.draw = func(r *random.Rand, x []float64) {
			for x[0] = interpolate(low, high, r.Float64()); r.Exponential() < fall(nu, near, (x[0]-centre)/scale, 1); {
				x[0] = interpolate(low, high, r.Float64())
			}
		}
	default:
		n.draw = func(r *random.Rand, x []float64) {
			if x[0] = f.draw(r, p); x[0] < low || x[0] > high {
				x[0] = f.SampleBetween(r, low, high, p)
			}
		}
	}
	return n, nil
}

// fall returns how much (1 + z²/nu)^(-(nu+extra)/2) falls, in logs, from z = near to z = far.
func fall(nu, near, far, extra float64) float64 {
	gap := (far - near) * (far + near)
	if math.IsInf(nu, 1) {
		return gap / 2
	}
	return (nu + extra) / 2 * math.Log1p(gap/(nu+near*near))
}

// drawTail draws a standard t or normal variate from near to far, both positive. It proposes the
// radius of such a variate in the plane, which inverts in closed form (Marsaglia 1964; Bailey 1994).
func drawTail(r *random.Rand, nu, near, far float64) float64 {
	span := math.Expm1(-fall(nu, near, far, 0))
	for {
		gap := -2 * math.Log1p(span*r.Float64()) // the radius squared, less near squared
		if !math.IsInf(nu, 1) {
			gap = (nu + near*near) * math.Expm1(gap/nu)
		}
		square, u := near*near+gap, r.Float64()
		if !(u*u*(1/nu+1/(near*near)) > 1/nu+1/square) {
			return math.Sqrt(square)
		}
	}
}
