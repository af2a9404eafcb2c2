package cognition

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/chainmill/chainmill/internal/decode"
)

// Rows is a table of numbers whose rows may differ in length. In JSON it is a list of lists, in
// which a row of one number may be written bare.
type Rows struct {
	values []float64
	ends   []int
}

// RowsOf returns the rows of columns that are equally long.
func RowsOf(columns [][]float64) Rows {
	if len(columns) == 0 {
		return Rows{}
	}
	r := Rows{values: make([]float64, 0, len(columns)*len(columns[0])), ends: make([]int, len(columns[0]))}
	for i := range r.ends {
		for _, column := range columns {
			r.values = append(r.values, column[i])
		}
		r.ends[i] = len(r.values)
	}
	return r
}

// Add appends a row.
func (r *Rows) Add(row ...float64) {
	r.values = append(r.values, row...)
	r.ends = append(r.ends, len(r.values))
}

// Len is the number of rows.
func (r *Rows) Len() int { return len(r.ends) }

func (r *Rows) row(i int) []float64 {
	if i == 0 {
		return r.values[:r.ends[0]]
	}
	return r.values[r.ends[i-1]:r.ends[i]]
}

// UnmarshalJSON reads valid JSON. Its refusals point within the value.
func (r *Rows) UnmarshalJSON(text []byte) error {
	items, list := listItems(text)
	if !list {
		return refuse("", "expected a list, but found %.40s", items)
	}
	var row Numbers
	if !bytes.Contains(items, []byte("[")) {
		err := row.UnmarshalJSON(text)
		*r = RowsOf([][]float64{row.Values})
		return err
	}
	*r = Rows{}
	for text := range decode.EachItem(text) {
		if err := row.UnmarshalJSON(text); err != nil {
			return refuse("/"+strconv.Itoa(r.Len()), "row %d: %v", r.Len()+1, err)
		}
		r.Add(row.Values...)
	}
	return nil
}

// check refuses the first value that breaks a rule.
func (r *Rows) check(name string, rule rule) error {
	bad := slices.IndexFunc(r.values, func(x float64) bool { return !rule.holds(x) })
	if bad < 0 {
		return nil
	}
	row, _ := slices.BinarySearch(r.ends, bad+1)
	found := fmt.Sprint(r.values[bad])
	if math.IsNaN(r.values[bad]) {
		found = "a missing value"
	}
	return refuse(fmt.Sprintf("/%s/%d", name, row), "each of the %s must be %s, but row %d has %s", name, rule.must, row+1, found)
}
