package handlers

import (
	"math"

	"github.com/chainmill/chainmill/pkg/engine/cognition"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/plot"
)

type sequenceRequest struct {
	cognition.SequenceOptions
	chainOf
	Variables []string `json:"variables"`
}

func (s *service) describeSequence(c *call) error {
	var request sequenceRequest
	in, memory, err := s.readSheet(c, &request, "values")
	if err != nil {
		return err
	}
	hasValues, hasFile, hasJob := in.Fields["values"] != nil, in.File != nil, request.Job != ""
	var length int
	var load func() (cognition.Rows, error)
	switch {
	case hasJob && !hasValues && !hasFile:
		stored, err := s.openChain(c, request.chainOf, request.Variables)
		if err != nil {
			return err
		}
		defer stored.Close()
		length = stored.Size()
		load = func() (cognition.Rows, error) {
			columns, err := stored.First(math.MaxInt)
			return cognition.RowsOf(columns), err
		}
	case hasJob || hasValues == hasFile:
		return fault.At("/values", "give one of values, a CSV file, and job, the id of one whose chain is the series")
	case request.chainOf != chainOf{} || hasValues && request.Variables != nil:
		return fault.New(fault.Invalid, "chain and kind choose from a job, and variables from a job or a file; leave them out")
	default:
		points, err := analyse(s, c, memory, func(poll model.Poll) (cognition.Rows, error) { return in.Series(poll, request.Variables) })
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
