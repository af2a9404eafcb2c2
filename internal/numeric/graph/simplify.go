package graph

import (
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// simplified returns a cheaper node equal to op(args), or nil.
func (g *columns) simplified(op vec.Op, args []*node) *node {
	x, y := args[0], args[len(args)-1]
	switch op {
	case vec.Neg:
		if x.computes(vec.Neg) {
			return x.args[0]
		}
		if x.computes(vec.Mul) {
			for i, factor := range x.args {
				if factor.kind == constantNode {
					return g.binary(vec.Mul, g.unary(vec.Neg, factor), x.args[1-i])
				}
			}
		}
	case vec.Square, vec.Abs:
		if x.computes(vec.Neg) {
			return g.unary(op, x.args[0])
		}
	case vec.Log:
		if x.computes(vec.Exp) {
			return x.args[0]
		}
	case vec.Add:
		switch {
		case x.is(0):
			return y
		case y.is(0):
			return x
		case x.computes(vec.Neg):
			return g.binary(vec.Sub, y, x.args[0])
		case y.computes(vec.Neg):
			return g.binary(vec.Sub, x, y.args[0])
		}
	case vec.Sub:
		switch {
		case y.is(0):
			return x
		case y.computes(vec.Neg):
			return g.binary(vec.Add, x, y.args[0])
		}
	case vec.Mul:
		if y.kind == constantNode {
			x, y = y, x
		}
		switch {
		case x.is(1):
			return y
		case x.is(-1):
			return g.unary(vec.Neg, y)
		case x == y:
			return g.unary(vec.Square, x)
		case x.kind == constantNode && y.computes(vec.Neg):
			return g.binary(vec.Mul, g.unary(vec.Neg, x), y.args[0])
		}
	case vec.Div:
		if y.is(1) {
			return x
		}
	case vec.MulZero:
		if x.is(0) {
			return x
		}
		if x.always(nonzero) || y.always(finite) {
			return g.binary(vec.Mul, x, y)
		}
	}
	return nil
}

// scalarFactor splits a wide x into one number and a column, if it is their product.
func (g *columns) scalarFactor(x *node) (factor, column *node, ok bool) {
	switch {
	case x.n == 1 || !g.simplify:
	case x.computes(vec.Neg):
		return g.number(-1), x.args[0], true
	case x.computes(vec.Mul) && x.args[0].n == 1:
		return x.args[0], x.args[1], true
	case x.computes(vec.Mul) && x.args[1].n == 1:
		return x.args[1], x.args[0], true
	}
	return nil, nil, false
}

// sum returns the sum of n rows of x.
func (g *columns) sum(x *node, n int) *node {
	switch {
	case x.n == 1:
		return g.binary(vec.Mul, g.number(float64(n)), x)
	case x.kind == constantNode:
		total := 0.0
		for row := range n {
			total += x.values.at(row).float()
		}
		return g.number(total)
	case !g.simplify:
	case x.computes(vec.Neg):
		return g.unary(vec.Neg, g.sum(x.args[0], n))
	case x.computes(vec.Mul):
		return g.dot(x.args[0], x.args[1], n)
	case x.computes(vec.Square):
		return g.dot(x.args[0], x.args[0], n)
	case x.computes(vec.Log) && n > 4:
		return g.reduce(vec.SumLog, x.args[0])
	case x.computes(vec.Log1pExp):
		total := g.reduce(vec.SumLogistic, x.args[0])
		g.extra(total, vec.SumLogistic, 0, 1, n)
		return total
	}
	return g.reduce(vec.Sum, x)
}

// dot returns the sum of n rows of x times y.
func (g *columns) dot(x, y *node, n int) *node {
	for range 2 {
		if x.n == 1 {
			return g.binary(vec.Mul, x, g.sum(y, n))
		}
		if factor, column, ok := g.scalarFactor(x); ok {
			return g.binary(vec.Mul, factor, g.dot(column, y, n))
		}
		x, y = y, x
	}
	if x.kind == constantNode && y.kind == constantNode {
		return g.sum(g.binary(vec.Mul, x, y), n)
	}
	if x.id > y.id {
		x, y = y, x
	}
	return g.reduce(vec.Dot, x, y)
}

func (g *columns) reduce(op vec.Op, args ...*node) *node {
	return g.shared(node{kind: reduceNode, op: op, n: 1, args: args})
}

// fuse joins each product that is used once, in a sum, with that sum.
func (g *columns) fuse(order []*node) {
	for _, x := range order {
		if !x.computes(vec.Add) && !x.computes(vec.Sub) {
			continue
		}
		for i, product := range x.args {
			other := x.args[1-i]
			if product.uses != 1 || product.n != x.n || !product.computes(vec.Mul) && !product.computes(vec.MulZero) {
				continue
			}
			args := []*node{product.args[0], product.args[1], other}
			if x.op == vec.Sub {
				if other.computes(vec.Mul) { // rounding just one of two equal products would leave a remainder
					continue
				}
				// A difference fuses if the sign can go to something that costs nothing to negate.
				candidates := args[2:]
				if i == 1 {
					candidates = args[:2]
				}
				if !g.negateOne(candidates, x.n) {
					continue
				}
			}
			x.op, x.args = vec.MulAdd, args
			if product.op == vec.MulZero {
				x.op = vec.MulZeroAdd
			}
			break
		}
	}
}

func (g *columns) negateOne(candidates []*node, n int) bool {
	for i, x := range candidates {
		switch {
		case x.kind == constantNode:
			candidates[i] = g.unary(vec.Neg, x)
		case x.n == 1 && n > narrow:
			candidates[i] = g.add(node{kind: elementwiseNode, op: vec.Neg, n: 1, args: []*node{x}})
		default:
			continue
		}
		return true
	}
	return false
}
