package library

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

func init() {
	const g, model = group("Hidden Markov models"), "(matrix, matrix, vector)"

	g.density("hmm_marginal", model, func(e *Env, a []value.Value) graph.Real {
		out := e.Arena.Reals(1)
		h, densities, shifts := e.hiddenMarkov(a)
		e.Apply(h, out, densities, a[1].Data, a[2].Data)
		return e.Add(out[0], e.Sum(shifts))
	})
	g.def("hmm_hidden_state_prob", model+" => matrix", (*Env).hiddenProbabilities)
	g.def("hmm_latent_rng", model+" => array[] int", func(e *Env, a []value.Value) value.Value {
		h, densities, _ := e.hiddenMarkov(a)
		h.path = true
		out, uniforms := e.Arena.New(value.Vector, h.steps), e.list(h.steps, func(int) graph.Real { return e.Call(uniformDraw) })
		e.Apply(h, out.Data, densities, a[1].Data, a[2].Data, uniforms)
		return e.each(out, (*graph.Builder).Detach)
	})
}

// hiddenMarkov checks the arguments, and gives the densities step by step, each step's divided by
// the greatest, whose logarithm is its shift. Out here the exponentials run on the vector kernels.
func (e *Env) hiddenMarkov(a []value.Value) (h hmm, densities, shifts []graph.Real) {
	h = hmm{states: a[0].Rows(), steps: a[0].Cols()}
	nonEmpty(a[0], "the matrix of log densities")
	sameSize("the rows of the transition matrix", order(a[1]), "the rows of the log densities", h.states)
	sameSize("the number of initial probabilities", len(a[2].Data), "the rows of the log densities", h.states)
	for i := range h.states {
		e.simplex("a row of the transition matrix", row(a[1], i))
	}
	e.simplex("the vector of initial probabilities", a[2].Data)
	logs := a[0].Data
	shifts = e.list(h.steps, func(t int) graph.Real {
		top := logs[t]
		for k := 1; k < h.states; k++ {
			top = e.Max(top, logs[k*h.steps+t])
		}
		return e.Detach(top)
	})
	return h, e.list(len(logs), func(i int) graph.Real {
		t, k := i/h.states, i%h.states
		return e.Exp(e.Sub(logs[k*h.steps+t], shifts[t]))
	}), shifts
}

// hiddenProbabilities gives each state's probability at each step, given all the observations. It
// is composed from scalars, for its derivatives.
func (e *Env) hiddenProbabilities(a []value.Value) value.Value {
	h, densities, _ := e.hiddenMarkov(a)
	n, transitions, arrivals := h.states, a[1], e.transpose(a[1])
	out, carried, weighted := e.Arena.New(value.Matrix, h.steps, n), e.Arena.Reals(n), e.Arena.Reals(n)
	// weigh sets dst to the products of x and y, divided by their sum.
	weigh := func(dst, x, y []graph.Real) {
		total := e.Dot(x, y)
		e.require(graph.PositiveFinite, "the density of the observations", total)
		for k := range dst {
			dst[k] = e.Div(e.Mul(x[k], y[k]), total)
		}
	}
	carry := func(m value.Value, x []graph.Real) {
		e.spend(n * n)
		for k := range carried {
			carried[k] = e.Dot(row(m, k), x)
		}
	}
	copy(carried, a[2].Data)
	for t := range h.steps {
		weigh(row(out, t), carried, densities[t*n:][:n])
		carry(arrivals, row(out, t))
	}
	for k := range carried {
		carried[k] = one
	}
	for t := h.steps - 1; t > 0; t-- {
		weigh(weighted, carried, densities[t*n:][:n])
		carry(transitions, weighted)
		weigh(row(out, t-1), row(out, t-1), carried)
	}
	return e.transpose(out)
}

// hmm is the Operation of the scaled forward-backward algorithm (Rabiner 1989). It takes the
// densities, the transition matrix, the initial probabilities and, for a path, a uniform draw per step.
type hmm struct {
	states, steps int
	path          bool // it gives that, and not the log likelihood
}

