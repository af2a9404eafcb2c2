package handlers

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/cognition"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/sampling"
	"github.com/chainmill/chainmill/pkg/plot"
	"github.com/chainmill/chainmill/pkg/table"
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

type sequenceRequest struct {
	cognition.SequenceOptions
	chainOf
	Variables []string `json:"variables"`
}

func (s *service) describeSequence(c *call) error {
	var request sequenceRequest
	in, err := s.readSheet(c, &request, "values")
	if err != nil {
		return err
	}
	hasValues, hasFile, hasJob := *in.fields["values"] != nil, in.csv != nil, request.Job != ""
	var length int
	var load func() (cognition.Rows, error)
	switch {
	case hasJob && !hasValues && !hasFile:
		stored, err := s.openChain(c, request.chainOf, request.Variables)
		if err != nil {
			return err
		}
		defer stored.Close()
		length = stored.draws.Len(stored.chain) * len(stored.variables)
		load = func() (cognition.Rows, error) {
			columns, err := stored.read(math.MaxInt)
			return cognition.RowsOf(columns), err
		}
	case hasJob || hasValues == hasFile:
		return jobs.Faultf(jobs.Invalid, "give one of values, a CSV file, and job, the id of one whose chain is the series").At("/values")
	case request.chainOf != chainOf{} || hasValues && request.Variables != nil:
		return jobs.Faultf(jobs.Invalid, "chain and kind choose from a job, and variables from a job or a file; leave them out")
	default:
		points, err := analyse(s, c, in.bytes, func(model.Poll) (cognition.Rows, error) { return in.series(request.Variables) })
		if err != nil {
			return err
		}
		length, load = points.Len(), func() (cognition.Rows, error) { return points, nil }
	}
	describe := func(poll model.Poll) (*cognition.SequenceStatistics, error) {
		points, err := load()
		if err != nil {
			return nil, err
		}
		return cognition.Sequence(poll, points, request.SequenceOptions)
	}
	size, format := float64(length)*cognition.SequenceBytesPerValue, c.query["format"]
	if format == "json" {
		return s.answer(c, size, func(poll model.Poll) (any, error) { return describe(poll) })
	}
	statistics, err := analyse(s, c, size, describe)
	if err != nil {
		return err
	}
	return s.replyFigure(c, plot.Sequence(statistics), format)
}

// series reads the values, or the named columns of a file, or its only column of numbers.
func (in *sheet) series(names []string) (points cognition.Rows, err error) {
	if in.csv == nil {
		err = in.field("values", &points)
		return points, err
	}
	if err := in.parse(); err != nil {
		return points, err
	}
	if names == nil {
		if names = in.unread(numeric); len(names) != 1 {
			return points, table.Errorf(`the file has %d columns of numbers; choose the series with "variables" in the request; %s`, len(names), in.table.DescribeHeader())
		}
	}
	columns, err := in.numbers(table.NoGaps, distinct(names)...)
	return cognition.RowsOf(columns), err
}

func (s *service) evaluateGrid(c *call) error {
	var request struct {
		engine.GridRequest
		Path *struct {
			chainOf
			Draws int `json:"draws"`
		} `json:"path"`
	}
	size, _, err := s.decodeModel(c, &request, bulk{}, modelFields{spec: &request.Model, data: &request.Data})
	if err != nil {
		return err
	}
	format := c.query["format"]
	if request.Path != nil && format == "json" {
		return jobs.Faultf(jobs.Invalid, "path is drawn over a picture; add format=svg or format=png to the query").At("/path")
	}
	var grid *engine.Grid
	if err := s.Jobs.Do(c.ctx, c.owner, size+8*int64(min(request.Size(), engine.MaxGridPoints)), func(ctx context.Context, workers *jobs.Workers) (err error) {
		grid, err = engine.EvaluateGrid(ctx, request.GridRequest, sampling.Scheduler(workers))
		return sampling.AsFault(err)
	}); err != nil {
		return err
	}
	if format == "json" {
		return s.answer(c, float64(2*bytesPerFigure*len(grid.LogDensity)), func(model.Poll) (any, error) { return grid.Reply(), nil })
	}
	var path [][]float64
	if request.Path != nil {
		var variables []string
		for _, axis := range grid.Axes {
			variables = append(variables, axis.Variable)
		}
		stored, err := s.openChain(c, request.Path.chainOf, variables)
		if err != nil {
			return err
		}
		defer stored.Close()
		if path, err = stored.read(cmp.Or(request.Path.Draws, 500)); err != nil {
			return err
		}
	}
	figure, err := analyse(s, c, float64(24*len(grid.LogDensity)), func(model.Poll) (plot.Figure, error) { return plot.Landscape(grid, path), nil })
	if err != nil {
		return err
	}
	return s.replyFigure(c, figure, format)
}
