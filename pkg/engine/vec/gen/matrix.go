package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The matrix kernels set dst = (dst & keep) + alpha*product, so that keep, with
// all bits or none, chooses between adding and overwriting.

func matrixKernels() {
	combineRows()
	combineRowsBy4()
	dotRowsBy4()
	substitute()
	transposeBy4()
}

// stride loads a step counted in cells, as bytes.
func stride(name string) reg.Register {
	r := param(name)
	asm.SHLQ(operand.U8(3), r)
	return r
}

func copyOf(r reg.Register) reg.Register {
	c := asm.GP64()
	asm.MOVQ(r, c)
	return c
}

// walker addresses four rows, a stride apart.
type walker struct{ start, stride, triple reg.Register }

func newWalker(stride reg.Register) walker {
	triple := asm.GP64()
	asm.LEAQ(operand.Mem{Base: stride, Index: stride, Scale: 2}, triple)
	return walker{stride: stride, triple: triple}
}

func (w walker) from(start reg.Register) walker { return walker{start, w.stride, w.triple} }

func (w walker) row(k int) operand.Mem {
	switch k {
	case 0:
		return operand.Mem{Base: w.start}
	case 3:
		return operand.Mem{Base: w.start, Index: w.triple, Scale: 1}
	default:
		return operand.Mem{Base: w.start, Index: w.stride, Scale: uint8(k)}
	}
}

func (w walker) advance(rows int) {
	asm.LEAQ(operand.Mem{Base: w.start, Index: w.stride, Scale: uint8(rows)}, w.start)
}

// column is the address of element i of the named parameter.
func column(name string, i reg.Register) reg.Register {
	r := param(name)
	asm.LEAQ(cell(r, i), r)
	return r
}

// places has the address of each register of a value.
type places []operand.Mem

func (s shape) consecutive(start operand.Mem) (at places) {
	for k := range s.count {
		at = append(at, start.Offset(8*s.lanes*k))
	}
	return at
}

func (s shape) loadFrom(at places) (v value) {
	for _, m := range at {
		v = append(v, s.times(1).load(m)...)
	}
	return v
}

// deliver reads all places before it writes one, so they may overlap where their products agree.
func (s shape) deliver(at places, product value) {
	one := s.times(1)
	for k, m := range at {
		product[k] = addProduct(one.and(one.load(m), one.broadcast(argument("keep"))), one.broadcast(argument("alpha")), product[k:])[0]
	}
	for k, m := range at {
		one.store(m, product[k:k+1])
	}
}

// coverRagged covers every lane with tiles of the given shape or smaller. Rather than leave a few
// lanes to slow narrow tiles, the last one has up to three vectors, and moves its final vector back
// to end with the row. A tile is told the places of its vectors, given where it starts.
func (c cursor) coverRagged(wide []shape, tile func(s shape, from func(start reg.Register) places)) {
	whole := func(s shape) {
		tile(s, func(start reg.Register) places { return s.consecutive(operand.Mem{Base: start}) })
	}
	end := c.end
	c.ifRoom(13, func(reg.Register) {
		c.end = copyOf(end)
		asm.SUBQ(operand.U8(5), c.end)
		for _, s := range wide {
			if s.lanes == 8 {
				ifAVX512(func() { c.cover([]shape{s}, whole) })
			} else {
				c.cover([]shape{s}, whole)
			}
		}
	})
	c.end = end
	for _, s := range []shape{ymm.times(3), ymm.times(2)} {
		c.ifRoom(s.total()-3, func(reg.Register) {
			width := copyOf(end)
			asm.SUBQ(c.i, width)
			tile(s, func(start reg.Register) places {
				return append(s.times(s.count-1).consecutive(operand.Mem{Base: start}), cell(start, width).Offset(-32))
			})
			finish()
		})
	}
	c.cover([]shape{ymm, pair, scalar}, whole)
	finish()
}

