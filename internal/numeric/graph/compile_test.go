package graph

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/random"
)

// formula is numerical code under test.
type formula func(b *Builder, in []Real) []Real

func compileFormula(f formula, inputs int, o Options) *Program {
	trace := NewTrace(inputs, 1<<27)
	in := make([]Real, inputs)
	for i := range in {
		in[i] = trace.Input(i)
	}
	o.Outputs = f(&trace.Builder, in)
	if o.Inspect == nil {
		o.Inspect = mustBeWellFormed
	}
	return trace.Compile(o)
}

func mustBeWellFormed(s Stage) {
	if err := s.Check(); err != nil {
		panic(fmt.Sprintf("after %s: %v\n%v", s.Name, err, s))
	}
}

// onTape evaluates f directly. It reports false if a check fails.
func onTape(f formula, x []float64) (out, gradient []float64, ok bool) {
	defer func() {
		if r := recover(); r != nil {
			var domain *DomainError
			if err, _ := r.(error); !errors.As(err, &domain) {
				panic(r)
			}
		}
	}()
	tape := NewTape()
	in := make([]Real, len(x))
	for i := range in {
		in[i] = tape.Input(x[i])
	}
	outputs := f(&tape.Builder, in)
	ones := make([]float64, len(outputs))
	for i := range ones {
		ones[i] = 1
	}
	gradient = make([]float64, len(x))
	tape.Gradient(gradient, in, outputs, ones)
	return tape.Builder.values(nil, outputs), gradient, true
}

func expectClose(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	for i, w := range want {
		if got[i] != w && !(math.Abs(got[i]-w) <= tolerance*max(1, math.Abs(w))) {
			t.Fatalf("%s[%d] = %v, want %v", what, i, got[i], w)
		}
	}
}

func variants() []Options {
	all := []Options{{}, {Gradient: true}, {Gradient: true, Portable: true}, {Gradient: true, Disable: Passes()}}
	for _, pass := range Passes() {
		all = append(all, Options{Gradient: true, Disable: []string{pass}})
	}
	return all
}

// expectLikeTape compares every way of compiling f with the tape, at a few points.
func expectLikeTape(t *testing.T, f formula, inputs int) {
	t.Helper()
	for _, o := range variants() {
		w := compileFormula(f, inputs, o).NewWorkspace(nil)
		rng := random.New(1, 0, random.Sampling)
		for range 3 {
			rng.Normals(w.In)
			out, gradient, ok := onTape(f, w.In)
			if w.Run() != ok {
				t.Fatalf("%+v: the checks pass on the tape: %v, but not so in the program", o, ok)
			}
			if ok {
				expectClose(t, fmt.Sprintf("%+v: out", o), w.Out, out, 1e-10)
			}
			if ok && o.Gradient {
				expectClose(t, fmt.Sprintf("%+v: gradient", o), w.Gradient, gradient, 1e-10)
			}
		}
	}
}

func normalData(n int, seed uint64) []Real {
	rng := random.New(seed, 0, random.Data)
	xs := make([]Real, n)
	for i := range xs {
		xs[i] = Const(rng.Normal())
	}
	return xs
}

func logNormal(b *Builder, y, mu, sigma Real) Real {
	b.Require(mu, Finite, "normal", "mu")
	b.Require(sigma, Positive, "normal", "sigma")
	return b.Sub(b.Scale(-0.5, b.Square(b.Div(b.Sub(y, mu), sigma))), b.Log(sigma))
}

// observations sums term(i) over n observations.
func observations(n int, term func(b *Builder, in []Real, i int) Real) formula {
	return func(b *Builder, in []Real) []Real {
		terms := make([]Real, n)
		for i := range terms {
			terms[i] = term(b, in, i)
		}
		b.At(99)
		return []Real{b.Sum(terms)}
	}
}

func varyingIntercepts(n, groups int) formula {
	x, y := normalData(n, 1), normalData(n, 2)
	return observations(n, func(b *Builder, in []Real, i int) Real {
		b.At(1)
		sigma := b.Exp(in[0])
		b.At(2)
		mu := b.MulAdd(in[1], x[i], in[2+i*7%groups])
		b.At(3)
		return logNormal(b, y[i], mu, sigma)
	})
}

