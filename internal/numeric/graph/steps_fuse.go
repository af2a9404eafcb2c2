package graph

import (
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// fuseSteps moves the products that a recurrence only adds into their sums. Their
// classes leave the component, and become ordinary columns if anything else wants them.
func (k *compiler) fuseSteps(component *component, classes map[int]*stepClass) {
	isProduct := func(c *class) bool { return c.component == component && c.computes(vec.Mul) }
	slots, kept := map[*class]int{}, map[int]bool{} // which operand of a sum has products; what is needed as it is
	for _, c := range component.classes {
		for i := range c.args {
			c.args[i].eachClass(func(id int) {
				if _, chosen := slots[c]; !chosen && c.computes(vec.Add) && isProduct(k.classes[id]) {
					slots[c] = i
				}
				if slot, chosen := slots[c]; !chosen || slot != i {
					kept[id] = true
				}
			})
		}
	}
	moves := func(c *class) bool { return isProduct(c) && !kept[c.id] }
	for c, slot := range slots {
		var factors [2]series
		moved := false
		for row := range c.rows {
			x, y := c.args[slot].at(row), Int(1)
			if !x.known() && moves(k.classes[x.class()]) {
				args := k.classes[x.class()].args
				x, y, moved = args[0].at(x.row()), args[1].at(x.row()), true
			}
			factors[0].append(x)
			factors[1].append(y)
		}
		if moved {
			classes[c.id].op, classes[c.id].args = vec.MulAdd, []series{factors[0], factors[1], c.args[1-slot]}
		}
	}
	component.classes = slices.DeleteFunc(component.classes, func(c *class) bool {
		if moves(c) {
			c.component, c.complete = nil, false
		}
		return c.component == nil
	})
}
