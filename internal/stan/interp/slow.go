package interp

import "github.com/chainmill/chainmill/internal/stan/syntax"

// Interpretation is the work of the statements that a compiled program leaves to the interpreter.
type Interpretation struct {
	Steps    int        // of all
	Heaviest syntax.Pos // the statement that took the most
	most     int
}

// Interpretation returns the work since the host was made.
func (h *Host) Interpretation() Interpretation { return h.interpretation }

func (i *Interpretation) add(pos syntax.Pos, steps int) {
	i.Steps += steps
	if steps >= i.most {
		i.Heaviest, i.most = pos, steps
	}
}

// Declined lists where a trace has left a statement to the interpreter, and where a solver's function.
func (m *Machine) Declined() (statements, functions []syntax.Pos) { return m.declined, m.uncompiled }
