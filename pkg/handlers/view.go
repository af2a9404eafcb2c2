package handlers

import "github.com/chainmill/chainmill/pkg/engine"

// view is some chains of columns that come from tables of the same lengths.
type view struct {
	names   []string
	sources []source
	chains  []int
}

type source struct {
	draws    engine.Draws
	variable int
}

func (v *view) add(name string, draws engine.Draws, variable int) {
	v.names, v.sources = append(v.names, name), append(v.sources, source{draws, variable})
}

func (v *view) Variables() []string { return v.names }
func (v *view) Chains() int         { return len(v.chains) }
func (v *view) Len(chain int) int   { return v.sources[0].draws.Len(v.chains[chain]) }

func (v *view) Read(dst []float64, variable, chain, from int) error {
	return v.sources[variable].draws.Read(dst, v.sources[variable].variable, v.chains[chain], from)
}

// view returns the chosen variables and chains, not thinned.
func (s selection) view() *view {
	v := &view{chains: s.chains}
	for _, variable := range s.variables {
		v.add(s.draws.Variables()[variable], s.draws, variable)
	}
	return v
}

// mapped is draws whose every value has been through a function.
type mapped struct {
	engine.Draws
	through func(chain int, value float64) float64
}

func (m mapped) Read(dst []float64, variable, chain, from int) error {
	err := m.Draws.Read(dst, variable, chain, from)
	for i, value := range dst {
		dst[i] = m.through(chain, value)
	}
	return err
}
