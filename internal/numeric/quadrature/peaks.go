package quadrature

import (
	"math"
	"slices"
)

// A peak that is narrower than the gaps between nodes can leave no trace in any sum. But its logarithm
// is a broad hill, which a few points find. The profiles that are searched for hills are the
// logarithm of the integrand, and its exponents.

// MaxExponents is how many of an integrand's exponents are looked at.
const MaxExponents = 64

const (
	scanStep  = 0.25
	scanReach = 4.0
	scanned   = int(2*scanReach/scanStep) + 1

	maxSummits = 64
	// narrow is the width in t below which a peak is worth a cut.
	narrow = 1.0 / 64
	// underflow is an exponent that gives zero.
	underflow = -746
)

var unknown = [scanned]float64(slices.Repeat([]float64{math.Inf(-1)}, scanned))

// search finds the narrow peaks in a piece.
type search struct {
	f       Integrand
	piece   piece
	scan    [][scanned]float64 // of each profile
	summits []float64
	tallest float64 // the largest size that the integrand was seen to have
}

// run returns the places of the peaks, in order, and the level from which sums of zero are to be believed.
func (s *search) run(f Integrand, p piece) (summits []float64, leastIfBlank int) {
	s.f, s.piece, s.summits, s.tallest = f, p, s.summits[:0], 0
	leastIfBlank = blankLevel
	magnitude := s.fillScan()
	for k := range s.scan {
		row := &s.scan[k]
		if k > 0 && slices.Max(row[:]) < underflow && finite(slices.Min(row[:])) {
			leastIfBlank = leastLevel // the zeros are explained
		}
		// A heavy tail falls gently however narrow its peak, but shows in the integrand itself.
		steep := 8.0
		if k == 0 {
			steep = 1
		}
		for i := 1; i < scanned-1 && len(s.summits) < maxSummits; i++ {
			if row[i] > row[i-1] && row[i] >= row[i+1] && row[i]-min(row[i-1], row[i+1]) > steep && f.Poll() == nil {
				s.examine(k, scanStep*float64(i)-scanReach, row[i], magnitude)
			}
		}
	}
	if s.tallest > math.Sqrt(blank) {
		leastIfBlank = math.MaxInt
	}
	slices.Sort(s.summits)
	return s.summits, leastIfBlank
}

func (s *search) look(x, xc float64) (height float64, exponents []float64) {
	height, exponents = s.f.Exponents(x, xc)
	if finite(height) {
		s.tallest = max(s.tallest, math.Abs(height))
	}
	return height, exponents
}

// fillScan returns a rough integral of the function's size.
func (s *search) fillScan() (magnitude float64) {
	s.scan = s.scan[:0]
	for i := range scanned {
		x, xc, weight := s.piece.node(scanStep*float64(i) - scanReach)
		height, exponents := s.look(x, xc)
		if finite(weight * height) {
			magnitude += scanStep * weight * math.Abs(height)
		}
		for len(s.scan) <= min(len(exponents), MaxExponents) {
			s.scan = append(s.scan, unknown)
		}
		for k := range s.scan {
			s.scan[k][i] = profile(k, height, exponents)
		}
	}
	return magnitude
}

// profile picks the kth. It is -Inf wherever it is unknown.
func profile(k int, height float64, exponents []float64) float64 {
	switch {
	case k == 0 && finite(height):
		return math.Log(math.Abs(height))
	case k > 0 && k <= len(exponents) && finite(exponents[k-1]):
		return exponents[k-1]
	}
	return math.Inf(-1)
}

func (s *search) profileAt(k int, t float64) float64 {
	x, xc, _ := s.piece.node(t)
	height, exponents := s.look(x, xc)
	return profile(k, height, exponents)
}

// examine climbs a hill of the kth profile, and notes its summit if that is new and counts.
func (s *search) examine(k int, t, top, magnitude float64) {
	t, width := s.climb(k, t, top)
	if width == 0 {
		return
	}
	x, xc, weight := s.piece.node(t)
	width *= weight
	height, _ := s.look(x, xc)
	known := slices.ContainsFunc(s.summits, func(other float64) bool { return math.Abs(other-x) < width })
	if !known && s.piece.from < x && x < s.piece.to && math.Abs(height)*width >= negligible*magnitude {
		s.summits = append(s.summits, x)
	}
}

// climb halves a bracket around the highest point. The width is the distance within which the profile
// falls by less than a half on both sides. It is 0 if the hill is not narrow, and at a jump or a pole,
// where a cut would hide from the derivatives that the place may move.
func (s *search) climb(k int, t, top float64) (summit, width float64) {
	for radius := scanStep / 2; radius > 1e-15 && width < narrow; radius /= 2 {
		left, right := s.profileAt(k, t-radius), s.profileAt(k, t+radius)
		fall := max(top, left, right) - min(top, left, right)
		switch {
		case left > max(top, right):
			t, top = t-radius, left
		case right > top:
			t, top = t+radius, right
		}
		if fall < 0.5 {
			width = max(width, radius)
		}
		if fall < 1e-9 { // so near that even a corner is as good as on the cut
			break
		}
	}
	if width >= narrow || top-min(s.profileAt(k, t-width), s.profileAt(k, t+width)) > 2 {
		return t, 0
	}
	return t, width
}
