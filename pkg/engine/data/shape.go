package data

import (
	"fmt"
	"slices"
)

// maxRank bounds the dimensions of a value that has no declaration.
const maxRank = 16

// Shape infers a member's sizes, from the first element at each depth, and whether all its numbers
// could be integers. Read then finds what is ragged or no number.
func (s *Set) Shape(name string) (dims []int, whole bool, err error) {
	m := s.values[name]
	if m.text == nil {
		return m.Dims, !slices.ContainsFunc(m.Numbers, func(x float64) bool { return !isInt(x) }), nil
	}
	sc := scanner{text: m.text}
	for sc.take('[') {
		if dims = append(dims, 0); len(dims) > maxRank {
			return nil, false, &Error{Pointer: Pointer(name), Message: fmt.Sprintf("%s has more than %d dimensions", name, maxRank)}
		}
	}
	// The first array at each depth is counted until it closes, the innermost first.
	whole = true
	depth, counting := len(dims), len(dims)
	for sc.skipSpace(); !sc.atEnd(); sc.skipSpace() {
		switch {
		case sc.take(','):
			continue
		case sc.take('['):
			depth++
			continue
		case sc.take(']'):
			depth--
			counting = min(counting, depth)
		default:
			if x, ok := sc.number(); ok {
				whole = whole && isInt(x)
			} else if _, ok := sc.skipValue(); !ok {
				return dims, whole, nil
			}
		}
		if depth == counting && depth > 0 {
			dims[depth-1]++
		}
	}
	return dims, whole, nil
}
