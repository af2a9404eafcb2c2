package graph

import (
	"math/bits"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// merge finds the rows of each class that are equal: the same operation on equal
// operands. That hoists invariants out of loops, and computes repeated
// observations once.
func (k *compiler) merge() {
	for _, component := range k.components {
		k.poll()
		if component.cyclic {
			k.mergeRecurrence(component)
		} else if c := component.classes[0]; mergeable(c) {
			k.mergeClass(c)
		}
	}
}

func mergeable(c *class) bool { return c.rowWise() && c.rows > 1 && !c.random() }

// canonical returns the first row that equals x.
func (t *Trace) canonical(x Real) Real {
	if !x.known() {
		if c := t.classes[x.class()]; c.same != nil {
			return reference(c.id, int(c.same[x.row()]))
		}
	}
	return x
}

func (k *compiler) mergeClass(c *class) {
	varying := 0
	var aligned *class
	for i := range c.args {
		arg := &c.args[i]
		if arg.listed == nil && arg.step == 0 {
			continue
		}
		varying++
		if arg.run() {
			source := k.classes[arg.at(0).class()]
			if source.same == nil {
				return
			}
			if arg.step == 1 && source.rows == c.rows {
				aligned = source
			}
		}
	}
	if varying == 1 && aligned != nil {
		c.same = aligned.same
		return
	}
	// A long class whose beginning has few repeats is not searched further.
	const sample = 1 << 15
	set := rowSet{trace: k.Trace, class: c}
	same := make([]int32, 0, min(c.rows, sample))
	for row := range c.rows {
		if row == sample && set.size > sample-sample/16 {
			return
		}
		same = append(same, set.first(row))
	}
	if set.size <= c.rows-c.rows/8 && set.size < c.rows {
		c.same = same
	}
}

func (k *compiler) mergeRecurrence(component *component) {
	sets := map[int]*rowSet{}
	for _, c := range component.classes {
		if mergeable(c) {
			sets[c.id] = &rowSet{trace: k.Trace, class: c}
			c.same = make([]int32, c.rows)
		}
	}
	for _, x := range component.order {
		if set := sets[x.class()]; set != nil {
			set.class.same[x.row()] = set.first(x.row())
		}
	}
	for _, set := range sets {
		if set.size == set.class.rows {
			set.class.same = nil
		}
	}
}

// rowSet is a hash set of a class's rows, compared by their operands.
type rowSet struct {
	trace *Trace
	class *class
	slots []rowSlot
	size  int
}

type rowSlot struct {
	hash uint32
	next int32 // the row plus one; 0 if the slot is free
}

// first returns the row in the set that equals row, adding row if none does.
func (s *rowSet) first(row int) int32 {
	if 2*s.size >= len(s.slots) {
		s.grow()
	}
	var hash uint64
	for i := range s.class.args {
		hash = mix(hash, bits.RotateLeft64(s.trace.canonical(s.class.args[i].at(row)).bits, 20))
	}
	for i := int(uint32(hash)); ; i++ {
		slot := &s.slots[i&(len(s.slots)-1)]
		if slot.next == 0 {
			*slot = rowSlot{uint32(hash), int32(row + 1)}
			s.size++
			return int32(row)
		}
		if slot.hash == uint32(hash) && s.equal(row, int(slot.next-1)) {
			return slot.next - 1
		}
	}
}

func (s *rowSet) equal(a, b int) bool {
	for i := range s.class.args {
		if arg := &s.class.args[i]; s.trace.canonical(arg.at(a)) != s.trace.canonical(arg.at(b)) {
			return false
		}
	}
	return true
}

func (s *rowSet) grow() {
	old := s.slots
	s.slots = make([]rowSlot, max(16, 4*len(old)))
	for _, slot := range old {
		if slot.next == 0 {
			continue
		}
		i := int(slot.hash)
		for s.slots[i&(len(s.slots)-1)].next != 0 {
			i++
		}
		s.slots[i&(len(s.slots)-1)] = slot
	}
}

// Nominal nanoseconds a lane, which decide between equivalent programs. They are
// fixed, so that a model compiles alike on every machine.
const (
	dispatchCost = 1.5 // of an instruction
	cheapCost    = 0.1
	gatherCost   = 0.5
	callCost     = 30
)

func laneCost(op vec.Op) float64 {
	switch op {
	case vec.Div, vec.Sqrt, vec.Gather, vec.ScatterAdd:
		return gatherCost
	case vec.Exp, vec.Expm1, vec.Log, vec.Log1p, vec.InvLogit:
		return 1.2
	case vec.Log1pExp, vec.Logistic, vec.LogAddExp, vec.LogAddExpShares, vec.SumLogistic, vec.Erfcx:
		return 2.5
	case vec.LogGamma, vec.Digamma:
		return 6
	}
	return cheapCost
}

// estimateCosts finds what is saved by not computing a row of each class.
func (k *compiler) estimateCosts() {
	for _, component := range k.components {
		for _, c := range component.classes {
			switch c.kind {
			case elementwiseClass:
				c.cost = laneCost(c.op)
			case sumClass, dotClass:
				c.cost = cheapCost * float64(len(c.args))
			case callClass:
				c.cost = callCost
			default:
				continue
			}
			for i := range c.args {
				if arg := &c.args[i]; arg.listed != nil && !arg.at(arg.n-1).known() {
					c.cost += gatherCost
				}
			}
			for _, source := range c.sources {
				if 2*source.rows > c.rows {
					c.cost = min(c.cost+source.cost, callCost)
				}
			}
		}
	}
}
