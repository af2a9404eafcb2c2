// Package library defines Stan's built-in functions and operators: their signatures, for the type
// checker, and their bodies, each written once over a graph.Builder.
package library

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// Env is what a call runs in.
type Env struct {
	*graph.Builder
	// Arena holds results and scratch space.
	Arena *value.Arena
	// AddJacobian receives the log Jacobian of the functions whose names end in _jacobian.
	AddJacobian func(graph.Real)
	// Poll, if set, is called now and then in a long call. It may block, or panic to stop.
	Poll func()

	function string // the one being called, for messages
	unpolled int    // operations since the last Poll
}

// spend counts the work of a call whose cost outgrows its arguments, in scalar operations.
func (e *Env) spend(operations int) {
	if e.unpolled += operations; e.unpolled > 1<<16 && e.Poll != nil {
		e.unpolled = 0
		e.Poll()
	}
}

// Overload is a function or operator resolved for one list of argument types. It is immutable.
type Overload struct {
	Name   string
	Result value.Type
	// Promotions counts the arguments promoted from int to real, for ranking against a program's
	// own overloads of the name.
	Promotions int

	// Scalar is set when the result and every argument are scalars. It does what Call does, without
	// allocating, and neither keeps nor changes x. It fails only through the Builder's checks.
	Scalar func(b *graph.Builder, x []graph.Real) graph.Real
	// Unary or Binary is set besides, for most such functions of one or two arguments, and is cheaper.
	Unary  func(b *graph.Builder, x graph.Real) graph.Real
	Binary func(b *graph.Builder, x, y graph.Real) graph.Real

	body body
}

// ErrSymbolic is the error of a call on a trace whose shape or control flow depends on a symbol,
// such as rep_vector(0, n) for a random n. The statement must be interpreted instead.
var ErrSymbolic = errors.New("a size or index is not known until the program runs")

// Call evaluates the overload. It does not change args; the result is in env's arena or shares the
// storage of an argument. The error is ErrSymbolic or says which size or index was wrong. Checks of
// values go through the Builder, and the arena's LimitError remains a panic.
func (o *Overload) Call(env *Env, args []value.Value) (result value.Value, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = fmt.Errorf("%s: %w", describe(o.Name), r.error)
		default:
			panic(r)
		}
	}()
	env.function = o.Name
	result = o.body(env, args)
	result.Kind = o.Result.Kind
	return result, nil
}

// Resolve picks the overload that needs the fewest promotions. An operator goes by its spelling,
// such as ".*" or "'", and "-" is unary or binary by the number of arguments. A distribution goes by
// its full name, such as normal_lpdf or normal_lupdf, with the variate first. The error lists the
// candidates, or says why there are none.
func Resolve(name string, args []value.Type) (*Overload, error) {
	fn, ok := registry[canonical(name)]
	if !ok {
		if why, ok := Missing(name); ok {
			return nil, errors.New(why)
		}
		return nil, fmt.Errorf("there is no function named %s", name)
	}
	var best *Overload
	for _, r := range fn.rules {
		if o := r.resolve(args); o != nil && (best == nil || o.Promotions < best.Promotions) {
			best = o
		}
	}
	if best == nil {
		return nil, fmt.Errorf("%s cannot take (%s); it takes:\n  %s",
			describe(name), value.Join(args), strings.Join(fn.signatures(), "\n  "))
	}
	best.Name = name
	return best, nil
}

// Has reports whether name is a built-in function or operator.
func Has(name string) bool {
	_, ok := registry[canonical(name)]
	return ok
}

// Names lists the functions, without the operators, in alphabetical order.
func Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(registry)), isOperator)
}

// Function describes a function or operator to people.
type Function struct {
	Name       string   `json:"name"`
	Group      string   `json:"group"`
	Signatures []string `json:"signatures"` // such as "(vector, vector) => real"
}

// Functions lists every function and operator, those that take a function included, in alphabetical order.
func Functions() []Function {
	var all []Function
	for name, fn := range registry {
		all = append(all, Function{Name: name, Group: string(fn.group), Signatures: fn.signatures()})
	}
	all = append(all, higherOrder()...)
	slices.SortFunc(all, func(f, g Function) int { return strings.Compare(f.Name, g.Name) })
	return all
}

// canonical maps the unnormalised densities to the normalised, as constants are always kept.
func canonical(name string) string {
	if stem, ok := strings.CutSuffix(name, "_lupdf"); ok {
		return stem + "_lpdf"
	}
	if stem, ok := strings.CutSuffix(name, "_lupmf"); ok {
		return stem + "_lpmf"
	}
	return name
}

func isOperator(name string) bool { return !strings.ContainsAny(name, "abcdefghijklmnopqrstuvwxyz") }

func describe(name string) string {
	if isOperator(name) {
		return "the operator " + name
	}
	return name
}
