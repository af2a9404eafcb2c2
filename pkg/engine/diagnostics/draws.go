package diagnostics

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

// oneVariable presents plain slices as Draws.
type oneVariable [][]float64

var unnamed = []string{""}

func (oneVariable) Variables() []string { return unnamed }
func (v oneVariable) Chains() int       { return len(v) }
func (v oneVariable) Len(chain int) int { return len(v[chain]) }

func (v oneVariable) Read(dst []float64, _, chain, from int) error {
	copy(dst, v[chain][from:])
	return nil
}
