package interp

import (
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/ode"
)

// switchValue is one use of a function that jumps. Its side changes where its position passes certain constants.
type switchValue struct {
	position, side graph.Real
	repeats        bool // there are many such constants
}

// switching holds the functions of scalars that can make an ODE's right-hand side jump.
var switching = map[string]func(b *graph.Builder, args []graph.Real, result graph.Real) switchValue{
	"<": compared, "<=": compared, ">": compared, ">=": compared,
	"step": stepped, "int_step": stepped, "floor": rounded, "ceil": rounded, "round": rounded, "trunc": rounded,
	"fmod": func(b *graph.Builder, args []graph.Real, _ graph.Real) switchValue {
		periods := b.Div(args[0], args[1])
		return switchValue{periods, b.Floor(periods), true}
	},
}

func compared(b *graph.Builder, args []graph.Real, result graph.Real) switchValue {
	return switchValue{b.Sub(args[0], args[1]), result, false}
}

func rounded(_ *graph.Builder, args []graph.Real, result graph.Real) switchValue {
	return switchValue{args[0], result, true}
}

func stepped(_ *graph.Builder, args []graph.Real, result graph.Real) switchValue {
	return switchValue{args[0], result, false}
}

// watched makes f, which is called by this name, note its uses on a machine that is watching an ODE.
func watched(site int, name string, f func(*graph.Builder, []graph.Real) graph.Real, args []scalar) scalar {
	note := switching[name]
	return func(m *Machine) graph.Real {
		start := m.push(args)
		m.at(site)
		result := f(m.b, m.stack[start:])
		if m.time != zero && slices.ContainsFunc(m.stack[start:], m.moves) {
			s := note(m.b, m.stack[start:], result)
			s.side = m.b.Select(m.guard, s.side, zero)
			m.switches = append(m.switches, s)
		}
		if s := m.survey; s != nil && len(s.switches) < maxNoted {
			s.switches = append(s.switches, note(m.b, m.stack[start:], result))
		}
		m.stack = m.stack[:start]
		return result
	}
}

// moves reports whether x could move a jump: those at a fixed time need no watching.
func (m *Machine) moves(x graph.Real) bool {
	_, known := x.Const()
	return !known && x != m.time
}

// watch calls the function for its switches, which last until the next call.
func (cb *callback) watch(m *Machine, inputs []graph.Real) []switchValue {
	m.time, m.switches = inputs[0], m.switches[:0]
	cb.call(m, inputs)
	return m.switches
}

// compileSwitches makes a program of the function's sides, if its caller is being compiled. It
// reports whether the function may have any.
func (cb *callback) compileSwitches(caller *Machine) bool {
	if !cb.program.switches || cb.values == nil {
		return cb.program.switches
	}
	found := true
	cb.sides = cb.trace(caller, cb.args.holes, false, func(m *Machine) []graph.Real {
		sides := each(cb.watch(m, cb.traceInputs(m)), func(s switchValue) graph.Real { return s.side })
		found = len(sides) > 0
		return sides
	})
	return found
}

// odeSwitches is the ode.Switches of a solution.
type odeSwitches struct {
	*odeSolution
	m      *Machine
	sides  *graph.Workspace // nil if they are interpreted
	inputs []graph.Real
	normal []float64
	after  []switchValue
}

func (s *odeSolution) switches(env *graph.Env) *odeSwitches {
	w := &odeSwitches{odeSolution: s, m: s.program.OnTape(s.f.m.host, graph.NewTape()), normal: make([]float64, len(s.f.in))}
	if s.sides != nil {
		w.sides = s.sides.NewWorkspace(env)
	}
	return w
}

func (w *odeSwitches) Sides(dst []float64, t float64, y []float64) []float64 {
	if w.moveTo(t, y); w.sides != nil {
		if copy(w.sides.In, w.f.in); w.sides.Run() {
			return append(dst, w.sides.Out...)
		}
	}
	for _, s := range w.interpret(ode.Point{T: t, Y: y}) {
		side, _ := s.side.Const()
		dst = append(dst, side)
	}
	return dst
}

// Normal is that of the first switch to differ, as later ones may only follow from it.
func (w *odeSwitches) Normal(before, after ode.Point) []float64 {
	w.after = append(w.after[:0], w.interpret(after)...)
	for i, s := range w.interpret(before) {
		if i < len(w.after) && s.side != w.after[i].side {
			w.m.tape.Gradient(w.normal, w.inputs, []graph.Real{s.position}, []float64{1})
			if !slices.ContainsFunc(w.normal[1:], func(x float64) bool { return x != 0 }) {
				return nil // at a fixed time
			}
			return w.normal
		}
	}
	return nil
}

// interpret gives the switches up to any failure, which the solver meets itself if it matters.
func (w *odeSwitches) interpret(at ode.Point) []switchValue {
	w.moveTo(at.T, at.Y)
	w.inputs = w.m.Inputs(w.inputs, w.f.in, true)
	w.m.aside(Mode{Gradient: true}, func() { w.watch(w.m, w.inputs) })
	return w.m.switches
}
