package factor

import (
	"iter"

	"github.com/chainmill/chainmill/internal/stan/check"
)

// declarations yields those that stand directly in a block.
func declarations(block []check.Stmt) iter.Seq[*check.Declare] {
	return func(yield func(*check.Declare) bool) {
		for _, s := range block {
			if d, ok := s.(*check.Declare); ok && !yield(d) {
				return
			}
		}
	}
}

// inspect visits the statements and expressions in s, which may be nil, but not those of the functions it calls.
func inspect(s check.Stmt, statement func(check.Stmt), expression func(check.Expr)) {
	if s == nil {
		return
	}
	statement(s)
	for _, e := range expressionsOf(s) {
		check.Walk(e, func(e check.Expr) bool {
			expression(e)
			return true
		})
	}
	for _, inner := range statementsOf(s) {
		inspect(inner, statement, expression)
	}
}

// statementsOf lists the statements directly inside s. Some may be nil.
func statementsOf(s check.Stmt) []check.Stmt {
	switch s := s.(type) {
	case *check.Block:
		return s.Body
	case *check.If:
		return []check.Stmt{s.Then, s.Else}
	case *check.While:
		return []check.Stmt{s.Body}
	case *check.For:
		return []check.Stmt{s.Body}
	case *check.ForEach:
		return []check.Stmt{s.Body}
	}
	return nil
}

// expressionsOf lists the expressions whose values s itself uses. Some may be nil.
func expressionsOf(s check.Stmt) []check.Expr {
	switch s := s.(type) {
	case *check.Declare:
		lower, upper := boundsOf(s.Type)
		return append(append(lower, upper...), s.Init)
	case *check.Assign:
		return []check.Expr{s.Value}
	case *check.Increment:
		return []check.Expr{s.Value}
	case *check.Truncated:
		return append(s.Args[:len(s.Args):len(s.Args)], s.Lower, s.Upper)
	case *check.Evaluate:
		return []check.Expr{s.Call}
	case *check.If:
		return []check.Expr{s.Cond}
	case *check.While:
		return []check.Expr{s.Cond}
	case *check.ForEach:
		return []check.Expr{s.Over}
	case *check.Return:
		return []check.Expr{s.Value}
	}
	return nil
}

// boundsOf lists the bounds of a type, or of each part of a tuple. Some may be nil.
func boundsOf(t *check.SizedType) (lower, upper []check.Expr) {
	lower, upper = []check.Expr{t.Lower}, []check.Expr{t.Upper}
	for _, part := range t.Parts {
		partLower, partUpper := boundsOf(part)
		lower, upper = append(lower, partLower...), append(upper, partUpper...)
	}
	return lower, upper
}
