package graph

import (
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// Env is what one evaluator lends to draws and Operations.
type Env struct {
	// Rand is the source of random draws. It may be replaced between runs.
	Rand *random.Rand
	// Host is for the code that owns the evaluator to reach its own state
	// (cancellation, printed output) from inside its Operations.
	Host any
	// Poll, if set, is called now and then in a long Operation. It may block. After
	// its first error every Operation fails.
	Poll func() error

	unpolled    int
	interrupted bool
}

// PollWork is the number of multiplications between polls.
const PollWork = 1 << 24

// Interrupted counts work that is about to be done, and reports whether to leave
// it undone. The Operation's results are then discarded. A nil Env is never interrupted.
func (e *Env) Interrupted(work int) bool {
	if e == nil {
		return false
	}
	if e.unpolled += work; e.unpolled >= PollWork {
		e.unpolled, e.interrupted = 0, e.interrupted || e.Poll != nil && e.Poll() != nil
	}
	return e.interrupted
}

// MatMulAdd is vec.MatMulAdd in pieces, between which it can be interrupted.
func (e *Env) MatMulAdd(dst vec.Matrix, alpha float64, a, b vec.Matrix) {
	work := dst.Rows * dst.Cols * a.Cols
	if work <= 8*PollWork || dst.Rows < 64 {
		if !e.Interrupted(work) {
			vec.MatMulAdd(dst, alpha, a, b)
		}
		return
	}
	top := dst.Rows / 16 * 8
	e.MatMulAdd(dst.Block(0, 0, top, dst.Cols), alpha, a.Block(0, 0, top, a.Cols), b)
	e.MatMulAdd(dst.Block(top, 0, dst.Rows-top, dst.Cols), alpha, a.Block(top, 0, dst.Rows-top, a.Cols), b)
}