// combineRows forms one row of n: the sum of the depth rows of b, weighted by x.
func combineRows() {
	function("combineRowsNative", "func(dst *float64, n int, x *float64, xStep int, b *float64, bStep, depth int, alpha float64, keep uint64)")
	xStep, bStep, c := stride("xStep"), stride("bStep"), newCursor(param("n"))
	c.coverRagged([]shape{zmm.times(8), zmm.times(2), ymm.times(8), ymm.times(2)}, func(s shape, from func(reg.Register) places) {
		x, b, k := param("x"), column("b", c.i), newCursor(param("depth"))
		sum := s.variable(0)
		rows := func(sums ...value) func() {
			return func() {
				for _, sum := range sums {
					weight := s.broadcast(operand.Mem{Base: x})
					for j, m := range from(b) {
						addProduct(sum[j:j+1], weight, s.times(1).load(m))
					}
					asm.ADDQ(xStep, x)
					asm.ADDQ(bStep, b)
				}
			}
		}
		if s.count <= 3 { // too few sums to hide the latency of adding, so take four rows at once
			k.ifRoom(8, func(next reg.Register) {
				asm.SUBQ(operand.U8(4), next)
				second, third, fourth := s.variable(0), s.variable(0), s.variable(0)
				k.loop(4, next, rows(sum, second, third, fourth))
				update(asm.VADDPD, sum, second)
				update(asm.VADDPD, sum, s.add(third, fourth))
			})
		}
		k.repeat(1, rows(sum))
		s.deliver(from(column("dst", c.i)), sum)
	})
}

// combineRowsBy4 is combineRows for four rows of dst, with the weights in four rows of a.
func combineRowsBy4() {
	function("combineRowsBy4Native", "func(dst *float64, dstStep, n int, a *float64, aRowStep, aColStep int, b *float64, bStep, depth int, alpha float64, keep uint64)")
	as, aColStep, bStep, c := newWalker(stride("aRowStep")), stride("aColStep"), stride("bStep"), newCursor(param("n"))
	c.coverRagged([]shape{zmm.times(2), ymm.times(2)}, func(s shape, from func(reg.Register) places) {
		a, b, left := as.from(param("a")), column("b", c.i), param("depth")
		sums := []value{s.variable(0), s.variable(0), s.variable(0), s.variable(0)}
		again := newLabel()
		place(again)
		row := s.loadFrom(from(b))
		for r, sum := range sums {
			addProduct(sum, s.broadcast(a.row(r)), row)
		}
		asm.ADDQ(aColStep, a.start)
		asm.ADDQ(bStep, b)
		asm.DECQ(left)
		asm.JNZ(again)
		dst, dstStep := column("dst", c.i), stride("dstStep")
		for _, sum := range sums {
			s.deliver(from(dst), sum)
			asm.ADDQ(dstStep, dst)
		}
	})
}

// dotRowsBy4 forms the dot products of x with rows of a, whose number is a
// multiple of four. Loads bound it, so AVX2 serves both instruction sets.
func dotRowsBy4() {
	function("dotRowsBy4Native", "func(dst *float64, rows int, a *float64, aStep int, x *float64, depth int, alpha float64, keep uint64)")
	s := ymm
	as, x, rest, whole := newWalker(stride("aStep")).from(param("a")), param("x"), param("depth"), param("depth")
	asm.DECQ(whole)
	asm.ANDQ(operand.I8(-4), whole)
	asm.SUBQ(whole, rest)
	live := s.firstLanes(rest)
	loadLast := func(m operand.Mem) value {
		return s.each(func(_ int, dst reg.Register) { asm.VMASKMOVPD(m, live[0], dst) })
	}
	lastX := loadLast(cell(x, whole))
	c := newCursor(param("rows"))
	c.atLeastOnce(4, func() {
		a := as.from(copyOf(as.start))
		sums := []value{s.variable(0), s.variable(0), s.variable(0), s.variable(0)}
		k := newCursor(whole)
		k.repeat(4, func() {
			weights := s.load(cell(x, k.i))
			for r, sum := range sums {
				addProduct(sum, weights, s.load(a.row(r)))
			}
			asm.ADDQ(operand.U8(32), a.start)
		})
		for r, sum := range sums {
			addProduct(sum, lastX, loadLast(a.row(r)))
		}
		s.deliver(places{cell(param("dst"), c.i)}, transposedSums(sums))
		as.advance(4)
	})
	finish()
}

