package export

import (
	"errors"
	"io"
	"math"
	"slices"

	"github.com/chainmill/chainmill/internal/decode"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/study/abs"
	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/fit"
)

// The columns of the trials that are not stored as such.
const (
	participantColumn = "participant"
	trialColumn       = "trial"
	samplesColumn     = "samples"
)

// Trials is the table of an Autocorrelated Bayesian Sampler, one participant after another.
type Trials struct {
	rows, samples run.Draws // samples is nil if none were kept
	labels        []string
	columns       []string
}

// NewTrials takes the named columns of a run's trials, or else all.
func NewTrials(out *run.Output, columns []string) (*Trials, error) {
	t := &Trials{rows: out.Draws[abs.KindTrials], samples: out.Draws[run.KindDraws]}
	if t.rows == nil {
		return nil, fault.New(fault.WrongState, "the job has no trials; only one that has abs, and no sweep, does")
	}
	t.labels = abs.Report.Of(out.Result.Reports).Levels
	t.columns = append([]string{participantColumn, trialColumn}, t.rows.Variables()...)
	if t.samples != nil {
		t.columns = append(t.columns, samplesColumn)
	}
	for _, name := range columns {
		if !slices.Contains(t.columns, name) {
			return nil, decode.Unknown("column", name, t.columns)
		}
	}
	if len(columns) > 0 {
		t.columns = fit.Distinct(columns)
	}
	return t, nil
}

// Write writes a row for each trial in CSV, and a list for each column in JSON.
func (t *Trials) Write(w io.Writer, notation Notation) error {
	writer := &trialWriter{Trials: *t, Notation: notation, out: text{to: w}}
	for _, label := range t.labels {
		writer.levels = append(writer.levels, notation.text(nil, label))
	}
	return writer.write()
}

type trialWriter struct {
	Trials
	Notation
	levels [][]byte // the labels as they are written
	out    text
}

func (t *trialWriter) write() (err error) {
	put := func(s string) { t.out.buffer = append(t.out.buffer, s...) }
	if t.Notation == AsCSV {
		t.out.buffer = appendHeader(nil, t.columns)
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
func (t *trialWriter) writeRows(columns []string, separator string) error {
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
func (t *trialWriter) cellWriter(name string) func(participant, trial int) error {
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
func (t *trialWriter) samplesWriter() func(participant, trial int) error {
	counts, samples := newCursor(t.rows, "sample_count"), newCursor(t.samples, "x")
	opening, between, closing := "[", ",", "]"
	if t.Notation == AsCSV {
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
	draws                 run.Draws
	variable, chain, read int
	buffer, unread        []float64
	err                   error
}

func newCursor(draws run.Draws, variable string) *cursor {
	index := slices.Index(draws.Variables(), variable)
	return &cursor{draws: draws, variable: index, buffer: make([]float64, 1<<13)}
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
