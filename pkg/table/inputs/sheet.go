// Package inputs reads what the analyses of package cognition take, from JSON fields, a file, or both.
package inputs

import (
	"encoding/json"

	"github.com/chainmill/chainmill/internal/decode"
	"github.com/chainmill/chainmill/pkg/engine/cognition"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/table"
)

// Sheet is the input of one analysis. It is read once.
type Sheet struct {
	Fields map[string]json.RawMessage
	// File, unless nil, is a CSV file, or a workbook with that Worksheet.
	File      []byte
	Worksheet string

	table *table.Table    // nil until parsed, and without a file
	read  map[string]bool // the names of the file's columns that were read
}

func (in *Sheet) parse(poll model.Poll) (err error) {
	in.read = map[string]bool{}
	if in.File != nil {
		in.table, err = table.ParseSheet(poll, in.File, in.Worksheet)
	}
	return err
}

// field decodes a field, if it was given.
func (in *Sheet) field(name string, into any) error {
	text := in.Fields[name]
	switch {
	case text == nil:
		return nil
	case in.has(name):
		return fault.At("/"+name, "%s is given both as a column and in the request; keep one",
			name)
	}
	return decode.Value(text, "/"+name, into)
}

func (in *Sheet) has(name string) bool { return in.table != nil && in.table.Has(name) }

func (in *Sheet) column(name string) (table.Column, error) {
	column, err := in.table.Column(name)
	in.read[column.Name] = true
	return column, err
}

// labels reads a column of the file as text.
func (in *Sheet) labels(name string) (labels cognition.Labels, err error) {
	column, err := in.column(name)
	if err != nil {
		return labels, err
	}
	texts, err := column.Text()
	for _, text := range texts {
		labels.Add(text)
	}
	return labels, err
}

// numbers reads columns of the file.
func (in *Sheet) numbers(gaps table.Gaps, names ...string) ([][]float64, error) {
	columns := make([][]float64, len(names))
	for i, name := range names {
		column, err := in.column(name)
		if err == nil {
			columns[i], err = column.Numbers(gaps)
		}
		if err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// unread lists the columns of the file that have not been read, and that pass a test.
func (in *Sheet) unread(wanted func(table.Column) bool) (names []string) {
	if in.table == nil {
		return nil
	}
	for _, column := range in.table.Columns() {
		if !in.read[column.Name] && wanted(column) {
			names = append(names, column.Name)
		}
	}
	return names
}

func anyColumn(table.Column) bool      { return true }
func numeric(column table.Column) bool { return !column.IsWords() }
