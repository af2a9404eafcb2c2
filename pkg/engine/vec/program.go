package vec

import (
	"fmt"
	"unsafe"
)

// Program is verified code. It is immutable, and may be shared by goroutines
// that each bring their own memory.
type Program struct {
	steps     []portableStep // for the portable kernels; or else
	stretches [][]step       // for the assembly
	index     []uint32
	memLen    int
}

// Compile prepares code for the kernels in use and a memory of memLen cells.
// It takes over index. Code that reaches outside the memory or the
// index is a bug in the caller, and makes Compile panic.
func Compile(code []Instr, index []uint32, memLen int) *Program {
	return compile(active, code, index, memLen)
}

// CompilePortable is [Compile] for the pure-Go kernels.
func CompilePortable(code []Instr, index []uint32, memLen int) *Program {
	return compile(portable, code, index, memLen)
}

func compile(set instructionSet, code []Instr, index []uint32, memLen int) *Program {
	for i := range code {
		if !code[i].fits(index, memLen) {
			panic(fmt.Sprintf("vec: instruction %d, %+v, is invalid for %d cells and %d indices", i, code[i], memLen, len(index)))
		}
	}
	if set == portable {
		return &Program{steps: portableSteps(code, index), index: index, memLen: memLen}
	}
	return &Program{stretches: thread(set, code, index), index: index, memLen: memLen}
}

// Run executes the program on mem, without allocating.
func (p *Program) Run(mem []float64) {
	if len(p.stretches) == 1 && len(mem) >= p.memLen { // short programs feel every instruction of the call
		runSteps(unsafe.SliceData(p.stretches[0]), unsafe.SliceData(mem), unsafe.SliceData(p.index))
		return
	}
	p.runLong(mem)
}

func (p *Program) runLong(mem []float64) {
	mem = mem[:p.memLen]
	if p.steps != nil {
		runPortable(p.steps, p.index, memory{unsafe.Pointer(unsafe.SliceData(mem))})
	}
	for _, stretch := range p.stretches {
		runStretch(stretch, mem, p.index)
	}
}

// fits reports whether all that the instruction may touch is in bounds.
func (in *Instr) fits(index []uint32, memLen int) bool {
	if in.Op >= opCount || in.N == 0 || in.N > MaxLanes {
		return false
	}
	n := int64(in.N)
	padded := n
	if n > 1 {
		padded = (n + Pad - 1) &^ (Pad - 1)
	}
	var end int64
	touch := func(offset uint32, cells int64) { end = max(end, int64(offset)+cells) }
	operands := [3]uint32{in.A, in.B, in.C}
	for i, offset := range operands[:in.Op.Arity()] {
		if in.Broadcast>>i&1 != 0 {
			touch(offset, 1)
		} else {
			touch(offset, padded)
		}
	}
	switch in.Op {
	case Logistic:
		touch(in.Dst, padded)
		touch(in.B, padded)
	case LogAddExpShares:
		touch(max(in.Dst, in.C, in.D), padded)
	case SumLogistic:
		touch(max(in.Dst, in.C), 1)
		touch(in.B, padded)
	case Sum, Dot, SumLog:
		touch(max(in.Dst, in.C), 1)
	case Within:
		touch(max(in.Dst, in.B, in.C), 1)
	case Gather, ScatterAdd:
		if int64(in.B)+n > int64(len(index)) {
			return false
		}
		var last uint32
		for _, i := range index[in.B:][:n] {
			last = max(last, i)
		}
		if in.Op == Gather {
			touch(in.A, int64(last)+1)
			touch(in.Dst, n)
		} else {
			touch(in.Dst, int64(last)+1)
		}
	default:
		touch(in.Dst, padded)
	}
	return end <= int64(memLen)
}
