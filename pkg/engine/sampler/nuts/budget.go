package nuts

// largestRank bounds the directions that a metric corrects, unless it was asked to be dense.
const largestRank = 64

// Costs are rough nanoseconds. They follow from counts and never from a clock, so that a run can be repeated.
const (
	modelOperation = 0.6
	multiplyAdd    = 0.1 // within a matrix product
)

// budget decides how rich a metric is worth its cost.
type budget struct {
	form     string
	dim      int
	leapfrog float64 // the cost of a step with a diagonal metric
}

func newBudget(form string, dim, operations int) budget {
	return budget{form, dim, 80 + 1.5*float64(dim) + modelOperation*float64(operations)}
}

// warmup is the default length of warm-up. A dense metric needs more draws than dimensions in its last window.
func (b budget) warmup() int {
	if b.form == Dense {
		return max(defaultWarmup, 4*b.dim)
	}
	return defaultWarmup
}

// window is the most draws that a fit looks at.
func (b budget) window() int {
	if b.form == Dense {
		return max(256, 2*b.dim)
	}
	return min(256, max(64, 1<<20/b.dim))
}

// floats is the memory of warm-up.
func (b budget) floats() int {
	k := b.subspace(b.window())
	return (5*b.window()+4*k)*b.dim + 8*k*k
}

// subspace is how many directions to examine, given n draws.
func (b budget) subspace(n int) int {
	k := min(n*4/5, b.dim)
	switch {
	case b.form == Diagonal || b.form == Identity || b.dim == 1 || n < fewestDraws:
		return 0
	case b.form == Dense:
		return k
	}
	// At worst the metric makes a step about four times as dear.
	k = min(k, largestRank, max(8, int(3*b.leapfrog/b.lowRankCost(1))))
	if 4*k >= 3*b.dim && b.dim <= largestRank && b.dim < n {
		return b.dim // with so few left out, finding the subspace would cost more than it saved
	}
	return k
}

func (b budget) lowRankCost(rank int) float64 { return 4 * multiplyAdd * float64(rank*b.dim) }

// prefersDense reports whether to multiply out a metric of this rank.
func (b budget) prefersDense(rank int) bool {
	const extraCalls = 40
	return b.form == Dense || b.form == Auto && rank > 0 && 2*multiplyAdd*float64(b.dim*b.dim) < extraCalls+b.lowRankCost(rank)
}

// affords reports whether fitting k directions to n draws costs less than half of some steps.
func (b budget) affords(n, k, steps int) bool {
	cost := float64(n*b.dim)*(2+16*multiplyAdd*float64(k)) + float64(k*k)*(100+3*float64(k))
	return cost < float64(steps)*b.leapfrog/2
}
