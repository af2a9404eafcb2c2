package engine

import (
	"context"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
)

// lags is the longest lag of the autocorrelation in Details.
const lags = 40

// Details are the diagnostics that are too bulky for a [Result].
type Details struct {
	Chains    []ChainDetails    `json:"chains"`
	Variables []VariableDetails `json:"variables"`
}

// ChainDetails adds the energy diagnostic to a chain's totals.
type ChainDetails struct {
	Chain
	// EBFMI is undefined for a sampler that has no energy.
	EBFMI diagnostics.Stat `json:"e_bfmi"`
}

// VariableDetails describes one variable in each chain.
type VariableDetails struct {
	Variable string             `json:"variable"`
	Mean     []diagnostics.Stat `json:"mean"`
	SD       []diagnostics.Stat `json:"sd"`
	// Autocorrelation is the mean over the chains that moved, from lag 0.
	Autocorrelation []diagnostics.Stat `json:"autocorrelation"`
}

// Diagnose computes the details of a finished run.
func Diagnose(ctx context.Context, result *Result, draws map[Kind]Draws, scheduler Scheduler) (*Details, error) {
	kept := draws[KindDraws]
	d := &Details{Chains: make([]ChainDetails, len(result.Chains)), Variables: make([]VariableDetails, len(kept.Variables()))}
	longest := 0
	for chain := range kept.Chains() {
		longest = max(longest, kept.Len(chain))
	}
	figures := len(d.Variables) * (2*len(d.Chains) + lags)
	if err := scheduler.Claim(8*longest*min(scheduler.Workers(), 1+len(d.Variables)) + bytesPerFigure*figures); err != nil {
		return nil, err
	}
	err := newCrew(ctx, scheduler).each(len(d.Chains)+len(d.Variables), func(w *worker, i int) (err error) {
		if i < len(d.Chains) {
			d.Chains[i].Chain = result.Chains[i]
			d.Chains[i].EBFMI, err = energyFraction(draws[KindSampler], i)
		} else {
			i -= len(d.Chains)
			d.Variables[i], err = describe(w, kept, i)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return d, nil
}

func describe(w *worker, draws Draws, variable int) (VariableDetails, error) {
	d := VariableDetails{Variable: draws.Variables()[variable], Autocorrelation: make([]diagnostics.Stat, lags+1)}
	var values []float64
	var correlation [lags + 1]float64
	var counts [lags + 1]diagnostics.Stat
	longest := 0
	for chain := range draws.Chains() {
		n := draws.Len(chain)
		values, longest = slices.Grow(values[:0], n)[:n], max(longest, n)
		if err := w.poll(); err != nil {
			return d, err
		}
		if err := draws.Read(values, variable, chain, 0); err != nil {
			return d, err
		}
		mean, sd := diagnostics.Describe(values, correlation[:])
		d.Mean, d.SD = append(d.Mean, diagnostics.Stat(mean)), append(d.SD, diagnostics.Stat(sd))
		for lag, value := range correlation {
			if finite(value) {
				d.Autocorrelation[lag] += diagnostics.Stat(value)
				counts[lag]++
			}
		}
	}
	for lag, count := range counts {
		d.Autocorrelation[lag] /= count
	}
	d.Autocorrelation = d.Autocorrelation[:min(longest, lags+1)]
	return d, nil
}

// energyFraction is a chain's E-BFMI, from its sampler statistics, which may be nil.
func energyFraction(perDraw Draws, chain int) (diagnostics.Stat, error) {
	if perDraw == nil || !slices.Contains(perDraw.Variables(), "energy") {
		return diagnostics.Undefined(), nil
	}
	energy := make([]float64, perDraw.Len(chain))
	if err := perDraw.Read(energy, slices.Index(perDraw.Variables(), "energy"), chain, 0); err != nil {
		return 0, err
	}
	return diagnostics.EBFMI(slices.DeleteFunc(energy, func(e float64) bool { return !finite(e) })), nil
}
