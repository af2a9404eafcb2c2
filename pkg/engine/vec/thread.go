package vec

import "unsafe"

// step is an instruction as the assembly reads it; gen has the same layout.
type step struct {
	handler, n   uint16
	dst, a, b, c uint32
	d            uint32
}

// A handler's number is op<<5 | class<<3 | a bit for each operand that is one value.
const (
	scalarClass = iota // the one value is the result of the step before, still in a register
	shortClass         // up to four lanes
	loopClass          // for AVX2; the next is for AVX-512
)

// The handlers beyond those of each Op.
const (
	scatterRuns = opCount + iota
	halt
)

// stretchLanes bounds one call into assembly, which cannot be preempted.
const stretchLanes = 1 << 16

// thread picks a handler for each instruction, and cuts the code into stretches
// that end in halt.
func thread(set instructionSet, code []Instr, index []uint32) (stretches [][]step) {
	const nothing = 1 << 32
	steps := make([]step, 0, len(code)+len(code)/32+1)
	lanes, forwarded := 0, uint64(nothing)
	for i, in := range code {
		if in.N == 1 {
			in = asElementwise(in, index)
		}
		class, single := loopClass+uint16(set-avx2), uint16(in.Broadcast)&(1<<in.Op.Arity()-1)
		switch {
		case in.N == 1:
			class, single = scalarClass, 0
			for k, operand := range [...]uint32{in.A, in.B, in.C} {
				if k < in.Op.Arity() && uint64(operand) == forwarded {
					single |= 1 << k
				}
			}
		case in.N <= 4:
			class = shortClass
		}
		if forwarded = nothing; in.N == 1 && in.Op < Sum || Sum <= in.Op && in.Op <= SumLogistic {
			forwarded = uint64(in.Dst)
		}
		if in.Op == ScatterAdd && hasRuns(index[in.B:][:in.N]) {
			in.Op = scatterRuns
		}
		steps = append(steps, step{uint16(in.Op)<<5 | class<<3 | single, in.N, in.Dst, in.A, in.B, in.C, in.D})
		if lanes += 8 + int(in.N); lanes >= stretchLanes || i == len(code)-1 {
			steps = append(steps, step{handler: uint16(halt) << 5})
			stretches, steps = append(stretches, steps), steps[len(steps):]
			lanes, forwarded = 0, nothing
		}
	}
	return stretches
}

// asElementwise rewrites the instructions of one lane that have no scalar handler.
func asElementwise(in Instr, index []uint32) Instr {
	switch in.Op {
	case Sum:
		in.Op, in.B = Add, in.C
	case Dot:
		in.Op = MulAdd
	case Gather:
		in.Op, in.A = Copy, in.A+index[in.B]
	case ScatterAdd:
		in.Dst += index[in.B]
		in.Op, in.B = Add, in.Dst
	}
	return in
}

// hasRuns reports whether most indices repeat the one before.
func hasRuns(index []uint32) bool {
	repeats := 0
	for i := 1; i < len(index); i++ {
		if index[i] == index[i-1] {
			repeats++
		}
	}
	return 8*repeats >= 7*len(index)
}

// runStretch is a function of its own so that the scheduler can step in between stretches.
//
//go:noinline
func runStretch(stretch []step, mem []float64, index []uint32) {
	runSteps(&stretch[0], unsafe.SliceData(mem), unsafe.SliceData(index))
}
