package linalg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/chainmill/chainmill/pkg/engine/graph"
)

// orders straddle the leaves and the kernels' tiles.
var orders = []int{1, 2, 3, 5, 8, 9, 16, 17, 31, 70}

func normals(rng *rand.Rand, rows, cols int) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, m)
	return m
}

func cells(m mat.Matrix) []float64 { return mat.DenseCopyOf(m).RawMatrix().Data }

func covariance(rng *rand.Rand, n int) *mat.SymDense {
	var s mat.SymDense
	s.SymOuterK(1/float64(n), normals(rng, n, 2*n+2))
	return &s
}

func lowerFactor(s mat.Symmetric) mat.Matrix {
	var c mat.Cholesky
	c.Factorize(s)
	return c.RawU().T()
}

// lowerOnly poisons the triangle that must not be read.
func lowerOnly(m mat.Matrix) []float64 {
	d := mat.DenseCopyOf(m)
	d.Apply(func(i, j int, v float64) float64 {
		if j > i {
			return math.NaN()
		}
		return v
	}, d)
	return cells(d)
}

// example is an operation with an input and gonum's answer.
type example struct {
	op       graph.Operation
	in, want []float64
}

func examples(t testing.TB, rng *rand.Rand, n int) []example {
	s, general := covariance(rng, n), normals(rng, n, n)
	l := lowerFactor(s)
	logAbs, sign := mat.LogDet(general)
	all := []example{
		{Cholesky{n}, lowerOnly(s), cells(l)},
		{LogDeterminant{n}, cells(general), []float64{logAbs, sign}},
	}
	for _, cols := range []int{1, 3, 13} {
		b := normals(rng, n, cols)
		solved := func(a mat.Matrix) []float64 {
			var x mat.Dense
			if err := x.Solve(a, b); err != nil {
				t.Fatal(err)
			}
			return cells(&x)
		}
		all = append(all,
			example{Solve{n, cols}, append(cells(general), cells(b)...), solved(general)},
			example{SolveLower{n, cols}, append(lowerOnly(l), cells(b)...), solved(l)})
	}
	return all
}

func forward(t testing.TB, instance graph.Instance, in []float64, size int) []float64 {
	t.Helper()
	out := slices.Repeat([]float64{math.NaN()}, size)
	if err := instance.Forward(out, in); err != nil {
		t.Fatal(err)
	}
	return out
}

func expect(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	bound := tolerance * floats.Norm(want, math.Inf(1))
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= bound) {
			t.Errorf("%s, element %d: got %v, want %v", what, i, got[i], want[i])
			return
		}
	}
}

// checkAdjoint compares the adjoint, along a direction, with a fourth-order difference.
func checkAdjoint(t *testing.T, rng *rand.Rand, op graph.Operation, in, direction []float64, size int) {
	t.Helper()
	instance, weights := op.Instance(nil), cells(normals(rng, 1, size))
	const h = 1e-6
	centre := forward(t, instance, in, size)
	at := func(step float64) float64 {
		moved := floats.AddScaledTo(make([]float64, len(in)), in, step*h, direction)
		return floats.Dot(weights, forward(t, instance, moved, size))
	}
	want := (8*(at(1)-at(-1)) - (at(2) - at(-2))) / (12 * h)

	adjoint := make([]float64, len(in))
	if allocations := testing.AllocsPerRun(1, func() {
		clear(adjoint)
		if instance.Forward(centre, in) == nil {
			instance.Backward(adjoint, weights, centre, in)
		}
	}); allocations != 0 {
		t.Errorf("%#v allocates", op)
	}
	if got := floats.Dot(adjoint, direction); !(math.Abs(got-want) <= 1e-7*(1+floats.Norm(adjoint, 2))) {
		t.Errorf("%#v: the slope is %v by the adjoint, %v by differences", op, got, want)
	}
}

func TestOperationsMatchGonumAndTheirDifferences(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, n := range orders {
		for _, e := range examples(t, rng, n) {
			expect(t, fmt.Sprintf("%#v", e.op), forward(t, e.op.Instance(nil), e.in, len(e.want)), e.want, 1e-11)
			checkAdjoint(t, rng, e.op, e.in, cells(normals(rng, 1, len(e.in))), len(e.want))
		}
	}
}

