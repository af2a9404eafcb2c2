package handlers

import (
	"encoding/json"

	"github.com/chainmill/chainmill/pkg/engine/data"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/table"
	"github.com/chainmill/chainmill/pkg/table/bind"
)

// modelFields are where a request keeps its model and what goes with it.
type modelFields struct {
	spec    *model.Spec
	data    *json.RawMessage
	derived *map[string]string // may be nil
}

// tableNotes is what a reply says of data that came as a CSV file.
type tableNotes struct {
	model.FromTable
	Warnings []model.Warning `json:"warnings,omitempty"`
}

func notesOf(binding *bind.Binding) tableNotes {
	if binding == nil {
		return tableNotes{}
	}
	return tableNotes{binding.FromTable, binding.Warnings}
}

// decodeModel is decode for a request whose data may come as a CSV file. It adds the file's columns to
// the data, and says how. The binding is nil if there was no such file.
func (s *service) decodeModel(c *call, into any, raw bulk, fields modelFields) (size int64, binding *bind.Binding, err error) {
	raw["data"] = fields.data
	size, csv, err := s.decodeTable(c, into, raw)
	missing := bind.Missing(c.query["missing"])
	if err != nil || csv == nil {
		if err == nil && missing != "" {
			err = jobs.Faultf(jobs.Invalid, "missing is about the cells of a file, and none was sent")
		}
		return size, nil, err
	}
	var derived map[string]string
	if fields.derived != nil {
		derived = *fields.derived
	}
	given, err := data.Parse(*fields.data)
	if err != nil {
		return 0, nil, jobs.Faultf(jobs.Invalid, "the data beside the file cannot be read: %v", err).At("/data")
	}
	*fields.data, err = analyseModel(s, c, float64(size)+table.Memory(csv), func(poll model.Poll, limits model.Limits) ([]byte, error) {
		program, err := model.Parse(poll, *fields.spec, derived, limits)
		if err != nil {
			return nil, err
		}
		t, err := table.Parse(poll, csv)
		if err != nil {
			return nil, err
		}
		how, err := bind.Data(poll, program, bind.Input{Table: t, Given: given, Missing: missing}, limits)
		if err != nil {
			return nil, err
		}
		binding = &how
		return given.With(how.Made...).JSON(poll)
	})
	return int64(len(*fields.data)), binding, err
}
