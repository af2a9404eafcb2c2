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
	findKin(component.classes)
	waves := k.waves(component, rows, limit, false)
	if waves != nil {
		limit = len(waves) - len(waves)/4 - 1
	}
	if fewer := k.waves(component, rows, limit, true); fewer != nil {
		waves = fewer
	}
	if waves == nil {
		k.buildSteps(component, rows)
	}
	for _, wave := range waves {
		k.buildWave(wave)
		k.poll()
	}
}

// findKin links the classes that are one operation of the text, and differ only
// in which branch or iteration their operands came from.
func findKin(classes []*class) {
	type place struct {
		site uint32
		op   vec.Op
	}
	first := map[place]int32{}
	for _, c := range slices.SortedFunc(slices.Values(classes), func(a, b *class) int { return a.id - b.id }) {
		if c.kin = int32(c.id); c.kind != elementwiseClass {
			continue
		}
		if kin, ok := first[place{c.site, c.op}]; ok {
			c.kin = kin
		}
		first[place{c.site, c.op}] = c.kin
	}
}

// waves groups rows by kin and by the length of the longest chain that leads to
// them. With inStep a chain counts only its returns to earlier kin, so subjects
// whose trials take different numbers of operations wait for each other. It
// returns nil beyond limit waves.
func (k *compiler) waves(component *component, rows []Real, limit int, inStep bool) []*series {
	type waveKey struct{ level, kin int32 }
	levels := map[int][]int32{}
	for _, c := range component.classes {
		levels[c.id] = make([]int32, c.rows+1)
	}
	byKey := map[waveKey]*series{}
	for _, x := range rows {
		c, level := k.classes[x.class()], int32(0)
		c.eachOperand(x.row(), func(operand Real) {
			if operand = k.canonical(operand); k.within(component, operand) {
				after := levels[operand.class()][operand.row()]
				if !inStep || k.classes[operand.class()].kin >= c.kin {
					after++
				}
				level = max(level, after)
			}
		})
		own := levels[c.id]
		own[x.row()] = level
		for row := 1; !c.rowWise() && row < c.rows; row++ {
			own[row] = level
		}
		key := waveKey{level, c.kin}
		if byKey[key] == nil {
			if len(byKey) == limit {
				return nil
			}
			byKey[key] = &series{}
		}
		byKey[key].append(x)
	}
	var waves []*series
	for _, key := range slices.SortedFunc(maps.Keys(byKey), func(a, b waveKey) int {
		return cmp.Or(cmp.Compare(a.level, b.level), cmp.Compare(a.kin, b.kin))
	}) {
		waves = append(waves, byKey[key])
	}
	return waves
}

// buildWave makes one column of rows whose classes are kin.
func (k *compiler) buildWave(wave *series) {
	c := k.classes[wave.at(0).class()]
	if !c.rowWise() {
		*wave = rowsOf(c.id, c.rows)
	}
	if wave.every(func(x Real) bool { return x.class() == c.id }) {
		c.settle(wave, k.build(c, wave), 0)
		return
	}
	args, exact := make([]*node, len(c.args)), false
	for i := range args {
		var operands series
		for j := range wave.n {
			member := k.classes[wave.at(j).class()]
			operands.append(member.args[i].at(wave.at(j).row()))
			exact = exact || member.exact
		}
		args[i] = k.column(operands)
	}
	x := k.buildElementwise(c.op, args, exact)
	for j := range wave.n {
		row := single(wave.at(j))
		k.classes[wave.at(j).class()].settle(&row, x, min(j, x.n-1))
	}
}

func (t *Trace) within(component *component, x Real) bool {
	return !x.known() && t.classes[x.class()].component == component
}
