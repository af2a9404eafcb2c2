package interp

import (
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

// A break or continue on a symbolic condition saves the variables that its loop writes. The trace
// goes on under a narrower guard, where counters stay known numbers, and selects the saved values
// at the place that the jump leads to.

// maxSaved is the most elements that a symbolic jump saves, since it does so in every iteration.
const maxSaved = 256

// jumpingLoop is a loop with a break, a continue or a condition.
type jumpingLoop struct {
	site    int
	written []ordered // declared before it
	returns bool      // then its jumps cannot be symbolic
}

type ordered struct {
	use
	order int
}

// jumps is the state of a jumpingLoop on a trace.
type jumps struct {
	*jumpingLoop
	entry             graph.Real // the guard at its start
	breaks, continues []departure
}

// departure is a jump that is taken where its guard holds.
type departure struct {
	guard graph.Real
	saved []graph.Real
}

// jump compiles a break or a continue.
func (c *compiler) jump(f flow) statement {
	c.jumps = true
	return func(m *Machine) flow {
		switch j := m.jumps; {
		case j == nil || m.guard == j.entry:
		case f == broke:
			j.breaks = append(j.breaks, j.depart(m))
		default:
			j.continues = append(j.continues, j.depart(m))
		}
		return f
	}
}

func (j *jumps) depart(m *Machine) departure {
	d := departure{guard: m.guard}
	for _, v := range j.written {
		if m.mayResize(v.use) {
			m.decline()
		}
		for cell := range Cells(m.Value(v.Variable)) {
			if d.saved = append(d.saved, *cell); len(d.saved) > maxSaved {
				m.decline()
			}
		}
	}
	return d
}

// arrive gives the variables the values that they had at whichever departure was taken. With
// reached, the place can also be come to without any.
func (j *jumps) arrive(m *Machine, departures []departure, reached bool) {
	for _, d := range slices.Backward(departures) {
		saved := d.saved
		for _, v := range j.written {
			m.b.At(mix(uint32(j.site)^m.path, v.order))
			for cell := range Cells(m.Value(v.Variable)) {
				x := saved[0]
				if saved = saved[1:]; reached {
					x = m.b.Select(d.guard, x, *cell)
				}
				m.set(cell, v.order, x)
			}
		}
		reached = true
	}
}

// iteration makes the continues of body arrive at its end.
func (l *jumpingLoop) iteration(body statement) statement {
	return func(m *Machine) flow {
		j := m.jumps
		if j == nil {
			return body(m)
		}
		if m.Unroll > 0 && len(j.breaks) >= m.Unroll {
			m.b.Reject()
			return rejected
		}
		guard, breaks := m.guard, len(j.breaks)
		f := m.attempt(body)
		if len(j.continues) == 0 {
			return f
		}
		j.arrive(m, j.continues, f == next)
		if len(j.breaks) > breaks {
			if guard = zero; f == next {
				guard = m.guard
			}
			m.at(l.site)
			for _, d := range j.continues {
				guard = m.b.Add(guard, d.guard)
			}
		}
		m.setGuard(guard)
		j.continues = j.continues[:0]
		return next
	}
}

// whole makes the breaks of the loop arrive after it.
func (l *jumpingLoop) whole(run statement) statement {
	return func(m *Machine) flow {
		if m.trace == nil {
			return run(m)
		}
		enclosing, j := m.jumps, &jumps{jumpingLoop: l, entry: m.guard}
		if m.jumps = j; l.returns {
			m.jumps = nil
		}
		f := run(m)
		if m.jumps = enclosing; len(j.breaks) == 0 {
			return f
		}
		j.arrive(m, j.breaks, f == next && m.guard != j.breaks[len(j.breaks)-1].guard)
		m.setGuard(j.entry)
		return next
	}
}
