package graph

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// A compiled sweep has no orders, as the tape's has (see singular.go). It keeps two promises
// instead. No zero adjoint hides a pole, unless that is sure to be right, so a gradient in doubt is
// not finite and the tape finds it again. And the zeros that models meet at every point stop an
// infinite adjoint at once, so that those points stay fast.

// hazards is what an adjoint may have met on its way from the output.
type hazards struct {
	// needs lists the traits that a partial must have to multiply the adjoint in
	// any order. Without them it could be NaN just where the adjoint is zero, as
	// on a branch that was not taken, and MulZero keeps the zero.
	needs  traits
	varies bool // a partial that depends on the inputs, whose zeros may be of any order
	steep  bool // a pole that zero partials are to stop
	poles  int  // on the worst path: 1 for each square root, and sharp for any other
}

const sharp = 2

func (h hazards) or(other hazards) hazards {
	return hazards{h.needs | other.needs, h.varies || other.varies, h.steep || other.steep, max(h.poles, other.poles)}
}

// link is the dependence of a column on one of its operands.
type link struct {
	op           vec.Op
	i            int
	own, partial *node
	quotient     *node // if own is its divisor
}

// pole returns how steep the link can be, as hazards counts it.
func (l link) pole() int {
	switch {
	case l.partial.kind == constantNode:
	case l.op == vec.Sqrt:
		return 1
	case l.op == vec.Log, l.op == vec.Log1p, l.op == vec.LogGamma, l.op == vec.Div && l.i == 1:
		return sharp
	}
	return 0
}

// across returns a times the link's partial.
func (d *differentiator) across(a adjoint, l link) adjoint {
	if a.steep {
		a = d.stopped(a, l)
	}
	whole := l.partial
	if l.quotient != nil { // x / y² may be out of range where its product with the adjoint is not
		a = d.times(a, d.unary(vec.Neg, l.quotient))
		l.partial = d.binary(vec.Div, d.number(1), l.own)
	}
	switch {
	case l.pole() > 0 && !l.own.traits.has(positive):
		a = d.acrossPole(a, l, whole)
	case l.op == vec.Sqrt: // only underflow makes it zero
		a = d.times(a, d.elementwise(vec.Select, l.own, l.partial, d.number(0)))
	// Where an exponential overflows and the value does not, the adjoint is zero.
	case l.op == vec.Exp && a.column != nil && l.partial.n > 1:
		a.weights, a.column = nil, d.binary(vec.MulZero, d.product(a.weights, a.column, a.needs), l.partial)
	case l.op == vec.Exp && a.scalar != nil && l.partial.n == 1:
		a.scalar = d.binary(vec.MulZero, a.scalar, l.partial)
	default:
		a = d.times(a, l.partial)
	}
	a.varies = a.varies || l.partial.kind != constantNode
	return a
}

// acrossPole multiplies at once, and so that zero times infinity is NaN. The link's partial
// may be what is left of the whole one.
func (d *differentiator) acrossPole(a adjoint, l link, whole *node) adjoint {
	// Any other pole makes the value infinite, unless an adjoint of zero shuts it out.
	a.steep = a.steep || l.op == vec.Sqrt || a.varies && a.needs != 0
	if !a.varies && l.op != vec.Sqrt {
		return d.times(a, l.partial)
	}
	a.poles += l.pole()
	if !a.varies {
		return d.times(a, l.partial)
	}
	p := l.partial
	if a.needs != 0 {
		p = d.withoutNaN(whole, p)
	}
	product := adjoint{factor: a.factor, hazards: a.hazards}
	a.factor = 1
	return product.holding(d.binary(vec.Mul, d.value(a), p))
}

// withoutNaN is for the partials of a branch that was not taken. It is p, but 0 where whole is NaN.
func (g *columns) withoutNaN(whole, p *node) *node {
	return g.binary(vec.MulZero, g.binary(vec.Equal, whole, whole), p)
}

// stopped makes a steep adjoint zero where the link is flat, or mends the order of one root.
func (d *differentiator) stopped(a adjoint, l link) adjoint {
	open, h := l.partial, a.hazards
	if l.quotient != nil { // which does not underflow as early
		open = l.quotient
	}
	switch {
	case open.always(nonzero), l.op == vec.Abs:
		return a
	case open.kind == constantNode:
	case open.n == 1 && (a.column != nil || a.weights != nil): // which would cost a column for one number
		return a
	case l.op == vec.Div && l.i == 1: // it is zero where the dividend is
	case l.op == vec.Div, l.pole() > 0:
		return a
	case l.op == vec.Square && a.poles > 1:
		return a
	case l.op == vec.Square, l.op == vec.Exp:
		h.steep = false // they are zero nowhere else
	case a.poles > 1 && !l.own.traits.has(positive):
		open = d.elementwise(vec.Select, l.own, open, d.number(1))
	}
	a = d.gated(a, open, false)
	a.hazards = h
	return a
}

// withoutTwins makes a steep adjoint of x - y zero in the rows where they are one number.
func (d *differentiator) withoutTwins(a adjoint, difference *node) adjoint {
	source := func(x *node, row int) Real {
		if x.kind == gatherNode {
			return x.values.at(min(row, x.n-1))
		}
		return x.cell(row)
	}
	var differ series
	for row := range difference.n {
		differ.append(Bool(source(difference.args[0], row) != source(difference.args[1], row)))
	}
	return d.stopped(a, link{partial: d.constant(differ)})
}

// acrossCall is across for a Function, whose poles show only in its partials.
func (d *differentiator) acrossCall(a adjoint, l link) adjoint {
	varies := a.varies
	a = d.across(a, l)
	a.poles = sharp
	if !varies {
		return a
	}
	pole := d.binary(vec.Equal, d.unary(vec.Abs, l.partial), d.number(math.Inf(1)))
	marked := d.elementwise(vec.Select, pole, d.number(math.NaN()), d.value(a))
	return adjoint{factor: 1, hazards: a.hazards}.holding(marked)
}

// mayHideInfinity reports whether x can be finite though an operand or a partial is not. Without
// such a node, a gradient that is not finite belongs to a value that is not, or has itself overflowed.
func (x *node) mayHideInfinity() bool {
	switch {
	case !x.active:
		return false
	case x.kind == callNode, x.kind == applyNode, x.kind == stepsNode, x.computes(vec.Sqrt):
		return true
	case x.kind != elementwiseNode && x.kind != reduceNode:
		return false
	}
	switch x.op {
	case vec.Add, vec.Sub, vec.Neg, vec.Mul, vec.Square, vec.Abs, vec.Sum, vec.Dot,
		vec.Log, vec.Log1p, vec.SumLog, vec.LogGamma:
		return false
	case vec.Div:
		divisor := x.args[1]
		if divisor.computes(vec.Exp) { // as most scales are; see across
			divisor = divisor.args[0]
		}
		return !divisor.traits.has(polynomial)
	}
	return slices.ContainsFunc(x.args, func(arg *node) bool { return !arg.traits.has(polynomial) })
}
