package handlers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/http"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/cognition"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/sampling"
)

// chainOf names one chain of one of the caller's jobs.
type chainOf struct {
	Job   string      `json:"job"`
	Chain int         `json:"chain"` // from 1
	Kind  engine.Kind `json:"kind"`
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
	job, err := s.Jobs.Get(c.ctx, c.owner, of.Job, 0)
	if err == nil {
		err = requireResult(job)
	}
	if err != nil {
		return nil, err
	}
	tables, err := sampling.OpenTables(c.ctx, s.Store, job.Chunks)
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

func (s *service) describeSequence(c *call) error {
	var request struct {
		cognition.SequenceOptions
		chainOf
		Variables []string `json:"variables"`
	}
	var values json.RawMessage
	if _, err := s.decode(c, &request, bulk{"values": &values}); err != nil {
		return err
	}
	var points cognition.Rows
	var size float64
	load := func() error { return nil }
	switch {
	case (values == nil) == (request.Job == ""):
		return jobs.Faultf(jobs.Invalid, "give either values, a list of numbers, or job, the id of one whose chain is the series").At("/values")
	case values == nil:
		stored, err := s.openChain(c, request.chainOf, request.Variables)
		if err != nil {
			return err
		}
		defer stored.Close()
		size = float64(stored.draws.Len(stored.chain)) * float64(cognition.SequenceBytesPerValue+16*len(stored.variables))
		load = func() error {
			columns, err := stored.read(math.MaxInt)
			points = cognition.RowsOf(columns)
			return err
		}
	case request.chainOf != chainOf{} || request.Variables != nil:
		return jobs.Faultf(jobs.Invalid, "chain, kind and variables choose from a job, and do not apply to values").At("/values")
	default:
		if err := decodeBulk(values, "values", &points); err != nil {
			return err
		}
		size = float64(points.Len()*cognition.SequenceBytesPerValue + len(values))
	}
	statistics, err := analyse(s, c, size, func(poll model.Poll) (*cognition.SequenceStatistics, error) {
		if err := load(); err != nil {
			return nil, err
		}
		return cognition.Sequence(poll, points, request.SequenceOptions)
	})
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, statistics)
}

func (s *service) evaluateGrid(c *call) error {
	var request struct {
		engine.GridRequest
	}
	size, err := s.decode(c, &request, bulk{"data": &request.Data})
	if err != nil {
		return err
	}
	return compute(s, c, size+int64(min(request.Size(), engine.MaxGridPoints))*engine.GridBytesPerPoint, func(ctx context.Context, workers *jobs.Workers) (*engine.Grid, error) {
		return engine.EvaluateGrid(ctx, request.GridRequest, sampling.Scheduler(workers))
	})
}
