// Package bind makes a model's data from a table: columns by name, sizes from the declarations, and
// indices from labels.
package bind

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/chainmill/chainmill/pkg/engine/data"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/table"
)

// Binding says how a table became data.
type Binding struct {
	model.FromTable
	Warnings []model.Warning `json:"warnings,omitempty"`
	// Dropped are the rows that were left out, as a spreadsheet numbers them.
	Dropped []int `json:"dropped,omitempty"`
	// IndexedBy has, for a variable that labels index, as in mu[group], the key of those in Labels.
	IndexedBy map[string]string `json:"indexed_by,omitempty"`
}

// variable is a datum that comes from columns.
type variable struct {
	model.Need
	columns []table.Column
	numbers [][]float64 // by column
	labels  []string    // by row, if it is text
}

type binder struct {
	Binding
	table *table.Table
	needs []model.Need
	given *data.Set
	// drop leaves out the rows in which a column that is used has a missing cell.
	drop      bool
	variables []*variable
}

// Data returns the JSON of all that a model needs and given, a JSON object or empty, does not hold. Its
// errors are a poll's or a [*table.Error].
func Data(poll model.Poll, t *table.Table, needs []model.Need, given []byte, dropMissing bool) ([]byte, Binding, error) {
	set, err := data.Parse(given)
	if err != nil {
		return nil, Binding{}, table.Errorf("the data beside the file cannot be read: %v", err)
	}
	b := &binder{table: t, needs: needs, given: set, drop: dropMissing,
		Binding: Binding{FromTable: model.FromTable{Labels: map[string][]string{}, Sizes: map[string]int{}}}}
	if err := b.bind(poll); err != nil {
		if _, missing := errors.AsType[table.MissingError](err); missing {
			err = table.Errorf("%v, or add missing=drop to the query", err)
		}
		return nil, Binding{}, err
	}
	text, err := b.write(poll)
	return text, b.Binding, err
}

func (b *binder) bind(poll model.Poll) error {
	if err := b.findColumns(poll); err != nil {
		return err
	}
	if b.drop {
		if err := b.dropMissing(poll); err != nil {
			return err
		}
	}
	for _, v := range b.variables {
		if err := v.read(); err != nil {
			return err
		}
	}
	b.indexLabels()
	b.noteIndexed()
	if err := b.inferSizes(); err != nil {
		return err
	}
	// A size is lacking because its column is, so the columns are named first.
	for _, need := range slices.SortedStableFunc(slices.Values(b.needs), func(a, b model.Need) int { return len(b.Sizes) - len(a.Sizes) }) {
		if _, inferred := b.Sizes[need.Name]; !inferred && !b.given.Has(need.Name) && !b.has(need.Name) {
			return b.lacking(need)
		}
	}
	return nil
}

func (b *binder) has(name string) bool {
	return slices.ContainsFunc(b.variables, func(v *variable) bool { return v.Name == name })
}

func (b *binder) need(name string) (model.Need, bool) {
	if i := slices.IndexFunc(b.needs, func(n model.Need) bool { return n.Name == name }); i >= 0 {
		return b.needs[i], true
	}
	return model.Need{}, false
}

func (b *binder) lacking(need model.Need) error {
	columns := fmt.Sprintf("column %q", need.Name)
	switch {
	case len(need.Sizes) > 2:
		return table.Errorf("%s has %d dimensions, which a table cannot hold; give it in the request's data", need.Name, len(need.Sizes))
	case len(need.Sizes) == 2:
		columns = fmt.Sprintf("columns %s1, %[1]s2 and so on", need.Name)
	}
	return table.Errorf("the model needs %s, but the file has no %s; %s. Rename a column, or give %[1]s in the request's data", need.Name, columns, b.table.DescribeHeader())
}

func (b *binder) findColumns(poll model.Poll) error {
	b.variables = nil
	for _, need := range b.needs {
		if err := poll(); err != nil {
			return err
		}
		v := &variable{Need: need}
		// A scalar is not looked for in another letter case, since N is seldom the column n.
		scalar := len(need.Sizes) == 0 && !need.Inferred
		exact := slices.ContainsFunc(b.table.Matching(need.Name), func(c table.Column) bool { return c.Name == need.Name })
		switch {
		case b.given.Has(need.Name) && exact:
			return table.Errorf("%s is given both as a column and in the request's data; keep one", need.Name)
		case b.given.Has(need.Name), len(need.Sizes) > 2, scalar && need.IsSize && !exact:
		case len(need.Sizes) == 2:
			var err error
			if v.columns, err = numberedColumns(b.table, need.Name); err != nil {
				return err
			}
		case b.table.Has(need.Name):
			column, err := b.table.Column(need.Name)
			if err != nil {
				return err
			}
			if _, taken := b.need(column.Name); exact || !taken {
				v.columns = []table.Column{column}
			}
		}
		if v.columns != nil {
			b.variables = append(b.variables, v)
		}
	}
	if len(b.variables) == 0 && !slices.ContainsFunc(b.needs, func(n model.Need) bool { return !b.given.Has(n.Name) }) {
		return table.Errorf("the model uses no column of the file; %s", b.table.DescribeHeader())
	}
	return nil
}