// substitute solves a triangular system in place, a tile of columns at a time. The steps may be negative.
func substitute() {
	function("substituteNative", "func(x *float64, xStep, n int, t *float64, tRowStep, tColStep, order int, pivots *float64, pivotStep int)")
	xStep, tColStep, c := stride("xStep"), stride("tColStep"), newCursor(param("n"))
	c.coverAll(4, func(s shape) {
		first, weights, pivot, left := column("x", c.i), param("t"), param("pivots"), param("order")
		row, nextRow, nextTerm, solved := copyOf(first), newLabel(), newLabel(), newLabel()
		place(nextRow)
		inverse := s.share(s.times(1).div(s.times(1).constant(1), s.times(1).broadcast(operand.Mem{Base: pivot})))
		sum, known, weight := s.load(operand.Mem{Base: row}), copyOf(first), copyOf(weights)
		asm.CMPQ(known, row)
		asm.JEQ(solved)
		place(nextTerm)
		subProduct(sum, s.broadcast(operand.Mem{Base: weight}), s.load(operand.Mem{Base: known}))
		asm.ADDQ(tColStep, weight)
		asm.ADDQ(xStep, known)
		asm.CMPQ(known, row)
		asm.JNE(nextTerm)
		place(solved)
		s.store(operand.Mem{Base: row}, s.mul(sum, inverse))
		asm.ADDQ(xStep, row)
		asm.ADDQ(stride("tRowStep"), weights)
		asm.ADDQ(stride("pivotStep"), pivot)
		asm.DECQ(left)
		asm.JNZ(nextRow)
	})
	finish()
}

// transposeBy4 writes four rows of n, which is at least 4, as four columns. Its last square may overlap the one before.
func transposeBy4() {
	function("transposeBy4Native", "func(dst *float64, dstStep int, src *float64, srcStep, n int)")
	columns, rows, c := newWalker(stride("dstStep")), newWalker(stride("srcStep")), newCursor(param("n"))
	square := func() {
		src, dst := rows.from(column("src", c.i)), columns.from(copyOf(c.i))
		asm.IMULQ(dst.stride, dst.start)
		asm.ADDQ(param("dst"), dst.start)
		for half := range 2 {
			join := func(r int) value {
				low := pair.load(src.row(r).Offset(16 * half))[0]
				return ymm.each(func(_ int, v reg.Register) {
					asm.VINSERTF128(operand.U8(1), src.row(r+2).Offset(16*half), ymm.view(low), v)
				})
			}
			even, odd := join(0), join(1)
			ymm.store(dst.row(2*half), ymm.binary(asm.VUNPCKLPD, even, odd))
			ymm.store(dst.row(2*half+1), ymm.binary(asm.VUNPCKHPD, even, odd))
		}
	}
	asm.SUBQ(operand.U8(4), c.end)
	c.atLeastOnce(4, square)
	asm.MOVQ(c.end, c.i)
	square()
	finish()
}

// transposedSums has in lane k the sum of the lanes of v[k].
func transposedSums(v []value) value {
	neighbours := func(a, b value) value {
		return ymm.add(ymm.binary(asm.VUNPCKLPD, a, b), ymm.binary(asm.VUNPCKHPD, a, b))
	}
	first, second := neighbours(v[0], v[1])[0], neighbours(v[2], v[3])[0]
	return ymm.add(
		ymm.each(func(_ int, dst reg.Register) { asm.VBLENDPD(operand.U8(0b1100), second, first, dst) }),
		ymm.each(func(_ int, dst reg.Register) { asm.VPERM2F128(operand.U8(0x21), second, first, dst) }))
}
