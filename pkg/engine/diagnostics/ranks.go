package diagnostics

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mathext"
)

// ordered is a sample in ascending order. The low half of each key is the index that the value
// had before sorting; the high half is scratch.
type ordered struct {
	values []float64
	keys   []uint64
}

const (
	indexMask = 1<<32 - 1
	digitBits = 11
	digitMask = 1<<digitBits - 1
	// Below this size, clearing the radix sort's counters costs more than comparing.
	radixFrom = 128
)

// ranking sorts a sample once and derives all its ranks from that.
type ranking struct {
	sorted ordered
	spare  []uint64
	poll   poller
}

// sort orders x, with any NaN at the ends. A radix sort on the leading 32 bits of each value's
// distance from a typical one leaves very few neighbours to compare.
func (r *ranking) sort(x []float64) []float64 {
	keys, spare := resize(r.sorted.keys, len(x)), resize(r.spare, len(x))
	typical := x[len(x)/2]
	if !(math.Abs(typical) < 0x1p900) {
		typical = 0
	}
	for from, to := range r.poll.stretches(len(x)) {
		for i := from; i < to; i++ {
			bits := math.Float64bits(x[i] - typical)
			bits ^= -(bits >> 63) | 1<<63
			keys[i] = bits&^indexMask | uint64(i)
		}
	}
	if len(x) < radixFrom {
		slices.Sort(keys)
	} else {
		radixSort(spare, keys, r.poll)
		keys, spare = spare, keys
	}
	values := resize(r.sorted.values, len(x))
	for from, to := range r.poll.stretches(len(x)) {
		for i := from; i < to; i++ {
			values[i] = x[keys[i]&indexMask]
		}
	}
	r.sorted, r.spare = ordered{values, keys}, spare
	for i, polled := 1, 0; i < len(values); i++ {
		if values[i] < values[i-1] {
			if i = r.sorted.sortRun(i, x); i-polled >= stretch {
				r.poll.after(i - polled)
				polled = i
			}
		}
	}
	return values
}

// radixSort sorts keys into dst by their high halves, overwriting keys.
func radixSort(dst, keys []uint64, poll poller) {
	var next [3][1 << digitBits]uint32
	for _, key := range keys {
		next[0][key>>32&digitMask]++
		next[1][key>>(32+digitBits)&digitMask]++
		next[2][key>>(32+2*digitBits)]++
	}
	var a, b, c uint32
	for d := range 1 << digitBits {
		next[0][d], a = a, a+next[0][d]
		next[1][d], b = b, b+next[1][d]
		next[2][d], c = c, c+next[2][d]
	}
	for pass := range next {
		for from, to := range poll.stretches(len(keys)) {
			scatter(dst, keys[from:to], &next[pass], uint(32+pass*digitBits))
		}
		dst, keys = keys, dst
	}
}

func scatter(dst, keys []uint64, next *[1 << digitBits]uint32, shift uint) {
	for _, key := range keys {
		slot := &next[key>>shift&digitMask]
		at := *slot
		*slot = at + 1
		dst[at] = key
	}
}

// sortRun sorts the entries whose keys have the same high half as entry i, and returns the last.
func (o ordered) sortRun(i int, x []float64) int {
	first, last, high := i, i, o.keys[i]>>32
	for first > 0 && o.keys[first-1]>>32 == high {
		first--
	}
	for last+1 < len(o.keys) && o.keys[last+1]>>32 == high {
		last++
	}
	slices.SortFunc(o.keys[first:last+1], func(a, b uint64) int { return cmp.Compare(x[a&indexMask], x[b&indexMask]) })
	for j := first; j <= last; j++ {
		o.values[j] = x[o.keys[j]&indexMask]
	}
	return last
}

// fold orders the distances from centre, into dst, by merging the values on its two sides.
func (r *ranking) fold(centre float64, dst []float64) ordered {
	values, keys, foldedKeys := r.sorted.values, r.sorted.keys, r.spare
	// The farthest value is at one end or the other. The bits of distances order as they do, and
	// comparing integers lets the compiler choose without a branch.
	low, high := 0, len(values)-1
	for i := high; i >= 0; i-- {
		below := math.Float64bits(centre-values[low]) << 1
		above := math.Float64bits(values[high]-centre) << 1
		fromBelow := 0
		if below > above {
			fromBelow = 1
		}
		dst[i] = math.Float64frombits(max(below, above) >> 1)
		foldedKeys[i] = keys[high+(low-high)&-fromBelow]
		low, high = low+fromBelow, high-1+fromBelow
	}
	r.poll.after(len(dst))
	return ordered{dst, foldedKeys}
}

// normalScores writes to dst, at each value's original index, the normal quantile of its rank.
// Ties share their mean rank, and values whose index is beyond dst are not ranked. It uses o up,
// and reports whether the ranked values vary.
func (o ordered) normalScores(dst []float64, poll poller) bool {
	n := len(dst)
	if n == 0 {
		return false
	}
	if n < len(o.values) {
		kept := 0
		for i, key := range o.keys {
			if int(key&indexMask) < n {
				o.values[kept], o.keys[kept] = o.values[i], key
				kept++
			}
		}
	}
	values, keys := o.values[:n], o.keys[:n]
	if n > maxTabled {
		for first, polled := 0, 0; first < n; {
			if first-polled >= stretch {
				poll.after(first - polled)
				polled = first
			}
			end := first + 1
			for end < n && values[end] == values[first] {
				end++
			}
			score := normalScore(first+end-1, n)
			for ; first < end; first++ {
				dst[keys[first]&indexMask] = score
			}
		}
		return values[0] != values[n-1]
	}
	// Ties are as unpredictable as a chain's rejections, so these loops avoid branching on them.
	var first uint64
	previous := values[0]
	for i, v := range values {
		if v > previous {
			first = uint64(i)
		}
		keys[i], previous = first<<32|keys[i]&indexMask, v
	}
	table := scoreTable(n)
	last := n - 1
	for i := n - 1; i >= 0; i-- {
		first := int(keys[i] >> 32)
		dst[keys[i]&indexMask] = table[first+last]
		startsRun := (i - first - 1) >> 63
		last += (i - 1 - last) & startsRun
	}
	return values[0] != values[n-1]
}

// normalScore is Blom's score for the 0-based rank doubledRank/2 among n.
func normalScore(doubledRank, n int) float64 {
	return mathext.NormalQuantile((float64(doubledRank)/2 + 1 - 3.0/8) / (float64(n) + 0.25))
}

// maxTabled bounds the table of scores that outlives a summary to 4 MiB.
const maxTabled = 1 << 18

// lastTable is shared because every variable of a job, and most jobs, have the same size.
var lastTable atomic.Pointer[[]float64]

func scoreTable(n int) []float64 {
	if table := lastTable.Load(); table != nil && len(*table) == 2*n-1 {
		return *table
	}
	table := make([]float64, 2*n-1)
	for i := range n {
		table[i] = normalScore(i, n)
		table[2*n-2-i] = -table[i]
	}
	lastTable.Store(&table)
	return table
}
