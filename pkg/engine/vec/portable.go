package vec

import "math"

// lanes is an operand of the portable machine.
type lanes struct {
	cells []float64
	mask  int // 0 for a broadcast, otherwise all ones
}

func (l lanes) at(i int) float64 { return l.cells[i&l.mask] }

// operand returns the operand in the given position.
func (in *Instr) operand(mem []float64, position int, offset uint32) lanes {
	return lanes{mem[offset:], int(in.Broadcast>>position&1) - 1}
}

func runPortable(code []Instr, index []uint32, mem []float64) {
	for i := range code {
		switch in := &code[i]; {
		case in.Op > Select:
			runOther(in, index, mem)
		case in.N == 1:
			var b, c float64
			if in.Op >= Add {
				b = mem[in.B]
			}
			if in.Op >= MulAdd {
				c = mem[in.C]
			}
			mem[in.Dst] = Eval(in.Op, mem[in.A], b, c)
		case in.N > 1:
			runElementwise(in, mem)
		}
	}
}

func runElementwise(in *Instr, mem []float64) {
	// Broadcast operands are set aside, since the output may overwrite them.
	var scalars [3]float64
	var operands [3]lanes
	offsets := [3]uint32{in.A, in.B, in.C}
	for i := range operands {
		operands[i].cells = scalars[i:]
		switch {
		case i >= in.Op.Arity():
		case in.Broadcast>>i&1 != 0:
			scalars[i] = mem[offsets[i]]
		default:
			operands[i] = lanes{mem[offsets[i]:], -1}
		}
	}
	dst, a, b, c := mem[in.Dst:][:in.N], operands[0], operands[1], operands[2]
	// The commonest cheap operations are spared a call for each lane.
	switch in.Op {
	case Add:
		for i := range dst {
			dst[i] = a.at(i) + b.at(i)
		}
	case Sub:
		for i := range dst {
			dst[i] = a.at(i) - b.at(i)
		}
	case Mul:
		for i := range dst {
			dst[i] = a.at(i) * b.at(i)
		}
	case Div:
		for i := range dst {
			dst[i] = a.at(i) / b.at(i)
		}
	case MulAdd:
		for i := range dst {
			dst[i] = a.at(i)*b.at(i) + c.at(i)
		}
	default:
		for i := range dst {
			dst[i] = Eval(in.Op, a.at(i), b.at(i), c.at(i))
		}
	}
}

func runOther(in *Instr, index []uint32, mem []float64) {
	n, a := int(in.N), in.operand(mem, 0, in.A)
	switch in.Op {
	case Logistic:
		// Backwards, so that a broadcast operand at an output's start is overwritten last.
		for i := n - 1; i >= 0; i-- {
			mem[int(in.Dst)+i], mem[int(in.B)+i] = logistic(a.at(i))
		}
	case LogAddExpShares:
		b := in.operand(mem, 1, in.B)
		for i := n - 1; i >= 0; i-- {
			mem[int(in.Dst)+i], mem[int(in.C)+i], mem[int(in.D)+i] = logAddExpShares(a.at(i), b.at(i))
		}
	case SumLogistic:
		total, excess := mem[in.C], 0.0 // the product of the 1 + exp(-|a|), less 1
		for i := n - 1; i >= 0; i-- {
			x := a.at(i)
			decay := exp(-math.Abs(x))
			total, excess, mem[int(in.B)+i] = total+max(x, 0), excess+decay+excess*decay, share(x, decay)
			if i%256 == 0 {
				total, excess = total+math.Log1p(excess), 0
			}
		}
		mem[in.Dst] = total
	case Sum:
		sum := 0.0
		for i := range n {
			sum += a.at(i)
		}
		mem[in.Dst] = mem[in.C] + sum
	case Dot:
		sum, b := 0.0, in.operand(mem, 1, in.B)
		for i := range n {
			sum += a.at(i) * b.at(i)
		}
		mem[in.Dst] = mem[in.C] + sum
	case SumLog:
		mem[in.Dst] = mem[in.C] + sumLog(a, n)
	case Gather:
		dst := mem[in.Dst:][:n]
		for i, j := range index[in.B:][:n] {
			dst[i] = a.cells[j]
		}
	case ScatterAdd:
		dst := mem[in.Dst:]
		for i, j := range index[in.B:][:n] {
			dst[j] += a.at(i)
		}
	default: // Within
		low, high := mem[in.B], mem[in.C]
		for i := range n {
			if x := a.at(i); !(low <= x && x <= high) {
				mem[in.Dst] = 1
				break
			}
		}
	}
}

func logistic(x float64) (log1pExp, invLogit float64) {
	decay := exp(-math.Abs(x))
	return max(x, 0) + math.Log1p(decay), share(x, decay)
}

func logAddExpShares(a, b float64) (total, first, second float64) {
	gap := mulZero(indicator(a != b), a-b)
	decay := exp(-math.Abs(gap))
	return max(a, b) + math.Log1p(decay), share(gap, decay), share(-gap, decay)
}

// sumLog takes one logarithm for each run of factors whose product stays in range.
func sumLog(a lanes, n int) float64 {
	inRange := func(x float64) bool { return x > 0x1p-500 && x < 0x1p500 }
	sum, product := 0.0, 1.0
	for i := range n {
		x := a.at(i)
		if !inRange(x) {
			sum += log(x)
		} else if product *= x; !inRange(product) {
			sum += log(product)
			product = 1
		}
	}
	return sum + log(product)
}
