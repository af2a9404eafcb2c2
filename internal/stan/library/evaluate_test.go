package library

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// call is a line of testdata/calls.txt.
type call struct{ text, want string }

// calls gives the reference calls, and the arguments that they share, by name.
var calls = sync.OnceValues(func() (all []call, arguments map[string]string) {
	file, err := os.ReadFile("testdata/calls.txt")
	if err != nil {
		panic(err)
	}
	arguments = map[string]string{}
	for line := range strings.SplitSeq(string(file), "\n") {
		if name, text, ok := strings.Cut(line, " := "); ok && line[0] != '#' {
			arguments[name] = text
		} else if text, want, ok := strings.Cut(line, " => "); ok && line[0] != '#' {
			all = append(all, call{text, want})
		}
	}
	return all, arguments
})

type typed struct {
	value.Value
	t value.Type
}

// evaluator runs expressions of literals and calls. Each real literal passes through input, so that
// a test can differentiate with respect to it.
type evaluator struct {
	Env
	input  func(x float64) graph.Real
	named  map[string]typed
	called func(name string)
}

func newEvaluator(b *graph.Builder, input func(float64) graph.Real) *evaluator {
	b.Env = &graph.Env{Rand: random.New(1, 0, random.Generated)}
	return &evaluator{
		Env:   Env{Builder: b, Arena: value.NewArena(64 << 20)},
		input: input, named: map[string]typed{}, called: func(string) {},
	}
}

func plain() *evaluator { return newEvaluator(new(graph.Builder), graph.Const) }

// try evaluates text, and gives any failure as an error.
func (e *evaluator) try(text string) (result typed, err error) {
	defer func() {
		if r := recover(); r != nil {
			var isError bool
			if err, isError = r.(error); !isError {
				panic(r)
			}
		}
	}()
	return e.text(text), nil
}

func (e *evaluator) must(t *testing.T, text string) typed {
	t.Helper()
	v, err := e.try(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

func (e *evaluator) text(text string) typed {
	x, err := syntax.ParseExpression(&syntax.Source{Text: text})
	if err != nil {
		panic(err)
	}
	return e.eval(x)
}

func (e *evaluator) eval(x syntax.Expr) typed {
	switch x := x.(type) {
	case *syntax.Number:
		if x.IsInt {
			return typed{e.Arena.Scalar(value.Int, graph.Const(x.Value)), value.Int.Type()}
		}
		return typed{e.real(e.input(x.Value)), value.Real.Type()}
	case *syntax.Name:
		if _, done := e.named[x.Name]; !done {
			_, arguments := calls()
			e.named[x.Name] = e.text(arguments[x.Name])
		}
		return e.named[x.Name]
	case *syntax.Unary:
		return e.call(x.Op, e.eval(x.X))
	case *syntax.Binary:
		return e.call(x.Op, e.eval(x.X), e.eval(x.Y))
	case *syntax.Call:
		return e.call(x.Name, e.all(x.Args)...)
	case *syntax.Projection:
		tuple := e.eval(x.X)
		return typed{tuple.Parts[x.Field-1], tuple.t.Parts[x.Field-1]}
	case *syntax.TupleLiteral:
		values, types := split(e.all(x.Elements))
		return typed{e.Arena.Tuple(values...), value.TupleOf(types...)}
	case *syntax.ArrayLiteral:
		elements := e.all(x.Elements)
		array := e.call("rep_array", elements[0], e.text("1"))
		for _, element := range elements[1:] {
			array = e.call("append_array", array, e.call("rep_array", element, e.text("1")))
		}
		return array
	case *syntax.RowLiteral:
		array := e.eval(&syntax.ArrayLiteral{Elements: x.Elements})
		if array.Kind == value.RowVector {
			return e.call("to_matrix", array)
		}
		return e.call("to_row_vector", array)
	}
	panic(fmt.Sprintf("unexpected %T", x))
}

func (e *evaluator) all(xs []syntax.Expr) []typed {
	var out []typed
	for _, x := range xs {
		out = append(out, e.eval(x))
	}
	return out
}

func split(args []typed) (values []value.Value, types []value.Type) {
	for _, a := range args {
		values, types = append(values, a.Value), append(types, a.t)
	}
	return values, types
}

// call also checks what every overload promises: that its arguments are left alone, and that its
// result is a well-formed value of the declared type.
func (e *evaluator) call(name string, args ...typed) typed {
	values, types := split(args)
	o, err := Resolve(name, types)
	if err != nil {
		panic(err)
	}
	e.called(name)
	var before []value.Value
	for _, v := range values {
		before = append(before, e.Arena.Clone(v))
	}
	result, err := o.Call(&e.Env, values)
	if err != nil {
		panic(err)
	}
	for i, v := range values {
		if !slices.Equal(v.Data, before[i].Data) || !slices.Equal(v.Dims, before[i].Dims) {
			panic(errors.New(name + " changed an argument"))
		}
	}
	if !wellFormed(result, o.Result) {
		panic(fmt.Errorf("%s gave a %v of size %v for the type %v", name, result.Kind, result.Dims, o.Result))
	}
	return typed{result, o.Result}
}

func wellFormed(v value.Value, t value.Type) bool {
	if promoted := v.Kind == value.Int && t.Kind == value.Real; v.Kind != t.Kind && !promoted || len(v.Dims) != t.Rank() {
		return false
	}
	if t.Kind != value.Tuple {
		return len(v.Data) == value.Count(v.Dims)
	}
	for i, part := range v.Parts {
		if !wellFormed(part, t.Parts[i%len(t.Parts)]) {
			return false
		}
	}
	return len(v.Parts) == value.Count(v.Dims)*len(t.Parts)
}

func (e *evaluator) numbers(v typed) []float64 {
	out := make([]float64, len(v.Data))
	for i, x := range v.Data {
		out[i] = e.number(x)
	}
	return out
}
