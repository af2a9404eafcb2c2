package graph

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// notFinite stands for a derivative that is infinite, or that first derivatives cannot find.
var notFinite = math.NaN()

var (
	cubeRoot = &Function{Name: "cbrt", Eval: func(x, partials []float64) float64 {
		y := math.Cbrt(x[0])
		if partials != nil {
			partials[0] = 1 / (3 * y * y)
		}
		return y
	}}
	cosine = &Function{Name: "cos", Eval: func(x, partials []float64) float64 {
		if partials != nil {
			partials[0] = -math.Sin(x[0])
		}
		return math.Cos(x[0])
	}}
)

type edgeCase struct {
	name     string
	f        func(b *Builder, p, q Real) Real
	at, want [2]float64
	fast     bool // a model may meet it at every point, so it must need no replay
}

type pair = [2]float64

func power(b *Builder, x Real, y float64) Real { return b.Pow(x, Const(y)) }

var edgeCases = []edgeCase{
	{"root of an underflow", func(b *Builder, p, q Real) Real {
		return b.Sqrt(b.Mul(p, b.Exp(b.Scale(-750, q))))
	}, pair{1.2, 1}, pair{0, 0}, true},
	{"root of a positive underflow", func(b *Builder, p, q Real) Real {
		return b.Mul(q, b.Sqrt(b.Mul(b.Exp(p), b.Exp(b.Scale(-740, q)))))
	}, pair{-30, 1}, pair{0, 0}, true},
	{"root of data that is zero", func(b *Builder, p, q Real) Real {
		return b.Mul(q, b.Sqrt(b.Scale(0, p)))
	}, pair{2, 3}, pair{0, 0}, true},
	{"power of data that is zero", func(b *Builder, p, q Real) Real {
		return b.Square(b.Shift(b.Pow(b.Div(Real{}, p), q), 1))
	}, pair{2, 0.3}, pair{0, 0}, true},
	{"logistic of a dose that is zero", func(b *Builder, p, q Real) Real {
		return b.InvLogit(b.Mul(q, b.Sub(b.Log(Real{}), p)))
	}, pair{2, 0.3}, pair{0, 0}, true},
	{"distance from itself", func(b *Builder, p, q Real) Real {
		return b.Exp(b.Mul(q, b.Sqrt(b.Square(b.Sub(p, p)))))
	}, pair{2, 3}, pair{0, 0}, true},
	{"power of a distance from itself", func(b *Builder, p, q Real) Real {
		return b.Pow(b.Abs(b.Sub(p, p)), q)
	}, pair{2, 0.4}, pair{0, 0}, true},
	{"power of a distance from a twin", func(b *Builder, p, q Real) Real {
		return b.Pow(b.Abs(b.Sub(b.Scale(3, p), b.Scale(3, p))), q)
	}, pair{2, 0.4}, pair{0, 0}, false},
	{"norm", func(b *Builder, p, q Real) Real {
		return b.Sqrt(b.Add(b.Square(p), b.Square(q)))
	}, pair{0, 0}, pair{0, 0}, true},
	{"drag", func(b *Builder, p, q Real) Real {
		return b.Sub(q, b.Mul(p, b.Sqrt(b.Add(b.Square(p), b.Square(q)))))
	}, pair{0, 0}, pair{0, 1}, true},
	{"root of a clipped value", func(b *Builder, p, q Real) Real {
		return b.Mul(q, b.Sqrt(b.Max(p, Real{})))
	}, pair{-1, 2}, pair{0, 0}, true},
	{"complementary log-log", func(b *Builder, p, q Real) Real {
		return b.Sub(q, b.Expm1(b.Neg(b.Exp(p))))
	}, pair{710, 1}, pair{0, 1}, false},
	{"logistic by hand", func(b *Builder, p, q Real) Real {
		return b.Div(q, b.Shift(b.Exp(p), 1))
	}, pair{800, 1}, pair{0, 0}, false},
	{"survival", func(b *Builder, p, q Real) Real {
		return b.Exp(b.Neg(b.Mul(q, b.Exp(p))))
	}, pair{800, 2}, pair{0, 0}, false},
	{"mixture with an underflow", func(b *Builder, p, q Real) Real {
		return b.LogAddExp(q, b.Log(b.Mul(p, p)))
	}, pair{1e-200, 2}, pair{0, 1}, false},
	{"division by data that is zero", func(b *Builder, p, q Real) Real {
		return b.Div(q, b.Shift(b.Square(b.Div(p, Real{})), 1))
	}, pair{2, 3}, pair{0, 0}, false},
	{"pole on a branch not taken", func(b *Builder, p, q Real) Real {
		return b.Square(b.Select(b.Less(Real{}, p), b.Sqrt(p), q))
	}, pair{0, 3}, pair{0, 6}, false},
	{"pole with no weight", func(b *Builder, p, q Real) Real {
		return b.Exp(b.Add(q, b.MulZero(Real{}, b.Log(p))))
	}, pair{0, 0}, pair{0, 1}, false},
	{"first power", (*Builder).Pow, pair{0, 1}, pair{1, 0}, false},
	{"higher power", (*Builder).Pow, pair{0, 1.5}, pair{0, 0}, false},
	{"root of a fourth power", func(b *Builder, p, _ Real) Real {
		return b.Sqrt(power(b, p, 4))
	}, pair{}, pair{}, false},
	{"fourth power of a root", func(b *Builder, p, _ Real) Real {
		return power(b, b.Sqrt(p), 4)
	}, pair{}, pair{}, false},
	{"power of a square", func(b *Builder, p, _ Real) Real {
		return power(b, b.Square(p), 0.75)
	}, pair{}, pair{}, false},

	{"root", func(b *Builder, p, q Real) Real { return b.Add(b.Sqrt(p), q) }, pair{}, pair{notFinite, 1}, false},
	{"lower power", (*Builder).Pow, pair{0, 0.3}, pair{notFinite, 0}, false},
}

