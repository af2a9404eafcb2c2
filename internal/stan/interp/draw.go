package interp

import (
	"math"
	"strings"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/library"
	"github.com/chainmill/chainmill/internal/stan/value"
)

var notANumber = graph.Const(math.NaN())

func isDraw(e *check.Builtin) bool { return strings.HasSuffix(e.Name, "_rng") }

func scalarDraw(site int, o *library.Overload, args []scalar) scalar {
	return func(m *Machine) graph.Real {
		start := m.push(args)
		m.at(site)
		m.stack = append(m.stack, notANumber)
		result := m.stack[start+len(args):]
		m.leniently(false, func() []graph.Real {
			result[0] = o.Scalar(m.b, m.stack[start:][:len(args)])
			return result
		})
		m.stack = m.stack[:start]
		return result[0]
	}
}

func (c *compiler) draw(e *check.Builtin, args []container) container {
	site, shaped := c.site(&e.Node), !e.T.IsScalar()
	if shaped {
		c.draws++
	}
	return func(m *Machine) value.Value {
		values := m.evaluate(args)
		result := m.arena.Scalar(e.T.Kind, notANumber)
		m.leniently(shaped, func() []graph.Real {
			result = m.arena.Clone(m.callLibrary(site, e.Overload, values))
			return result.Data
		})
		return result
	}
}

// leniently calls draw. In a lenient run, invalid arguments are counted and not rejected: on a trace
// the numbers drawn become NaN, and where the arguments are known draw is just cut short.
func (m *Machine) leniently(shaped bool, draw func() []graph.Real) {
	if !m.Lenient {
		draw()
		return
	}
	var drawn []graph.Real
	if m.trace != nil {
		m.trace.Divert()
	}
	defer func() {
		if m.trace != nil {
			if failures := m.trace.Failures(); failures != zero {
				m.add(&m.failures, failures)
				for i, x := range drawn {
					drawn[i] = m.b.Select(failures, notANumber, x)
				}
			}
		}
		if r := recover(); r != nil {
			m.markFailed(r, shaped)
		}
	}()
	drawn = draw()
}

func (m *Machine) markFailed(r any, shaped bool) {
	err, ok := r.(*graph.DomainError)
	if !ok {
		panic(r)
	}
	if shaped && m.trace != nil {
		m.decline()
	}
	if m.host.FailedDraw == nil {
		m.host.FailedDraw = m.program.positions[m.site].Errorf("%v", err)
	}
	m.add(&m.failures, one)
	if shaped { // only the variable that it is assigned to can tell its shape
		m.drawFailed = true
		panic(err)
	}
}

// marking makes an assignment store NaN if a container that it draws fails. A trace leaves a
// draw that fails on known arguments to the interpreter.
func marking(order int, target container, assign statement) statement {
	return func(m *Machine) flow {
		if !m.Lenient || m.trace != nil {
			return assign(m)
		}
		saved, stack, depth := m.activation, len(m.stack), m.host.depth
		defer func() {
			if !m.drawFailed {
				return
			}
			_, m.drawFailed = recover(), false
			m.activation, m.stack, m.host.depth = saved, m.stack[:stack], depth
			for cell := range Cells(target(m)) {
				m.set(cell, order, notANumber)
			}
		}()
		return assign(m)
	}
}
