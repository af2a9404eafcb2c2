package constraint

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/linalg"
)

// The free numbers of a correlation matrix and of its Cholesky factor are the inverse hyperbolic
// tangents of the canonical partial correlations (Lewandowski, Kurowicka and Joe 2009). They differ
// in their order, which an ordering gives for row i and column j < i of n, and in the Jacobian.
type ordering func(i, j, n int) int

func byRows(i, j, _ int) int    { return i*(i-1)/2 + j }
func byColumns(i, j, n int) int { return j*(2*n-j-1)/2 + i - j - 1 }

func belowDiagonal(rows, _ int) int { return rows * (rows - 1) / 2 }

// correlationFactor sets l from x. Each log(1 - correlation²) enters the result with its weight.
func (w work) correlationFactor(x, l []graph.Real, at ordering, weight func(i, j int) float64) graph.Real {
	n := w.rows
	clear(l)
	terms := w.arena.Reals(len(x))
	for i := range n {
		length, logLength := one, zero // of what is left of the row
		for j := range i {
			k := at(i, j, n)
			twice := w.Scale(2, x[k])
			tanh, softplus := w.Shift(w.Scale(2, w.InvLogit(twice)), -1), w.Log1pExp(twice)
			if j == 0 && (w.MayRoundTo(tanh, minusOne) || w.MayRoundTo(tanh, one)) { // it is a correlation itself
				tanh = w.SetEnds(tanh, graph.End{At: minusOne, Scale: 2, Log: w.Sub(twice, softplus)},
					graph.End{At: one, Scale: -2, Log: w.Neg(softplus)})
			}
			logSech := w.Shift(w.Sub(x[k], softplus), math.Ln2)
			l[i*n+j] = times(w.Builder, tanh, length)
			length, logLength = times(w.Builder, w.Exp(logSech), length), plus(w.Builder, logSech, logLength)
			terms[k] = w.Scale(2*weight(i, j), logSech)
		}
		l[i*n+i] = w.withEnd(length, zero, logLength)
	}
	return w.Sum(terms)
}

// partialCorrelations is the inverse of correlationFactor.
func (w work) partialCorrelations(l, x []graph.Real, at ordering) {
	n := w.rows
	for i := range n {
		rest := w.Square(l[i*n+i])
		for j := i - 1; j >= 0; j-- {
			rest = w.Add(rest, w.Square(l[i*n+j]))
			r := w.Div(l[i*n+j], w.Sqrt(rest))
			x[at(i, j, n)] = w.Scale(0.5, w.Sub(w.Log1p(r), w.Log1p(w.Neg(r))))
		}
	}
}

var choleskyCorr = &Structure{
	Flat: true,
	size: belowDiagonal,
	constrain: func(w work, x, y []graph.Real) graph.Real {
		return w.correlationFactor(x, y, byRows, func(i, j int) float64 { return float64(i-j+1) / 2 })
	},
	free: func(w work, y, x []graph.Real) { w.partialCorrelations(y, x, byRows) },
	check: func(w work, y []graph.Real) {
		w.checkFactor(y)
		for i := range w.rows {
			row := y[i*w.cols:][:i+1]
			w.near(w.Dot(row, row), 1, "the sum of squares of a row")
		}
	},
}

var corrMatrix = &Structure{
	Flat: true,
	size: belowDiagonal,
	constrain: func(w work, x, y []graph.Real) graph.Real {
		l := w.arena.Reals(len(y))
		logJacobian := w.correlationFactor(x, l, byColumns, func(_, j int) float64 { return float64(w.rows-j) / 2 })
		w.outer(l, y)
		return logJacobian
	},
	free: func(w work, y, x []graph.Real) { w.partialCorrelations(w.factor(y), x, byColumns) },
	check: func(w work, y []graph.Real) {
		for i := range w.rows {
			w.near(y[i*w.cols+i], 1, "an element of the diagonal")
		}
		w.checkCovariance(y)
	},
}

func lowerTriangle(rows, cols int) int {
	if rows < cols {
		graph.Failf("a Cholesky factor cannot have fewer rows (%d) than columns (%d)", rows, cols)
	}
	return cols*(cols+1)/2 + (rows-cols)*cols
}

// triangle fills l's lower triangle from x, row by row, with the diagonal on the log scale. Each
// logarithm enters the result with its weight.
func (w work) triangle(x, l []graph.Real, weight func(i int) float64) graph.Real {
	clear(l)
	terms := w.arena.Reals(w.cols)
	for i := range w.rows {
		row := l[i*w.cols:][:min(i+1, w.cols)]
		x = x[copy(row, x):]
		if i < w.cols {
			terms[i] = times(w.Builder, row[i], graph.Const(weight(i)))
			row[i] = w.withEnd(w.Exp(row[i]), zero, row[i])
		}
	}
	return w.Sum(terms)
}

// freeTriangle is the inverse of triangle.
func (w work) freeTriangle(l, x []graph.Real) {
	for i := range w.rows {
		n := copy(x, l[i*w.cols:][:min(i+1, w.cols)])
		if i < w.cols {
			x[i] = w.Log(x[i])
		}
		x = x[n:]
	}
}

var choleskyCov = &Structure{
	Flat: true,
	size: lowerTriangle,
	constrain: func(w work, x, y []graph.Real) graph.Real {
		return w.triangle(x, y, func(int) float64 { return 1 })
	},
	free:  work.freeTriangle,
	check: work.checkFactor,
}

var covMatrix = &Structure{
	Flat: true,
	size: lowerTriangle,
	constrain: func(w work, x, y []graph.Real) graph.Real {
		l := w.arena.Reals(len(y))
		logJacobian := w.triangle(x, l, func(i int) float64 { return float64(w.rows - i + 1) })
		w.outer(l, y)
		return w.Shift(logJacobian, float64(w.rows)*math.Ln2)
	},
	free:  func(w work, y, x []graph.Real) { w.freeTriangle(w.factor(y), x) },
	check: work.checkCovariance,
}

// outer sets y to l times its transpose, exactly symmetric.
func (w work) outer(l, y []graph.Real) {
	n := w.rows
	for i := range n {
		for j := range i + 1 {
			y[i*n+j] = w.Dot(l[i*n:][:j+1], l[j*n:][:j+1])
			y[j*n+i] = y[i*n+j]
		}
	}
	w.SetFactor(y, l)
}

// factor returns y's Cholesky factor, and so requires y to be positive definite.
func (w work) factor(y []graph.Real) []graph.Real {
	l := w.Factor(y)
	if l != nil {
		return l
	}
	l = w.arena.Reals(len(y))
	w.Apply(linalg.Cholesky{N: w.rows}, l, y)
	return l
}

func (w work) checkCovariance(y []graph.Real) {
	n := w.rows
	for i := range n {
		for j := range i {
			if y[i*n+j] != y[j*n+i] {
				w.near(w.Sub(y[i*n+j], y[j*n+i]), 0, "the difference between an element and its mirror image")
			}
		}
	}
	w.factor(y)
}

func (w work) checkFactor(y []graph.Real) {
	for i := range w.cols {
		if !w.IsPositive(y[i*w.cols+i]) {
			w.Require(y[i*w.cols+i], graph.Positive, w.name, "an element of the diagonal")
		}
		for _, x := range y[i*w.cols+i+1 : (i+1)*w.cols] {
			w.Require(x, graph.Domain{Text: "zero"}, w.name, "an element above the diagonal")
		}
	}
}
