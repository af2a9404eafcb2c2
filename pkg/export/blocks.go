package export

import (
	"slices"

	"github.com/chainmill/chainmill/pkg/fit"
)

// Values are read in blocks: of one variable for JSON, and of all for a table, where a block must be
// large for each variable's part of it to be worth a read from a store.
const (
	jsonBlock  = 1 << 15
	tableBlock = 1 << 20
)

// Memory is about the bytes that any format of draws holds at once: a block, as numbers and as text, and the names.
func Memory(s fit.Selection) int64 {
	return int64(16*min(tableBlock, len(s.Variables)*s.Longest()) + 256*len(s.Draws.Variables()))
}

// eachRange calls use for consecutive ranges of a chain, each at most size long and starting at a draw
// that thinning keeps.
func eachRange(s fit.Selection, chain, size int, use func(from, n int) error) error {
	step := ((size-1)/s.Thin + 1) * s.Thin
	for from, length := 0, s.Draws.Len(chain); from < length; from += step {
		if err := use(from, min(size, length-from)); err != nil {
			return err
		}
	}
	return nil
}

// indexColumns are those of R's posterior package.
var indexColumns = [...]string{".chain", ".iteration", ".draw"}

func header(s fit.Selection) []string {
	return slices.Concat(indexColumns[:], s.View().Variables())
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
func eachBlock(s fit.Selection, use func(block) error) error {
	size := max(1, min(tableBlock/max(1, len(s.Variables)), s.Longest()))
	values := make([]float64, size*len(s.Variables))
	b := block{columns: make([][]float64, len(s.Variables)), thin: s.Thin}
	for _, b.chain = range s.Chains {
		err := eachRange(s, b.chain, size, func(from, n int) error {
			b.from, b.done, b.rows = from, b.done+b.rows, (n+s.Thin-1)/s.Thin
			for i, variable := range s.Variables {
				column := values[i*size:][:n]
				if err := s.Draws.Read(column, variable, b.chain, from); err != nil {
					return err
				}
				for row := 1; s.Thin > 1 && row < b.rows; row++ {
					column[row] = column[row*s.Thin]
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
