package interp

import (
	"slices"

	"github.com/chainmill/chainmill/internal/stan/check"
)

// Owning returns a copy of f in which these variables have storage of their own.
func (f *Frame) Owning(variables []*check.Variable) *Frame {
	own := &Frame{slices.Clone(f.reals), slices.Clone(f.values)}
	for _, v := range variables {
		own.bind(v, f.Value(v).Keep())
	}
	return own
}
