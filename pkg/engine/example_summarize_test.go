package engine_test

import (
	"context"
	"fmt"
	"log"

	"github.com/chainmill/chainmill/pkg/engine"
)

// ownDraws is one variable's chains, from anywhere.
type ownDraws [][]float64

func (ownDraws) Variables() []string { return []string{"x"} }
func (d ownDraws) Chains() int       { return len(d) }
func (d ownDraws) Len(chain int) int { return len(d[chain]) }

func (d ownDraws) Read(dst []float64, _, chain, from int) error {
	copy(dst, d[chain][from:])
	return nil
}

func ExampleSummarize() {
	draws := ownDraws{{1, 3, 2, 4, 3, 5}, {11, 13, 12, 14, 13, 15}}
	summary, err := engine.Summarize(context.Background(), draws, engine.Workers(1))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("mean %g; the chains disagree: %t\n", summary[0].Mean, summary[0].RHat > 1.01)
	// Output: mean 8; the chains disagree: true
}