func volatility(n int) formula {
	y := normalData(n, 3)
	var sigma Real
	return observations(n, func(b *Builder, in []Real, i int) Real {
		if i == 0 {
			sigma = Const(0.5)
		} else {
			b.At(1)
			shock := b.MulAdd(b.Exp(in[1]), b.Square(b.Sub(y[i-1], in[0])), b.Exp(in[2]))
			b.At(2)
			sigma = b.Sqrt(b.MulAdd(b.InvLogit(in[3]), b.Square(sigma), shock))
		}
		b.At(3)
		return logNormal(b, y[i], in[0], sigma)
	})
}

func learning(subjects, trials int) formula {
	reward := normalData(subjects*trials, 4)
	var values [2]Real
	return observations(subjects*trials, func(b *Builder, in []Real, i int) Real {
		subject, choice := i/trials, int(reward[i].bits&1)
		if i%trials == 0 {
			values = [2]Real{}
		}
		b.At(1)
		term := b.Neg(b.Log1pExp(b.Mul(in[subjects], b.Sub(values[1-choice], values[choice]))))
		b.At(2)
		values[choice] = b.MulAdd(b.InvLogit(in[subject]), b.Sub(reward[i], values[choice]), values[choice])
		return term
	})
}

func TestModelsCompileToWhatTheTapeComputes(t *testing.T) {
	for _, n := range []int{1, 3, 9, 40, 700} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			expectLikeTape(t, varyingIntercepts(n, 5), 7)
			expectLikeTape(t, varyingIntercepts(n, 50), 52)
			expectLikeTape(t, volatility(n), 4)
			expectLikeTape(t, learning(n, 12), n+1)
			expectLikeTape(t, learning(2, n), 3)
		})
	}
}

var hypot = &Function{Name: "hypot", Eval: func(args, partials []float64) float64 {
	h := math.Sqrt(1 + args[0]*args[0] + args[1]*args[1])
	if partials != nil {
		partials[0], partials[1] = args[0]/h, args[1]/h
	}
	return h
}}

// squash keeps random formulas from overflowing.
func squash(b *Builder, x Real) Real { return b.Shift(b.Scale(4, b.InvLogit(x)), -2) }

var randomOperations = []func(b *Builder, x, y, z Real) Real{
	func(b *Builder, x, y, _ Real) Real { return b.Scale(0.5, b.Add(x, y)) },
	func(b *Builder, x, y, _ Real) Real { return b.Div(b.Sub(x, y), Int(3)) },
	func(b *Builder, x, y, z Real) Real { return squash(b, b.MulAdd(x, y, z)) },
	func(b *Builder, x, y, _ Real) Real { return b.Div(x, b.Shift(b.Square(y), 1)) },
	func(b *Builder, x, _, _ Real) Real { return b.Neg(b.Log1pExp(x)) },
	func(b *Builder, x, y, _ Real) Real { return b.Scale(0.5, b.LogAddExp(x, y)) },
	func(b *Builder, x, y, z Real) Real { return b.Scale(0.5, b.LogSumExp([]Real{x, y, z})) },
	func(b *Builder, x, y, z Real) Real { return squash(b, b.Dot([]Real{x, y}, []Real{z, Const(0.3)})) },
	func(b *Builder, x, y, _ Real) Real { return b.Log(b.Call(hypot, x, y)) },
	func(b *Builder, x, y, z Real) Real { return squash(b, logNormal(b, x, y, b.Exp(squash(b, z)))) },
	func(b *Builder, x, y, z Real) Real { return logNormal(b, x, y, b.Shift(b.Square(z), 3)) },
	func(b *Builder, x, y, _ Real) Real { return b.Max(b.Min(x, Const(0.37)), b.Shift(y, -0.123)) },
	func(b *Builder, x, y, z Real) Real { // the side not taken is NaN
		return b.Select(b.Less(Const(0.11), x), b.Mul(squash(b, z), b.Sqrt(b.Shift(x, -0.1))), y)
	},
	func(b *Builder, x, _, _ Real) Real { return b.Sqrt(b.Max(Real{}, b.Shift(x, 0.217))) }, // an infinite slope, shut out
	func(b *Builder, x, y, z Real) Real { // a pole, with no weight
		return b.Scale(0.5, b.LogAddExp(y, b.Log(b.Mul(b.Less(z, Const(0.11)), b.InvLogit(x)))))
	},
	func(b *Builder, x, y, _ Real) Real { return b.Pow(b.Shift(b.InvLogit(x), 0.5), squash(b, y)) },
	func(b *Builder, x, _, _ Real) Real { return b.Erfcx(b.Abs(b.LogGamma(b.Shift(b.InvLogit(x), 3)))) },
	func(b *Builder, x, _, _ Real) Real { return b.Log1p(b.Square(b.Expm1(squash(b, x)))) },
}

