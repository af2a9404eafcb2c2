package lower

import (
	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/constraint"
	"github.com/chainmill/chainmill/internal/stan/interp"
	"github.com/chainmill/chainmill/internal/stan/syntax"
)

// coordinates is the length of a point.
func (m *Model) coordinates(natural bool) int {
	if natural {
		return m.natural
	}
	return m.free
}

// setParameters makes the parameters from a point, which on the natural scale is not checked.
func (m *Model) setParameters(machine *interp.Machine, x []graph.Real, natural bool) {
	for d := range m.globals(syntax.Parameters) {
		machine.Declare(d)
		machine.Constraints(d, func(c *constraint.Declared) { x = take(machine, c, x, natural) })
	}
}

// take sets c from the first coordinates of x, and returns the rest.
func take(machine *interp.Machine, c *constraint.Declared, x []graph.Real, natural bool) []graph.Real {
	if natural {
		c.SetNatural(machine.Builder(), x)
		return x[len(c.Value.Data):]
	}
	n := c.FreeSize()
	c.Constrain(machine.Builder(), machine.Arena(), x[:n], machine.AddJacobian)
	return x[n:]
}

// Place returns a point on a scale. A parameter takes its natural coordinates from given, under
// its name; if they are missing it is constrained from free, an unconstrained point. On the
// natural scale given values are not checked.
func (m *Model) Place(poll func() error, given map[string][]float64, free []float64, natural bool) ([]float64, error) {
	host := m.newHost(poll, m.options.Steps)
	defer host.Close()
	machine := m.program.OnTape(host, graph.NewTape())
	machine.Start(m.data, interp.Mode{})
	var point []graph.Real
	err := machine.Try(func() {
		offset := 0
		for d := range m.globals(syntax.Parameters) {
			values, isGiven := given[d.Variable.Name]
			x := machine.Inputs(nil, values, false)
			machine.Declare(d)
			machine.Constraints(d, func(c *constraint.Declared) {
				unconstrained := make([]graph.Real, c.FreeSize())
				if isGiven {
					x = take(machine, c, x, true)
				} else {
					unconstrained = machine.Inputs(unconstrained, free[offset:][:len(unconstrained)], false)
					take(machine, c, unconstrained, false)
				}
				offset += len(unconstrained)
				if natural {
					for _, i := range c.Order() {
						point = append(point, c.Value.Data[i])
					}
					return
				}
				if isGiven {
					c.Free(machine.Builder(), machine.Arena(), unconstrained)
				}
				point = append(point, unconstrained...)
			})
		}
	})
	if err != nil {
		return nil, err
	}
	out := make([]float64, len(point))
	numbers(machine, out, point)
	return out, nil
}

// numbers sets dst to the values that xs have on the machine's tape.
func numbers(machine *interp.Machine, dst []float64, xs []graph.Real) {
	for i, x := range xs {
		dst[i], _ = machine.Builder().Value(x)
	}
}
