package export

import (
	"encoding/json"
	"math"
	"strings"
)

// Notation is how a table is written.
type Notation int

// The notations.
const (
	AsJSON Notation = iota
	AsCSV
)

// number leaves a cell empty, or null, for NaN.
func (n Notation) number(dst []byte, x float64) []byte {
	switch {
	case math.IsNaN(x) && n == AsCSV:
		return dst
	case math.IsNaN(x):
		return append(dst, "null"...)
	case n == AsCSV:
		return appendNumber(dst, x, "")
	}
	return appendNumber(dst, x, `"`)
}

func (n Notation) text(dst []byte, s string) []byte {
	if n == AsJSON {
		quoted, _ := json.Marshal(s) // a string always encodes
		return append(dst, quoted...)
	}
	s = defuse(s)
	// Quotes also keep a call from joining the number before it in one formula, if the line is not split at commas.
	if strings.ContainsAny(s, "\",;|(\t\r\n") {
		s = `"` + strings.ReplaceAll(s, `"`, `""`) + `"`
	}
	return append(dst, s...)
}

// value writes any JSON value, or nothing.
func (n Notation) value(dst []byte, value json.RawMessage) []byte {
	var s string
	switch {
	case value == nil || string(value) == "null":
		return n.number(dst, math.NaN())
	case n == AsJSON:
		return append(dst, value...)
	case json.Unmarshal(value, &s) != nil:
		s = string(value)
	}
	return n.text(dst, s)
}

// appendHeader writes the first line of a CSV file.
func appendHeader(dst []byte, names []string) []byte {
	for _, name := range names {
		dst = append(AsCSV.text(dst, name), ',')
	}
	return append(dst[:len(dst)-1], '\n')
}
