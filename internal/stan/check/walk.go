package check

import "strings"

// Walk visits e and, wherever visit returns true, what is inside it. It does not enter the bodies of
// functions. A nil e is skipped.
func Walk(e Expr, visit func(Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	var operands []Expr
	switch e := e.(type) {
	case *Promote:
		operands = []Expr{e.X}
	case *Builtin:
		operands = e.Args
	case *Call:
		operands = e.Args
	case *HigherOrder:
		operands = e.Args
	case *Logical:
		operands = []Expr{e.X, e.Y}
	case *Conditional:
		operands = []Expr{e.Cond, e.Then, e.Else}
	case *Indexed:
		operands = []Expr{e.X}
		for _, index := range e.Indices {
			operands = append(operands, index.At, index.From, index.To)
		}
	case *Projection:
		operands = []Expr{e.X}
	case *Construct:
		operands = e.Elements
	}
	for _, operand := range operands {
		Walk(operand, visit)
	}
}

// draws reports whether e itself is a random draw.
func draws(e Expr) bool {
	switch e := e.(type) {
	case *Builtin:
		return strings.HasSuffix(e.Name, "_rng")
	case *Call:
		return strings.HasSuffix(e.Function.Name, "_rng")
	default:
		return false
	}
}
