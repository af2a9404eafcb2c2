package sampler

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"slices"
)

// Widths is a setting that is one number for all coordinates, a list with one for each, or a matrix.
// Exactly one field is set.
type Widths struct {
	Number *float64
	List   []float64
	Matrix [][]float64
}

// UnmarshalJSON implements json.Unmarshaler.
func (w *Widths) UnmarshalJSON(value []byte) error {
	var number float64
	var list []float64
	var matrix [][]float64
	switch {
	case json.Unmarshal(value, &number) == nil:
		*w = Widths{Number: &number}
	case bytes.Contains(value, []byte("null")):
		return Errorf("", "null is not a number")
	case json.Unmarshal(value, &list) == nil:
		*w = Widths{List: list}
	case json.Unmarshal(value, &matrix) == nil:
		*w = Widths{Matrix: matrix}
	default:
		return Errorf("", "expected a number or a list of numbers")
	}
	return nil
}

// MarshalJSON implements json.Marshaler.
func (w Widths) MarshalJSON() ([]byte, error) {
	switch {
	case w.Number != nil:
		return json.Marshal(w.Number)
	case w.Matrix != nil:
		return json.Marshal(w.Matrix)
	}
	return json.Marshal(w.List)
}

// Expand returns a positive width for each of n coordinates, or refuses the setting at pointer.
func (w Widths) Expand(pointer string, n int) ([]float64, error) {
	switch {
	case w.Number != nil:
		return slices.Repeat([]float64{*w.Number}, n), RequirePositive(pointer, *w.Number)
	case w.Matrix != nil:
		return nil, Errorf(pointer, "%s is a number or a list of numbers, not a matrix", path.Base(pointer))
	case len(w.List) != n:
		return nil, Errorf(pointer, "%s has length %d, but the parameters that it moves have %d elements; give one number, or one for each",
			path.Base(pointer), len(w.List), n)
	}
	return slices.Clone(w.List), RequirePositive(pointer, w.List...)
}

// WidthsSchema returns the schema of a setting that is a positive number or a list of them.
func WidthsSchema(name, description string) string {
	return fmt.Sprintf(`{%q: {"description": %q, "oneOf": [{"type": "number", "format": "double"},
		{"type": "array", "items": {"type": "number", "format": "double"}}]}}`, name, description)
}
