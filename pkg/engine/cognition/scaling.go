package cognition

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/stat"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
)

// The three power laws of a series. Published slopes depend on how the points are binned, down to
// which side of an edge the last one is rounded to. So the edges are computed in samplr's order of
// operations, and conversions to float64 keep the compiler from fusing those.

// Spectrum is the low end of the periodogram, and its line, in logarithms to base 10.
type Spectrum struct {
	Line
	LogFreq []float64 `json:"log_freq"`
	LogPSD  []float64 `json:"log_psd"`
}

// spectrum follows R's spec.pgram: a tenth of each end is tapered by a cosine bell, and the series is
// padded with zeros. The line is fitted to the means of nine windows that overlap by half.
func spectrum(residuals []float64, maxFreq float64) (*Spectrum, error) {
	const taper, windows = 0.1, 9
	n := len(residuals)
	padded := make([]float64, diagnostics.SmoothLength(n))
	copy(padded, residuals)
	tapered := int(float64(n) * taper)
	for i := range tapered {
		weight := (1 - math.Cos(math.Pi*float64(2*i+1)/float64(2*tapered))) / 2
		padded[i] *= weight
		padded[n-1-i] *= weight
	}
	s, step := new(Spectrum), 1/float64(len(padded))
	for i, c := range fourier.NewFFT(len(padded)).Coefficients(nil, padded)[1:] {
		frequency, power := step+float64(float64(i)*step), real(c)*real(c)+imag(c)*imag(c)
		if (frequency < maxFreq || maxFreq >= 0.5) && power > 0 {
			s.LogFreq, s.LogPSD = append(s.LogFreq, log10(frequency)), append(s.LogPSD, math.Log10(power/float64(n)/(1-1.25*taper)))
		}
	}
	if len(s.LogFreq) < 3 {
		return nil, reason(fmt.Sprintf("the series has %d values, which give %d frequencies below %g; a slope needs at least 3", n, len(s.LogFreq), maxFreq))
	}
	low := s.LogFreq[0]
	width := (s.LogFreq[len(s.LogFreq)-1] - low) * 2 / (windows + 1)
	var x, y []float64
	for range windows {
		if mean, ok := meanBetween(s.LogFreq, s.LogPSD, low, low+width); ok {
			x, y = append(x, low+width/2), append(y, mean)
		}
		low += width / 2
	}
	s.Line = fitLine(x, y)
	return s, nil
}

// meanBetween averages the y whose x, which ascend, are at least low and below high.
func meanBetween(x, y []float64, low, high float64) (mean float64, ok bool) {
	from, _ := slices.BinarySearch(x, low)
	to, _ := slices.BinarySearch(x, high)
	return stat.Mean(y[from:to], nil), to > from
}

// log10 rounds a positive number's logarithm as the C library under R does, which math.Log10 often
// does not: it splits off the power of two as fdlibm does, and sums the series of 2 atanh with the
// error of the leading term kept.
func log10(x float64) float64 {
	const twoHigh, twoLow = 3.01029995663611771306e-01, 3.69423907715893078616e-13
	m, exponent := math.Frexp(x)
	if exponent > 0 {
		m, exponent = 2*m, exponent-1
	}
	sum := m + 1
	s := (m - 1) / sum
	lost := (math.FMA(-s, sum, m-1) - s*(m-(sum-1))) / sum
	tail := 0.0
	for k := 37.0; k > 1; k -= 2 {
		tail = (tail + 1/k) * s * s
	}
	natural := 2 * (s + (lost/(1-s*s) + s*tail))
	return float64(float64(exponent)*twoLow) + float64(math.Log10E*natural) + float64(float64(exponent)*twoHigh)
}

// Levy is the frequency of the distances between successive points, and its line, in logarithms to
// base 10. The Lévy exponent is minus the slope.
type Levy struct {
	Line
	FX []float64 `json:"fx"`
	FY []float64 `json:"fy"`
}

