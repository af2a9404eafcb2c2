package diagnostics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

var ones = slices.Repeat([]float64{1}, 1024)

func sum(x []float64) float64 {
	total := 0.0
	for ; len(x) > len(ones); x = x[len(ones):] {
		total += vec.DotProduct(ones, x)
	}
	return total + vec.DotProduct(x, ones)
}

func add(x []float64, constant float64) {
	for len(x) > 0 {
		n := min(len(x), len(ones))
		vec.AddScaled(x[:n], x[:n], constant, ones[:n])
		x = x[n:]
	}
}

// splitChains holds count series of one length, end to end at the start of values.
type splitChains struct {
	values        []float64
	count, length int
	means         []float64
	poll          poller
	// within is the mean of the series' variances, and between the variance of their means.
	within, between float64
	// lags holds the sums of products at each lag from 0, as far as they have been needed.
	lags []float64
	fft  transformer
}

func (s *splitChains) reshape(count, length, room int) {
	s.count, s.length = count, length
	s.values, s.means = resize(s.values, room), resize(s.means, count)
}

// all is the series end to end.
func (s *splitChains) all() []float64 { return s.values[:s.count*s.length] }

func (s *splitChains) series(i int) []float64 { return s.values[i*s.length:][:s.length] }

// centre subtracts each series' mean. The other methods need that done.
func (s *splitChains) centre() {
	squares := 0.0
	for i := range s.count {
		x := s.series(i)
		s.means[i] = sum(x) / float64(s.length)
		for tile := range slices.Chunk(x, tileSize) {
			add(tile, -s.means[i])
			squares += vec.DotProduct(tile, tile)
		}
		s.poll.after(s.count * s.length)
	}
	s.lags = s.lags[:0]
	s.setVariances(squares)
}

// setVariances takes the sum of squares about the series' means.
func (s *splitChains) setVariances(squares float64) {
	s.within, s.between = squares/float64(s.count*(s.length-1)), stat.Variance(s.means, nil)
}

func (s *splitChains) rhat() float64 {
	if s.length < 2 {
		return math.NaN()
	}
	n := float64(s.length)
	return math.Sqrt(s.between/s.within + (n-1)/n)
}

// ess sums autocorrelations by Geyer's (1992) initial monotone sequence.
func (s *splitChains) ess() float64 {
	n := float64(s.length)
	variance := s.within*(n-1)/n + s.between
	if s.length < 3 || variance == 0 {
		return math.NaN()
	}
	correlation := func(lag int) float64 { return 1 - (s.within-s.autocovariance(lag))/variance }
	even, odd := 1.0, correlation(1)
	total, smallestPair, lag := 0.0, math.Inf(1), 0
	for lag < s.length-5 && even+odd > 0 {
		smallestPair = min(smallestPair, even+odd)
		total += smallestPair
		lag += 2
		even, odd = correlation(lag), correlation(lag+1)
	}
	if lag == 0 {
		total = 1 // as R's posterior does when there is no pair to sum
	}
	time := 2*total - 1
	if even > 0 || even+odd >= 0 {
		time += even
	}
	size := float64(s.count) * n
	return size / max(time, 1/math.Log10(size))
}

// Describe returns the mean and sd of one chain, and fills correlation with its autocorrelation
// from lag 0. It overwrites the chain.
func Describe(chain, correlation []float64) (mean, sd float64) {
	n := float64(len(chain))
	largest := 0.0
	for _, x := range chain {
		largest = max(largest, math.Abs(x))
	}
	scale := scaleFor(largest)
	for i := range chain {
		chain[i] *= scale
	}
	if len(chain) > 0 {
		// Starting from a draw keeps a constant chain exactly constant.
		mean = chain[0]
		add(chain, -mean)
	}
	rest := sum(chain) / n
	add(chain, -rest)
	squares := vec.DotProduct(chain, chain)
	for lag := range correlation {
		correlation[lag] = math.NaN()
		if lag < len(chain) {
			correlation[lag] = vec.DotProduct(chain[lag:], chain[:len(chain)-lag]) / squares
		}
	}
	return (mean + rest) / scale, math.Sqrt(squares/(n-1)) / scale
}

// scaleFor is the power of two that brings largest near 1, where squares neither overflow nor vanish.
func scaleFor(largest float64) float64 {
	_, exponent := math.Frexp(largest)
	return math.Ldexp(1, -max(exponent, -1000))
}

// EBFMI is the energy Bayesian fraction of missing information of one Hamiltonian chain
// (Betancourt 2016, arXiv 1604.00695).
func EBFMI(energy []float64) Stat {
	if len(energy) < 2 {
		return Undefined()
	}
	jumps := 0.0
	for i, e := range energy[1:] {
		jumps += (e - energy[i]) * (e - energy[i])
	}
	return Stat(jumps / (stat.Variance(energy, nil) * float64(len(energy)-1)))
}
