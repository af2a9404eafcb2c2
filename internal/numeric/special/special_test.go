package special

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

type function struct {
	arity int
	call  func(b *graph.Builder, x []graph.Real) graph.Real
}

func of1(f func(*graph.Builder, graph.Real) graph.Real) function {
	return function{1, func(b *graph.Builder, x []graph.Real) graph.Real { return f(b, x[0]) }}
}

func of2(f func(b *graph.Builder, x, y graph.Real) graph.Real) function {
	return function{2, func(b *graph.Builder, x []graph.Real) graph.Real { return f(b, x[0], x[1]) }}
}

func of3(f func(b *graph.Builder, x, y, z graph.Real) graph.Real) function {
	return function{3, func(b *graph.Builder, x []graph.Real) graph.Real { return f(b, x[0], x[1], x[2]) }}
}

var functions = map[string]function{
	"Phi": of1(Phi), "LogPhi": of1(LogPhi), "Erf": of1(Erf), "Erfc": of1(Erfc), "InvPhi": of1(InvPhi),
	"InvLogPhi": of1(InvLogPhi), "InvErfc": of1(InvErfc), "Gamma": of1(Gamma), "LogGamma": of1(LogGamma),
	"Digamma": of1(Digamma), "Trigamma": of1(Trigamma), "LogRising": of2(LogRising), "LogBeta": of2(LogBeta),
	"LogChoose": of2(LogChoose), "LogPoisson": of2(LogPoisson), "GammaP": of2(GammaP), "GammaQ": of2(GammaQ),
	"IncBeta": of3(IncBeta), "InvIncBeta": of3(InvIncBeta), "BesselJ": of2(BesselJ), "BesselY": of2(BesselY),
	"BesselI": of2(BesselI), "LogBesselI": of2(LogBesselI), "BesselK": of2(BesselK), "OwensT": of2(OwensT),
	"LogSkewPhi": of2(LogSkewPhi), "LambertW0": of1(LambertW0), "LambertWm1": of1(LambertWm1),
	"Log1mExp": of1(Log1mExp), "LogDiffExp": of2(LogDiffExp),
}

var integerOrder = []string{"BesselJ", "BesselY", "BesselI"}

func (f function) value(x []float64) float64 {
	var b graph.Builder
	args := make([]graph.Real, len(x))
	for i, v := range x {
		args[i] = graph.Const(v)
	}
	return valueOf(&b, f.call(&b, args))
}

func (f function) gradient(x []float64) []float64 {
	tape := graph.NewTape()
	args, gradient := make([]graph.Real, len(x)), make([]float64, len(x))
	for i, v := range x {
		args[i] = tape.Input(v)
	}
	tape.Gradient(gradient, args, []graph.Real{f.call(&tape.Builder, args)}, unitWeight)
	return gradient
}

func TestValuesAndDerivatives(t *testing.T) {
	text, err := os.ReadFile("testdata/values.json")
	if err != nil {
		t.Fatal(err)
	}
	var reference struct {
		Rows []struct {
			Function string
			Args     []float64
			Value    float64
		}
	}
	if err := json.Unmarshal(text, &reference); err != nil {
		t.Fatal(err)
	}
	for _, row := range reference.Rows {
		f := functions[row.Function]
		if got := f.value(row.Args); !(math.Abs(got-row.Value) <= 1e-11*math.Abs(row.Value)) {
			t.Errorf("%s%v = %v, want %v", row.Function, row.Args, got, row.Value)
		}
		for i, got := range f.gradient(row.Args) {
			if i == 0 && slices.Contains(integerOrder, row.Function) {
				continue
			}
			step := 1e-7 * math.Abs(row.Args[i])
			if step == 0 {
				step = 1e-7
			}
			moved := slices.Clone(row.Args)
			want := fd.Derivative(func(x float64) float64 { moved[i] = x; return f.value(moved) },
				row.Args[i], &fd.Settings{Formula: fd.Central, Step: step})
			if rounding := 1e-12 * math.Abs(row.Value) / step; !(math.Abs(got-want) <= 1e-6*math.Abs(want)+rounding) {
				t.Errorf("%s%v: derivative %d is %v, want %v", row.Function, row.Args, i, got, want)
			}
		}
	}
}

// A compiled program calls a function before it learns that a check has failed.
func TestEveryArgumentReturns(t *testing.T) {
	awkward := []float64{math.NaN(), math.Inf(-1), -1e300, -1, 0, 1e-300, 0.5, 1e300, math.Inf(1)}
	for name, f := range functions {
		x := make([]float64, f.arity)
		for n := range int(math.Pow(float64(len(awkward)), float64(f.arity))) {
			for i := range x {
				x[i], n = awkward[n%len(awkward)], n/len(awkward)
			}
			if got := f.value(x); slices.ContainsFunc(x, math.IsNaN) && graph.Finite.Contains(got) && f.arity == 1 {
				t.Errorf("%s%v = %v, want NaN", name, x, got)
			}
		}
	}
}

// A known shape of 1 takes a closed form, which must continue the general one.
func TestTailsWithAShapeOfOne(t *testing.T) {
	b, next := new(graph.Builder), graph.Const(1+1e-13)
	for _, upper := range []bool{false, true} {
		for _, x := range []float64{0, 1e-30, 0.01, 0.6, 1, 30, math.Inf(1)} {
			logX, log1mX := graph.Const(-x), Log1mExp(b, graph.Const(-x))
			for name, tail := range map[string]func(shape graph.Real) graph.Real{
				"gamma": func(shape graph.Real) graph.Real { return LogGammaTail(b, shape, graph.Const(x), upper) },
				"beta":  func(shape graph.Real) graph.Real { return LogBetaTail(b, shape, graph.Const(2.5), logX, log1mX, upper) },
			} {
				got, want := valueOf(b, tail(graph.Int(1))), valueOf(b, tail(next))
				if got != want && !(math.Abs(got-want) <= 1e-10*math.Abs(want)) {
					t.Errorf("%s at %v, upper %v: got %v, want %v", name, x, upper, got, want)
				}
			}
		}
	}
}

// A known whole shape takes a finite sum, which must agree with the fraction that an unknown shape takes.
func TestGammaTailsOfCounts(t *testing.T) {
	for _, upper := range []bool{false, true} {
		unknown := of2(func(b *graph.Builder, a, x graph.Real) graph.Real { return LogGammaTail(b, a, x, upper) })
		for _, a := range []float64{2, 7, 60, 999} {
			known := of1(func(b *graph.Builder, x graph.Real) graph.Real { return LogGammaTail(b, graph.Const(a), x, upper) })
			for _, x := range []float64{a / 2, a + 1, 1.2*a + 2, 40 * a} {
				tape := graph.NewTape()
				value := valueOf(&tape.Builder, LogGammaTail(&tape.Builder, tape.Input(a), tape.Input(x), upper))
				got := []float64{known.value([]float64{x}), known.gradient([]float64{x})[0]}
				for i, want := range []float64{value, unknown.gradient([]float64{a, x})[1]} {
					if !(math.Abs(got[i]-want) <= 1e-12*math.Abs(want)) {
						t.Errorf("shape %v at %v, upper %v: derivative %d is %v, want %v", a, x, upper, i, got[i], want)
					}
				}
			}
		}
	}
}
