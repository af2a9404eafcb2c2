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
	n       int
	rows    []extended
	weights []float64
	dropped []bool // a column had an entry whose square underflows
}

func newTriangle(unknowns int) *triangle {
	n := unknowns + 1
	return &triangle{n, make([]extended, n*n), make([]float64, n), make([]bool, n)}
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
		for j, x := range rest {
			u, xLow := row[j], 0.0
			if j == len(rest)-1 {
				xLow = low
			}
			rest[j] = math.FMA(-pivot, u.high, x) + (xLow - pivot*u.low)
			// The new row is a small step from the weightier of the old one and the equation.
			if kept >= 0.5 {
				u.low += share * rest[j]
			} else {
				u.high = x / pivot
				u.low = (math.FMA(-pivot, u.high, x) + xLow - kept*rest[j]) / pivot
			}
			high := u.high + u.low
			row[j] = extended{high, u.low - (high - u.high)}
		}
		low = 0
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
