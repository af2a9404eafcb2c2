package vec

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

// eachSet runs test with every instruction set that the processor has, from the given one up.
func eachSet(t *testing.T, from instructionSet, test func(t *testing.T)) {
	t.Helper()
	defer func(set instructionSet) { active = set }(active)
	for set := from; set <= widestSet(); set++ {
		active = set
		t.Run(Kernels(), test)
	}
}

func TestTheWidestKernelsPassTheirCheckAtStartUp(t *testing.T) {
	if os.Getenv("CHAINMILL_KERNELS") == "" && active != widestSet() {
		t.Errorf("%s kernels are in use, though the processor has %s", Kernels(), setNames[widestSet()])
	}
}

func TestTheChoiceOfKernelsHidesNothing(t *testing.T) {
	defer func(set instructionSet) { active = set }(active)
	if c := activate("Portable", selfCheck); c != (Choice{}) || active != portable {
		t.Errorf("got %s kernels, with %v", Kernels(), c)
	}
	if c := activate("neon", selfCheck); c.BadSetting == nil || !strings.Contains(c.BadSetting.Error(), `"neon"`) {
		t.Errorf("an unknown setting gave %v", c)
	}
	wrong := errors.New("wrong")
	if c := activate("", func() error { return wrong }); active != portable || errors.Is(c.Rejected, wrong) != (widestSet() != portable) {
		t.Errorf("after failed checks, got %s kernels, with %v", Kernels(), c)
	}
}

var edges = []float64{
	0, math.Copysign(0, -1), 1, -1, 2, 0.5, 1e-17, -1e-17, 5e-324, -5e-324, 1e-310, 0x1p-1022, 709.7, 710, -708, -740, -746,
	1e150, -1e150, math.Inf(1), math.Inf(-1), math.NaN(),
}

// define runs an instruction as the comments on Op have it, one lane at a time.
func define(code []Instr, index []uint32, mem []float64) {
	in, old := code[0], slices.Clone(mem)
	total := old[in.C]
	for i := range uint32(in.N) {
		lane := func(position, offset uint32) float64 { return old[offset+i*uint32(^in.Broadcast>>position&1)] }
		a, b, c := lane(0, in.A), lane(1, in.B), lane(2, in.C)
		switch in.Op {
		case Logistic:
			mem[in.Dst+i], mem[in.B+i] = Eval(Log1pExp, a, 0, 0), Eval(InvLogit, a, 0, 0)
		case LogAddExpShares:
			gap := difference(a, b)
			mem[in.Dst+i], mem[in.C+i], mem[in.D+i] = Eval(LogAddExp, a, b, 0), Eval(InvLogit, gap, 0, 0), Eval(InvLogit, -gap, 0, 0)
		case Sum:
			total += a
		case Dot:
			total += a * b
		case SumLog:
			total += Eval(Log, a, 0, 0)
		case SumLogistic:
			total, mem[in.B+i] = total+Eval(Log1pExp, a, 0, 0), Eval(InvLogit, a, 0, 0)
		case Gather:
			mem[in.Dst+i] = old[in.A+index[in.B+i]]
		case ScatterAdd:
			mem[in.Dst+index[in.B+i]] += a
		case Within:
			if !(old[in.B] <= a && a <= old[in.C]) {
				mem[in.Dst] = 1
			}
		default:
			mem[in.Dst+i] = Eval(in.Op, a, b, c)
		}
	}
	if Sum <= in.Op && in.Op <= SumLogistic {
		mem[in.Dst] = total
	}
}

func TestKernelsMatchTheirDefinitions(t *testing.T) {
	eachSet(t, portable, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for _, n := range []int{1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 40, 100, MaxLanes} {
			mem, scratch := make([]float64, 8*(n+64)), make([]float64, 16*(n+64))
			for round := range 12 {
				for i := range mem {
					if mem[i] = 3 * rng.NormFloat64(); round%2 == 0 {
						mem[i] = math.Abs(mem[i])
					}
					if round >= 4 && rng.IntN(round*n/4+2) == 0 {
						mem[i] = edges[rng.IntN(len(edges))]
					}
				}
				for op := range opCount {
					for broadcast := range uint8(1) << op.Arity() {
						if err := trial(op, n, broadcast, mem, scratch, define); err != nil && !cancels(op, mem) {
							t.Fatal(err, "; lanes ", n, "; broadcast ", broadcast)
						}
					}
				}
			}
		}
	})
}

