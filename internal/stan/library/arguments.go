package library

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// failure is what a body panics with to end its call with an error.
type failure struct{ error }

func fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

// number gives x's value, which a size or a branch is about to depend on.
func (e *Env) number(x graph.Real) float64 {
	v, ok := e.Value(x)
	if !ok {
		panic(failure{ErrSymbolic})
	}
	return v
}

// integer gives the value of an int, held within a range in which sums of sizes cannot overflow.
func (e *Env) integer(x graph.Real) int { return int(max(-1<<53, min(e.number(x), 1<<53))) }

// size gives the value of an int argument that must not be negative.
func (e *Env) size(v value.Value) int {
	n := e.integer(v.Data[0])
	if n < 0 {
		fail("the size %d must not be negative", n)
	}
	return n
}

// index turns an index from 1 to n into one from 0.
func (e *Env) index(x graph.Real, n int, what string) int {
	i := e.integer(x)
	if i < 1 || i > n {
		fail("%s is %d, but must be between 1 and %d", what, i, n)
	}
	return i - 1
}

// require checks each of xs, the named argument of the function being called.
func (e *Env) require(d graph.Domain, argument string, xs ...graph.Real) {
	for _, x := range xs {
		e.Require(x, d, e.function, argument)
	}
}

// blame, when deferred, adds the name of the function to a failed check that does not know it.
func (e *Env) blame() {
	switch r := recover().(type) {
	case nil:
	case *graph.DomainError:
		graph.Failf("%s: %s", e.function, r.Message)
	default:
		panic(r)
	}
}

func between(low, high float64) graph.Domain { return graph.Domain{Low: low, High: high} }

func above(low int) graph.Domain {
	return graph.Domain{Low: math.Nextafter(float64(low), math.Inf(1)), High: math.Inf(1), Text: fmt.Sprint("more than ", low)}
}

func sameShape(x, y value.Value) {
	if !slices.Equal(x.Dims, y.Dims) {
		fail("the sizes %s and %s must match", shapeOf(x), shapeOf(y))
	}
}

// sameSize checks two sizes, which x and y describe.
func sameSize(x string, m int, y string, n int) {
	if m != n {
		fail("%s (%d) must match %s (%d)", x, m, y, n)
	}
}

func nonEmpty(v value.Value, what string) {
	if len(v.Data) == 0 {
		fail("%s must not be empty", what)
	}
}

// order gives the number of rows of a matrix that must be square.
func order(m value.Value) int {
	if m.Rows() != m.Cols() {
		fail("the matrix is %s, but must be square", shapeOf(m))
	}
	return m.Rows()
}

// shapeOf spells a value's dimensions, such as "2 x 3".
func shapeOf(v value.Value) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(v.Dims), "[]"), " ", " x ")
}

// real wraps a scalar result.
func (e *Env) real(x graph.Real) value.Value { return e.Arena.Scalar(value.Real, x) }

// vector wraps xs as a result with one dimension.
func (e *Env) vector(xs []graph.Real) value.Value {
	return value.Value{Kind: value.Vector, Dims: e.Arena.Dims(len(xs)), Data: xs}
}

// shaped wraps xs, row by row, as a matrix.
func (e *Env) shaped(xs []graph.Real, rows, cols int) value.Value {
	return value.Value{Kind: value.Matrix, Dims: e.Arena.Dims(rows, cols), Data: xs}
}

// list gives f(0), ..., f(n-1).
func (e *Env) list(n int, f func(i int) graph.Real) []graph.Real {
	out := e.Arena.Reals(n)
	for i := range out {
		out[i] = f(i)
	}
	return out
}

// matrix gives the matrix whose elements are f(row, column).
func (e *Env) matrix(rows, cols int, f func(i, j int) graph.Real) value.Value {
	out := e.Arena.New(value.Matrix, rows, cols)
	for i := range rows {
		for j := range cols {
			out.Data[i*cols+j] = f(i, j)
		}
	}
	return out
}

// sum gives f(0) + ... + f(n-1).
func (e *Env) sum(n int, f func(i int) graph.Real) graph.Real { return e.Sum(e.list(n, f)) }

// at gives an element of a matrix.
func at(m value.Value, i, j int) graph.Real { return m.Data[i*m.Dims[1]+j] }

// row gives a row of a matrix, or a vector of an array of them.
func row(m value.Value, i int) []graph.Real {
	n := m.Dims[1]
	return m.Data[i*n : (i+1)*n]
}

// element gives element i of a container, or the scalar that stands for all of them.
func element(v value.Value, i int) graph.Real {
	if len(v.Dims) == 0 {
		return v.Data[0]
	}
	return v.Data[i]
}

// commonLength gives the length that the containers among a share, which is 1 if there are none.
func commonLength(a ...value.Value) int {
	n, first := 1, -1
	for i, v := range a {
		switch {
		case v.IsScalar():
		case first < 0:
			n, first = len(v.Data), i
		case len(v.Data) != n:
			fail("argument %d has %d elements and argument %d has %d, but they must match", first+1, n, i+1, len(v.Data))
		}
	}
	return n
}
