package factor

import (
	"math"
	"slices"
	"strings"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/library"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// Element is a coordinate whose prior has a location, and a scale that depends on other coordinates.
type Element struct {
	Coordinate int
	// Logarithm is set if they are those of its logarithm.
	Logarithm bool

	symbol  *symbol
	element int
	// The variate of a univariate density is the coordinate times coefficient, plus the others.
	coefficient float64
	others      []summand
	// component is its place in the variate of a multivariate one, whose elements are adjacent.
	component int
}

type summand struct {
	x           graph.Real
	coefficient float64
}

// locationAndScale has the places of those among the arguments of each family that has them. The variate's is 0.
var locationAndScale = map[string][2]int{
	"normal": {1, 2}, "lognormal": {1, 2}, "cauchy": {1, 2}, "logistic": {1, 2}, "double_exponential": {1, 2},
	"gumbel": {1, 2}, "skew_normal": {1, 2}, "student_t": {2, 3},
	"multi_normal": {1, 2}, "multi_normal_cholesky": {1, 2}, "multi_student_t": {2, 3}, "multi_student_t_cholesky": {2, 3},
}

// longestVariate bounds a multivariate density that is taken apart, at a cost of its square.
const longestVariate = 200

// Hierarchy lists the elements among the coordinates that pass a test. It is empty if they depend on each other in a circle.
func (a *Analysis) Hierarchy(eligible func(coordinate int, logarithm bool) bool) (elements []Element) {
	taken := make([]bool, len(a.coordinates))
	free := func(x graph.Real, logarithm bool) (int, bool) {
		i, ok := a.coordinateOf(x)
		return i, ok && !taken[i] && eligible(i, logarithm)
	}
	for _, t := range a.terms {
		s := a.symbolOf(t.x)
		if t.role != prior || t.weight != 1 || s == nil || s.kind != builtIn || s.tail || s.truncation != nil || s.guard != one {
			continue
		}
		places, has := locationAndScale[s.distribution]
		first, end := int(t.element), int(t.element)+1
		if t.element == whole {
			first, end = 0, s.count
		}
		for k := first; has && k < end; k++ {
			if every(s.argument(places[1], k).Data, isKnown) {
				continue
			}
			for _, e := range a.elementsOf(s, k, free) {
				elements, taken[e.Coordinate] = append(elements, e), true
			}
		}
	}
	if a.circular(elements) {
		return nil
	}
	return elements
}

// elementsOf returns those of one variate: all its components, or the last coordinate of the sum that it is.
func (a *Analysis) elementsOf(s *symbol, k int, free func(graph.Real, bool) (int, bool)) (elements []Element) {
	variate := s.variate(k)
	if s.family == nil {
		for component, x := range variate {
			i, ok := free(x, false)
			if !ok || len(variate) > longestVariate {
				return nil
			}
			elements = append(elements, Element{Coordinate: i, symbol: s, element: k, component: component})
		}
		return elements
	}
	e := Element{Coordinate: -1, Logarithm: s.distribution == "lognormal", symbol: s, element: k}
	var summands []summand
	if e.Logarithm || !a.trace.Summands(variate[0], func(x graph.Real, c float64) { summands = append(summands, summand{x, c}) }) {
		summands = []summand{{variate[0], 1}}
	}
	last := -1
	for j, part := range summands {
		if i, ok := free(part.x, e.Logarithm); ok && i > e.Coordinate && part.coefficient != 0 {
			e.Coordinate, e.coefficient, last = i, part.coefficient, j
		}
	}
	if last < 0 {
		return nil
	}
	e.others = slices.Delete(summands, last, last+1)
	return []Element{e}
}

// parents is graph.Inputs.Needs for the coordinates of a hierarchy. It also returns each coordinate's element, or -1.
func (a *Analysis) parents(elements []Element) (func(dst []graph.Real, i int) []graph.Real, []int) {
	place := slices.Repeat([]int{-1}, len(a.coordinates))
	for k, e := range elements {
		place[e.Coordinate] = k
	}
	return func(dst []graph.Real, i int) []graph.Real {
		if i >= len(place) {
			return a.needs(dst, i)
		} else if place[i] < 0 {
			return dst
		}
		e := &elements[place[i]]
		if e.component > 0 {
			return append(dst, e.symbol.variate(e.element)[e.component-1])
		}
		for _, other := range e.others {
			dst = append(dst, other.x)
		}
		return e.symbol.appendArguments(dst, 1, e.element)
	}, place
}

func (a *Analysis) circular(elements []Element) (found bool) {
	defer func() {
		if r := recover(); r != nil {
			if _, found = r.(graph.Circle); !found {
				panic(r)
			}
		}
	}()
	needs, _ := a.parents(elements)
	walk := graph.NewWalk(a.trace, graph.Inputs[bool]{Needs: needs, Value: func(int) bool { return false }}, func([]bool) bool { return false })
	for _, e := range elements {
		walk.Of(a.trace.Input(e.Coordinate))
	}
	return false
}

// Descend visits each element after those that it depends on. set is given its location and scale, and
// returns its natural value. The other coordinates are x's.
func (a *Analysis) Descend(env *library.Env, elements []Element, x []graph.Real, set func(k int, location, scale graph.Real) graph.Real) {
	needs, place := a.parents(elements)
	roots, residuals := map[*symbol][]graph.Real{}, make([]graph.Real, len(elements))
	var e *evaluation
	e = a.newEvaluation(env, graph.Inputs[graph.Real]{Needs: needs, Value: func(i int) graph.Real {
		k := place[i]
		if k < 0 {
			return x[i]
		}
		element := &elements[k]
		s, j := element.symbol, element.component
		places := locationAndScale[s.distribution]
		location := e.Of(s.argument(places[0], element.element).Data[j])
		if s.family != nil {
			scale := e.Of(s.argument(places[1], element.element).Data[0])
			for _, other := range element.others {
				location = env.Sub(location, env.Scale(other.coefficient, e.Of(other.x)))
			}
			env.At(stageSite)
			return set(k, env.Scale(1/element.coefficient, location), env.Scale(1/math.Abs(element.coefficient), scale))
		}
		// Each component of a multivariate variate is taken given those before it.
		if roots[s] == nil {
			roots[s] = e.root(s, places[1])
		}
		row := roots[s][j*len(s.variate(element.element)):]
		env.At(stageSite)
		location = env.Add(location, env.Dot(row[:j], residuals[k-j:k]))
		natural := set(k, location, row[j])
		residuals[k] = env.Div(env.Sub(natural, location), row[j])
		return natural
	}})
	for _, element := range elements {
		env.Poll()
		e.Of(a.trace.Input(element.Coordinate))
	}
}

// root returns the Cholesky factor of a multivariate density's scale, row by row.
func (e *evaluation) root(s *symbol, place int) []graph.Real {
	matrix := s.argument(place, whole)
	matrix.Data = e.all(matrix.Data)
	if strings.HasSuffix(s.distribution, "_cholesky") {
		return matrix.Data
	}
	decompose, err := library.Resolve("cholesky_decompose", []value.Type{value.Matrix.Type()})
	if err != nil {
		panic(err)
	}
	return e.call(decompose, []value.Value{matrix})
}