func TestAnOutputMayOverwriteABroadcast(t *testing.T) {
	eachSet(t, portable, func(t *testing.T) {
		for _, op := range []Op{Add, MulAdd, Exp, Log1pExp, LogAddExp} {
			for n := range uint16(20) {
				code := []Instr{{Op: op, Broadcast: 1, N: n + 1, B: 24}}
				got := slices.Repeat([]float64{0.5, -1, 2}, 16)
				want := slices.Clone(got)
				Compile(code, nil, len(got)).Run(got)
				define(code, nil, want)
				if err := compare(op.String(), got[:n+1], want[:n+1], 0); err != nil {
					t.Error(err, "; lanes ", n+1)
				}
			}
		}
	})
}

// cancels reports whether a sum over mem may depend on its order.
func cancels(op Op, mem []float64) bool {
	return (op == Sum || op == Dot || op == ScatterAdd) && slices.ContainsFunc(mem, func(x float64) bool { return math.Abs(x) == 1e150 })
}

func TestFunctionsAreAccurateToAFewULP(t *testing.T) {
	eachSet(t, portable, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(3, 4))
		const n = MaxLanes
		mem := make([]float64, 2*n+Pad)
		for op, limit := range map[Op]float64{Exp: 3, Expm1: 4, Log: 3, Log1p: 3, Log1pExp: 5, InvLogit: 5, Erfcx: 60} {
			for _, spread := range slices.Repeat([]float64{0.3, 3, 30, 300}, 8) {
				for i := range n {
					mem[i] = math.Exp(spread*rng.NormFloat64()) * float64(2*rng.IntN(2)-1)
				}
				for i := 0; op == Log && i < n; i += 2 { // where the logarithm cancels
					mem[i] = 1 + rng.NormFloat64()/spread/10
				}
				copy(mem, edges)
				Compile([]Instr{{Op: op, N: n, Dst: n}}, nil, len(mem)).Run(mem)
				for i, x := range mem[:n] {
					got, want := mem[n+i], Eval(op, x, 0, 0)
					ulp := math.Nextafter(math.Abs(want), math.Inf(1)) - math.Abs(want)
					if got != want && !(math.Abs(got-want) <= limit*ulp) && math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > limit*ulp {
						t.Fatalf("%v(%v) = %v, want %v", op, x, got, want)
					}
				}
			}
		}
	})
}

func TestFunctionsMatchExactValues(t *testing.T) {
	text, err := os.ReadFile("testdata/functions.csv")
	if err != nil {
		t.Fatal(err)
	}
	check := func(t *testing.T, set instructionSet) {
		for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
			name, numbers, _ := strings.Cut(line, ",")
			var x, want float64
			if _, err := fmt.Sscanf(numbers, "%g,%g", &x, &want); err != nil {
				t.Fatal(line, err)
			}
			op := Op(slices.IndexFunc(ops[:], func(op opInfo) bool { return op.name == name }))
			bound := 1e-15 * max(math.Abs(want), 0x1p-1022)
			switch op {
			case LogGamma, Digamma:
				bound = 1e-14 * max(math.Abs(want), 1)
			case Erfcx:
				bound *= 10
			}
			for _, n := range []uint16{1, 3, Pad} {
				mem := slices.Repeat([]float64{x}, Pad)
				compile(set, []Instr{{Op: op, N: n}}, nil, Pad).Run(mem)
				if got := mem[n-1]; got != want && (math.IsInf(want, 0) || !(math.Abs(got-want) <= bound)) {
					t.Errorf("%v(%v) = %v in %d lanes, want %v", op, x, got, n, want)
				}
			}
		}
	}
	eachSet(t, portable, func(t *testing.T) { check(t, active) })
}

