package library

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/special"
	"github.com/chainmill/chainmill/internal/stan/value"
)

func init() {
	const g = specialFunctions
	const general = "(array[] real|vector|row_vector, array[] real|vector|row_vector, real) => real"

	g.partial2("hypergeometric_1F0", "(real, real) => real", graph.NotNaN,
		graph.Domain{Low: math.Nextafter(-1, 0), High: math.Nextafter(1, 0), Text: "above -1 and below 1"},
		func(b *graph.Builder, a, z graph.Real) graph.Real { return b.Exp(b.Mul(b.Neg(a), special.Log1m(b, z))) })
	g.scalar("hypergeometric_2F1", "(real, real, real, real) => real", func(b *graph.Builder, x []graph.Real) graph.Real {
		// Pfaff's transformation takes a negative z to between 0 and 1.
		z := x[3]
		negative := b.Less(z, zero)
		series := b.Call(hypergeometric, graph.Int(2), b.Select(negative, b.Div(z, b.Shift(z, -1)), z),
			x[0], b.Select(negative, b.Sub(x[2], x[1]), x[1]), x[2])
		return b.Mul(summable(b, series), b.Select(negative, b.Exp(b.Mul(b.Neg(x[0]), special.Log1m(b, z))), one))
	})
	pFq := func(e *Env, a []value.Value) value.Value {
		args := append(e.Arena.Reals(2 + len(a[0].Data) + len(a[1].Data))[:0], graph.Int(len(a[0].Data)), a[2].Data[0])
		e.require(between(0, 32), "the number of parameters", graph.Int(cap(args)-2))
		return e.real(summable(e.Builder, e.Call(hypergeometric, append(append(args, a[0].Data...), a[1].Data...)...)))
	}
	g.def("hypergeometric_pFq", general, pFq)
	g.def("hypergeometric_3F2", general, func(e *Env, a []value.Value) value.Value {
		if len(a[0].Data) != 3 || len(a[1].Data) != 2 {
			fail("there must be 3 upper and 2 lower parameters, not %d and %d", len(a[0].Data), len(a[1].Data))
		}
		return pFq(e, a)
	})
}

func summable(b *graph.Builder, series graph.Real) graph.Real {
	if !b.Holds(b.Equal(series, series)) {
		graph.Failf("a hypergeometric series diverges, converges too slowly or loses its digits at these arguments")
	}
	return series
}

// hypergeometric sums the series of pFq, given p, z, the p upper parameters and the lower ones.
var hypergeometric = special.Adaptive("hypergeometric", func(b *graph.Builder, x []graph.Real) graph.Real {
	const maxTerms, maxCancellation = 100_000, 1e7
	size := func(x graph.Real) float64 {
		v, _ := b.Value(x)
		return math.Abs(v)
	}
	p, z, parameters := int(size(x[0])), x[1], x[2:]
	// Terms may shrink and then grow until k has passed every negative parameter.
	settled := 0.0
	for _, a := range parameters {
		v, _ := b.Value(a)
		settled = max(settled, -v)
	}
	// A series that ends at a factor of 0 goes on in its derivative, whose terms have the size reach.
	sum, term, largest, reach, ended := one, one, 1.0, 1.0, false
	for k := 0.0; k < maxTerms && graph.Finite.Contains(largest); k++ {
		previous, step := reach, b.Scale(1/(k+1), z)
		for i, a := range parameters {
			switch factor := b.Shift(a, k); {
			case i < p && size(factor) == 0 && !ended:
				term, ended = b.Mul(term, factor), true
			case i < p:
				step = b.Mul(step, factor)
			case !ended || size(factor) != 0: // a series may end just before a pole
				step = b.Div(step, factor)
			}
		}
		term, reach = b.Mul(term, step), reach*size(step)
		sum, largest = b.Add(sum, term), max(largest, size(term))
		converged := reach == 0 || k > settled && reach < 1e-18*size(sum)*(1-reach/previous)
		if converged || ended && (k > settled+1000 || reach > 1e100 || size(sum) == 0) {
			if largest > maxCancellation*size(sum) && size(sum) != 0 {
				break
			}
			return sum
		}
	}
	return graph.Const(math.NaN())
})
