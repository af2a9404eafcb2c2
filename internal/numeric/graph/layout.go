package graph

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// Layout turns rows of the trace into columns, on demand. The first use of a set
// of rows computes them in the order that it wants, so that its operands line up
// with it; later uses gather them from there. Rows that nothing wants are never
// computed.

// placement says where the rows of a class are computed.
type placement struct {
	cells     series // for each row; the zero Real if it has no place yet
	complete  bool
	fragments int     // how many small sets of its rows got a column of their own
	stamps    []int32 // for finding repeats
	stamp     int32
}

// column returns a node that holds refs.
func (k *compiler) column(refs series) *node {
	if refs.uniform() {
		refs = single(refs.at(0))
	}
	if c := k.freshClass(&refs); c != nil {
		return k.compute(c, &refs)
	}
	return k.gather(k.locate(&refs))
}

// freshClass returns the class of refs if they are best computed just as listed.
func (k *compiler) freshClass(refs *series) *class {
	first := refs.at(0)
	if first.known() {
		return nil
	}
	c := k.classes[first.class()]
	if !c.rowWise() || c.cyclic() || c.complete || c.small(refs.n) {
		return nil
	}
	if refs.run() && c.same == nil && c.cells.n == 0 {
		return c
	}
	if !refs.every(func(x Real) bool { return !x.known() && x.class() == c.id && c.cell(x.row()) == Real{} }) {
		return nil
	}
	repeats := refs.n - c.countDistinct(refs, func(x Real) Real { return x })
	if repeats > refs.n/16 || repeats > 0 && c.random() {
		return nil
	}
	if distinct := c.countDistinct(refs, k.canonical); distinct == 1 && refs.n > 1 || float64(refs.n-distinct)*c.cost > float64(refs.n)*gatherCost {
		return nil
	}
	return c
}

// small reports whether n rows are too few of c's to be computed apart. A few
// such sets of a long class are, in case no other row is needed.
func (c *class) small(n int) bool {
	return n < 16 && 2*n < c.rows && c.rows > 3 && (c.rows <= 256 || c.fragments >= 4)
}

func (c *class) countDistinct(refs *series, representative func(Real) Real) (n int) {
	c.newStamp()
	for i := range refs.n {
		if c.firstSight(representative(refs.at(i)).row()) {
			n++
		}
	}
	return n
}

func (c *class) newStamp() {
	if c.stamp++; c.stamps == nil {
		c.stamps = make([]int32, c.rows)
	}
}

func (c *class) firstSight(row int) bool {
	first := c.stamps[row] != c.stamp
	c.stamps[row] = c.stamp
	return first
}

// cell returns the place of a row, or of one equal to it, or the zero Real.
func (c *class) cell(row int) Real {
	if c.cells.n == 0 {
		return Real{}
	}
	cell := c.cells.at(row)
	if cell == (Real{}) && c.same != nil {
		return c.cells.at(int(c.same[row]))
	}
	return cell
}

// locate returns the cells of refs, computing those that have none yet.
func (k *compiler) locate(refs *series) series {
	if refs.run() {
		c := k.classes[refs.at(0).class()]
		if k.place(c, refs); c.cells.listed == nil {
			return k.resolve(c.cells.pick(refs))
		}
	}
	for _, group := range groupByClass(refs) {
		k.place(k.classes[group.at(0).class()], &group)
	}
	cells := series{expected: refs.n}
	for i := range refs.n {
		x := refs.at(i)
		if !x.known() {
			x = k.classes[x.class()].cell(x.row())
			x = k.nodes[x.class()].cell(x.row())
		}
		cells.append(x)
	}
	return cells
}

// resolve looks through a run of places that lie in a slice or a constant.
func (k *compiler) resolve(places series) series {
	x := k.nodes[places.at(0).class()]
	all := x.cells(x.n)
	return all.pick(&places)
}

// groupByClass splits the references among refs by class, keeping their order.
func groupByClass(refs *series) []series {
	if first := refs.at(0); refs.run() || refs.every(func(x Real) bool { return !x.known() && x.class() == first.class() }) {
		return []series{*refs}
	}
	var groups []series
	index, last, at := map[int]int{}, -1, 0
	for i := range refs.n {
		x := refs.at(i)
		if x.known() {
			continue
		}
		if x.class() != last {
			var ok bool
			last = x.class()
			if at, ok = index[last]; !ok {
				at, index[last], groups = len(groups), len(groups), append(groups, series{})
			}
		}
		groups[at].append(x)
	}
	return groups
}

// place makes sure that the given rows of c have cells.
func (k *compiler) place(c *class, rows *series) {
	all := rowsOf(c.id, c.rows)
	switch {
	case c.complete:
	case c.cyclic():
		k.recurrence(c.component)
		k.place(c, rows) // it may have left the recurrence
	case !c.rowWise():
		k.compute(c, &all)
	default:
		missing := k.missing(c, rows)
		if missing.n > 0 && c.small(missing.n) {
			missing = k.missing(c, &all)
		}
		if missing.n > 0 {
			k.compute(c, &missing)
		}
	}
}

// missing returns the distinct rows among rows that have no cell.
func (k *compiler) missing(c *class, rows *series) (missing series) {
	if rows.run() && rows.step != 0 && c.same == nil && c.cells.n == 0 {
		return *rows
	}
	c.newStamp()
	for i := range rows.n {
		if x := k.canonical(rows.at(i)); c.cell(x.row()) == (Real{}) && c.firstSight(x.row()) {
			missing.append(x)
		}
	}
	return missing
}

