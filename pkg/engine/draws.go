package engine

import "github.com/chainmill/chainmill/pkg/engine/diagnostics"

// Kind names one table of a run's record.
type Kind string

// The kinds of draws. All but KindDraws and KindSampler are recorded on request: see [Keep].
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

// table is Draws in memory. Different goroutines may fill different chains.
type table struct {
	variables []string
	chains    []chainTable
}

// chainTable holds one variable after another, each with room for capacity draws.
type chainTable struct {
	values           []float64
	length, capacity int
}

func newTable(variables []string, chains int) *table {
	return &table{variables, make([]chainTable, chains)}
}

func (t *table) Variables() []string { return t.variables }
func (t *table) Chains() int         { return len(t.chains) }
func (t *table) Len(chain int) int   { return t.chains[chain].length }

func (t *table) Read(dst []float64, variable, chain, from int) error {
	c := &t.chains[chain]
	copy(dst, c.values[variable*c.capacity:][from:from+len(dst)])
	return nil
}

// open makes room for a chain's draws.
func (t *table) open(chain, capacity int) *chainTable {
	t.chains[chain] = chainTable{values: make([]float64, capacity*len(t.variables)), capacity: capacity}
	return &t.chains[chain]
}

// next is where the next n draws of a variable go. They count once length has been raised.
func (c *chainTable) next(variable, n int) []float64 {
	return c.values[variable*c.capacity+c.length:][:n]
}

// appendRow adds one draw of every variable.
func (c *chainTable) appendRow(row ...float64) {
	for variable, value := range row {
		c.values[variable*c.capacity+c.length] = value
	}
	c.length++
}
