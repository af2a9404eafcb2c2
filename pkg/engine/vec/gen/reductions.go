package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// ragged loads the last vector of the operands, with neutral in the lanes past
// N, and returns a cursor over the whole vectors before it. A nil neutral is zero.
func (h handler) ragged(neutral value) (last []value, c cursor, load func(shape, reg.Register) []value) {
	s, n := h.times(1), laneCount()
	if h.loops {
		whole := asm.GP64()
		asm.LEAQ(operand.Mem{Base: n, Disp: -1}, whole)
		asm.ANDQ(operand.I8(-s.lanes), whole)
		asm.SUBQ(whole, n)
		load, c = h.operands(), newCursor(whole)
		last = load(s, whole)
	} else {
		last = h.first()
	}
	if s == scalar {
		return last, c, load
	}
	live := s.firstLanes(n)
	for k := range last {
		last[k] = s.and(last[k], live)
		if neutral != nil {
			last[k] = s.or(last[k], s.binary(asm.VANDNPD, live, neutral))
		}
	}
	return last, c, load
}

// fold combines the terms of all lanes into one register, in an order that
// depends only on N. Zero must be neutral to combine.
func (h handler) fold(neutral value, unroll int, combine instruction, term func(shape, []value) value) value {
	s := h.times(1)
	last, c, load := h.ragged(neutral)
	total := term(s, last)
	if !h.loops {
		return total
	}
	if many := h.times(unroll); unroll > 1 {
		c.ifRoom(many.total(), func(next reg.Register) {
			partial := many.variable(0)
			c.loop(many.total(), next, func() { update(combine, partial, term(many, load(many, c.i))) })
			update(combine, total, many.reduce(combine, partial, s))
		})
	}
	c.repeat(s.lanes, func() { update(combine, total, term(s, load(s, c.i))) })
	return total
}

// accumulate stores and forwards mem[C] plus the lanes of total.
func (h handler) accumulate(total value) {
	total = scalar.add(h.times(1).reduce(asm.VADDPD, total, scalar), scalar.load(cellAt(fieldC)))
	scalar.store(cellAt(fieldDst), total)
	asm.VMOVAPD(total[0], forwarded)
}

// sum adds up its operand, or the product of two.
func (h handler) sum() {
	h.accumulate(h.fold(nil, 4, asm.VADDPD, func(s shape, x []value) value {
		if len(x) == 2 {
			return s.mul(x[0], x[1])
		}
		return x[0]
	}))
}

func (h handler) sumLog() {
	s := h.times(1)
	byLane := func() {
		h.accumulate(h.fold(s.constant(1), 1, asm.VADDPD, func(s shape, x []value) value { return s.log(x[0]) }))
	}
	if !h.loops {
		byLane()
		return
	}
	// A lane takes at most 256 mantissas, so their product cannot overflow.
	one, mantissa, bias := s.constant(1), s.bits(mantissaBits), s.bits(1023)
	least, most := s.constant(0x1p-1022), s.constant(math.MaxFloat64)
	product, abnormal := s.variable(1), s.variable(0)
	const offset = 1 << 20 // keeps the sum of exponents positive
	exponents := s.fill(pooled(offset))
	include := func(x value) {
		update(asm.VMULPD, product, s.or(s.and(x, mantissa), one))
		update(asm.VPADDQ, exponents, s.subInt(s.shiftRight(x, 52), bias))
		update(asm.VORPD, abnormal, s.or(s.subInt(x, least), s.subInt(most, x)))
	}
	last, c, load := h.ragged(one)
	include(last[0])
	c.repeat(s.lanes, func() { include(load(s, c.i)[0]) })
	s.ifAnySign(abnormal, func() {
		byLane()
		next()
	})
	m, e := s.reduceLog(product)
	h.accumulate(s.joinLog(s.sub(m, one), s.add(e, s.toFloat(exponents, offset))))
}

