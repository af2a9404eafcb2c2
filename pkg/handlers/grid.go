package handlers

import (
	"cmp"
	"context"
	"strings"

	"github.com/chainmill/chainmill/pkg/engine/inspect"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/sampling"
	"github.com/chainmill/chainmill/pkg/plot"
)

func (s *service) evaluateGrid(c *call) error {
	var request struct {
		inspect.GridRequest
		labelOrder
		Path *struct {
			chainOf
			Draws int `json:"draws"`
		} `json:"path"`
	}
	size, binding, err := s.decodeModel(c, &request, bulk{},
		modelFields{spec: &request.Model, data: &request.Data, values: &request.Values, levels: &request.Levels})
	if err != nil {
		return err
	}
	format := c.query["format"]
	if request.Path != nil && format == "json" {
		return fault.At("/path", "path is drawn over a picture; add format=svg or format=png to the query")
	}
	grid, err := compute(s, c, float64(size)+8*float64(min(request.Size(), inspect.MaxGridPoints)), func(ctx context.Context, workers *jobs.Workers) (*inspect.Grid, error) {
		return inspect.EvaluateGrid(ctx, request.GridRequest, sampling.Scheduler(workers))
	})
	if err != nil {
		return err
	}
	if format == "json" {
		return s.answer(c, float64(2*bytesPerFigure*len(grid.LogDensity)), func(model.Poll) (any, error) {
			return struct {
				inspect.GridReply
				tableNotes
			}{grid.Reply(), notesOf(binding)}, nil
		})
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
		if path, err = stored.First(cmp.Or(request.Path.Draws, 500)); err != nil {
			return err
		}
	}
	figure, err := analyse(s, c, float64(24*len(grid.LogDensity)), func(model.Poll) (plot.Figure, error) { return plot.Landscape(grid, path), nil })
	if err != nil {
		return err
	}
	for _, warning := range notesOf(binding).Warnings {
		figure.Note = strings.TrimSpace(figure.Note + " " + warning.Message)
	}
	return s.replyFigure(c, figure, format)
}
