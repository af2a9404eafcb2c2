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

var opNames = [opCount]string{
	"Copy", "Neg", "Abs", "Square", "Sqrt", "Exp", "Expm1", "Log", "Log1p", "Log1pExp", "InvLogit",
	"LogGamma", "Digamma", "Erfcx", "Floor",
	"Add", "Sub", "Mul", "Div", "MulZero", "Min", "Max", "Less", "LessEq", "Equal", "LogAddExp",
	"MulAdd", "MulZeroAdd", "Select", "Logistic", "LogAddExpShares",
	"Sum", "Dot", "SumLog", "SumLogistic", "Gather", "ScatterAdd", "Within",
}

func (op Op) String() string {
	if op >= opCount {
		return "Op(" + strconv.Itoa(int(op)) + ")"
	}
	return opNames[op]
}

// Arity is the number of operands, from A on, that op reads lane by lane.
func (op Op) Arity() int {
	switch {
	case op == Gather:
		return 0
	case op >= Add && op < MulAdd, op == LogAddExpShares, op == Dot:
		return 2
	case op >= MulAdd && op <= Select:
		return 3
	}
	return 1
}

// Reduces reports whether op adds a term for each lane to the cell at C.
func (op Op) Reduces() bool { return op == Sum || op == Dot || op == SumLog || op == SumLogistic }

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
