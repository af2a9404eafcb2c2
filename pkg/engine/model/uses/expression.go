package uses

import (
	"cmp"
	"slices"
	"strings"

	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/value"
)

const inTuple = "it puts them in a tuple"

func (a *analysis) exprs(list []check.Expr) []shape {
	shapes := make([]shape, len(list))
	for i, e := range list {
		shapes[i] = a.expr(e)
	}
	return shapes
}

func (a *analysis) expr(expression check.Expr) shape {
	a.inlined += min(1, a.depth)
	rank := expression.Type().Rank()
	if name, indices := placeOf(expression); name != nil {
		return a.read(a.variables[name.Variable], indices, expression == a.updated)
	}
	switch e := expression.(type) {
	case *check.Literal:
		return shape{values: a.unrolled[e], size: spell(e.Value)}
	case *check.Promote:
		return a.expr(e.X)
	case *check.Indexed:
		s, _ := a.index(a.expr(e.X), e.Indices, false)
		return s
	case *check.Builtin:
		return a.builtin(e)
	case *check.Call:
		return a.call(e.Function, a.exprs(e.Args))
	case *check.HigherOrder:
		args := a.exprs(e.Args)
		if strings.HasPrefix(e.Name, "reduce_sum") {
			// The sum must be the same however it is sliced, so one slice may hold all.
			start, end := shape{size: "1"}, shape{sizeOf: args[0].axes[0]}
			return a.call(e.Function, slices.Concat(args[:1], []shape{start, end}, args[2:]))
		}
		return a.opaque("it passes them to "+e.Name, rank, args...)
	case *check.Logical:
		return a.opaque("", 0, a.expr(e.X), a.expr(e.Y))
	case *check.Conditional:
		a.asNumbers(a.expr(e.Cond))
		return a.either(rank, a.expr(e.Then), a.expr(e.Else))
	case *check.Construct:
		return a.construct(e)
	case *check.Projection:
		return a.opaque(inTuple, rank, a.expr(e.X))
	case *check.Target:
		for _, l := range a.loops {
			a.mark(l.over, Spacing, "it reads the target in a loop over them")
		}
	}
	return a.opaque("it is not known to treat them alike", rank)
}

func (a *analysis) read(v *variable, indices []check.Index, accumulating bool) shape {
	s, at := a.index(v.shape, indices, false)
	if !accumulating {
		a.noteRead(v, at)
	}
	if len(at) > 0 {
		for _, use := range at[0].data {
			if a.depth == 0 {
				use.Indexes = append(use.Indexes, v.name)
			}
		}
	}
	return s
}

// index returns a part of a container, and the shape of each index.
func (a *analysis) index(x shape, indices []check.Index, writing bool) (part shape, at []shape) {
	if indices == nil {
		return x, nil
	}
	part, at = shape{values: x.values, data: x.data}, make([]shape, len(indices))
	for i, index := range indices {
		if index.Kind == check.Range {
			part.axes = append(part.axes, a.slice(x.axes[i], index.From, index.To))
			continue
		}
		at[i] = a.expr(index.At)
		switch axis := x.axes[i]; {
		case at[i].values == nil && axis.root().size == "2" && (at[i].size == "1" || at[i].size == "2"):
			a.mark(axis, Reference, "it sets one of two apart")
		case writing && at[i].values == nil && at[i].size == "1":
			a.unify(axis, a.build(afterOne, new(domain)))
		case writing && at[i].values == nil && at[i].size != "" && at[i].size == axis.root().size:
			a.unify(axis, a.build(beforeOne, new(domain)))
		case at[i].values == nil && at[i].size == "1":
			a.mark(axis, Reference, "it sets one apart")
		case at[i].counter != nil && !a.reporting && isAllButOne(at[i].values, axis):
			a.unify(axis, a.build(beforeOne, at[i].values))
		default:
			a.pick(axis, at[i])
		}
		part.axes = append(part.axes, at[i].axes...)
		for _, use := range at[i].data {
			use.Index = true
		}
	}
	part.axes = append(part.axes, x.axes[len(indices):]...)
	return part, at
}

// slice returns the domain of from:to along an axis. Either may be nil. All but the first place, or all but
// the last, is how a level of reference is written.
func (a *analysis) slice(axis *domain, from, to check.Expr) *domain {
	first, upTo := "1", new(domain)
	if from != nil {
		first = a.sized(from).size
	}
	if to != nil {
		upTo = a.sized(to)
	}
	switch {
	case first == "1" && isAllButOne(upTo, axis):
		a.unify(axis, a.build(beforeOne, upTo))
		return upTo
	case first == "2":
		rest := new(domain)
		a.unify(axis, upTo)
		a.unify(axis, a.build(afterOne, rest))
		return rest
	case first == "1":
		a.unify(axis, upTo)
	default:
		a.mark(axis, Spacing, "it takes a range of them")
	}
	return axis
}

func isAllButOne(part, of *domain) bool {
	size := part.root().size
	return size != "" && size == oneLess(of.root().size)
}

// sized is a domain with as many places as e says.
func (a *analysis) sized(e check.Expr) *domain { return a.ofSize(a.expr(e), e) }

func (a *analysis) ofSize(size shape, e check.Expr) *domain {
	a.asNumbers(size)
	if size.sizeOf != nil {
		return size.sizeOf
	}
	return &domain{size: cmp.Or(size.size, unique(e))}
}

// either is a value that is one of some.
func (a *analysis) either(rank int, choices ...shape) shape {
	s := shape{axes: newDomains(rank), values: new(domain)}
	for _, choice := range choices {
		a.store(&s, choice)
	}
	return s
}

func (a *analysis) construct(e *check.Construct) shape {
	elements := a.exprs(e.Elements)
	if e.T.Is(value.Tuple) {
		return a.opaque(inTuple, 0, elements...)
	}
	s := a.either(e.T.Rank(), elements...)
	if slices.ContainsFunc(elements, func(s shape) bool { return s.size == "" || s.size != elements[0].size }) {
		reliance := Order
		if len(elements) == 2 {
			reliance = Reference
		}
		a.mark(s.axes[0], reliance, "it lists a value for each")
	}
	return s
}
