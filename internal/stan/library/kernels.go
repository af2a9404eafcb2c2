package library

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/special"
	"github.com/chainmill/chainmill/internal/stan/value"
)

const (
	kernels  = group("Gaussian-process kernels")
	anyPoint = " for T = real|vector"
)

func init() {
	stationary("gp_exp_quad_cov", false, func(b *graph.Builder, r2 graph.Real) graph.Real { return b.Exp(b.Scale(-0.5, r2)) })
	stationary("gp_exponential_cov", true, func(b *graph.Builder, r graph.Real) graph.Real { return b.Exp(b.Neg(r)) })
	stationary("gp_matern32_cov", true, func(b *graph.Builder, r graph.Real) graph.Real {
		s := b.Scale(math.Sqrt(3), r)
		return b.Mul(b.Shift(s, 1), b.Exp(b.Neg(s)))
	})
	stationary("gp_matern52_cov", true, func(b *graph.Builder, r graph.Real) graph.Real {
		s := b.Scale(math.Sqrt(5), r)
		return b.Mul(b.Shift(b.Mul(s, b.Shift(b.Scale(1.0/3, s), 1)), 1), b.Exp(b.Neg(s)))
	})

	kernels.def("gp_dot_prod_cov", withPoints("real", anyPoint), func(e *Env, a []value.Value) value.Value {
		sigma := a[len(a)-1].Data[0]
		e.require(graph.NonNegativeFinite, "the magnitude", sigma)
		variance := e.Square(sigma)
		return e.covariances(a[:len(a)-1], func(x, y []graph.Real) graph.Real { return e.Add(variance, e.Dot(x, y)) })
	})
	kernels.def("gp_periodic_cov", withPoints("real, real, real", anyPoint), func(e *Env, a []value.Value) value.Value {
		points, p := a[:len(a)-3], a[len(a)-3:]
		variance, scale, period := e.kernelVariance(p[0], p[1]), p[1].Data[0], p[2].Data[0]
		e.require(graph.Positive, "the period", period)
		frequency, decay := e.Div(graph.Const(math.Pi), period), e.Div(graph.Int(-2), e.Square(scale))
		return e.covariances(points, func(x, y []graph.Real) graph.Real {
			sine := special.Sin(e.Builder, e.Mul(e.root(e.squaredDistance(x, y)), frequency))
			return e.Mul(variance, e.Exp(e.Mul(decay, e.Square(sine))))
		})
	})
}

// withPoints gives the signatures that take one or two arrays of points before the parameters.
func withPoints(parameters, kinds string) string {
	rest := parameters + ") => matrix" + kinds
	return "(array[] T, " + rest + "; (array[] T, array[] T, " + rest
}

// stationary registers a kernel whose correlation is a function of the distance in length scales,
// if rooted, and else of its square.
func stationary(name string, rooted bool, correlation func(b *graph.Builder, r graph.Real) graph.Real) {
	signatures := withPoints("real, real", anyPoint) + "; " + withPoints("real, array[] real", " for T = vector")
	kernels.def(name, signatures, func(e *Env, a []value.Value) value.Value {
		points, scales := a[:len(a)-2], a[len(a)-1]
		variance := e.kernelVariance(a[len(a)-2], scales)
		measure := func(r2 graph.Real) graph.Real {
			if rooted {
				return e.root(r2)
			}
			return r2
		}
		weights := e.list(len(scales.Data), func(i int) graph.Real { return e.Div(one, e.Square(scales.Data[i])) })
		// Either way, what depends on the points alone comes first, as they are usually data.
		if scales.IsScalar() {
			unit := measure(weights[0])
			return e.covariances(points, func(x, y []graph.Real) graph.Real {
				return e.Mul(variance, correlation(e.Builder, e.Mul(measure(e.squaredDistance(x, y)), unit)))
			})
		}
		return e.covariances(points, func(x, y []graph.Real) graph.Real {
			defer e.Arena.Release(e.Arena.Mark())
			sameSize("the length of a point", len(x), "the number of length scales", len(weights))
			squares := e.list(len(x), func(i int) graph.Real { return e.Square(e.Sub(x[i], y[i])) })
			return e.Mul(variance, correlation(e.Builder, measure(e.Dot(squares, weights))))
		})
	})
}

// kernelVariance checks a magnitude and length scales, and squares the first.
func (e *Env) kernelVariance(magnitude, scales value.Value) graph.Real {
	e.require(graph.Positive, "the magnitude", magnitude.Data[0])
	e.require(graph.Positive, "the length scale", scales.Data...)
	return e.Square(magnitude.Data[0])
}

// covariances applies k to each pair from one array of points, or from two.
func (e *Env) covariances(points []value.Value, k func(x, y []graph.Real) graph.Real) value.Value {
	asRows := func(v value.Value) value.Value {
		e.require(graph.NotNaN, "a coordinate", v.Data...)
		return e.shaped(v.Data, v.Dims[0], value.Count(v.Dims[1:]))
	}
	xs, ys := asRows(points[0]), asRows(points[len(points)-1])
	pair := func(i, j int) graph.Real {
		e.spend(1 + xs.Dims[1])
		sameSize("the length of the first points", xs.Dims[1], "that of the second", ys.Dims[1])
		return k(row(xs, i), row(ys, j))
	}
	if len(points) == 1 {
		return e.symmetric(xs.Rows(), pair)
	}
	return e.matrix(xs.Rows(), ys.Rows(), pair)
}
