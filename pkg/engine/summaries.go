package engine

import (
	"context"
	"math"
	"strconv"
	"sync"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
)

// Summarize computes the summary of any draws, their variables in parallel.
func Summarize(ctx context.Context, draws Draws, scheduler Scheduler) ([]diagnostics.Summary, error) {
	return summarize(newCrew(ctx, scheduler), draws)
}

// summarizers spares short jobs the cost of fresh memory. Those of long jobs are not kept.
var summarizers = sync.Pool{New: func() any { return new(diagnostics.Summarizer) }}

const pooledDraws = 1 << 16

// summariesAtOnce is how many variables may be summarised side by side: as many as take half the memory
// of their draws, or a little that does not matter.
func summariesAtOnce(variables int, drawsInAll float64) int {
	const little = 48 << 20
	return int(max(1, min(float64(variables), (4*float64(variables)+little/max(1, drawsInAll))/diagnostics.BytesPerDraw)))
}

// SummaryMemory bounds the bytes that it takes to summarise some variables on so many workers.
func SummaryMemory(workers, variables, chains int, drawsInAll float64) float64 {
	return float64(min(workers, summariesAtOnce(variables, drawsInAll))) * diagnostics.MostBytes(chains, drawsInAll)
}

func summarize(c *crew, draws Draws) ([]diagnostics.Summary, error) {
	summary := make([]diagnostics.Summary, len(draws.Variables()))
	c = c.atMost(summariesAtOnce(len(summary), float64(countDraws(draws))))
	used := make([]*diagnostics.Summarizer, len(c.workers))
	err := c.each(len(summary), func(w *worker, variable int) (err error) {
		if used[w.slot] == nil {
			used[w.slot] = summarizers.Get().(*diagnostics.Summarizer)
			used[w.slot].Poll = w.poll
		}
		summary[variable], err = used[w.slot].Summarize(draws, variable)
		return err
	})
	if err != nil {
		return []diagnostics.Summary{}, err
	}
	for _, s := range used {
		if s != nil && countDraws(draws) <= pooledDraws {
			s.Poll = nil
			summarizers.Put(s)
		}
	}
	return summary, nil
}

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
func SummarizeAt(ctx context.Context, draws Draws, levels Levels, scheduler Scheduler) ([]Summary, error) {
	summaries := make([]Summary, len(draws.Variables()))
	c := newCrew(ctx, scheduler).atMost(summariesAtOnce(len(summaries), float64(countDraws(draws))))
	summarizer := perWorker(c, func(w *worker) *diagnostics.Summarizer { return &diagnostics.Summarizer{Poll: w.poll} })
	err := c.each(len(summaries), func(w *worker, variable int) (err error) {
		s := Summary{Quantiles: map[string]diagnostics.Stat{}, HDI: map[string][2]diagnostics.Stat{}}
		if s.Summary, err = summarizer(w).Summarize(draws, variable); err != nil {
			return err
		}
		sorted, err := summarizer(w).SortVariable(draws, variable)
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
