package interp

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/library"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// maxShown is the most bytes of each argument that an explanation shows.
const maxShown = 60

func (m *Machine) isFinite(x graph.Real) bool {
	v, _ := m.b.Value(x)
	return math.Abs(v) <= math.MaxFloat64
}

// explanation returns what rejects a strict run in which e, a term of the target, is not finite.
// It shows the arguments of e, if that is a built-in.
func (c *compiler) explanation(e check.Expr) func(m *Machine, term graph.Real) {
	call, ok := e.(*check.Builtin)
	if !ok {
		return func(*Machine, graph.Real) {}
	}
	args, site := each(call.Args, c.container), c.site(&call.Node)
	return func(m *Machine, term graph.Real) {
		values, types := m.evaluate(args), each(call.Args, check.Expr.Type)
		where := m.narrow(call.Name, values, types)
		f := formatter{b: m.b}
		for i, v := range values {
			if i > 0 {
				f.text = append(f.text, ", "...)
			}
			f.room = len(f.text) + maxShown
			if f.value(v, types[i]); f.full() {
				f.text = append(f.text, "..."...)
			}
		}
		m.site = site
		v, _ := m.b.Value(term)
		if where > 0 {
			graph.FailAt(v, "this adds %v to the log density: at element %d, the arguments of %s are %s", v, where, call.Name, f.text)
		}
		graph.FailAt(v, "this adds %v to the log density: the arguments of %s are %s", v, call.Name, f.text)
	}
}

// narrow replaces the arguments of a vectorised call by their first elements at which the function
// is not finite, and returns the place of those, from 1; or 0 if there are none.
func (m *Machine) narrow(name string, values []value.Value, types []value.Type) int {
	n, scalars := 0, make([]value.Type, len(types))
	for i, t := range types {
		if scalars[i] = value.Real.Type(); t.Kind == value.Int {
			scalars[i] = value.Int.Type()
		}
		if t.Rank() > 0 {
			n = max(n, len(values[i].Data))
		}
	}
	o, err := library.Resolve(name, scalars)
	if err != nil || o.Scalar == nil || slices.ContainsFunc(values, func(v value.Value) bool { return !v.IsScalar() && len(v.Data) != n }) {
		return 0
	}
	row := make([]graph.Real, len(values))
	for k := range n {
		for i, v := range values {
			row[i] = v.Data[min(k, len(v.Data)-1)]
		}
		if !m.isFinite(o.Scalar(m.b, row)) {
			for i, x := range row {
				values[i] = m.arena.Scalar(scalars[i].Kind, x)
			}
			return k + 1
		}
	}
	return 0
}
