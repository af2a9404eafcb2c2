package library

import (
	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/special"
	"github.com/chainmill/chainmill/internal/stan/dist"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// link is the symmetric noise that an ordinal model adds to its location before cutting.
type link struct {
	logCDF func(b *graph.Builder, x graph.Real) graph.Real
	// logMass is the log probability that the location plus noise lies between two cutpoints.
	logMass func(b *graph.Builder, location, low, high graph.Real) graph.Real
	draw    func(e *Env) graph.Real
}

var (
	logistic = link{
		logCDF: special.LogInvLogit,
		logMass: func(b *graph.Builder, location, low, high graph.Real) graph.Real {
			// The last term is the same for all observations of a category, and is computed once.
			tails := b.Add(b.Log1pExp(b.Sub(low, location)), b.Log1pExp(b.Sub(location, high)))
			return b.Sub(special.Log1mExp(b, b.Unrounded(b.Sub(low, high))), tails)
		},
		draw: func(e *Env) graph.Real { return logit(e.Builder, e.Call(uniformDraw)) },
	}
	probit = link{
		logCDF: special.LogPhi,
		logMass: func(b *graph.Builder, location, low, high graph.Real) graph.Real {
			width, from := b.Sub(high, low), b.Sub(low, location)
			return b.Cancelling(b.Div(one, width), func() graph.Real {
				return stdNormal.LogMass(b, from, b.Sub(high, location), dist.Args{})
			}, func() graph.Real { // the midpoint rule
				return b.Add(b.Log(width), stdNormal.LogDensity(b, b.MulAdd(graph.Const(0.5), width, from), dist.Args{}))
			})
		},
		draw: (*Env).drawNormal,
	}
)

func init() {
	for name, l := range map[string]link{"ordered_logistic": logistic, "ordered_probit": probit} {
		categoricals.density(name+"_lpmf", "(ints, real|vector, vector|array[] vector)", func(e *Env, a []value.Value) graph.Real {
			return l.density(e, a[0], a[1], a[2])
		})
		categoricals.def(name+"_rng", "(real, vector) => int", func(e *Env, a []value.Value) value.Value {
			e.require(graph.Finite, "the location", a[0].Data[0])
			e.requireCutpoints(a[1].Data)
			return e.real(e.interval(e.Add(a[0].Data[0], l.draw(e)), a[1].Data))
		})
	}
	glms.density("ordered_logistic_glm_lpmf", "(ints, matrix|row_vector, vector, vector)", func(e *Env, a []value.Value) graph.Real {
		return logistic.density(e, a[0], e.product(a[1], a[2]), a[3])
	})
}

func (l link) density(e *Env, y, locations, cutpoints value.Value) graph.Real {
	n, cuts := commonLength(y, locations), e.asRows(cutpoints)
	if cutpoints.Depth() > 0 {
		if y.IsScalar() && locations.IsScalar() {
			n = cuts.Rows()
		}
		sameSize("the number of outcomes", n, "the number of vectors of cutpoints", cuts.Rows())
	}
	for i := range cuts.Rows() {
		e.requireCutpoints(row(cuts, i))
	}
	e.require(graph.Finite, "the location", locations.Data...)
	e.require(between(1, float64(cuts.Cols()+1)), "the category", y.Data...)
	return e.sum(n, func(i int) graph.Real {
		c, location := recycledRow(cuts, i), element(locations, i)
		switch k := e.integer(element(y, i)) - 1; {
		case len(c) == 0:
			return zero
		case k == 0:
			return l.logCDF(e.Builder, e.Sub(c[0], location))
		case k == len(c):
			return l.logCDF(e.Builder, e.Sub(location, c[k-1]))
		default:
			return l.logMass(e.Builder, location, c[k-1], c[k])
		}
	})
}

func (e *Env) requireCutpoints(c []graph.Real) {
	e.require(graph.Finite, "a cutpoint", c...)
	e.requireStructure(syntax.Ordered, "the cutpoints", c, len(c), 1)
}
