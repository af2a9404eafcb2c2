package handlers

import (
	"encoding/json"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/chainmill/chainmill/pkg/jobs"
)

// notation writes the cells of a table as JSON or as CSV.
type notation struct{ csv bool }

// number leaves a cell empty, or null, for NaN.
func (n notation) number(dst []byte, x float64) []byte {
	switch {
	case math.IsNaN(x) && n.csv:
		return dst
	case math.IsNaN(x):
		return append(dst, "null"...)
	case n.csv:
		return appendNumber(dst, x, "")
	}
	return appendNumber(dst, x, `"`)
}

func (n notation) text(dst []byte, s string) []byte {
	if !n.csv {
		quoted, _ := json.Marshal(s) // a string always encodes
		return append(dst, quoted...)
	}
	// A spreadsheet would run text that starts like a formula.
	if _, err := strconv.ParseFloat(s, 64); err != nil && strings.IndexAny(s, "=+-@\t\r") == 0 {
		s = "'" + s
	}
	if strings.ContainsAny(s, "\",\r\n") {
		s = `"` + strings.ReplaceAll(s, `"`, `""`) + `"`
	}
	return append(dst, s...)
}

// value writes any JSON value, or nothing.
func (n notation) value(dst []byte, value json.RawMessage) []byte {
	var s string
	switch {
	case value == nil || string(value) == "null":
		return n.number(dst, math.NaN())
	case !n.csv:
		return append(dst, value...)
	case json.Unmarshal(value, &s) != nil:
		s = string(value)
	}
	return n.text(dst, s)
}

// download starts a reply in the format that the query names.
func download(c *call, job jobs.Job, name string) notation {
	if c.query["format"] != "csv" {
		send(c, http.StatusOK, "application/json", nil)
		return notation{}
	}
	attach(c, csvType, job.ID+"-"+name+".csv")
	return notation{csv: true}
}
