package interp

import (
	"errors"
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/library"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// point is how far the compiler has come.
type point struct{ uses, declared int }

func (c *compiler) here() point { return point{len(c.uses), len(c.order)} }

// outerUses lists, once each, the variables from before a point that have been used since.
func (c *compiler) outerUses(before point) (uses []use) {
	seen := map[*check.Variable]int{}
	for _, u := range c.uses[before.uses:] {
		if i, ok := seen[u.Variable]; ok {
			uses[i].written, uses[i].resizing = uses[i].written || u.written, uses[i].resizing || u.resizing
		} else if c.order[u.Variable] <= before.declared {
			seen[u.Variable], uses = len(uses), append(uses, u)
		}
	}
	return uses
}

// fallback is a statement that is interpreted if it cannot be traced. Only statements outside all
// loops and functions are: each runs once, so passing it whole variables costs linear time.
type fallback struct {
	source check.Stmt
	run    statement
	uses   []use // of variables from outside it
}

// interpretable gives a fallback to run, which has been compiled since before. If it may change
// variables before it declines, they are saved first.
func (c *compiler) interpretable(s check.Stmt, before point, save bool, run statement) statement {
	f := &fallback{s, run, c.outerUses(before)}
	return func(m *Machine) flow {
		// An Operation's outputs have fixed sizes, so a change of size is left to an enclosing fallback.
		if m.trace == nil || m.guard != one || slices.ContainsFunc(f.uses, m.mayResize) {
			return run(m)
		}
		ended, traced := f.trace(m, save)
		if !traced {
			f.record(m)
		}
		return ended
	}
}

// trace runs the statement, or leaves the machine and its trace as they were and reports false.
func (f *fallback) trace(m *Machine, save bool) (ended flow, traced bool) {
	mark, traceMark := m.arena.Mark(), m.trace.Mark()
	var saved []value.Value
	for _, u := range f.uses {
		if u.written && save {
			saved = append(saved, m.arena.Clone(m.Value(u.Variable)))
		}
	}
	activation, target, failures, depth, inconclusive := m.activation, m.target, m.failures, m.host.depth, m.inconclusive
	unwatch := func() {}
	if m.watcher != nil {
		unwatch = m.watcher.Checkpoint()
	}
	defer func() {
		if traced {
			return
		}
		r := recover()
		if err, _ := r.(error); !errors.Is(err, library.ErrSymbolic) {
			panic(r)
		}
		m.trace.Rewind(traceMark)
		unwatch()
		m.setGuard(one)
		m.activation, m.target, m.failures, m.host.depth, m.inconclusive = activation, target, failures, depth, inconclusive
		m.stack, m.log, m.abandoning = m.stack[:0], m.log[:0], false
		for _, u := range f.uses {
			if u.written && save {
				destination{order: 1}.copy(m, m.Value(u.Variable), saved[0])
				saved = saved[1:]
			}
		}
		m.arena.Release(mark)
	}()
	ended = f.run(m)
	m.arena.Release(mark)
	return ended, true
}

// record adds the statement to the trace as an Operation.
func (f *fallback) record(m *Machine) {
	op := &interpreted{fallback: f, program: m.program, data: m.data, mode: m.Mode, pos: f.source.Where().Pos}
	if op.pos.Source == nil { // the whole block, for one of its declarations
		op.pos = m.program.positions[m.site]
	}
	// Known data stays in its frame.
	op.variables = slices.DeleteFunc(slices.Clone(f.uses), func(u use) bool {
		return u.Block <= syntax.TransformedData && !slices.ContainsFunc(m.Value(u.Variable).Data, isSymbol)
	})
	var inputs []graph.Real
	var cells []*graph.Real
	for _, u := range op.variables {
		v := m.Value(u.Variable)
		if inputs = op.before.add(v, inputs); u.written {
			for cell := range Cells(v) {
				cells = append(cells, cell)
			}
		}
	}
	target := zero
	if m.program.readsTarget {
		target = m.Target()
	}
	outputs := make([]graph.Real, len(cells)+2)
	m.trace.Defer(op, outputs, inputs, []graph.Real{target})
	if m.watcher != nil {
		added := outputs[len(cells)]
		if target != zero {
			added = m.b.Sub(added, target)
		}
		m.watcher.Interpreted(f.source, added, outputs[:len(cells)])
	}
	for i, cell := range cells {
		*cell = outputs[i]
	}
	if m.program.readsTarget {
		m.target.running = zero
	}
	m.add(&m.target, outputs[len(cells)])
	m.add(&m.failures, outputs[len(cells)+1])
	m.declined = append(m.declined, op.pos)
}

func isSymbol(x graph.Real) bool {
	_, known := x.Const()
	return !known
}

// Interpreted is the number of statements that a trace has left to the interpreter.
func (m *Machine) Interpreted() int { return len(m.declined) }

// interpreted is the Operation that runs a statement. It takes the holes of its variables and the
// target, and gives the variables that it writes, the target and the number of failed draws.
type interpreted struct {
	*fallback
	program   *Program
	data      *Frame
	mode      Mode
	pos       syntax.Pos
	variables []use
	before    snapshot
}

func (op *interpreted) Instance(env *graph.Env) graph.Instance {
	return &interpretation{interpreted: op, m: op.program.OnTape(env.Host.(*Host), graph.NewTape())}
}

type interpretation struct {
	*interpreted
	m               *Machine
	inputs, outputs []graph.Real
}

func (it *interpretation) Forward(out, in []float64) error {
	m := it.m
	defer m.arena.Release(m.arena.Mark())
	it.inputs, it.outputs = m.Inputs(it.inputs, in, it.mode.Gradient), it.outputs[:0]
	before := m.Steps()
	err := m.Try(func() {
		m.Start(it.data, it.mode)
		m.target.running = it.inputs[len(in)-1]
		for i, v := range it.before.fill(m.arena, it.inputs) {
			u := it.variables[i]
			if u.written && !it.before.holed[i] {
				v = m.arena.Clone(v)
			}
			m.bind(u.Variable, v)
		}
		it.run(m)
	})
	m.host.interpretation.add(it.pos, m.Steps()-before)
	if err != nil {
		return m.host.report(err)
	}
	for _, u := range it.variables {
		if u.written {
			for cell := range Cells(m.Value(u.Variable)) {
				it.outputs = append(it.outputs, *cell)
			}
		}
	}
	it.outputs = append(it.outputs, m.Target(), m.Failures())
	for i, x := range it.outputs {
		out[i], _ = m.b.Value(x)
	}
	return nil
}

func (it *interpretation) Backward(inAdjoint, outAdjoint, _, _ []float64) {
	it.m.tape.Gradient(inAdjoint, it.inputs, it.outputs, outAdjoint)
}
