package handlers

import (
	"encoding/json"

	"github.com/chainmill/chainmill/internal/decode"
	"github.com/chainmill/chainmill/pkg/engine/cognition"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/table"
)

// sheet is the input of an analysis: bulk fields, a CSV file, or both.
type sheet struct {
	fields bulk
	csv    []byte
	sheet  string          // of a workbook
	table  *table.Table    // nil until parsed, and without a file
	read   map[string]bool // the names of the file's columns that were read
	bytes  float64         // the memory of reading it
}

func (s *service) readSheet(c *call, settings any, names ...string) (*sheet, error) {
	in := &sheet{fields: bulk{}, read: map[string]bool{}, sheet: c.query["sheet"]}
	for _, name := range names {
		in.fields[name] = new(json.RawMessage)
	}
	size, csv, err := s.decodeTable(c, settings, in.fields)
	in.csv, in.bytes = csv, bytesPerJSONByte*float64(size)+table.Memory(csv)
	return in, err
}

func (in *sheet) parse(poll model.Poll) (err error) {
	if in.csv != nil {
		in.table, err = table.ParseSheet(poll, in.csv, in.sheet)
	}
	return err
}

// field decodes a bulk field, if it was given.
func (in *sheet) field(name string, into any) error {
	text := *in.fields[name]
	switch {
	case text == nil:
		return nil
	case in.has(name):
		return jobs.Faultf(jobs.Invalid, "%s is given both as a column and in the request; keep one",
			name).At("/" + name)
	}
	return decode.Value(text, "/"+name, into)
}

func (in *sheet) has(name string) bool { return in.table != nil && in.table.Has(name) }

func (in *sheet) column(name string) (table.Column, error) {
	column, err := in.table.Column(name)
	in.read[column.Name] = true
	return column, err
}

// labels reads a column of the file as text.
func (in *sheet) labels(name string) (labels cognition.Labels, err error) {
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
func (in *sheet) numbers(gaps table.Gaps, names ...string) ([][]float64, error) {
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
func (in *sheet) unread(wanted func(table.Column) bool) (names []string) {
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
