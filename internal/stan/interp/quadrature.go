package interp

import (
	"errors"
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// integrate is integrate_1d.
func (h *higherOrder) integrate(m *Machine, args []value.Value) value.Value {
	from, to := args[0], args[1]
	op := &integralOperation{
		tolerance: math.Sqrt(0x1p-52), gradient: m.Gradient,
		varyLimit: [2]bool{m.varies(from.Data), m.varies(to.Data)},
	}
	if len(args) > 5 {
		op.tolerance = m.setting(args[5])
	}
	var parameters []graph.Real
	op.callback, parameters = h.callback(m, 1, args[:2], args[2:5])
	op.compile(m, m.Gradient)
	return h.solve(m, op, m.arena.New(value.Real), from.Data, to.Data, parameters)
}

// integralOperation takes the limits and the parameters, and gives the integral. The function's
// holes are x, its distance to the nearer limit, and the parameters.
type integralOperation struct {
	*callback
	tolerance float64
	gradient  bool
	varyLimit [2]bool
}

func (op *integralOperation) Instance(env *graph.Env) graph.Instance {
	f := op.evaluator(env)
	return &integral{integralOperation: op, f: f, row: make([]float64, len(f.in)), partials: make([]float64, len(f.in))}
}

type integral struct {
	*integralOperation
	f             *evaluator
	height        [1]float64
	row, partials []float64
}

const (
	reach        = 6.0 // of the nodes, beyond which the weights underflow
	leastHalving = 4
	mostHalvings = 14
)

// node is the double-exponential substitution (Takahasi and Mori 1974) at t: the point, its signed
// distance to the nearer limit of a finite interval, and the derivative.
func node(a, b, t float64) (x, gap, weight float64) {
	u, du := math.Pi/2*math.Sinh(t), math.Pi/2*math.Cosh(t)
	switch lowOpen, highOpen := math.IsInf(a, 0), math.IsInf(b, 0); {
	case lowOpen && highOpen:
		return math.Sinh(u), math.NaN(), math.Cosh(u) * du
	case lowOpen:
		return b - math.Exp(u), math.NaN(), math.Exp(u) * du
	case highOpen:
		return a + math.Exp(u), math.NaN(), math.Exp(u) * du
	}
	share := 1 / (1 + math.Exp(2*math.Abs(u)))
	gap, weight = (b-a)*share, 2*(b-a)*share*(1-share)*du
	if t < 0 {
		return a + gap, -gap, weight
	}
	return b - gap, gap, weight
}

func (q *integral) Forward(out, in []float64) error {
	copy(q.f.in, in)
	clear(q.partials)
	var err error
	out[0], err = q.sum(in[0], in[1])
	return solverError("integrate_1d", err)
}

// sum is the trapezoidal rule in t, with the step halved until two results agree.
func (q *integral) sum(a, b float64) (float64, error) {
	switch {
	case !(a <= b) || a == b && math.IsInf(a, 0):
		return 0, errors.New("the lower limit must not exceed the upper")
	case a == b:
		return 0, nil
	}
	var total, magnitude, previous float64
	for halvings, step := 0, 1.0; halvings <= mostHalvings; halvings, step = halvings+1, step/2 {
		first, stride := step-reach, 2*step // only the nodes that are new
		if halvings == 0 {
			first, stride = -reach, step
		}
		for t := first; t <= reach; t += stride {
			term, err := q.term(a, b, t)
			if err != nil {
				return 0, err
			}
			total, magnitude = total+term, magnitude+math.Abs(term)
		}
		if halvings >= leastHalving && math.Abs(total*step-previous) <= q.tolerance*magnitude*step {
			for i := range q.partials {
				q.partials[i] *= step
			}
			return total * step, nil
		}
		if previous = total * step; q.f.Poll() != nil {
			break
		}
	}
	return 0, errors.New("the integral did not converge to the tolerance")
}

// term returns the weighted integrand at t, and adds its derivatives to the partials.
func (q *integral) term(a, b, t float64) (float64, error) {
	var weight float64
	q.f.in[0], q.f.in[1], weight = node(a, b, t)
	var row []float64
	var err error
	if q.gradient {
		row, err = q.f.linearize(q.height[:], q.row)
	} else {
		err = q.f.evaluate(q.height[:])
	}
	term := weight * q.height[0]
	if err != nil || math.IsNaN(term) || math.IsInf(term, 0) {
		if math.Abs(t) > reach/2 && q.f.m.host.fault == nil { // x has rounded to a limit, or is vast
			return 0, nil
		}
		return 0, errors.Join(err, errors.New("the integrand is not finite"))
	}
	for i := 2; i < len(row); i++ {
		// An integrand that has underflowed may have lost its derivative.
		if slope := weight * row[i]; term != 0 || graph.Finite.Contains(slope) {
			q.partials[i] += slope
		}
	}
	return term, nil
}

func (q *integral) Backward(inAdjoint, outAdjoint, _, in []float64) {
	vec.AddScaled(inAdjoint[2:], inAdjoint[2:], outAdjoint[0], q.partials[2:])
	for i, sign := range [2]float64{-1, 1} {
		if !q.varyLimit[i] || math.IsInf(in[i], 0) {
			continue
		}
		q.f.in[0], q.f.in[1], inAdjoint[i] = in[i], 0, math.NaN()
		if q.f.evaluate(q.height[:]) == nil {
			inAdjoint[i] = sign * outAdjoint[0] * q.height[0]
		}
	}
}
