package linalg

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

func normals(r *random.Rand, rows, cols int) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	r.Normals(m.RawMatrix().Data)
	return m
}

func elements(m mat.Matrix) []float64 { return mat.DenseCopyOf(m).RawMatrix().Data }

func positiveDefinite(r *random.Rand, n int) *mat.SymDense {
	var s mat.SymDense
	s.SymOuterK(1, normals(r, n, 2*n+2))
	return &s
}

// verify compares an operation with want, and its adjoint with a finite difference along direction.
func verify(t *testing.T, op graph.Operation, in, direction, want []float64) {
	t.Helper()
	instance, out := op.Instance(nil), make([]float64, len(want))
	weights := elements(normals(random.New(2, 0, random.Data), len(want), 1))
	mix := func(h float64) float64 {
		if err := instance.Forward(out, floats.AddScaledTo(make([]float64, len(in)), in, h, direction)); err != nil {
			t.Fatalf("%#v: %v", op, err)
		}
		return floats.Dot(weights, out)
	}
	const h = 1e-7
	slope := (mix(h) - mix(-h)) / (2 * h)
	if mix(0); !floats.EqualApprox(out, want, 1e-9) {
		t.Errorf("%#v is off by %g", op, floats.Distance(out, want, math.Inf(1)))
	}
	adjoint := make([]float64, len(in))
	instance.Backward(adjoint, weights, out, in)
	if got := floats.Dot(adjoint, direction); !(math.Abs(got-slope) <= 1e-5*max(1, math.Abs(slope))) {
		t.Errorf("%#v has the slope %v, want %v", op, got, slope)
	}
	if n := testing.AllocsPerRun(2, func() {
		_ = instance.Forward(out, in)
		instance.Backward(adjoint, weights, out, in)
	}); n != 0 {
		t.Errorf("%#v allocates %v times", op, n)
	}
}

// The orders lie on both sides of a tile, and of a split.
func TestOperationsMatchGonumAndFiniteDifferences(t *testing.T) {
	for _, n := range []int{1, 2, 8, 9, 17, 25, 70} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			r := random.New(1, n, random.Data)
			s, a := positiveDefinite(r, n), normals(r, n, n)

			var c mat.Cholesky
			var l mat.TriDense
			c.Factorize(s)
			c.LTo(&l)
			verify(t, Cholesky{n}, elements(s), elements(normals(r, n, n)), elements(&l))

			logAbs, sign := mat.LogDet(a)
			verify(t, LogDeterminant{n}, elements(a), elements(normals(r, n, n)), []float64{logAbs, sign})

			var e mat.EigenSym
			var vectors mat.Dense
			e.Factorize(s, true)
			e.VectorsTo(&vectors)
			out := make([]float64, n+n*n)
			_ = SymmetricEigen{n}.Instance(nil).Forward(out, elements(s))
			vectors.Apply(func(i, j int, x float64) float64 { return math.Copysign(x, out[n+i*n+j]) }, &vectors)
			verify(t, SymmetricEigen{n}, elements(s), elements(positiveDefinite(r, n)), append(e.Values(nil), elements(&vectors)...))

			for _, cols := range []int{1, 5, 20} {
				b, direction := normals(r, n, cols), elements(normals(r, n, n+cols))
				solution := func(m mat.Matrix) []float64 {
					var x mat.Dense
					if err := x.Solve(m, b); err != nil {
						t.Fatal(err)
					}
					return elements(&x)
				}
				verify(t, Solve{n, cols}, slices.Concat(elements(a), elements(b)), direction, solution(a))
				verify(t, SolveLower{n, cols}, slices.Concat(elements(&l), elements(b)), direction, solution(&l))
			}
		})
	}
}

func TestCholeskyRefusesWhatIsNotPositiveDefinite(t *testing.T) {
	const n = 20
	for _, bad := range []float64{-1, math.NaN(), math.Inf(1)} {
		in := elements(positiveDefinite(random.New(1, 0, random.Data), n))
		in[n*n-1] = bad
		if err := (Cholesky{n}).Instance(nil).Forward(make([]float64, n*n), in); err == nil {
			t.Errorf("a last element of %v was accepted", bad)
		}
	}
}

// A smooth kernel has many eigenvalues that differ only by rounding. With A = K + I/10, the form
// y'A⁻¹y, computed from the eigenvectors, has the slope -x'Kx along K, where x = A⁻¹y.
func TestEigenAdjointSurvivesClusteredValues(t *testing.T) {
	const n = 30
	k, a, y := mat.NewDense(n, n, nil), mat.NewDense(n, n, nil), normals(random.New(1, 0, random.Data), n, 1)
	for i := range n {
		for j := range n {
			k.Set(i, j, math.Exp(-float64((i-j)*(i-j))/100))
			a.Set(i, j, k.At(i, j))
		}
		a.Set(i, i, 1.1)
	}
	instance := SymmetricEigen{n}.Instance(nil)
	out, outAdjoint, adjoint := make([]float64, n+n*n), make([]float64, n+n*n), make([]float64, n*n)
	if err := instance.Forward(out, elements(a)); err != nil {
		t.Fatal(err)
	}
	for j := range n {
		z := mat.Dot(mat.NewDense(n, n, out[n:]).ColView(j), y.ColView(0)) / out[j]
		outAdjoint[j] = -z * z
		for i := range n {
			outAdjoint[n+i*n+j] = 2 * z * y.At(i, 0)
		}
	}
	instance.Backward(adjoint, outAdjoint, out, elements(a))
	var x mat.VecDense
	if err := x.SolveVec(a, y.ColView(0)); err != nil {
		t.Fatal(err)
	}
	if got, want := floats.Dot(adjoint, elements(k)), -mat.Inner(&x, k, &x); !(math.Abs(got-want) <= 1e-9*math.Abs(want)) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// BenchmarkOperations times each operation with its adjoint.
func BenchmarkOperations(b *testing.B) {
	for _, n := range []int{4, 10, 16, 30, 100, 500} {
		r := random.New(1, n, random.Data)
		in := slices.Concat(elements(positiveDefinite(r, n)), elements(normals(r, n, n)))
		for _, c := range []struct {
			name            string
			op              graph.Operation
			inputs, outputs int
		}{
			{"Cholesky", Cholesky{n}, n * n, n * n},
			{"SolveLowerVector", SolveLower{n, 1}, n*n + n, n},
			{"SolveLowerMatrix", SolveLower{n, n}, 2 * n * n, n * n},
			{"SolveVector", Solve{n, 1}, n*n + n, n},
			{"SymmetricEigen", SymmetricEigen{n}, n * n, n*n + n},
		} {
			b.Run(fmt.Sprint(c.name, "/", n), func(b *testing.B) {
				instance, out, adjoint := c.op.Instance(nil), make([]float64, c.outputs), make([]float64, c.inputs)
				for b.Loop() {
					if err := instance.Forward(out, in[:c.inputs]); err != nil {
						b.Fatal(err)
					}
					clear(adjoint)
					instance.Backward(adjoint, out, out, in[:c.inputs])
				}
			})
		}
	}
}
