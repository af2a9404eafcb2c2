package lower

import (
	"errors"

	"github.com/chainmill/chainmill/internal/stan/interp"
)

// NewBranchRunner returns a workspace that interprets a density in which each log of a sum of n
// exponentials is just the term that branch chooses.
func (m *Model) NewBranchRunner(poll func() error, d Density, branch func(n int) int) *Runner {
	r := m.densityProgram(d).NewRunner(poll)
	r.host.Printer, r.tape.Branch = nil, branch
	return r
}

// IsWall reports whether a density is zero at x by the model's design: because a support is left, or by a reject.
func (m *Model) IsWall(poll func() error, d Density, x []float64) bool {
	rejection, ok := errors.AsType[*interp.Rejection](m.Explain(poll, d, x))
	return ok && !rejection.Numerical
}
