package constraint

import (
	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// tolerance is how far, as in Stan, a sum, norm or symmetry may be off.
const tolerance = 1e-8

// Structure is a constraint on a whole vector or matrix y, which is stored row by row; a vector
// has one column. The free numbers x are in Stan's order. The arena lends scratch space.
type Structure struct {
	// Flat is set if the constrained values have no volume in the space of their elements.
	Flat bool

	size      func(rows, cols int) int
	constrain func(w work, x, y []graph.Real) (logJacobian graph.Real)
	free      func(w work, y, x []graph.Real)
	check     func(w work, y []graph.Real)
}

// work is what one use of a Structure has at hand.
type work struct {
	*graph.Builder
	arena      *value.Arena
	rows, cols int
	name       string
}

// Of returns the structure that a type name stands for, which is not syntax.Unstructured.
func Of(s syntax.Structure) *Structure { return structures[s] }

var structures = map[syntax.Structure]*Structure{
	syntax.Ordered:                ordered(false),
	syntax.PositiveOrdered:        ordered(true),
	syntax.Simplex:                stochastic(false),
	syntax.UnitVector:             unitVector,
	syntax.SumToZeroVector:        sumToZeroVector,
	syntax.SumToZeroMatrix:        sumToZeroMatrix,
	syntax.RowStochasticMatrix:    stochastic(true),
	syntax.ColumnStochasticMatrix: stochastic(false),
	syntax.CorrMatrix:             corrMatrix,
	syntax.CovMatrix:              covMatrix,
	syntax.CholeskyFactorCorr:     choleskyCorr,
	syntax.CholeskyFactorCov:      choleskyCov,
}

// FreeSize is the number of free numbers. It panics with a *graph.DomainError if nothing of these
// sizes can meet the constraint.
func (s *Structure) FreeSize(rows, cols int) int { return s.size(rows, cols) }

// Constrain sets y from x and returns the log Jacobian.
func (s *Structure) Constrain(b *graph.Builder, arena *value.Arena, x, y []graph.Real, rows, cols int) graph.Real {
	defer arena.Release(arena.Mark())
	return s.constrain(work{b, arena, rows, cols, "the value"}, x, y)
}

// Free checks y and sets x from it.
func (s *Structure) Free(b *graph.Builder, arena *value.Arena, y, x []graph.Real, rows, cols int) {
	s.Check(b, arena, "the value", y, rows, cols)
	defer arena.Release(arena.Mark())
	s.free(work{b, arena, rows, cols, "the value"}, y, x)
}

// Check requires y, which messages call by name, to meet the constraint.
func (s *Structure) Check(b *graph.Builder, arena *value.Arena, name string, y []graph.Real, rows, cols int) {
	s.size(rows, cols)
	defer arena.Release(arena.Mark())
	s.check(work{b, arena, rows, cols, name}, y)
}

// near requires x, which is some property of the value, to be within the tolerance of want.
func (w work) near(x graph.Real, want float64, what string) {
	if !within(w.Builder, x, graph.Const(want-tolerance), graph.Const(want+tolerance)) {
		graph.Failf("%s: %s is %v, but must be %v", w.name, what, now(w.Builder, x), want)
	}
}

// withEnd returns y, which lies exp(logDistance) above a bound, with that stated if it matters.
func (w work) withEnd(y, bound, logDistance graph.Real) graph.Real {
	if !w.MayRoundTo(y, bound) {
		return y
	}
	return w.SetEnds(y, graph.End{At: bound, Scale: 1, Log: logDistance})
}

// line copies n elements of xs that lie stride apart.
func (w work) line(xs []graph.Real, n, stride int) []graph.Real {
	out := w.arena.Reals(n)
	for i := range out {
		out[i] = xs[i*stride]
	}
	return out
}

// spread is the inverse of line.
func spread(dst, xs []graph.Real, stride int) {
	for i, x := range xs {
		dst[i*stride] = x
	}
}

func nonEmpty(n int, what string) int {
	if n == 0 {
		graph.Failf("%s must have at least one element", what)
	}
	return n
}
