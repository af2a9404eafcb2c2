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
		if dst[i] = quantile(sorted, p); math.IsNaN(sorted[0]) || math.IsNaN(sorted[len(sorted)-1]) {
			dst[i] = math.NaN()
		}
	}
}
