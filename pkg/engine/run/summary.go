package run

import (
	"slices"
	"sync"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
)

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

// EachVariable runs a task for each variable of some draws, as many at once as their memory allows.
func EachVariable(c *Crew, draws Draws, task func(s *diagnostics.Summarizer, variable int) error) error {
	variables, length := len(draws.Variables()), CountDraws(draws)
	c = c.AtMost(summariesAtOnce(variables, float64(length)))
	used := make([]*diagnostics.Summarizer, c.Size())
	err := c.Each(variables, func(w *Worker, variable int) error {
		if used[w.slot] == nil {
			used[w.slot] = summarizers.Get().(*diagnostics.Summarizer)
			used[w.slot].Poll = w.Poll
		}
		return task(used[w.slot], variable)
	})
	for _, s := range used {
		if s != nil && err == nil && length <= pooledDraws {
			s.Poll = nil
			summarizers.Put(s)
		}
	}
	return err
}

// Summarize computes the summary of any draws.
func Summarize(c *Crew, draws Draws) ([]diagnostics.Summary, error) {
	summary := make([]diagnostics.Summary, len(draws.Variables()))
	err := EachVariable(c, draws, func(s *diagnostics.Summarizer, variable int) (err error) {
		summary[variable], err = s.Summarize(draws, variable)
		return err
	})
	if err != nil {
		return []diagnostics.Summary{}, err
	}
	return summary, nil
}

// EnergyFraction is a chain's E-BFMI, from its sampler statistics, which may be nil.
func EnergyFraction(perDraw Draws, chain int) (diagnostics.Stat, error) {
	if perDraw == nil || !slices.Contains(perDraw.Variables(), "energy") {
		return diagnostics.Undefined(), nil
	}
	energy := make([]float64, perDraw.Len(chain))
	if err := perDraw.Read(energy, slices.Index(perDraw.Variables(), "energy"), chain, 0); err != nil {
		return 0, err
	}
	return diagnostics.EBFMI(slices.DeleteFunc(energy, func(e float64) bool { return !Finite(e) })), nil
}
