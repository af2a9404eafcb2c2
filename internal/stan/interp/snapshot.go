package interp

import (
	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// hole marks a number that is given at each run.
var hole = graph.NewTape().Input(0)

// snapshot is values that an Operation takes with it. Their known numbers stay; each of the others
// is a hole, which one of the Operation's inputs fills.
type snapshot struct {
	values []value.Value
	holed  []bool
	holes  int
}

// add copies v, and appends what its holes stood for to inputs.
func (s *snapshot) add(v value.Value, inputs []graph.Real) []graph.Real {
	before := len(inputs)
	v = v.Keep()
	for cell := range Cells(v) {
		if _, known := cell.Const(); !known {
			inputs = append(inputs, *cell)
		}
	}
	s.values, s.holed, s.holes = append(s.values, v), append(s.holed, len(inputs) > before), s.holes+len(inputs)-before
	return inputs
}

// addHoles adds a value of v's shape that is all holes.
func (s *snapshot) addHoles(v value.Value) {
	v = v.Keep()
	for cell := range Cells(v) {
		*cell = hole
	}
	s.add(v, nil)
}

// fill returns the values with inputs in their holes. Those without holes are the snapshot's own.
func (s *snapshot) fill(arena *value.Arena, inputs []graph.Real) []value.Value {
	values := arena.Values(len(s.values))
	for i, v := range s.values {
		if values[i] = v; !s.holed[i] {
			continue
		}
		values[i] = arena.Clone(v)
		for cell := range Cells(values[i]) {
			if _, known := cell.Const(); !known {
				*cell, inputs = inputs[0], inputs[1:]
			}
		}
	}
	return values
}

// Inputs empties the machine's tape and returns xs as its inputs, in dst. Unless they are to be
// differentiated, they are known numbers.
func (m *Machine) Inputs(dst []graph.Real, xs []float64, differentiate bool) []graph.Real {
	m.tape.Reset()
	dst = dst[:0]
	for _, x := range xs {
		if differentiate {
			dst = append(dst, m.tape.Input(x))
		} else {
			dst = append(dst, graph.Const(x))
		}
	}
	return dst
}
