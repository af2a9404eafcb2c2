package graph

import (
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// differentiator adds the reverse sweep to a graph, as more columns.
type differentiator struct {
	*columns
	totals []*adjoint // by node id
	routes [][]route  // by node id
}

// gradient returns the derivative of the sum of the n rows of output with
// respect to input. order lists the nodes of output, each after its arguments.
func (g *columns) gradient(order []*node, output *node, n int, input *node) *node {
	d := differentiator{columns: g, totals: make([]*adjoint, len(g.nodes)), routes: make([][]route, len(g.nodes))}
	d.contribute(output, adjoint{factor: 1}, n)
	for _, x := range slices.Backward(order) {
		if x != input {
			if a, ok := d.total(x); ok {
				d.pull(x, a)
			}
		}
	}
	if a, ok := d.total(input); ok {
		return d.value(a)
	}
	return g.number(0)
}

// contribute adds a, which has n rows, to the adjoint of x.
func (d *differentiator) contribute(x *node, a adjoint, n int) {
	if !x.active {
		return
	}
	if x.n == 1 {
		a = d.summed(a, n)
	}
	if total := d.totals[x.id]; total != nil {
		a = d.plus(*total, a)
	}
	d.totals[x.id] = &a
}

// chain contributes a times the partial p, over n rows, to x.
func (d *differentiator) chain(x *node, a adjoint, p *node, n int) {
	if x.n == 1 && p.n == 1 {
		a, n = d.summed(a, n), 1
	}
	d.contribute(x, d.times(a, p), n)
}

// total returns the whole adjoint of x, once all its users have contributed.
func (d *differentiator) total(x *node) (adjoint, bool) {
	d.receive(x)
	if total := d.totals[x.id]; total != nil {
		return *total, true
	}
	return adjoint{}, false
}

// pull passes a, the adjoint of x, to x's arguments.
func (d *differentiator) pull(x *node, a adjoint) {
	switch x.kind {
	case elementwiseNode:
		op := x.op
		for i, arg := range x.args {
			if arg.active && flows(op, i) {
				d.chainElementwise(x, op, i, a)
			}
		}
	case reduceNode:
		for i, arg := range x.args {
			d.chain(arg, a, d.reducePartial(x, i), arg.n)
		}
	case sliceNode:
		to := series{n: x.n, first: reference(x.args[0].id, x.offset).bits, step: 1}
		d.route(a, to)
	case gatherNode:
		d.route(a, x.values)
	case callNode:
		x.span, a.needs = x.n*len(x.args), afterBranch
		for i, arg := range x.args[:len(x.args)-1] {
			p := d.shared(node{kind: sliceNode, n: x.n, offset: (i + 1) * x.n, args: []*node{x}})
			d.chain(arg, a, p, x.n)
		}
	case applyNode:
		in := x.args[0]
		back := d.add(node{kind: applyAdjointNode, n: in.n, args: []*node{x, d.widen(d.value(a), x.n), in, x.args[1]}})
		d.chain(in, adjoint{factor: 1, needs: afterBranch}, back, in.n)
	case stepsNode:
		d.pullSteps(x, a)
	}
}

func (d *differentiator) chainElementwise(x *node, op vec.Op, i int, a adjoint) {
	arg := x.args[i]
	general := func() *node { return partial(d.columns, op, i, x.args[0], x.args[min(1, len(x.args)-1)], x) }
	switch op {
	case vec.Select:
		d.contribute(arg, d.gated(a, x.args[0], i == 2), x.n)
	case vec.Min, vec.Max:
		d.contribute(arg, d.gated(a, general(), false), x.n)
	case vec.Log1pExp:
		d.chainWeight(arg, a, d.extra(x, vec.Logistic, 0, 1, x.n), x.n)
	case vec.LogAddExp:
		d.chainWeight(arg, a, d.extra(x, vec.LogAddExpShares, i, 2, x.n), x.n)
	case vec.Exp, vec.Abs, vec.MulZero:
		d.chainWeight(arg, a, general(), x.n)
	default:
		d.chain(arg, a, general(), x.n)
	}
}

// chainWeight is chain for a partial that can be zero where x is not finite.
func (d *differentiator) chainWeight(x *node, a adjoint, p *node, n int) {
	a = d.times(a, p)
	a.needs |= afterWeight
	d.contribute(x, a, n)
}

func (d *differentiator) reducePartial(x *node, i int) *node {
	switch x.op {
	case vec.Dot:
		return x.args[1-i]
	case vec.SumLog:
		return d.binary(vec.Div, d.number(1), x.args[0])
	case vec.SumLogistic:
		return x.extras[0]
	}
	return d.number(1)
}
