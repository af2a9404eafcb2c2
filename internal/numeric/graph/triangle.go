package graph

import "math"

// extended is a number of twice the usual precision: the sum of its parts.
type extended struct{ high, low float64 }

// addProduct adds x times y, and keeps what rounding takes off in low (Ogita, Rump and Oishi 2005).
func (e *extended) addProduct(x, y float64) {
	product := float64(x * y)
	sum := e.high + product
	part := sum - e.high
	e.low += (e.high - (sum - part)) + (product - part) + math.FMA(x, y, -product)
	e.high = sum
}

// equation is a weighted square: weight · (coefficients · unknowns + constant + low)².
// It holds the coefficients, then the constant, low and weight.
type equation []float64

func equationLength(unknowns int) int { return unknowns + 3 }

// terms returns the coefficients and the constant.
func (e equation) terms() []float64 { return e[:len(e)-2] }
func (e equation) low() float64     { return e[len(e)-2] }
func (e equation) weight() float64  { return e[len(e)-1] }

// triangle is a sum of squares as Σ weights[i] (row i · (unknowns, 1))², where the rows are an upper
// triangle with ones on the diagonal. Equations join it by Givens rotations without square roots
// (Gentleman 1973). The first row is a running mean, so it takes an offset out of all that follow,
// and it does so exactly, since the rows are held in extended precision.
type triangle struct {
	n, added int
	rows     []extended
	weights  []float64
	dropped  []bool // a column had an entry whose square underflows
}

func newTriangle(unknowns int) *triangle {
	n := unknowns + 1
	return &triangle{n: n, rows: make([]extended, n*n), weights: make([]float64, n), dropped: make([]bool, n)}
}

// add rotates an equation in, and overwrites it.
func (t *triangle) add(e equation) {
	terms, low, weight := e.terms(), e.low(), e.weight()
	for i, pivot := range terms {
		if i == t.n-1 {
			pivot += low
		}
		if pivot == 0 || weight == 0 {
			continue
		}
		total := t.weights[i] + weight*pivot*pivot
		if total < 1e-290 {
			t.dropped[i] = true
			continue
		}
		kept, share := t.weights[i]/total, weight*pivot/total
		t.weights[i], weight = total, weight*kept
		row, rest := t.rows[i*t.n+i+1:(i+1)*t.n], terms[i+1:]
		if len(rest) == 0 {
			break
		}
		// The new row is a small step from the weightier of the old one and the equation.
		if kept >= 0.5 {
			stepFromRow(row, rest, pivot, share)
		} else {
			stepFromEquation(row, rest, pivot, kept)
		}
		rest[len(rest)-1] += low
		row[len(rest)-1].low += share * low
		low = 0
	}
	// The steps add up in the low parts, which must stay small.
	t.added++
	if t.added%32 == 0 {
		t.normalise()
	}
}

func stepFromRow(row []extended, rest []float64, pivot, share float64) {
	for j, x := range rest[:len(row)] {
		u := &row[j]
		x = math.FMA(-pivot, u.high, x) - pivot*u.low
		rest[j], u.low = x, u.low+share*x
	}
}

func stepFromEquation(row []extended, rest []float64, pivot, kept float64) {
	for j, x := range rest {
		u, high := row[j], x/pivot
		rest[j] = math.FMA(-pivot, u.high, x) - pivot*u.low
		row[j] = extended{high, (math.FMA(-pivot, high, x) - kept*rest[j]) / pivot}
	}
}

func (t *triangle) normalise() {
	for i, u := range t.rows {
		high := u.high + u.low
		t.rows[i] = extended{high, u.low - (high - u.high)}
	}
}

// appendEquation appends row i, without the columns before from.
func (t *triangle) appendEquation(dst []float64, i, from int) []float64 {
	row := t.rows[i*t.n : (i+1)*t.n]
	row[i] = extended{high: 1}
	for _, u := range row[from:] {
		dst = append(dst, u.high)
	}
	return append(dst, row[t.n-1].low, t.weights[i])
}

// inRange reports whether nothing overflowed, and whatever underflowed was negligible.
func (t *triangle) inRange() bool {
	for i, weight := range t.weights {
		if !finite(weight) || t.dropped[i] && weight < 1e-250 {
			return false
		}
	}
	for _, u := range t.rows {
		if !finite(u.high) {
			return false
		}
	}
	return true
}
