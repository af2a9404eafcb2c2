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

// InMemory is Draws of at least one variable, which all have chains of the same lengths.
type InMemory struct {
	Names []string
	// Values are by variable, chain and draw.
	Values [][][]float64
}

func (m InMemory) Variables() []string { return m.Names }
func (m InMemory) Chains() int         { return len(m.Values[0]) }
func (m InMemory) Len(chain int) int   { return len(m.Values[0][chain]) }

func (m InMemory) Read(dst []float64, variable, chain, from int) error {
	copy(dst, m.Values[variable][chain][from:])
	return nil
}
