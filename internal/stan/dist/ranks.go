package dist

import (
	"math"
	"math/big"
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// The limits bound the cost of the tables, which grows as the cube of the sample size.
const (
	maxRankPairs   = 40_000
	maxSignedRanks = 1000
)

// buildRankSum tabulates the Mann-Whitney statistic. Its counts are the coefficients of the product
// of (1 - q^(n+i)) / (1 - q^i) for i up to m (Harding 1984), whose cancellation needs exact integers.
func buildRankSum(s settings) (*Named, *NamedError) {
	m, n := int(min(s.Values[0], s.Values[1])), int(max(s.Values[0], s.Values[1]))
	if m*n > maxRankPairs {
		return nil, paramError("n", "m times n is %d, but must be at most %d", m*n, maxRankPairs)
	}
	exact := make([]big.Int, m*n/2+1)
	exact[0].SetInt64(1)
	for i := 1; i <= m; i++ {
		top := min(len(exact)-1, i*n)
		for u := top; u >= n+i; u-- {
			exact[u].Sub(&exact[u], &exact[u-n-i])
		}
		for u := i; u <= top; u++ {
			exact[u].Add(&exact[u], &exact[u-i])
		}
	}
	counts := make([]float64, len(exact))
	for u := range exact {
		counts[u], _ = exact[u].Float64()
	}
	return tabulate(counts, m*n), nil
}

// buildSignedRank tabulates the sums of the subsets of 1 to n.
func buildSignedRank(s settings) (*Named, *NamedError) {
	n := int(s.Values[0])
	counts := make([]float64, n*(n+1)/4+1)
	counts[0] = 1
	for i := 1; i <= n; i++ {
		for u := min(len(counts)-1, i*(i+1)/2); u >= i; u-- {
			counts[u] += counts[u-i]
		}
	}
	return tabulate(counts, n*(n+1)/2), nil
}

// tabulate builds a symmetric distribution over 0 to last from the counts of its lower half.
func tabulate(counts []float64, last int) *Named {
	cumulative, total := make([]float64, len(counts)), 0.0
	for u, count := range counts {
		if 2*u == last {
			count /= 2 // the middle belongs to both halves
		}
		total += count
		cumulative[u] = total
	}
	logMass := &graph.Function{Name: "tabulated", Eval: func(args, partials []float64) float64 {
		clear(partials)
		u := min(args[0], float64(last)-args[0])
		if u < 0 || args[0] != math.Floor(args[0]) {
			return math.Inf(-1)
		}
		return math.Log(counts[int(u)] / (2 * total))
	}}
	return &Named{
		Discrete: true, High: float64(last),
		density: func(b *graph.Builder, x []graph.Real) graph.Real { return b.Call(logMass, x[0]) },
		draw: func(r *random.Rand, x []float64) {
			u, _ := slices.BinarySearch(cumulative, r.Float64()*total)
			if r.Bool() {
				u = last - u
			}
			x[0] = float64(u)
		},
	}
}
