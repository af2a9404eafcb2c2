package interp

import (
	"cmp"
	"math"
	"strings"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/quadrature"
	"github.com/chainmill/chainmill/internal/stan/value"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// integrate serves integrate_1d and its variadic forms. Each begins with the limits.
func (h *higherOrder) integrate(m *Machine, args []value.Value) value.Value {
	from, to := args[0], args[1]
	op := &integralOperation{name: h.name, varyLimit: [2]bool{m.varies(from.Data), m.varies(to.Data)}}
	others := op.configure(m, args[2:])
	var parameters []graph.Real
	op.callback, parameters = h.callback(m, 1, args[:2], others)
	op.gradient = m.varies(parameters)
	op.compile(m, op.gradient)
	if op.values != nil {
		op.exponents = op.trace(m, op.args.holes, false, func(m *Machine) []graph.Real {
			return op.withExponents(m, op.traceInputs(m))
		})
	}
	return h.solve(m, op, m.arena.New(value.Real), from.Data, to.Data, parameters)
}

// integralOperation takes the limits and the parameters, and gives the integral. The function's
// holes are x, its distance to the nearer limit, and the parameters.
type integralOperation struct {
	*callback
	exponents *graph.Program // of withExponents; nil if that is interpreted
	name      string
	tolerance quadrature.Tolerance
	gradient  bool // by the parameters
	varyLimit [2]bool
}

// configure sets the tolerance, whose default is Stan's, and returns the arguments that are for the user's function.
func (op *integralOperation) configure(m *Machine, args []value.Value) []value.Value {
	op.tolerance.Relative = math.Sqrt(0x1p-52)
	switch {
	case strings.HasSuffix(op.name, "_tol"): // the third control limits the work of Stan's own rules
		op.tolerance = quadrature.Tolerance{Relative: m.setting(args[0]), Absolute: m.setting(args[1])}
		return args[3:]
	case op.name == "integrate_1d" && len(args) > 3:
		op.tolerance.Relative = m.setting(args[3])
		return args[:3]
	}
	return args
}

func (op *integralOperation) Instance(env *graph.Env) graph.Instance {
	f := op.evaluator(env)
	q := &integral{integralOperation: op, f: f, row: make([]float64, len(f.in)), partials: make([]float64, len(f.in)-2)}
	if op.exponents != nil {
		q.exponents = op.exponents.NewWorkspace(env)
	}
	return q
}

// integral is also the quadrature.Integrand.
type integral struct {
	*integralOperation
	f                    *evaluator
	exponents            *graph.Workspace
	integrator           quadrature.Integrator
	height               [1]float64
	row, partials, noted []float64
}

func (q *integral) Forward(out, in []float64) (err error) {
	copy(q.f.in, in)
	out[0], err = q.integrator.Integrate(q, in[0], in[1], q.tolerance, q.partials)
	return solverError(q.name, err)
}

func (q *integral) Backward(inAdjoint, outAdjoint, _, in []float64) {
	vec.AddScaled(inAdjoint[2:], inAdjoint[2:], outAdjoint[0], q.partials)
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

func (q *integral) At(x, xc float64) (height float64, slopes []float64, err error) {
	q.f.in[0], q.f.in[1] = x, xc
	if !q.gradient {
		err = q.f.evaluate(q.height[:])
		return q.height[0], nil, err
	}
	row, err := q.f.linearize(q.height[:], q.row)
	if err != nil {
		return 0, nil, err
	}
	return q.height[0], row[2:], nil
}

func (q *integral) Exponents(x, xc float64) (height float64, exponents []float64) {
	q.f.in[0], q.f.in[1] = x, xc
	if w := q.exponents; w != nil {
		copy(w.In, q.f.in)
		if w.Run() {
			return w.Out[0], w.Out[1:]
		}
	}
	m := q.f.m
	q.noted = q.noted[:0]
	m.aside(Mode{}, func() {
		q.f.inputs = m.Inputs(q.f.inputs, q.f.in, false)
		for _, x := range q.withExponents(m, q.f.inputs) {
			q.noted = append(q.noted, m.number(x))
		}
	})
	if len(q.noted) == 0 {
		return math.NaN(), nil
	}
	return q.noted[0], q.noted[1:]
}

// Poll also stops the integration at anything worse than a rejection.
func (q *integral) Poll() error { return cmp.Or(q.f.m.host.fault, q.f.Poll()) }

// withExponents calls the function, and returns its result followed by the exponents that it used.
func (cb *callback) withExponents(m *Machine, inputs []graph.Real) []graph.Real {
	m.exponents = []graph.Real{zero}
	defer func() { m.exponents = nil }()
	result := cb.call(m, inputs)[0]
	m.exponents[0] = result
	return m.exponents
}

// exponent makes x, the argument of exp or a log density, note its value on a machine that collects them.
func (c *compiler) exponent(x scalar) scalar {
	if !c.inFunction {
		return x
	}
	return func(m *Machine) graph.Real {
		result := x(m)
		if m.exponents != nil && len(m.exponents) <= quadrature.MaxExponents {
			m.exponents = append(m.exponents, m.b.Select(m.guard, result, minusInfinity))
		}
		return result
	}
}
