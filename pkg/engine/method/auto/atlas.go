package auto

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/chainmill/chainmill/pkg/engine/method/search"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// atlas tells how much a point belongs to each region.
type atlas struct {
	space                    search.Space
	regions                  []*Region
	logVolumes, logShares, z []float64
	at                       []float64 // the point that logShares is of
}

func newAtlas(space search.Space, regions []*Region) *atlas {
	a := &atlas{space: space, regions: regions, logShares: make([]float64, len(regions)), z: make([]float64, len(space.Coordinates))}
	for _, r := range regions {
		a.logVolumes = append(a.logVolumes, r.Shape.LogVolume(space))
	}
	return a
}

// shares takes each shape for a Student's t, whose tails leave no point without a region.
func (a *atlas) shares(x []float64) []float64 {
	if slices.Equal(a.at, x) {
		return a.logShares
	}
	dim := float64(len(x))
	degrees := 10 + dim
	for k, r := range a.regions {
		squared := min(r.Shape.Standardise(a.space, a.z, x), math.MaxFloat64)
		a.logShares[k] = r.LogWeight - a.logVolumes[k] - (degrees+dim)/2*math.Log1p(squared/degrees)
	}
	floats.AddConst(-floats.LogSumExp(a.logShares), a.logShares)
	a.at = append(a.at[:0], x...)
	return a.logShares
}

func (a *atlas) logShare(region int, x []float64) float64 { return a.shares(x)[region] }

func (a *atlas) choose(rng *random.Rand, x []float64) int {
	left := rng.Float64()
	for k, logShare := range a.shares(x) {
		if left -= math.Exp(logShare); left < 0 {
			return k
		}
	}
	return floats.MaxIdx(a.logShares) // by rounding
}
