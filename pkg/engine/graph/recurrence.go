package graph

import (
	"cmp"
	"maps"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// recurrence computes all rows of a cyclic component. Rows that do not depend on
// each other (one trial of every subject) form a wave. Wide waves become ordinary
// columns. Otherwise the rows run one at a time, and only they do: whatever is
// off the cycle, the partial derivatives included, stays wide.
func (k *compiler) recurrence(component *component) {
	var rows []Real
	for _, x := range component.order {
		if k.canonical(x) == x {
			rows = append(rows, x)
		}
	}
	stepwise := !slices.ContainsFunc(component.classes, func(c *class) bool { return !c.rowWise() || c.kind == callClass })
	const minWidth = 6
	limit := len(rows)
	if stepwise {
		limit /= minWidth
	}
	// Its rows are wanted only once their own wave has placed them.
	for _, c := range component.classes {
		c.complete = true
	}
	waves, ok := k.waves(component, rows, limit)
	if !ok {
		k.buildSteps(component, rows)
	}
	for _, wave := range waves {
		c := k.classes[wave.at(0).class()]
		if !c.rowWise() {
			*wave = rowsOf(c.id, c.rows)
		}
		c.settle(wave, k.build(c, wave), 0)
		k.poll()
	}
}

// waves groups rows by class and by the length of the longest chain that leads
// to them. It gives up beyond limit waves.
func (k *compiler) waves(component *component, rows []Real, limit int) ([]*series, bool) {
	type waveKey struct{ level, class int32 }
	levels := map[int][]int32{}
	for _, c := range component.classes {
		levels[c.id] = make([]int32, c.rows+1)
	}
	byKey := map[waveKey]*series{}
	for _, x := range rows {
		c, level := k.classes[x.class()], int32(0)
		c.eachOperand(x.row(), func(operand Real) {
			if operand = k.canonical(operand); k.within(component, operand) {
				level = max(level, levels[operand.class()][operand.row()]+1)
			}
		})
		own := levels[c.id]
		own[x.row()] = level
		for row := 1; !c.rowWise() && row < c.rows; row++ {
			own[row] = level
		}
		key := waveKey{level, int32(c.id)}
		if byKey[key] == nil {
			if len(byKey) == limit {
				return nil, false
			}
			byKey[key] = &series{}
		}
		byKey[key].append(x)
	}
	var waves []*series
	for _, key := range slices.SortedFunc(maps.Keys(byKey), func(a, b waveKey) int {
		return cmp.Or(cmp.Compare(a.level, b.level), cmp.Compare(a.class, b.class))
	}) {
		waves = append(waves, byKey[key])
	}
	return waves, true
}

func (t *Trace) within(component *component, x Real) bool {
	return !x.known() && t.classes[x.class()].component == component
}

// steps is a recurrence that runs one row at a time. Its node holds the rows of
// each strand in turn.
type steps struct {
	strands []*strand
	order   []step
}

type step struct{ strand, row int32 }

// strand is one elementwise operation of a recurrence, over all its rows.
type strand struct {
	op        vec.Op
	offset, n int
	operands  []stepOperand
}

// stepOperand comes, row by row, from the recurrence itself or from outside.
type stepOperand struct {
	inner   []int32 // a row of the recurrence's node, or -1; nil if all are outside
	outer   *node   // nil if all are inside
	partial *node   // the strand's derivative with respect to it
}

// fromInside returns the operand's place in the recurrence's node, if it has one.
func (o *stepOperand) fromInside(row int) (int, bool) {
	if o.inner == nil || o.inner[row] < 0 {
		return 0, false
	}
	return int(o.inner[row]), true
}

// stepClass is how a class runs in a recurrence: a sum takes several strands, of
// which the last holds its value.
type stepClass struct {
	rows        series
	index       []int32 // of each row among rows
	first, last int     // strands
}

func (k *compiler) buildSteps(component *component, rows []Real) {
	classes := map[int]*stepClass{}
	for _, c := range component.classes {
		classes[c.id] = &stepClass{index: make([]int32, c.rows)}
	}
	for _, x := range rows {
		sc := classes[x.class()]
		sc.index[x.row()] = int32(sc.rows.n)
		sc.rows.append(x)
	}
	s, size := &steps{}, 0
	for _, c := range component.classes {
		sc := classes[c.id]
		sc.first = len(s.strands)
		for _, op := range strandOps(c) {
			s.strands = append(s.strands, &strand{op: op, offset: size, n: sc.rows.n})
			size += sc.rows.n
		}
		sc.last = len(s.strands) - 1
	}
	position := func(x Real) int32 {
		sc := classes[x.class()]
		return int32(s.strands[sc.last].offset) + sc.index[x.row()]
	}
	var outers []*node
	for _, c := range component.classes {
		sc := classes[c.id]
		operands := make([]stepOperand, len(c.args))
		for i := range operands {
			operands[i] = k.stepOperand(component, c.args[i].pick(&sc.rows), position)
			if operands[i].outer != nil {
				outers = append(outers, operands[i].outer)
			}
		}
		wire(c.kind, s.strands[sc.first:sc.last+1], operands)
	}
	for _, x := range rows {
		sc := classes[x.class()]
		for i := sc.first; i <= sc.last; i++ {
			s.order = append(s.order, step{int32(i), sc.index[x.row()]})
		}
	}
	x := k.add(node{kind: stepsNode, n: size, steps: s, args: outers})
	for _, c := range component.classes {
		sc := classes[c.id]
		c.settle(&sc.rows, x, s.strands[sc.last].offset)
	}
}

// strandOps lists the operations that a row of c takes: products first, then sums.
func strandOps(c *class) []vec.Op {
	switch terms := len(c.args); c.kind {
	case sumClass:
		return slices.Repeat([]vec.Op{vec.Add}, terms-1)
	case dotClass:
		return append(slices.Repeat([]vec.Op{vec.Mul}, terms/2), slices.Repeat([]vec.Op{vec.Add}, terms/2-1)...)
	}
	return []vec.Op{c.op}
}

// wire connects the strands of one class to its operands and to each other.
func wire(kind classKind, strands []*strand, operands []stepOperand) {
	if kind == elementwiseClass {
		strands[0].operands = operands
		return
	}
	if kind == dotClass {
		half := len(operands) / 2
		for i, product := range strands[:half] {
			product.operands = []stepOperand{operands[i], operands[half+i]}
			operands[i] = product.result()
		}
		strands = strands[half:]
	}
	total := operands[0]
	for i, sum := range strands {
		sum.operands = []stepOperand{total, operands[i+1]}
		total = sum.result()
	}
}

func (s *strand) result() stepOperand {
	inner := make([]int32, s.n)
	for row := range inner {
		inner[row] = int32(s.offset + row)
	}
	return stepOperand{inner: inner}
}

func (k *compiler) stepOperand(component *component, refs series, position func(Real) int32) stepOperand {
	inner, inside := make([]int32, refs.n), 0
	var outer series
	for row := range inner {
		x := refs.at(row)
		if inner[row] = -1; k.within(component, x) {
			inner[row], x = position(k.canonical(x)), Real{}
			inside++
		}
		outer.append(x)
	}
	switch inside {
	case 0:
		return stepOperand{outer: k.column(outer)}
	case refs.n:
		return stepOperand{inner: inner}
	}
	return stepOperand{inner: inner, outer: k.column(outer)}
}
