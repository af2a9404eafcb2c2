package vec

import "math"

// Matrix is a view whose element (i, j) is Data[i*RowStep+j*ColStep]. One of
// the steps is 1.
type Matrix struct {
	Data             []float64
	Rows, Cols       int
	RowStep, ColStep int
}

// RowMajor views data as a matrix stored row by row.
func RowMajor(data []float64, rows, cols int) Matrix {
	return Matrix{data[:rows*cols], rows, cols, cols, 1}
}

// T views the transpose.
func (m Matrix) T() Matrix { return Matrix{m.Data, m.Cols, m.Rows, m.ColStep, m.RowStep} }

// Block views the rows × cols block that starts at element (i, j).
func (m Matrix) Block(i, j, rows, cols int) Matrix {
	return Matrix{m.Data[min(i*m.RowStep+j*m.ColStep, len(m.Data)):], rows, cols, m.RowStep, m.ColStep}
}

// verify panics unless all of the view lies in Data.
func (m *Matrix) verify() { _ = m.Data[(m.Rows-1)*m.RowStep+(m.Cols-1)*m.ColStep] }

// mode is the mask through which the matrix kernels read their destination.
type mode = uint64

const (
	overwrite mode = 0
	add       mode = math.MaxUint64
)

// MatVec sets dst = A x, where a holds A row by row, len(dst) × len(x).
// As in every matrix product, dst must not overlap an operand.
func MatVec(dst, a, x []float64) { dotRows(dst, 1, a, len(x), x, overwrite) }

// MatVecAdd is [MatVec] that adds to dst.
func MatVecAdd(dst, a, x []float64) { dotRows(dst, 1, a, len(x), x, add) }

// MatTVec sets dst = Aᵀ x, where a holds A row by row, len(x) × len(dst).
func MatTVec(dst, a, x []float64) { combineRows(dst, 1, x, 1, a, len(dst), len(x), overwrite) }

// MatTVecAdd is [MatTVec] that adds to dst.
func MatTVecAdd(dst, a, x []float64) { combineRows(dst, 1, x, 1, a, len(dst), len(x), add) }

// MatTVecAddScaled adds alpha Aᵀ x to dst.
func MatTVecAddScaled(dst []float64, alpha float64, a, x []float64) {
	combineRows(dst, alpha, x, 1, a, len(dst), len(x), add)
}

// SubtractRows subtracts from dst depth rows of b, which lie bStep apart, weighted by elements of x that lie xStep apart.
func SubtractRows(dst, x []float64, xStep int, b []float64, bStep, depth int) {
	combineRows(dst, -1, x, xStep, b, bStep, depth, add)
}

// dotRows gives dst alpha times the products of x with the rows of a, which lie step apart.
func dotRows(dst []float64, alpha float64, a []float64, step int, x []float64, m mode) {
	done := 0
	if len(dst) >= 4 && len(x) > 0 {
		done = len(dst) &^ 3
		_ = a[(done-1)*step+len(x)-1]
		if active != portable {
			dotRowsBy4Native(&dst[0], done, &a[0], step, &x[0], len(x), alpha, m)
		} else {
			dotRowsBy4(dst[:done], alpha, a, step, x, m)
		}
	}
	if m == overwrite {
		clear(dst[done:])
	}
	for i := done; i < len(dst); i++ {
		dst[i] += alpha * DotProduct(x, a[i*step:])
	}
}

// combineRows gives dst alpha times the sum of depth rows of b, weighted by x.
func combineRows(dst []float64, alpha float64, x []float64, xStep int, b []float64, bStep, depth int, m mode) {
	if active != portable && len(dst) > 0 && depth > 0 {
		_, _ = x[(depth-1)*xStep], b[(depth-1)*bStep+len(dst)-1]
		combineRowsNative(&dst[0], len(dst), &x[0], xStep, &b[0], bStep, depth, alpha, m)
		return
	}
	if m == overwrite {
		clear(dst)
	}
	for k := 0; k+4 <= depth; k += 4 {
		addFourRows(dst, alpha*x[k*xStep], alpha*x[(k+1)*xStep], alpha*x[(k+2)*xStep], alpha*x[(k+3)*xStep], b[k*bStep:], bStep)
	}
	for k := depth &^ 3; k < depth; k++ {
		AddScaled(dst, dst, alpha*x[k*xStep], b[k*bStep:])
	}
}

