package interp

import (
	"slices"

	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/value"
)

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
	return c.interpretable(s, before, !plain || root(assign.Target) == nil, run)
}

func (c *compiler) bare(s check.Stmt) statement {
	if c.watched {
		if run := c.watchedStatement(s); run != nil {
			return run
		}
	}
	switch s := s.(type) {
	case *check.Assign:
		return c.assign(s)
	case *check.Increment:
		return c.increment(s)
	case *check.Truncated:
		return c.truncation(s).run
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
		return c.jump(broke)
	case *check.Continue:
		return c.jump(continued)
	case *check.Return:
		c.returns++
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
