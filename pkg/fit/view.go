package fit

import "github.com/chainmill/chainmill/pkg/engine/run"

// View is draws made of some chains of other draws' variables, which all have the same lengths.
type View struct {
	names   []string
	sources []source
	chains  []int
}

type source struct {
	draws    run.Draws
	variable int
}

// NewView returns a view of some chains, from 0. It needs at least one variable to be added.
func NewView(chains []int) *View { return &View{chains: chains} }

// Add appends a variable under a name.
func (v *View) Add(name string, draws run.Draws, variable int) {
	v.names, v.sources = append(v.names, name), append(v.sources, source{draws, variable})
}

func (v *View) Variables() []string { return v.names }
func (v *View) Chains() int         { return len(v.chains) }
func (v *View) Len(chain int) int   { return v.sources[0].draws.Len(v.chains[chain]) }

func (v *View) Read(dst []float64, variable, chain, from int) error {
	return v.sources[variable].draws.Read(dst, v.sources[variable].variable, v.chains[chain], from)
}