// randomFormula makes loops whose statements read earlier arrays, data and their
// own past, in regular and irregular patterns.
func randomFormula(seed uint64) formula {
	return func(b *Builder, in []Real) []Real {
		rng := rand.New(rand.NewPCG(seed, 0))
		arrays, site := [][]Real{in}, uint32(0)
		for range 1 + rng.IntN(4) {
			n := []int{1, 2, 5, 17, 40, 130, 300}[rng.IntN(7)]
			first := len(arrays)
			for range 1 + rng.IntN(3) {
				arrays = append(arrays, make([]Real, n))
			}
			var statements []func(i int)
			for _, dst := range arrays[first:] {
				site++
				op, site := randomOperations[rng.IntN(len(randomOperations))], site
				x, y, z := randomOperand(rng, arrays, first, n), randomOperand(rng, arrays, first, n), randomOperand(rng, arrays, first, n)
				statements = append(statements, func(i int) {
					b.At(site)
					dst[i] = op(b, x(i), y(i), z(i))
				})
			}
			for i := range n {
				for _, statement := range statements {
					statement(i)
				}
			}
			if last := arrays[len(arrays)-1]; n >= 40 && rng.IntN(3) == 0 {
				products := make([]Real, 36)
				b.MatMul(products, last[:36], last[4:], 6, 6, 6)
				b.MatMul(products[:2], last[:40], last[10:], 2, 20, 1)
				b.MatMul(make([]Real, 40), last[:40], last[:40], 5, 8, 5)
				b.Apply(product{rows: 2, inner: 2, cols: 2}, products[2:6], last[3:11])
				arrays = append(arrays, products)
			}
		}
		var totals []Real
		for _, array := range arrays[len(arrays)/2:] {
			b.At(site + uint32(len(totals)) + 1)
			totals = append(totals, b.Sum(array[rng.IntN(2)*len(array)/3:]), b.Dot(array, normalData(len(array), seed)))
		}
		if seed%4 == 0 {
			return append(totals, arrays[len(arrays)-1]...)
		}
		return []Real{b.Sum(totals)}
	}
}

func randomOperand(rng *rand.Rand, arrays [][]Real, firstOpen, n int) func(i int) Real {
	source := arrays[rng.IntN(firstOpen)]
	switch start := rng.IntN(len(source)); rng.IntN(8) {
	case 0:
		return func(int) Real { return source[start] }
	case 1:
		data := normalData(n, uint64(start))
		return func(i int) Real { return data[i] }
	case 2:
		return func(i int) Real { return Int(i * 7 % 3) }
	case 3:
		return func(i int) Real { return source[(i*i+start)%len(source)] }
	case 4:
		return func(i int) Real { return source[i*len(source)/n] }
	case 5:
		own, lag := arrays[firstOpen+rng.IntN(len(arrays)-firstOpen)], []int{1, 2, 20}[rng.IntN(3)]
		return func(i int) Real {
			if i < lag {
				return source[start]
			}
			return own[i-lag]
		}
	}
	return func(i int) Real { return source[i%len(source)] }
}

