package interp

import (
	"math"

	"github.com/chainmill/chainmill/pkg/engine/check"
	"github.com/chainmill/chainmill/pkg/engine/graph"
	"github.com/chainmill/chainmill/pkg/engine/library"
	"github.com/chainmill/chainmill/pkg/engine/value"
)

var minusInfinity = graph.Const(math.Inf(-1))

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
	site                     int
	discrete                 bool
	vectorised               bool // the distribution's containers hold one parameter for each y
	args                     []container
	lower, upper             scalar // either may be nil
	density, logCDF, logCCDF callee
	logDiffExp               *library.Overload
}

func (c *compiler) truncated(s *check.Truncated) statement {
	site := c.site(&s.Node)
	logDiffExp, err := library.Resolve("log_diff_exp", []value.Type{value.Real.Type(), value.Real.Type()})
	if err != nil {
		panic(err)
	}
	t := &truncation{
		site: site, discrete: s.Discrete, vectorised: s.Density.Function == nil,
		args: each(s.Args, c.container), lower: c.scalar(s.Lower), upper: c.scalar(s.Upper),
		density: c.callee(s.Density, site), logCDF: c.callee(s.LogCDF, site), logCCDF: c.callee(s.LogCCDF, site),
		logDiffExp: logDiffExp,
	}
	return t.run
}

func (t *truncation) run(m *Machine) flow {
	mark := m.arena.Mark()
	args, lower, upper := m.evaluate(t.args), zero, zero
	if t.lower != nil {
		lower = t.lower(m)
	}
	if t.upper != nil {
		upper = t.upper(m)
	}
	m.add(&m.target, t.density(m, args))
	ys := args[0].Data
	for _, y := range ys {
		m.at(t.site)
		if t.lower != nil {
			m.add(&m.target, m.b.Select(m.b.Less(y, lower), minusInfinity, zero))
		}
		if t.upper != nil {
			m.add(&m.target, m.b.Select(m.b.Less(upper, y), minusInfinity, zero))
		}
	}
	if t.discrete {
		lower = m.b.Shift(lower, -1)
	}
	switch n, vectors := t.width(args); {
	case vectors:
		for i := range n {
			t.normalise(m, t.elements(m, args, i), lower, upper, 1)
		}
	case len(ys) > 0 && (t.lower != nil || t.upper != nil):
		t.normalise(m, args, lower, upper, len(ys))
	}
	m.arena.Release(mark)
	return next
}

// width returns the length of the containers among the distribution's parameters, if there are any.
func (t *truncation) width(args []value.Value) (n int, vectors bool) {
	for _, arg := range args[1:] {
		if t.vectorised && !arg.IsScalar() {
			return len(arg.Data), t.lower != nil || t.upper != nil
		}
	}
	return 0, false
}

// elements cuts each container down to its element i.
func (t *truncation) elements(m *Machine, args []value.Value, i int) []value.Value {
	row := m.arena.Values(len(args))
	for k, arg := range args {
		if row[k] = arg; k > 0 && !arg.IsScalar() {
			row[k].Dims, row[k].Data = lengthOne, arg.Data[i:i+1]
		}
	}
	return row
}

var lengthOne = []int{1}

// normalise subtracts the log probability of the interval, n times. It changes args[0].
func (t *truncation) normalise(m *Machine, args []value.Value, lower, upper graph.Real, n int) {
	tail := func(f callee, bound graph.Real) graph.Real {
		args[0] = m.arena.Scalar(value.Real, bound)
		return f(m, args)
	}
	var mass graph.Real
	switch {
	case t.upper == nil:
		mass = tail(t.logCCDF, lower)
	case t.lower == nil:
		mass = tail(t.logCDF, upper)
	default:
		both := m.arena.Reals(2)
		both[0], both[1] = tail(t.logCDF, upper), tail(t.logCDF, lower)
		m.at(t.site)
		mass = t.logDiffExp.Scalar(m.b, both)
	}
	m.at(t.site)
	m.add(&m.target, m.b.Scale(-float64(n), mass))
}