// MatMulAdd adds alpha*a*b to dst. Any of the three may be a transposed view.
func MatMulAdd(dst Matrix, alpha float64, a, b Matrix) {
	if dst.Rows == 0 || dst.Cols == 0 || a.Cols == 0 {
		return
	}
	if dst.ColStep != 1 || dst.Cols == 1 && dst.RowStep == 1 {
		dst, a, b = dst.T(), b.T(), a.T()
	}
	a.Rows, b.Rows, b.Cols = dst.Rows, a.Cols, dst.Cols
	dst.verify()
	a.verify()
	b.verify()
	// A copy of b pays if enough rows use it, and b is transposed or too large for the caches.
	turned, large := b.ColStep != 1 && b.Rows*b.Cols >= 64, b.Rows*b.Cols >= 16*panelCells && dst.Rows >= 32
	if active != portable && dst.Rows >= 8 && dst.Cols >= 4 && (turned || large) {
		multiplyCopy(&dst, alpha, &a, &b)
	} else {
		multiply(&dst, alpha, &a, &b)
	}
}

// A panel fills half of a first-level cache.
const panelCells, panelDepth = 2048, 128

// multiplyCopy finds room for a panel, or for all of b if that is less. Go clears that room, which a small product would feel.
func multiplyCopy(dst *Matrix, alpha float64, a, b *Matrix) {
	if b.Rows*b.Cols <= panelCells/8 {
		multiplyByPanels(dst, alpha, a, b, make([]float64, panelCells/8))
	} else {
		multiplyByPanels(dst, alpha, a, b, make([]float64, panelCells))
	}
}

// multiplyByPanels copies b, piece by piece, to a panel that is stored by rows, after Goto and van
// de Geijn (2008), Anatomy of high-performance matrix multiplication.
func multiplyByPanels(dst *Matrix, alpha float64, a, b *Matrix, cells []float64) {
	for k := 0; k < b.Rows; k += panelDepth {
		depth := min(panelDepth, b.Rows-k)
		weights, width := a.Block(0, k, a.Rows, depth), panelCells/depth&^7
		for j := 0; j < b.Cols; j += width {
			cols := min(width, b.Cols-j)
			panel, source := RowMajor(cells, depth, cols), b.Data[k*b.RowStep+j*b.ColStep:]
			if b.ColStep != 1 {
				Transpose(panel.Data, cols, source, b.ColStep, cols, depth)
			} else {
				for i := range depth {
					copy(panel.Data[i*cols:][:cols], source[i*b.RowStep:])
				}
			}
			part := dst.Block(0, j, dst.Rows, cols)
			multiply(&part, alpha, &weights, &panel)
		}
	}
}

// multiply is MatMulAdd for verified views, and a dst that is stored by rows.
func multiply(dst *Matrix, alpha float64, a, b *Matrix) {
	for i := 0; i < dst.Rows; i++ {
		row, weights := dst.Data[i*dst.RowStep:][:dst.Cols], a.Data[i*a.RowStep:]
		switch {
		case b.ColStep == 1 && active != portable && i+4 <= dst.Rows:
			combineRowsBy4Native(&row[0], dst.RowStep, len(row), &weights[0], a.RowStep, a.ColStep, &b.Data[0], b.RowStep, a.Cols, alpha, add)
			i += 3
		case b.ColStep == 1:
			combineRows(row, alpha, weights, a.ColStep, b.Data, b.RowStep, a.Cols, add)
		case a.ColStep == 1:
			dotRows(row, alpha, b.Data, b.ColStep, weights[:a.Cols], add)
		default:
			for j := range row {
				sum := 0.0
				for k, x := range b.Data[j*b.ColStep:][:a.Cols] {
					sum += weights[k*a.ColStep] * x
				}
				row[j] += alpha * sum
			}
		}
	}
}

