package dist

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/special"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// The families of this file are bounded on both sides.

func betweenFirstParams(_ *graph.Builder, p Args) (low, high graph.Real) { return p[0], p[1] }

var uniform = define(Family{
	Name: "uniform", Params: []Param{finite("alpha"), finite("beta")},
	support: reals, bounds: betweenFirstParams, zeroOutside: true,
	relate: func(b *graph.Builder, p Args, function string) {
		if !b.Holds(b.Less(p[0], p[1])) {
			graph.Failf("%s: beta is %v, but must be above alpha, %v", function, valueOf(b, p[1]), valueOf(b, p[0]))
		}
	},
	density: func(b *graph.Builder, _ graph.Real, p Args) graph.Real { return b.Neg(b.Log(b.Sub(p[1], p[0]))) },
	tail: func(b *graph.Builder, y graph.Real, p Args, upper bool) graph.Real {
		if upper {
			return b.Log(b.Div(b.Sub(p[1], y), b.Sub(p[1], p[0])))
		}
		return b.Log(b.Div(b.Sub(y, p[0]), b.Sub(p[1], p[0])))
	},
	draw: func(r *random.Rand, p Values) float64 {
		if p[0] >= p[1] {
			return math.NaN()
		}
		return interpolate(p[0], p[1], r.Float64())
	},
})

// interpolate returns the point a share of the way from low to high, never past either.
func interpolate(low, high, share float64) float64 { return min(low+share*(high-low), high) }

// logitBetaTail is a tail of the beta distribution at the point that has the given logit.
func logitBetaTail(b *graph.Builder, alpha, beta, logit graph.Real, upper bool) graph.Real {
	return special.LogBetaTail(b, alpha, beta, special.LogInvLogit(b, logit), special.LogInvLogit(b, b.Neg(logit)), upper)
}

var beta = define(Family{
	Name: "beta", Params: []Param{positive("alpha"), positive("beta")}, support: unit,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		total := b.Add(p[0], p[1])
		return b.Cancelling(total, func() graph.Real {
			constant, inside := b.Sub(b.LogGamma(total), b.Add(b.LogGamma(p[0]), b.LogGamma(p[1]))), b.IsShare(y)
			return b.Add(constant, b.Add(logPower(b, b.Shift(p[0], -1), b.Log(y), inside),
				logPower(b, b.Shift(p[1], -1), special.Log1m(b, y), inside)))
		}, func() graph.Real { return special.LogDirichlet(b, p[:2], []graph.Real{y, b.Sub(one, y)}) })
	},
	tail: func(b *graph.Builder, y graph.Real, p Args, upper bool) graph.Real {
		return special.LogBetaTail(b, p[0], p[1], b.Log(y), special.Log1m(b, y), upper)
	},
	draw: func(r *random.Rand, p Values) float64 { return drawBeta(r, p[0], p[1]) },
})

var _ = reparameterise(beta, func(b *graph.Builder, p Args) Args {
	return Args{b.Mul(p[0], p[1]), b.Mul(b.Sub(one, p[0]), p[1])}
}, Family{
	Name: "beta_proportion", Params: []Param{{Name: "mu", Domain: insideUnit}, positive("kappa")},
	draw: func(r *random.Rand, p Values) float64 { return drawBeta(r, p[0]*p[1], (1-p[0])*p[1]) },
})

// vonMises has a periodic density. As in Stan, its tails are those of the angles from -π to π,
// whatever mu is, while its _rng draws within π of mu, taken modulo 2π.
var vonMises = define(Family{
	Name: "von_mises", Params: []Param{finite("mu"), nonNegative("kappa")},
	support: interval{low: -math.Pi, high: math.Pi}, variate: graph.Finite,
	density: func(b *graph.Builder, y graph.Real, p Args) graph.Real {
		return b.Sub(vonMisesKernel(b, b.Sub(y, p[0]), p[1]), vonMisesConstant(b, p[1]))
	},
	tail: func(b *graph.Builder, y graph.Real, p Args, upper bool) graph.Real {
		return b.Sub(b.Call(vonMisesArc, mirrored(b, y, upper), mirrored(b, p[0], upper), p[1]), vonMisesConstant(b, p[1]))
	},
	draw: func(r *random.Rand, p Values) float64 { return math.Remainder(p[0]+drawVonMises(r, p[1]), 2*math.Pi) },
	report: func(y float64, p Values) float64 {
		centre := p[0] - 2*math.Pi*math.Floor(p[0]/(2*math.Pi))
		return centre + math.Remainder(y-centre, 2*math.Pi)
	},
})

// vonMisesKernel returns kappa (cos(angle) - 1).
func vonMisesKernel(b *graph.Builder, angle, kappa graph.Real) graph.Real {
	return b.Mul(b.Scale(-2, kappa), b.Square(special.Sin(b, b.Scale(0.5, angle))))
}

func vonMisesConstant(b *graph.Builder, kappa graph.Real) graph.Real {
	return b.Shift(special.LogScaledBesselI(b, zero, kappa), 2*special.HalfLog2Pi)
}

// vonMisesArc is the log integral of the kernel's exponential from -π to y, given y, mu and kappa.
// It splits the arc where the kernel turns, and covers each piece from its high end until it is spent.
var vonMisesArc = special.Adaptive("von_mises_arc", func(b *graph.Builder, args []graph.Real) graph.Real {
	kappa, total := args[2], logOfZero
	from, to := b.Sub(graph.Const(-math.Pi), args[1]), b.Sub(args[0], args[1])
	firstTurn := math.Floor(valueOf(b, from) / math.Pi)
	for piece := range 3 {
		turn := firstTurn + float64(piece)
		left, right := from, b.Min(graph.Const((turn+1)*math.Pi), to)
		if piece > 0 {
			left = graph.Const(turn * math.Pi)
		}
		if valueOf(b, right) == valueOf(b, to) {
			right = to
		}
		length := b.Sub(right, left)
		if valueOf(b, length) <= 0 {
			continue
		}
		start, direction := left, 1.0
		if math.Mod(turn, 2) != 0 {
			start, direction = right, -1
		}
		near := math.Abs(math.Sin(valueOf(b, start) / 2))
		if far := math.Sqrt(near*near + 20/valueOf(b, kappa)); far < 1 {
			length = b.Min(length, graph.Const(2*(math.Asin(far)-math.Asin(near))))
		}
		mean := logMean(b, steepestRule, func(node float64) graph.Real {
			return vonMisesKernel(b, b.Add(start, b.Scale(direction*node, length)), kappa)
		})
		total = b.LogAddExp(total, b.Add(mean, b.Log(length)))
	}
	return total
})
