package handlers

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/study/abs"
	"github.com/chainmill/chainmill/pkg/jobs"
)

// The columns of the trials that are not stored as such.
const (
	participantColumn = "participant"
	trialColumn       = "trial"
	samplesColumn     = "samples"
)

// trials writes the table of an Autocorrelated Bayesian Sampler, one participant after another.
type trials struct {
	notation
	rows, samples engine.Draws // samples is nil if none were kept
	levels        [][]byte     // as they are written
	columns       []string
	out           text
}

func (s *service) getTrials(c *call) error {
	job, tables, err := s.openTables(c, c.jobID())
	if err != nil {
		return err
	}
	defer tables.Close()
	t := &trials{rows: tables.Draws[abs.KindTrials], samples: tables.Draws[engine.KindDraws]}
	if t.rows == nil {
		return jobs.Faultf(jobs.WrongState, "the job has no trials; only one that has abs, and no sweep, does")
	}
	if t.columns = append([]string{participantColumn, trialColumn}, t.rows.Variables()...); t.samples != nil {
		t.columns = append(t.columns, samplesColumn)
	}
	if _, given := c.query["columns"]; given {
		chosen := distinct(c.query.list("columns"))
		for _, name := range chosen {
			if !slices.Contains(t.columns, name) {
				return unknown("column", name, t.columns)
			}
		}
		t.columns = chosen
	}
	result, err := s.result(c, job)
	if err != nil {
		return err
	}
	err = errors.Join(tables.Check(abs.KindTrials, nil, nil), tables.Check(engine.KindDraws, nil, nil))
	if err != nil {
		return err
	}
	t.notation = download(c, job, "trials")
	for _, level := range abs.Report.Of(result.Reports).Levels {
		t.levels = append(t.levels, t.text(nil, level))
	}
	s.stream(c, t.write)
	return nil
}

func (t *trials) write(w io.Writer) (err error) {
	t.out.to = w
	put := func(s string) { t.out.buffer = append(t.out.buffer, s...) }
	if t.csv {
		put(strings.Join(t.columns, ",") + "\n")
		err = t.writeRows(t.columns, "\n")
		put("\n")
	} else {
		opening := `{"trials":{"`
		for i := 0; i < len(t.columns) && err == nil; i++ {
			put(opening + t.columns[i] + `":[`)
			err, opening = t.writeRows(t.columns[i:i+1], ","), `],"`
		}
		put("]}}\n")
	}
	if err != nil {
		return err
	}
	return t.out.flush()
}

// writeRows writes some columns of every trial, with a separator between trials.
func (t *trials) writeRows(columns []string, separator string) error {
	cells, before := make([]func(participant, trial int) error, len(columns)), ""
	for i, name := range columns {
		cells[i] = t.cellWriter(name)
	}
	for participant := range t.rows.Chains() {
		for trial := range t.rows.Len(participant) {
			for _, cell := range cells {
				t.out.buffer, before = append(t.out.buffer, before...), ","
				if err := cell(participant, trial); err != nil {
					return err
				}
			}
			before = separator
			if err := t.out.flushIfFull(); err != nil {
				return err
			}
		}
	}
	return nil
}

// cellWriter returns a function that must be called for each trial in turn.
func (t *trials) cellWriter(name string) func(participant, trial int) error {
	write := func(x float64) { t.out.buffer = t.number(t.out.buffer, x) }
	switch name {
	case participantColumn:
		return func(participant, _ int) error { write(float64(participant + 1)); return nil }
	case trialColumn:
		return func(_, trial int) error { write(float64(trial + 1)); return nil }
	case samplesColumn:
		return t.samplesWriter()
	}
	column, labelled := newCursor(t.rows, name), t.levels != nil && (name == "stimulus" || name == "response")
	return func(participant, _ int) error {
		if x := column.next(participant); labelled && x >= 1 {
			t.out.buffer = append(t.out.buffer, t.levels[int(x)-1]...)
		} else {
			write(x)
		}
		return column.err
	}
}

// samplesWriter writes a list, or in CSV one cell with spaces between the numbers.
func (t *trials) samplesWriter() func(participant, trial int) error {
	counts, samples := newCursor(t.rows, "sample_count"), newCursor(t.samples, "x")
	opening, between, closing := "[", ",", "]"
	if t.csv {
		opening, between, closing = "", " ", ""
	}
	return func(participant, _ int) error {
		before := opening
		for n := counts.next(participant); n > 0; n-- {
			t.out.buffer, before = t.number(append(t.out.buffer, before...), samples.next(participant)), between
			if err := t.out.flushIfFull(); err != nil {
				return err
			}
		}
		t.out.buffer = append(t.out.buffer, closing...)
		return errors.Join(counts.err, samples.err)
	}
}

// cursor reads one variable in order, a block at a time.
type cursor struct {
	draws                 engine.Draws
	variable, chain, read int
	buffer, unread        []float64
	err                   error
}

func newCursor(draws engine.Draws, variable string) *cursor {
	return &cursor{draws: draws, variable: slices.Index(draws.Variables(), variable), buffer: make([]float64, 1<<13)}
}

// next is NaN once reading has failed.
func (c *cursor) next(chain int) (x float64) {
	if chain != c.chain {
		c.chain, c.read, c.unread = chain, 0, nil
	}
	if len(c.unread) == 0 && c.err == nil {
		c.unread = c.buffer[:min(len(c.buffer), c.draws.Len(chain)-c.read)]
		c.err = c.draws.Read(c.unread, c.variable, chain, c.read)
		c.read += len(c.unread)
	}
	if c.err != nil {
		return math.NaN()
	}
	x, c.unread = c.unread[0], c.unread[1:]
	return x
}