// Transpose writes the rows × cols matrix in src, whose rows lie srcStep apart, as the columns of
// one in dst. They must not overlap.
func Transpose(dst []float64, dstStep int, src []float64, srcStep, rows, cols int) {
	if rows < 4 || cols < 4 {
		for i := range rows {
			for j := range cols {
				dst[j*dstStep+i] = src[i*srcStep+j]
			}
		}
		return
	}
	_, _ = dst[(cols-1)*dstStep+rows-1], src[(rows-1)*srcStep+cols-1]
	for next := 0; next < rows; next += 4 {
		i := min(next, rows-4)
		if active != portable {
			transposeBy4Native(&dst[i], dstStep, &src[i*srcStep], srcStep, cols)
			continue
		}
		a, b, c, d := fourRows(src[i*srcStep:], srcStep, cols)
		for j := range a {
			run := (*quad)(dst[j*dstStep+i:])
			run[0], run[1], run[2], run[3] = a[j], b[j], c[j], d[j]
		}
	}
}

// Triangle says which part of a square matrix is read. The zero value is the lower triangle.
type Triangle struct{ Upper, UnitDiagonal bool }

var unitPivot = []float64{1}

// Substitute replaces x, which is stored by rows, with T⁻¹x for a triangle of t. It suits small orders.
func Substitute(x, t *Matrix, part Triangle) {
	n := x.Rows
	if n == 0 || x.Cols == 0 {
		return
	}
	// Taken from its last row and column, an upper triangle is a lower one.
	first, direction := 0, 1
	if part.Upper {
		first, direction = n-1, -1
	}
	pivots, pivotStep := t.Data, t.RowStep+t.ColStep
	corner := first * pivotStep
	_, _ = t.Data[(n-1)*pivotStep], x.Data[(n-1)*x.RowStep+x.Cols-1]
	if part.UnitDiagonal {
		pivots, pivotStep = unitPivot, 0
	}
	if active != portable {
		substituteNative(&x.Data[first*x.RowStep], direction*x.RowStep, x.Cols,
			&t.Data[corner], direction*t.RowStep, direction*t.ColStep, n, &pivots[first*pivotStep], direction*pivotStep)
		return
	}
	for i := first; 0 <= i && i < n; i += direction {
		row := x.Data[i*x.RowStep:][:x.Cols]
		from, depth := 0, i
		if part.Upper {
			from, depth = min(i+1, n-1), n-1-i
		}
		combineRows(row, -1, t.Data[i*t.RowStep+from*t.ColStep:], t.ColStep, x.Data[from*x.RowStep:], x.RowStep, depth, add)
		inverse := 1 / pivots[i*pivotStep]
		for j := range row {
			row[j] *= inverse
		}
	}
}

// dotRowsBy4 is the twin of dotRowsBy4Native.
func dotRowsBy4(dst []float64, alpha float64, a []float64, step int, x []float64, m mode) {
	if m == overwrite {
		clear(dst)
	}
	for i := 0; i < len(dst); i += 4 {
		a0, a1, a2, a3 := fourRows(a[i*step:], step, len(x))
		var s0, s1, s2, s3 float64
		for k, w := range x {
			s0, s1, s2, s3 = s0+w*a0[k], s1+w*a1[k], s2+w*a2[k], s3+w*a3[k]
		}
		d := (*quad)(dst[i:])
		d[0], d[1], d[2], d[3] = d[0]+alpha*s0, d[1]+alpha*s1, d[2]+alpha*s2, d[3]+alpha*s3
	}
}

// addFourRows adds to dst four weighted rows of b, which lie step apart.
func addFourRows(dst []float64, w0, w1, w2, w3 float64, b []float64, step int) {
	b0, b1, b2, b3 := fourRows(b, step, len(dst))
	for j := range dst {
		dst[j] += w0*b0[j] + w1*b1[j] + (w2*b2[j] + w3*b3[j])
	}
}

func fourRows(a []float64, step, n int) (_, _, _, _ []float64) {
	return a[:n], a[step:][:n], a[2*step:][:n], a[3*step:][:n]
}
