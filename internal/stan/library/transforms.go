package library

import (
	"strings"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/constraint"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
)

const transforms = group("Constraint transforms")

func init() {
	oneSided("lower_bound", constraint.Lower, constraint.FreeLower)
	oneSided("upper_bound", constraint.Upper, constraint.FreeUpper)
	twoSided("lower_upper_bound", constraint.Bounded, constraint.FreeBounded)
	twoSided("offset_multiplier", constraint.Affine, constraint.FreeAffine)

	for name, s := range map[string]reshaping{
		"ordered":              {Structure: syntax.Ordered, kind: value.Vector},
		"positive_ordered":     {Structure: syntax.PositiveOrdered, kind: value.Vector},
		"unit_vector":          {Structure: syntax.UnitVector, kind: value.Vector},
		"simplex":              {Structure: syntax.Simplex, kind: value.Vector, moreRows: 1},
		"sum_to_zero":          {Structure: syntax.SumToZeroVector, kind: value.Vector, moreRows: 1},
		"stochastic_column":    {Structure: syntax.ColumnStochasticMatrix, kind: value.Matrix, moreRows: 1},
		"stochastic_row":       {Structure: syntax.RowStochasticMatrix, kind: value.Matrix, moreCols: 1},
		"corr_matrix":          {Structure: syntax.CorrMatrix, kind: value.Matrix, sizes: 1},
		"cov_matrix":           {Structure: syntax.CovMatrix, kind: value.Matrix, sizes: 1},
		"cholesky_factor_corr": {Structure: syntax.CholeskyFactorCorr, kind: value.Matrix, sizes: 1},
		"cholesky_factor_cov":  {Structure: syntax.CholeskyFactorCov, kind: value.Matrix, sizes: 2},
	} {
		s.register(name)
	}
	reshaping{Structure: syntax.SumToZeroMatrix, kind: value.Matrix, moreRows: 1, moreCols: 1}.register("sum_to_zero")
}

func oneSided(name string, constrain func(b *graph.Builder, x, bound graph.Real) (y, logJacobian graph.Real),
	free func(b *graph.Builder, y, bound graph.Real) graph.Real,
) {
	elementwiseTransform(name, 1,
		func(b *graph.Builder, x []graph.Real) (graph.Real, graph.Real) { return constrain(b, x[0], x[1]) },
		func(b *graph.Builder, y []graph.Real) graph.Real { return free(b, y[0], y[1]) })
}

func twoSided(name string, constrain func(b *graph.Builder, x, p, q graph.Real) (y, logJacobian graph.Real),
	free func(b *graph.Builder, y, p, q graph.Real) graph.Real,
) {
	elementwiseTransform(name, 2,
		func(b *graph.Builder, x []graph.Real) (graph.Real, graph.Real) { return constrain(b, x[0], x[1], x[2]) },
		func(b *graph.Builder, y []graph.Real) graph.Real { return free(b, y[0], y[1], y[2]) })
}

func elementwiseTransform(name string, bounds int, constrain func(*graph.Builder, []graph.Real) (y, logJacobian graph.Real), free scalarBody) {
	signature := "(array[...] T" + strings.Repeat(", real|array[...] T", bounds) + ") => array[...] T" + anyReals
	transforms.scalar(name+"_unconstrain", signature, free)
	transforms.scalar(name+"_constrain", signature, func(b *graph.Builder, x []graph.Real) graph.Real {
		y, _ := constrain(b, x)
		return y
	})
	transforms.def(name+"_jacobian", signature, func(e *Env, a []value.Value) value.Value {
		return broadcast(func(b *graph.Builder, x []graph.Real) graph.Real {
			y, logJacobian := constrain(b, x)
			e.AddJacobian(logJacobian)
			return y
		})(e, a)
	})
}

// reshaping says how the free and the constrained forms of a structure differ in shape. Either the
// free form is a vector, and further arguments give the sizes; or it is of the same kind, less some
// rows and columns.
type reshaping struct {
	syntax.Structure
	kind               value.Kind
	sizes              int
	moreRows, moreCols int
}

func (s reshaping) register(name string) {
	free, constrained := "array[...] "+s.freeKind().String(), "array[...] "+s.kind.String()
	signature := "(" + free + strings.Repeat(", int", s.sizes) + ") => " + constrained
	transforms.def(name+"_constrain", signature, func(e *Env, a []value.Value) value.Value {
		return s.constrain(e, a, func(graph.Real) {})
	})
	transforms.def(name+"_jacobian", signature, func(e *Env, a []value.Value) value.Value { return s.constrain(e, a, e.AddJacobian) })
	transforms.def(name+"_unconstrain", "("+constrained+") => "+free, s.free)
}

func (s reshaping) freeKind() value.Kind {
	if s.sizes > 0 {
		return value.Vector
	}
	return s.kind
}

func (s reshaping) constrain(e *Env, a []value.Value, add func(graph.Real)) value.Value {
	x, structure := a[0], constraint.Of(s.Structure)
	rows, cols := x.Rows()+s.moreRows, x.Cols()+s.moreCols
	if s.sizes > 0 {
		rows, cols = e.size(a[1]), e.size(a[s.sizes])
	}
	y := e.arrayLike(x, s.kind, rows, cols)
	sameSize("the number of free values", x.Rows()*x.Cols(), "what the constrained size needs", structure.FreeSize(rows, cols))
	eachOfArrays(x, y, func(x, y value.Value) {
		add(structure.Constrain(e.Builder, e.Arena, e.columnMajor(x), y.Data, rows, cols))
	})
	return y
}

func (s reshaping) free(e *Env, a []value.Value) value.Value {
	y, structure := a[0], constraint.Of(s.Structure)
	if s.sizes == 1 {
		sameSize("the rows", y.Rows(), "the columns", y.Cols())
	}
	rows, cols := structure.FreeSize(y.Rows(), y.Cols()), 1
	if s.sizes == 0 {
		rows, cols = max(0, y.Rows()-s.moreRows), max(0, y.Cols()-s.moreCols)
	}
	x := e.arrayLike(y, s.freeKind(), rows, cols)
	eachOfArrays(x, y, func(x, y value.Value) {
		structure.Free(e.Builder, e.Arena, y.Data, x.Data, y.Rows(), y.Cols())
		copy(x.Data, e.transpose(e.shaped(x.Data, cols, rows)).Data)
	})
	return x
}

// arrayLike gives an array with v's array dimensions, of vectors or matrices of this size.
func (e *Env) arrayLike(v value.Value, kind value.Kind, rows, cols int) value.Value {
	dims := append(append(e.Arena.Ints(v.Depth() + 2)[:0], v.Dims[:v.Depth()]...), rows, cols)
	return e.Arena.New(kind, dims[:v.Depth()+kind.Rank()]...)
}

// eachOfArrays visits the corresponding vectors or matrices of two arrays of the same dimensions.
func eachOfArrays(x, y value.Value, visit func(x, y value.Value)) {
	if x.Depth() == 0 {
		visit(x, y)
		return
	}
	for i := range x.Dims[0] {
		eachOfArrays(x.At(i), y.At(i), visit)
	}
}
