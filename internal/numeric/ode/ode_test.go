package ode

import (
	"errors"
	"math"
	"strings"
	"testing"
)

// system is a System from one function, which is given a Jacobian to fill either way.
type system struct {
	f       func(t float64, y, dy, jacobian []float64)
	states  int
	params  int // columns that f writes after the states
	calls   int
	scratch []float64
	poll    func() error
}

func (s *system) Derivative(t float64, y, dy []float64) error {
	s.calls++
	s.scratch = resize(s.scratch, s.states*(s.states+s.params))
	s.f(t, y, dy, s.scratch)
	return nil
}

func (s *system) Linearize(t float64, y, dy []float64) ([]float64, int, error) {
	err := s.Derivative(t, y, dy)
	return s.scratch, s.states + s.params, err
}

func (s *system) Poll() error {
	if s.poll == nil {
		return nil
	}
	return s.poll()
}

func scalarSystem(f, slope func(t, y float64) float64) *system {
	return &system{states: 1, f: func(t float64, y, dy, jacobian []float64) {
		dy[0], jacobian[0] = f(t, y[0]), slope(t, y[0])
	}}
}

// oscillator is x” = -ω²x, with ω as its parameter.
func oscillator(omega float64) *system {
	return &system{states: 2, params: 1, f: func(_ float64, y, dy, jacobian []float64) {
		dy[0], dy[1] = y[1], -omega*omega*y[0]
		copy(jacobian, []float64{0, 1, 0, -omega * omega, 0, -2 * omega * y[0]})
	}}
}

// robertson is the stiff kinetics of Robertson (1966), with its three rates as parameters.
func robertson(a, b, c float64) *system {
	return &system{states: 3, params: 3, f: func(_ float64, y, dy, jacobian []float64) {
		dy[0], dy[2] = -a*y[0]+b*y[1]*y[2], c*y[1]*y[1]
		dy[1] = -dy[0] - dy[2]
		copy(jacobian, []float64{-a, b * y[2], b * y[1], -y[0], y[1] * y[2], 0})
		copy(jacobian[12:], []float64{0, 2 * c * y[1], 0, 0, 0, y[1] * y[1]})
		for j := range 6 {
			jacobian[6+j] = -jacobian[j] - jacobian[12+j]
		}
	}}
}

func problem(method Method, tolerance float64, y0 []float64, times ...float64) *Problem {
	return &Problem{Method: method, Y0: y0, Times: times, RelTol: tolerance, AbsTol: tolerance, MaxSteps: 1e6}
}

func try(s System, p *Problem) (states, sensitivities []float64, err error) {
	states = make([]float64, len(p.Times)*len(p.Y0))
	sensitivities = make([]float64, len(states)*p.Width())
	return states, sensitivities, new(Solver).Solve(s, p, states, sensitivities)
}

func solve(t *testing.T, s System, p *Problem) (states, sensitivities []float64) {
	t.Helper()
	states, sensitivities, err := try(s, p)
	if err != nil {
		t.Fatal(err)
	}
	return states, sensitivities
}

func eachMethod(t *testing.T, test func(*testing.T, Method)) {
	t.Run("non-stiff", func(t *testing.T) { test(t, NonStiff) })
	t.Run("stiff", func(t *testing.T) { test(t, Stiff) })
}

func expect(t *testing.T, what string, got, want []float64, absolute, relative float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= absolute+relative*math.Abs(want[i])) {
			t.Errorf("%s, element %d: got %.12g, want %.12g", what, i, got[i], want[i])
		}
	}
}

// Tolerances bound the error of one step, so that of the solution is at most their sum over the steps.
func TestOscillatorMatchesItsClosedForm(t *testing.T) {
	eachMethod(t, func(t *testing.T, method Method) {
		const w, x0, v0 = 1.3, 0.7, -0.4
		for _, tolerance := range []float64{1e-6, 1e-10} {
			p := problem(method, tolerance, []float64{x0, v0}, -0.999, 0.3, 0.3, 0.31, 2, 5)
			p.T0, p.Parameters, p.VaryY0, p.VaryT0 = -1, 1, true, true
			s := oscillator(w)
			states, sensitivities := solve(t, s, p)
			bound := tolerance * float64(s.calls) / 2
			for i, time := range p.Times {
				u := time - p.T0
				sin, cos := math.Sincos(w * u)
				x, v := x0*cos+v0*sin/w, v0*cos-x0*w*sin
				expect(t, "states", states[2*i:], []float64{x, v}, bound, 0)
				expect(t, "sensitivities", sensitivities[8*i:], []float64{
					u*v/w - v0*sin/(w*w), cos, sin / w, -v,
					-x0*sin - u*w*x, -w * sin, cos, w * w * x,
				}, bound, 0)
			}
		}
	})
}

