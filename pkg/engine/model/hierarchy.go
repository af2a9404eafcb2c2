package model

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/factor"
	"github.com/chainmill/chainmill/internal/stan/library"
	"github.com/chainmill/chainmill/internal/stan/lower"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/fault"
)

// Hierarchy is the coordinates of a model whose priors have a scale that depends on other coordinates.
// Together with that scale they make a funnel, which a change of coordinates removes.
//
// An element with location m and scale s is written as mean + sd z. The mean and sd are those that it would
// have, given m and s, if it were normal and all else said that it is y with precision a (Kleppe 2019):
//
//	w = 1 / (1 + a s²),  mean = y + w (m - y),  sd = s √w
//
// A centring has a and y for each element. With a = 0 that is the non-centred form, and with a large a the
// centred one. Any centring leaves the posterior as it is. A Hierarchy is safe for concurrent use.
type Hierarchy struct {
	model    *Model
	analysis *factor.Analysis
	elements []factor.Element
	free     []int          // each element's coordinate on the unconstrained scale
	parents  *lower.Program // from a point to each element's location and scale
}

// Hierarchy returns the model's, or nil if it has none that can be used.
func (m *Model) Hierarchy(poll Poll) (*Hierarchy, error) {
	if len(m.coordinates[Unconstrained]()) < 2 || m.Named() != nil {
		return nil, nil
	}
	analysis, err := m.analyse(poll)
	if _, refused := fault.InRequest(err); refused {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	h := &Hierarchy{model: m, analysis: analysis}
	if err := h.findElements(poll); err != nil || len(h.elements) == 0 {
		return nil, err
	}
	defer m.timeCompiling(time.Now())
	if h.parents, err = m.bound.Change(poll, &lower.Change{Compute: h.computeParents}); h.parents == nil {
		return nil, locate(err)
	}
	return h, nil
}

// findElements takes only coordinates that are their parameter or its logarithm, and on which no other's
// transform depends. Rather than read the declarations for that, it tries the transforms on a point.
func (h *Hierarchy) findElements(poll Poll) error {
	m := h.model
	var freeOf []int // by natural coordinate; -1 if there is none
	for _, p := range m.parameters {
		for i := range p.Natural.Size {
			if freeOf = append(freeOf, -1); p.Free.Size == p.Natural.Size {
				freeOf[len(freeOf)-1] = p.Free.Offset + i
			}
		}
	}
	if len(h.analysis.Hierarchy(func(int, bool) bool { return true })) == 0 {
		return nil
	}
	x, rng := make([]float64, len(m.coordinates[Unconstrained]())), random.New(0, 0, random.Starts)
	for i, c := range m.coordinates[Unconstrained]() {
		if x[i] = 0.25 + rng.Float64()/2; c.Integer {
			x[i] = min(max(1, c.Lower), c.Upper)
		}
	}
	natural, err := m.Convert(poll, Unconstrained, Natural, x)
	if err != nil {
		return poll()
	}
	elements := h.analysis.Hierarchy(func(i int, logarithm bool) bool {
		if freeOf[i] < 0 || m.coordinates[Natural]()[i].Integer {
			return false
		}
		return !logarithm && natural[i] == x[freeOf[i]] || logarithm && math.Abs(math.Log(natural[i])-x[freeOf[i]]) < 1e-12
	})
	for _, e := range elements {
		h.free = append(h.free, freeOf[e.Coordinate])
		x[freeOf[e.Coordinate]] += 0.125
	}
	moved, err := m.Convert(poll, Unconstrained, Natural, x)
	for _, e := range elements {
		if err == nil {
			moved[e.Coordinate] = natural[e.Coordinate]
		}
	}
	if slices.Equal(moved, natural) {
		h.elements = elements
	}
	return poll()
}

// Variables names those that have elements.
func (h *Hierarchy) Variables() (names []string) {
	for _, i := range h.free {
		if name := h.model.coordinates[Unconstrained]()[i].Variable; !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (h *Hierarchy) computeParents(env *library.Env, _, natural, _ []graph.Real) []graph.Real {
	parents := make([]graph.Real, 2*len(h.elements))
	h.analysis.Descend(env, h.elements, natural, func(k int, location, scale graph.Real) graph.Real {
		parents[2*k], parents[2*k+1] = location, scale
		return natural[h.elements[k].Coordinate]
	})
	return parents
}

// conditional returns the mean and sd of an element.
func conditional(b *graph.Builder, location, scale, a, y graph.Real) (mean, sd graph.Real) {
	w := b.Div(graph.Int(1), b.MulAdd(a, b.Square(scale), graph.Int(1)))
	return b.MulAdd(w, b.Sub(location, y), y), b.Mul(scale, b.Sqrt(w))
}

// computePoint returns the point that z stands for, and then the log of the Jacobian.
func (h *Hierarchy) computePoint(env *library.Env, z, natural, centring []graph.Real) []graph.Real {
	x, logSDs := slices.Clone(z), make([]graph.Real, len(h.elements))
	h.analysis.Descend(env, h.elements, natural, func(k int, location, scale graph.Real) graph.Real {
		i := h.free[k]
		mean, sd := conditional(env.Builder, location, scale, centring[2*k], centring[2*k+1])
		x[i], logSDs[k] = env.MulAdd(sd, z[i], mean), env.Log(sd)
		if h.elements[k].Logarithm {
			return env.Exp(x[i])
		}
		return x[i]
	})
	return append(x, env.Sum(logSDs))
}

// Recentred is one goroutine's workspace for the posterior in the coordinates of a centring. It is an [Evaluator].
type Recentred struct {
	hierarchy               *Hierarchy
	density, point, parents *lower.Runner
	err                     error
	// inputs is a point followed by the centring, and outputs has room for a gradient of all that.
	inputs, outputs []float64
}

type recentredKey struct{ density bool }

// NewRecentred returns a workspace.
func (h *Hierarchy) NewRecentred(poll Poll) *Recentred {
	m, change := h.model, &lower.Change{Settings: 2 * len(h.elements), Compute: h.computePoint}
	size := len(m.coordinates[Unconstrained]()) + change.Settings
	r := &Recentred{hierarchy: h, parents: h.parents.NewRunner(poll), inputs: make([]float64, size), outputs: make([]float64, size)}
	runner := func(key recentredKey, compile compiler) *lower.Runner {
		program, err := once(m, poll, key, func() (*lower.Program, error) {
			defer m.timeCompiling(time.Now())
			return compile()
		})
		if program == nil {
			r.err = cmp.Or(r.err, err, error(fault.At("/model", "the model's hierarchy is too large to compile; name a sampler, such as nuts")))
			return nil
		}
		return program.NewRunner(poll)
	}
	r.point = runner(recentredKey{}, func() (*lower.Program, error) { return m.bound.Change(poll, change) })
	r.density = runner(recentredKey{true}, func() (*lower.Program, error) {
		return m.bound.Density(poll, lower.Density{Jacobian: true, Gradient: true, Change: change})
	})
	return r
}

func (r *Recentred) centring() []float64 { return r.inputs[len(r.inputs)-2*len(r.hierarchy.elements):] }

// SetCentring chooses the coordinates.
func (r *Recentred) SetCentring(centring []float64) { copy(r.centring(), centring) }

// From sets z to the coordinates of the unconstrained point x. They are NaN if it has none.
func (r *Recentred) From(z, x []float64) {
	copy(z, x)
	ok, centring := r.parents.Evaluate(x, nil, r.outputs), r.centring()
	for k, i := range r.hierarchy.free {
		mean, sd := standardised(r.outputs[2*k], r.outputs[2*k+1], centring[2*k], centring[2*k+1])
		if z[i] = (x[i] - mean) / sd; !ok {
			z[i] = math.NaN()
		}
	}
}

// standardised is conditional on plain numbers.
func standardised(location, scale, a, y float64) (mean, sd float64) {
	var b graph.Builder
	m, s := conditional(&b, graph.Const(location), graph.Const(scale), graph.Const(a), graph.Const(y))
	mean, _ = m.Const()
	sd, _ = s.Const()
	return mean, sd
}

// To is the inverse of From.
func (r *Recentred) To(x, z []float64) {
	copy(r.inputs, z)
	if r.err != nil || !r.point.Evaluate(r.inputs, nil, r.outputs) {
		r.outputs[0] = math.NaN()
	}
	copy(x, r.outputs)
}

// LogDensity implements [Evaluator].
func (r *Recentred) LogDensity(z []float64) float64 { return r.Gradient(z, nil) }

// Gradient implements [Evaluator].
func (r *Recentred) Gradient(z, gradient []float64) float64 {
	if r.err != nil {
		return math.Inf(-1)
	}
	copy(r.inputs, z)
	logDensity := r.density.LogDensity(r.inputs, r.outputs)
	copy(gradient, r.outputs)
	return logDensity
}

// Err implements [Evaluator].
func (r *Recentred) Err() error { return cmp.Or(r.err, firstError(r.density, r.point, r.parents)) }
