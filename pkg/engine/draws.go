package engine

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
type Draws interface {
	// Variables names the scalar columns, as in "m[2,1]".
	Variables() []string
	// Chains is the number of chains.
	Chains() int
	// Len is the number of draws in a chain. Chains differ in length if a run stopped early.
	Len(chain int) int
	// Read fills dst with consecutive draws of one variable, from the draw at index from.
	Read(dst []float64, variable, chain, from int) error
}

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
