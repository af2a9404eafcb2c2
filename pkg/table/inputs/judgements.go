package inputs

import (
	"cmp"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/cognition"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/fit"
	"github.com/chainmill/chainmill/pkg/table"
)

// Participants is a table with a row for each participant.
type Participants struct {
	ID      cognition.Labels `json:"id,omitzero"`
	Ignored []string         `json:"ignored_columns,omitempty"`

	Columns cognition.Table `json:"-"`
	Rows    int             `json:"-"`
}

// Participants reads the named columns, and an optional id.
func (in *Sheet) Participants(poll model.Poll, names []string, gaps table.Gaps) (p *Participants, err error) {
	p = &Participants{Columns: cognition.Table{}, Rows: 1}
	if err = cmp.Or(in.parse(poll), in.field("id", &p.ID)); err == nil && in.has("id") {
		p.ID, err = in.labels("id")
	}
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		var column cognition.Numbers
		if err := in.field(name, &column); err != nil {
			return nil, err
		}
		if in.has(name) {
			read, err := in.numbers(gaps, name)
			if err != nil {
				return nil, err
			}
			column = cognition.Each(read[0]...)
		}
		if !column.IsZero() {
			p.Columns[name], p.Rows = column, max(p.Rows, len(column.Values))
		}
	}
	if in.table != nil && !slices.ContainsFunc(names, in.has) {
		return nil, table.Errorf("the file has none of the inputs, such as %s; %s", names[0], in.table.DescribeHeader())
	}
	if !p.ID.IsZero() && len(p.ID.Index) != p.Rows {
		return nil, fault.At("/id", "id has %d entries, but the table has %d rows", len(p.ID.Index), p.Rows)
	}
	p.Ignored = in.unread(anyColumn)
	return p, nil
}

// MeanVarianceColumns choose from a file.
type MeanVarianceColumns struct {
	IDColumn string   `json:"id_column"`
	Columns  []string `json:"columns"`
}

// Repetitions reads ids and their repeated estimates, and fills in the columns of a file that held those.
func (in *Sheet) Repetitions(poll model.Poll, settings *MeanVarianceColumns) (
	ids cognition.Labels, estimates cognition.Rows, err error) {
	switch {
	case in.File == nil && (settings.IDColumn != "" || settings.Columns != nil):
		err = fault.New(fault.Invalid, "id_column and columns choose from a CSV file, and none was sent")
	case in.File == nil:
		err = cmp.Or(in.field("id", &ids), in.field("estimates", &estimates))
		return ids, estimates, err
	case in.Fields["id"] != nil || in.Fields["estimates"] != nil:
		err = fault.New(fault.Invalid, "id and estimates come from the CSV file; leave them out of the request")
	default:
		if err = in.parse(poll); err == nil {
			ids, err = in.labels(cmp.Or(settings.IDColumn, "id"))
		}
	}
	if err != nil {
		return ids, estimates, err
	}
	if settings.Columns == nil {
		settings.Columns = in.unread(numeric)
	}
	if len(settings.Columns) < 2 {
		return ids, estimates, table.Errorf("a variance needs at least two columns of repeated estimates; %s",
			in.table.DescribeHeader())
	}
	columns, err := in.numbers(table.NoGaps, fit.Distinct(settings.Columns)...)
	for i, column := range columns {
		if row := slices.IndexFunc(column, func(x float64) bool { return x < 0 || x > 1 }); row >= 0 {
			bad, _ := in.column(fit.Distinct(settings.Columns)[i])
			return ids, estimates, bad.Errorf(row,
				`is not a probability; if this column holds no estimates, list those that do as "columns"`)
		}
	}
	return ids, cognition.RowsOf(columns), err
}
