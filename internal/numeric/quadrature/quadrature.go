// Package quadrature integrates a function of one variable, and its derivatives by any parameters, by the
// double-exponential rules of Takahasi and Mori (1974).
package quadrature

import (
	"cmp"
	"errors"
	"math"
)

// Integrand is a function with its parameters bound. Its methods take x and, as Stan does, xc: the nearer limit
// less x, without cancellation. Zero counts as a limit, and xc is NaN if the range is infinite.
type Integrand interface {
	// At returns the function and its derivatives by the parameters, which last until the next call.
	At(x, xc float64) (height float64, slopes []float64, err error)
	// Exponents returns the function and the logarithms of any of its factors or terms, in a fixed order.
	// They show the way to a peak from where the function itself has underflowed. A failure gives none.
	Exponents(x, xc float64) (height float64, exponents []float64)
	// Poll returns an error if the integration is to stop.
	Poll() error
}

// Tolerance bounds the error by the larger of an amount and a share of the integral of |f|.
type Tolerance struct{ Relative, Absolute float64 }

// The step of the trapezoidal rule is 2^-level.
const (
	trimmingLevel = 2  // after which tails that add nothing are dropped
	leastLevel    = 4  // that may be trusted
	peakedLevel   = 8  // the same where there is a narrow peak, as there may be more
	blankLevel    = 12 // the same for a function that has been zero everywhere
	lastLevel     = 14
)

const (
	reach = 6.0 // of t, beyond which the weights underflow
	core  = 3.0 // of t, beyond which x may have rounded to a limit, or be vast
	// negligible is a share of the integral that no tolerance can ask for.
	negligible = 1e-18
	// blank is a magnitude so near underflow that its digits say nothing.
	blank = 1e-290
)

var errNotConverged = errors.New(
	"the integral did not converge to the tolerance; split it where the integrand jumps or peaks")

// Integrator holds working memory. The zero value is ready. It serves one integral at a time.
type Integrator struct {
	// Switches, if set, shows where the function jumps or bends. Movement must then give the derivatives,
	// by the parameters, of the place of a jump between two points.
	Switches Gauge
	Movement func(before, after Point) []float64
	// Signs, if set, has a switch for the sign of every number that the function computes. It may be slow.
	Signs Gauge

	f             Integrand
	pieces, spare []piece
	slopes        []float64
	moved         []float64 // what the movement of jumps adds to them
	steep         []float64 // the infinite slopes of terms that are zero
	magnitude     float64   // the sum of the terms' sizes
	search        search
	breaks        breaks
}

// Integrate returns the integral of f from a to b, and sets slopes to the integrals of its derivatives.
func (q *Integrator) Integrate(f Integrand, a, b float64, tolerance Tolerance, slopes []float64) (float64, error) {
	clear(slopes)
	switch {
	case !(a <= b) || a == b && math.IsInf(a, 0):
		return 0, errors.New("the lower limit must not exceed the upper")
	case a == b:
		return 0, nil
	}
	q.f, q.slopes, q.magnitude, q.pieces = f, slopes, 0, q.pieces[:0]
	q.moved, q.steep = append(q.moved[:0], slopes...), append(q.steep[:0], slopes...)
	over := func(side span) piece {
		return piece{span: side, side: side, open: math.IsInf(b-a, 0), first: -reach, last: reach}
	}
	crossesZero := a < 0 && b > 0
	if crossesZero {
		q.pieces = append(q.pieces, over(span{a, 0}), over(span{0, b}))
	} else {
		q.pieces = append(q.pieces, over(span{a, b}))
	}
	if q.Switches != nil {
		q.split(q.Switches, q.crossSwitch)
		if crossesZero {
			q.crossSwitch(over(span{a, b}), cut{-blank, blank})
		}
	}
	smooth, least := len(q.pieces), leastLevel
	if smooth > 1 {
		least-- // two pieces have twice the nodes
	}
	leastIfBlank := q.splitAtPeaks()
	if leastIfBlank == blankLevel && q.Signs != nil {
		err := q.splitAtSigns()
		if err != nil {
			return 0, err
		}
		leastIfBlank = q.splitAtPeaks()
	}
	if len(q.pieces) > smooth {
		least = peakedLevel
	}
	return q.refine(tolerance, least, max(least, leastIfBlank))
}

// splitAtPeaks returns the level from which sums of zero are to be believed. The nodes crowd towards the ends of
// a piece, so a peak of any width is resolved there.
func (q *Integrator) splitAtPeaks() (leastIfBlank int) {
	q.spare, q.pieces = q.pieces, q.spare[:0]
	for _, p := range q.spare {
		summits, believed := q.search.run(q.f, p)
		leastIfBlank = max(leastIfBlank, believed)
		end := p.to
		for _, x := range summits {
			p.to = x
			q.pieces = append(q.pieces, p)
			p.from, p.to = x, end
		}
		q.pieces = append(q.pieces, p)
	}
	return leastIfBlank
}