// In a chain of n compartments that each empty into the next, the contents follow Poisson's law.
func TestChainsOfEverySize(t *testing.T) {
	eachMethod(t, func(t *testing.T, method Method) {
		const rate, time = 1.5, 2.0
		poisson := func(k int) float64 {
			if k < 0 {
				return 0
			}
			return math.Pow(rate*time, float64(k)) * math.Exp(-rate*time) / math.Gamma(float64(k+1))
		}
		for _, n := range []int{1, 3, productStates - 1, productStates, 9, 40} {
			chain := &system{states: n, params: 1, f: func(_ float64, y, dy, jacobian []float64) {
				for i := range n {
					row, net := jacobian[i*(n+1):], -y[i]
					if i > 0 {
						row[i-1], net = rate, net+y[i-1]
					}
					dy[i], row[i], row[n] = rate*net, -rate, net
				}
			}}
			p := problem(method, 1e-10, make([]float64, n), time, 3)
			p.Y0[0], p.Parameters, p.VaryY0 = 1, 1, true
			states, sensitivities := solve(t, chain, p)
			for i := range n {
				want := []float64{time * (poisson(i-1) - poisson(i))}
				for j := range n {
					want = append(want, poisson(i-j))
				}
				expect(t, "state", states[i:], []float64{poisson(i)}, 1e-8, 0)
				expect(t, "sensitivities", sensitivities[i*(n+1):], want, 1e-8, 0)
			}
		}
	})
}

// With y' = t y the sensitivity to the initial time is not that of a mere shift.
func TestInitialTimeOfATimeDependentSystem(t *testing.T) {
	eachMethod(t, func(t *testing.T, method Method) {
		p := problem(method, 1e-10, []float64{2}, 1.5)
		p.T0, p.VaryT0 = 0.5, true
		states, sensitivities := solve(t, scalarSystem(func(t, y float64) float64 { return t * y }, func(t, _ float64) float64 { return t }), p)
		expect(t, "state and sensitivity", append(states, sensitivities...), []float64{2 * math.E, -math.E}, 0, 1e-7)
	})
}

// A state at rest gives the step control nothing to go by, but its sensitivity moves.
func TestSensitivitiesControlTheSteps(t *testing.T) {
	eachMethod(t, func(t *testing.T, method Method) {
		p := problem(method, 1e-10, []float64{0, 0}, 10)
		p.VaryY0 = true
		_, sensitivities := solve(t, oscillator(1), p)
		sin, cos := math.Sincos(10)
		expect(t, "sensitivities", sensitivities, []float64{cos, sin, -sin, cos}, 1e-7, 0)
	})
}

func TestRobertsonIsSolvedInFewSteps(t *testing.T) {
	rates := []float64{0.04, 1e4, 3e7}
	at := func(rates []float64, parameters int) (states, sensitivities []float64) {
		p := problem(Stiff, 1e-10, []float64{1, 0, 0}, 40, 1e11)
		p.AbsTol, p.Parameters, p.MaxSteps = 1e-20, parameters, 5000
		return solve(t, robertson(rates[0], rates[1], rates[2]), p)
	}
	states, sensitivities := at(rates, 3)
	// The reference solution of problem ROBER in the Bari test set for initial value solvers.
	expect(t, "states", states[3:], []float64{0.2083340149701255e-7, 0.8333360770334713e-13, 0.9999999791665050}, 0, 1e-7)
	for j, rate := range rates {
		const h = 1e-3
		shifted := func(by float64) []float64 {
			moved := append([]float64{}, rates...)
			moved[j] *= 1 + by
			states, _ := at(moved, 0)
			return states
		}
		up, down := shifted(h), shifted(-h)
		for i := range 5 {
			expect(t, "sensitivity", sensitivities[3*i+j:], []float64{(up[i] - down[i]) / (2 * h * rate)}, 1e-5*states[i]/rate, 0)
		}
	}
}

// The Jacobian falls by nine orders, so a stale one would stall the corrections.
func TestStiffnessThatVanishes(t *testing.T) {
	rate := func(t, _ float64) float64 { return -1e9 * math.Exp(-10*t) }
	s := scalarSystem(func(t, y float64) float64 { return rate(t, y)*(y-math.Cos(t)) - math.Sin(t) }, rate)
	states, _ := solve(t, s, problem(Stiff, 1e-8, []float64{1}, 1, 3, 6))
	expect(t, "states", states, []float64{math.Cos(1), math.Cos(3), math.Cos(6)}, 1e-6, 0)
}

func TestForcingThatJumps(t *testing.T) {
	eachMethod(t, func(t *testing.T, method Method) {
		s := scalarSystem(func(t, y float64) float64 { return math.Floor(min(t, 1)) - y }, func(_, _ float64) float64 { return -1 })
		states, _ := solve(t, s, problem(method, 1e-10, []float64{0}, 0.5, 3))
		expect(t, "states", states, []float64{0, 1 - math.Exp(-2)}, 1e-7, 0)
	})
}

func TestTrialStepOutsideTheDomainIsRetried(t *testing.T) {
	eachMethod(t, func(t *testing.T, method Method) {
		s := scalarSystem(func(_, y float64) float64 { return -1000 * y * math.Sqrt(y) }, func(_, y float64) float64 { return -1500 * math.Sqrt(y) })
		states, _ := solve(t, s, problem(method, 1e-12, []float64{1}, 1))
		expect(t, "state", states, []float64{1.0 / (501 * 501)}, 1e-10, 0)
	})
}

