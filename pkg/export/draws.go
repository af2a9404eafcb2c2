// Package export writes a run's draws, summaries, trials and result in the formats that other programs read.
// Draws are streamed, in constant memory; package fit selects them.
package export

import (
	"bytes"
	"encoding/json"
	"io"
	"strconv"

	"github.com/chainmill/chainmill/pkg/fit"
)

// JSON writes an object whose member "draws" has each variable's draws, by chain.
func JSON(w io.Writer, s fit.Selection) error { return writeJSON(w, []byte("{"), s) }

// JSONWith is [JSON] with the members of another object, which has at least one, before the draws.
func JSONWith(w io.Writer, object []byte, s fit.Selection) error {
	members := bytes.TrimSuffix(bytes.TrimSpace(object), []byte("}"))
	if _, err := w.Write(members); err != nil {
		return err
	}
	return writeJSON(w, []byte(","), s)
}

func writeJSON(w io.Writer, opening []byte, s fit.Selection) error {
	out := text{to: w, buffer: append(opening, `"draws":{`...)}
	values := make([]float64, max(1, min(jsonBlock, s.Longest())))
	separate := func(first bool) {
		if !first {
			out.buffer = append(out.buffer, ',')
		}
	}
	for i, variable := range s.Variables {
		name, err := json.Marshal(s.Draws.Variables()[variable])
		if err != nil {
			return err
		}
		separate(i == 0)
		out.buffer = append(append(out.buffer, name...), ":["...)
		for j, chain := range s.Chains {
			separate(j == 0)
			out.buffer = append(out.buffer, '[')
			err := eachRange(s, chain, len(values), func(from, n int) error {
				if err := s.Draws.Read(values[:n], variable, chain, from); err != nil {
					return err
				}
				for k := 0; k < n; k += s.Thin {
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

// CSV writes a row for each draw, with the columns of a data frame of R's posterior package.
func CSV(w io.Writer, s fit.Selection) error {
	if _, err := w.Write(appendHeader(nil, header(s))); err != nil {
		return err
	}
	return writeRows(w, s, true)
}

func writeRows(w io.Writer, s fit.Selection, indexed bool) error {
	out := text{to: w}
	err := eachBlock(s, func(b block) error {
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
