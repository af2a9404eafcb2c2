package dist

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/special"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// LogCDF is Stan's _lcdf: the log probability of y or less.
func (f *Family) LogCDF(b *graph.Builder, y graph.Real, p Args) graph.Real {
	f.checkTail(b, y, p, f.functions.cdf)
	return f.maskedTail(b, y, p, false)
}

// LogCCDF is Stan's _lccdf: the log probability of more than y.
func (f *Family) LogCCDF(b *graph.Builder, y graph.Real, p Args) graph.Real {
	f.checkTail(b, y, p, f.functions.ccdf)
	return f.maskedTail(b, y, p, true)
}

// checkTail follows Stan, whose tails take any integer but refuse a real outside the support.
func (f *Family) checkTail(b *graph.Builder, y graph.Real, p Args, function string) {
	f.check(b, p, function)
	if f.Discrete {
		return
	}
	closed := f.support
	closed.open = false
	b.Require(y, closed.domain(), function, variable)
	if f.bounds != nil && !f.zeroOutside {
		f.requireInside(b, y, p, function)
	}
}

func (f *Family) maskedTail(b *graph.Builder, y graph.Real, p Args, upper bool) graph.Real {
	low, high := f.Support(b, p)
	before, after := b.LessEq(y, low), b.LessEq(high, y)
	if f.Discrete || f.slopesAtLow && upper && (varies(y) || varies(low)) {
		before = b.Less(y, low)
	}
	return special.Choose(b, b.Add(before, after),
		func() graph.Real { return b.Select(b.Equal(before, graph.Bool(upper)), zero, logOfZero) },
		func() graph.Real { return f.tail(b, y, p, upper) })
}

func varies(x graph.Real) bool {
	_, known := x.Const()
	return !known
}

// LogMass returns the log probability of a value from low to high, both included: what truncation
// divides by. The ends may be infinite or outside the support, and both may lie far in one tail.
func (f *Family) LogMass(b *graph.Builder, low, high graph.Real, p Args) graph.Real {
	f.check(b, p, f.Name)
	if f.Discrete {
		low, high = b.Shift(b.Neg(b.Floor(b.Neg(low))), -1), b.Floor(high)
	}
	switch {
	case low == logOfZero:
		return f.maskedTail(b, high, p, false)
	case high == infinity:
		return f.maskedTail(b, low, p, true)
	}
	below := f.maskedTail(b, low, p, false)
	return special.Choose(b, b.Less(below, graph.Const(-math.Ln2)),
		func() graph.Real { return special.LogDiffExp(b, f.maskedTail(b, high, p, false), below) },
		func() graph.Real {
			return special.LogDiffExp(b, f.maskedTail(b, low, p, true), f.maskedTail(b, high, p, true))
		})
}

// SampleBetween returns a draw from the family truncated to the values from low to high, or NaN if
// the parameters are not valid or those values have no mass.
func (f *Family) SampleBetween(r *random.Rand, low, high float64, p Values) float64 {
	for range 32 { // far cheaper than inversion, wherever it succeeds
		if y := f.Sample(r, p); math.IsNaN(y) || low <= y && y <= high {
			return y
		}
	}
	return f.invertBetween(new(graph.Builder), r.Float64(), low, high, p.args())
}

// invertBetween returns the quantile u of the truncated family, by bisection in its smaller tail.
func (f *Family) invertBetween(b *graph.Builder, u, low, high float64, p Args) float64 {
	if f.Discrete {
		low, high = math.Ceil(low)-1, math.Floor(high)
	}
	upper := valueOf(b, f.maskedTail(b, graph.Const(low), p, false)) > -math.Ln2
	tail := func(y float64) float64 {
		if f.Discrete {
			y = math.Floor(y)
		}
		return valueOf(b, f.maskedTail(b, graph.Const(y), p, upper))
	}
	first, last := tail(low), tail(high)
	if first == last || !(low < high) {
		return math.NaN()
	}
	target := valueOf(b, b.LogAddExp(graph.Const(first+math.Log1p(-u)), graph.Const(last+math.Log(u))))
	// Halving the count of floats between the ends takes 64 steps at most, however far apart they are.
	from, to := rank(low), rank(high)
	for to-from > 1 {
		if middle := from + (to-from)/2; tail(unrank(middle)) < target != upper {
			from = middle
		} else {
			to = middle
		}
	}
	return unrank(to)
}

// rank numbers the floats in increasing order.
func rank(x float64) uint64 {
	if math.Signbit(x) {
		return 1<<63 - math.Float64bits(-x)
	}
	return 1<<63 + math.Float64bits(x)
}

func unrank(n uint64) float64 {
	if n < 1<<63 {
		return -math.Float64frombits(1<<63 - n)
	}
	return math.Float64frombits(n - 1<<63)
}

// mirrored returns -z for the upper tail, which a symmetric distribution takes from its lower.
func mirrored(b *graph.Builder, z graph.Real, upper bool) graph.Real {
	if upper {
		return b.Neg(z)
	}
	return z
}

// complemented returns a log probability, or if asked that of the other outcome.
func complemented(b *graph.Builder, logP graph.Real, other bool) graph.Real {
	if other {
		return special.Log1mExp(b, logP)
	}
	return logP
}

// hazardTail returns a tail of a distribution whose upper tail is exp(-exp(logHazard)).
func hazardTail(b *graph.Builder, logHazard graph.Real, upper bool) graph.Real {
	logSurvival := b.Neg(b.Exp(logHazard))
	if upper {
		return logSurvival
	}
	return b.Select(b.Less(logHazard, graph.Const(-40)), logHazard, special.Log1mExp(b, logSurvival))
}