func TestCholeskyRefusesWhatIsNotPositiveDefinite(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, n := range orders {
		for _, bad := range []float64{-1e3, math.NaN(), math.Inf(1)} {
			for _, at := range []int{0, (n - 1) * n, n*n - 1} {
				a := cells(covariance(rng, n))
				a[at] = bad
				if FactorCholesky(a, n) {
					t.Errorf("order %d: accepted %v at %d", n, bad, at)
				}
			}
		}
	}
}

func TestFactorCholeskyWorksInPlace(t *testing.T) {
	a := []float64{4, 0, 0, 12, 37, 0, -16, -43, 98}
	if !FactorCholesky(a, 3) {
		t.Fatal("refused")
	}
	expect(t, "factor", a, []float64{2, 0, 0, 6, 1, 0, -8, 5, 3}, 0)
}

func TestSingularDeterminant(t *testing.T) {
	if out := forward(t, LogDeterminant{3}.Instance(nil), []float64{0, 1, 2, 0, 3, 4, 0, 5, 7}, 2); !math.IsInf(out[0], -1) {
		t.Errorf("got %v, want -Inf", out[0])
	}
}

func TestEigensolver(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	var solver Eigensolver
	for _, n := range orders {
		for name, element := range map[string]func(i, j float64) float64{
			"indefinite": func(i, j float64) float64 { return math.Sin(1 + 7*i*i + 3*j*i + j) },
			"huge":       func(i, j float64) float64 { return 1e300 * math.Cos(i*j) },
			"tiny":       func(i, j float64) float64 { return 1e-300 * math.Cos(i*j) },
			"zero":       func(_, _ float64) float64 { return 0 },
			"rank one":   func(_, _ float64) float64 { return 1 },
			"repeated":   func(i, j float64) float64 { return 1 + max(0, 1-math.Abs(i-j)) },
			"hollow":     func(i, j float64) float64 { return max(0, 1-math.Abs(math.Abs(i-j)-1)) },
			"Hilbert":    func(i, j float64) float64 { return 1 / (i + j + 1) },
			"kernel":     func(i, j float64) float64 { return math.Exp(-(i - j) * (i - j)) },
			"falling":    func(i, j float64) float64 { return math.Pow(1e-4, i+j) * math.Cos(i*j) },
			"rising":     func(i, j float64) float64 { return math.Pow(1e-4, float64(2*n)-i-j) * math.Cos(i*j) },
		} {
			name, a := fmt.Sprint(name, ", order ", n), mat.NewSymDense(n, nil)
			for i := range n {
				for j := range i + 1 {
					a.SetSym(i, j, element(float64(i), float64(j)))
				}
			}
			values, vectors := make([]float64, n), lowerOnly(a)
			if !solver.Decompose(values, vectors, vectors) || !slices.IsSorted(values) {
				t.Fatal(name, "gave", values)
			}
			tolerance := 4e-15 * float64(n)
			v := mat.NewDense(n, n, vectors)
			var gram, rebuilt mat.Dense
			gram.Mul(v, v.T())
			expect(t, name+", orthogonality", cells(&gram), cells(mat.NewDiagDense(n, slices.Repeat([]float64{1}, n))), tolerance)
			rebuilt.Product(v.T(), mat.NewDiagDense(n, values), v)
			expect(t, name+", product", cells(&rebuilt), cells(a), tolerance)
		}
		s, direction := cells(covariance(rng, n)), cells(covariance(rng, n))
		checkAdjoint(t, rng, SymmetricEigen{n}, s, direction, n+n*n)
		if s[0] = math.NaN(); solver.Decompose(make([]float64, n), s, s) {
			t.Errorf("order %d: accepted NaN", n)
		}
	}
}

func BenchmarkForwardAndBackward(b *testing.B) {
	rng := rand.New(rand.NewPCG(4, 4))
	for _, n := range []int{10, 30, 100, 400} {
		eigen := example{SymmetricEigen{n}, cells(covariance(rng, n)), make([]float64, n+n*n)}
		for _, e := range append(examples(b, rng, n), eigen) {
			b.Run(fmt.Sprintf("%T%v", e.op, e.op), func(b *testing.B) {
				instance, out, adjoint := e.op.Instance(nil), make([]float64, len(e.want)), make([]float64, len(e.in))
				for b.Loop() {
					if err := instance.Forward(out, e.in); err != nil {
						b.Fatal(err)
					}
					clear(adjoint)
					instance.Backward(adjoint, out, out, e.in)
				}
			})
		}
	}
}
