package inputs

import (
	"github.com/chainmill/chainmill/pkg/engine/cognition"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/fit"
	"github.com/chainmill/chainmill/pkg/table"
)

// Series reads the values, or the named columns of a file, or its only column of numbers.
func (in *Sheet) Series(poll model.Poll, names []string) (points cognition.Rows, err error) {
	if in.File == nil {
		err = in.field("values", &points)
		return points, err
	}
	if err := in.parse(poll); err != nil {
		return points, err
	}
	if names == nil {
		if names = in.unread(numeric); len(names) != 1 {
			return points, table.Errorf(`the file has %d columns of numbers; `+
				`choose the series with "variables" in the request; %s`, len(names), in.table.DescribeHeader())
		}
	}
	columns, err := in.numbers(table.NoGaps, fit.Distinct(names)...)
	return cognition.RowsOf(columns), err
}
