package vec

import "math"

func (m memory) reduce(in *Instr) {
	var spare [2]quad
	n, a := int(in.N), m.operand(in.A, in.Broadcast&1, &spare[0])
	switch in.Op {
	case Sum:
		*m.cell(in.Dst) = sum(a, n) + *m.cell(in.C)
	case Dot:
		*m.cell(in.Dst) = dot(a, m.operand(in.B, in.Broadcast&2, &spare[1]), n) + *m.cell(in.C)
	case SumLog:
		*m.cell(in.Dst) = sumLog(a, n) + *m.cell(in.C)
	case Within:
		if !within(a, n, *m.cell(in.B), *m.cell(in.C)) {
			*m.cell(in.Dst) = 1
		}
	}
}

// sum keeps four parts, which hides the latency of adding.
func sum(a lanes, n int) float64 {
	var s0, s1, s2, s3 float64
	for i := 0; i < n&^3; i += 4 {
		x := a.quad(i)
		s0, s1, s2, s3 = s0+x[0], s1+x[1], s2+x[2], s3+x[3]
	}
	for i := n &^ 3; i < n; i++ {
		s0 += a.at(i)
	}
	return s0 + s1 + (s2 + s3)
}

func dot(a, b lanes, n int) float64 {
	var s0, s1, s2, s3 float64
	for i := 0; i < n&^3; i += 4 {
		x, y := a.quad(i), b.quad(i)
		s0, s1, s2, s3 = s0+x[0]*y[0], s1+x[1]*y[1], s2+x[2]*y[2], s3+x[3]*y[3]
	}
	for i := n &^ 3; i < n; i++ {
		s0 += a.at(i) * b.at(i)
	}
	return s0 + s1 + (s2 + s3)
}

// sumLog takes one logarithm for each run of factors whose product stays in range.
func sumLog(a lanes, n int) float64 {
	// A factor from 2^-127 up to 2^129 has an excess below 256.
	excess := func(x float64) uint64 { return math.Float64bits(x)>>52 - (1023 - 127) }
	total, product := 0.0, 1.0
	for i := 0; i < n&^3; i += 4 {
		x := a.quad(i)
		if excess(x[0])|excess(x[1])|excess(x[2])|excess(x[3]) >= 256 {
			total += tableLog(x[0]) + tableLog(x[1]) + tableLog(x[2]) + tableLog(x[3])
		} else if product *= x[0] * x[1] * (x[2] * x[3]); product < 0x1p-500 || product > 0x1p500 {
			total, product = total+normalLog(product), 1
		}
	}
	for i := n &^ 3; i < n; i++ {
		if x := a.at(i); excess(x) < 256 {
			product *= x
		} else {
			total += tableLog(x)
		}
	}
	return total + normalLog(product)
}

func within(a lanes, n int, low, high float64) bool {
	inside := func(x float64) bool { return low <= x && x <= high }
	for i := 0; i < n&^3; i += 4 {
		if x := a.quad(i); !inside(x[0]) || !inside(x[1]) || !inside(x[2]) || !inside(x[3]) {
			return false
		}
	}
	for i := n &^ 3; i < n; i++ {
		if !inside(a.at(i)) {
			return false
		}
	}
	return true
}

// from is the memory that starts at an offset.
func (m memory) from(offset uint32) memory { return memory{m.lanes(offset).start} }

func (m memory) gather(in *Instr, index []uint32) {
	src, dst, i := m.from(in.A), m.lanes(in.Dst), 0
	for ; i < len(index)-3; i += 4 {
		d := dst.quad(i)
		d[0], d[1], d[2], d[3] = *src.cell(index[i]), *src.cell(index[i+1]), *src.cell(index[i+2]), *src.cell(index[i+3])
	}
	for ; i < len(index); i++ {
		*m.cell(in.Dst + uint32(i)) = *src.cell(index[i])
	}
}

func (m memory) scatter(in *Instr, index []uint32) {
	var spare quad
	a, dst := m.operand(in.A, in.Broadcast&1, &spare), m.from(in.Dst)
	for i, j := range index {
		*dst.cell(j) += a.at(i)
	}
}

// scatterInRuns is scatter for long runs of one index, whose sums stay in a register.
func (m memory) scatterInRuns(in *Instr, index []uint32) {
	var spare quad
	a, dst := m.operand(in.A, in.Broadcast&1, &spare), m.from(in.Dst)
	last := index[0]
	total := *dst.cell(last)
	for i, j := range index {
		if j != last {
			*dst.cell(last) = total
			last, total = j, *dst.cell(j)
		}
		total += a.at(i)
	}
	*dst.cell(last) = total
}
