package fit

import (
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/study/sweep"
)

// Cells returns the cells of a sweep, and any other result as one cell.
func Cells(result *run.Result) []sweep.Cell {
	if cells := sweep.Report.Of(result.Reports); cells != nil {
		return cells
	}
	return []sweep.Cell{{Result: result}}
}