// sumLogistic takes one logarithm a lane, of the product of up to 256 factors
// 1 + exp(-|x|). It carries that product less 1, which keeps tiny terms.
func (h handler) sumLogistic() {
	s := h.times(1)
	last, c, load := h.ragged(s.constant(math.Inf(-1)))
	total, excess, probabilities := s.variable(0), s.variable(0), pointerTo(fieldB)
	include := func(many shape, x value, at operand.Mem) {
		decay := many.decay(x)
		many.store(at, many.invLogit(x, decay))
		for k := range x {
			update(asm.VADDPD, total, s.max(x[k:], s.constant(0)))
			update(asm.VADDPD, excess, addProduct(decay[k:k+1], excess, decay[k:]))
		}
	}
	if h.loops {
		include(s, last[0], cell(probabilities, c.end))
		c.cover([]shape{h.times(2), s}, func(many shape) { include(many, load(many, c.i)[0], cell(probabilities, c.i)) })
	} else {
		include(s, last[0], operand.Mem{Base: probabilities})
	}
	h.accumulate(s.add(total, s.log1p(excess)))
}

func (h handler) within() {
	fail := func() { scalar.store(cellAt(fieldDst), scalar.constant(1)) }
	if h.shape == scalar {
		x, outside := h.first()[0], newLabel()
		asm.VUCOMISD(cellAt(fieldB), x[0]) // NaN counts as below
		asm.JCS(outside)
		asm.VUCOMISD(x[0], h.load(cellAt(fieldC))[0])
		asm.JCS(outside)
		next()
		place(outside)
		fail()
		return
	}
	s := h.times(1)
	low, high := s.broadcast(cellAt(fieldB)), s.broadcast(cellAt(fieldC))
	outside := h.fold(low, 2, asm.VORPD, func(s shape, x []value) value {
		return s.or(s.spread(s.compare(s.share(low), notLessEqual, x[0])), s.spread(s.compare(x[0], notLessEqual, s.share(high))))
	})
	s.ifAnySign(outside, fail)
}

// indexed returns a cursor over the lanes, and what loads the index of a lane ahead of it.
func indexed() (cursor, func(ahead int) reg.Register) {
	list, c := field(fieldB), newCursor(laneCount())
	asm.LEAQ(operand.Mem{Base: indices, Index: list, Scale: 4}, list)
	return c, func(ahead int) reg.Register {
		j := asm.GP64()
		asm.MOVL(operand.Mem{Base: list, Index: c.i, Scale: 4, Disp: 4 * ahead}, j.As32())
		return j
	}
}

// gather loads lane by lane, which beats the gather instructions on most
// processors, and stores whole vectors, which later loads can be served from.
func (h handler) gather() {
	src, dst := pointerTo(fieldA), pointerTo(fieldDst)
	c, index := indexed()
	two := func(ahead int) reg.Register {
		r := scalar.load(cell(src, index(ahead)))[0]
		asm.VMOVHPD(cell(src, index(ahead+1)), r, r)
		return r
	}
	c.cover([]shape{ymm, scalar}, func(s shape) {
		if s == scalar {
			s.store(cell(dst, c.i), s.load(cell(src, index(0))))
			return
		}
		s.store(cell(dst, c.i), s.each(func(_ int, r reg.Register) {
			low := two(0)
			asm.VINSERTF128(operand.U8(1), two(2), s.view(low), r)
		}))
	})
}

func (h handler) scatterAdd() {
	load, dst := h.operands(), pointerTo(fieldDst)
	c, index := indexed()
	c.cover([]shape{scalar.times(4), scalar}, func(s shape) {
		for k, x := range load(s, c.i)[0] {
			target := cell(dst, index(k))
			sum := asm.XMM()
			asm.VADDSD(target, x, sum)
			asm.VMOVSD(sum, target)
		}
	})
}

// scatterRuns is scatterAdd for long runs of one index, whose sums stay in a register.
func (h handler) scatterRuns() {
	load, dst := h.operands(), pointerTo(fieldDst)
	c, index := indexed()
	newRun, sameRun, done := newLabel(), newLabel(), newLabel()
	place(newRun)
	j := index(0)
	sum := scalar.load(cell(dst, j))
	place(sameRun)
	update(asm.VADDPD, sum, load(scalar, c.i)[0])
	asm.INCQ(c.i)
	asm.CMPQ(c.i, c.end)
	asm.JEQ(done)
	asm.CMPQ(index(0), j)
	asm.JEQ(sameRun)
	scalar.store(cell(dst, j), sum)
	asm.JMP(newRun)
	place(done)
	scalar.store(cell(dst, j), sum)
}
