package random

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var _ rand.Source = (*Rand)(nil)

// The values are from SFC64 in NumPy 2.5.5, with its state set to 1, 2, 3, 4.
func TestMatchesNumPy(t *testing.T) {
	want := map[int]uint64{0: 7, 9: 17713508104007409768, 999: 17788714317683762265}
	r := Rand{1, 2, 3, 4}
	for i := range 1000 {
		if got := r.Uint64(); want[i] != 0 && got != want[i] {
			t.Errorf("draw %d is %d, want %d", i, got, want[i])
		}
	}
}

// Bins narrow towards the tails, where a ziggurat takes its rare paths.
func TestDistributions(t *testing.T) {
	r := New(1, 0, Sampling)
	for name, probability := range map[string]func(*Rand) float64{
		"uniform":     (*Rand).Float64,
		"normal":      func(r *Rand) float64 { return math.Erfc(-r.Normal()/math.Sqrt2) / 2 },
		"exponential": func(r *Rand) float64 { return -math.Expm1(-r.Exponential()) },
		"integer":     func(r *Rand) float64 { return (float64(r.IntN(7)) + r.Float64()) / 7 },
	} {
		edges := []float64{0, 1e-5, 1e-4, 1e-3, 1 - 1e-3, 1 - 1e-4, 1 - 1e-5, 1}
		for i := 1; i < 200; i++ {
			edges = append(edges, float64(i)/200)
		}
		slices.Sort(edges)
		const n = 4_000_000
		counts, stream := make([]float64, len(edges)-1), *r
		for range n {
			bin, _ := slices.BinarySearch(edges, probability(&stream))
			counts[bin-1]++
		}
		chiSquare, df := 0.0, float64(len(counts)-1)
		for i, count := range counts {
			expected := n * (edges[i+1] - edges[i])
			z := (count - expected) / math.Sqrt(expected)
			if chiSquare += z * z; math.Abs(z) > 5 {
				t.Errorf("%s: %v draws between quantiles %v and %v, want %v", name, count, edges[i], edges[i+1], expected)
			}
		}
		if math.Abs(chiSquare-df) > 4.5*math.Sqrt(2*df) {
			t.Errorf("%s: chi-square %.0f on %v degrees of freedom", name, chiSquare, df)
		}
	}
}

func TestNormalsAreNormalInTurn(t *testing.T) {
	a, b, draws := New(2, 0, Sampling), New(2, 0, Sampling), make([]float64, 10000)
	a.Normals(draws)
	for i, x := range draws {
		if x != b.Normal() {
			t.Fatalf("draw %d differs", i)
		}
	}
}

func TestStreamsAreDistinctAndUncorrelated(t *testing.T) {
	seen, previous, sum := map[uint64]bool{}, 0.0, 0.0
	for seed := range uint64(50) {
		for chain := range 50 {
			for purpose := range Data + 1 {
				r := New(seed, chain, purpose)
				x := r.Normal()
				sum, previous = sum+x*previous, x
				seen[r.Split().Uint64()] = true
			}
		}
	}
	if n := 50 * 50 * 4; len(seen) != n || math.Abs(sum) > 4.5*math.Sqrt(float64(n)) {
		t.Errorf("%d distinct streams of %d; neighbours' correlation %.3f", len(seen), n, sum/float64(n))
	}
}

func TestSavedStateContinues(t *testing.T) {
	r, restored := New(3, 1, Starts), new(Rand)
	r.Normal()
	state, _ := r.MarshalBinary()
	if err := restored.UnmarshalBinary(state); err != nil || *restored != *r {
		t.Errorf("restored %v, %v; want %v", restored, err, r)
	}
	if restored.UnmarshalBinary(state[1:]) == nil {
		t.Error("a short state was taken")
	}
}
