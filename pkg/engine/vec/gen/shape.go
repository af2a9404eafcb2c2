package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// shape is count registers of so many lanes, whose instructions are interleaved.
// Eight lanes need AVX-512. One lane is held twice in an XMM register, so that
// packed instructions serve it too.
type shape struct{ lanes, count int }

var (
	scalar = shape{1, 1}
	pair   = shape{2, 1}
	ymm    = shape{4, 1}
	zmm    = shape{8, 1}
)

func (s shape) times(count int) shape { return shape{s.lanes, count} }
func (s shape) total() int            { return s.lanes * s.count }

// value has a register for each of its shape's count.
type value []reg.Register

// mask is the result of a comparison: opmask registers for eight lanes, otherwise vectors.
type mask value

// each makes a value whose registers are written by emit.
func (s shape) each(emit func(i int, dst reg.Register)) value {
	v := make(value, s.count)
	for i := range v {
		v[i] = s.view(asm.ZMM())
		emit(i, v[i])
	}
	return v
}

// view is the part of r that holds the shape's lanes.
func (s shape) view(r reg.Register) reg.Register {
	switch v := r.(reg.Vec); s.lanes {
	case 8:
		return v.AsZ()
	case 4:
		return v.AsY()
	default:
		return v.AsX()
	}
}

// share uses the first register of v, which is as wide or wider, for the whole shape.
func (s shape) share(v value) value { return slices.Repeat(value{s.view(v[0])}, s.count) }

// cell addresses base[index], of float64.
func cell(base, index reg.Register) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: 8}
}

func (s shape) load(m operand.Mem) value {
	if s.lanes == 1 {
		return s.each(func(i int, dst reg.Register) { asm.VMOVDDUP(m.Offset(8*i), dst) })
	}
	return s.each(func(i int, dst reg.Register) { asm.VMOVUPD(m.Offset(8*s.lanes*i), dst) })
}

func (s shape) store(m operand.Mem, v value) {
	for i, r := range v {
		if s.lanes == 1 {
			asm.VMOVSD(r, m.Offset(8*i))
		} else {
			asm.VMOVUPD(r, m.Offset(8*s.lanes*i))
		}
	}
}

// fill loads one cell into every lane of separate registers.
func (s shape) fill(m operand.Mem) value {
	if s.lanes <= 2 {
		return s.each(func(_ int, dst reg.Register) { asm.VMOVDDUP(m, dst) })
	}
	return s.each(func(_ int, dst reg.Register) { asm.VBROADCASTSD(m, dst) })
}

// broadcast is fill into one shared register, which must not be written.
func (s shape) broadcast(m operand.Mem) value { return s.share(s.times(1).fill(m)) }

// pool holds the constants. It starts with a window of eight full lanes and
// eight empty ones, from which the masks of ragged tails are loaded.
var pool = append(slices.Repeat([]uint64{math.MaxUint64}, 8), make([]uint64, 8)...)

func pooled(bits uint64) operand.Mem {
	if !slices.Contains(pool, bits) {
		pool = append(pool, bits)
	}
	return operand.NewDataAddr(operand.NewStaticSymbol("constants"), 8*slices.Index(pool, bits))
}

func constantPool() {
	asm.StaticGlobal("constants")
	asm.DataAttributes(attr.RODATA | attr.NOPTR)
	for _, bits := range pool {
		asm.AppendDatum(operand.U64(bits))
	}
}

// firstLanes has all bits set in the first n lanes.
func (s shape) firstLanes(n reg.Register) value {
	window, back := asm.GP64(), asm.GP64()
	asm.LEAQ(pooled(0), window)
	asm.MOVQ(n, back)
	asm.NEGQ(back)
	return s.load(cell(window, back))
}

func (s shape) bits(b uint64) value      { return s.broadcast(pooled(b)) }
func (s shape) constant(x float64) value { return s.bits(math.Float64bits(x)) }

