// Package vec is the vector machine on which compiled models run, with the
// slice kernels of the samplers and of dense algebra.
//
// Every kernel exists as generated AVX2 and AVX-512 assembly (see gen) and as a
// pure-Go twin, which checks them at start-up and serves all other processors.
package vec

//go:generate go run -C gen .

import "strconv"

// Op is an operation of the machine. In the comments a, b and c are the lanes
// of the operands at offsets A, B and C.
type Op uint8

// The elementwise operations, whose meaning is [Eval].
const (
	Copy Op = iota // writes exactly N lanes
	Neg
	Abs
	Square
	Sqrt
	Exp
	Expm1
	Log
	Log1p
	Log1pExp // log(1 + exp(a))
	InvLogit // 1 / (1 + exp(-a))
	LogGamma // NaN for a < 0
	Digamma  // NaN for a < 0
	Erfcx    // exp(a²) erfc(a); NaN for a < 0
	Floor

	Add
	Sub
	Mul
	Div
	MulZero   // a*b, but 0 wherever a == 0, even if b is NaN or infinite
	Min       // NaN if either is
	Max       // NaN if either is
	Less      // 1 or 0
	LessEq    // 1 or 0
	Equal     // 1 or 0
	LogAddExp // log(exp(a) + exp(b))

	MulAdd     // a*b + c, rounded once or twice
	MulZeroAdd // MulZero(a, b) + c
	Select     // b where a != 0 (NaN included), otherwise c

	// Logistic is elementwise with two outputs, which share one exponential:
	// Log1pExp(a) at Dst and InvLogit(a) at B.
	Logistic
	// LogAddExpShares is elementwise with three outputs: LogAddExp(a, b) at Dst,
	// and its derivatives with respect to a at C and to b at D.
	LogAddExpShares

	Sum         // mem[Dst] = mem[C] + Σ a
	Dot         // mem[Dst] = mem[C] + Σ a*b
	SumLog      // mem[Dst] = mem[C] + Σ log a
	SumLogistic // mem[Dst] = mem[C] + Σ Log1pExp(a), and InvLogit(a) at B as by Logistic
	Gather      // mem[Dst+i] = mem[A+index[B+i]]; no source may be a destination
	ScatterAdd  // mem[Dst+index[B+i]] += a[i], in order; no lane of a may be a destination
	Within      // mem[Dst] = 1 if any a is NaN or outside [mem[B], mem[C]]; otherwise untouched

	opCount
)

// form is how an operation writes its results.
type form uint8

const (
	exactLanes  form = iota // N lanes at Dst
	paddedLanes             // the same, and maybe the lanes that pad them
	oneTotal                // one cell at Dst, which begins as that at C
	irregular
)

type opInfo struct {
	name  string
	arity int
	form  form
}

var ops = [opCount]opInfo{
	Copy:            {"Copy", 1, exactLanes},
	Neg:             {"Neg", 1, paddedLanes},
	Abs:             {"Abs", 1, paddedLanes},
	Square:          {"Square", 1, paddedLanes},
	Sqrt:            {"Sqrt", 1, paddedLanes},
	Exp:             {"Exp", 1, paddedLanes},
	Expm1:           {"Expm1", 1, paddedLanes},
	Log:             {"Log", 1, paddedLanes},
	Log1p:           {"Log1p", 1, paddedLanes},
	Log1pExp:        {"Log1pExp", 1, paddedLanes},
	InvLogit:        {"InvLogit", 1, paddedLanes},
	LogGamma:        {"LogGamma", 1, paddedLanes},
	Digamma:         {"Digamma", 1, paddedLanes},
	Erfcx:           {"Erfcx", 1, paddedLanes},
	Floor:           {"Floor", 1, paddedLanes},
	Add:             {"Add", 2, paddedLanes},
	Sub:             {"Sub", 2, paddedLanes},
	Mul:             {"Mul", 2, paddedLanes},
	Div:             {"Div", 2, paddedLanes},
	MulZero:         {"MulZero", 2, paddedLanes},
	Min:             {"Min", 2, paddedLanes},
	Max:             {"Max", 2, paddedLanes},
	Less:            {"Less", 2, paddedLanes},
	LessEq:          {"LessEq", 2, paddedLanes},
	Equal:           {"Equal", 2, paddedLanes},
	LogAddExp:       {"LogAddExp", 2, paddedLanes},
	MulAdd:          {"MulAdd", 3, paddedLanes},
	MulZeroAdd:      {"MulZeroAdd", 3, paddedLanes},
	Select:          {"Select", 3, paddedLanes},
	Logistic:        {"Logistic", 1, paddedLanes},
	LogAddExpShares: {"LogAddExpShares", 2, paddedLanes},
	Sum:             {"Sum", 1, oneTotal},
	Dot:             {"Dot", 2, oneTotal},
	SumLog:          {"SumLog", 1, oneTotal},
	SumLogistic:     {"SumLogistic", 1, oneTotal},
	Gather:          {"Gather", 0, exactLanes},
	ScatterAdd:      {"ScatterAdd", 1, irregular},
	Within:          {"Within", 1, irregular},
}

