package graph

import (
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// node is a column of n numbers in a compiled program. Where a longer column is
// expected, a column of one stands for its value repeated.
type node struct {
	id, n  int
	kind   nodeKind
	op     vec.Op
	args   []*node
	active bool // it has a derivative with respect to the inputs
	traits traits

	values    series
	offset    int
	extras    []*node
	span      int // the cells that it fills, if more than n
	function  *Function
	operation Operation
	steps     *steps

	scheduling
}

type nodeKind uint8

const (
	inputNode        nodeKind = iota
	constantNode              // values
	elementwiseNode           // op(args...), and maybe further outputs in extras
	extraNode                 // output number offset among the extras of args[0]
	reduceNode                // op over all lanes of args
	sliceNode                 // args[0] from offset on, in place
	gatherNode                // values holds constants, and references to (node, row)
	scatterNode               // the sum of its args, which are deposits
	depositNode               // adds args[0] to the rows of its scatter that values lists
	checkNode                 // sets the cell offset unless args[0] lies between args[1] and args[2]
	callNode                  // function(args...), the last a guard; then the partials, if span has room
	applyNode                 // operation(args[0]) if args[1], after args[2]
	applyAdjointNode          // the adjoint of the input of args[0], given that of its output, args[1]
	stepsNode                 // a recurrence, one row at a time
	stepsAdjointNode          // its adjoint, from the seed args[0]
)

// columns builds nodes, folding constants and sharing equal ones.
type columns struct {
	nodes      []*node
	nodesByKey map[nodeKey][]*node
	simplify   bool
	visits     int // how often sorted has run
}

type nodeKey struct {
	kind      nodeKind
	op        vec.Op
	n, offset int
	args      [3]*node
	values    uint64
}

// add gives x an identity of its own.
func (g *columns) add(x node) *node {
	if len(g.nodes) == 1<<classBits {
		panic(ErrTooLarge)
	}
	x.id, x.traits = len(g.nodes), inferTraits(&x)
	for i, arg := range x.args {
		x.active = x.active || arg.active && (x.kind != elementwiseNode || flows(x.op, i))
	}
	g.nodes = append(g.nodes, &x)
	return &x
}

// shared returns the node equal to x, adding x if there is none.
func (g *columns) shared(x node) *node {
	key := nodeKey{kind: x.kind, op: x.op, n: x.n, offset: x.offset, values: x.values.hash()}
	copy(key.args[:], x.args)
	for _, other := range g.nodesByKey[key] {
		if other.values.equal(&x.values) {
			return other
		}
	}
	added := g.add(x)
	g.nodesByKey[key] = append(g.nodesByKey[key], added)
	return added
}

func (g *columns) constant(values series) *node {
	if values.uniform() {
		values = single(values.at(0))
	}
	return g.shared(node{kind: constantNode, n: values.n, values: values})
}

func (g *columns) number(x float64) *node { return g.constant(single(Const(x))) }

// scalar returns x's value if x is one known number.
func (x *node) scalar() (float64, bool) {
	if x.kind != constantNode || x.n != 1 {
		return 0, false
	}
	return x.values.at(0).float(), true
}

func (x *node) is(value float64) bool {
	v, ok := x.scalar()
	return ok && v == value
}

// always reports whether x is constant and holds is true of every element.
func (x *node) always(holds func(float64) bool) bool {
	return x.kind == constantNode && x.values.every(func(v Real) bool { return holds(v.float()) })
}

func nonzero(x float64) bool { return x != 0 }

func (x *node) computes(op vec.Op) bool { return x.kind == elementwiseNode && x.op == op }

// cell refers to one row of x, as a gather needs it.
func (x *node) cell(row int) Real {
	if x.n == 1 {
		row = 0
	}
	switch x.kind {
	case constantNode:
		return x.values.at(row)
	case sliceNode:
		return reference(x.args[0].id, x.offset+row)
	}
	return reference(x.id, row)
}

// cells refers to the first n rows of x.
func (x *node) cells(n int) series {
	switch {
	case x.n == 1:
		return repeated(x.cell(0), n)
	case x.kind == constantNode:
		return x.values
	}
	return series{n: n, first: x.cell(0).bits, step: 1}
}

// gather returns a column of the given cells.
func (g *columns) gather(cells series) *node {
	if cells.uniform() {
		cells = single(cells.at(0))
	}
	return g.gatherAll(cells)
}

// gatherAll is gather that never shortens the column to one.
func (g *columns) gatherAll(cells series) *node {
	if cells.constant() {
		return g.shared(node{kind: constantNode, n: cells.n, values: cells})
	}
	if cells.run() && (cells.step == 1 || cells.n == 1) {
		source, offset := g.nodes[cells.at(0).class()], cells.at(0).row()
		if offset == 0 && cells.n == source.n {
			return source
		}
		return g.shared(node{kind: sliceNode, n: cells.n, offset: offset, args: []*node{source}})
	}
	x := node{kind: gatherNode, n: cells.n, values: cells}
	seen := map[int]bool{}
	cells.eachClass(func(id int) {
		if !seen[id] {
			seen[id] = true
			x.args = append(x.args, g.nodes[id])
		}
	})
	return g.shared(x)
}

// widen returns x with n rows in memory.
func (g *columns) widen(x *node, n int) *node {
	if x.n == n {
		return x
	}
	return g.gatherAll(x.cells(n))
}

// slice returns n rows of x, from offset on.
func (g *columns) slice(x *node, offset, n int) *node {
	rows := series{n: n, first: reference(0, offset).bits, step: 1}
	all := x.cells(max(x.n, offset+n))
	return g.gather(all.pick(&rows))
}

func (g *columns) unary(op vec.Op, x *node) *node     { return g.elementwise(op, x) }
func (g *columns) binary(op vec.Op, x, y *node) *node { return g.elementwise(op, x, y) }

func (g *columns) elementwise(op vec.Op, args ...*node) *node {
	n, constant := 1, true
	for _, arg := range args {
		n, constant = max(n, arg.n), constant && arg.kind == constantNode
	}
	if constant {
		values := series{expected: n}
		for row := range n {
			var operands [3]float64
			for i, arg := range args {
				operands[i] = arg.cell(row).float()
			}
			values.append(Const(vec.Eval(op, operands[0], operands[1], operands[2])))
		}
		return g.constant(values)
	}
	if g.simplify {
		if x := g.simplified(op, args); x != nil {
			return x
		}
	}
	if (op == vec.Add || op == vec.Mul) && args[0].id > args[1].id {
		args = []*node{args[1], args[0]}
	}
	return g.shared(node{kind: elementwiseNode, op: op, n: n, args: args})
}

// extra returns output i of x beyond its first, switching x to the operation
// that has count of those, each of n rows.
func (g *columns) extra(x *node, op vec.Op, i, count, n int) *node {
	for x.op = op; len(x.extras) < count; {
		x.extras = append(x.extras, g.add(node{kind: extraNode, n: n, offset: len(x.extras), args: []*node{x}}))
	}
	return x.extras[i]
}
