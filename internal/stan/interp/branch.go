package interp

import (
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// write is a change that a side of a symbolic branch made to a variable from outside it.
type write struct {
	cell         *graph.Real
	order        int // of the variable
	old, yes, no graph.Real
}

// set stores x in a cell of the variable with this order.
func (m *Machine) set(cell *graph.Real, order int, x graph.Real) {
	if order <= m.outer {
		m.log = append(m.log, write{cell: cell, order: order, old: *cell})
	}
	*cell = x
}

func undo(writes []write) {
	for _, w := range slices.Backward(writes) {
		*w.cell = w.old
	}
}

// truth compiles a condition to 0 or 1.
func (c *compiler) truth(e check.Expr) scalar {
	x, site := c.scalar(e), c.site(e.Where())
	switch e := e.(type) {
	case *check.Logical:
		return x
	case *check.Builtin:
		if slices.Contains([]string{"<", "<=", ">", ">=", "==", "!=", "!"}, e.Name) {
			return x
		}
	}
	return func(m *Machine) graph.Real {
		condition := x(m)
		if v, ok := m.b.Value(condition); ok {
			return graph.Bool(v != 0)
		}
		m.at(site)
		return m.b.Not(m.b.Not(condition))
	}
}

func (m *Machine) setGuard(guard graph.Real) {
	m.guard = guard
	m.b.Guard(guard)
}

// side is how one side of a symbolic branch ended.
type side struct {
	flow  flow
	guard graph.Real // where it reached its end
	whole bool       // it did so wherever it began
}

// under runs s where condition holds.
func (m *Machine) under(site int, condition graph.Real, s statement) side {
	before := m.guard
	if before != one {
		m.at(site)
		condition = m.b.Select(before, condition, zero)
	}
	m.setGuard(condition)
	f := m.attempt(s)
	if (f == broke || f == continued) && m.jumps == nil {
		m.decline()
	}
	after := m.guard
	m.setGuard(before)
	return side{f, after, after == condition}
}

func (m *Machine) not(site int, condition graph.Real) graph.Real {
	m.at(site)
	return m.b.Not(condition)
}

// fork runs both sides of an if on a symbolic condition. Variables up to the order outer were
// declared before it.
func (m *Machine) fork(site, outer int, condition graph.Real, then, otherwise statement) flow {
	enclosing, start := m.outer, len(m.log)
	m.outer = outer
	yes := m.under(site, condition, then)
	middle := len(m.log)
	for i := start; i < middle; i++ {
		m.log[i].yes = *m.log[i].cell
	}
	undo(m.log[start:])
	no := m.under(site, m.not(site, condition), otherwise)
	m.outer = enclosing

	switch {
	case yes.flow != next:
		condition = zero
	case no.flow != next:
		condition = one
	}
	m.merge(site, condition, m.log[start:], middle-start)
	kept := slices.DeleteFunc(m.log[start:], func(w write) bool { return w.order > enclosing })
	m.log = m.log[:start+len(kept)]
	return m.join(site, yes, no)
}

// merge selects between what the two sides wrote. The first n writes are of the first side, and
// have been undone.
func (m *Machine) merge(site int, condition graph.Real, writes []write, n int) {
	for i := range writes {
		writes[i].no = *writes[i].cell
	}
	undo(writes[n:])
	for i := range writes {
		writes[i].old = *writes[i].cell
	}
	for _, w := range writes[:n] {
		*w.cell = w.yes
	}
	for i := n; i < len(writes); i++ {
		writes[i].yes = *writes[i].cell
	}
	for _, w := range writes {
		if *w.cell == w.yes { // else it was written twice, and is done
			m.b.At(mix(uint32(site)^m.path, w.order))
			*w.cell = m.b.Select(condition, w.yes, w.no)
		}
	}
}

// join narrows the guard to where neither side has returned or jumped. Where a side rejects, nothing that
// follows matters.
func (m *Machine) join(site int, yes, no side) flow {
	if yes.flow != next {
		yes, no = no, yes
	}
	switch {
	case yes.flow != next:
		return min(yes.flow, no.flow)
	case yes.whole && no.whole && (no.flow == next || no.flow == rejected):
	case no.flow == next:
		m.at(site)
		m.setGuard(m.b.Add(yes.guard, no.guard))
	default:
		m.setGuard(yes.guard)
	}
	return next
}

// choose evaluates both sides of ?: on a symbolic condition. Each leaves its value in m.result.
func (m *Machine) choose(site int, condition graph.Real, then, otherwise statement) value.Value {
	yes := m.under(site, condition, then).flow
	x := m.result
	no := m.under(site, m.not(site, condition), otherwise).flow
	switch {
	case yes == rejected:
		m.survive(no)
		return m.result
	case no == rejected:
		return x
	}
	y := m.arena.Clone(m.result)
	m.at(site)
	m.overlay(y, condition, x)
	return y
}

// overlay replaces dst by src where condition holds.
func (m *Machine) overlay(dst value.Value, condition graph.Real, src value.Value) {
	if !slices.Equal(dst.Dims, src.Dims) {
		m.decline()
	}
	for i, x := range src.Data {
		dst.Data[i] = m.b.Select(condition, x, dst.Data[i])
	}
	for i, part := range src.Parts {
		m.overlay(dst.Parts[i], condition, part)
	}
}

// branch runs the side that a known condition picks, and leaves a symbolic one to both.
func branch[T any](condition scalar, then, otherwise func(*Machine) T, both func(*Machine, graph.Real) T) func(*Machine) T {
	return func(m *Machine) T {
		switch holds := condition(m); holds {
		case one:
			return then(m)
		case zero:
			return otherwise(m)
		default:
			return both(m, holds)
		}
	}
}

// conditional compiles condition ? then : otherwise for scalars.
func conditional(site int, condition, then, otherwise scalar) scalar {
	yes, no := yielding(boxed(value.Real, then)), yielding(boxed(value.Real, otherwise))
	return branch(condition, then, otherwise, func(m *Machine, holds graph.Real) graph.Real {
		mark := m.arena.Mark()
		x := m.choose(site, holds, yes, no).Data[0]
		m.arena.Release(mark)
		return x
	})
}

func yielding(x container) statement {
	return func(m *Machine) flow {
		m.result = x(m)
		return next
	}
}

func (c *compiler) logical(e *check.Logical) scalar {
	x, y, site := c.truth(e.X), c.truth(e.Y), c.site(&e.Node)
	if e.And {
		return conditional(site, x, y, constant(zero))
	}
	return conditional(site, x, constant(one), y)
}

func (c *compiler) conditionalContainer(e *check.Conditional) container {
	condition, then, otherwise, site := c.truth(e.Cond), c.container(e.Then), c.container(e.Else), c.site(&e.Node)
	yes, no := yielding(then), yielding(otherwise)
	return branch(condition, then, otherwise, func(m *Machine, holds graph.Real) value.Value { return m.choose(site, holds, yes, no) })
}

func (c *compiler) ifStatement(s *check.If) statement {
	site, outer := c.site(&s.Node), len(c.order)
	condition, then, otherwise := c.truth(s.Cond), c.statement(s.Then), statement(nothing)
	if s.Else != nil {
		otherwise = c.statement(s.Else)
	}
	return ifElse(site, outer, condition, then, otherwise)
}

func nothing(*Machine) flow { return next }

func ifElse(site, outer int, condition scalar, then, otherwise statement) statement {
	return branch(condition, then, otherwise, func(m *Machine, holds graph.Real) flow { return m.fork(site, outer, holds, then, otherwise) })
}

// mix makes one site of two numbers.
func mix(path uint32, n int) uint32 {
	path = (path + uint32(n)) * 0x9E3779B1
	return path ^ path>>15
}
