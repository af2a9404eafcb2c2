package linalg

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// negligible is, in a matrix scaled to 1, the size below which squares near underflow.
const negligible = 0x1p-480

// Eigensolver decomposes symmetric matrices by Householder reduction and implicit QR steps (Golub
// and Van Loan, Matrix Computations, section 8.3). Its zero value is ready, and keeps its storage.
type Eigensolver struct {
	Env  *graph.Env // if set, it can interrupt the work
	work []float64
}

// Decompose sets values to the eigenvalues, in ascending order, of the matrix of that order whose
// lower triangle is in a, and the rows of vectors to the eigenvectors. Vectors may be a itself.
// It fails if the matrix is not finite.
func (s *Eigensolver) Decompose(values, vectors, a []float64) (ok bool) {
	n := len(values)
	s.work = slices.Grow(s.work[:0], n*(n+5))[:n*(n+5)]
	m, rest := vec.RowMajor(s.work, n, n), s.work[n*n:]
	beside, scales, spare := rest[:n], rest[n:2*n], rest[2*n:]

	size := math.Float64bits(0x1p-1000) // bits order like magnitudes, with NaN last
	for i := range n {
		for _, x := range a[i*n:][:i+1] {
			size = max(size, math.Float64bits(math.Abs(x)))
		}
	}
	largest := math.Float64frombits(size)
	if !(largest <= math.MaxFloat64) {
		return false
	}
	_, exponent := math.Frexp(largest)
	scale := math.Ldexp(1, -exponent)
	for i := range n {
		for j, x := range a[i*n:][:i+1] {
			m.Data[i*n+j], m.Data[j*n+i] = scale*x, scale*x
		}
	}

	q := vec.RowMajor(vectors, n, n)
	tridiagonalize(s.Env, m, values, beside, scales, spare)
	multiplyReflections(s.Env, q, m, scales, spare)
	if !diagonalize(s.Env, values, beside, &q) {
		return false
	}
	for i := range values {
		least := i
		for j := i + 1; j < n; j++ {
			if values[j] < values[least] {
				least = j
			}
		}
		values[least], values[i] = values[i], values[least]/scale
		swapRows(vectors, n, i, least)
	}
	return true
}

// tridiagonalize reduces a by reflections I - scales[k] v vᵀ, and leaves each v to the right of a's diagonal.
func tridiagonalize(env *graph.Env, a vec.Matrix, diagonal, beside, scales, spare []float64) {
	n := a.Rows
	for k := range n {
		diagonal[k], scales[k] = a.Data[k*n+k], 0
		v := row(&a, k)[k+1:]
		m := len(v)
		if m == 0 || env.Interrupted(3*m*m) {
			return
		}
		beside[k] = v[0]
		tail := vec.DotProduct(v[1:], v[1:])
		if tail < negligible*negligible {
			continue
		}
		beside[k] = -math.Copysign(math.Sqrt(v[0]*v[0]+tail), v[0])
		scales[k] = (beside[k] - v[0]) / beside[k]
		for i, inverse := 1, 1/(v[0]-beside[k]); i < m; i++ {
			v[i] *= inverse
		}
		v[0] = 1

		// With the rows v, w, v in spare, the update v wᵀ + w vᵀ is one product.
		rest, w := a.Block(k+1, k+1, m, m), spare[m:2*m]
		clear(w)
		vec.MatMulAdd(vec.RowMajor(w, 1, m), scales[k], vec.RowMajor(v, 1, m), rest)
		vec.AddScaled(w, w, -scales[k]/2*vec.DotProduct(v, w), v)
		copy(spare, v)
		copy(spare[2*m:], v)
		vec.MatMulAdd(rest, -1, vec.RowMajor(spare, 2, m).T(), vec.RowMajor(spare[m:], 2, m))
	}
}

// multiplyReflections sets the rows of q to the basis in which the matrix is tridiagonal.
func multiplyReflections(env *graph.Env, q, reflections vec.Matrix, scales, spare []float64) {
	n := q.Rows
	clear(q.Data)
	for k := n - 1; k >= 0; k-- {
		q.Data[k*n+k] = 1
		if scales[k] == 0 || env.Interrupted(2*(n-k)*(n-k)) {
			continue
		}
		m := n - k - 1
		rest, v, image := q.Block(k+1, k+1, m, m), reflections.Block(k, k+1, 1, m), vec.RowMajor(spare, m, 1)
		clear(image.Data)
		vec.MatMulAdd(image, 1, rest, v.T())
		vec.MatMulAdd(rest, -scales[k], image, v)
	}
}

// diagonalize drives the elements beside the diagonal to zero, and rotates the rows of q to match.
func diagonalize(env *graph.Env, diagonal, beside []float64, q *vec.Matrix) (converged bool) {
	decoupled := func(k int) bool {
		return math.Abs(beside[k]) <= 0x1p-53*(math.Abs(diagonal[k])+math.Abs(diagonal[k+1]))+0x1p-200
	}
	steps := 30 * len(diagonal) // two for each value is usual
	for last := len(diagonal) - 1; last > 0; {
		if decoupled(last - 1) {
			last--
			continue
		}
		if steps--; steps < 0 || env.Interrupted(4*last*len(diagonal)) {
			return false
		}
		first := last - 1
		for first > 0 && !decoupled(first-1) {
			first--
		}
		qrStep(diagonal, beside, q, first, last)
	}
	return true
}

// qrStep chases a bulge from first to last, with Wilkinson's shift.
func qrStep(diagonal, beside []float64, q *vec.Matrix, first, last int) {
	half, square := (diagonal[last-1]-diagonal[last])/2, beside[last-1]*beside[last-1]
	shift := diagonal[last] - square/(half+math.Copysign(math.Sqrt(half*half+square), half))
	x, bulge := diagonal[first]-shift, beside[first]
	for k := first; k < last; k++ {
		r := math.Sqrt(x*x + bulge*bulge)
		if r < negligible {
			r = math.Hypot(x, bulge)
		}
		c, s := 1.0, 0.0
		if r > 0 {
			c, s = x/r, bulge/r
		}
		if k > first {
			beside[k-1] = r
		}
		t := s*(diagonal[k+1]-diagonal[k]) + 2*c*beside[k]
		diagonal[k] += s * t
		diagonal[k+1] -= s * t
		x = c*t - beside[k]
		beside[k] = x
		if k+1 < last {
			bulge = s * beside[k+1]
			beside[k+1] *= c
		}
		vec.Rotate(row(q, k), row(q, k+1), c, s)
	}
}
