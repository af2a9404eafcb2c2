package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The machine is threaded code: each handler is a frameless function that ends
// by jumping to the next step's handler. These registers pass between them.
var (
	stepPointer = reg.RSI
	memory      = reg.RDI
	table       = reg.R8
	indices     = reg.R9
	forwarded   = reg.X0 // the result of the previous step, if that had one lane
)

// The layout of vec's step.
const (
	fieldN   = 2
	fieldDst = 4
	fieldA   = 8
	fieldB   = 12
	fieldC   = 16
	fieldD   = 20
	stepSize = 24
)

// classes are the widths of handler, in vec's order: for one lane, for up to
// four, and loops over eight at a time for each instruction set.
var classes = []struct {
	name  string
	shape shape
}{{"Scalar", scalar}, {"Short", ymm}, {"AVX2", ymm.times(2)}, {"AVX512", zmm}}

// handler is one variant of an operation.
type handler struct {
	shape
	arity int
	loops bool
	// single has a bit for each operand that is one value: the forwarded one for
	// the scalar shape, otherwise a broadcast cell.
	single int
}

type operation struct {
	name  string
	arity int
	emit  func(handler)
	// wideOnly marks those whose one-lane form vec rewrites as another operation.
	wideOnly bool
	// heavy marks those that lack the registers to interleave two vectors.
	heavy bool
}

func lanewise(name string, arity int, f func(s shape, x []value) value) operation {
	return operation{name: name, arity: arity, emit: func(h handler) {
		h.elementwise([]int{fieldDst}, func(x []value, put func(int, value)) { put(0, f(h.shape, x)) })
	}}
}

func unary(name string, f func(shape, value) value) operation {
	return lanewise(name, 1, func(s shape, x []value) value { return f(s, x[0]) })
}

func binary(name string, f func(shape, value, value) value) operation {
	return lanewise(name, 2, func(s shape, x []value) value { return f(s, x[0], x[1]) })
}

func heavy(op operation) operation {
	op.heavy = true
	return op
}

func comparison(name string, predicate operand.U8) operation {
	return binary(name, func(s shape, a, b value) value { return s.keep(s.compare(a, predicate, b), s.constant(1)) })
}

func (s shape) mulZero(a, b value) value {
	return s.keep(s.compare(a, notEqual, s.constant(0)), s.mul(a, b))
}

// operations are in the order of vec's Op.
var operations = []operation{
	{name: "copy", arity: 1, emit: handler.copy},
	unary("neg", shape.neg),
	unary("abs", shape.abs),
	unary("square", func(s shape, a value) value { return s.mul(a, a) }),
	unary("sqrt", shape.sqrt),
	unary("exp", shape.exp),
	unary("expm1", shape.expm1),
	unary("log", shape.log),
	unary("log1p", shape.log1p),
	unary("log1pExp", func(s shape, a value) value { return s.log1pExp(a, s.decay(a)) }),
	unary("invLogit", func(s shape, a value) value { return s.invLogit(a, s.decay(a)) }),
	heavy(unary("logGamma", shape.logGamma)),
	heavy(unary("digamma", shape.digamma)),
	unary("erfcx", shape.erfcx),
	unary("floor", shape.floor),

	binary("add", shape.add),
	binary("sub", shape.sub),
	binary("mul", shape.mul),
	binary("div", shape.div),
	binary("mulZero", shape.mulZero),
	// Taking both orders settles NaN and the sign of zero.
	binary("min", func(s shape, a, b value) value { return s.or(s.min(a, b), s.min(b, a)) }),
	binary("max", func(s shape, a, b value) value {
		return s.or(s.and(s.max(a, b), s.max(b, a)), s.spread(s.compare(a, unordered, b)))
	}),
	comparison("less", less),
	comparison("lessEq", lessEqual),
	comparison("equal", equal),
	binary("logAddExp", shape.logAddExp),

	lanewise("mulAdd", 3, func(s shape, x []value) value { return addProduct(s.clone(x[2]), x[0], x[1]) }),
	lanewise("mulZeroAdd", 3, func(s shape, x []value) value { return s.add(s.mulZero(x[0], x[1]), x[2]) }),
	lanewise("select", 3, func(s shape, x []value) value {
		return s.choose(s.compare(x[0], notEqual, s.constant(0)), x[1], x[2])
	}),
	{name: "logistic", arity: 1, emit: handler.logistic},
	{name: "logAddExpShares", arity: 2, emit: handler.logAddExpShares},

	{name: "sum", arity: 1, emit: handler.sum, wideOnly: true},
	{name: "dot", arity: 2, emit: handler.sum, wideOnly: true},
	{name: "sumLog", arity: 1, emit: handler.sumLog},
	{name: "sumLogistic", arity: 1, emit: handler.sumLogistic},
	{name: "gather", emit: handler.gather, wideOnly: true},
	{name: "scatterAdd", arity: 1, emit: handler.scatterAdd, wideOnly: true},
	{name: "within", arity: 1, emit: handler.within},
	{name: "scatterRuns", arity: 1, emit: handler.scatterRuns, wideOnly: true},
}

