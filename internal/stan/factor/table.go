package factor

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/chainmill/chainmill/pkg/engine/random"
)

// table is a distribution that is uniform between knots, and close to a density of one variable.
type table struct {
	knots      []knot
	cumulative []float64 // of the cells' masses, up to 1
	logTotal   float64
}

// knot is a point x, its place u on a scale that has no ends, and the log density there.
type knot struct{ u, x, log float64 }

const (
	// The first knots reach to within exp(-reach) of a bound, and out to exp(reach) where there is none.
	reach, firstStep = 70, 0.25
	mostKnots        = 1 << 13
	// negligible is the share of the mass that the last cell on either side may have.
	negligible = 1e-7
)

// tabulate returns nil if the density's mass does not lie within reach, and then whether it has no end.
func tabulate(logDensity func(x float64) float64, low, high float64) (_ *table, endless bool) {
	at := func(u float64) knot {
		x := stretch(u, low, high)
		return knot{u, x, logDensity(x)}
	}
	t := new(table)
	for u := -float64(reach); u <= reach; u += firstStep {
		if k := at(u); low < k.x && k.x < high && (t.knots == nil || k.x > t.knots[len(t.knots)-1].x) {
			t.knots = append(t.knots, k)
		}
	}
	if len(t.knots) < 3 {
		return nil, false
	}
	// On this scale a tail's mass is its density times the distance from the end, or from 0.
	stays := func(outer, inner knot) bool {
		slope := outer.log - inner.log + math.Log(math.Abs(outer.x/inner.x))
		return math.Abs(outer.u) == reach && math.Abs(math.Log(math.Abs(outer.x))) > reach/2 && slope > -1e-9
	}
	if last := len(t.knots) - 1; stays(t.knots[0], t.knots[1]) || stays(t.knots[last], t.knots[last-1]) {
		return nil, true
	}
	for t.refine(at) {
	}
	cells := len(t.cumulative)
	if !(t.cumulative[0] < negligible && 1-t.cumulative[cells-2] < negligible) {
		return nil, false
	}
	return t, false
}

func stretch(u, low, high float64) float64 {
	switch noLow, noHigh := math.IsInf(low, -1), math.IsInf(high, 1); {
	case noLow && noHigh:
		return math.Sinh(u)
	case noHigh:
		return low + math.Exp(u)
	case noLow:
		return high - math.Exp(-u)
	}
	return low + (high-low)/(1+math.Exp(-u))
}

func (t *table) logHeight(cell int) float64 { return max(t.knots[cell].log, t.knots[cell+1].log) }

// refine adds up the masses. It then halves the cells whose mass is uncertain, and those beside a peak that
// may be higher than it seems, and reports whether there were any.
func (t *table) refine(at func(u float64) knot) bool {
	const uncertainShare, steep = 0.002, 0.1
	masses := make([]float64, len(t.knots)-1)
	for i := range masses {
		masses[i] = t.logHeight(i) + math.Log(t.knots[i+1].x-t.knots[i].x)
	}
	t.logTotal = floats.LogSumExp(masses)
	for i := range masses {
		masses[i] = math.Exp(masses[i] - t.logTotal)
	}
	t.cumulative = floats.CumSum(make([]float64, len(masses)), masses)

	isPeak := func(i int) bool {
		if i == 0 || i == len(masses) {
			return false
		}
		before, log, after := t.knots[i-1].log, t.knots[i].log, t.knots[i+1].log
		return log >= max(before, after) && log-min(before, after) > steep
	}
	finer := t.knots[:1:1]
	for i, mass := range masses {
		from, to := t.knots[i], t.knots[i+1]
		if -mass*math.Expm1(-math.Abs(to.log-from.log)) > uncertainShare || isPeak(i) || isPeak(i+1) {
			if middle := at((from.u + to.u) / 2); from.x < middle.x && middle.x < to.x {
				finer = append(finer, middle)
			}
		}
		finer = append(finer, to)
	}
	if len(finer) == len(t.knots) || len(finer) > mostKnots {
		return false
	}
	t.knots = finer
	return true
}

func (t *table) draw(r *random.Rand, _ []float64) float64 {
	cell, _ := slices.BinarySearch(t.cumulative[:len(t.cumulative)-1], r.Float64())
	from, to := t.knots[cell].x, t.knots[cell+1].x
	return from + (to-from)*r.Float64()
}

func (t *table) logDensity(args, _ []float64) float64 {
	cell := sort.Search(len(t.knots), func(i int) bool { return t.knots[i].x > args[0] }) - 1
	if cell < 0 || cell == len(t.knots)-1 {
		return math.Inf(-1)
	}
	return t.logHeight(cell) - t.logTotal
}
