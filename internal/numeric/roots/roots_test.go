package roots

import (
	"math"
	"math/cmplx"
	"testing"
)

type vector = []complex128

// analytic is a system whose Jacobian comes from complex steps.
type analytic struct {
	f     func(x vector) vector
	calls int
}

func (a *analytic) at(x []float64, moved int) vector {
	z := make(vector, len(x))
	for i := range x {
		z[i] = complex(x[i], 0)
	}
	if moved >= 0 {
		z[moved] += 0x1p-200i
	}
	return a.f(z)
}

func (a *analytic) Evaluate(f, x []float64) error {
	a.calls++
	for i, z := range a.at(x, -1) {
		f[i] = real(z)
	}
	return nil
}

func (a *analytic) Linearize(f, jacobian, x []float64) error {
	for j := range x {
		for i, z := range a.at(x, j) {
			jacobian[i*len(x)+j] = math.Round(imag(z)*0x1p400) * 0x1p-200 // without the step's own cube
		}
	}
	return a.Evaluate(f, x)
}

type list = []float64

var systems = []struct {
	name        string
	f           func(x vector) vector
	guess, want list // where there are several roots, want is nil
}{
	// From Moré, Garbow and Hillstrom (1981), "Testing unconstrained optimization software".
	{"Rosenbrock",
		func(x vector) vector { return vector{10 * (x[1] - x[0]*x[0]), 1 - x[0]} }, list{-1.2, 1}, list{1, 1}},
	{"Powell badly scaled", func(x vector) vector {
		return vector{1e4*x[0]*x[1] - 1, cmplx.Exp(-x[0]) + cmplx.Exp(-x[1]) - 1.0001}
	}, list{0, 1}, list{1.098159329699759e-5, 9.106146739867}},
	{"Brown almost linear", func(x vector) vector {
		sum := x[0] + x[1] + x[2] + x[3] - 5
		return vector{x[0] + sum, x[1] + sum, x[2] + sum, x[0]*x[1]*x[2]*x[3] - 1}
	}, list{5, 5, 5, 5}, nil},

	{"a singular guess", func(x vector) vector { return vector{x[0] + x[1] - 3, x[0]*x[1] - 2} }, list{1, 1}, nil},
	{"a circle and a line",
		func(x vector) vector { return vector{x[0]*x[0] + x[1]*x[1] - 4, x[0] - x[1]} }, list{0, 0}, nil},
	{"a flat guess", func(x vector) vector { return vector{x[0]*x[0]*x[0] - 8} }, list{0}, list{2}},
	{"a flat guess, falling", func(x vector) vector { return vector{8 - x[0]*x[0]*x[0]} }, list{0}, list{2}},
	{"a Jacobian of zeros",
		func(x vector) vector { return vector{x[0]*x[0] + x[1]*x[1] - 5, x[0]*x[1] - 2} }, list{0, 0}, nil},
	{"an unknown without effect",
		func(x vector) vector { return vector{x[0] - 2, x[0]*x[1] - 6} }, list{0, 0}, list{2, 3}},
	{"a Jacobian that is nilpotent",
		func(x vector) vector { return vector{x[1] - 1, x[0]*x[0]*x[0] - 8} }, list{0, 0}, list{2, 1}},
	{"a nearly singular guess", func(x vector) vector { return vector{x[0]*x[0]*x[0] - 8} }, list{1e-12}, list{2}},

	{"a small function",
		func(x vector) vector { return vector{1e-9 * (x[0] - 5) / cmplx.Sqrt(1+(x[0]-5)*(x[0]-5))} }, list{0}, list{5}},
	{"a norm that underflows", func(x vector) vector { return vector{1e-30 * (x[0] - 1e-150)} }, list{0}, list{1e-150}},
	{"a norm that overflows", func(x vector) vector { return vector{x[0] - 0x1p600} }, list{0}, list{0x1p600}},
	{"one small equation", func(x vector) vector { return vector{x[0]*x[0] - 2, 1e-25 * (x[1]*x[1]*x[1] - 8)} },
		list{1, 100}, list{math.Sqrt2, 2}},
}

func TestRoots(t *testing.T) {
	for _, c := range systems {
		for _, method := range []Method{Newton, DogLeg} {
			system, root := &analytic{f: c.f}, make(list, len(c.guess))
			err := NewSolver(system, len(root), Problem{method, 1e-6, 200}).Solve(root, c.guess)
			residual := make(list, len(root))
			_ = system.Evaluate(residual, root)
			ok := err == nil && length(residual) < 1e-12
			for i, want := range c.want {
				ok = ok && math.Abs(root[i]/want-1) < 1e-10
			}
			if !ok {
				t.Errorf("%s by method %d: got %v, %v", c.name, method, root, err)
			}
		}
	}
}

func TestTheDogLegNeedsNoHelp(t *testing.T) {
	for _, c := range systems[:11] {
		s := NewSolver(&analytic{f: c.f}, len(c.guess), Problem{DogLeg, 1e-12, 200})
		s.x = make(list, len(c.guess))
		if err := s.search(c.guess, (*Solver).trust); err != nil {
			t.Errorf("%s: stopped at %v", c.name, s.x)
		}
	}
}

func TestNoRootIsAnError(t *testing.T) {
	for _, guess := range (list{0, 3, math.NaN(), math.Inf(1)}) {
		system, root := &analytic{f: func(x vector) vector { return vector{x[0]*x[0] + 1} }}, list{0}
		err := NewSolver(system, 1, Problem{DogLeg, 1e-6, 200}).Solve(root, list{guess})
		if err == nil || system.calls > 1000 {
			t.Errorf("from %v: got %v, %v after %d calls", guess, root, err, system.calls)
		}
	}
}
