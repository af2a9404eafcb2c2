package graph

import (
	"cmp"
	"maps"
	"slices"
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
