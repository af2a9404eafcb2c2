package diagnostics

import (
	"math"
	"sort"
	"sync/atomic"

	"gonum.org/v1/gonum/mathext"
)

// tied marks an origin whose value equals the one before it. MaxDraws leaves the bit free.
const tied = 1 << 31

// ranked computes the statistics that depend only on the order of the draws, which it finds sorted and uses up.
func (s *Summarizer) ranked(summary *Summary, median float64) {
	lowTail, highTail := Quantile(s.halves.values, 0.05), Quantile(s.halves.values, 0.95)
	sorted, origins := s.keepHalves()
	if len(sorted) == 0 || sorted[0] == sorted[len(sorted)-1] {
		return
	}
	atMost := func(limit float64) int {
		return sort.Search(len(sorted), func(i int) bool { return sorted[i] > limit })
	}
	low, high := origins[:atMost(lowTail)], origins[atMost(highTail):]
	scores := newScorer(len(sorted))
	folded := s.foldedRHat(sorted, origins, median, &scores)
	for i, x := range sorted[1:] {
		var mark uint32
		if x == sorted[i] {
			mark = tied
		}
		origins[i+1] |= mark
	}
	summary.ESSTail = Stat(min(s.indicatorESS(low), s.indicatorESS(high)))
	s.placeScores(origins, &scores)
	s.halves.centre()
	summary.RHat, summary.ESSBulk = Stat(max(s.halves.rhat(), folded)), Stat(s.halves.ess())
}

// keepHalves drops from the sorted draws those that belong to no half chain.
func (s *Summarizer) keepHalves() ([]float64, []uint32) {
	values, n := s.halves.values, len(s.halves.all())
	if n < len(values) {
		kept := 0
		for i, origin := range s.origins {
			if int(origin) < n {
				values[kept], s.origins[kept] = values[i], origin
				kept++
			}
		}
	}
	return values[:n], s.origins[:n]
}

// indicatorESS is the effective sample size of the share of draws that are among some.
func (s *Summarizer) indicatorESS(among []uint32) float64 {
	indicator := s.halves.all()
	clear(indicator)
	for _, origin := range among {
		indicator[origin&^tied] = 1
	}
	s.halves.centre()
	return s.halves.ess()
}

// placeScores puts the normal score of each draw's rank in the draw's place. Ties share their mean rank.
func (s *Summarizer) placeScores(origins []uint32, scores *scorer) {
	dst := s.halves.all()
	for first, polled := 0, 0; first < len(origins); {
		if first-polled >= stretch {
			s.halves.poll.after(first - polled)
			polled = first
		}
		end := first + 1
		for end < len(origins) && origins[end] >= tied {
			end++
		}
		for score := scores.at(first + end - 1); first < end; first++ {
			dst[origins[first]&^tied] = score
		}
	}
}

// foldedRHat ranks the distances from a centre, by merging from the two ends of the sorted values. R-hat needs
// only sums of their scores, so none is stored. It is 0 if the distances are all equal, which says nothing.
func (s *Summarizer) foldedRHat(sorted []float64, origins []uint32, centre float64, scores *scorer) float64 {
	sums, length, squares := s.halves.means, uint32(s.halves.length), 0.0
	clear(sums)
	// Those left to rank are sorted[low:high], and those of sorted[from:to] beyond them are equally far.
	low, high, from, to := 0, len(sorted), 0, len(sorted)
	farthest, side := farther(sorted[low], sorted[high-1], centre)
	for low < high {
		taken, distance := high-1+(low-high+1)&-side, farthest
		if low, high = low+side, high-1+side; (high-low)%stretch == 0 {
			s.halves.poll.after(len(sorted))
		}
		if low < high {
			if farthest, side = farther(sorted[low], sorted[high-1], centre); farthest == distance {
				continue
			}
		}
		score, count := scores.at(high-low+to-from-1), to-from-high+low
		if squares += score * score * float64(count); count == 1 {
			sums[origins[taken]/length] += score
		} else {
			for _, run := range [...][]uint32{origins[from:low], origins[high:to]} {
				for _, origin := range run {
					sums[origin/length] += score
				}
			}
		}
		from, to = low, high
	}
	if squares == 0 {
		return 0
	}
	for i, total := range sums {
		s.halves.means[i] = total / float64(length)
		squares -= total * s.halves.means[i]
	}
	s.halves.setVariances(max(squares, 0))
	return s.halves.rhat()
}

// farther returns the bits of the greater distance from the centre, and 1 if that is least's. The bits
// order as the distances do, and comparing integers lets the compiler choose without a branch.
func farther(least, greatest, centre float64) (distance uint64, side int) {
	below, above := math.Float64bits(centre-least)<<1, math.Float64bits(greatest-centre)<<1
	if below > above {
		side = 1
	}
	return max(below, above), side
}

// scorer gives Blom's normal scores of ranks among n.
type scorer struct {
	n int
	// table has every score of a small sample. Those of a large one are expanded about an anchor.
	table            []float64
	anchor, reach    int
	z, step, a, b, c float64
}

// maxTabled bounds the table of scores that outlives a summary to 1 MiB.
const maxTabled = 1 << 16

// lastTable is shared because every variable of a job, and most jobs, have the same size.
var lastTable atomic.Pointer[[]float64]

func newScorer(n int) scorer {
	s := scorer{n: n, reach: -1}
	if table := lastTable.Load(); table != nil && len(*table) == 2*n-1 {
		s.table = *table
	} else if n <= maxTabled {
		table := make([]float64, 2*n-1)
		for i := range n - 1 {
			table[i] = s.expand(i)
			table[2*n-2-i] = -table[i]
		}
		lastTable.Store(&table)
		s.table = table
	}
	return s
}

// at is the score of the 0-based rank doubledRank/2. It is quickest for ranks in order.
func (s *scorer) at(doubledRank int) float64 {
	if s.table != nil {
		return s.table[doubledRank]
	}
	return s.expand(doubledRank)
}

// expand uses the Taylor series of the normal quantile to the fourth power, where the rest is under 1e-13.
func (s *scorer) expand(doubledRank int) float64 {
	if offset := doubledRank - s.anchor; offset > s.reach || -offset > s.reach {
		size := float64(s.n) + 0.25
		z := mathext.NormalQuantile((float64(doubledRank)/2 + 1 - 3.0/8) / size)
		s.anchor, s.z, s.step = doubledRank, z, math.Sqrt(2*math.Pi)*math.Exp(z*z/2)/(2*size)
		s.a, s.b, s.c = z/2, (1+2*z*z)/6, z*(7+6*z*z)/24
		s.reach = int(3e-3 / (s.step * (1 + math.Abs(z))))
	}
	u := float64(doubledRank-s.anchor) * s.step
	return s.z + u*(1+u*(s.a+u*(s.b+u*s.c)))
}
