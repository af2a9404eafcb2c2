package library

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

func TestALongSortPollsAndKeepsTiesInOrder(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	in, out := make([]float64, 300_000), make([]float64, 300_000)
	for i := range in {
		in[i] = float64(rng.IntN(1000))
	}
	polls := 0
	sort := func(verdict error) {
		env := &graph.Env{Poll: func() error { polls++; return verdict }}
		if err := (sorting{indices: true}).Instance(env).Forward(out, in); err != nil {
			t.Fatal(err)
		}
	}
	disorder := func() (count int) {
		for i := 1; i < len(out); i++ {
			before, after := in[int(out[i-1])-1], in[int(out[i])-1]
			if before > after || before == after && out[i-1] >= out[i] {
				count++
			}
		}
		return count
	}
	if sort(nil); disorder() > 0 || polls < 3 {
		t.Errorf("%d pairs are out of order, after %d polls", disorder(), polls)
	}
	if sort(errors.New("stop")); disorder() < len(in)/4 {
		t.Error("the sort went on after it was stopped")
	}
}
