package diagnostics

import (
	"fmt"
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

const (
	// BytesPerDraw bounds a Summarizer's memory, per draw of one variable over all chains.
	BytesPerDraw = 64
	// MaxDraws is the most draws of one variable, over all chains, that can be summarised.
	MaxDraws = 1 << 30

	// madToSD makes the median absolute deviation estimate the sd of a normal.
	madToSD = 1.4826
)

// Summarize summarises one variable, given by chain.
func Summarize(chains [][]float64) Summary {
	summary, err := new(Summarizer).Summarize(InMemory{Names: []string{""}, Values: [][][]float64{chains}}, 0)
	if err != nil {
		return undefinedSummary("")
	}
	return summary
}

// Summarizer summarises one variable after another, reusing its memory. The zero value is ready.
// It is not safe for concurrent use.
type Summarizer struct {
	// Poll, if set, is called between and within passes over the draws. Its error ends the summary.
	Poll func() error

	// draws holds the half chains one after another, then the draws that belong to no half: the
	// middle of an odd chain, and what a chain has beyond the shortest.
	draws   []float64
	halves  splitChains
	ranking ranking
}

// Summarize summarises one variable. Statistics that need a spread are undefined for a constant,
// and all are undefined if a draw is NaN. If the chains differ in length, R-hat and the effective
// sample sizes use as many draws of each as the shortest has; empty chains are left out.
func (s *Summarizer) Summarize(draws Draws, variable int) (summary Summary, err error) {
	defer catchStop(&err)
	s.halves.poll, s.ranking.poll = s.Poll, s.Poll
	defer func() { s.halves.poll, s.ranking.poll = nil, nil }()
	summary = undefinedSummary(draws.Variables()[variable])
	if err := s.load(draws, variable); err != nil || len(s.draws) == 0 {
		return summary, err
	}
	sorted := s.ranking.sort(s.draws)
	low, high := sorted[0], sorted[len(sorted)-1]
	if math.IsNaN(low) || math.IsNaN(high) {
		return summary, nil
	}
	median := Quantile(sorted, 0.5)
	summary.Median = Stat(median)
	summary.Quantiles = Quantiles{
		Q025: Stat(Quantile(sorted, 0.025)), Q25: Stat(Quantile(sorted, 0.25)), Q50: Stat(median),
		Q75: Stat(Quantile(sorted, 0.75)), Q975: Stat(Quantile(sorted, 0.975)),
	}
	switch {
	case math.IsInf(low, 0) || math.IsInf(high, 0):
		summary.Mean = Stat(low + high)
		return summary, nil
	case low == high:
		summary.Mean, summary.MAD = Stat(low), 0
		if len(sorted) > 1 {
			summary.SD = 0
		}
		return summary, nil
	}
	lowTail, highTail := Quantile(sorted, 0.05), Quantile(sorted, 0.95)
	for _, pass := range [...]func(){
		func() { s.moments(&summary, median, max(-low, high)) },
		func() { summary.ESSTail = Stat(min(s.quantileESS(lowTail), s.quantileESS(highTail))) },
		func() { s.ranked(&summary, median) },
	} {
		if s.Poll != nil {
			if err := s.Poll(); err != nil {
				return summary, err
			}
		}
		pass()
	}
	return summary, nil
}

func undefinedSummary(variable string) Summary {
	u := Undefined()
	return Summary{variable, u, u, u, u, Quantiles{u, u, u, u, u}, u, u, u, u}
}

func (s *Summarizer) load(draws Draws, variable int) error {
	total, chains, shortest := 0, 0, math.MaxInt
	for c := range draws.Chains() {
		if n := draws.Len(c); n > 0 {
			total, chains, shortest = total+n, chains+1, min(shortest, n)
		}
	}
	if total > MaxDraws {
		return fmt.Errorf("%d draws of one variable are more than the %d that can be summarised", total, MaxDraws)
	}
	s.draws = resize(s.draws, total)
	if total == 0 {
		return nil
	}
	half := shortest / 2
	s.halves.reshape(2*chains, half, total)
	split, rest := s.draws[:2*chains*half], s.draws[2*chains*half:]
	for c := range draws.Chains() {
		n := draws.Len(c)
		if n == 0 {
			continue
		}
		for _, part := range [...]struct {
			into     *[]float64
			from, to int
		}{{&split, 0, half}, {&rest, half, shortest - half}, {&split, shortest - half, shortest}, {&rest, shortest, n}} {
			for from := part.from; from < part.to; from += stretch {
				size := min(stretch, part.to-from)
				if err := draws.Read((*part.into)[:size], variable, c, from); err != nil {
					return err
				}
				*part.into = (*part.into)[size:]
				s.halves.poll.after(size)
			}
		}
	}
	return nil
}

// moments shifts the draws by the median, so that a large mean costs no digits.
func (s *Summarizer) moments(summary *Summary, median, largest float64) {
	scale := scaleFor(largest)
	scaled, shift := s.halves.values[:len(s.draws)], median*scale
	for i, x := range s.draws {
		scaled[i] = x*scale - shift
	}
	n := float64(len(scaled))
	mean := sum(scaled) / n
	// The mean is within one sd of the median, so this difference loses at most one bit.
	sd := math.Sqrt((vec.DotProduct(scaled, scaled)-n*mean*mean)/(n-1)) / scale
	summary.Mean, summary.SD = Stat((mean+shift)/scale), Stat(sd)
	s.halves.centre()
	summary.MCSEMean = Stat(sd / math.Sqrt(s.halves.ess()))
}

func (s *Summarizer) quantileESS(limit float64) float64 {
	below := s.halves.values[:len(s.draws)]
	for i, x := range s.draws {
		var bit int
		if x <= limit {
			bit = 1
		}
		below[i] = float64(bit)
	}
	s.halves.centre()
	return s.halves.ess()
}

// ranked overwrites s.draws.
func (s *Summarizer) ranked(summary *Summary, median float64) {
	scores := s.halves.values[:s.halves.count*s.halves.length]
	folded := s.ranking.fold(median, s.draws)
	summary.MAD = Stat(madToSD * Quantile(folded.values, 0.5))

	if !s.ranking.sorted.normalScores(scores, s.ranking.poll) {
		return
	}
	s.halves.centre()
	rhat := s.halves.rhat()
	summary.ESSBulk = Stat(s.halves.ess())
	// Two values equally far from the median fold into a constant, which says nothing.
	if folded.normalScores(scores, s.ranking.poll) {
		s.halves.centre()
		rhat = max(rhat, s.halves.rhat())
	}
	summary.RHat = Stat(rhat)
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
