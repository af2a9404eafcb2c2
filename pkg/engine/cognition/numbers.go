// Package cognition holds the models and measures with which people are compared to samplers: the
// Autocorrelated Bayesian Sampler, the Bayesian Sampler, probabilistic identities, the
// mean-variance relation, and statistics of sequences. A fault in an input is a *model.Error.
package cognition

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
)

func refuse(pointer, format string, args ...any) error {
	return &model.Error{Pointer: pointer, Message: fmt.Sprintf(format, args...)}
}

// Numbers is one number that serves every row, or a list with one for each. NaN is null in JSON.
type Numbers struct {
	Values []float64
	List   bool
}

// One returns the number that serves every row.
func One(x float64) Numbers { return Numbers{Values: []float64{x}} }

// Each returns a list.
func Each(values ...float64) Numbers { return Numbers{Values: values, List: true} }

// IsZero reports whether nothing was given.
func (n Numbers) IsZero() bool { return !n.List && n.Values == nil }

// at is NaN if nothing was given.
func (n Numbers) at(row int) float64 {
	switch {
	case n.List:
		return n.Values[row]
	case n.Values == nil:
		return math.NaN()
	}
	return n.Values[0]
}

// UnmarshalJSON reads valid JSON. Its refusals point within the value.
func (n *Numbers) UnmarshalJSON(text []byte) error {
	items, list := listItems(text)
	*n = Numbers{Values: make([]float64, 0, bytes.Count(items, []byte(","))+1), List: list}
	if len(items) == 0 {
		return nil
	}
	for item := range bytes.SplitSeq(items, []byte(",")) {
		x, err := math.NaN(), error(nil)
		if item = bytes.TrimSpace(item); string(item) != "null" {
			x, err = strconv.ParseFloat(string(item), 64)
		}
		if err != nil {
			return refuse(n.pointer("", len(n.Values)), "expected a finite number, but found %.40s", item)
		}
		n.Values = append(n.Values, x)
	}
	return nil
}

// listItems returns what is between the brackets of a JSON list, or else the whole value.
func listItems(text []byte) (items []byte, list bool) {
	if text = bytes.TrimSpace(text); !bytes.HasPrefix(text, []byte("[")) {
		return text, false
	}
	return bytes.TrimSpace(text[1 : len(text)-1]), true
}

// MarshalJSON implements json.Marshaler.
func (n Numbers) MarshalJSON() ([]byte, error) {
	if !n.List {
		return diagnostics.Stat(n.at(0)).MarshalJSON()
	}
	return diagnostics.Stats(n.Values).MarshalJSON()
}

func (n Numbers) pointer(field string, row int) string {
	if n.List {
		return field + "/" + strconv.Itoa(row)
	}
	return field
}

// rule is what a number must be.
type rule struct {
	must  string
	holds func(float64) bool
}

var (
	finite      = rule{"a finite number", func(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }}
	positive    = rule{"positive", func(x float64) bool { return x > 0 && x <= math.MaxFloat64 }}
	nonNegative = rule{"zero or more", func(x float64) bool { return x >= 0 && x <= math.MaxFloat64 }}
	probability = rule{"a probability, from 0 to 1", func(x float64) bool { return x >= 0 && x <= 1 }}
	counting    = rule{"a whole number from 1 to 2147483647", func(x float64) bool { return x >= 1 && x <= math.MaxInt32 && x == math.Trunc(x) }}
)

func (r rule) orMissing() rule {
	return rule{r.must, func(x float64) bool { return math.IsNaN(x) || r.holds(x) }}
}

// check refuses the first value that breaks a rule. The name is that of a field below parent.
func (n Numbers) check(parent, name string, r rule) error {
	for row, x := range n.Values {
		if r.holds(x) {
			continue
		}
		subject, found := name, fmt.Sprint(x)
		if n.List {
			subject = fmt.Sprintf("%s in row %d", name, row+1)
		}
		if math.IsNaN(x) {
			found = "missing"
		}
		return refuse(n.pointer(parent+"/"+name, row), "%s must be %s, but is %s", subject, r.must, found)
	}
	return nil
}

// Table is columns by name, with a row for each participant.
type Table map[string]Numbers

// blank returns a column of the table's shape: a list if any of its columns is one.
func (t Table) blank() (Numbers, error) {
	shape, first := One(0), ""
	for _, name := range slices.Sorted(maps.Keys(t)) {
		switch column := t[name]; {
		case !column.List:
		case len(column.Values) == 0:
			return shape, refuse("/"+name, "%s is an empty list; give a number for each row", name)
		case first == "":
			shape, first = Each(make([]float64, len(column.Values))...), name
		case len(column.Values) != len(shape.Values):
			return shape, refuse("/"+name, "%s has %d rows, but %s has %d; give each list a number for every row",
				name, len(column.Values), first, len(shape.Values))
		}
	}
	return shape, nil
}

func (n Numbers) clone() Numbers { return Numbers{slices.Clone(n.Values), n.List} }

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
	var rows []json.RawMessage
	if err := json.Unmarshal(text, &rows); err != nil {
		return err
	}
	*r = Rows{}
	for i, text := range rows {
		if err := row.UnmarshalJSON(text); err != nil {
			return refuse("/"+strconv.Itoa(i), "row %d: %v", i+1, err)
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

// Labels is a list of names, which in JSON may be strings or numbers.
type Labels struct {
	// Levels are the distinct labels, in the order in which they first appear.
	Levels []string
	// Index has, for each item, its place in Levels.
	Index []int32

	places map[string]int32
}

// Add appends a label.
func (l *Labels) Add(label string) {
	place, ok := l.places[label]
	if !ok {
		if l.places == nil {
			l.places = map[string]int32{}
		}
		place = int32(len(l.Levels))
		l.places[label], l.Levels = place, append(l.Levels, label)
	}
	l.Index = append(l.Index, place)
}

// UnmarshalJSON reads valid JSON. Its refusals point within the value.
func (l *Labels) UnmarshalJSON(text []byte) error {
	*l = Labels{}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '[' {
		return refuse("", "expected a list of strings or numbers, but found %.40s", text)
	}
	// Equal texts are decoded once.
	known := map[string]int32{}
	for decoder.PeekKind() != ']' {
		item, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		if place, ok := known[string(item)]; ok {
			l.Index = append(l.Index, place)
			continue
		}
		label := string(item)
		switch item.Kind() {
		case '"':
			err = json.Unmarshal(item, &label)
		case '0':
			if x, _ := strconv.ParseFloat(label, 64); math.Abs(x) < 1<<53 { // so that 1 and 1.0 are one label
				label = strconv.FormatFloat(x, 'f', -1, 64)
			}
		case 't', 'f':
		default:
			err = refuse("/"+strconv.Itoa(len(l.Index)), "expected a string or a number, but found %.40s", item)
		}
		if err != nil {
			return err
		}
		l.Add(label)
		known[string(item)] = l.Index[len(l.Index)-1]
	}
	return nil
}

// MarshalJSON writes the labels as strings.
func (l Labels) MarshalJSON() ([]byte, error) {
	labels := make([]string, len(l.Index))
	for i, place := range l.Index {
		labels[i] = l.Levels[place]
	}
	return json.Marshal(labels)
}

// IsZero reports whether there are no labels.
func (l Labels) IsZero() bool { return len(l.Index) == 0 }