func (op Op) String() string {
	if op >= opCount {
		return "Op(" + strconv.Itoa(int(op)) + ")"
	}
	return ops[op].name
}

// Arity is the number of operands, from A on, that op reads lane by lane.
func (op Op) Arity() int { return ops[op].arity }

// Reduces reports whether op adds a term for each lane to the cell at C.
func (op Op) Reduces() bool { return ops[op].form == oneTotal }

// Pads reports whether op may clobber the lanes after an output of more than one; see [Instr].
func (op Op) Pads() bool { return ops[op].form == paddedLanes || op == SumLogistic }

const (
	// Pad is the number of lanes to which an elementwise operation may be rounded
	// up, and the number of spare cells that memory must end with.
	Pad = 8
	// MaxLanes is the largest N.
	MaxLanes = 1024
)

// Instr applies Op to N lanes, from 1 to MaxLanes.
//
// With N > 1, operands may be read up to the next multiple of Pad lanes, and an
// elementwise operation other than Copy may clobber its outputs as far. Nothing
// else is written beyond N lanes, and lanes beyond N never affect a result. An
// output may start where an operand does, but must not otherwise overlap one
// that is read lane by lane.
type Instr struct {
	Op              Op
	Broadcast       uint8 // bit 0, 1, 2: operand A, B, C is one scalar for all lanes
	N               uint16
	Dst, A, B, C, D uint32 // offsets into memory
}

// Reads lists the cells of each operand. It is for printing and checking code, and is slow.
func (in Instr) Reads(index []uint32) (operands [][]uint32) {
	for i, start := range []uint32{in.A, in.B, in.C}[:in.Op.Arity()] {
		if in.Broadcast>>i&1 != 0 {
			operands = append(operands, []uint32{start})
		} else {
			operands = append(operands, in.lanes(start))
		}
	}
	switch {
	case in.Op.Reduces():
		return append(operands, []uint32{in.C})
	case in.Op == Within:
		return append(operands, []uint32{in.B}, []uint32{in.C})
	case in.Op == Gather:
		return append(operands, in.indexed(in.A, index))
	case in.Op == ScatterAdd:
		return append(operands, in.indexed(in.Dst, index))
	}
	return operands
}

// Writes is [Instr.Reads] for the outputs.
func (in Instr) Writes(index []uint32) [][]uint32 {
	switch in.Op {
	case Logistic:
		return [][]uint32{in.lanes(in.Dst), in.lanes(in.B)}
	case LogAddExpShares:
		return [][]uint32{in.lanes(in.Dst), in.lanes(in.C), in.lanes(in.D)}
	case SumLogistic:
		return [][]uint32{{in.Dst}, in.lanes(in.B)}
	case Sum, Dot, SumLog, Within:
		return [][]uint32{{in.Dst}}
	case ScatterAdd:
		return [][]uint32{in.indexed(in.Dst, index)}
	}
	return [][]uint32{in.lanes(in.Dst)}
}

func (in Instr) lanes(start uint32) []uint32 {
	cells := make([]uint32, in.N)
	for i := range cells {
		cells[i] = start + uint32(i)
	}
	return cells
}

func (in Instr) indexed(start uint32, index []uint32) []uint32 {
	cells := make([]uint32, in.N)
	for i := range cells {
		cells[i] = start + index[int(in.B)+i]
	}
	return cells
}
