// Package bind makes a model's data from a table: columns by name, sizes from the declarations, and
// indices from labels.
package bind

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chainmill/chainmill/pkg/engine/data"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/table"
)

// Input is what a model's data is made from.
type Input struct {
	Table *table.Table // may be nil
	// Given is the data beside the table. Its lists of labels are read as columns are.
	Given *data.Set
	// Levels gives the labels of some columns their order.
	Levels  map[string][]string
	Missing Missing
	// Partial is set if more data comes later, as each trial's stimulus does.
	Partial bool
}

// Missing says what becomes of missing cells. By default they are refused, unless the model tests for them.
type Missing string

// The choices.
const (
	DropRows Missing = "drop"
	AsNaN    Missing = "nan"
)

// Binding says how a table became data.
type Binding struct {
	model.FromTable
	Warnings []fault.Warning `json:"warnings,omitempty"`
	// Dropped are the rows that were left out, as a spreadsheet numbers them.
	Dropped []int `json:"dropped,omitempty"`
	// IndexedBy has, for a variable that labels index, as in mu[group], the key of those in Labels.
	IndexedBy map[string]string `json:"indexed_by,omitempty"`
	// Made is the data that was made. The model's is Input.Given.With(Made...).
	Made []data.Datum `json:"-"`
}

type binder struct {
	Input
	Binding
	poll      model.Poll
	program   *model.Program
	limits    model.Limits
	needs     []model.Need
	lists     map[string]table.Column // those taken out of Given
	variables []*variable
	byName    map[string]*variable
}

// Data makes all that a program needs and was not given as numbers.
func Data(poll model.Poll, program *model.Program, in Input, limits model.Limits) (binding Binding, err error) {
	b := &binder{Input: in, poll: poll, program: program, limits: limits}
	b.Labels, b.Sizes = map[string][]string{}, map[string]int{}
	b.takeLists()
	b.needs, err = program.Needs(poll, b.Given, b.rowsOf, limits)
	if err != nil {
		return Binding{}, err
	}
	steps := []func() error{b.findColumns, b.dropMissing, b.findLevels, b.readColumns, b.measureColumns,
		b.numberGroups, b.requireOrders, b.requireAll}
	for _, step := range steps {
		if err := step(); err != nil {
			return Binding{}, b.withRemedy(err)
		}
	}
	b.noteIndexed()
	for _, need := range b.needs {
		if size, inferred := b.Sizes[need.Name]; inferred {
			b.Made = append(b.Made, data.Scalar(need.Name, float64(size)))
		} else if v := b.byName[need.Name]; v != nil {
			b.Made = append(b.Made, v.datum())
		}
	}
	return b.Binding, nil
}

func (b *binder) withRemedy(err error) error {
	if _, missing := errors.AsType[table.MissingError](err); !missing || b.Table == nil {
		return err
	}
	if b.Missing == AsNaN {
		return table.Errorf("%v, since an integer cannot be NaN", err)
	}
	return table.Errorf("%v, or add missing=drop to the query (or missing=nan, if the model imputes it)", err)
}

// requireAll leaves it to the model to name what JSON lacks, or what may come later.
func (b *binder) requireAll() error {
	if b.Table == nil || b.Partial {
		return nil
	}
	// A size is lacking because its column is, so the columns are named first.
	byRank := func(a, b model.Need) int { return len(b.Sizes) - len(a.Sizes) }
	for _, need := range slices.SortedStableFunc(slices.Values(b.needs), byRank) {
		if _, inferred := b.Sizes[need.Name]; inferred || !b.isOpen(need.Name) {
			continue
		}
		columns := fmt.Sprintf("column %q", need.Name)
		switch {
		case len(need.Sizes) > 2:
			return table.Errorf("%s has %d dimensions, which a table cannot hold; give it in the request's data",
				need.Name, len(need.Sizes))
		case len(need.Sizes) == 2:
			columns = fmt.Sprintf("columns %s1, %[1]s2 and so on", need.Name)
		}
		return table.Errorf("the model needs %s, but the file has no %s; %s. Rename a column, or give %[1]s in the "+
			"request's data", need.Name, columns, b.Table.DescribeHeader())
	}
	return nil
}

func (b *binder) isNeeded(name string) bool {
	return slices.ContainsFunc(b.needs, func(n model.Need) bool { return n.Name == name })
}

// isOpen reports whether a name is neither given nor a column.
func (b *binder) isOpen(name string) bool {
	return name != "" && !b.Given.Has(name) && b.byName[name] == nil
}

func (b *binder) warn(code, format string, args ...any) {
	b.Warnings = append(b.Warnings, fault.Warn(code, format, args...))
}

func (b *binder) dropMissing() error {
	const mostListed = 10
	if b.Missing != DropRows || b.Table == nil {
		return nil
	}
	var used []table.Column
	for _, v := range b.variables {
		if _, isList := b.lists[v.Name]; !isList {
			used = append(used, v.columns...)
		}
	}
	complete, dropped, err := b.Table.Complete(used)
	if err != nil || len(dropped) == 0 {
		return err
	}
	rows := strings.ReplaceAll(strings.Trim(fmt.Sprint(dropped[:min(len(dropped), mostListed)]), "[]"), " ", ", ")
	if len(dropped) > mostListed {
		rows += " and more"
	}
	b.warn("dropped_rows", "Rows with a missing cell were left out, %d of %d. Their numbers: %s.",
		len(dropped), b.Table.Rows(), rows)
	b.Table, b.Dropped = complete, dropped
	return b.findColumns()
}

// noteIndexed finds the variables whose elements have labels. One that is indexed by two sets of them has none.
func (b *binder) noteIndexed() {
	b.IndexedBy = map[string]string{}
	var unclear []string
	for _, v := range b.variables {
		for _, name := range v.Indexes {
			other, twice := b.IndexedBy[name]
			if b.Labels[v.Name] == nil || twice && other != v.Name && !slices.Equal(b.Labels[other], b.Labels[v.Name]) {
				unclear = append(unclear, name)
			}
			b.IndexedBy[name] = v.Name
		}
	}
	for _, name := range unclear {
		delete(b.IndexedBy, name)
	}
}

// ElementLabels gives each variable of IndexedBy its labels.
func (b Binding) ElementLabels() map[string][]string {
	labels := map[string][]string{}
	for name, index := range b.IndexedBy {
		labels[name] = b.Labels[index]
	}
	return labels
}
