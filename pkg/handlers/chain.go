package handlers

import (
	"cmp"
	"errors"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/sampling"
)

// chainOf names one chain of one of the caller's jobs.
type chainOf struct {
	Job   string   `json:"job"`
	Chain int      `json:"chain"` // from 1
	Kind  run.Kind `json:"kind"`
}

// storedChain is some variables of a chain, open for reading.
type storedChain struct {
	*sampling.Tables
	draws     engine.Draws
	variables []int
	chain     int
}

// openChain takes the only variable if none is named.
func (s *service) openChain(c *call, of chainOf, variables []string) (_ *storedChain, err error) {
	_, tables, err := s.openTables(c, of.Job)
	if err != nil {
		return nil, err
	}
	kind := cmp.Or(of.Kind, engine.KindDraws)
	stored := &storedChain{Tables: tables, draws: tables.Draws[kind], variables: []int{0}, chain: max(of.Chain, 1) - 1}
	switch {
	case stored.draws == nil:
		err = jobs.Faultf(jobs.WrongState, "the job recorded no %s", kind)
	case stored.chain >= stored.draws.Chains():
		err = jobs.Faultf(jobs.Invalid, "there is no chain %d; the job's chains are numbered from 1 to %d", of.Chain, stored.draws.Chains())
	case variables != nil:
		stored.variables, err = chooseVariables(stored.draws.Variables(), variables)
	case len(stored.draws.Variables()) > 1:
		err = jobs.Faultf(jobs.Invalid, `the job has %d variables; choose, as in "variables": [%q]`, len(stored.draws.Variables()), stored.draws.Variables()[0]).At("/variables")
	}
	if err != nil {
		return nil, errors.Join(err, tables.Close())
	}
	return stored, nil
}

// read returns the first draws of each variable.
func (s *storedChain) read(n int) ([][]float64, error) {
	columns := make([][]float64, len(s.variables))
	for i, variable := range s.variables {
		columns[i] = make([]float64, min(n, s.draws.Len(s.chain)))
		if err := s.draws.Read(columns[i], variable, s.chain, 0); err != nil {
			return nil, err
		}
	}
	return columns, nil
}