// variable is a constant that may be written.
func (s shape) variable(x float64) value { return s.fill(pooled(math.Float64bits(x))) }

type instruction func(...operand.Op)

func (s shape) unary(in instruction, a value) value {
	return s.each(func(i int, dst reg.Register) { in(a[i], dst) })
}

func (s shape) binary(in instruction, a, b value) value {
	return s.each(func(i int, dst reg.Register) { in(b[i], a[i], dst) })
}

// update sets a to in(a, b).
func update(in instruction, a, b value) {
	for i := range a {
		in(b[i], a[i], a[i])
	}
}

func (s shape) clone(a value) value     { return s.unary(asm.VMOVAPD, a) }
func (s shape) sqrt(a value) value      { return s.unary(asm.VSQRTPD, a) }
func (s shape) add(a, b value) value    { return s.binary(asm.VADDPD, a, b) }
func (s shape) sub(a, b value) value    { return s.binary(asm.VSUBPD, a, b) }
func (s shape) mul(a, b value) value    { return s.binary(asm.VMULPD, a, b) }
func (s shape) div(a, b value) value    { return s.binary(asm.VDIVPD, a, b) }
func (s shape) and(a, b value) value    { return s.binary(asm.VANDPD, a, b) }
func (s shape) or(a, b value) value     { return s.binary(asm.VORPD, a, b) }
func (s shape) addInt(a, b value) value { return s.binary(asm.VPADDQ, a, b) }
func (s shape) subInt(a, b value) value { return s.binary(asm.VPSUBQ, a, b) }

// min and max give b if either is NaN.
func (s shape) min(a, b value) value { return s.binary(asm.VMINPD, a, b) }
func (s shape) max(a, b value) value { return s.binary(asm.VMAXPD, a, b) }

const signBit = 1 << 63

func (s shape) neg(a value) value    { return s.binary(asm.VXORPD, a, s.bits(signBit)) }
func (s shape) abs(a value) value    { return s.and(a, s.bits(signBit-1)) }
func (s shape) negAbs(a value) value { return s.or(a, s.bits(signBit)) }

func (s shape) shiftLeft(a value, n operand.U8) value {
	return s.each(func(i int, dst reg.Register) { asm.VPSLLQ(n, a[i], dst) })
}

func (s shape) shiftRight(a value, n operand.U8) value {
	return s.each(func(i int, dst reg.Register) { asm.VPSRLQ(n, a[i], dst) })
}

func (s shape) floor(a value) value {
	const downQuietly = operand.U8(9)
	if s.lanes == 8 {
		return s.each(func(i int, dst reg.Register) { asm.VRNDSCALEPD(downQuietly, a[i], dst) })
	}
	return s.each(func(i int, dst reg.Register) { asm.VROUNDPD(downQuietly, a[i], dst) })
}

// addProduct adds a*b to sum, in place, and returns it.
func addProduct(sum, a, b value) value {
	for i := range sum {
		asm.VFMADD231PD(a[i], b[i], sum[i])
	}
	return sum
}

// subProduct subtracts a*b from sum, in place, and returns it.
func subProduct(sum, a, b value) value {
	for i := range sum {
		asm.VFNMADD231PD(a[i], b[i], sum[i])
	}
	return sum
}

// The predicates of VCMPPD. Those that start with "not" hold for NaN.
const (
	equal        operand.U8 = 0x00
	unordered    operand.U8 = 0x03
	notEqual     operand.U8 = 0x04
	less         operand.U8 = 0x11
	lessEqual    operand.U8 = 0x12
	notLessEqual operand.U8 = 0x16
)

func (s shape) compare(a value, predicate operand.U8, b value) mask {
	m := make(mask, s.count)
	for i := range m {
		if s.lanes == 8 {
			m[i] = asm.K()
		} else {
			m[i] = s.view(asm.ZMM())
		}
		asm.VCMPPD(predicate, b[i], a[i], m[i])
	}
	return m
}

