package constraint

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

func ordered(positive bool) *Structure {
	plain := 1 // how many leading elements are their own free number
	if positive {
		plain = 0
	}
	return &Structure{
		size: func(rows, _ int) int { return rows },
		constrain: func(w work, x, y []graph.Real) graph.Real {
			previous := zero
			for i := range y {
				if y[i] = x[i]; i >= plain {
					y[i] = w.withEnd(plus(w.Builder, w.Exp(x[i]), previous), previous, x[i])
				}
				previous = y[i]
			}
			return w.Sum(x[min(plain, len(x)):])
		},
		free: func(w work, y, x []graph.Real) {
			previous := zero
			for i := range y {
				if x[i] = y[i]; i >= plain {
					x[i] = w.Log(w.Sub(y[i], previous))
				}
				previous = y[i]
			}
		},
		check: func(w work, y []graph.Real) {
			if positive && len(y) > 0 {
				w.Require(y[0], graph.NonNegative, w.name, "the first element")
			}
			for i := 1; i < len(y); i++ {
				if !w.IsPositive(w.Sub(y[i], y[i-1])) && !w.Holds(w.Less(y[i-1], y[i])) {
					graph.Failf("%s: element %d is %v, but must be greater than the one before, %v",
						w.name, i+1, now(w.Builder, y[i]), now(w.Builder, y[i-1]))
				}
			}
		},
	}
}

// unitVector has no Jacobian: Stan puts a standard normal density on x, to identify its length.
var unitVector = &Structure{
	Flat: true,
	size: func(rows, _ int) int { return nonEmpty(rows, "a unit vector") },
	constrain: func(w work, x, y []graph.Real) graph.Real {
		squares := w.Dot(x, x)
		w.Require(squares, graph.PositiveFinite, "unit_vector", "the squared length of the free vector")
		length := w.Sqrt(squares)
		for i := range y {
			y[i] = w.Div(x[i], length)
		}
		return w.Scale(-0.5, squares)
	},
	free:  func(_ work, y, x []graph.Real) { copy(x, y) },
	check: func(w work, y []graph.Real) { w.near(w.Dot(y, y), 1, "the sum of squares") },
}

// helmert sets z, which is one longer, to the vector with coordinates x in Helmert's orthonormal
// basis of the vectors that sum to zero.
func (w work) helmert(x, z []graph.Real) {
	tail := zero
	for n := len(x); n > 0; n-- {
		term := w.Scale(1/math.Sqrt(float64(n)*float64(n+1)), x[n-1])
		z[n] = plus(w.Builder, w.Scale(-float64(n), term), tail)
		tail = plus(w.Builder, term, tail)
	}
	z[0] = tail
}

// helmertCoordinates is the inverse of helmert. It ignores a constant added to z.
func (w work) helmertCoordinates(z, x []graph.Real) {
	head := zero
	for i := range x {
		n := float64(i + 1)
		head = w.Add(head, z[i])
		x[i] = w.Scale(1/math.Sqrt(n*(n+1)), w.Sub(head, w.Scale(n, z[i+1])))
	}
}

var sumToZeroVector = &Structure{
	Flat: true,
	size: func(rows, _ int) int { return nonEmpty(rows, "a sum-to-zero vector") - 1 },
	constrain: func(w work, x, y []graph.Real) graph.Real {
		w.helmert(x, y)
		return zero
	},
	free:  work.helmertCoordinates,
	check: func(w work, y []graph.Real) { w.near(w.Sum(y), 0, "the sum") },
}

