package ode

import (
	"math"
	"testing"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

// forcedDecay is x' = -a x y + t, y' = b x - y. Its compiled form fails a check after the time limit.
func forcedDecay(a, b, limit float64, sensitivities bool) (*system, *Stager) {
	compile := func(inputs int, gradient bool, record func(*graph.Trace, Symbolic) []graph.Real) *graph.Program {
		g := graph.NewTrace(inputs, 1<<20)
		outputs := record(g, func(args []graph.Real) []graph.Real {
			t, x, y, a, b := args[0], args[1], args[2], args[3], args[4]
			g.At(1)
			g.Holds(g.Less(t, graph.Const(limit)))
			return []graph.Real{g.Sub(t, g.Mul(a, g.Mul(x, y))), g.Sub(g.Mul(b, x), y)}
		})
		return g.Compile(graph.Options{Outputs: outputs, Gradient: gradient})
	}
	stager := CompileStages(compile, 2, 2, sensitivities, maxCallCost).NewStager(nil)
	stager.Bind([]float64{a, b})
	return &system{states: 2, params: 2, f: func(t float64, y, dy, jacobian []float64) {
		dy[0], dy[1] = t-a*y[0]*y[1], b*y[0]-y[1]
		copy(jacobian, []float64{-a * y[1], -a * y[0], -y[0] * y[1], 0, b, -1, 0, y[0]})
	}}, stager
}

func TestStagesTakeTheSameStepsAsTheSystem(t *testing.T) {
	for _, sensitivities := range []bool{false, true} {
		for _, limit := range []float64{2, 9} {
			p := problem(NonStiff, 1e-4, []float64{1, 0.5}, 1, 2.5, 4)
			if p.T0 = 0.3; sensitivities {
				p.Parameters, p.VaryY0, p.VaryT0 = 2, true, true
			}
			s, stager := forcedDecay(0.7, 1.9, limit, sensitivities)
			wantStates, wantSensitivities := solve(t, s, p)
			s.calls, p.Stager = 0, stager
			states, got := solve(t, s, p)
			expect(t, "states", states, wantStates, 1e-12, 0)
			expect(t, "sensitivities", got, wantSensitivities, 1e-12, 0)
			if (s.calls > 1) != (limit < 4) {
				t.Errorf("with a check that fails from time %v, the System had %d calls", limit, s.calls)
			}
		}
	}
}

func TestInverseFifthRoot(t *testing.T) {
	for x := 0x1p-12; x < 1; x *= 1.003 {
		expect(t, "root", []float64{inverseFifthRoot(x)}, []float64{math.Pow(x, -0.2)}, 0, 1e-15)
	}
}
