package handlers

import (
	"encoding/json"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/data"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/table"
	"github.com/chainmill/chainmill/pkg/table/bind"
)

// modelFields are where a request keeps its model and what goes with it.
type modelFields struct {
	spec    *model.Spec
	data    *json.RawMessage
	values  **data.Set
	levels  *map[string][]string
	derived *map[string]string // may be nil
}

// labelOrder is the field of a request that only the making of its data reads.
type labelOrder struct {
	Levels map[string][]string `json:"levels"`
}

// tableNotes is what a reply says of data that came as a table.
type tableNotes struct {
	model.FromTable
	Warnings []fault.Warning `json:"warnings,omitempty"`
}

func notesOf(binding *bind.Binding) tableNotes {
	if binding == nil {
		return tableNotes{}
	}
	return tableNotes{binding.FromTable, binding.Warnings}
}

// decodeModel is decode for a request whose data may come as a table, or hold labels. In that case it sets
// the request's values, and says how they were made. Otherwise the binding is nil.
func (s *service) decodeModel(c *call, into any, raw bulk, fields modelFields) (int64, *bind.Binding, error) {
	raw["data"] = fields.data
	size, file, err := s.decodeTable(c, into, raw)
	if err != nil {
		return 0, nil, err
	}
	in := bind.Input{Levels: *fields.levels, Missing: bind.Missing(c.query["missing"])}
	in.Partial = raw["abs"] != nil && len(*raw["abs"]) > 0
	if file == nil && in.Missing != "" {
		return 0, nil, fault.New(fault.Invalid, "missing is about the cells of a file, and none was sent")
	}
	in.Given, err = model.ParseData(*fields.data)
	if err != nil {
		return 0, nil, err
	}
	memory := float64(size) + table.Memory(file)
	if len(in.Levels) > 0 || slices.ContainsFunc(in.Given.Names(), in.Given.HasText) {
		memory += 3 * table.Memory(*fields.data) // the lists are cells, then a table, then labels
	} else if file == nil {
		return size, nil, nil
	}
	var derived map[string]string
	if fields.derived != nil {
		derived = *fields.derived
	}
	binding, err := analyseModel(s, c, memory, func(poll model.Poll, limits model.Limits) (bind.Binding, error) {
		program, err := model.Parse(poll, *fields.spec, derived, limits)
		if err == nil && file != nil {
			in.Table, err = table.ParseSheet(poll, file, c.query["sheet"])
		}
		if err != nil {
			return bind.Binding{}, err
		}
		binding, err := bind.Data(poll, program, in, limits)
		if sweep := raw["sweep"]; err == nil && sweep != nil && len(binding.Labels) > 0 {
			err = bind.CheckSweep(poll, *sweep, *fields.spec, in, limits)
		}
		return binding, err
	})
	if err != nil {
		return 0, nil, err
	}
	*fields.values = in.Given.With(binding.Made...)
	return size + int64(data.New(binding.Made...).Bytes()), &binding, nil
}
