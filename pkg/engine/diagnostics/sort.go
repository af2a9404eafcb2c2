package diagnostics

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

const (
	indexMask = 1<<32 - 1
	digitBits = 11
	digitMask = 1<<digitBits - 1
	// Below radixFrom, clearing the radix sort's counters costs more than comparing. Above radixTo its
	// scratch leaves the cache.
	radixFrom = 128
	radixTo   = 1 << 14
)

// sorter sorts in place, with scratch that does not grow with the sample.
type sorter struct {
	keys, spare []uint64
	sorted      []float64
	poll        poller
}

// orderedBits maps numbers to integers of the same order, with any NaN at the ends.
func orderedBits(x float64) uint64 {
	b := math.Float64bits(x)
	return b ^ (uint64(int64(b)>>63) | 1<<63)
}

// sort orders values, with any NaN at the ends, and moves origins along with them.
func (s *sorter) sort(values []float64, origins []uint32) {
	for len(values) > radixTo {
		pivot := pickPivot(values)
		front := s.partition(values, origins, pivot)
		if front < len(values) {
			s.sort(values[front:], origins[front:])
		} else if pivot > 0 { // the pivot is the greatest value, so its copies need no sorting
			front = s.partition(values, origins, pivot-1)
		} else {
			return
		}
		values, origins = values[:front], origins[:front]
	}
	s.sortBlock(values, origins)
}

// pickPivot samples at random, so that no arrangement of the values is slow.
func pickPivot(values []float64) uint64 {
	var sample [31]uint64
	for i := range sample {
		sample[i] = orderedBits(values[rand.N(len(values))])
	}
	slices.Sort(sample[:])
	return sample[len(sample)/2]
}

// partition moves the values that are at most the pivot to the front, and counts them. It marks the misplaced
// values of a block from each end, so that no branch depends on one (Edelkamp and Weiß 2016, BlockQuicksort).
func (s *sorter) partition(values []float64, origins []uint32, pivot uint64) int {
	swap := func(i, j int) {
		values[i], values[j], origins[i], origins[j] = values[j], values[i], origins[j], origins[i]
	}
	low, high := 0, len(values)
	for left, right, rounds := uint64(0), uint64(0), 1; high-low >= 128; rounds++ {
		if left == 0 {
			left = markAbove((*[64]float64)(values[low:]), pivot)
		}
		if right == 0 {
			right = ^markAbove((*[64]float64)(values[high-64:]), pivot)
		}
		for ; left != 0 && right != 0; left, right = left&(left-1), right&(right-1) {
			swap(low+bits.TrailingZeros64(left), high-64+bits.TrailingZeros64(right))
		}
		if left == 0 {
			low += 64
		}
		if right == 0 {
			high -= 64
		}
		if rounds%(stretch/64) == 0 {
			s.poll.after(stretch)
		}
	}
	for i := low; i < high; i++ {
		if orderedBits(values[i]) <= pivot {
			swap(i, low)
			low++
		}
	}
	return low
}

func markAbove(block *[64]float64, pivot uint64) (marks uint64) {
	for i := 63; i >= 0; i-- {
		_, above := bits.Sub64(pivot, orderedBits(block[i]), 0)
		marks, _ = bits.Add64(marks, marks, above)
	}
	return marks
}

// sortBlock radix-sorts on the leading 32 bits of each value's distance from a typical one, which leaves
// very few neighbours to compare. The low half of a key is the value's index.
func (s *sorter) sortBlock(values []float64, origins []uint32) {
	if len(values) == 0 {
		return
	}
	s.keys, s.spare, s.sorted = resize(s.keys, len(values)), resize(s.spare, len(values)), resize(s.sorted, len(values))
	typical := values[len(values)/2]
	if !(math.Abs(typical) < 0x1p900) {
		typical = 0
	}
	keys, sorted := s.keys, s.sorted
	for i, x := range values {
		keys[i] = orderedBits(x-typical)&^indexMask | uint64(i)
	}
	if len(keys) < radixFrom {
		slices.Sort(keys)
	} else {
		radixSort(s.spare, keys)
		keys = s.spare
	}
	for i, key := range keys {
		sorted[i] = values[key&indexMask]
	}
	for i := 1; i < len(sorted); i++ {
		if sorted[i] < sorted[i-1] {
			i = sortRun(sorted, keys, i, values)
		}
	}
	for i, key := range keys {
		keys[i] = uint64(origins[key&indexMask])
	}
	for i, origin := range keys {
		values[i], origins[i] = sorted[i], uint32(origin)
	}
}

// radixSort sorts keys into dst by their high halves, overwriting keys.
func radixSort(dst, keys []uint64) {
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
		scatter(dst, keys, &next[pass], uint(32+pass*digitBits))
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
func sortRun(sorted []float64, keys []uint64, i int, values []float64) int {
	first, last, high := i, i, keys[i]>>32
	for first > 0 && keys[first-1]>>32 == high {
		first--
	}
	for last+1 < len(keys) && keys[last+1]>>32 == high {
		last++
	}
	slices.SortFunc(keys[first:last+1], func(a, b uint64) int { return cmp.Compare(values[a&indexMask], values[b&indexMask]) })
	for j := first; j <= last; j++ {
		sorted[j] = values[keys[j]&indexMask]
	}
	return last
}
