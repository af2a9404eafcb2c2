package handlers

import (
	"math"

	"github.com/chainmill/chainmill/pkg/engine/cognition"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/plot"
	"github.com/chainmill/chainmill/pkg/table"
)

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
		points, err := analyse(s, c, in.bytes, func(poll model.Poll) (cognition.Rows, error) { return in.series(poll, request.Variables) })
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
func (in *sheet) series(poll model.Poll, names []string) (points cognition.Rows, err error) {
	if in.csv == nil {
		err = in.field("values", &points)
		return points, err
	}
	if err := in.parse(poll); err != nil {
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
