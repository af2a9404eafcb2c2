package handlers

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/chainmill/chainmill/pkg/engine/inspect"
	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/sampling"
)

// statedModel is a model with its data.
type statedModel struct {
	inspect.CheckRequest
	labelOrder
}

func (m *statedModel) fields() modelFields {
	return modelFields{spec: &m.Model, data: &m.Data, values: &m.Values, levels: &m.Levels}
}

func (s *service) checkModel(c *call) error {
	var request statedModel
	size, binding, err := s.decodeModel(c, &request, bulk{}, request.fields())
	if err != nil {
		return err
	}
	checked, err := compute(s, c, float64(size), func(ctx context.Context, workers *jobs.Workers) (*inspect.Checked, error) {
		return inspect.Check(ctx, request.CheckRequest, sampling.Scheduler(workers))
	})
	if err != nil {
		return err
	}
	if binding != nil {
		checked.FromTable, checked.Warnings = binding.FromTable, append(checked.Warnings, binding.Warnings...)
	}
	return c.reply(http.StatusOK, checked)
}

func (s *service) evaluateModel(c *call) error {
	var stated statedModel
	var points, unconstrained json.RawMessage
	size, binding, err := s.decodeModel(c, &stated, bulk{"points": &points, "unconstrained": &unconstrained},
		stated.fields())
	if err != nil {
		return err
	}
	request := inspect.EvaluateRequest{Model: stated.Model, Data: stated.Data, Values: stated.Values}
	// The shortest point, "[]," or "0,", becomes a slice.
	if err := c.lease.Grow(16 * int64(len(points)+len(unconstrained))); err != nil {
		return err
	}
	if points != nil {
		if err := json.Unmarshal(points, &request.Points); err != nil {
			return err
		}
	}
	// Decoding would read a null as zero.
	if unconstrained != nil && (json.Unmarshal(unconstrained, &request.Unconstrained) != nil || bytes.Contains(unconstrained, []byte("null"))) {
		return fault.At("/unconstrained", "unconstrained must be a list of points, each a list of finite numbers, such as [[0.5, -1]]")
	}
	evaluation, err := compute(s, c, float64(size), func(ctx context.Context, workers *jobs.Workers) (*inspect.Evaluation, error) {
		return inspect.Evaluate(ctx, request, sampling.Scheduler(workers))
	})
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, struct {
		*inspect.Evaluation
		tableNotes
	}{evaluation, notesOf(binding)})
}
