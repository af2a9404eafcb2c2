package data

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestDecimalsReadAsStrconvReadsThem(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		text := strconv.FormatFloat(rng.NormFloat64()*math.Pow10(rng.IntN(22)-4), 'f', rng.IntN(19), 64)
		want, _ := strconv.ParseFloat(text, 64)
		s := scanner{text: []byte(text)}
		if got, ok := s.numeral(); !ok || math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%s is read as %v (%v)", text, got, ok)
		}
	}
}
