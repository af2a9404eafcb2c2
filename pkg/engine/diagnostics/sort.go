package diagnostics

import (
	"cmp"
	"math"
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
	bits := math.Float64bits(x)
	return bits ^ (-(bits >> 63) | 1<<63)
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

// partition moves the values that are at most the pivot to the front, and counts them. It swaps every
// value, since a branch would be mispredicted half the time.
func (s *sorter) partition(values []float64, origins []uint32, pivot uint64) (front int) {
	for from, to := range s.poll.stretches(len(values)) {
		front = partitionFrom(values[:to], origins[:to], pivot, from, front)
	}
	return front
}

func partitionFrom(values []float64, origins []uint32, pivot uint64, from, front int) int {
	origins = origins[:len(values)]
	for i := from; i < len(values); i++ {
		x, step := values[i], 0
		if orderedBits(x) <= pivot {
			step = 1
		}
		values[i], values[front] = values[front], x
		origins[i], origins[front] = origins[front], origins[i]
		front += step
	}
	return front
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
