package model

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/library"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// takeLogarithm turns target += density into target += log(density), in a way that does not form
// the density: exp(-x^2/2) is 0 in floating point beyond x = 39, but its logarithm is in reach anywhere.
func takeLogarithm(s *check.Increment) error {
	if t := s.Value.Type(); !t.IsScalar() {
		return s.Errorf("the density must be a single number, but has the type %s", t).WithHint("multiply its elements with prod")
	}
	// Taking an expression apart goes over it once for each level.
	const maxNodes = 20_000
	nodes := 0
	check.Walk(s.Value, func(check.Expr) bool {
		nodes++
		return true
	})
	if nodes > maxNodes {
		return s.Errorf("the density has more than %d terms and operations", maxNodes).WithHint("give it as a log_density")
	}
	s.Value = logarithm(s.Value)
	return nil
}

func logarithm(e check.Expr) check.Expr {
	typed := check.Typed{Node: *e.Where(), T: value.Real.Type()}
	if c, ok := e.(*check.Conditional); ok {
		return &check.Conditional{Typed: typed, Cond: c.Cond, Then: logarithm(c.Then), Else: logarithm(c.Else)}
	}
	var s splitter
	parts := s.split(e, true)
	log := func(b *graph.Builder, leaves []graph.Real) graph.Real {
		factor, exponent := parts(b, leaves)
		return b.Add(b.Log(factor), exponent)
	}
	return &check.Builtin{Typed: typed, Name: "log", Overload: &library.Overload{Name: "log", Result: typed.T, Scalar: log}, Args: s.leaves}
}

// scaled computes a number as factor * exp(exponent), from the values of a splitter's leaves.
type scaled func(b *graph.Builder, leaves []graph.Real) (factor, exponent graph.Real)

// splitter takes an expression apart, down to leaves that are evaluated as they are.
type splitter struct{ leaves []check.Expr }

var one, zero = graph.Const(1), graph.Const(0)

// logForms are functions of one argument whose logarithm the library has.
var logForms = map[string]string{"inv_logit": "log_inv_logit", "Phi": "std_normal_lcdf"}

// split takes e apart. outermost says that e is a factor of the whole density, so that nothing is lost
// if its logarithm has no derivative where it is 0.
func (s *splitter) split(e check.Expr, outermost bool) scaled {
	if c, ok := e.(*check.Conditional); ok && nonNegative(c) {
		return s.exponential(logarithm(c))
	}
	call, ok := e.(*check.Builtin)
	if !ok || e.Type().Kind == value.Int || !outermost && !hasExponential(e) {
		return s.leaf(e)
	}
	if log := logForm(call); log != nil {
		return s.exponential(log)
	}
	if slices.ContainsFunc(call.Args, func(arg check.Expr) bool { return !arg.Type().IsScalar() }) {
		return s.leaf(e)
	}
	power := func(p float64) check.Expr {
		return &check.Literal{Typed: check.Typed{Node: call.Node, T: call.T}, Value: p}
	}
	switch args := call.Args; call.Name {
	case "*", ".*":
		return product(s.split(args[0], outermost), s.split(args[1], outermost), false)
	case "/", "./":
		return product(s.split(args[0], outermost), s.split(args[1], outermost), true)
	case "^", ".^", "pow":
		return s.power(args[0], args[1], outermost)
	case "sqrt":
		return s.power(args[0], power(0.5), outermost)
	case "square":
		return s.power(args[0], power(2), outermost)
	case "+", "-":
		if len(args) == 2 && hasExponential(e) {
			return sum(s.split(args[0], false), s.split(args[1], false), call.Name == "-")
		}
	}
	return s.leaf(e)
}

func (s *splitter) add(e check.Expr) int {
	s.leaves = append(s.leaves, e)
	return len(s.leaves) - 1
}

func (s *splitter) leaf(e check.Expr) scaled {
	i := s.add(e)
	return func(_ *graph.Builder, leaves []graph.Real) (_, _ graph.Real) { return leaves[i], zero }
}

