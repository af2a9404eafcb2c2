package nuts

const largestRank = 64

// budget decides how rich a metric is worth its cost. Costs are rough nanoseconds, from operation
// counts and never from a clock, so that a run can be repeated.
type budget struct {
	form     string
	dim      int
	leapfrog float64 // the cost of a step with a diagonal metric
}

const (
	modelOperation = 0.25 // of a gradient, on average
	multiplyAdd    = 0.1  // in a matrix product
)

func newBudget(form string, dim, operations int) budget {
	return budget{form, dim, 80 + 1.5*float64(dim) + modelOperation*float64(operations)}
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
	return (5*b.window()+3*k)*b.dim + 6*k*k
}

// subspace is how many directions to examine, given n draws.
func (b budget) subspace(n int) int {
	switch {
	case b.form == Diagonal || b.form == Identity || b.dim == 1:
		return 0
	case b.form == Dense:
		return min(b.dim, int(float64(n)*P["share"]))
	}
	k := min(int(float64(n)*P["share"]), largestRank, max(8, int(P["rankcost"]*b.leapfrog/b.lowRankCost(1))))
	if 4*k >= 3*b.dim && b.dim <= largestRank && b.dim < n {
		return b.dim
	}
	return min(k, b.dim)
}

func (b budget) lowRankCost(rank int) float64 { return 4 * multiplyAdd * float64(rank*b.dim) }

// prefersDense reports whether to multiply out a metric of this rank.
func (b budget) prefersDense(rank int) bool {
	return b.form == Dense || b.form == Auto && rank > 0 && 2*multiplyAdd*float64(b.dim*b.dim) < 40+b.lowRankCost(rank)
}

// fitCost is the cost of fitting k directions to n draws.
func (b budget) fitCost(n, k int) float64 {
	return float64(n*b.dim)*(2+16*multiplyAdd*float64(k)) + float64(k*k)*(100+3*float64(k))
}

// P holds experimental settings.
var P = map[string]float64{"share": 0.5, "rankcost": 2, "cutoff": 2, "gamma": 1e-5, "freeze": 0.85, "space": 0.2,
	"fitshare": 0.3, "keep": 0.5, "penalty": 0, "tau": 10, "earlydepth": 10, "dcut": 1}
