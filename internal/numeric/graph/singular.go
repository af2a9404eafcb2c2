package graph

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// This file says what zero times infinity is in a reverse sweep.
//
// Each edge of the tape has an order: when its operand moves by a small d, its result moves by
// d^order. That is 1 nearly everywhere, 2 for a square at zero, 1/2 for a root at zero, and infinite
// if the result does not move. Orders multiply along a path. Where a path has both a zero and an
// infinite partial, it adds nothing if its order is above 1, and otherwise it stays NaN.

const (
	// flat is the order of a result that does not move. One that has underflowed or overflowed
	// counts as such, since the nearby points give the same number.
	flat = math.MaxFloat64
	// unknown is the order of a pole that no power is sure to make up for.
	unknown = 0
)

// bend is an edge that is a pole, or whose order is not 1.
type bend struct {
	edge  int
	order float64
	pole  bool
}

// bendOf describes the edge from operand i to out = op(x, y), whose partial is p. The order of an
// infinite value is that of its exponential, so exp(a log x) has order a at x = 0.
func bendOf(op vec.Op, i int, x, y, out, p float64) bend {
	own := [...]float64{x, y}[i]
	switch {
	case op == vec.Sqrt && own == 0:
		return bend{order: 0.5, pole: true}
	case (op == vec.Log || op == vec.LogGamma) && own == 0, op == vec.Log1p && own == -1:
		return bend{order: 1, pole: true}
	case op == vec.Div && i == 1 && own == 0:
		return bend{order: unknown, pole: true}
	case op == vec.MulZero && i == 1 && x == 0 && y != 0:
		return bend{order: flat}
	case math.IsInf(own, 0):
		return bend{order: orderAtInfinity(op, i, p)}
	case math.IsInf(out, 0):
		return bend{order: flat}
	case own == 0 && p == 0 && op != vec.Abs:
		return bend{order: 2}
	case own != 0 && (p == 0 || out == 0 && multiplies(op)):
		return bend{order: flat}
	}
	return bend{order: 1}
}

func multiplies(op vec.Op) bool {
	return op == vec.Mul || op == vec.MulZero || op == vec.Div || op == vec.Square
}

func orderAtInfinity(op vec.Op, i int, p float64) float64 {
	switch op {
	case vec.Exp, vec.Expm1, vec.InvLogit, vec.Log1pExp, vec.LogAddExp:
		return 1
	case vec.Add, vec.Sub, vec.Neg, vec.Mul, vec.MulZero, vec.Div, vec.Abs, vec.Min, vec.Max:
		if finite(p) && (op != vec.Div || i == 0) {
			return math.Abs(p)
		}
	}
	return unknown
}

// bendOfCall is bendOf for a Function, of which only the value and the partial are known.
func bendOfCall(own, out, p float64) bend {
	overflowed := math.IsInf(out, 0) && math.Abs(own) > 1
	switch {
	case math.IsInf(own, 0):
		return bend{order: unknown}
	case overflowed, p == 0 && own != 0:
		return bend{order: flat}
	case math.IsInf(p, 0):
		return bend{order: unknown, pole: true}
	case math.IsNaN(p) && finite(out): // a kink
		return bend{order: 1, pole: true}
	case p == 0:
		return bend{order: 2}
	}
	return bend{order: 1}
}

// carry returns what an edge adds to its operand's adjoint, and the order of the path through it,
// given those of its result.
func (b bend) carry(adjoint, partial, order float64) (float64, float64) {
	if order == flat || b.order == flat {
		order = flat
	} else {
		order = min(order*b.order, flat)
	}
	product := adjoint * partial
	switch {
	case finite(product):
	case order == flat, adjoint == 0 && !b.pole, b.pole && math.IsNaN(product) && order > 1:
		return 0, order
	case partial == 0 && b.order > 1 && order >= 1: // at 1 it is a norm, which like Abs has slope 0 at its kink
		return 0, order
	}
	return product, order
}

