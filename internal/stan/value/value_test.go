package value

import (
	"math"
	"slices"
	"testing"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

func TestPromotions(t *testing.T) {
	pair := func(first, second Kind) Type { return TupleOf(first.Type(), second.Type().Array(2)) }
	for _, c := range []struct {
		from, to Type
		steps    int // -1 if there is no way
	}{
		{Int.Type(), Real.Type(), 1},
		{Real.Type(), Int.Type(), -1},
		{Int.Type().Array(1), Real.Type(), -1},
		{Vector.Type(), RowVector.Type(), -1},
		{pair(Int, Int), pair(Real, Real), 2},
		{pair(Real, Int), pair(Int, Real), -1},
	} {
		steps, ok := c.from.Promotions(c.to)
		if ok != (c.steps >= 0) || ok && steps != c.steps {
			t.Errorf("%v to %v: got %d, %v, want %d", c.from, c.to, steps, ok, c.steps)
		}
	}
	if got, want := pair(Int, Matrix).Array(1).String(), "array[] tuple(int, array[,] matrix)"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestIndexingSharesRowMajorStorage(t *testing.T) {
	arena := NewArena(1 << 20)
	v := arena.New(Matrix, 2, 3, 4)
	for i := range v.Data {
		v.Data[i] = graph.Int(i)
	}
	clone, m := arena.Clone(v), v.At(1)
	r := m.At(2)
	x := r.At(3)
	if m.Rows() != 3 || m.Cols() != 4 || r.Kind != RowVector || !x.IsScalar() || x.Data[0] != graph.Int(23) {
		t.Fatalf("got %v, %v and %v", m, r, x)
	}
	if x.Data[0] = graph.Int(-1); v.Data[23] != graph.Int(-1) || clone.Data[23] != graph.Int(23) {
		t.Error("a write must reach the value and not its clone")
	}
}

func TestArenaKeepsLiveStorageAndReusesTheRest(t *testing.T) {
	arena := NewArena(1 << 20)
	live := arena.Dims(1, 2, 3)
	round := func() {
		defer arena.Release(arena.Mark())
		for _, n := range []int{10, 300, 5000, 7, 20_000} {
			clear(arena.Ints(n))
		}
	}
	if n := testing.AllocsPerRun(20, round); n != 0 || !slices.Equal(live, []int{1, 2, 3}) {
		t.Errorf("%v allocations a round; the live storage holds %v", n, live)
	}
	// What was freed does not count against the limit.
	for n := 100_000; n < 100_010; n++ {
		mark := arena.Mark()
		arena.Ints(n)
		arena.Release(mark)
	}
}

func TestArenaRefusesBeforeAllocating(t *testing.T) {
	for name, request := range map[string]func(a *Arena){
		"one value":       func(a *Arena) { a.New(Vector, 1<<18) },
		"an overflow":     func(a *Arena) { a.New(Matrix, math.MaxInt32+1, math.MaxInt32+1, 4) },
		"empty, but huge": func(a *Arena) { a.New(Matrix, 0, 1<<40) },
		"many values": func(a *Arena) {
			for range 1 << 18 {
				a.Scalar(Real, graph.Int(0))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			arena := NewArena(1 << 20)
			defer func() {
				if _, refused := recover().(*LimitError); !refused || arena.budget.held > 1<<20 {
					t.Errorf("refused: %v, holding %d bytes", refused, arena.budget.held)
				}
			}()
			request(arena)
		})
	}
}
