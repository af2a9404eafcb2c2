package cognition

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Labels is a list of names, which in JSON may be strings or numbers.
type Labels struct {
	// Levels are the distinct labels, in the order in which they first appear.
	Levels []string
	// Index has, for each item, its place in Levels.
	Index []int32

	places  map[string]int32
	numeric bool // all were JSON numbers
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
	*l = Labels{numeric: true}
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
		l.numeric = l.numeric && item.Kind() == '0'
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

// sortedLevels orders numbers by size, and anything else as text.
func (l Labels) sortedLevels() []string {
	if !l.numeric {
		return slices.Sorted(slices.Values(l.Levels))
	}
	return slices.SortedFunc(slices.Values(l.Levels), func(a, b string) int {
		x, _ := strconv.ParseFloat(a, 64)
		y, _ := strconv.ParseFloat(b, 64)
		return cmp.Compare(x, y)
	})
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
