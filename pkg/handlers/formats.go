package handlers

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"math"
	"strconv"
)

const (
	// Values are read from the store in blocks: of one variable for JSON, and of all for a table, where a
	// block must be large for each variable's part of it to be worth a read.
	jsonBlock  = 1 << 15
	tableBlock = 1 << 20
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

// indexColumns are those of R's posterior package.
var indexColumns = [...]string{".chain", ".iteration", ".draw"}

func (s selection) header() []string {
	return append(indexColumns[:len(indexColumns):len(indexColumns)], s.view().names...)
}

// block is consecutive rows of the chosen draws, all of one chain.
type block struct {
	columns                 [][]float64
	rows                    int
	chain, from, thin, done int
}

// indices are a row's values of indexColumns.
func (b block) indices(row int) [len(indexColumns)]int {
	return [...]int{b.chain + 1, b.from + row*b.thin + 1, b.done + row + 1}
}

// eachBlock goes through the chosen draws in constant memory.
func (s selection) eachBlock(use func(block) error) error {
	size := max(1, min(tableBlock/max(1, len(s.variables)), s.longest()))
	values := make([]float64, size*len(s.variables))
	b := block{columns: make([][]float64, len(s.variables)), thin: s.thin}
	for _, b.chain = range s.chains {
		err := s.blocks(b.chain, size, func(from, n int) error {
			b.from, b.done, b.rows = from, b.done+b.rows, (n+s.thin-1)/s.thin
			for i, variable := range s.variables {
				column := values[i*size:][:n]
				if err := s.draws.Read(column, variable, b.chain, from); err != nil {
					return err
				}
				for row := 1; s.thin > 1 && row < b.rows; row++ {
					column[row] = column[row*s.thin]
				}
				b.columns[i] = column[:b.rows]
			}
			return use(b)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// writeCSV writes a row for each draw.
func (s selection) writeCSV(w io.Writer) error {
	if err := csv.NewWriter(w).WriteAll([][]string{s.header()}); err != nil {
		return err
	}
	return s.writeRows(w, true)
}

func (s selection) writeRows(w io.Writer, indexed bool) error {
	out := text{to: w}
	err := s.eachBlock(func(b block) error {
		for row := range b.rows {
			line := out.buffer
			if indexed {
				for _, index := range b.indices(row) {
					line = append(strconv.AppendInt(line, int64(index), 10), ',')
				}
			}
			for _, column := range b.columns {
				line = append(appendNumber(line, column[row], ""), ',')
			}
			out.buffer = append(line[:len(line)-1], '\n')
			if err := out.flushIfFull(); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return out.flush()
}
