package model

import (
	"math"

	"github.com/chainmill/chainmill/pkg/engine/syntax"
)

// support is where a distribution in Stan's notation has mass.
type support struct {
	lower, upper edge
	integer      bool
	simplex      bool
	known        bool // false for a user's distribution, and for a misspelt one
}

// edge is one end of a support: value or, if it is set, expr, whose value is not known yet.
type edge struct {
	value float64 // infinite beside an expr
	expr  syntax.Expr
}

func (e edge) bounded() bool { return e.expr != nil || !math.IsInf(e.value, 0) }

func everywhere(integer bool) support {
	return support{lower: edge{value: math.Inf(-1)}, upper: edge{value: math.Inf(1)}, integer: integer}
}

// setTo moves an infinite edge to an argument of the distribution.
func (e *edge) setTo(arg syntax.Expr) {
	sign, magnitude := 1.0, arg
	if negation, ok := arg.(*syntax.Unary); ok && negation.Op == "-" {
		sign, magnitude = -1, negation.X
	}
	if number, ok := magnitude.(*syntax.Number); ok {
		e.value = sign * number.Value
	} else {
		e.expr = arg
	}
}

// narrowed is a support within bounds.
type narrowed struct {
	lower, upper       syntax.Expr // nil where there is no end
	cutBelow, cutAbove bool        // the bounds may take mass away there
}

func (s support) within(pos syntax.Pos, lower, upper float64) narrowed {
	end := func(e edge, bound float64, cut bool, tighter string) syntax.Expr {
		switch {
		case cut && e.expr != nil:
			return &syntax.Call{Pos: pos, Name: tighter, Args: []syntax.Expr{e.expr, literal(pos, bound, s.integer)}}
		case cut:
			return literal(pos, bound, s.integer)
		case e.expr == nil && e.bounded():
			return literal(pos, e.value, s.integer)
		default:
			return e.expr
		}
	}
	n := narrowed{cutBelow: lower > s.lower.value, cutAbove: upper < s.upper.value}
	greater, lesser := "fmax", "fmin"
	if s.integer {
		greater, lesser = "max", "min"
	}
	n.lower, n.upper = end(s.lower, lower, n.cutBelow, greater), end(s.upper, upper, n.cutAbove, lesser)
	return n
}

// statement returns variable ~ distribution, renormalised to what is left of its support.
func (n narrowed) statement(variable string, distribution *syntax.Call) syntax.Stmt {
	s := &syntax.Tilde{Pos: distribution.Pos, Variate: &syntax.Name{Pos: distribution.Pos, Name: variable}, Distribution: distribution}
	if n.cutBelow {
		s.Lower = n.lower
	}
	if n.cutAbove {
		s.Upper = n.upper
	}
	return s
}