// address is the address of a function, as data.
type address struct {
	operand.U64
	symbol string
}

func (a address) Asm() string { return "$" + a.symbol + "(SB)" }

// machine emits the handlers, their table, and the entry point.
func machine() {
	handlers := asm.StaticGlobal("handlers")
	asm.DataAttributes(attr.RODATA | attr.NOPTR)
	start := func(name string, op, class, single int) {
		function(name+"<>", "func()")
		asm.AddDatum(8*(op<<5|class<<3|single), address{symbol: name + "<>"})
	}
	for i, op := range operations {
		for j, class := range classes {
			if op.wideOnly && class.shape == scalar {
				continue
			}
			h := handler{shape: class.shape, arity: op.arity, loops: class.shape.total() == 8}
			for h.single = range 1 << op.arity {
				// Two broadcast operands, which are rare, take registers that interleaving needs.
				if h.shape = class.shape; op.heavy || h.single == 1<<op.arity-1 && op.arity == 2 {
					h.shape = h.times(1)
				}
				start(fmt.Sprint(op.name, class.name, h.single), i, j, h.single)
				op.emit(h)
				next()
			}
		}
	}
	start("halt", len(operations), 0, 0)
	finish()

	function("runSteps", "func(steps *byte, mem *float64, index *uint32)")
	asm.Load(asm.Param("steps"), stepPointer)
	asm.Load(asm.Param("mem"), memory)
	asm.Load(asm.Param("index"), indices)
	asm.LEAQ(handlers, table)
	dispatch()
}

func finish() {
	asm.VZEROUPPER()
	asm.RET()
}

func next() {
	asm.ADDQ(operand.U8(stepSize), stepPointer)
	dispatch()
}

func dispatch() {
	number := asm.GP64()
	asm.MOVWLZX(operand.Mem{Base: stepPointer}, number.As32())
	target := cell(table, number)
	// avo's own JMP insists on a label. The inputs keep the machine's registers reserved.
	asm.Instruction(&ir.Instruction{
		Opcode: "JMP", Operands: []operand.Op{target}, IsTerminal: true,
		Inputs: []operand.Op{target, stepPointer, memory, indices},
	})
}

func field(offset int) reg.Register {
	r := asm.GP64()
	asm.MOVL(operand.Mem{Base: stepPointer, Disp: offset}, r.As32())
	return r
}

func laneCount() reg.Register {
	n := asm.GP64()
	asm.MOVWQZX(operand.Mem{Base: stepPointer, Disp: fieldN}, n)
	return n
}

// cellAt addresses the cell that a field names.
func cellAt(offset int) operand.Mem { return cell(memory, field(offset)) }

