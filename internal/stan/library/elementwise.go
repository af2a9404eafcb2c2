package library

import (
	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// The signatures of functions that apply to each element.
const (
	anyReals    = " for T = real|vector|row_vector|matrix"
	eachReal    = "(array[...] T) => array[...] T" + anyReals
	eachInt     = "(array[...] int) => array[...] int"
	eachPair    = "(array[...] T, array[...] T) => array[...] T" + anyReals + "; (array[...] T, real) => array[...] T" + anyReals + "; (real, array[...] T) => array[...] T" + anyReals
	realAndInt  = "(array[...] T, int) => array[...] T" + anyReals + "; (real, array[...] int) => array[...] real; " + withInts
	withInts    = "(array[...] real, array[...] int) => array[...] real; (array[...] T, array[...] array[] int) => array[...] T for T = vector|row_vector; (array[...] matrix, array[...] array[,] int) => array[...] matrix"
	intAndReal  = "(int, array[...] T) => array[...] T" + anyReals + "; (array[...] int, real) => array[...] real; " + afterInts
	afterInts   = "(array[...] int, array[...] real) => array[...] real; (array[...] array[] int, array[...] T) => array[...] T for T = vector|row_vector; (array[...] array[,] int, array[...] matrix) => array[...] matrix"
	eachIntPair = "(array[...] int, array[...] int) => array[...] int; (array[...] int, int) => array[...] int; (int, array[...] int) => array[...] int"
)

// unary registers a function of one scalar, applied to each element of a container.
func (g group) unary(names, signatures string, f func(b *graph.Builder, x graph.Real) graph.Real) {
	g.add(names, ruleOf(signatures, Overload{
		Unary:  f,
		Scalar: func(b *graph.Builder, x []graph.Real) graph.Real { return f(b, x[0]) },
		body:   func(e *Env, a []value.Value) value.Value { return e.each(a[0], f) },
	}))
}

// binary registers a function of two scalars, applied to each element of containers.
func (g group) binary(names, signatures string, f func(b *graph.Builder, x, y graph.Real) graph.Real) {
	scalar := func(b *graph.Builder, x []graph.Real) graph.Real { return f(b, x[0], x[1]) }
	g.add(names, ruleOf(signatures, Overload{Binary: f, Scalar: scalar, body: broadcast(scalar)}))
}

// each applies f to every element of v.
func (e *Env) each(v value.Value, f func(b *graph.Builder, x graph.Real) graph.Real) value.Value {
	out := e.Arena.Like(v)
	for i, x := range v.Data {
		out.Data[i] = f(e.Builder, x)
	}
	return out
}

// pairwise applies f to the corresponding elements of xs and ys.
func (e *Env) pairwise(xs, ys []graph.Real, f func(b *graph.Builder, x, y graph.Real) graph.Real) []graph.Real {
	out := e.Arena.Reals(len(xs))
	for i, x := range xs {
		out[i] = f(e.Builder, x, ys[i])
	}
	return out
}

// broadcast applies f to each element of the containers among the arguments, which must have one
// shape, repeating the scalars.
func broadcast(f scalarBody) body {
	return func(e *Env, a []value.Value) value.Value {
		shape := value.Value{Kind: value.Real}
		for _, v := range a {
			switch {
			case v.IsScalar():
			case shape.IsScalar():
				shape = v
			default:
				sameShape(shape, v)
			}
		}
		shape.Data = e.Arena.Reals(value.Count(shape.Dims))
		e.mapElements(shape.Data, f, a)
		return shape
	}
}

// mapElements sets out[i] to f of element i of each container and of each scalar.
func (e *Env) mapElements(out []graph.Real, f scalarBody, a []value.Value) {
	x := e.Arena.Reals(len(a))
	for i := range out {
		for j := range a {
			if v := &a[j]; len(v.Dims) == 0 {
				x[j] = v.Data[0]
			} else {
				x[j] = v.Data[i]
			}
		}
		out[i] = f(e.Builder, x)
	}
}
