package vec

// The slice functions touch exactly the elements named, never allocate, and
// panic if an operand is too short. A destination may be one of the operands.

// DotProduct returns Σ x[i]*y[i] over x.
func DotProduct(x, y []float64) float64 {
	sum := 0.0
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

// AddScaled sets dst[i] = y[i] + alpha*x[i] over dst.
func AddScaled(dst, y []float64, alpha float64, x []float64) {
	for i := range dst {
		dst[i] = y[i] + alpha*x[i]
	}
}

// Multiply sets dst[i] = x[i]*y[i] over dst.
func Multiply(dst, x, y []float64) {
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

// ExpSlice sets dst[i] = exp(x[i]) over dst.
func ExpSlice(dst, x []float64) {
	for i := range dst {
		dst[i] = exp(x[i])
	}
}

// LogSlice sets dst[i] = log(x[i]) over dst.
func LogSlice(dst, x []float64) {
	for i := range dst {
		dst[i] = log(x[i])
	}
}
