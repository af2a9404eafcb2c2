package model

import (
	"math"
	"slices"
	"strings"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/dist"
	"github.com/chainmill/chainmill/internal/stan/syntax"
)

// support is where a distribution in Stan's notation has mass.
type support struct {
	lower, upper edge
	integer      bool
	simplex      bool
	periodic     bool // the density goes on beyond the support, where there are no draws and no CDF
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

// otherSupports has the distributions that are no dist.Family and do not reach all the reals.
var otherSupports = map[string]support{
	"dirichlet":             {lower: edge{value: 0}, upper: edge{value: 1}, simplex: true},
	"categorical":           {lower: edge{value: 1}, upper: edge{value: math.Inf(1)}, integer: true},
	"categorical_logit":     {lower: edge{value: 1}, upper: edge{value: math.Inf(1)}, integer: true},
	"multinomial":           {lower: edge{value: 0}, upper: edge{value: math.Inf(1)}, integer: true},
	"dirichlet_multinomial": {lower: edge{value: 0}, upper: edge{value: math.Inf(1)}, integer: true},
}

// supportOf takes integer as the answer for a distribution that it does not know.
func supportOf(call *syntax.Call, integer bool) support {
	family := dist.Lookup(call.Name, len(call.Args))
	if family == nil {
		s, ok := otherSupports[call.Name]
		if !ok {
			return everywhere(integer)
		}
		if strings.HasPrefix(call.Name, "categorical") && len(call.Args) == 1 {
			s.upper.expr = &syntax.Call{Pos: call.Pos, Name: "size", Args: call.Args}
		}
		return s
	}
	// Two sets of arguments show whether each end is fixed or is one of the arguments.
	var rising, falling dist.Args
	for i := range rising {
		rising[i], falling[i] = graph.Int(100+i), graph.Int(1000-i)
	}
	var b graph.Builder
	s := everywhere(family.Discrete)
	s.periodic = family.Name == "von_mises"
	place := func(e *edge, first, second graph.Real) {
		if i := slices.Index(rising[:], first); i >= 0 && falling[i] == second {
			e.setTo(call.Args[i])
		} else if first == second {
			e.value, _ = first.Const()
		}
	}
	firstLow, firstHigh := family.Support(&b, rising)
	secondLow, secondHigh := family.Support(&b, falling)
	place(&s.lower, firstLow, secondLow)
	place(&s.upper, firstHigh, secondHigh)
	return s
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

// exceeds reports whether bounds reach beyond the one period that is a periodic density's support.
func (s support) exceeds(lower, upper float64) bool {
	const rounding = 1e-4 // of pi, as people write it
	return s.periodic && (lower < s.lower.value-rounding || upper > s.upper.value+rounding)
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
