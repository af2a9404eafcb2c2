// Package fit is what can be asked of draws once a run has ended: some of them, summaries at chosen levels,
// diagnostics by chain, derived quantities, and how well the model predicts. Package export writes them.
package fit

import (
	"context"
	"math"
	"runtime"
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

// SummaryMemory is the bytes that summarising takes, on as many workers as there can be use for.
func SummaryMemory(variables, draws int, levels Levels) int64 {
	const (
		chains = 1 // the costliest way to hold so many draws
		// These are the bytes of one variable's summary and of each of its levels, with their JSON.
		bytesPerSummary, bytesPerLevel = 2048, 256
	)
	perVariable := bytesPerSummary + bytesPerLevel*(len(levels.Quantiles)+len(levels.HDI))
	sorting := run.SummaryMemory(runtime.GOMAXPROCS(0), variables, chains, float64(draws))
	return int64(sorting) + int64(variables)*int64(perVariable)
}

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
