package diagnostics

import (
	"math"
	"sort"
	"strconv"

	jsonv2 "github.com/go-json-experiment/json"
)

// Stats is a list of [Stat] that is quick to encode.
type Stats []float64

// MarshalJSON implements json.Marshaler.
func (s Stats) MarshalJSON() ([]byte, error) {
	text := append(make([]byte, 0, 20*len(s)+2), '[')
	for i, x := range s {
		if i > 0 {
			text = append(text, ',')
		}
		if math.Abs(x) <= math.MaxFloat64 {
			text = strconv.AppendFloat(text, x, 'g', -1, 64)
		} else {
			word, _ := Stat(x).MarshalJSON() // a word cannot fail
			text = append(text, word...)
		}
	}
	return append(text, ']'), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Stats) UnmarshalJSON(text []byte) error {
	var stats []Stat
	err := jsonv2.Unmarshal(text, &stats)
	*s = make(Stats, len(stats))
	for i, x := range stats {
		(*s)[i] = float64(x)
	}
	return err
}

// Quantiles writes to dst those of a sample that is not empty, at some probabilities, as R's default
// interpolates them. They are NaN if a value is.
func (s *Summarizer) Quantiles(dst, sample []float64, probabilities ...float64) {
	sorted := s.Sort(sample)
	for i, p := range probabilities {
		if dst[i] = Quantile(sorted, p); math.IsNaN(sorted[0]) || math.IsNaN(sorted[len(sorted)-1]) {
			dst[i] = math.NaN()
		}
	}
}

// Sort returns a sample in order, with any NaN at the ends. The result lasts until s is next used.
func (s *Summarizer) Sort(sample []float64) []float64 {
	s.halves.values = append(s.halves.values[:0], sample...)
	return s.sort()
}

// SortVariable is [Summarizer.Sort] for all draws of a variable.
func (s *Summarizer) SortVariable(draws Draws, variable int) (_ []float64, err error) {
	defer catchStop(&err)
	defer s.startPolling()()
	if err := s.load(draws, variable); err != nil {
		return nil, err
	}
	return s.sort(), nil
}

// Quantile interpolates a sorted sample that is not empty as R's default does: type 7 of Hyndman and Fan (1996).
func Quantile(sorted []float64, p float64) float64 {
	position := p * float64(len(sorted)-1)
	i := int(position)
	weight := position - float64(i)
	if weight == 0 || sorted[i] == sorted[i+1] {
		return sorted[i]
	}
	return float64((1-weight)*sorted[i]) + float64(weight*sorted[i+1])
}

// medianDistance is the median distance of a sorted sample from a centre.
func medianDistance(sorted []float64, centre float64) float64 {
	// The nearest values are neighbours, so the kth distance is that to an end of the best window of k+1.
	kth := func(k int) float64 {
		from := sort.Search(len(sorted)-k-1, func(i int) bool { return centre-sorted[i] <= sorted[i+k+1]-centre })
		return max(centre-sorted[from], sorted[from+k]-centre)
	}
	return Quantile([]float64{kth((len(sorted) - 1) / 2), kth(len(sorted) / 2)}, 0.5)
}

// HDI is the narrowest interval that holds a share of a sorted sample that is not empty (Chen and Shao
// 1999). Of several modes it spans the gaps too.
func HDI(sorted []float64, share float64) (low, high float64) {
	span := min(int(share*float64(len(sorted))), len(sorted)-1)
	low, high = sorted[0], sorted[span]
	for i, end := range sorted[span:] {
		if !(end-sorted[i] >= high-low) {
			low, high = sorted[i], end
		}
	}
	return low, high
}
