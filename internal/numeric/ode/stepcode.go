package ode

import "github.com/chainmill/chainmill/pkg/engine/vec"

// productStates is the number of states from which (∂f/∂y) S is worth a matrix product.
const productStates = 6

// stepCode is the arithmetic of a Dormand-Prince step, as programs for the vector machine. Most
// systems are so small that loops and calls in Go would cost many times their right-hand side.
type stepCode struct {
	n, width int
	pitch    int // width, padded with zeros

	// Addresses in a memory of so many cells.
	cells             int
	h, absTol, relTol int
	tableau, weights  int // a row of vec.Pad for each stage, but first the error's; the same times h
	// Each of these is the padded states and then their rows of sensitivities.
	first, value, spare int // at the step's start; at the latest stage; the error or the interpolant
	slopes              [stages]int
	jacobians           [stages]int // n rows of n + pitch

	advance       *vec.Program         // makes the last step's end the start
	states        [stages]*vec.Program // give the states at each stage
	sensitivities []*vec.Program       // for a large system, all of each later stage but the product
	finish        *vec.Program         // does the rest, and gives the scaled errors
	interpolate   *vec.Program         // combines the slopes by the first weights

	pending []vec.Instr
}

func padded(n int) int { return (n + vec.Pad - 1) / vec.Pad * vec.Pad }

// sensitivity is the offset of a state's row of sensitivities.
func (k *stepCode) sensitivity(state int) int { return padded(k.n) + state*k.pitch }

func compileStep(n, width int) *stepCode {
	k := &stepCode{n: n, width: width, pitch: padded(width)}
	size := k.sensitivity(n)
	for _, at := range []*int{&k.h, &k.absTol, &k.relTol} {
		*at = k.reserve(1)
	}
	k.tableau, k.weights = k.reserve(stages*vec.Pad), k.reserve(stages*vec.Pad)
	k.first, k.value, k.spare = k.reserve(size), k.reserve(size), k.reserve(size)
	for i := range stages {
		k.slopes[i] = k.reserve(size)
		if i > 0 && width > 0 {
			k.jacobians[i] = k.reserve(n * (n + k.pitch))
		}
	}

	k.emit(vec.Copy, size, k.first, lanes(k.value))
	k.emit(vec.Copy, size, k.slopes[0], lanes(k.slopes[stages-1]))
	k.advance = k.compile()

	k.weigh()
	for i := 1; i < stages; i++ {
		k.combine(k.value, lanes(k.first), i, i, 0, n)
		k.states[i] = k.compile()
	}
	k.weigh() // again, as a Stager may stand in for the states
	for i := 1; i < stages && width > 0; i++ {
		k.sensitivityStage(i)
	}
	k.scaledErrors(size)
	k.finish = k.compile()

	k.combine(k.spare, lanes(k.first), 0, stages, 0, size)
	k.interpolate = k.compile()
	return k
}

func (k *stepCode) weigh() { k.emit(vec.Mul, stages*vec.Pad, k.weights, lanes(k.tableau), one(k.h)) }

// combine sets count lanes of dst, from an offset, to base plus the first terms slopes, by a row of weights.
func (k *stepCode) combine(dst int, base operand, row, terms, offset, count int) {
	base = base.shift(offset)
	for j := range terms {
		if j == 1 && (row == 0 || tableau[row][j] == 0) { // no result uses the second slope
			continue
		}
		k.emit(vec.MulAdd, count, dst+offset, one(k.weights+row*vec.Pad+j), lanes(k.slopes[j]+offset), base)
		base = lanes(dst + offset)
	}
}

func (k *stepCode) sensitivityStage(stage int) {
	n := k.n
	k.combine(k.value, lanes(k.first), stage, stage, k.sensitivity(0), n*k.pitch)
	for i := range n {
		dst, partials := k.slopes[stage]+k.sensitivity(i), k.jacobians[stage]+i*(n+k.pitch)
		sum := lanes(partials + n)
		if n >= productStates {
			k.emit(vec.Copy, k.pitch, dst, sum)
			continue
		}
		for j := range n {
			k.emit(vec.MulAdd, k.width, dst, one(partials+j), lanes(k.value+k.sensitivity(j)), sum)
			sum = lanes(dst)
		}
	}
	if n >= productStates {
		k.sensitivities = append(k.sensitivities, k.compile())
	}
}

// scaledErrors gives each error as a multiple of its tolerance, or NaN if the step overflowed.
func (k *stepCode) scaledErrors(size int) {
	zero, scale, slope := one(k.reserve(1)), k.reserve(size), k.reserve(size)
	k.emit(vec.Abs, size, scale, lanes(k.first))
	k.emit(vec.Abs, size, slope, lanes(k.slopes[0]))
	k.emit(vec.MulAdd, size, scale, one(k.h), lanes(slope), lanes(scale))
	k.emit(vec.MulAdd, size, scale, one(k.relTol), lanes(scale), one(k.absTol))
	k.emit(vec.Mul, size, k.spare, zero, lanes(k.value))
	k.combine(k.spare, lanes(k.spare), 0, stages, 0, size)
	k.emit(vec.Div, size, k.spare, lanes(k.spare), lanes(scale))
}

func (k *stepCode) reserve(cells int) int {
	k.cells += padded(cells)
	return k.cells - padded(cells)
}

// operand is an address of lanes, or of one cell for all lanes.
type operand struct {
	at        int
	broadcast bool
}

func lanes(at int) operand { return operand{at, false} }
func one(at int) operand   { return operand{at, true} }

func (o operand) shift(by int) operand {
	if !o.broadcast {
		o.at += by
	}
	return o
}

func (k *stepCode) emit(op vec.Op, count, dst int, operands ...operand) {
	for done := 0; done < count; done += vec.MaxLanes {
		in := vec.Instr{Op: op, N: uint16(min(count-done, vec.MaxLanes)), Dst: uint32(dst + done)}
		for i, field := range []*uint32{&in.A, &in.B, &in.C}[:len(operands)] {
			*field = uint32(operands[i].shift(done).at)
			if operands[i].broadcast {
				in.Broadcast |= 1 << i
			}
		}
		k.pending = append(k.pending, in)
	}
}

// compile takes what has been emitted since the last time.
func (k *stepCode) compile() *vec.Program {
	program := vec.Compile(k.pending, nil, k.cells)
	k.pending = nil
	return program
}
