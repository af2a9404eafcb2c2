package interp

import (
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/check"
)

// maxExits is how many iterations of one traced loop may end it on a symbolic condition. A loop
// with more is a search, or has no bound, and the interpreter can leave it early.
const maxExits = 128

// loopBody compiles what a loop repeats, with its variable, if it has one. The whole loop must be
// passed through enclose.
func (c *compiler) loopBody(site int, variable *check.Variable, compile func() statement) (body statement, enclose func(statement) statement) {
	before, nested, jumps, returns := c.here(), c.nested, c.jumps, c.returns
	if variable != nil {
		c.order[variable] = len(c.order) + 1
	}
	c.nested, c.jumps = true, false
	body = compile()
	c.nested, c.jumps, jumps = nested, jumps, c.jumps
	if !jumps {
		return body, func(whole statement) statement { return whole }
	}
	l := &jumpingLoop{site: site, returns: c.returns > returns}
	for _, u := range c.outerUses(before) {
		if u.written {
			l.written = append(l.written, ordered{u, c.order[u.Variable]})
		}
	}
	return l.iteration(body), l.whole
}

// Unbounded reports whether a trace has given up a loop for its many exits, which Unroll would cut short.
func (m *Machine) Unbounded() bool { return m.unbounded }

// loop is the state of a running loop.
type loop struct {
	exits int
	flow  flow // of the whole
}

// goesOn runs one iteration, and reports whether there is to be another.
func (l *loop) goesOn(m *Machine, site int, body statement) bool {
	m.site = site
	m.spend(1)
	guard := m.guard
	f := body(m)
	if m.guard != guard {
		if l.exits++; l.exits > maxExits {
			m.unbounded = true
			m.decline()
		}
	}
	if f >= returned {
		l.flow = f
	}
	return f == next || f == continued
}

func (c *compiler) while(s *check.While) statement {
	site := c.site(&s.Node)
	body, enclose := c.loopBody(site, nil, func() statement {
		test, rest := ifElse(site, len(c.order), c.truth(s.Cond), nothing, c.jump(broke)), c.statement(s.Body)
		return func(m *Machine) flow {
			if f := test(m); f != next {
				return f
			}
			return rest(m)
		}
	})
	return enclose(func(m *Machine) flow {
		var l loop
		for l.goesOn(m, site, body) {
		}
		return l.flow
	})
}

// changes reports whether what was compiled from the use numbered middle on assigns to a variable
// that was read from first up to there.
func (c *compiler) changes(first, middle int) bool {
	written := map[*check.Variable]bool{}
	for _, u := range c.uses[middle:] {
		if u.written {
			written[u.Variable] = true
		}
	}
	return slices.ContainsFunc(c.uses[first:middle], func(u use) bool { return written[u.Variable] })
}

// forRange, like Stan, sees what the body does to the end of the range.
func (c *compiler) forRange(s *check.For) statement {
	from, site, slot := c.scalar(s.From), c.site(&s.Node), s.Variable.Slot
	beforeEnd := len(c.uses)
	to := c.scalar(s.To)
	beforeBody := len(c.uses)
	body, enclose := c.loopBody(site, s.Variable, func() statement { return c.statement(s.Body) })
	moves := c.changes(beforeEnd, beforeBody)
	return enclose(func(m *Machine) flow {
		var l loop
		first, last := m.integer(site, from(m)), m.integer(site, to(m))
		for i := first; i <= last; i++ {
			if m.reals[slot] = graph.Int(i); !l.goesOn(m, site, body) {
				break
			}
			if moves {
				last = m.integer(site, to(m))
			}
		}
		return l.flow
	})
}

// forEach, like the code that Stan generates, takes a matrix row by row. It sees what the body
// does to the elements still to come of a whole variable, but not to those of any other expression.
func (c *compiler) forEach(s *check.ForEach) statement {
	site, scalars := c.site(&s.Node), s.Variable.Type.IsScalar()
	beforeOver := len(c.uses)
	over := c.container(s.Over)
	beforeBody := len(c.uses)
	body, enclose := c.loopBody(site, s.Variable, func() statement { return c.statement(s.Body) })
	changes := c.changes(beforeOver, beforeBody)
	_, isVariable := s.Over.(*check.Ref)
	return enclose(func(m *Machine) flow {
		var l loop
		mark := m.arena.Mark()
		v := over(m)
		if changes && !isVariable {
			v = m.arena.Clone(v)
		}
		for i := 0; scalars && i < len(v.Data) || !scalars && i < v.Dims[0]; i++ {
			switch {
			case scalars:
				m.reals[s.Variable.Slot] = v.Data[i]
			case changes && isVariable:
				m.bind(s.Variable, m.arena.Clone(v.At(i)))
			default:
				m.bind(s.Variable, v.At(i))
			}
			if !l.goesOn(m, site, body) {
				break
			}
		}
		return m.leave(mark, l.flow)
	})
}
