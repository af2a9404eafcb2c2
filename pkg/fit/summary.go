// Package fit is what can be asked of draws once a run has ended: summaries at chosen levels,
// diagnostics by chain, derived quantities, and how well the model predicts.
package fit

import (
	"context"
	"math"
	"strconv"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/run"
)

// Levels chooses the quantiles of a summary, and the shares of its highest-density intervals.
type Levels struct{ Quantiles, HDI []float64 }

// Summary is a variable's summary at chosen levels. Its maps are keyed by [LevelName].
type Summary struct {
	diagnostics.Summary
	Quantiles map[string]diagnostics.Stat    `json:"quantiles"`
	HDI       map[string][2]diagnostics.Stat `json:"hdi,omitempty"`
}

// LevelName spells a probability.
func LevelName(p float64) string { return strconv.FormatFloat(p, 'f', -1, 64) }

// SummarizeAt summarises each variable.
func SummarizeAt(ctx context.Context, draws run.Draws, levels Levels, scheduler run.Scheduler) ([]Summary, error) {
	summaries := make([]Summary, len(draws.Variables()))
	err := run.EachVariable(run.NewCrew(ctx, scheduler), draws, func(summarizer *diagnostics.Summarizer, variable int) (err error) {
		s := Summary{Quantiles: map[string]diagnostics.Stat{}, HDI: map[string][2]diagnostics.Stat{}}
		if s.Summary, err = summarizer.Summarize(draws, variable); err != nil {
			return err
		}
		sorted, err := summarizer.SortVariable(draws, variable)
		if len(sorted) == 0 || math.IsNaN(sorted[0]) || math.IsNaN(sorted[len(sorted)-1]) {
			sorted = []float64{math.NaN()}
		}
		for _, p := range levels.Quantiles {
			s.Quantiles[LevelName(p)] = diagnostics.Stat(diagnostics.Quantile(sorted, p))
		}
		for _, share := range levels.HDI {
			low, high := diagnostics.HDI(sorted, share)
			s.HDI[LevelName(share)] = [2]diagnostics.Stat{diagnostics.Stat(low), diagnostics.Stat(high)}
		}
		summaries[variable] = s
		return err
	})
	return summaries, err
}
