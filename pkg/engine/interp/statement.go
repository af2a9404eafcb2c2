package interp

import (
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/check"
	"github.com/chainmill/chainmill/pkg/engine/graph"
	"github.com/chainmill/chainmill/pkg/engine/value"
)

// maxExits is how many iterations of one traced loop may return on a symbolic condition. A loop
// with more is a search, which the interpreter can leave early.
const maxExits = 64

func (c *compiler) statement(s check.Stmt) statement {
	defer c.descend()()
	if s, ok := s.(*check.Declare); ok {
		return c.declare(s)
	}
	before := c.here()
	run := c.bare(s)
	if c.nested {
		return run
	}
	// A plain assignment changes nothing until it has all that it needs.
	assign, plain := s.(*check.Assign)
	return c.interpretable(before, !plain || root(assign.Target) == nil, run)
}

func (c *compiler) bare(s check.Stmt) statement {
	switch s := s.(type) {
	case *check.Assign:
		return c.assign(s)
	case *check.Increment:
		return c.increment(s)
	case *check.Truncated:
		return c.truncated(s)
	case *check.Evaluate:
		call := c.shaped(s.Call)
		return func(m *Machine) flow {
			mark := m.arena.Mark()
			call(m)
			m.arena.Release(mark)
			return next
		}
	case *check.Output:
		return c.output(s)
	case *check.If:
		return c.ifStatement(s)
	case *check.While:
		return c.while(s)
	case *check.For:
		return c.forRange(s)
	case *check.ForEach:
		return c.forEach(s)
	case *check.Block:
		return c.block(s)
	case *check.Break:
		return func(*Machine) flow { return broke }
	case *check.Continue:
		return func(*Machine) flow { return continued }
	case *check.Return:
		return c.returnStatement(s)
	}
	panic(unknown(s))
}

func (c *compiler) increment(s *check.Increment) statement {
	site, jacobian := c.site(&s.Node), s.Jacobian
	explain := c.explanation(s.Value)
	var term scalar
	if s.Value.Type().IsScalar() {
		term = c.scalar(s.Value)
	} else {
		x := c.container(s.Value)
		term = unboxed(func(m *Machine) value.Value {
			terms := x(m).Data
			m.at(site)
			return m.arena.Scalar(value.Real, m.b.Sum(terms))
		})
	}
	return func(m *Machine) flow {
		if x := term(m); m.Jacobian || !jacobian {
			if m.Strict && !m.isFinite(x) {
				explain(m, x)
			}
			m.at(site)
			m.add(&m.target, x)
		}
		return next
	}
}

func (c *compiler) block(s *check.Block) statement {
	body := each(s.Body, c.statement)
	run := func(m *Machine) flow {
		for _, s := range body {
			if f := s(m); f != next {
				return f
			}
		}
		return next
	}
	allocates := slices.ContainsFunc(s.Body, func(s check.Stmt) bool {
		d, ok := s.(*check.Declare)
		return ok && !d.Variable.Type.IsScalar()
	})
	switch {
	case allocates:
		return func(m *Machine) flow {
			mark := m.arena.Mark()
			return m.leave(mark, run(m))
		}
	case len(body) == 1:
		return body[0]
	}
	return run
}

// leave ends a scope. What a function returns may lie in it, and is then the caller's to release.
func (m *Machine) leave(mark value.Mark, f flow) flow {
	if f != returned {
		m.arena.Release(mark)
	}
	return f
}

// loopBody compiles what a loop repeats, with its variable, if it has one.
func (c *compiler) loopBody(s check.Stmt, variable *check.Variable) statement {
	if variable != nil {
		c.order[variable] = len(c.order) + 1
	}
	nested := c.nested
	c.nested = true
	body := c.statement(s)
	c.nested = nested
	return body
}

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
			m.decline()
		}
	}
	if f >= returned {
		l.flow = f
	}
	return f == next || f == continued
}

func (c *compiler) while(s *check.While) statement {
	condition, body, site := c.scalar(s.Cond), c.loopBody(s.Body, nil), c.site(&s.Node)
	return func(m *Machine) flow {
		var l loop
		for m.number(condition(m)) != 0 && l.goesOn(m, site, body) {
		}
		return l.flow
	}
}

func (c *compiler) forRange(s *check.For) statement {
	from, to, site, slot := c.scalar(s.From), c.scalar(s.To), c.site(&s.Node), s.Variable.Slot
	body := c.loopBody(s.Body, s.Variable)
	return func(m *Machine) flow {
		var l loop
		first, last := m.integer(site, from(m)), m.integer(site, to(m))
		for i := first; i <= last; i++ {
			if m.reals[slot] = graph.Int(i); !l.goesOn(m, site, body) {
				break
			}
		}
		return l.flow
	}
}

func (c *compiler) forEach(s *check.ForEach) statement {
	over, site, byColumn := c.container(s.Over), c.site(&s.Node), s.Over.Type().Is(value.Matrix)
	body := c.loopBody(s.Body, s.Variable)
	return func(m *Machine) flow {
		var l loop
		mark := m.arena.Mark()
		v := m.arena.Clone(over(m)) // the body may change it
		n := v.Dims[0]
		if byColumn {
			n = len(v.Data)
		}
		for i := range n {
			if byColumn {
				m.reals[s.Variable.Slot] = v.Data[i%v.Dims[0]*v.Dims[1]+i/v.Dims[0]]
			} else {
				m.bind(s.Variable, v.At(i))
			}
			if !l.goesOn(m, site, body) {
				break
			}
		}
		return m.leave(mark, l.flow)
	}
}