func (s *splitter) exponential(log check.Expr) scaled {
	i := s.add(log)
	return func(_ *graph.Builder, leaves []graph.Real) (_, _ graph.Real) { return one, leaves[i] }
}

func (s *splitter) power(baseExpr, powerExpr check.Expr, outermost bool) scaled {
	base, i := s.split(baseExpr, outermost), s.add(powerExpr)
	return func(b *graph.Builder, leaves []graph.Real) (_, _ graph.Real) {
		factor, exponent := base(b, leaves)
		p := leaves[i]
		if outermost {
			exponent = b.Add(exponent, b.Log(b.Abs(factor)))
			factor = b.Select(b.Less(factor, zero), graph.Const(-1), one)
		}
		return b.Pow(factor, p), b.MulZero(p, exponent)
	}
}

func product(x, y scaled, divide bool) scaled {
	return func(b *graph.Builder, leaves []graph.Real) (_, _ graph.Real) {
		xFactor, xExponent := x(b, leaves)
		yFactor, yExponent := y(b, leaves)
		if divide {
			return b.Div(xFactor, yFactor), b.Sub(xExponent, yExponent)
		}
		return b.Mul(xFactor, yFactor), b.Add(xExponent, yExponent)
	}
}

// sum works at the scale of its greater term. A term that is switched off by a zero factor has no say.
func sum(x, y scaled, subtract bool) scaled {
	return func(b *graph.Builder, leaves []graph.Real) (_, _ graph.Real) {
		nothing := graph.Const(-math.MaxFloat64)
		xFactor, xExponent := x(b, leaves)
		yFactor, yExponent := y(b, leaves)
		if subtract {
			yFactor = b.Neg(yFactor)
		}
		top := b.Detach(b.Max(b.Max(b.Select(xFactor, xExponent, nothing), b.Select(yFactor, yExponent, nothing)), nothing))
		term := func(factor, exponent graph.Real) graph.Real {
			const largestExponent = 700 // only a term that is switched off lies above top
			return b.Mul(factor, b.Exp(b.Min(b.Sub(exponent, top), graph.Const(largestExponent))))
		}
		return b.Add(term(xFactor, xExponent), term(yFactor, yExponent)), top
	}
}

// logForm returns the logarithm of a call where that has a form of its own, or nil.
func logForm(call *check.Builtin) check.Expr {
	if len(call.Args) != 1 {
		return nil
	}
	name, arg := logForms[call.Name], call.Args[0]
	if call.Name == "exp" {
		return arg
	}
	if inner, ok := arg.(*check.Builtin); ok && inner.Name == "exp" {
		if reduction, ok := map[string]string{"prod": "sum", "sum": "log_sum_exp"}[call.Name]; ok {
			name, arg = reduction, inner.Args[0]
		}
	}
	overload, err := library.Resolve(name, []value.Type{arg.Type()})
	if err != nil {
		return nil
	}
	return &check.Builtin{Typed: call.Typed, Name: name, Overload: overload, Args: []check.Expr{arg}}
}

func hasExponential(e check.Expr) (found bool) {
	check.Walk(e, func(e check.Expr) bool {
		call, ok := e.(*check.Builtin)
		found = found || ok && (call.Name == "exp" || logForms[call.Name] != "")
		return !found
	})
	return found
}

// nonNegative reports whether e's form shows that it is never below zero.
func nonNegative(e check.Expr) bool {
	switch e := e.(type) {
	case *check.Literal:
		return true
	case *check.Promote:
		return nonNegative(e.X)
	case *check.Conditional:
		return nonNegative(e.Then) && nonNegative(e.Else)
	case *check.Builtin:
		switch e.Name {
		case "exp", "sqrt", "square", "abs", "pi":
			return true
		case "+", "*", "/":
			return !slices.ContainsFunc(e.Args, func(arg check.Expr) bool { return !nonNegative(arg) })
		}
	}
	return false
}
