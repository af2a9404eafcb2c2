package interp

import (
	"errors"
	"math"
	"strings"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/linalg"
	"github.com/chainmill/chainmill/internal/stan/value"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// findRoot serves the algebraic solvers. Each begins with a guess.
func (h *higherOrder) findRoot(m *Machine, args []value.Value) value.Value {
	guess, others := args[0], args[1:]
	op := &rootOperation{name: h.name, tolerance: 1e-6, steps: 200}
	var controls []value.Value
	switch {
	case strings.HasSuffix(h.name, "_tol"):
		controls, others = others[:3], others[3:]
	case strings.HasPrefix(h.name, "algebra"):
		others, controls = others[:3], others[3:]
	}
	if len(controls) > 0 {
		op.tolerance, op.steps = m.setting(controls[1]), int(m.setting(controls[2]))
	}
	var parameters []graph.Real
	op.callback, parameters = h.callback(m, len(guess.Data), []value.Value{guess}, others)
	op.compile(m, true)
	return h.solve(m, op, m.arena.New(value.Vector, len(guess.Data)), guess.Data, parameters)
}

// rootOperation takes a guess and the parameters, and gives a zero of the function.
type rootOperation struct {
	*callback
	name      string
	tolerance float64 // for the norm of the function there
	steps     int
}

func (op *rootOperation) Instance(env *graph.Env) graph.Instance {
	f, n := op.evaluator(env), op.rows
	return &rootSearch{
		rootOperation: op, f: f, scratch: make([]float64, n*len(f.in)),
		square: make([]float64, n*n), residual: make([]float64, n), step: make([]float64, n),
	}
}

type rootSearch struct {
	*rootOperation
	f                               *evaluator
	lu                              linalg.LU // of the Jacobian by the unknowns
	jacobian                        []float64 // by the unknowns and the parameters
	scratch, square, residual, step []float64
}

func (s *rootSearch) Forward(out, in []float64) error { return solverError(s.name, s.search(out, in)) }

// search is Newton's method with backtracking (Nocedal and Wright, Numerical Optimization, section
// 11.2). It goes on while the residual falls, so that the root is as smooth as its derivative says.
func (s *rootSearch) search(x, in []float64) error {
	copy(s.f.in, in)
	copy(x, in)
	for steps := 0; ; steps++ {
		norm, err := s.linearize(x)
		if err != nil {
			return err
		}
		if norm > 0 && steps < s.steps && s.advance(x, norm) {
			continue
		}
		if norm <= s.tolerance {
			return nil
		}
		return errors.New("no root was found from the guess")
	}
}

// linearize factorises the Jacobian at x and returns the norm of the function there.
func (s *rootSearch) linearize(x []float64) (norm float64, err error) {
	if err := s.f.Poll(); err != nil {
		return 0, err
	}
	copy(s.f.in, x)
	if s.jacobian, err = s.f.linearize(s.residual, s.scratch); err != nil {
		return 0, err
	}
	n := len(x)
	for i := range n {
		copy(s.square[i*n:][:n], s.jacobian[i*len(s.f.in):])
	}
	s.lu.Factor(s.square, n)
	return s.norm(), nil
}

func (s *rootSearch) norm() float64 { return math.Sqrt(vec.DotProduct(s.residual, s.residual)) }

// advance moves x along the Newton direction, if that lowers the norm.
func (s *rootSearch) advance(x []float64, norm float64) bool {
	copy(s.step, s.residual)
	s.lu.Solve(s.step, 1)
	shortest := 1e-12
	if norm <= s.tolerance {
		shortest = 1
	}
	for length := 1.0; length >= shortest; length /= 2 {
		vec.AddScaled(s.f.in[:len(x)], x, -length, s.step)
		if s.f.evaluate(s.residual) == nil && s.norm() < (1-1e-4*length)*norm {
			copy(x, s.f.in)
			return true
		}
	}
	return false
}

// Backward applies the implicit function theorem.
func (s *rootSearch) Backward(inAdjoint, outAdjoint, out, in []float64) {
	n := len(out)
	copy(s.step, outAdjoint)
	s.lu.SolveTransposed(s.step, 1)
	for i, weight := range s.step {
		vec.AddScaled(inAdjoint[n:], inAdjoint[n:], -weight, s.jacobian[i*len(in):][n:len(in)])
	}
}
