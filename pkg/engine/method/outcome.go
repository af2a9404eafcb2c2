package method

import (
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/fault"
)

// Outcome is what one call of [Method.Sample] produced.
type Outcome struct {
	// Columns names the variables of each kind of table.
	Columns map[run.Kind][]string
	Chains  []Chain
	// Resumable is set if Sample can go on from the Saved of each chain, and from Shared.
	Resumable bool
	Shared    []byte

	Evidence *run.Evidence
	Reports  run.Reports
	// Warnings hold however far the run got, and do not bear on its verdict.
	Warnings []fault.Warning
}

// Chain is one chain's share of an [Outcome].
type Chain struct {
	Saved
	Totals run.Totals
	Tables map[run.Kind]*run.Rows
	// LogWeights, unless nil, has the log of each draw's weight, up to a constant. Such draws are resampled.
	LogWeights []float64
}

// Open makes room for a table of the chain.
func (c *Chain) Open(kind run.Kind, width, draws int) *run.Rows {
	c.Put(kind, run.NewRows(width, draws))
	return c.Tables[kind]
}

// Put sets a table of the chain.
func (c *Chain) Put(kind run.Kind, rows *run.Rows) {
	if c.Tables == nil {
		c.Tables = map[run.Kind]*run.Rows{}
	}
	c.Tables[kind] = rows
}

// Trim drops the rows of draws that were not completed.
func (c *Chain) Trim() {
	for kind, rows := range c.Tables {
		if kind != run.KindWarmup {
			rows.SetLen(min(rows.Len(), c.Tables[run.KindDraws].Len()))
		}
	}
}

// Statistics are the columns of [run.KindSampler]. A method has as many of the first as apply to it.
var Statistics = []string{"log_density", "acceptance", "divergent", "energy", "gradient_evaluations"}

func (o *Outcome) table(kind run.Kind) *run.Table {
	t := run.NewTable(o.Columns[kind], len(o.Chains))
	for i := range o.Chains {
		t.Rows[i] = o.Chains[i].Tables[kind]
	}
	return t
}

func (o *Outcome) state(draws int) *State {
	s := &State{Draws: draws, Shared: o.Shared, Chains: make([]Saved, len(o.Chains))}
	for i := range o.Chains {
		s.Chains[i] = o.Chains[i].Saved
	}
	return s
}
