package handlers

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"math"
	"strconv"
)

const (
	// Values are read from the store in blocks: of one variable for JSON, and of all for CSV, where a
	// block must be large for each variable's part of it to be worth a read.
	jsonBlock = 1 << 15
	csvBlock  = 1 << 20
	// flushSize is how much text is gathered for one write.
	flushSize = 1 << 16
)

// text gathers output and passes it on in large pieces.
type text struct {
	to     io.Writer
	buffer []byte
}

func (t *text) flushIfFull() error {
	if len(t.buffer) < flushSize {
		return nil
	}
	return t.flush()
}

func (t *text) flush() error {
	_, err := t.to.Write(t.buffer)
	t.buffer = t.buffer[:0]
	return err
}

// appendNumber writes the shortest digits that read back as x. Non-finite values go between quotes.
func appendNumber(dst []byte, x float64, quote string) []byte {
	word := "NaN"
	switch whole := int64(x); {
	case float64(whole) == x && whole != 0 && math.Abs(x) < 1e15:
		return strconv.AppendInt(dst, whole, 10)
	case math.IsInf(x, 1):
		word = "Infinity"
	case math.IsInf(x, -1):
		word = "-Infinity"
	case !math.IsNaN(x):
		return strconv.AppendFloat(dst, x, 'g', -1, 64)
	}
	return append(append(append(dst, quote...), word...), quote...)
}

// longest is the length of the longest chosen chain.
func (s selection) longest() (length int) {
	for _, chain := range s.chains {
		length = max(length, s.draws.Len(chain))
	}
	return length
}

// blocks calls use for consecutive ranges of a chain, each at most size long and starting at a draw
// that thinning keeps.
func (s selection) blocks(chain, size int, use func(from, n int) error) error {
	step := ((size-1)/s.thin + 1) * s.thin
	for from, length := 0, s.draws.Len(chain); from < length; from += step {
		if err := use(from, min(size, length-from)); err != nil {
			return err
		}
	}
	return nil
}

// writeJSON writes the member "draws", and closes the object that it is in.
func (s selection) writeJSON(w io.Writer) error {
	out := text{to: w, buffer: []byte(`"draws":{`)}
	values := make([]float64, max(1, min(jsonBlock, s.longest())))
	separate := func(first bool) {
		if !first {
			out.buffer = append(out.buffer, ',')
		}
	}
	for i, variable := range s.variables {
		name, err := json.Marshal(s.draws.Variables()[variable])
		if err != nil {
			return err
		}
		separate(i == 0)
		out.buffer = append(append(out.buffer, name...), ":["...)
		for j, chain := range s.chains {
			separate(j == 0)
			out.buffer = append(out.buffer, '[')
			err := s.blocks(chain, len(values), func(from, n int) error {
				if err := s.draws.Read(values[:n], variable, chain, from); err != nil {
					return err
				}
				for k := 0; k < n; k += s.thin {
					separate(from+k == 0)
					out.buffer = appendNumber(out.buffer, values[k], `"`)
				}
				return out.flushIfFull()
			})
			if err != nil {
				return err
			}
			out.buffer = append(out.buffer, ']')
		}
		out.buffer = append(out.buffer, ']')
	}
	out.buffer = append(out.buffer, "}}\n"...)
	return out.flush()
}

// writeCSV writes a row for each draw, with the index columns of R's posterior package.
func (s selection) writeCSV(w io.Writer) error {
	header := []string{".chain", ".iteration", ".draw"}
	for _, variable := range s.variables {
		header = append(header, s.draws.Variables()[variable])
	}
	if err := csv.NewWriter(w).WriteAll([][]string{header}); err != nil {
		return err
	}
	out := text{to: w}
	rows := max(1, min(csvBlock/max(1, len(s.variables)), s.longest()))
	values := make([]float64, rows*len(s.variables))
	draw := int64(0)
	for _, chain := range s.chains {
		err := s.blocks(chain, rows, func(from, n int) error {
			for i, variable := range s.variables {
				if err := s.draws.Read(values[i*rows:][:n], variable, chain, from); err != nil {
					return err
				}
			}
			for k := 0; k < n; k += s.thin {
				draw++
				row := strconv.AppendInt(out.buffer, int64(chain+1), 10)
				row = strconv.AppendInt(append(row, ','), int64(from+k+1), 10)
				row = strconv.AppendInt(append(row, ','), draw, 10)
				for i := range s.variables {
					row = appendNumber(append(row, ','), values[i*rows+k], "")
				}
				out.buffer = append(row, '\n')
				if err := out.flushIfFull(); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return out.flush()
}
