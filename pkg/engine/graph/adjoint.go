package graph

import (
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// adjoint is the derivative of the objective with respect to a column, held as
// the product factor·scalar·column so that the first two cost nothing per row.
// A nil node is 1.
type adjoint struct {
	factor         float64
	scalar, column *node
	// masked says that a zero in it may face a NaN partial, as on a branch that
	// was not taken. It then multiplies by MulZero, in order.
	masked bool
}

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

func (d *differentiator) product(x, y *node, masked bool) *node {
	switch {
	case x == nil:
		return y
	case y == nil:
		return x
	case masked:
		return d.binary(vec.MulZero, x, y)
	}
	return d.binary(vec.Mul, x, y)
}

func (d *differentiator) value(a adjoint) *node {
	return d.product(d.product(d.number(a.factor), a.scalar, false), a.column, a.masked)
}

// times multiplies a by the partial derivative p.
func (d *differentiator) times(a adjoint, p *node) adjoint {
	if c, ok := p.scalar(); ok && c != 0 && finite(c) {
		a.factor *= c
		return a
	}
	if p.computes(vec.Neg) {
		a.factor = -a.factor
		return d.times(a, p.args[0])
	}
	if p.computes(vec.Mul) && (!a.masked || p.args[0].kind == constantNode || p.args[1].kind == constantNode) {
		for i, factor := range p.args {
			if factor.n == 1 && (p.n > 1 || factor.kind == constantNode) {
				return d.times(d.times(a, factor), p.args[1-i])
			}
		}
	}
	if p.n == 1 && (!a.masked || a.column == nil) {
		a.scalar = d.product(a.scalar, p, a.masked)
	} else {
		a.column = d.product(a.column, p, a.masked)
	}
	if p.kind == constantNode && !p.always(nonzero) {
		return d.mask(a)
	}
	return a
}

// mask marks a as one whose zeros matter. MulZero only sees those of its first
// operand, so a masked adjoint's scalar must not multiply zeros in its column.
func (d *differentiator) mask(a adjoint) adjoint {
	if !a.masked && a.scalar != nil && a.column != nil {
		a.scalar, a.column = nil, d.binary(vec.MulZero, a.column, a.scalar)
	}
	a.masked = true
	return a
}

func (d *differentiator) plus(a, b adjoint) adjoint {
	sum := adjoint{factor: a.factor, masked: a.masked || b.masked}
	if a.scalar == b.scalar && a.column != nil && b.column != nil && a.masked == b.masked {
		sum.scalar, a.scalar, b.scalar = a.scalar, nil, nil
	} else if a.factor != b.factor && a.factor != -b.factor {
		sum.factor = 1
	}
	a.factor, b.factor = a.factor/sum.factor, b.factor/sum.factor
	x := d.binary(vec.Add, d.value(a), d.value(b))
	if x.n > 1 {
		sum.column = x
	} else {
		sum.scalar = d.product(sum.scalar, x, sum.masked)
	}
	return sum
}

// summed returns the sum of a over n rows.
func (d *differentiator) summed(a adjoint, n int) adjoint {
	if a.column == nil {
		a.factor *= float64(n)
		return a
	}
	total := d.sum(a.column, n)
	a.column = nil
	return d.times(a, total)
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
	if routes := d.routes[x.id]; routes != nil {
		sum, complete := d.scatter(routes, x.n)
		masked := !complete || slices.ContainsFunc(routes, func(r route) bool { return r.masked })
		d.contribute(x, d.times(adjoint{factor: 1, masked: masked}, sum), x.n)
	}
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
		d.route(d.value(a).cells(x.n), to, a.masked)
	case gatherNode:
		d.route(d.value(a).cells(x.n), x.values, a.masked)
	case callNode:
		x.span = x.n * len(x.args)
		for i, arg := range x.args[:len(x.args)-1] {
			p := d.shared(node{kind: sliceNode, n: x.n, offset: (i + 1) * x.n, args: []*node{x}})
			d.chain(arg, d.mask(a), p, x.n)
		}
	case applyNode:
		in := x.args[0]
		back := d.add(node{kind: applyAdjointNode, n: in.n, args: []*node{x, d.widen(d.value(a), x.n), in, x.args[1]}})
		d.chain(in, adjoint{factor: 1, masked: true}, back, in.n)
	case stepsNode:
		d.pullSteps(x, a)
	}
}

func (d *differentiator) chainElementwise(x *node, op vec.Op, i int, a adjoint) {
	var p *node
	switch op {
	case vec.Log1pExp:
		p = d.extra(x, vec.Logistic, 0, 1, x.n)
	default:
		p = partial(d.columns, op, i, x.args[0], x.args[min(1, len(x.args)-1)], x)
	}
	switch op {
	case vec.Select, vec.Min, vec.Max, vec.MulZero, vec.LogAddExp, vec.Exp, vec.Abs:
		// Their partials can be zero just where the operand's own are not finite.
		a = d.times(a, p)
		if a.masked && a.scalar != nil && a.column != nil {
			a.scalar, a.column = nil, d.binary(vec.MulZero, a.scalar, a.column)
		}
		d.contribute(x.args[i], d.mask(a), x.n)
	default:
		d.chain(x.args[i], a, p, x.n)
	}
}

func (d *differentiator) reducePartial(x *node, i int) *node {
	switch x.op {
	case vec.Dot:
		return x.args[1-i]
	case vec.SumLog:
		return d.binary(vec.Div, d.number(1), x.args[0])
	}
	return d.number(1)
}