// sweepWithOrders is sweep for a tape that has met a pole.
func (t *Tape) sweepWithOrders(start, end int) {
	next, _ := slices.BinarySearchFunc(t.bends, end, func(b bend, edge int) int { return b.edge - edge })
	for i := end - 1; i >= start; i-- {
		e, b := &t.edges[i], bend{order: 1}
		if next > 0 && t.bends[next-1].edge == i {
			next--
			b = t.bends[next]
		}
		term, order := b.carry(t.adjoints[e.to], e.partial, t.orders[e.to])
		t.adjoints[e.from] += term
		t.orders[e.from] = min(t.orders[e.from], order)
	}
}

// startOrders gives order 1 to the outputs that have weight. No path reaches anything else yet.
func (t *Tape) startOrders(outputs []Real, weights []float64) {
	t.orders = slices.Grow(t.orders[:0], len(t.values))[:len(t.values)]
	for i := range t.orders {
		t.orders[i] = flat
	}
	for i, x := range outputs {
		if !x.known() && weights[i] != 0 {
			t.orders[x.position()] = 1
		}
	}
	t.flattenTwins()
}

// backwardFromPoles is an Operation's Backward where some results have adjoints that are not finite, as the root
// of a concentration has before the first dose. Those results go back apart from the rest, with finite weights, to
// learn which operands move them. As in bendOf, a zero slope is flat unless its operand is zero too.
func (t *Tape) backwardFromPoles(a application, outAdjoint []float64) []float64 {
	gentle, weights := slices.Clone(outAdjoint), make([]float64, len(outAdjoint))
	steep, order := 0.0, flat
	for j, adjoint := range outAdjoint {
		if finite(adjoint) {
			continue
		}
		gentle[j], weights[j] = 0, 2+math.Sin(float64(j+1)) // no simple ratios, which could cancel
		steep += adjoint
		if t.poles {
			order = min(order, t.orders[a.first+j])
		}
	}
	slopes := a.backward(weights)
	if a.instance.Forward(a.out, a.in) != nil { // each allows only one Backward
		return slices.Repeat([]float64{math.NaN()}, len(a.in))
	}
	inAdjoint := a.backward(gentle)
	for i, slope := range slopes {
		if slope != 0 || a.in[i] == 0 && 2*order < 1 {
			inAdjoint[i] += steep * slope
		}
	}
	return inAdjoint
}

// passOrders takes the paths through an Operation, which is smooth: a zero slope is of second order.
// Without an inAdjoint nothing is known of its slopes.
func (t *Tape) passOrders(a application, inAdjoint []float64) {
	order := flat
	for _, own := range t.orders[a.first : a.first+len(a.out)] {
		order = min(order, own)
	}
	for i, x := range a.operands {
		if x.known() {
			continue
		}
		own := order
		if inAdjoint != nil && inAdjoint[i] == 0 {
			own *= 2
		}
		t.orders[x.position()] = min(t.orders[x.position()], own)
	}
}

// flattenTwins marks the differences of two values that were computed alike from the same inputs,
// such as a point's distance from itself.
func (t *Tape) flattenTwins() {
	if len(t.ties) == 0 {
		return
	}
	t.histories = slices.Grow(t.histories[:0], len(t.values))[:len(t.values)]
	for i := range t.histories {
		t.histories[i] = uint64(i)
	}
	for i, e := range t.edges {
		if i == 0 || t.edges[i-1].to != e.to {
			t.histories[e.to] = math.Float64bits(t.values[e.to])
		}
		t.histories[e.to] = mix(mix(t.histories[e.to], math.Float64bits(e.partial)), t.histories[e.from])
	}
	for _, tie := range t.ties {
		left, right := &t.bends[tie], &t.bends[tie+1]
		if t.histories[t.edges[left.edge].from] == t.histories[t.edges[right.edge].from] {
			left.order, right.order = flat, flat
		}
	}
}