// Results pass from one scalar step to the next in a register, also across the
// ends of stretches and around wide steps.
func TestChainsOfScalarsMatchTheirTwin(t *testing.T) {
	eachSet(t, avx2, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(5, 6))
		ops := []Op{Copy, Neg, Abs, Add, Sub, Min, Max, Select, Less, Floor, Sum, Within, Gather, ScatterAdd}
		for range 20 {
			code := make([]Instr, 9000)
			for i := range code {
				cell := func() uint32 { return rng.Uint32N(4) }
				code[i] = Instr{Op: ops[rng.IntN(len(ops))], N: 1, Dst: cell(), A: cell(), B: cell(), C: cell()}
				if i%7 == 0 { // fresh whole numbers keep the sums exact
					code[i] = Instr{Op: Sum, N: uint16(1 + rng.IntN(9)), Dst: cell(), A: 32 + cell(), C: 32}
				}
				if i%31 == 0 {
					code[i] = Instr{Op: ScatterAdd, N: 4, Dst: 16}
				}
			}
			got := make([]float64, 64)
			for i := range got {
				got[i] = float64(rng.IntN(9) - 4)
			}
			want, index := slices.Clone(got), []uint32{0, 1, 2, 3}
			CompilePortable(code, index, 64).Run(want)
			Compile(code, index, 64).Run(got)
			if !slices.Equal(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	})
}

func TestSliceKernelsMatchTheirTwins(t *testing.T) {
	eachSet(t, avx2, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(7, 8))
		x := make([]float64, 2000)
		for i := range x {
			x[i] = rng.NormFloat64()
		}
		for n := range 150 {
			if err := checkSlices(x[n%5:], n); err != nil {
				t.Fatal(n, err)
			}
		}
	})
}

func TestMatMulAddTakesAnyViews(t *testing.T) { eachSet(t, portable, multiplyViews) }

func multiplyViews(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	view := func(rows, cols int) Matrix {
		data := make([]float64, (rows+1)*(cols+1))
		for i := range data {
			data[i] = float64(rng.IntN(9) - 4)
		}
		if margin := rng.IntN(2); rng.IntN(2) == 0 {
			return RowMajor(data, rows+margin, cols+margin).Block(margin, margin, rows, cols)
		}
		return RowMajor(data, cols, rows).T()
	}
	at := func(m Matrix, i, j int) *float64 { return &m.Data[i*m.RowStep+j*m.ColStep] }
	for round := range 2000 {
		rows, depth, cols := 1+rng.IntN(14), 1+rng.IntN(1+rng.IntN(70)), 1+rng.IntN(1+rng.IntN(60))
		if round%100 == 0 { // several panels each way
			rows, depth, cols = rows+32, depth+2*panelDepth-4, cols+130
		}
		dst, a, b := view(rows, cols), view(rows, depth), view(depth, cols)
		want := dst
		want.Data = slices.Clone(dst.Data)
		for i := range rows {
			for j := range cols {
				for k := range depth {
					*at(want, i, j) += 2 * *at(a, i, k) * *at(b, k, j)
				}
			}
		}
		if MatMulAdd(dst, 2, a, b); !slices.Equal(dst.Data, want.Data) {
			t.Fatalf("round %d: the product of %d × %d and %[3]d × %d is wrong", round, rows, depth, cols)
		}
	}
}

func BenchmarkMatMulAdd(b *testing.B) {
	for _, n := range []int{10, 30, 100, 500, 512} {
		square := func() Matrix { return RowMajor(slices.Repeat([]float64{0.7}, n*n), n, n) }
		dst, x, y := square(), square(), square()
		for i, views := range [][2]Matrix{{x, y}, {x.T(), y}, {x, y.T()}} {
			b.Run(fmt.Sprint([]string{"AB", "AtB", "ABt"}[i], "/", n), func(b *testing.B) {
				for b.Loop() {
					MatMulAdd(dst, 1, views[0], views[1])
				}
				b.ReportMetric(float64(2*n*n*n*b.N)/float64(b.Elapsed()), "Gflop/s")
			})
		}
	}
}

func BenchmarkOperations(b *testing.B) {
	for _, op := range []Op{Add, MulAdd, Div, Dot, Exp, Log, Logistic, SumLogistic, LogAddExpShares, Log1p, LogGamma, Digamma, Erfcx, SumLog, Select, Within} {
		b.Run(op.String(), func(b *testing.B) {
			const n = 256
			mem := slices.Repeat([]float64{0.7}, 6*n)
			p := Compile([]Instr{{op, 0, n, 4 * n, 0, n, 2 * n, 3 * n}}, nil, len(mem))
			for b.Loop() {
				p.Run(mem)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/lane")
		})
	}
}
