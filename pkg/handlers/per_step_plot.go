package handlers

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chainmill/chainmill/pkg/engine/study/perstep"
	"github.com/chainmill/chainmill/pkg/engine/study/sweep"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/plot"
)

// perStep is the one kind of plot that is made from a result and not from draws.
const perStep = "per_step"

func (s *service) perStepFigure(c *call, job jobs.Job) (figure plot.Figure, err error) {
	if _, given := c.query["chains"]; given {
		return figure, jobs.Faultf(jobs.Invalid, "per_step describes all chains together; leave out chains")
	}
	result, err := s.result(c, job)
	if err != nil {
		return figure, err
	}
	cells := newTidy(result).cells
	variables, note := stepVariables(cells), ""
	if _, named := c.query["variables"]; named && len(variables) > 0 {
		chosen, err := chooseVariables(variables, c.query.list("variables"))
		if err != nil {
			return figure, err
		}
		all := variables
		variables = nil
		for _, i := range chosen {
			variables = append(variables, all[i])
		}
	}
	if len(variables) > plot.MostStepPanels {
		variables, note = variables[:plot.MostStepPanels], fmt.Sprintf("The first %d of %d variables. ", plot.MostStepPanels, len(variables))
	}
	if figure = plot.PerStep(cells, variables); len(figure.Panels) == 0 {
		return figure, jobs.Faultf(jobs.WrongState, `the job has no steps to plot; they come from a run with "per_step": {}`)
	}
	figure.Note = strings.TrimSpace(note + figure.Note)
	return figure, nil
}

// stepVariables lists those of any cell, with x[2] before x[10].
func stepVariables(cells []sweep.Cell) []string {
	kept := map[string]perstep.Steps{}
	for _, cell := range cells {
		if cell.Result != nil {
			maps.Copy(kept, perstep.Report.Of(cell.Result.Reports))
		}
	}
	return slices.SortedFunc(maps.Keys(kept), func(a, b string) int {
		return cmp.Or(cmp.Compare(wholeOf(a), wholeOf(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
}
