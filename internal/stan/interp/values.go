package interp

import (
	"fmt"
	"iter"
	"strings"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// Cells yields the place of each number in v, as stored.
func Cells(v value.Value) iter.Seq[*graph.Real] {
	return func(yield func(*graph.Real) bool) { visit(v, yield) }
}

func visit(v value.Value, yield func(*graph.Real) bool) bool {
	for i := range v.Data {
		if !yield(&v.Data[i]) {
			return false
		}
	}
	for _, part := range v.Parts {
		if !visit(part, yield) {
			return false
		}
	}
	return true
}

// sizeOf spells dimensions, such as "2 x 3".
func sizeOf(dims []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(dims), "[]"), " ", " x ")
}

// fits reports whether a value of one shape may be stored in another. An empty array cannot tell
// the sizes of its elements.
func fits(x, y []int) bool {
	for i := range x {
		if x[i] != y[i] {
			return false
		}
		if x[i] == 0 {
			break
		}
	}
	return true
}
