package handlers

import (
	"encoding/json"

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
	_, dropMissing := c.query["missing"]
	if err != nil || csv == nil {
		if err == nil && dropMissing {
			err = jobs.Faultf(jobs.Invalid, "missing=drop leaves out rows of a CSV file, and none was sent")
		}
		return size, nil, err
	}
	var derived map[string]string
	if fields.derived != nil {
		derived = *fields.derived
	}
	columns, err := analyseModel(s, c, float64(size)+table.Memory(csv), func(poll model.Poll, limits model.Limits) ([]byte, error) {
		needs, err := model.Needs(poll, *fields.spec, derived, limits)
		if err != nil {
			return nil, err
		}
		t, err := table.Parse(poll, csv)
		if err != nil {
			return nil, err
		}
		columns, how, err := bind.Data(poll, t, needs, *fields.data, dropMissing)
		binding = &how
		return columns, err
	})
	if err != nil {
		return 0, nil, err
	}
	*fields.data = joinObjects(*fields.data, columns)
	return size + int64(len(columns)), binding, nil
}
