package run

import (
	"encoding/binary"
	"errors"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
)

// Kind names one table of a run's record.
type Kind string

// The kinds of draws. Most are recorded only on request: see [Keep].
const (
	// KindDraws holds the kept variables.
	KindDraws Kind = "draws"
	// KindSampler holds each draw's log density, acceptance and, where the sampler has them,
	// divergence and energy.
	KindSampler Kind = "sampler"
	// KindWarmup holds the kept variables during warm-up.
	KindWarmup Kind = "warmup"
	// KindProposals holds proposed parameters, and whether each was "accepted".
	KindProposals Kind = "proposals"
	// KindMomenta holds the momentum of each coordinate.
	KindMomenta Kind = "momenta"
	// KindHotChains holds the parameters on each rung of a ladder above the coldest.
	KindHotChains Kind = "hot_chains"
	// KindSwaps holds the swap history of a ladder.
	KindSwaps Kind = "swaps"
	// KindWeighted holds the draws of a method that weighs them, and the "log_weight" of each.
	// KindDraws is then resampled from them.
	KindWeighted Kind = "weighted"
)

// Draws is an immutable table of values by variable, chain and draw, safe for concurrent use.
type Draws = diagnostics.Draws

// Concat returns a view in which each chain of first is followed by the same chain of second.
func Concat(first, second Draws) Draws { return concatenation{first, second} }

type concatenation struct {
	Draws
	rest Draws
}

func (c concatenation) Len(chain int) int { return c.Draws.Len(chain) + c.rest.Len(chain) }

func (c concatenation) Read(dst []float64, variable, chain, from int) error {
	split := c.Draws.Len(chain)
	if from < split {
		n := min(len(dst), split-from)
		if err := c.Draws.Read(dst[:n], variable, chain, from); err != nil || n == len(dst) {
			return err
		}
		dst, from = dst[n:], split
	}
	return c.rest.Read(dst, variable, chain, from-split)
}

// ReadVariable returns all draws of one variable, by chain.
func ReadVariable(draws Draws, variable int) ([][]float64, error) {
	chains := make([][]float64, draws.Chains())
	for c := range chains {
		chains[c] = make([]float64, draws.Len(c))
		if err := draws.Read(chains[c], variable, c, 0); err != nil {
			return nil, err
		}
	}
	return chains, nil
}

// CountDraws counts over all chains.
func CountDraws(draws Draws) (total int) {
	for chain := range draws.Chains() {
		total += draws.Len(chain)
	}
	return total
}

// Table is Draws in memory.
type Table struct {
	Names []string
	// Rows has those of each chain, or nil for a chain that has none.
	Rows []*Rows
}

// NewTable returns a table without draws.
func NewTable(names []string, chains int) *Table { return &Table{names, make([]*Rows, chains)} }

func (t *Table) Variables() []string { return t.Names }
func (t *Table) Chains() int         { return len(t.Rows) }
func (t *Table) Len(chain int) int   { return t.Rows[chain].Len() }

func (t *Table) Read(dst []float64, variable, chain, from int) error {
	if len(dst) > 0 {
		copy(dst, t.Rows[chain].Column(variable)[from:])
	}
	return nil
}

// Rows is one chain's draws of some variables. It holds one variable after another, each with room for all its draws.
type Rows struct {
	values                  []float64
	width, length, capacity int
}

// NewRows makes room for so many draws of so many variables.
func NewRows(width, capacity int) *Rows {
	return &Rows{values: make([]float64, width*capacity), width: width, capacity: capacity}
}

// RowsOf returns the rows of a single variable, without copying its values.
func RowsOf(values []float64) *Rows { return &Rows{values, 1, len(values), len(values)} }

// Len is the number of draws.
func (r *Rows) Len() int {
	if r == nil {
		return 0
	}
	return r.length
}

// SetLen drops draws, or counts those that were written to [Rows.Next].
func (r *Rows) SetLen(n int) { r.length = n }

// Column returns a variable's draws, without copying them.
func (r *Rows) Column(variable int) []float64 { return r.values[variable*r.capacity:][:r.length] }

// Next is where the next n draws of a variable go.
func (r *Rows) Next(variable, n int) []float64 { return r.values[variable*r.capacity+r.length:][:n] }

// Append adds one draw of every variable.
func (r *Rows) Append(row ...float64) {
	for variable, value := range row {
		r.values[variable*r.capacity+r.length] = value
	}
	r.length++
}

// GobEncode writes the width, and then each variable's draws.
func (r *Rows) GobEncode() (data []byte, err error) {
	data = binary.AppendUvarint(make([]byte, 0, binary.MaxVarintLen64+8*r.width*r.length), uint64(r.width))
	for variable := 0; variable < r.width && err == nil; variable++ {
		data, err = binary.Append(data, binary.LittleEndian, r.Column(variable))
	}
	return data, err
}

// GobDecode implements gob.GobDecoder.
func (r *Rows) GobDecode(data []byte) error {
	width, size := binary.Uvarint(data)
	if size <= 0 || width == 0 || uint64(len(data)-size)%(8*width) != 0 {
		return errors.New("the rows are damaged")
	}
	*r = *NewRows(int(width), (len(data)-size)/8/int(width))
	r.length = r.capacity
	_, err := binary.Decode(data[size:], binary.LittleEndian, r.values)
	return err
}