func (h hmm) Instance(*graph.Env) graph.Instance {
	n := h.states * h.steps
	return &hmmFilter{hmm: h, filtered: make([]float64, n), perDensity: make([]float64, n), evidence: make([]float64, n), scratch: make([]float64, 2*h.states)}
}

type hmmFilter struct {
	hmm
	filtered   []float64 // the probability of each state, given the observations so far
	perDensity []float64 // its ratio to the state's density
	evidence   []float64 // its ratio to that before the step's own observation
	scratch    []float64
}

// split serves the inputs and their adjoints alike.
func (h hmm) split(in []float64) (densities, transitions, initial, uniforms []float64) {
	i, j := h.states*h.steps, h.states*(h.steps+h.states)
	return in[:i], in[i:j], in[j : j+h.states], in[j+h.states:]
}

// of gives row t of a table with a column for each state.
func (f *hmmFilter) of(table []float64, t int) []float64 { return table[t*f.states : (t+1)*f.states] }

func (f *hmmFilter) Forward(out, in []float64) error {
	densities, transitions, initial, uniforms := f.split(in)
	total := f.filter(densities, transitions, initial)
	switch {
	case !graph.Finite.Contains(total):
		return &graph.DomainError{Message: "the observations of a hidden Markov model have no positive, finite density"}
	case f.path:
		f.samplePath(transitions, uniforms, out)
	default:
		out[0] = total
	}
	return nil
}

func (f *hmmFilter) filter(densities, transitions, initial []float64) (total float64) {
	n, product := f.states, 1.0 // of the scales whose logarithms total still lacks
	for t := range f.steps {
		filtered, p, evidence, density := f.of(f.filtered, t), f.of(f.perDensity, t), f.of(f.evidence, t), f.of(densities, t)
		before, scale := f.of(f.filtered, max(t-1, 0)), 0.0
		for j := range p {
			predicted := initial[j]
			if t > 0 {
				predicted = 0
				for i, from := range before {
					predicted += from * transitions[i*n+j]
				}
			}
			p[j] = predicted
			scale += predicted * density[j]
		}
		for k := range p {
			p[k], evidence[k] = p[k]/scale, density[k]/scale
			filtered[k] = p[k] * density[k]
		}
		if product*scale < 1e-200 {
			total, product = total+math.Log(product), 1
		}
		product *= scale
	}
	return total + math.Log(product)
}

// smooth sets out to the derivatives of the log likelihood by the densities, adds those by the
// transitions to dTransitions, and returns those by the initial probabilities.
func (f *hmmFilter) smooth(transitions, out, dTransitions []float64) []float64 {
	n, future, ratio := f.states, f.of(f.scratch, 0), f.of(f.scratch, 1)
	for k := range future {
		future[k] = 1
	}
	for t := f.steps - 1; ; t-- {
		for k, later := range future {
			out[t*n+k], ratio[k] = f.perDensity[t*n+k]*later, f.evidence[t*n+k]*later
		}
		if t == 0 {
			return ratio
		}
		for i, from := range f.of(f.filtered, t-1) {
			sum := 0.0
			for j, r := range ratio {
				sum += transitions[i*n+j] * r
				dTransitions[i*n+j] += from * r
			}
			future[i] = sum
		}
	}
}

// samplePath draws each state given the next, from the last.
func (f *hmmFilter) samplePath(transitions, uniforms, path []float64) {
	totals := f.of(f.scratch, 0)
	for t, next := f.steps-1, -1; t >= 0; t-- {
		total := 0.0
		for k, p := range f.of(f.filtered, t) {
			if next >= 0 {
				p *= f.of(transitions, k)[next]
			}
			total += p
			totals[k] = total
		}
		next, _ = slices.BinarySearch(totals[:f.states-1], uniforms[t]*total)
		path[t] = float64(next + 1)
	}
}

func (f *hmmFilter) Backward(inAdjoint, outAdjoint, _, in []float64) {
	if f.path {
		return
	}
	_, transitions, _, _ := f.split(in)
	dDensities, dTransitions, dInitial, _ := f.split(inAdjoint)
	copy(dInitial, f.smooth(transitions, dDensities, dTransitions))
	for i := range inAdjoint {
		inAdjoint[i] *= outAdjoint[0]
	}
}
