package vec

import (
	"math"
	"unsafe"
)

// quad is the four lanes by which the portable loops are unrolled. Pad lets them overrun.
type quad = [4]float64

// lanes is an operand of the portable machine.
type lanes struct {
	start unsafe.Pointer
	mask  int // 0 for a broadcast, otherwise all ones
}

func (l lanes) at(i int) float64 { return *(*float64)(unsafe.Add(l.start, 8*(i&l.mask))) }
func (l lanes) quad(i int) *quad { return (*quad)(unsafe.Add(l.start, 8*(i&l.mask))) }

func lanesOf(x []float64) lanes { return lanes{unsafe.Pointer(unsafe.SliceData(x)), -1} }

func (m memory) lanes(offset uint32) lanes { return lanes{unsafe.Pointer(m.cell(offset)), -1} }

// operand sets a broadcast aside in spare, so that one loop serves every kind of operand, and an
// output may overwrite it.
func (m memory) operand(offset uint32, broadcast uint8, spare *quad) lanes {
	if broadcast == 0 {
		return m.lanes(offset)
	}
	x := *m.cell(offset)
	spare[0], spare[1], spare[2], spare[3] = x, x, x, x
	return lanes{unsafe.Pointer(spare), 0}
}

func (m memory) arithmetic(in *Instr) {
	var spare [3]quad
	n, dst, a := int(in.N), m.lanes(in.Dst), m.operand(in.A, in.Broadcast&1, &spare[0])
	var b, c lanes
	if in.Op >= Add {
		b = m.operand(in.B, in.Broadcast&2, &spare[1])
	}
	if in.Op >= MulAdd {
		c = m.operand(in.C, in.Broadcast&4, &spare[2])
	}
	switch in.Op {
	case Copy:
		if in.Broadcast&1 == 0 {
			copy(m.cells(in.Dst, n), m.cells(in.A, n))
		} else {
			fill(m.cells(in.Dst, n), a.at(0))
		}
	case Neg:
		for i := 0; i < n; i += 4 {
			d, x := dst.quad(i), a.quad(i)
			d[0], d[1], d[2], d[3] = -x[0], -x[1], -x[2], -x[3]
		}
	case Abs:
		for i := 0; i < n; i += 4 {
			d, x := dst.quad(i), a.quad(i)
			d[0], d[1], d[2], d[3] = math.Abs(x[0]), math.Abs(x[1]), math.Abs(x[2]), math.Abs(x[3])
		}
	case Square:
		for i := 0; i < n; i += 4 {
			d, x := dst.quad(i), a.quad(i)
			d[0], d[1], d[2], d[3] = x[0]*x[0], x[1]*x[1], x[2]*x[2], x[3]*x[3]
		}
	case Sqrt:
		for i := 0; i < n; i += 4 {
			d, x := dst.quad(i), a.quad(i)
			d[0], d[1], d[2], d[3] = math.Sqrt(x[0]), math.Sqrt(x[1]), math.Sqrt(x[2]), math.Sqrt(x[3])
		}
	case Floor:
		for i := 0; i < n; i += 4 {
			d, x := dst.quad(i), a.quad(i)
			d[0], d[1], d[2], d[3] = math.Floor(x[0]), math.Floor(x[1]), math.Floor(x[2]), math.Floor(x[3])
		}
	case Add:
		for i := 0; i < n; i += 4 {
			d, x, y := dst.quad(i), a.quad(i), b.quad(i)
			d[0], d[1], d[2], d[3] = x[0]+y[0], x[1]+y[1], x[2]+y[2], x[3]+y[3]
		}
	case Sub:
		for i := 0; i < n; i += 4 {
			d, x, y := dst.quad(i), a.quad(i), b.quad(i)
			d[0], d[1], d[2], d[3] = x[0]-y[0], x[1]-y[1], x[2]-y[2], x[3]-y[3]
		}
	case Mul:
		for i := 0; i < n; i += 4 {
			d, x, y := dst.quad(i), a.quad(i), b.quad(i)
			d[0], d[1], d[2], d[3] = x[0]*y[0], x[1]*y[1], x[2]*y[2], x[3]*y[3]
		}
	case Div:
		for i := 0; i < n; i += 4 {
			d, x, y := dst.quad(i), a.quad(i), b.quad(i)
			d[0], d[1], d[2], d[3] = x[0]/y[0], x[1]/y[1], x[2]/y[2], x[3]/y[3]
		}
	case MulZero:
		for i := 0; i < n; i += 4 {
			d, x, y := dst.quad(i), a.quad(i), b.quad(i)
			d[0], d[1], d[2], d[3] = mulZero(x[0], y[0]), mulZero(x[1], y[1]), mulZero(x[2], y[2]), mulZero(x[3], y[3])
		}
	case Min:
		for i := 0; i < n; i += 4 {
			d, x, y := dst.quad(i), a.quad(i), b.quad(i)
			d[0], d[1], d[2], d[3] = min(x[0], y[0]), min(x[1], y[1]), min(x[2], y[2]), min(x[3], y[3])
		}
	case Max:
		for i := 0; i < n; i += 4 {
			d, x, y := dst.quad(i), a.quad(i), b.quad(i)
			d[0], d[1], d[2], d[3] = max(x[0], y[0]), max(x[1], y[1]), max(x[2], y[2]), max(x[3], y[3])
		}
	case Less:
		for i := 0; i < n; i += 4 {
			d, x, y := dst.quad(i), a.quad(i), b.quad(i)
			d[0], d[1], d[2], d[3] = indicator(x[0] < y[0]), indicator(x[1] < y[1]), indicator(x[2] < y[2]), indicator(x[3] < y[3])
		}
	case LessEq:
		for i := 0; i < n; i += 4 {
			d, x, y := dst.quad(i), a.quad(i), b.quad(i)
			d[0], d[1], d[2], d[3] = indicator(x[0] <= y[0]), indicator(x[1] <= y[1]), indicator(x[2] <= y[2]), indicator(x[3] <= y[3])
		}
	case Equal:
		for i := 0; i < n; i += 4 {
			d, x, y := dst.quad(i), a.quad(i), b.quad(i)
			d[0], d[1], d[2], d[3] = indicator(x[0] == y[0]), indicator(x[1] == y[1]), indicator(x[2] == y[2]), indicator(x[3] == y[3])
		}
	case MulAdd:
		for i := 0; i < n; i += 4 {
			d, x, y, z := dst.quad(i), a.quad(i), b.quad(i), c.quad(i)
			d[0], d[1], d[2], d[3] = x[0]*y[0]+z[0], x[1]*y[1]+z[1], x[2]*y[2]+z[2], x[3]*y[3]+z[3]
		}
	case MulZeroAdd:
		for i := 0; i < n; i += 4 {
			d, x, y, z := dst.quad(i), a.quad(i), b.quad(i), c.quad(i)
			d[0], d[1], d[2], d[3] = mulZero(x[0], y[0])+z[0], mulZero(x[1], y[1])+z[1], mulZero(x[2], y[2])+z[2], mulZero(x[3], y[3])+z[3]
		}
	case Select:
		for i := 0; i < n; i += 4 {
			d, x, y, z := dst.quad(i), a.quad(i), b.quad(i), c.quad(i)
			d[0], d[1], d[2], d[3] = choose(x[0], y[0], z[0]), choose(x[1], y[1], z[1]), choose(x[2], y[2], z[2]), choose(x[3], y[3], z[3])
		}
	}
}

