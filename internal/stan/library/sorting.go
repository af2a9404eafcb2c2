package library

import (
	"cmp"
	"errors"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

func init() {
	const g = group("Sorting")
	const sequence = "array[] int|array[] real|vector|row_vector"

	sortBy := func(s sorting) body {
		return func(e *Env, a []value.Value) value.Value { return e.vector(e.sorted(s, a[0].Data)) }
	}
	g.def("sort_asc", "(T) => T"+anySequence, sortBy(sorting{}))
	g.def("sort_desc", "(T) => T"+anySequence, sortBy(sorting{descending: true}))
	g.def("sort_indices_asc", "("+sequence+") => array[] int", sortBy(sorting{indices: true}))
	g.def("sort_indices_desc", "("+sequence+") => array[] int", sortBy(sorting{descending: true, indices: true}))

	g.def("rank", "("+sequence+", int) => int", func(e *Env, a []value.Value) value.Value {
		xs := a[0].Data
		x := xs[e.index(a[1].Data[0], len(xs), "the index")]
		return e.real(e.sum(len(xs), func(i int) graph.Real { return e.Less(xs[i], x) }))
	})
	g.def("quantile", "(array[] real|vector|row_vector, T) => T for T = real|array[] real", quantile)
}

// quantile interpolates between order statistics, as type 7 of Hyndman and Fan (1996).
func quantile(e *Env, a []value.Value) value.Value {
	nonEmpty(a[0], "the sample")
	e.require(graph.Probability, "the probability", a[1].Data...)
	xs, out := e.sorted(sorting{}, a[0].Data), e.Arena.Like(a[1])
	for i, p := range a[1].Data {
		position := e.Scale(float64(len(xs)-1), p)
		below := e.integer(position)
		out.Data[i] = xs[below]
		if h := e.Shift(position, -float64(below)); e.number(h) > 0 {
			out.Data[i] = e.Add(e.Mul(e.Sub(one, h), xs[below]), e.Mul(h, xs[below+1]))
		}
	}
	return out
}

func (e *Env) sorted(s sorting, xs []graph.Real) []graph.Real {
	out := e.Arena.Reals(len(xs))
	e.Apply(s, out, xs)
	if s.indices {
		for i, x := range out {
			out[i] = e.Detach(x)
		}
	}
	return out
}

// sorting is the Operation that gives sorted values, or their indices from 1. Ties keep their order.
type sorting struct{ descending, indices bool }

func (s sorting) Instance(env *graph.Env) graph.Instance { return &sorter{sorting: s, env: env} }

type sorter struct {
	sorting
	env   *graph.Env
	order []int
}

var errSortingNaN = errors.New("a value to be sorted is not a number")

func (s *sorter) Forward(out, in []float64) error {
	s.order = s.order[:0]
	for i, x := range in {
		if !s.indices && !graph.NotNaN.Contains(x) {
			return errSortingNaN
		}
		s.order = append(s.order, i)
	}
	s.sort(s.order, func(i, j int) int {
		c := cmp.Compare(in[i], in[j])
		if s.descending {
			c = -c
		}
		return cmp.Or(c, i-j)
	})
	for i, from := range s.order {
		out[i] = in[from]
		if s.indices {
			out[i] = float64(from + 1)
		}
	}
	return nil
}

// sort splits a long list as quicksort does, until the pieces are short enough to sort between polls.
// No two indices compare equal, so the random pivots do not show in the result.
func (s *sorter) sort(order []int, compare func(i, j int) int) {
	const piece, comparison = 1 << 17, 64 // which takes as long as so many multiplications
	if len(order) > piece && slices.IsSortedFunc(order, compare) {
		return
	}
	for len(order) > piece {
		pivot, front := order[rand.N(len(order))], 0
		for i, index := range order {
			if i%piece == 0 && s.env.Interrupted(piece*comparison) {
				return
			}
			if compare(index, pivot) < 0 {
				order[i], order[front] = order[front], index
				front++
			}
		}
		s.sort(order[:front], compare)
		order = order[front:]
	}
	if !s.env.Interrupted(len(order) * bits.Len(uint(len(order))) * comparison) {
		slices.SortFunc(order, compare)
	}
}

func (s *sorter) Backward(inAdjoint, outAdjoint, _, _ []float64) {
	if s.indices {
		return
	}
	for i, from := range s.order {
		inAdjoint[from] = outAdjoint[i]
	}
}
