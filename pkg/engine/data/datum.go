package data

import (
	"fmt"
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// Datum is a named number, or an array of them. Its declaration says whether they must be integers.
type Datum struct {
	Name    string
	Dims    []int     // nil for a scalar
	Numbers []float64 // the last index moves fastest
	// Labels, unless nil, are what the numbers 1, 2 and so on stand for.
	Labels []string
}

// Scalar returns one number.
func Scalar(name string, x float64) Datum { return Datum{Name: name, Numbers: []float64{x}} }

// Column returns a vector or an array of one dimension.
func Column(name string, numbers []float64) Datum {
	return Datum{Name: name, Dims: []int{len(numbers)}, Numbers: numbers}
}

// Labelled returns a column of indices, from 1, into labels.
func Labelled(name string, indices []float64, labels []string) Datum {
	d := Column(name, indices)
	d.Labels = labels
	return d
}

// Matrix returns a copy of columns of one length, side by side.
func Matrix(name string, columns [][]float64) Datum {
	rows := 0
	if len(columns) > 0 {
		rows = len(columns[0])
	}
	d := Datum{Name: name, Dims: []int{rows, len(columns)}, Numbers: make([]float64, 0, rows*len(columns))}
	for row := range rows {
		for _, column := range columns {
			d.Numbers = append(d.Numbers, column[row])
		}
	}
	return d
}

func (d Datum) mustFit() {
	if value.Count(d.Dims) != len(d.Numbers) {
		panic(fmt.Sprintf("data: %s has the sizes %v, but %d numbers", d.Name, d.Dims, len(d.Numbers)))
	}
}

// datum copies d to dst. As in JSON, a number and a list of one stand for each other.
func (r *reader) datum(d Datum, dst value.Value) *Error {
	switch {
	case len(d.Numbers) == 0 && isEmpty(dst):
		return nil
	case dst.Kind == value.Tuple:
		return r.fail("is a tuple, but is given as numbers")
	case !slices.Equal(withoutLastOnes(d.Dims), withoutLastOnes(dst.Dims)):
		if len(d.Dims) == 1 && len(dst.Dims) == 1 {
			return r.wrongSize(d.Dims[0], dst.Dims[0])
		}
		return r.fail("is %s, but is declared as %s", describeShape(d.Dims), describeShape(dst.Dims))
	}
	for i, x := range d.Numbers {
		if dst.Kind == value.Int {
			if !isInt(x) {
				r.path = pathTo(i, dst.Dims)
				return r.notAnInteger(x)
			}
			x = float64(int(x)) // An integer has no negative zero.
		}
		dst.Data[i] = graph.Const(x)
	}
	return nil
}

func withoutLastOnes(dims []int) []int {
	for len(dims) > 0 && dims[len(dims)-1] == 1 {
		dims = dims[:len(dims)-1]
	}
	return dims
}

func describeShape(dims []int) string {
	switch len(dims) {
	case 0:
		return "one number"
	case 1:
		return "an array of " + countElements(dims[0])
	}
	return dimensions(dims)
}

// pathTo leads to the number at an offset.
func pathTo(offset int, dims []int) []step {
	path := make([]step, len(dims))
	for i, size := range slices.Backward(dims) {
		path[i].index, offset = offset%size, offset/size
	}
	return path
}