func TestRandomFormulasCompileToWhatTheTapeComputes(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			expectLikeTape(t, randomFormula(seed), []int{1, 3, 40, 130}[seed/4%4])
		})
	}
}

func TestTapeMatchesFiniteDifferences(t *testing.T) {
	for i, op := range randomOperations {
		f := func(b *Builder, in []Real) []Real { return []Real{op(b, in[0], in[1], in[2])} }
		for _, x := range [][]float64{{0.7, -1.3, 0.4}, {-0.6, 0.2, 1.9}, {0.2, 0.25, -2}} {
			_, gradient, _ := onTape(f, x)
			want := make([]float64, len(x))
			for j, centre := range x {
				const h = 1e-6
				x[j] = centre + h
				above, _, _ := onTape(f, x)
				x[j] = centre - h
				below, _, _ := onTape(f, x)
				x[j], want[j] = centre, (above[0]-below[0])/(2*h)
			}
			expectClose(t, fmt.Sprint("operation ", i), gradient, want, 1e-8)
		}
	}
}

func TestChecksApplyOnlyUnderTheirGuard(t *testing.T) {
	w := compileFormula(func(b *Builder, in []Real) []Real {
		b.Guard(b.Less(in[0], Real{}))
		b.Require(in[1], Positive, "f", "x")
		b.Guard(b.Less(Int(5), in[0]))
		b.Reject()
		return in
	}, 2, Options{}).NewWorkspace(nil)
	for point, want := range map[[2]float64]bool{{1, -1}: true, {-1, -1}: false, {-1, 1}: true, {6, 1}: false} {
		if copy(w.In, point[:]); w.Run() != want {
			t.Errorf("at %v Run reports %v", point, !want)
		}
	}
}

func TestCollapsedCostDoesNotGrowWithTheData(t *testing.T) {
	small := compileFormula(varyingIntercepts(200, 5), 7, Options{Gradient: true})
	large := compileFormula(varyingIntercepts(20000, 5), 7, Options{Gradient: true})
	if large.Cost() != small.Cost() {
		t.Errorf("cost %v for 20000 rows, %v for 200", large.Cost(), small.Cost())
	}
}

// With a mean of 1e8 and a spread of 1, raw sums of squares have no digit left.
func TestCollapseKeepsItsDigitsFarFromZero(t *testing.T) {
	noise := normalData(500, 5)
	f := observations(len(noise), func(b *Builder, in []Real, i int) Real {
		return logNormal(b, b.Shift(noise[i], 1e8), in[0], in[1])
	})
	w := compileFormula(f, 2, Options{Gradient: true}).NewWorkspace(nil)
	copy(w.In, []float64{1e8 + 0.5, 1.2})
	w.Run()
	out, gradient, _ := onTape(f, w.In)
	expectClose(t, "out", w.Out, out, 1e-12)
	expectClose(t, "gradient", w.Gradient, gradient, 1e-12)
}

// sumsOfSquares spells Σ r² in several ways, and divides it by a variance.
func sumsOfSquares(n int) map[string]formula {
	x, y := normalData(n, 1), normalData(n, 2)
	spelt := func(sum func(b *Builder, r []Real) Real) formula {
		return func(b *Builder, in []Real) []Real {
			r := make([]Real, n)
			for i := range r {
				r[i] = b.Sub(y[i], b.MulAdd(in[1], x[i], in[2]))
			}
			b.At(1)
			total := sum(b, r)
			b.At(3)
			return []Real{b.Div(b.Scale(-0.5, total), b.Exp(in[0]))}
		}
	}
	return map[string]formula{
		"dot": spelt(func(b *Builder, r []Real) Real { return b.Dot(r, r) }),
		"loop": spelt(func(b *Builder, r []Real) Real {
			total := Int(3)
			for _, x := range r {
				b.At(1)
				square := b.Mul(x, x)
				b.At(2)
				total = b.Add(total, square)
			}
			return total
		}),
	}
}

