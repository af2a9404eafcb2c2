package conformance

import (
	"errors"
	"fmt"
	"math"
)

const (
	batches = 100
	// tolerance is in standard errors. A correct sampler passes each comparison but for 1 in 100,000.
	tolerance = 4.66
	// fewestEffective keeps a sampler from passing because its errors are too wide to show anything.
	fewestEffective = 300
)

// tally compares a sequence of points with a target's moments. Errors come from the means of
// consecutive batches, so the points may be correlated.
type tally struct {
	moments []Moment
	length  int // of the whole sequence, a multiple of batches
	added   int
	sums    [][batches]float64
	squares []float64
}

func newTally(moments []Moment, length int) *tally {
	return &tally{moments: moments, length: length, sums: make([][batches]float64, len(moments)), squares: make([]float64, len(moments))}
}

func (t *tally) add(x []float64) {
	for i, m := range t.moments {
		deviation := m.Of(x) - m.Mean
		t.sums[i][t.added*batches/t.length] += deviation
		t.squares[i] += deviation * deviation
	}
	t.added++
}

func (t *tally) check() error {
	var failures []error
	n := float64(t.length)
	for i, m := range t.moments {
		var bias, spread float64
		for _, sum := range t.sums[i] {
			bias += sum / n
		}
		for _, sum := range t.sums[i] {
			deviation := sum*batches/n - bias
			spread += deviation * deviation
		}
		standardError := math.Sqrt(spread / (batches - 1) / batches)
		if effective := t.squares[i] / n / (standardError * standardError); effective < fewestEffective {
			failures = append(failures, fmt.Errorf("%s rests on only %.0f effective draws of %d", m.Name, effective, t.length))
		} else if !(math.Abs(bias) <= tolerance*standardError) {
			failures = append(failures, fmt.Errorf("%s is %.4f ± %.4f, not %.4f", m.Name, m.Mean+bias, standardError, m.Mean))
		}
	}
	return errors.Join(failures...)
}