// sumToZeroMatrix is helmert down the columns and along the rows. Stan then moves the first row
// and column to the end.
var sumToZeroMatrix = &Structure{
	Flat: true,
	size: func(rows, cols int) int {
		nonEmpty(rows*cols, "a sum-to-zero matrix")
		return (rows - 1) * (cols - 1)
	},
	constrain: func(w work, x, y []graph.Real) graph.Real {
		columns, row := w.arena.Reals(w.rows*(w.cols-1)), w.arena.Reals(w.cols)
		for j := range w.cols - 1 {
			w.helmert(x[j*(w.rows-1):][:w.rows-1], columns[j*w.rows:][:w.rows])
		}
		for i := range w.rows {
			w.helmert(w.line(columns[min((i+1)%w.rows, len(columns)):], w.cols-1, w.rows), row)
			for j := range w.cols {
				y[i*w.cols+j] = row[(j+1)%w.cols]
			}
		}
		return zero
	},
	free: func(w work, y, x []graph.Real) {
		rows, row := w.arena.Reals(w.rows*(w.cols-1)), w.arena.Reals(w.cols)
		for i := range w.rows {
			for j := range w.cols {
				row[(j+1)%w.cols] = y[i*w.cols+j]
			}
			w.helmertCoordinates(row, rows[(i+1)%w.rows*(w.cols-1):][:w.cols-1])
		}
		for j := range w.cols - 1 {
			w.helmertCoordinates(w.line(rows[j:], w.rows, w.cols-1), x[j*(w.rows-1):][:w.rows-1])
		}
	},
	check: func(w work, y []graph.Real) {
		for i := range w.rows {
			w.near(w.Sum(y[i*w.cols:][:w.cols]), 0, "the sum of a row")
		}
		for j := range w.cols {
			w.near(w.Sum(w.line(y[j:], w.rows, w.cols)), 0, "the sum of a column")
		}
	},
}

// setSimplexEnds states the distances of a simplex's elements from 0 and 1, given their logarithms.
func (w work) setSimplexEnds(y, logs []graph.Real) {
	if !slices.ContainsFunc(y, func(p graph.Real) bool { return w.MayRoundTo(p, zero) || w.MayRoundTo(p, one) }) {
		return
	}
	defer w.arena.Release(w.arena.Mark())
	// At most one element is near 1, and what it lacks is the sum of the others.
	dominant, others := w.arena.Reals(len(y)), w.arena.Reals(len(y))
	for i, p := range y {
		dominant[i] = w.Less(graph.Const(0.75), p)
		others[i] = w.Select(dominant[i], zero, p)
	}
	rest := w.Sum(others)
	for i, p := range y {
		logRest := w.Log(w.Select(dominant[i], rest, w.Sub(one, p)))
		y[i] = w.SetEnds(p, graph.End{At: zero, Scale: 1, Log: logs[i]}, graph.End{At: one, Scale: -1, Log: logRest})
	}
}

// stochastic makes each column, or each row, a simplex: the softmax of a vector that sums to zero
// (the inverse isometric log-ratio transform of Egozcue et al. 2003).
func stochastic(byRow bool) *Structure {
	// layout gives the number of simplexes, their length, and the strides between and within them
	// in y and in x, which is a matrix stored column by column.
	type strides struct{ between, within int }
	layout := func(w work) (count, n int, y, x strides) {
		if byRow {
			return w.rows, w.cols, strides{w.cols, 1}, strides{1, w.rows}
		}
		return w.cols, w.rows, strides{1, w.cols}, strides{w.rows - 1, 1}
	}
	return &Structure{
		Flat: true,
		size: func(rows, cols int) int {
			count, n, _, _ := layout(work{rows: rows, cols: cols})
			return count * (nonEmpty(n, "a simplex") - 1)
		},
		constrain: func(w work, x, y []graph.Real) graph.Real {
			count, n, ys, xs := layout(w)
			z, shares, terms := w.arena.Reals(n), w.arena.Reals(n), w.arena.Reals(count)
			for k := range count {
				w.helmert(w.line(x[min(k*xs.between, len(x)):], n-1, xs.within), z)
				total := w.LogSumExp(z)
				for i := range z {
					z[i] = w.Sub(z[i], total)
					shares[i] = w.Exp(z[i])
				}
				w.setSimplexEnds(shares, z)
				spread(y[k*ys.between:], shares, ys.within)
				terms[k] = w.Shift(w.Scale(-float64(n), total), 0.5*math.Log(float64(n)))
			}
			return w.Sum(terms)
		},
		free: func(w work, y, x []graph.Real) {
			count, n, ys, xs := layout(w)
			z, coordinates := w.arena.Reals(n), w.arena.Reals(n-1)
			for k := range count {
				for i := range z {
					z[i] = w.Log(y[k*ys.between+i*ys.within])
				}
				w.helmertCoordinates(z, coordinates)
				spread(x[min(k*xs.between, len(x)):], coordinates, xs.within)
			}
		},
		check: func(w work, y []graph.Real) {
			count, n, ys, _ := layout(w)
			for k := range count {
				w.near(w.Sum(w.line(y[k*ys.between:], n, ys.within)), 1, "the sum of the simplex")
			}
			for _, p := range y {
				w.Require(p, graph.NonNegative, w.name, "an element of the simplex")
			}
		},
	}
}
