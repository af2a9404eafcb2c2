package diagnostics

import (
	"encoding/json"
	"math"
	"strconv"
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
	err := json.Unmarshal(text, &stats)
	*s = make(Stats, len(stats))
	for i, x := range stats {
		(*s)[i] = float64(x)
	}
	return err
}

// Quantiles writes to dst those of a sample that is not empty, at some probabilities, as R's default
// interpolates them. They are NaN if a value is.
func (s *Summarizer) Quantiles(dst, sample []float64, probabilities ...float64) {
	sorted := s.ranking.sort(sample)
	for i, p := range probabilities {
		if dst[i] = Quantile(sorted, p); math.IsNaN(sorted[0]) || math.IsNaN(sorted[len(sorted)-1]) {
			dst[i] = math.NaN()
		}
	}
}

// Sort returns a sample in order, with any NaN at the ends. The result lasts until s is next used.
func (s *Summarizer) Sort(sample []float64) []float64 {
	if len(sample) == 0 {
		return nil
	}
	return s.ranking.sort(sample)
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
