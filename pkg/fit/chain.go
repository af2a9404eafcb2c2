package fit

import (
	"cmp"

	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/fault"
)

// Chain is some variables of one chain, as a series.
type Chain struct{ view *View }

// SelectChain chooses a chain, from 1, of one kind of draws. It takes the only variable if none is named.
func SelectChain(recorded map[run.Kind]run.Draws, kind run.Kind, chain int, variables []string) (Chain, error) {
	kind, chain = cmp.Or(kind, run.KindDraws), max(chain, 1)
	draws := recorded[kind]
	switch {
	case draws == nil:
		return Chain{}, fault.New(fault.WrongState, "the job recorded no %s", kind)
	case chain > draws.Chains():
		return Chain{}, fault.At("", "there is no chain %d; the job's chains are numbered from 1 to %d",
			chain, draws.Chains())
	case len(variables) == 0 && len(draws.Variables()) > 1:
		return Chain{}, fault.At("/variables", `the job has %d variables; choose, as in "variables": [%q]`,
			len(draws.Variables()), draws.Variables()[0])
	}
	chosen, err := Select(recorded, Filter{Kind: kind, Variables: variables, Chains: []int{chain}})
	if err != nil {
		return Chain{}, err
	}
	return Chain{chosen.View()}, nil
}

// Size is the number of values in all.
func (c Chain) Size() int { return c.view.Len(0) * len(c.view.Variables()) }

// First returns up to n draws of each variable.
func (c Chain) First(n int) ([][]float64, error) {
	columns := make([][]float64, len(c.view.Variables()))
	for variable := range columns {
		columns[variable] = make([]float64, min(n, c.view.Len(0)))
		if err := c.view.Read(columns[variable], variable, 0, 0); err != nil {
			return nil, err
		}
	}
	return columns, nil
}