// Each of these has a slope at zero that is infinite, or finite and not zero.
var hiddenSlopes = map[string]func(b *Builder, p Real) Real{
	"square of a root":       func(b *Builder, p Real) Real { return b.Square(b.Sqrt(p)) },
	"product of roots":       func(b *Builder, p Real) Real { return b.Mul(b.Sqrt(p), b.Sqrt(b.Scale(2, p))) },
	"cosine of a root":       func(b *Builder, p Real) Real { return b.Call(cosine, b.Sqrt(p)) },
	"exponential of a log":   func(b *Builder, p Real) Real { return b.Exp(b.Scale(0.999, b.Log(p))) },
	"mixture":                func(b *Builder, p Real) Real { return b.LogAddExp(b.Log(p), Int(-2)) },
	"reciprocals":            func(b *Builder, p Real) Real { return b.Div(Int(1), b.Shift(b.Div(Int(3), p), 1)) },
	"root of a magnitude":    func(b *Builder, p Real) Real { return b.Sqrt(b.Abs(p)) },
	"root of a norm":         func(b *Builder, p Real) Real { return b.Sqrt(b.Sqrt(b.Square(p))) },
	"root of a power":        func(b *Builder, p Real) Real { return b.Sqrt(power(b, p, 1.5)) },
	"low power of a square":  func(b *Builder, p Real) Real { return power(b, b.Square(p), 0.25) },
	"cube root of a cube":    func(b *Builder, p Real) Real { return b.Call(cubeRoot, power(b, p, 3)) },
	"square of a cube root":  func(b *Builder, p Real) Real { return b.Square(b.Call(cubeRoot, p)) },
	"roots and squares":      func(b *Builder, p Real) Real { return b.Sqrt(power(b, b.Sqrt(p), 4)) },
	"square of a root, kept": func(b *Builder, p Real) Real { return b.Max(b.Square(b.Sqrt(p)), Int(-1)) },
}

// The same function as one row, as columns, and on the cycle of a recurrence.
var arrangements = []struct {
	name    string
	rows    int
	chained bool
}{{"alone", 1, false}, {"columns", 40, false}, {"recurrence", 9, true}}

func TestZeroTimesInfinity(t *testing.T) {
	cases := edgeCases
	for name, f := range hiddenSlopes {
		cases = append(cases, edgeCase{name: name, want: pair{notFinite, 1}, f: func(b *Builder, p, q Real) Real {
			return b.Add(f(b, p), q)
		}})
	}
	for _, c := range cases {
		for _, a := range arrangements {
			t.Run(c.name+"/"+a.name, func(t *testing.T) { c.check(t, a.rows, a.chained) })
		}
	}
}

func (c edgeCase) check(t *testing.T, rows int, chained bool) {
	var last Real
	f := observations(rows, func(b *Builder, in []Real, i int) Real {
		b.At(1)
		p := in[i]
		if chained && i > 0 {
			p = b.Max(p, b.Shift(last, -1e9))
		}
		b.At(2)
		last = c.f(b, p, in[rows+i])
		return last
	})
	x := make([]float64, 2*rows)
	for i := range x {
		x[i] = c.at[i/rows]
	}
	expect := func(tier string, gradient []float64) {
		t.Helper()
		for i, got := range gradient {
			if want := c.want[i/rows]; got != want && (finite(want) || finite(got)) {
				t.Fatalf("%s: derivative %d is %v, want %v", tier, i, got, want)
			}
		}
	}
	_, gradient, _ := onTape(f, x)
	expect("tape", gradient)
	for _, o := range variants()[1:] {
		w := compileFormula(f, len(x), o).NewWorkspace(nil)
		copy(w.In, x)
		if !w.Run() {
			t.Fatal("the program failed")
		}
		expect(fmt.Sprintf("%+v", o), w.Gradient)
		if c.fast && !chained && o.Disable == nil && w.replayer != nil {
			t.Error("the gradient needed a replay")
		}
	}
}

