package graph

import (
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// replayed is an instruction that is kept for a replay.
type replayed struct {
	vec.Instr
	detaches bool
}

// replayer runs a program's forward instructions again on a tape, whose sweep settles the
// products of zero and infinity that the program's own sweep left open.
type replayer struct {
	*Tape
	memory       []Real
	inputs, args []Real
	weights      []float64
}

// replay finds the gradient anew. It reports false if an Operation fails.
func (w *Workspace) replay() bool {
	if !slices.ContainsFunc(w.Out, finite) {
		return true
	}
	if w.replayer == nil {
		w.replayer = &replayer{
			Tape: NewTape(), memory: make([]Real, len(w.memory)), weights: slices.Repeat([]float64{1}, len(w.Out)),
		}
	}
	r, p := w.replayer, w.program
	r.Reset()
	for i, x := range w.memory {
		r.memory[i] = Const(x)
	}
	r.inputs = r.inputs[:0]
	for _, x := range w.In {
		r.inputs = append(r.inputs, r.Input(x))
	}
	copy(r.cells(p.in), r.inputs)
	for _, s := range w.stages {
		for _, in := range s.forward {
			r.instruction(in, s.index)
		}
		switch h := s.host.(type) {
		case caller:
			r.calls(h)
		case forward:
			if h.active && w.memory[h.guard] != 0 && !r.operation(h, w) {
				return false
			}
		}
	}
	r.Gradient(w.Gradient, r.inputs, r.cells(p.out), r.weights)
	if allFinite(w.Gradient) {
		w.memory[doubtCell] = 0
	}
	return !w.env.Interrupted(0)
}

func (r *replayer) cells(s span) []Real { return r.memory[s.start : s.start+s.n] }

func (r *replayer) instruction(in replayed, index []uint32) {
	total := Real{}
	if in.Op.Reduces() {
		total = r.memory[in.C]
	}
	for lane := range uint32(in.N) {
		var x [3]Real
		for i, address := range []uint32{in.A, in.B, in.C}[:in.Op.Arity()] {
			if in.Broadcast>>i&1 == 0 {
				address += lane
			}
			x[i] = r.memory[address]
		}
		if in.Op == vec.Gather {
			x[0] = r.memory[in.A+index[in.B+lane]]
		}
		switch {
		case in.Op.Reduces():
			total = r.Add(total, r.lane(in.Op, x))
		case in.detaches:
			r.memory[in.Dst+lane] = r.Detach(x[0])
		default:
			r.memory[in.Dst+lane] = r.lane(in.Op, x)
		}
	}
	if in.Op.Reduces() {
		r.memory[in.Dst] = total
	}
}

// lane gives the first output of op, or the term that it sums. Further outputs are only partials.
func (r *replayer) lane(op vec.Op, x [3]Real) Real {
	switch op {
	case vec.Copy, vec.Gather, vec.Sum:
		return x[0]
	case vec.Select:
		return r.Select(x[0], x[1], x[2])
	case vec.MulAdd:
		return r.MulAdd(x[0], x[1], x[2])
	case vec.MulZeroAdd:
		return r.Add(r.MulZero(x[0], x[1]), x[2])
	case vec.Dot:
		op = vec.Mul
	case vec.SumLog:
		op = vec.Log
	case vec.Logistic, vec.SumLogistic:
		op = vec.Log1pExp
	case vec.LogAddExpShares:
		op = vec.LogAddExp
	}
	return r.op(op, x[0], x[1], Real{})
}

func (r *replayer) calls(c caller) {
	if !c.partials { // nothing flows through it, and its values are in memory
		return
	}
	for row := range c.out.n {
		r.args = r.args[:0]
		for _, arg := range c.args {
			r.args = append(r.args, r.memory[arg.start+min(row, arg.n-1)])
		}
		last := len(r.args) - 1
		if guard, _ := r.Value(r.args[last]); guard != 0 {
			r.memory[c.out.start+row] = r.Call(c.function, r.args[:last]...)
		}
	}
}

// operation runs an Operation again, since each Forward allows only one Backward.
func (r *replayer) operation(f forward, w *Workspace) bool {
	if !f.run(w) {
		return false
	}
	a := application{instance: w.instances[f.instance], in: f.in.of(w.memory), out: f.out.of(w.memory)}
	r.apply(a, r.cells(f.out), [][]Real{r.cells(f.in)})
	return true
}
