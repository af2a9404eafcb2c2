package ode

import "github.com/chainmill/chainmill/internal/numeric/graph"

// later is the number of stages that a step computes: its first is the last of the step before.
const later = stages - 1

// In the nanoseconds of [graph.Program.Cost]: what Go adds to each call of a System, and the dearest
// right-hand side that is worth tracing again for every stage.
const (
	callOverhead = 40
	maxCallCost  = 5000
)

// Symbolic is a right-hand side on a trace. Its arguments are t, y and the parameters.
type Symbolic func(args []graph.Real) []graph.Real

// Compiler makes a program of what record computes from a trace's inputs, with the gradient of the
// results' sum if asked. It returns nil if the right-hand side cannot be traced.
type Compiler func(inputs int, gradient bool, record func(*graph.Trace, Symbolic) []graph.Real) *graph.Program

// Stages is a right-hand side compiled into the stages of a non-stiff step. Only the states must go
// from stage to stage; the Jacobians are then independent, and take one lane for each stage.
// It is immutable.
type Stages struct {
	n, parameters int
	// states takes t, h, y, f(t, y) and the parameters. It gives the later stages of t, of each
	// state and of each slope.
	states *graph.Program
	// jacobians takes the later stages of each argument, once for each state, so that one reverse
	// sweep gives all rows. It is nil if no sensitivities are wanted.
	jacobians *graph.Program
}

// CompileStages returns nil unless it can beat a System whose calls, with the Jacobian if
// sensitivities are wanted, have that cost.
func CompileStages(compile Compiler, n, parameters int, sensitivities bool, callCost float64) *Stages {
	if callCost > maxCallCost {
		return nil
	}
	s := &Stages{n: n, parameters: parameters}
	if s.states = compile(2+2*n+parameters, false, s.recordStates); s.states == nil {
		return nil
	}
	cost := s.states.Cost()
	if sensitivities {
		if s.jacobians = compile((1+n+parameters)*n*later, true, s.recordJacobians); s.jacobians == nil {
			return nil
		}
		cost += s.jacobians.Cost()
	}
	if cost > later*(callCost+callOverhead) {
		return nil
	}
	return s
}

func (s *Stages) recordStates(b *graph.Trace, f Symbolic) []graph.Real {
	n, t, h := s.n, b.Input(0), b.Input(1)
	args, out := make([]graph.Real, 1+n+s.parameters), make([]graph.Real, (1+2*n)*later)
	for k := range s.parameters {
		args[1+n+k] = b.Input(2 + 2*n + k)
	}
	slope := func(state, stage int) graph.Real {
		if stage == 0 {
			return b.Input(2 + n + state)
		}
		return out[(1+n+state)*later+stage-1]
	}
	const ownSites = 1 << 31 // beyond any program's
	for stage := 1; stage < stages; stage++ {
		b.At(ownSites)
		args[0] = b.MulAdd(graph.Const(nodes[stage]), h, t)
		for i := range n {
			args[1+i] = b.Input(2 + i)
		}
		for j, a := range tableau[stage][:stage] {
			if a == 0 {
				continue
			}
			b.At(ownSites + 1)
			weight := b.Scale(a, h)
			b.At(ownSites + uint32(stage*stages+j))
			for i := range n {
				args[1+i] = b.MulAdd(weight, slope(i, j), args[1+i])
			}
		}
		for k, x := range append(args[:1+n:1+n], f(args)...) {
			out[k*later+stage-1] = x
		}
	}
	return out
}

func (s *Stages) recordJacobians(b *graph.Trace, f Symbolic) (out []graph.Real) {
	args := make([]graph.Real, 1+s.n+s.parameters)
	for lane := range s.n * later {
		for k := range args {
			args[k] = b.Input(k*s.n*later + lane)
		}
		out = append(out, f(args)[lane/later])
	}
	return out
}

// Stager runs Stages on one goroutine.
type Stager struct {
	n, parameters     int
	states, jacobians *graph.Workspace
	code              *stepCode
	slopes, partials  []int // cells of code
}

// NewStager returns the memory for running s.
func (s *Stages) NewStager(env *graph.Env) *Stager {
	w := &Stager{n: s.n, parameters: s.parameters, states: s.states.NewWorkspace(env)}
	if s.jacobians != nil {
		w.jacobians = s.jacobians.NewWorkspace(env)
	}
	return w
}

// Bind sets the parameters for the following solves.
func (s *Stager) Bind(parameters []float64) {
	copy(s.states.In[2+2*s.n:], parameters)
	if s.jacobians != nil {
		lanes := s.n * later
		in := s.jacobians.In[(1+s.n)*lanes:]
		for i := range in {
			in[i] = parameters[i/lanes]
		}
	}
}

// run fills a step's memory with the states at its end, and the slopes and Jacobians of its later
// stages. It reports false if a check in the right-hand side failed, or a Jacobian is not finite.
func (s *Stager) run(k *stepCode, mem []float64, t, h float64) bool {
	n, in, out := s.n, s.states.In, s.states.Out
	in[0], in[1] = t, h
	for i := range n {
		in[2+i], in[2+n+i] = mem[k.first+i], mem[k.slopes[0]+i]
	}
	if !s.states.Run() {
		return false
	}
	if s.code != k {
		s.route(k)
	}
	for i := range n {
		mem[k.value+i] = out[(1+i)*later+later-1]
	}
	scatter(mem, s.slopes, out[(1+n)*later:])
	if k.width == 0 {
		return true
	}
	in = s.jacobians.In
	for arg := range 1 + n {
		lanes := [later]float64(out[arg*later:])
		for row := range n {
			*(*[later]float64)(in[(arg*n+row)*later:]) = lanes
		}
	}
	if !s.jacobians.Run() || !s.jacobians.GradientFinite() {
		return false
	}
	scatter(mem, s.partials, s.jacobians.Gradient[n*later:]) // but those by t
	return true
}

// route finds the cells of k that the programs' results go to.
func (s *Stager) route(k *stepCode) {
	s.code, s.slopes, s.partials = k, nil, nil
	for state := range s.n {
		for _, slope := range k.slopes[1:] {
			s.slopes = append(s.slopes, slope+state)
		}
	}
	for column := range s.n + s.parameters {
		for row := range s.n {
			for _, jacobian := range k.jacobians[1:] {
				s.partials = append(s.partials, jacobian+row*(s.n+k.pitch)+column)
			}
		}
	}
}

func scatter(mem []float64, cells []int, values []float64) {
	for i, x := range values[:len(cells)] {
		mem[cells[i]] = x
	}
}
