package interp

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/dist"
	"github.com/chainmill/chainmill/internal/stan/library"
	"github.com/chainmill/chainmill/internal/stan/value"
)

var infinity, minusInfinity = graph.Const(math.Inf(1)), graph.Const(math.Inf(-1))

// callee is a function that gives a real.
type callee func(m *Machine, args []value.Value) graph.Real

func (c *compiler) callee(to check.Callee, site int) callee {
	switch o := to.Overload; {
	case to.Function != nil:
		f := c.function(to.Function)
		return func(m *Machine, args []value.Value) graph.Real { return m.apply(site, f, args...).Data[0] }
	case o == nil:
		return nil
	case o.Scalar == nil:
		return func(m *Machine, args []value.Value) graph.Real { return m.callLibrary(site, o, args).Data[0] }
	default:
		return func(m *Machine, args []value.Value) graph.Real {
			x := m.arena.Reals(len(args))
			for i := range args {
				x[i] = args[i].Data[0]
			}
			m.at(site)
			return o.Scalar(m.b, x)
		}
	}
}

// truncation is the statement y ~ d(...) T[lower, upper].
type truncation struct {
	*check.Truncated
	site                     int
	args                     []container
	lower, upper             scalar
	density, logCDF, logCCDF callee
	family                   *dist.Family // if d is built in
	logDiffExp               *library.Overload
}

func (c *compiler) truncation(s *check.Truncated) *truncation {
	site := c.site(&s.Node)
	logDiffExp, err := library.Resolve("log_diff_exp", []value.Type{value.Real.Type(), value.Real.Type()})
	if err != nil {
		panic(err)
	}
	t := &truncation{
		Truncated: s, site: site, args: each(s.Args, c.container), lower: constant(minusInfinity), upper: constant(infinity),
		density: c.callee(s.Density, site), logCDF: c.callee(s.LogCDF, site), logCCDF: c.callee(s.LogCCDF, site),
		logDiffExp: logDiffExp,
	}
	if s.Lower != nil {
		t.lower = c.scalar(s.Lower)
	}
	if s.Upper != nil {
		t.upper = c.scalar(s.Upper)
	}
	if s.Density.Function == nil && s.LogCDF.Function == nil && s.LogCCDF.Function == nil {
		t.family = dist.Lookup(s.Name, len(s.Args)-1)
	}
	return t
}

func (t *truncation) run(m *Machine) flow {
	mark := m.arena.Mark()
	args, lower, upper := m.evaluate(t.args), t.lower(m), t.upper(m)
	m.add(&m.target, t.density(m, args))
	ys := args[0].Data
	m.at(t.site)
	for _, y := range ys {
		if t.Lower != nil {
			m.add(&m.target, m.b.Select(m.b.Less(y, lower), minusInfinity, zero))
		}
		if t.Upper != nil {
			m.add(&m.target, m.b.Select(m.b.Less(upper, y), minusInfinity, zero))
		}
	}
	switch {
	case len(ys) == 0:
	case t.family != nil:
		t.normalise(m, args[1:], lower, upper, float64(len(ys)))
	case t.ByElement:
		t.normaliseElements(m, args, lower, upper)
	case slices.ContainsFunc(args[1:], isContainer): // the tail covers every observation
		m.add(&m.target, m.b.Neg(t.logMass(m, args, lower, upper)))
	default:
		m.add(&m.target, m.b.Scale(-float64(len(ys)), t.logMass(m, args, lower, upper)))
	}
	m.arena.Release(mark)
	return next
}

// normalise subtracts the log probability of the interval under a built-in family: for each
// element of its parameters or, if they are all scalars, for each of the observations.
func (t *truncation) normalise(m *Machine, parameters []value.Value, lower, upper graph.Real, observations float64) {
	n := 1
	for _, p := range parameters {
		if !p.IsScalar() {
			n, observations = len(p.Data), 1
		}
	}
	for i := range n {
		var row dist.Args
		for k, p := range parameters {
			row[k] = p.Data[min(i, len(p.Data)-1)]
		}
		m.add(&m.target, m.b.Scale(-observations, t.family.LogMass(m.b, lower, upper, row)))
	}
}

func isContainer(v value.Value) bool { return len(v.Dims) > 0 }

// normaliseElements subtracts logMass for each element of the parameters that are containers.
func (t *truncation) normaliseElements(m *Machine, args []value.Value, lower, upper graph.Real) {
	n := args[1+slices.IndexFunc(args[1:], isContainer)].Dims[0]
	row := m.arena.Values(len(args))
	for i := range n {
		m.spend(1)
		for k, p := range args[1:] {
			if isContainer(p) {
				if p.Dims[0] != n {
					m.failf(t.site, "to be truncated, the parameters of %s must have one size, but have %d and %d", t.Name, n, p.Dims[0])
				}
				p = p.At(i)
			}
			row[k+1] = p
		}
		m.add(&m.target, m.b.Neg(t.logMass(m, row, lower, upper)))
	}
}

// logMass is the log probability of the interval, from the distribution's own tails. It changes args[0].
func (t *truncation) logMass(m *Machine, args []value.Value, lower, upper graph.Real) graph.Real {
	tail := func(f callee, bound graph.Real) graph.Real {
		args[0] = m.arena.Scalar(value.Real, bound)
		defer m.at(t.site)
		return f(m, args)
	}
	if t.Discrete {
		lower = m.b.Shift(lower, -1)
	}
	switch {
	case t.Upper == nil:
		return tail(t.logCCDF, lower)
	case t.Lower == nil:
		return tail(t.logCDF, upper)
	}
	return t.logDiffExp.Scalar(m.b, []graph.Real{tail(t.logCDF, upper), tail(t.logCDF, lower)})
}