func TestSumsOfSquaresCollapseHoweverTheyAreSpelt(t *testing.T) {
	large := sumsOfSquares(7000)
	for name, small := range sumsOfSquares(700) {
		expectLikeTape(t, small, 3)
		expectLikeTape(t, sumsOfSquares(20)[name], 3)
		few, many := compileFormula(small, 3, Options{Gradient: true}), compileFormula(large[name], 3, Options{Gradient: true})
		if few.Cost() != many.Cost() {
			t.Errorf("%s: cost %v for 7000 rows, %v for 700", name, many.Cost(), few.Cost())
		}
	}
}

// A product that a recurrence fuses with its sum is still there for others, whichever is wanted first.
func TestFusedProductsOfARecurrenceCanBeRead(t *testing.T) {
	y := normalData(40, 6)
	for first := range 2 {
		f := func(b *Builder, in []Real) []Real {
			level, read := in[0], [2][]Real{}
			for _, y := range y {
				b.At(1)
				decayed := b.Mul(level, in[1])
				b.At(2)
				level = b.Add(decayed, y)
				read[0], read[1] = append(read[0], decayed), append(read[1], level)
			}
			return append(read[first], read[1-first]...)
		}
		expectLikeTape(t, f, 2)
		if fused, apart := compileFormula(f, 2, Options{Gradient: true}), compileFormula(f, 2, Options{Gradient: true, Disable: []string{"fuse"}}); fused.Cost() >= apart.Cost() {
			t.Errorf("cost %v fused, %v apart", fused.Cost(), apart.Cost())
		}
	}
}

// In each trial one option learns by one of two rules, and then all decay.
func TestSubjectsThatBranchDifferentlyShareWaves(t *testing.T) {
	const subjects, trials = 30, 60
	reward := normalData(subjects*trials, 7)
	decaying := func(branches bool) formula {
		var values [4]Real
		return observations(len(reward), func(b *Builder, in []Real, i int) Real {
			rate, choice := in[i/trials], reward[i].bits&3
			if i%trials == 0 {
				values = [4]Real{}
			}
			rule := uint32(10)
			if branches {
				rule += 10 * uint32(reward[i].bits>>2&1)
			}
			b.At(rule)
			values[choice] = b.MulAdd(rate, b.Sub(reward[i], values[choice]), values[choice])
			for k := range values {
				b.At(1)
				values[k] = b.InvLogit(values[k])
			}
			b.At(2)
			return b.Square(values[3-choice])
		})
	}
	expectLikeTape(t, decaying(true), subjects)
	plain, branching := compileFormula(decaying(false), subjects, Options{Gradient: true}), compileFormula(decaying(true), subjects, Options{Gradient: true})
	if branching.Cost() > 1.3*plain.Cost() {
		t.Errorf("cost %v with two rules, %v with one", branching.Cost(), plain.Cost())
	}
}

func TestDrawsAreNeverMerged(t *testing.T) {
	normal := &Function{Draw: func(rng *random.Rand, args []float64) float64 { return args[0] + rng.Normal() }}
	w := compileFormula(func(b *Builder, in []Real) (draws []Real) {
		for range 50 {
			draws = append(draws, b.Square(b.Call(normal, in[0])))
		}
		return draws
	}, 1, Options{}).NewWorkspace(&Env{Rand: random.New(1, 0, random.Generated)})
	w.Run()
	seen := map[float64]bool{}
	for _, x := range w.Out {
		seen[x] = true
	}
	if len(seen) != 50 {
		t.Errorf("%d distinct draws of 50", len(seen))
	}
}

func TestRunDoesNotAllocate(t *testing.T) {
	w := compileFormula(randomFormula(7), 40, Options{Gradient: true}).NewWorkspace(nil)
	if n := testing.AllocsPerRun(5, func() { w.Run() }); n != 0 {
		t.Errorf("%v allocations a run", n)
	}
}

func BenchmarkCompile(b *testing.B) {
	for name, f := range map[string]formula{"rows": varyingIntercepts(1e6, 50), "steps": volatility(1e5)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				compileFormula(f, 52, Options{Gradient: true, Inspect: func(Stage) {}})
			}
		})
	}
}
