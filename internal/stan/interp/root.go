package interp

import (
	"strings"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/roots"
	"github.com/chainmill/chainmill/internal/stan/value"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// findRoot serves the algebraic solvers. Each begins with a guess.
func (h *higherOrder) findRoot(m *Machine, args []value.Value) value.Value {
	guess := args[0]
	op := &rootOperation{name: h.name}
	others := op.configure(m, args[1:])
	var parameters []graph.Real
	op.callback, parameters = h.callback(m, len(guess.Data), []value.Value{guess}, others)
	op.compile(m, true)
	return h.solve(m, op, m.arena.New(value.Vector, len(guess.Data)), guess.Data, parameters)
}

// rootOperation takes a guess and the parameters, and gives a zero of the function.
type rootOperation struct {
	*callback
	name    string
	problem roots.Problem
}

// configure sets the method and the controls, whose defaults are Stan's, and returns the arguments
// that are for the user's function.
func (op *rootOperation) configure(m *Machine, args []value.Value) []value.Value {
	p := &op.problem
	p.Method, p.Tolerance, p.MaxSteps = roots.DogLeg, 1e-6, 200
	if strings.Contains(op.name, "newton") {
		p.Method = roots.Newton
	}
	if op.name == "algebra_solver" {
		p.MaxSteps = 1000
	}
	var controls []value.Value
	switch {
	case strings.HasSuffix(op.name, "_tol"):
		controls, args = args[:3], args[3:]
	case strings.HasPrefix(op.name, "algebra"):
		args, controls = args[:3], args[3:]
	}
	if len(controls) > 0 {
		p.Tolerance, p.MaxSteps = m.setting(controls[1]), int(m.setting(controls[2]))
	}
	return args
}

func (op *rootOperation) Instance(env *graph.Env) graph.Instance {
	f, n := op.evaluator(env), op.rows
	s := &rootSearch{name: op.name, f: f, scratch: make([]float64, n*len(f.in)), weights: make([]float64, n)}
	s.solver = roots.NewSolver(s, n, op.problem)
	return s
}

// rootSearch is also the roots.System. The function's holes are the unknowns and the parameters.
type rootSearch struct {
	name             string
	f                *evaluator
	solver           *roots.Solver
	jacobian         []float64 // by all the holes, at the latest point
	scratch, weights []float64
}

func (s *rootSearch) Forward(out, in []float64) error {
	copy(s.f.in, in)
	return solverError(s.name, s.solver.Solve(out, in[:len(out)]))
}

// Backward applies the implicit function theorem.
func (s *rootSearch) Backward(inAdjoint, outAdjoint, out, in []float64) {
	n := len(out)
	copy(s.weights, outAdjoint)
	s.solver.Jacobian.SolveTransposed(s.weights, 1)
	for i, weight := range s.weights {
		vec.AddScaled(inAdjoint[n:], inAdjoint[n:], -weight, s.jacobian[i*len(in):][n:len(in)])
	}
}

func (s *rootSearch) Evaluate(f, x []float64) error {
	copy(s.f.in, x)
	return s.f.evaluate(f)
}

func (s *rootSearch) Linearize(f, byUnknowns, x []float64) error {
	err := s.f.Poll()
	if err != nil {
		return err
	}
	copy(s.f.in, x)
	s.jacobian, err = s.f.linearize(f, s.scratch)
	if err != nil {
		return err
	}
	n := len(x)
	for i := range n {
		copy(byUnknowns[i*n:][:n], s.jacobian[i*len(s.f.in):])
	}
	return nil
}