func fill(dst []float64, x float64) {
	for ; len(dst) > 4; dst = dst[4:] {
		dst[0], dst[1], dst[2], dst[3] = x, x, x, x
	}
	for i := range dst {
		dst[i] = x
	}
}

var functions = [...]func(float64) float64{
	Exp: tableExp, Expm1: tableExpm1, Log: tableLog, Log1p: tableLog1p,
	LogGamma: stirlingLogGamma, Digamma: stirlingDigamma, Erfcx: mappedErfcx,
}

func (m memory) function(in *Instr) {
	dst, f := m.cells(in.Dst, int(in.N)), functions[in.Op]
	if in.Broadcast&1 != 0 {
		fill(dst, f(*m.cell(in.A)))
		return
	}
	switch a := m.cells(in.A, len(dst)); in.Op {
	case Exp:
		expLanes(dst, a)
	case Log:
		logLanes(dst, a)
	default:
		for i, x := range a {
			dst[i] = f(x)
		}
	}
}

// logistics runs the operations that start from exp(-|x|), where x is a or a - b. It takes a batch of
// lanes through one stage at a time, since processors overlap short chains better than long ones.
func (m memory) logistics(in *Instr) {
	const batch = 16
	var spare [2]quad
	var gaps, decays [batch]float64
	a, b := m.operand(in.A, in.Broadcast&1, &spare[0]), lanes{unsafe.Pointer(&spare[1]), 0}
	paired := in.Op == LogAddExp || in.Op == LogAddExpShares
	if paired {
		b = m.operand(in.B, in.Broadcast&2, &spare[1])
	}
	total, excess := 0.0, 0.0 // the product of the 1 + exp(-|a|), less 1
	for start := 0; start < int(in.N); start += batch {
		n := min(batch, int(in.N)-start)
		gap, decay := gaps[:n], decays[:n]
		output := func(offset uint32) []float64 { return m.cells(offset+uint32(start), n) }
		if paired {
			for i := range gap {
				x := difference(a.at(start+i), b.at(start+i))
				gap[i], decay[i] = x, -math.Abs(x)
			}
		} else {
			for i := range gap {
				x := a.at(start + i)
				gap[i], decay[i] = x, -math.Abs(x)
			}
		}
		expLanes(decay, decay)
		if in.Op != InvLogit && in.Op != SumLogistic {
			dst := output(in.Dst)
			for i, d := range decay {
				u := 1 + d // a NaN passes through the correction for its rounding
				dst[i] = bySign(gap[i], b.at(start+i), a.at(start+i)) + ((d-(u-1))/u + normalLog(u))
			}
		}
		switch in.Op {
		case InvLogit:
			invLogits(output(in.Dst), gap, decay)
		case Logistic:
			invLogits(output(in.B), gap, decay)
		case LogAddExpShares:
			first, second := output(in.C), output(in.D)
			for i, d := range decay {
				major := 1 / (1 + d)
				first[i], second[i] = bySign(gap[i], d*major, major), bySign(gap[i], major, d*major)
			}
		case SumLogistic:
			dst := output(in.B)
			for i, d := range decay {
				dst[i] = share(gap[i], d)
				total, excess = total+bySign(gap[i], 0, gap[i]), excess*(1+d)+d
			}
			if excess > 0x1p900 {
				total, excess = total+normalLog(excess), 0
			}
		}
	}
	if in.Op == SumLogistic {
		*m.cell(in.Dst) = *m.cell(in.C) + total + tableLog1p(excess)
	}
}

func invLogits(dst, x, decay []float64) {
	for i, d := range decay {
		dst[i] = share(x[i], d)
	}
}
