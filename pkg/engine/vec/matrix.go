package vec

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

// MatVec sets dst = A x, where a holds A row by row, len(dst) × len(x).
// As in every matrix product, dst must not overlap an operand.
func MatVec(dst, a, x []float64) {
	clear(dst)
	MatVecAdd(dst, a, x)
}

// MatVecAdd is [MatVec] that adds to dst.
func MatVecAdd(dst, a, x []float64) {
	for i := range dst {
		dst[i] += DotProduct(x, a[i*len(x):])
	}
}

// MatTVec sets dst = Aᵀ x, where a holds A row by row, len(x) × len(dst).
func MatTVec(dst, a, x []float64) {
	clear(dst)
	MatTVecAdd(dst, a, x)
}

// MatTVecAdd is [MatTVec] that adds to dst.
func MatTVecAdd(dst, a, x []float64) {
	for i, v := range x {
		AddScaled(dst, dst, v, a[i*len(dst):])
	}
}

// MatMulAdd adds alpha*a*b to dst. Any of the three may be a transposed view.
func MatMulAdd(dst Matrix, alpha float64, a, b Matrix) {
	for i := range dst.Rows {
		for j := range dst.Cols {
			sum := 0.0
			for k := range a.Cols {
				sum += a.Data[i*a.RowStep+k*a.ColStep] * b.Data[k*b.RowStep+j*b.ColStep]
			}
			dst.Data[i*dst.RowStep+j*dst.ColStep] += alpha * sum
		}
	}
}
