package fit

import (
	"context"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/fault"
)

// lags is the longest lag of the autocorrelation in Details.
const lags = 40

// Details are the diagnostics that are too bulky for a result.
type Details struct {
	Chains    []ChainDetails    `json:"chains"`
	Variables []VariableDetails `json:"variables"`
}

// ChainDetails adds the energy diagnostic to a chain's totals.
type ChainDetails struct {
	run.Totals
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
func Diagnose(ctx context.Context, out *run.Output, scheduler run.Scheduler) (*Details, error) {
	result, draws := out.Result, out.Draws
	if len(result.Chains) == 0 {
		return nil, fault.New(fault.WrongState,
			"a job with per_step, sweep or abs has no chains to diagnose; its figures are in its result")
	}
	kept := draws[run.KindDraws]
	d := &Details{Chains: make([]ChainDetails, len(result.Chains)), Variables: make([]VariableDetails, len(kept.Variables()))}
	longest := 0
	for chain := range kept.Chains() {
		longest = max(longest, kept.Len(chain))
	}
	figures := len(d.Variables) * (2*len(d.Chains) + lags)
	if err := scheduler.Claim(8*longest*min(scheduler.Workers(), 1+len(d.Variables)) + run.BytesPerFigure*figures); err != nil {
		return nil, err
	}
	err := run.NewCrew(ctx, scheduler).Each(len(d.Chains)+len(d.Variables), func(w *run.Worker, i int) (err error) {
		if i < len(d.Chains) {
			d.Chains[i].Totals = result.Chains[i]
			d.Chains[i].EBFMI, err = run.EnergyFraction(draws[run.KindSampler], i)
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

func describe(w *run.Worker, draws run.Draws, variable int) (VariableDetails, error) {
	d := VariableDetails{Variable: draws.Variables()[variable], Autocorrelation: make([]diagnostics.Stat, lags+1)}
	var values []float64
	var correlation [lags + 1]float64
	var counts [lags + 1]diagnostics.Stat
	longest := 0
	for chain := range draws.Chains() {
		n := draws.Len(chain)
		values, longest = slices.Grow(values[:0], n)[:n], max(longest, n)
		if err := w.Poll(); err != nil {
			return d, err
		}
		if err := draws.Read(values, variable, chain, 0); err != nil {
			return d, err
		}
		mean, sd := diagnostics.Describe(values, correlation[:])
		d.Mean, d.SD = append(d.Mean, diagnostics.Stat(mean)), append(d.SD, diagnostics.Stat(sd))
		for lag, value := range correlation {
			if run.Finite(value) {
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
