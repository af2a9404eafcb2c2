package interp

import (
	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// function is a user's function made ready to run.
type function struct {
	*check.Function
	body   statement
	height int // closures on the stack at its deepest
}

func (c *compiler) function(checked *check.Function) *function {
	f, ok := c.functions[checked]
	if !ok {
		f = &function{Function: checked}
		c.functions[checked] = f
		c.waiting = append(c.waiting, f)
	}
	return f
}

// finishFunctions compiles the bodies of the functions that are called. It does so in turn, as a
// chain of calls may be long.
func (c *compiler) finishFunctions() {
	for i := 0; i < len(c.waiting); i++ {
		f := c.waiting[i]
		c.unit = unit{inFunction: true, nested: true}
		f.body = c.statement(f.Body)
		f.height = c.height + 4
	}
}

func (m *Machine) newFrame(f *function) Frame {
	return Frame{m.arena.Reals(f.Slots), m.arena.Values(f.Slots)}
}

// invoke runs f in a frame that holds its arguments, and leaves its result in m.scalar or m.result.
func (m *Machine) invoke(site int, f *function, frame Frame) {
	m.site = site
	m.spend(1)
	h := m.host
	if h.depth += f.height; h.depth > maxDepth || m.calls >= h.limits.CallDepth {
		m.exceed("calls of %s are nested too deeply, past the limit of %d; does the recursion end?", f.Name, m.calls)
	}
	caller := m.activation
	m.activation = activation{Frame: frame, path: mix(caller.path, site), calls: caller.calls + 1, entry: m.guard, recursion: caller.recursion}
	if m.trace == nil {
		f.body(m)
	} else {
		m.traceCall(site, f, caller)
	}
	m.activation = caller
	h.depth -= f.height
}

func (m *Machine) traceCall(site int, f *function, caller activation) {
	if m.watcher != nil {
		defer m.watcher.Enter(site-1, f.Function)()
	}
	switch {
	case !f.Recursive:
	case m.recursion == zero:
		m.recursion = m.guard
	case m.recursion == m.guard:
		m.path = caller.path // so that sites follow the text
	default:
		m.decline() // a symbol decides when it ends
	}
	ended := m.attempt(f.body)
	m.setGuard(m.entry)
	switch {
	case m.pending == nil && ended == rejected:
		m.activation = caller
		m.survive(ended)
	case m.pending == nil:
	case f.Result.IsScalar():
		m.scalar = m.pending.Data[0]
	default:
		m.result = *m.pending
	}
}

// give notes what a function returns where the guard holds, if elsewhere it returns something else.
func (m *Machine) give(site int, v value.Value) {
	if m.pending == nil {
		kept := v.Keep()
		m.pending = &kept
		return
	}
	m.at(site)
	m.overlay(*m.pending, m.guard, v)
}

func (m *Machine) returnsEverywhere() bool { return m.guard == m.entry && m.pending == nil }

func (c *compiler) returnStatement(s *check.Return) statement {
	site := c.site(&s.Node)
	if s.Value != nil && s.Value.Type().IsScalar() {
		x := c.scalar(s.Value)
		return func(m *Machine) flow {
			if m.scalar = x(m); !m.returnsEverywhere() {
				m.give(site, m.arena.Scalar(value.Real, m.scalar))
			}
			return returned
		}
	}
	x := container(func(*Machine) value.Value { return value.Value{} })
	if s.Value != nil {
		x = c.container(s.Value)
	}
	return func(m *Machine) flow {
		if m.result = x(m); !m.returnsEverywhere() {
			m.give(site, m.result)
		}
		return returned
	}
}

// call compiles a call up to where its result lies in the machine.
func (c *compiler) call(e *check.Call) func(*Machine) {
	f, site := c.function(e.Function), c.site(&e.Node)
	if f.Effects {
		c.draws++
	}
	scalars, containers := make([]scalar, len(e.Args)), make([]container, len(e.Args))
	for i, arg := range e.Args {
		if arg.Type().IsScalar() {
			scalars[i] = c.scalar(arg)
		} else {
			containers[i] = c.container(arg)
		}
	}
	return func(m *Machine) {
		frame := m.newFrame(f)
		for i, x := range scalars {
			if x != nil {
				frame.reals[i] = x(m)
			} else {
				frame.values[i] = containers[i](m)
			}
		}
		m.invoke(site, f, frame)
	}
}

func (c *compiler) scalarCall(e *check.Call) scalar {
	call := c.call(e)
	return func(m *Machine) graph.Real {
		mark := m.arena.Mark()
		call(m)
		m.arena.Release(mark)
		return m.scalar
	}
}

func (c *compiler) containerCall(e *check.Call) container {
	call := c.call(e)
	return func(m *Machine) value.Value {
		call(m)
		return m.result
	}
}

// apply calls f with arguments that have been evaluated.
func (m *Machine) apply(site int, f *function, args ...value.Value) value.Value {
	frame := m.newFrame(f)
	for i, arg := range args {
		frame.bind(f.Args[i], arg)
	}
	m.invoke(site, f, frame)
	if f.Result.IsScalar() {
		return m.arena.Scalar(f.Result.Kind, m.scalar)
	}
	return m.result
}
