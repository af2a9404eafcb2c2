package graph

import "slices"

// host is a part of a program that runs in Go.
type host interface {
	// run reports whether it succeeded.
	run(w *Workspace) bool
	touches() (reads []span, writes span)
}

// caller calls a Function for each row whose guard, the last argument, holds.
// The partials, a column for each argument, follow the values in memory.
type caller struct {
	function *Function
	args     []span
	out      span
	partials bool
}

func (c caller) touches() ([]span, span) {
	if c.partials {
		return c.args, span{c.out.start, c.out.n * len(c.args)}
	}
	return c.args, c.out
}

func (c caller) run(w *Workspace) bool {
	arity := len(c.args) - 1
	w.scratch = slices.Grow(w.scratch[:0], 2*arity+1)[:2*arity+1]
	args := w.scratch[:arity+1]
	var partials []float64
	if c.partials {
		partials = w.scratch[arity+1:]
	}
	for row := range c.out.n {
		for i, arg := range c.args {
			args[i] = w.memory[arg.start+min(row, arg.n-1)]
		}
		clear(partials)
		value := 0.0
		switch {
		case args[arity] == 0:
		case c.function.Draw != nil:
			value = c.function.Draw(w.env.Rand, args[:arity])
		default:
			value = c.function.Eval(args[:arity], partials)
		}
		w.memory[c.out.start+row] = value
		for i, p := range partials {
			w.memory[c.out.start+(i+1)*c.out.n+row] = p
		}
	}
	return true
}

// forward runs an Operation where its guard holds.
type forward struct {
	instance int
	in, out  span
	guard    uint32
	active   bool // the gradient may depend on it
}

func (f forward) touches() ([]span, span) { return []span{f.in, {int(f.guard), 1}}, f.out }

func (f forward) run(w *Workspace) bool {
	if w.memory[f.guard] == 0 {
		clear(f.out.of(w.memory))
		return true
	}
	return w.instances[f.instance].Forward(f.out.of(w.memory), f.in.of(w.memory)) == nil && !w.env.Interrupted(0)
}

// backward runs the adjoint of a forward.
type backward struct {
	forward
	inAdjoint, outAdjoint span
}

func (b backward) touches() ([]span, span) {
	return []span{b.outAdjoint, b.out, b.in, {int(b.guard), 1}}, b.inAdjoint
}

func (b backward) run(w *Workspace) bool {
	inAdjoint, outAdjoint := b.inAdjoint.of(w.memory), b.outAdjoint.of(w.memory)
	clear(inAdjoint)
	if w.memory[b.guard] != 0 && anyNonzero(outAdjoint) {
		w.instances[b.instance].Backward(inAdjoint, outAdjoint, b.out.of(w.memory), b.in.of(w.memory))
	}
	return !w.env.Interrupted(0)
}