// pointerTo is the address of the cell that a field names.
func pointerTo(offset int) reg.Register {
	r := field(offset)
	asm.LEAQ(cell(memory, r), r)
	return r
}

// first loads the operands of a handler that has no loop.
func (h handler) first() []value {
	x := make([]value, h.arity)
	for k := range x {
		switch {
		case h.single>>k&1 == 0:
			x[k] = h.load(cellAt(fieldA + 4*k))
		case h.shape == scalar:
			x[k] = value{forwarded}
		default:
			x[k] = h.broadcast(cellAt(fieldA + 4*k))
		}
	}
	return x
}

// operands prepares for a loop, and returns what loads the operands at a position.
func (h handler) operands() func(s shape, i reg.Register) []value {
	pointers, singles := make([]reg.Register, h.arity), make([]value, h.arity)
	for k := range h.arity {
		if h.single>>k&1 == 0 {
			pointers[k] = pointerTo(fieldA + 4*k)
		} else {
			singles[k] = h.broadcast(cellAt(fieldA + 4*k))
		}
	}
	return func(s shape, i reg.Register) []value {
		x := make([]value, h.arity)
		for k := range x {
			if singles[k] != nil {
				x[k] = s.share(singles[k])
			} else {
				x[k] = s.load(cell(pointers[k], i))
			}
		}
		return x
	}
}

// elementwise runs f, which puts a result for each of the given fields. The first is
// forwarded, so it must be put last.
func (h handler) elementwise(outputs []int, f func(x []value, put func(output int, v value))) {
	if !h.loops {
		f(h.first(), func(k int, v value) {
			h.store(cellAt(outputs[k]), v)
			if k == 0 && h.shape == scalar {
				asm.VMOVAPD(v[0], forwarded)
			}
		})
		return
	}
	load := h.operands()
	var pointers []reg.Register
	for _, output := range outputs {
		pointers = append(pointers, pointerTo(output))
	}
	c := newCursor(laneCount())
	c.atLeastOnce(h.total(), func() {
		f(load(h.shape, c.i), func(k int, v value) { h.store(cell(pointers[k], c.i), v) })
	})
}

// atLeastOnce runs body until the position reaches or passes the end.
func (c cursor) atLeastOnce(step int, body func()) {
	again := newLabel()
	place(again)
	body()
	asm.ADDQ(operand.U8(step), c.i)
	asm.CMPQ(c.i, c.end)
	asm.JCS(again)
}

func (h handler) logistic() {
	h.elementwise([]int{fieldDst, fieldB}, func(x []value, put func(int, value)) {
		decay := h.decay(x[0])
		put(1, h.invLogit(x[0], decay))
		put(0, h.log1pExp(x[0], decay))
	})
}

func (h handler) logAddExpShares() {
	h.elementwise([]int{fieldDst, fieldC, fieldD}, func(x []value, put func(int, value)) {
		larger, gap := h.max(x[0], x[1]), h.gap(x[0], x[1])
		decay := h.decay(gap)
		major := h.div(h.constant(1), h.add(decay, h.constant(1)))
		minor, behind := h.mul(decay, major), h.compare(gap, less, h.constant(0))
		put(1, h.choose(behind, minor, major))
		put(2, h.choose(behind, major, minor))
		put(0, h.logSeries(larger, decay, atanhWide))
	})
}

func (h handler) copy() {
	if h.shape == scalar {
		h.elementwise([]int{fieldDst}, func(x []value, put func(int, value)) { put(0, x[0]) })
		return
	}
	shapes := []shape{ymm, pair, scalar}
	if h.loops {
		shapes = append([]shape{h.shape}, shapes...)
	}
	load, dst, c := h.operands(), pointerTo(fieldDst), newCursor(laneCount())
	c.cover(shapes, func(s shape) { s.store(cell(dst, c.i), load(s, c.i)[0]) })
}
