package lower

import (
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/interp"
	"github.com/chainmill/chainmill/internal/stan/library"
)

// Change computes numbers from an unconstrained point, from the natural one, and from some settings.
type Change struct {
	// Settings is how many follow the point among a program's inputs. No gradient flows to them.
	Settings int
	Compute  func(env *library.Env, x, natural, settings []graph.Real) []graph.Real
}

func (m *Model) change(machine *interp.Machine, c *Change, inputs []graph.Real) []graph.Real {
	x, settings := inputs[:len(inputs)-c.Settings], slices.Clone(inputs[len(inputs)-c.Settings:])
	machine.Start(m.data, interp.Mode{Gradient: true})
	m.setParameters(machine, x, false)
	for i, setting := range settings {
		settings[i] = machine.Builder().Detach(setting)
	}
	return c.Compute(machine.Library(), x, m.naturalPoint(machine), settings)
}

// Change compiles a change, for [Runner.Evaluate]. It returns nil if that cannot be done.
func (m *Model) Change(poll func() error, c *Change) (*Program, error) {
	p := &Program{model: m, inputs: m.coordinates(false) + c.Settings}
	var err error
	p.single, err = p.compile(poll, func(machine *interp.Machine, x []graph.Real) []graph.Real { return p.model.change(machine, c, x) })
	if !p.Compiled() {
		return nil, err
	}
	return p, err
}
