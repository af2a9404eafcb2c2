package method

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/fault"
)

const (
	// A longer run is thinned to about modeDraws draws before its modes are checked.
	modeDraws = 20_000
	// modeErrors is how many standard errors a component's share may lie from its weight.
	modeErrors = 4.5
	// A chain that should have had absentVisits draws from a component, and has had under a
	// hundredth of its share, missed it, even if other chains make up for that.
	absentVisits = 100
)

// missedModes compares each component's mean responsibility with its weight, which is its exact
// expectation under a mixture.
func missedModes(poll model.Poll, named *model.Named, draws run.Draws) ([]fault.Warning, error) {
	if named == nil || len(named.Weights()) < 2 {
		return nil, nil
	}
	shares, err := responsibilities(poll, named, draws)
	if err != nil {
		return nil, err
	}
	const advice = " The sampler has not crossed freely between the modes, whatever R-hat says. Use exact, a tempered sampler such as mc3, or a wider proposal."
	for component, weight := range named.Weights() {
		chains := shares[component]
		summary, n := diagnostics.Summarize(chains), 0
		for _, chain := range chains {
			n += len(chain)
		}
		// A component that was never visited shows no error of its own; allow that of independent draws.
		standardError := math.Sqrt(weight * (1 - weight) / float64(n))
		if summary.MCSEMean.Defined() {
			standardError = max(standardError, float64(summary.MCSEMean))
		}
		if math.Abs(float64(summary.Mean)-weight) > modeErrors*standardError+1e-9 {
			return []fault.Warning{fault.Warn("missed_mode", "Component %d of the mixture has weight %.3g, but holds %.3f of the draws."+advice, component+1, weight, summary.Mean)}, nil
		}
		var absent []int
		for i, chain := range chains {
			visits := 0.0
			for _, share := range chain {
				visits += share
			}
			if weight*float64(draws.Len(i)) >= absentVisits && visits < weight*float64(len(chain))/100 && len(chain) >= absentVisits {
				absent = append(absent, i)
			}
		}
		if len(absent) > 0 {
			return []fault.Warning{fault.Warn("missed_mode", "Component %d of the mixture has weight %.3g, but was missed by %s."+advice, component+1, weight, ChainList(absent))}, nil
		}
	}
	return nil, nil
}

// responsibilities is indexed by component, chain and thinned draw.
func responsibilities(poll model.Poll, named *model.Named, draws run.Draws) ([][][]float64, error) {
	size := named.Size() // its variables come first, and are always kept
	stride := max(1, run.CountDraws(draws)/modeDraws)
	shares := make([][][]float64, len(named.Weights()))
	share := make([]float64, len(shares))
	var column, points []float64
	for chain := range draws.Chains() {
		length := draws.Len(chain)
		n := (length + stride - 1) / stride
		column, points = slices.Grow(column[:0], length)[:length], slices.Grow(points[:0], n*size)[:n*size]
		for variable := range size {
			if err := draws.Read(column, variable, chain, 0); err != nil {
				return nil, err
			}
			for i := range n {
				points[i*size+variable] = column[length-1-(n-1-i)*stride]
			}
		}
		for component := range shares {
			shares[component] = append(shares[component], make([]float64, n))
		}
		for i := range n {
			if err := poll(); err != nil {
				return nil, err
			}
			named.Responsibilities(points[i*size:][:size], share)
			for component, value := range share {
				if run.Finite(value) {
					shares[component][chain][i] = value
				}
			}
		}
	}
	return shares, nil
}