// compute makes a node for the given rows of c.
func (k *compiler) compute(c *class, rows *series) *node {
	k.poll()
	if rows.n < 16 {
		c.fragments++
	}
	x := k.build(c, rows)
	c.settle(rows, x, 0)
	return x
}

// settle records that rows lie in x, from offset on.
func (c *class) settle(rows *series, x *node, offset int) {
	places := series{n: rows.n, first: reference(x.id, offset).bits, step: uint64(min(x.n-1, 1))}
	if all := rowsOf(c.id, c.rows); c.cells.n == 0 && rows.equal(&all) {
		c.cells, c.complete = places, true
		return
	}
	if c.cells.n == 0 {
		c.cells = series{n: c.rows, listed: make([]Real, c.rows)}
	}
	for i := range rows.n {
		row := rows.at(i).row()
		c.cells.listed[row] = places.at(i)
		if c.same != nil && c.cells.listed[c.same[row]] == (Real{}) {
			c.cells.listed[c.same[row]] = places.at(i)
		}
	}
}

func (k *compiler) build(c *class, rows *series) *node {
	switch c.kind {
	case sumClass, dotClass:
		return k.buildSums(c, rows)
	case longSumClass:
		return k.sum(k.column(c.args[0]), c.args[0].n)
	case longDotClass:
		return k.dot(k.column(c.args[0]), k.column(c.args[1]), c.args[0].n)
	case appliedClass:
		return k.buildApplication(c)
	}
	args := make([]*node, len(c.args))
	for i := range args {
		args[i] = k.column(c.args[i].pick(rows))
	}
	if c.kind == callClass {
		x := k.add(node{kind: callNode, n: rows.n, function: c.function, args: args})
		x.active = x.active && !c.random()
		return x
	}
	return k.buildElementwise(c.op, args, c.exact)
}

func (k *compiler) buildElementwise(op vec.Op, args []*node, exact bool) *node {
	if op == vec.Div && k.simplify && !exact && (args[1].n < args[0].n || args[1].always(invertible)) {
		return k.binary(vec.Mul, args[0], k.binary(vec.Div, k.number(1), args[1]))
	}
	return k.elementwise(op, args...)
}

func invertible(x float64) bool { return 1e-300 < math.Abs(x) && math.Abs(x) < 1e300 }

// buildSums adds many short sums term by term, and few long ones row by row,
// unless their terms lie across the waves of a recurrence.
func (k *compiler) buildSums(c *class, rows *series) *node {
	terms := len(c.args)
	if c.kind == dotClass {
		terms /= 2
	}
	if terms < 6 || terms <= 2*rows.n || rows.n >= 4 && slices.ContainsFunc(c.sources, (*class).cyclic) {
		var total *node
		for i := range terms {
			x := k.column(c.args[i].pick(rows))
			if c.kind == dotClass {
				x = k.binary(vec.Mul, x, k.column(c.args[terms+i].pick(rows)))
			}
			if i > 0 {
				x = k.binary(vec.Add, total, x)
			}
			total = x
		}
		return total
	}
	var totals series
	for i := range rows.n {
		var operands [2]series
		for j := range c.args {
			operands[j/terms].append(c.args[j].at(rows.at(i).row()))
		}
		factor := k.number(1)
		if c.kind == dotClass {
			factor = k.column(operands[1])
		}
		totals.append(k.dot(factor, k.column(operands[0]), terms).cell(0))
	}
	return k.gather(totals)
}

func (k *compiler) buildApplication(c *class) *node {
	if c.rewound {
		return k.number(0)
	}
	in := k.gatherAll(series{})
	if n := c.args[0].n; n > 0 {
		in = k.widen(k.column(c.args[0]), n)
	}
	args := []*node{in, k.column(c.args[1])}
	if k.lastApplied != nil {
		args = append(args, k.lastApplied)
	}
	k.lastApplied = k.add(node{kind: applyNode, n: c.rows, operation: c.operation, args: args})
	k.lastApplied.active = in.active
	return k.lastApplied
}

// weighted is a column with a known weight for each row.
type weighted struct {
	x, weights *node
	n          int
}

// pieces returns the rows of one class in a combination, in the columns in which
// they lie: their order does not matter to a sum or a check.
func (k *compiler) pieces(s *combination, class int) []weighted {
	rows, coefficients := s.rows(class)
	if rows.n == 0 {
		return nil
	}
	cells := k.locate(&rows)
	if cells.run() && cells.step == 1 {
		return []weighted{{k.gather(cells), k.constant(coefficients), cells.n}}
	}
	var pieces []weighted
	byNode := map[int][]term{}
	for i := range cells.n {
		if cell := cells.at(i); cell.known() {
			pieces = append(pieces, weighted{k.constant(single(cell)), k.constant(single(coefficients.at(i))), 1})
		} else {
			byNode[cell.class()] = append(byNode[cell.class()], term{cell, coefficients.at(i).float()})
		}
	}
	for _, id := range slices.Sorted(maps.Keys(byNode)) {
		terms := byNode[id]
		slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(a.x.bits, b.x.bits) })
		var cells, weights series
		for _, t := range terms {
			cells.append(t.x)
			weights.append(Const(t.coefficient))
		}
		pieces = append(pieces, weighted{k.gather(cells), k.constant(weights), cells.n})
	}
	return pieces
}