func (s shape) choose(m mask, yes, no value) value {
	if s.lanes == 8 {
		return s.each(func(i int, dst reg.Register) { asm.VBLENDMPD(yes[i], no[i], m[i], dst) })
	}
	return s.each(func(i int, dst reg.Register) { asm.VBLENDVPD(m[i], yes[i], no[i], dst) })
}

// keep is a where m holds, and 0 elsewhere.
func (s shape) keep(m mask, a value) value {
	if s.lanes == 8 {
		return s.each(func(i int, dst reg.Register) { asm.VMOVAPD_Z(a[i], m[i], dst) })
	}
	return s.and(value(m), a)
}

// spread has all bits set where m holds.
func (s shape) spread(m mask) value {
	if s.lanes == 8 {
		return s.each(func(i int, dst reg.Register) { asm.VPMOVM2Q(m[i], dst) })
	}
	return value(m)
}

// reduce combines the registers and then the lanes of v, by halves, until it has the shape to.
func (s shape) reduce(in instruction, v value, to shape) value {
	for s.count > 1 {
		s.count /= 2
		v = s.binary(in, v[:s.count], v[s.count:])
	}
	for s.lanes > to.lanes {
		s.lanes /= 2
		upper := s.each(func(_ int, dst reg.Register) {
			switch s.lanes {
			case 4:
				asm.VEXTRACTF64X4(operand.U8(1), v[0], dst)
			case 2:
				asm.VEXTRACTF128(operand.U8(1), v[0], dst)
			default:
				asm.VPERMILPD(operand.U8(1), v[0], dst)
			}
		})
		v = s.binary(in, s.share(v), upper)
	}
	return v
}

// ifAnySign emits code that runs if some lane of v has its sign bit set.
func (s shape) ifAnySign(v value, then func()) {
	signs, done := asm.GP32(), newLabel()
	asm.VMOVMSKPD(s.reduce(asm.VORPD, v, ymm)[0], signs)
	asm.TESTL(signs, signs)
	asm.JZ(done)
	then()
	place(done)
}

var labels int

// function starts a function that needs no stack.
func function(name, signature string) {
	asm.Function(name)
	asm.Attributes(attr.NOSPLIT)
	asm.SignatureExpr(signature)
	labels = 0
}

func newLabel() operand.LabelRef {
	labels++
	return operand.LabelRef(fmt.Sprintf("l%d", labels))
}

func place(l operand.LabelRef) { asm.Label(string(l)) }

// cursor is a position i that runs from 0 to end.
type cursor struct{ i, end reg.Register }

func newCursor(end reg.Register) cursor {
	i := asm.GP64()
	asm.XORL(i.As32(), i.As32())
	return cursor{i, end}
}

// ifRoom emits code that runs if step more lanes fit. It is given the position after them.
func (c cursor) ifRoom(step int, then func(next reg.Register)) {
	next, skip := asm.GP64(), newLabel()
	asm.LEAQ(operand.Mem{Base: c.i, Disp: step}, next)
	asm.CMPQ(next, c.end)
	asm.JHI(skip)
	then(next)
	place(skip)
}

// loop runs body, inside ifRoom, until no more steps fit.
func (c cursor) loop(step int, next reg.Register, body func()) {
	again := newLabel()
	place(again)
	body()
	asm.MOVQ(next, c.i)
	asm.ADDQ(operand.U8(step), next)
	asm.CMPQ(next, c.end)
	asm.JLS(again)
}

// repeat runs body for as long as step more lanes fit.
func (c cursor) repeat(step int, body func()) {
	c.ifRoom(step, func(next reg.Register) { c.loop(step, next, body) })
}

// cover runs body over the lanes that remain, with ever smaller shapes.
func (c cursor) cover(shapes []shape, body func(shape)) {
	for _, s := range shapes {
		c.repeat(s.total(), func() { body(s) })
	}
}