// levy counts Euclidean distances in 70 equal bins, and averages the log counts of all but the first
// in seven windows of equal width in log distance.
func levy(points *Rows) (*Levy, error) {
	const bins, windows = 70, 7
	if points.Len() < 3 {
		return nil, tooShort(points.Len(), 3)
	}
	distances := make([]float64, points.Len()-1)
	for i := range distances {
		from, squares := points.row(i), 0.0
		for j, to := range points.row(i + 1) {
			squares += float64((to - from[j]) * (to - from[j]))
		}
		distances[i] = math.Sqrt(squares)
	}
	longest := slices.Max(distances)
	if longest == 0 {
		return nil, reason("the series is constant")
	}
	var counts [bins]float64
	binWidth := longest / bins
	for _, d := range distances {
		// As in R's hist, a bin holds its upper edge, give or take rounding.
		counts[min(max(int(math.Ceil(d/binWidth-1e-7))-1, 0), bins-1)]++
	}
	var x, y []float64
	for bin, count := range counts {
		edge := float64(bin) * binWidth
		if bin == bins-1 {
			edge = longest // samplr labels this one bin by its upper edge
		}
		if bin > 0 && count > 0 {
			x, y = append(x, log10(edge)), append(y, math.Log10(count))
		}
	}
	l, low, width := new(Levy), x[0], (x[len(x)-1]-x[0])/windows
	for range windows {
		if mean, ok := meanBetween(x, y, low, low+width); ok && mean > 0 {
			l.FX, l.FY = append(l.FX, low), append(l.FY, mean)
		}
		low += width
	}
	if len(l.FX) < 2 {
		return nil, reason(fmt.Sprintf("the %d distances are too few or too alike: a slope needs repeated distances of at least two sizes", len(distances)))
	}
	l.Line = fitLine(l.FX, l.FY)
	return l, nil
}

// SigmaScaling is the sd of the changes over each lag from 1 to a tenth of the series, and its line in
// logarithms to base 10.
type SigmaScaling struct {
	Line
	SDs []float64 `json:"sds"`
}

// sigmaScaling gets all lags from one autocovariance, by Fourier transform. A trend changes no sd, so
// it works on the residuals.
func sigmaScaling(poll model.Poll, values, residuals []float64) (*SigmaScaling, error) {
	n := len(residuals)
	lags := int(math.RoundToEven(float64(n) / 10))
	if lags < 2 {
		return nil, tooShort(n, 15)
	}
	products := make([]float64, diagnostics.SmoothLength(n+lags))
	copy(products, residuals)
	fft := fourier.NewFFT(len(products))
	power := fft.Coefficients(nil, products)
	for i, c := range power {
		power[i] = complex((real(c)*real(c)+imag(c)*imag(c))/float64(len(products)), 0)
	}
	if err := poll(); err != nil {
		return nil, err
	}
	fft.Sequence(products, power)

	s := &SigmaScaling{SDs: make([]float64, lags)}
	logLags, logSDs := make([]float64, lags), make([]float64, lags)
	// Where the changes are tiny beside the values, the transform has too few digits. A bounded
	// number of such lags is computed directly.
	direct := 128
	var edgeSum, edgeSquares float64
	for i := range lags {
		lag, first, last := i+1, residuals[i], residuals[n-1-i]
		edgeSum, edgeSquares = edgeSum+last-first, edgeSquares+first*first+last*last
		squares := 2*(products[0]-products[lag]) - edgeSquares - edgeSum*edgeSum/float64(n-lag)
		floor := 1e-12 * products[0]
		if squares < 1e-6*products[0] && direct > 0 {
			if err := poll(); err != nil {
				return nil, err
			}
			squares, floor, direct = squaredChanges(values, lag), 1e-28*products[0], direct-1
		}
		if squares <= floor {
			return nil, reason(fmt.Sprintf("the changes over %d steps do not vary, so their sd has no logarithm", lag))
		}
		s.SDs[i] = math.Sqrt(squares / float64(n-lag-1))
		logLags[i], logSDs[i] = math.Log10(float64(lag)), math.Log10(s.SDs[i])
	}
	s.Line = fitLine(logLags, logSDs)
	return s, nil
}

// squaredChanges sums the squares of the changes over a lag, about their mean.
func squaredChanges(values []float64, lag int) (squares float64) {
	later, mean := values[lag:], 0.0
	for i, x := range later {
		mean += x - values[i]
	}
	mean /= float64(len(later))
	for i, x := range later {
		d := x - values[i] - mean
		squares += d * d
	}
	return squares
}
