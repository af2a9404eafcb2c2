package constraint

import (
	"iter"
	"strconv"
	"strings"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// Declared is a variable, or a part of a tuple, with what its declaration says of it. Its flat
// forms, free and natural, are in Stan's order: array elements in turn, matrices column by column.
type Declared struct {
	Name      string
	Value     value.Value // no tuple
	Structure *Structure  // may be nil
	// Each is empty if not declared, and is otherwise repeated to cover Value.Data.
	Lower, Upper, Offset, Multiplier []graph.Real
}

// blocks gives the number of vectors or matrices in the value, and their sizes.
func (d *Declared) blocks() (count, rows, cols int) {
	v := d.Value
	if v.Kind.Rank() == 0 {
		return len(v.Data), 1, 1
	}
	return value.Count(v.Dims[:v.Depth()]), v.Rows(), v.Cols()
}

// Order yields each natural coordinate with its place in Value.Data.
func (d *Declared) Order() iter.Seq2[int, int] {
	count, rows, cols := d.blocks()
	return func(yield func(int, int) bool) {
		k := 0
		for block := range count {
			for j := range cols {
				for i := range rows {
					if !yield(k, (block*rows+i)*cols+j) {
						return
					}
					k++
				}
			}
		}
	}
}

// FreeSize is the number of free numbers.
func (d *Declared) FreeSize() int {
	count, rows, cols := d.blocks()
	if d.Structure == nil || count == 0 {
		return len(d.Value.Data)
	}
	return count * d.Structure.FreeSize(rows, cols)
}

// Bounds gives the bounds of element i of Value.Data, infinite where there are none.
func (d *Declared) Bounds(i int) (lower, upper graph.Real) {
	return repeated(d.Lower, i, minusInfinity), repeated(d.Upper, i, infinity)
}

func repeated(xs []graph.Real, i int, absent graph.Real) graph.Real {
	switch len(xs) {
	case 0:
		return absent
	case 1:
		return xs[0]
	}
	return xs[i%len(xs)]
}

func (d *Declared) affine() bool  { return len(d.Offset)+len(d.Multiplier) > 0 }
func (d *Declared) bounded() bool { return len(d.Lower)+len(d.Upper) > 0 }

// Constrain sets the value from the free numbers x, and passes the terms of the log Jacobian to
// add. Integers are their own free numbers, and are checked against their bounds.
func (d *Declared) Constrain(b *graph.Builder, arena *value.Arena, x []graph.Real, add func(graph.Real)) {
	y := d.Value.Data
	if d.Structure != nil {
		count, rows, cols := d.blocks()
		for k := range count {
			n := len(x) / count
			add(d.Structure.Constrain(b, arena, x[k*n:][:n], y[k*rows*cols:][:rows*cols], rows, cols))
		}
		return
	}
	if d.Value.Kind == value.Int || !d.affine() && !d.bounded() {
		d.SetNatural(b, x)
		d.Check(b, arena, false)
		return
	}
	for k, i := range d.Order() {
		var logJacobian graph.Real
		switch lower, upper := d.Bounds(i); {
		case d.affine():
			y[i], logJacobian = Affine(b, x[k], repeated(d.Offset, i, zero), repeated(d.Multiplier, i, one))
		case upper == infinity:
			y[i], logJacobian = Lower(b, x[k], lower)
		case lower == minusInfinity:
			y[i], logJacobian = Upper(b, x[k], upper)
		default:
			y[i], logJacobian = Bounded(b, x[k], lower, upper)
		}
		add(logJacobian)
	}
}

// SetNatural sets the value from its natural coordinates, unchecked.
func (d *Declared) SetNatural(b *graph.Builder, x []graph.Real) {
	for k, i := range d.Order() {
		if d.Value.Data[i] = x[k]; d.Value.Kind == value.Int {
			d.Value.Data[i] = b.Floor(x[k]) // which has no derivative
		}
	}
}

// Free checks the value and sets x to its free numbers.
func (d *Declared) Free(b *graph.Builder, arena *value.Arena, x []graph.Real) {
	d.Check(b, arena, false)
	y := d.Value.Data
	if d.Structure != nil {
		count, rows, cols := d.blocks()
		for k := range count {
			n := len(x) / count
			d.Structure.Free(b, arena, y[k*rows*cols:][:rows*cols], x[k*n:][:n], rows, cols)
		}
		return
	}
	for k, i := range d.Order() {
		switch lower, upper := d.Bounds(i); {
		case d.affine():
			x[k] = FreeAffine(b, y[i], repeated(d.Offset, i, zero), repeated(d.Multiplier, i, one))
		case d.bounded() && d.Value.Kind != value.Int:
			x[k] = FreeBounded(b, y[i], lower, upper)
		default:
			x[k] = y[i]
		}
	}
}

// Check requires the value to meet its constraint. With allowNaN, NaN lies within any bounds.
func (d *Declared) Check(b *graph.Builder, arena *value.Arena, allowNaN bool) {
	v := d.Value
	if d.Structure != nil {
		count, rows, cols := d.blocks()
		for k := range count {
			d.Structure.Check(b, arena, Element(d.Name, v.Dims[:v.Depth()], k), v.Data[k*rows*cols:][:rows*cols], rows, cols)
		}
	}
	if !d.bounded() {
		return
	}
	for i, y := range v.Data {
		lower, upper := d.Bounds(i)
		if allowNaN {
			y = b.Select(b.Equal(y, y), y, lower)
		}
		if !within(b, y, lower, upper) {
			failBounds(b, Element(d.Name, v.Dims, i), y, lower, upper)
		}
	}
}

// Element names element i, counted row by row from 0, of a variable with these dimensions.
func Element(name string, dims []int, i int) string {
	if len(dims) == 0 {
		return name
	}
	indices := make([]string, len(dims))
	for d := len(dims) - 1; d >= 0; d-- {
		indices[d], i = strconv.Itoa(i%dims[d]+1), i/dims[d]
	}
	return name + "[" + strings.Join(indices, ",") + "]"
}