// refine halves the step until two results agree. All pieces keep in step, so that a fine feature of
// one has the others searched as finely.
func (q *Integrator) refine(tolerance Tolerance, least, leastIfBlank int) (float64, error) {
	for level := range lastLevel + 1 {
		step := math.Ldexp(1, -level)
		var total, change float64
		for i := range q.pieces {
			p := &q.pieces[i]
			added, err := q.addNodes(p, level, step)
			if err != nil {
				return 0, err
			}
			change += math.Abs(added - p.sum)
			p.sum += added
			total += p.sum
		}
		converged := level >= least && change <= max(tolerance.Relative*q.magnitude, tolerance.Absolute/step)
		if q.magnitude < blank {
			converged = level >= leastIfBlank
		}
		if converged {
			for i := range q.slopes {
				q.slopes[i] = q.slopes[i]*step + q.moved[i]
				if q.magnitude == 0 {
					q.slopes[i] += q.steep[i]
				}
			}
			return total * step, nil
		}
	}
	return 0, errNotConverged
}

// addNodes returns the sum of the terms at the nodes that are new at this level.
func (q *Integrator) addNodes(p *piece, level int, step float64) (sum float64, err error) {
	first, stride := p.first+step, 2*step
	if level == 0 {
		first, stride = p.first, step
	}
	for t := first; t <= p.last; t += stride {
		term, err := q.term(p, t)
		if err != nil {
			return 0, err
		}
		sum += term
		q.magnitude += math.Abs(term)
		if level <= trimmingLevel && math.Abs(term) > negligible*q.magnitude {
			p.lowest, p.highest = min(p.lowest, t), max(p.highest, t)
		}
	}
	if level == trimmingLevel {
		p.first, p.last = max(p.first, min(p.lowest-step, -core)), min(p.last, max(p.highest+step, core))
	}
	return sum, q.f.Poll()
}

// term returns the weighted integrand at t, and adds its derivatives to the slopes.
func (q *Integrator) term(p *piece, t float64) (float64, error) {
	x, xc, weight := p.node(t)
	height, slopes, err := q.f.At(x, xc)
	term := weight * height
	if err != nil || !finite(term) {
		if math.Abs(t) > core {
			return 0, q.f.Poll()
		}
		return 0, cmp.Or(err, errors.New("the integrand is not finite"))
	}
	for i, slope := range slopes {
		// An integrand that has underflowed may have lost its derivative.
		if term != 0 || finite(weight*slope) {
			q.slopes[i] += weight * slope
		} else if math.IsInf(slope, 0) && math.Abs(t) <= core {
			q.steep[i] += slope
		}
	}
	return term, nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

type span struct{ from, to float64 }

// piece is a part of the range with a rule of its own. At most one of its ends is infinite.
type piece struct {
	span
	side span // the part of the range on this side of zero
	open bool // the range is infinite

	first, last     float64 // the t of the outermost nodes
	lowest, highest float64 // and of those that have added anything
	sum             float64 // of the terms so far
}

// node is the substitution at t: the point, and its derivative by t.
func (p *piece) node(t float64) (x, xc, weight float64) {
	distance, du := stretch(t)
	if math.IsInf(p.to-p.from, 0) {
		if math.IsInf(p.to, 0) {
			return p.from + distance, math.NaN(), distance * du
		}
		return p.to - distance, math.NaN(), distance * du
	}
	odds := distance * distance
	share := 1 / (1 + odds)
	below, above := (p.to-p.from)*(odds*share), (p.to-p.from)*share
	x, weight = p.from+below, 2*du*below*share
	if t >= 0 {
		x = p.to - above
	}
	below, above = p.from-p.side.from+below, p.side.to-p.to+above
	switch {
	case p.open:
		xc = math.NaN()
	case below < above:
		xc = -below
	default:
		xc = above
	}
	return x, xc, weight
}

// stretch returns exp(u) and the derivative of u, where u = π/2 sinh(t).
func stretch(t float64) (expU, du float64) {
	at := (t + reach) * tabulated
	if i := int(at); i >= 0 && i < len(stretches) && float64(i)/tabulated-reach == t {
		return stretches[i][0], stretches[i][1]
	}
	return computeStretch(t)
}

func computeStretch(t float64) (expU, du float64) {
	e := math.Exp(t)
	return math.Exp(math.Pi / 4 * (e - 1/e)), math.Pi / 4 * (e + 1/e)
}

// tabulated is how many values of stretch are kept for each unit of t. They cost as much as a small integrand does.
const tabulated = 64

var stretches = func() (table [2*reach*tabulated + 1][2]float64) {
	for i := range table {
		table[i][0], table[i][1] = computeStretch(float64(i)/tabulated - reach)
	}
	return table
}()
