package diagnostics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// Prediction says how well a model predicts one observation, after Vehtari, Gelman and Gabry (2017),
// Statistics and Computing 27(5). Its terms are logs of densities.
type Prediction struct {
	// Fitted is the density given all the data. LOO and WAIC estimate that given the other observations.
	Fitted, LOO, WAIC float64
	// ParetoK is the shape of the importance ratios' tail. It is +Inf if that cannot be fitted, and -Inf
	// if the ratios have no tail.
	ParetoK float64
}

// Predict judges one observation from the draws of its log likelihood. It reports false unless there
// are two or more and all are finite. Efficiency is the effective sample size of the likelihood per
// draw; if it is 0, it is estimated from the chains.
func (s *Summarizer) Predict(draws Draws, variable int, efficiency float64) (p Prediction, ok bool, err error) {
	if err := s.load(draws, variable); err != nil || len(s.halves.values) < 2 {
		return p, false, err
	}
	s.spare = append(s.spare[:0], s.halves.values...)
	s.origins = resize(s.origins, len(s.spare))
	s.sorter.sort(s.spare, s.origins)
	sorted, n := s.spare, float64(len(s.spare))
	low, high := sorted[0], sorted[len(sorted)-1]
	if !(high-low < math.Inf(1)) {
		return p, false, nil
	}
	likelihoods := s.halves.values
	add(likelihoods, -high)
	vec.ExpSlice(likelihoods, likelihoods)
	p.Fitted = high + math.Log(sum(likelihoods)/n)
	p.WAIC = p.Fitted - stat.Variance(sorted, nil)
	if efficiency == 0 {
		s.halves.centre()
		if efficiency = s.halves.ess() / n; !(efficiency > 0) {
			efficiency = 1
		}
	}

	// The importance ratios are the reciprocals of the likelihoods, scaled so that the largest is 1.
	ratios := likelihoods
	for i, x := range sorted {
		ratios[len(ratios)-1-i] = low - x
	}
	vec.ExpSlice(ratios, ratios)
	tailLength := tailLength(n, efficiency)
	body, tail := ratios[:len(ratios)-tailLength], ratios[len(ratios)-tailLength:]
	p.ParetoK = smoothTail(tail, body[len(body)-1])
	if math.IsInf(p.ParetoK, 0) {
		p.LOO = low + math.Log(n/sum(ratios))
		return p, true, nil
	}
	// A ratio that was not smoothed, times its likelihood, is exp(low).
	terms := append(make([]float64, 0, 1+len(tail)), low+math.Log(float64(len(body))))
	for i, ratio := range tail {
		terms = append(terms, math.Log(ratio)+sorted[tailLength-1-i])
	}
	p.LOO = floats.LogSumExp(terms) - math.Log(sum(ratios))
	return p, true, nil
}

// smoothTail replaces increasing ratios, which end at 1, by the quantiles of a generalised Pareto
// distribution above the cutoff, and returns its shape (Vehtari et al. 2024, JMLR 25(72)). If that is
// infinite, the ratios are as they were.
func smoothTail(tail []float64, cutoff float64) float64 {
	const shortest = 5
	if cutoff == 1 {
		return math.Inf(-1)
	} else if len(tail) < shortest {
		return math.Inf(1)
	}
	excess := make([]float64, len(tail))
	for i, ratio := range tail {
		excess[i] = ratio - cutoff
	}
	k, sigma := fitPareto(excess)
	if math.IsNaN(k) || math.IsInf(k, 0) || !(sigma > 0) {
		return math.Inf(1)
	}
	for i := range tail {
		p := (float64(i) + 0.5) / float64(len(tail))
		tail[i] = min(1, cutoff+sigma*math.Expm1(-k*math.Log1p(-p))/k)
	}
	return k
}

// fitPareto estimates shape and scale from increasing values, after Zhang and Stephens (2009),
// Technometrics 51(3). The shape is drawn towards 1/2 as by ten more values.
func fitPareto(x []float64) (k, sigma float64) {
	n := float64(len(x))
	shapeAt := func(theta float64) (total float64) {
		for _, value := range x {
			total += math.Log1p(-theta * value)
		}
		return total / n
	}
	grid := make([]float64, 30+int(math.Sqrt(n)))
	profile, quartile := make([]float64, len(grid)), x[int(n/4+0.5)-1]
	for j := range grid {
		grid[j] = 1/x[len(x)-1] + (1-math.Sqrt(float64(len(grid))/(float64(j)+0.5)))/(3*quartile)
		k := shapeAt(grid[j])
		profile[j] = n * (math.Log(-grid[j]/k) - k - 1)
	}
	theta, total := 0.0, floats.LogSumExp(profile)
	for j := range grid {
		theta += grid[j] * math.Exp(profile[j]-total)
	}
	k = shapeAt(theta)
	return (k*n + 5) / (n + 10), -k / theta
}

// WeightTail is the Pareto shape of the tail of importance weights, as in a [Prediction]. It overwrites their logs.
func WeightTail(logWeights []float64) float64 {
	slices.Sort(logWeights)
	n := len(logWeights)
	if n < 2 || math.IsNaN(logWeights[0]) || math.IsInf(logWeights[n-1], 0) {
		return math.Inf(1)
	}
	top := logWeights[n-1-tailLength(float64(n), 1):]
	add(top, -logWeights[n-1])
	vec.ExpSlice(top, top)
	return smoothTail(top[1:], top[0])
}

func tailLength(draws, efficiency float64) int {
	return int(math.Ceil(min(0.2*draws, 3*math.Sqrt(draws/efficiency))))
}