// numberedColumns finds the columns of a matrix, which may be spelled X1, X_1, X.1 or X[1].
func numberedColumns(t *table.Table, name string) ([]table.Column, error) {
	byNumber, key := map[int]table.Column{}, table.Key(name)
	for _, column := range t.Columns() {
		suffix, ok := strings.CutPrefix(table.Key(column.Name), key)
		if number, err := strconv.Atoi(strings.Trim(suffix, ".[]")); ok && err == nil {
			if other, twice := byNumber[number]; twice {
				return nil, table.Errorf("the columns %.100q and %.100q both stand for column %d of %s; rename one", other.Name, column.Name, number, name)
			}
			byNumber[number] = column
		}
	}
	var columns []table.Column
	for number := 1; number <= len(byNumber); number++ {
		column, ok := byNumber[number]
		if !ok {
			return nil, table.Errorf("the file has %d columns of %s, but no %[2]s%d; number them from 1, with no gaps", len(byNumber), name, number)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func (b *binder) dropMissing(poll model.Poll) error {
	const mostListed = 10
	var used []table.Column
	for _, v := range b.variables {
		used = append(used, v.columns...)
	}
	complete, dropped, err := b.table.Complete(used)
	if err != nil || len(dropped) == 0 {
		return err
	}
	rows := strings.ReplaceAll(strings.Trim(fmt.Sprint(dropped[:min(len(dropped), mostListed)]), "[]"), " ", ", ")
	if len(dropped) > mostListed {
		rows += " and more"
	}
	b.Warnings = append(b.Warnings, model.Warning{Code: "dropped_rows", Message: fmt.Sprintf(
		"Rows with a missing cell were left out, %d of %d. Their numbers: %s.", len(dropped), b.table.Rows(), rows)})
	b.table, b.Dropped = complete, dropped
	return b.findColumns(poll)
}

func (v *variable) read() (err error) {
	for _, column := range v.columns {
		numbers, err := column.Numbers(table.NoGaps)
		if _, unread := errors.AsType[*table.Error](err); unread && v.Integer && (v.Inferred || len(v.Sizes) == 1) && column.IsText() {
			if v.FromZero {
				return column.Errorf(0, "is a label, and labels become 1, 2 and so on, but %s is declared from 0; recode the column as numbers, or as TRUE and FALSE", v.Name)
			}
			if v.Ordered {
				return column.Errorf(0, "is a label, but %s is an ordered outcome, and the order of labels is not known; recode the column as 1, 2 and so on", v.Name)
			}
			if v.Numeric {
				return column.Errorf(0, "is a label, but the model uses %s as a number, and the numbers of labels are not known; recode the column as numbers, or use it only as an index, as in b[%[1]s]", v.Name)
			}
			v.labels, err = column.Text()
			return err
		} else if err != nil {
			return err
		}
		for i, x := range numbers {
			if v.Integer && (x != math.Trunc(x) || math.Abs(x) > math.MaxInt32) {
				return column.Errorf(i, "is not a whole number within 32 bits, which %s must be", v.Name)
			} else if v.isScalar() && x != numbers[0] {
				return column.Errorf(i, "differs from the rows above, but %s is declared as one number", v.Name)
			}
		}
		v.numbers = append(v.numbers, numbers)
	}
	return nil
}

func (v *variable) isScalar() bool { return len(v.Sizes) == 0 && !v.Inferred }

func (b *binder) write(poll model.Poll) ([]byte, error) {
	text := []byte("{")
	for _, need := range b.needs {
		if size, ok := b.Sizes[need.Name]; ok {
			text = fmt.Appendf(text, "%q:%d,", need.Name, size)
		}
	}
	for _, v := range b.variables {
		text = fmt.Appendf(text, "%q:", v.Name)
		if v.isScalar() {
			text = append(appendNumber(text, v.numbers[0][0]), ',')
			continue
		}
		opening, closing := "", ","
		if len(v.Sizes) == 2 {
			opening, closing = "[", "],"
		}
		const usualWidth = 10
		text = append(slices.Grow(text, usualWidth*b.table.Rows()*len(v.numbers)), '[')
		for row := range b.table.Rows() {
			if row%(1<<12) == 0 {
				if err := poll(); err != nil {
					return nil, err
				}
			}
			text = append(text, opening...)
			for i := range v.numbers {
				text = append(v.appendCell(text, i, row), ',')
			}
			text = append(text[:len(text)-1], closing...)
		}
		text, v.numbers = append(text[:len(text)-1], "],"...), nil
	}
	return append(text[:len(text)-1], '}'), nil
}

// appendCell copies a number's text where it can, since formatting costs more than all the reading.
func (v *variable) appendCell(text []byte, column, row int) []byte {
	if cell, ok := v.columns[column].Decimal(row); ok && v.labels == nil {
		return append(text, cell...)
	}
	return appendNumber(text, v.numbers[column][row])
}

func appendNumber(text []byte, x float64) []byte {
	if whole := int64(int32(x)); float64(whole) == x {
		return strconv.AppendInt(text, whole, 10)
	}
	return strconv.AppendFloat(text, x, 'g', -1, 64)
}