// A replay must be the same function as the program, whatever the passes made of it.
func TestReplayGivesTheProgramsGradient(t *testing.T) {
	for seed := range uint64(100) {
		p := compileFormula(randomFormula(seed), 40, Options{Gradient: true})
		w := p.NewWorkspace(nil)
		for i, x := range normalData(len(w.In), seed) {
			w.In[i] = x.float()
		}
		if !w.Run() || p.stages[0].forward == nil {
			continue
		}
		want := append([]float64{}, w.Gradient...)
		w.replay()
		expectClose(t, fmt.Sprint("formula ", seed), w.Gradient, want, 1e-10)
	}
}

// singularFormula makes a function of p out of operations that have zeros and poles at 0.
// It sets kink if, at p = 1e-30, it takes the root of something like p².
func singularFormula(rng *rand.Rand, depth int, kink *bool) (f func(b *Builder, p Real) Real, text string) {
	if depth == 0 || rng.IntN(6) == 0 {
		return func(_ *Builder, p Real) Real { return p }, "p"
	}
	operations := []struct {
		text string
		f    func(b *Builder, x, y Real) Real
	}{
		{"sqrt(X)", func(b *Builder, x, _ Real) Real {
			v, _ := b.Value(x)
			*kink = *kink || 1e-62 < v && v < 1e-58
			return b.Sqrt(x)
		}},
		{"square(X)", func(b *Builder, x, _ Real) Real { return b.Square(x) }},
		{"(X)^0.3", func(b *Builder, x, _ Real) Real { return power(b, x, 0.3) }},
		{"(X)^1.7", func(b *Builder, x, _ Real) Real { return power(b, x, 1.7) }},
		{"cbrt(X)", func(b *Builder, x, _ Real) Real { return b.Call(cubeRoot, x) }},
		{"expm1(X)", func(b *Builder, x, _ Real) Real { return b.Expm1(x) }},
		{"0 * X", func(b *Builder, x, _ Real) Real { return b.Scale(0, x) }},
		{"(X + Y)", func(b *Builder, x, y Real) Real { return b.Add(x, y) }},
		{"(X * Y)", func(b *Builder, x, y Real) Real { return b.Mul(x, y) }},
		{"X * exp(Y)", func(b *Builder, x, y Real) Real { return b.Mul(x, b.Exp(y)) }},
		{"X / (2 + Y)", func(b *Builder, x, y Real) Real { return b.Div(x, b.Shift(y, 2)) }},
		{"dot(X, Y)", func(b *Builder, x, y Real) Real { return b.Dot([]Real{x, y}, []Real{x, x}) }},
		{"(Y < 1 ? X : Y)", func(b *Builder, x, y Real) Real { return b.Select(b.Less(y, Int(1)), x, y) }},
	}
	op := operations[rng.IntN(len(operations))]
	x, xText := singularFormula(rng, depth-1, kink)
	y, yText := singularFormula(rng, depth-1, kink)
	return func(b *Builder, p Real) Real { return op.f(b, x(b, p), y(b, p)) },
		strings.NewReplacer("X", xText, "Y", yText).Replace(op.text)
}

// Just above zero nothing is singular, so the slope there is the oracle.
func TestAFiniteSlopeAtZeroIsTheLimitFromAbove(t *testing.T) {
	const formulas = 1000
	settled := 0
	for seed := range uint64(formulas) {
		kink := false
		g, text := singularFormula(rand.New(rand.NewPCG(seed, 3)), 2+int(seed%3), &kink)
		rows := []int{1, 40}[seed/3%2]
		f := observations(rows, func(b *Builder, in []Real, i int) Real { return g(b, in[i]) })
		slope := func(p float64) float64 {
			_, gradient, _ := onTape(f, slices.Repeat([]float64{p}, rows))
			return gradient[0]
		}
		w := compileFormula(f, rows, Options{Gradient: true}).NewWorkspace(nil)
		w.Run()
		near, nearer := slope(1e-15), slope(1e-30)
		for _, got := range []float64{slope(0), w.Gradient[0]} {
			if !finite(got) {
				continue
			}
			settled++
			converges := math.Abs(nearer-got) <= 1e-9+0.9*math.Abs(near-got)
			if !converges && !kink {
				t.Errorf("%s has slope %v at 0, but %v just above", text, got, nearer)
			}
		}
	}
	if settled < formulas {
		t.Errorf("only %d slopes of %d are finite", settled, 2*formulas)
	}
}