// Steps may sum to a hair short of the last time, far from the origin above all.
func TestEveryEndTimeIsReached(t *testing.T) {
	eachMethod(t, func(t *testing.T, method Method) {
		s := scalarSystem(func(_, y float64) float64 { return -y }, func(_, _ float64) float64 { return -1 })
		for _, t0 := range []float64{0, -0.7, 1.7e9} {
			for span := 1e-5; span < 50; span *= 1.37 {
				p := problem(method, 1e-10, []float64{1}, t0+span)
				p.T0 = t0
				states, _ := solve(t, s, p)
				expect(t, "state", states, []float64{math.Exp(t0 - p.Times[0])}, 1e-8, 0)
			}
		}
	})
}

func TestFailuresNameTheirCause(t *testing.T) {
	eachMethod(t, func(t *testing.T, method Method) {
		for want, spoil := range map[string]func(*Problem){
			"initial state is empty":                 func(p *Problem) { p.Y0 = nil },
			"element 1 of the initial state is +Inf": func(p *Problem) { p.Y0[0] = math.Inf(1) },
			"no output times":                        func(p *Problem) { p.Times = nil },
			"initial time is NaN":                    func(p *Problem) { p.T0 = math.NaN() },
			"must be after the initial time":         func(p *Problem) { p.T0 = 0.1 },
			"output time 2 is NaN":                   func(p *Problem) { p.Times[1] = math.NaN() },
			"must not be before the previous":        func(p *Problem) { p.Times[1] = 0.05 },
			"relative tolerance is 0":                func(p *Problem) { p.RelTol = 0 },
			"absolute tolerance is -1":               func(p *Problem) { p.AbsTol = -1 },
			"are too many":                           func(p *Problem) { p.Y0, p.VaryY0 = make([]float64, 2049), true },
			"number of steps is 0":                   func(p *Problem) { p.MaxSteps = 0 },
			"maximum of 2 steps":                     func(p *Problem) { p.MaxSteps = 2 },
			"not finite at the initial state":        func(p *Problem) { p.Y0[0] = 1e200 },
			"step size vanished":                     func(p *Problem) { p.Times[1] = 2 }, // y = 1/(1-t)
		} {
			p := problem(method, 1e-8, []float64{1}, 0.1, 0.9)
			spoil(p)
			_, _, err := try(scalarSystem(func(_, y float64) float64 { return y * y }, func(_, y float64) float64 { return 2 * y }), p)
			if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an *Error with %q", err, want)
			}
		}
	})
}

func TestPollCancels(t *testing.T) {
	eachMethod(t, func(t *testing.T, method Method) {
		cancelled, s := errors.New("cancelled"), oscillator(1)
		s.poll = func() error { return cancelled }
		if _, _, err := try(s, problem(method, 1e-10, []float64{1, 0}, 1e9)); !errors.Is(err, cancelled) || s.calls > 100 {
			t.Errorf("got %v after %d calls", err, s.calls)
		}
	})
}

func TestReusedSolverRepeatsItselfWithoutAllocating(t *testing.T) {
	eachMethod(t, func(t *testing.T, method Method) {
		s, p := oscillator(2), problem(method, 1e-8, []float64{1, 0}, 1, 2)
		p.Parameters = 1
		wantStates, wantSensitivities := solve(t, s, p)

		var solver Solver
		abandoned := problem(method, 1e-8, []float64{1, 0, 0}, 1e6)
		abandoned.Parameters, abandoned.MaxSteps = 3, 20
		if solver.Solve(robertson(0.04, 1e4, 3e7), abandoned, make([]float64, 3), make([]float64, 9)) == nil {
			t.Fatal("20 steps were enough")
		}
		states, sensitivities := make([]float64, 4), make([]float64, 4)
		if allocations := testing.AllocsPerRun(3, func() {
			if err := solver.Solve(s, p, states, sensitivities); err != nil {
				t.Fatal(err)
			}
		}); allocations != 0 {
			t.Errorf("%v allocations for a solve", allocations)
		}
		expect(t, "states", states, wantStates, 0, 0)
		expect(t, "sensitivities", sensitivities, wantSensitivities, 0, 0)
	})
}

func BenchmarkSolve(b *testing.B) {
	for method, name := range []string{NonStiff: "non-stiff", Stiff: "stiff"} {
		b.Run(name, func(b *testing.B) {
			s, p := oscillator(1), problem(Method(method), 1e-10, []float64{1, 0}, 1, 2, 5, 10)
			p.Parameters, p.VaryY0 = 1, true
			var solver Solver
			states, sensitivities := make([]float64, 8), make([]float64, 24)
			for b.Loop() {
				if err := solver.Solve(s, p, states, sensitivities); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(s.calls)/float64(b.N), "calls/op")
		})
	}
}
