package dist

import (
	"encoding/json"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/special"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// MultiNormal returns the log density of a normal vector of k dimensions, given the squared length
// of its whitened residual and the log determinant of the covariance's Cholesky factor. It checks nothing.
func MultiNormal(b *graph.Builder, k int, distance, logDetFactor graph.Real) graph.Real {
	return b.Sub(b.Scale(-0.5, distance), b.Shift(logDetFactor, float64(k)*special.HalfLog2Pi))
}

// MultiStudentT is like MultiNormal, for a t vector with nu degrees of freedom.
func MultiStudentT(b *graph.Builder, k int, distance, logDetFactor, nu graph.Real) graph.Real {
	return b.Sub(studentDensity(b, float64(k), distance, nu), logDetFactor)
}

// maxDimensions bounds a named distribution's vector, whose matrix takes cubic time to factorise.
const maxDimensions = 1000

func readVector(name string, raw json.RawMessage) ([]float64, *NamedError) {
	var numbers []number
	if json.Unmarshal(raw, &numbers) != nil || len(numbers) == 0 || len(numbers) > maxDimensions {
		return nil, paramError(name, "%s must be a list of 1 to %d numbers", name, maxDimensions)
	}
	return finiteNumbers(name, numbers)
}

func readMatrix(name string, raw json.RawMessage, size int) ([][]float64, *NamedError) {
	var rows [][]number
	if json.Unmarshal(raw, &rows) != nil || len(rows) != size || slices.ContainsFunc(rows, func(row []number) bool { return len(row) != size }) {
		return nil, paramError(name, "%s must be a list of %d rows of %d numbers, as the vector has %d", name, size, size, size)
	}
	matrix := make([][]float64, size)
	for i, row := range rows {
		var fault *NamedError
		if matrix[i], fault = finiteNumbers(name, row); fault != nil {
			return nil, fault
		}
	}
	return matrix, nil
}

func finiteNumbers(name string, numbers []number) ([]float64, *NamedError) {
	values := make([]float64, len(numbers))
	for i, n := range numbers {
		if values[i] = float64(n); !graph.Finite.Contains(values[i]) {
			return nil, paramError(name, "every element of %s must be a finite number", name)
		}
	}
	return values, nil
}

// factorise returns the lower Cholesky factor of the matrix parameter of that name.
func factorise(rows [][]float64, name string) (*mat.TriDense, *NamedError) {
	for i, row := range rows {
		for j := range i {
			if math.Abs(row[j]-rows[j][i]) > 1e-8*math.Sqrt(rows[i][i])*math.Sqrt(rows[j][j]) {
				return nil, paramError(name, "%s is not symmetric: [%d,%d] is %v and [%d,%d] is %v", name, i+1, j+1, row[j], j+1, i+1, rows[j][i])
			}
		}
	}
	var cholesky mat.Cholesky
	var factor mat.TriDense
	definite := cholesky.Factorize(mat.NewSymDense(len(rows), slices.Concat(rows...)))
	if definite {
		cholesky.LTo(&factor)
	}
	for i := 0; definite && i < len(rows); i++ {
		definite = factor.At(i, i) > 1e-7*math.Sqrt(rows[i][i]) // a smaller pivot is rounding in a singular matrix
	}
	if !definite {
		return nil, paramError(name, "%s is not positive definite", name)
	}
	return &factor, nil
}

// band is a row of a lower triangular matrix without its leading zeros, so that independent
// coordinates cost no more than they need.
func band(m *mat.TriDense, row int) []float64 {
	raw := m.RawTriangular()
	values := raw.Data[row*raw.Stride:][:row+1]
	for len(values) > 1 && values[0] == 0 {
		values = values[1:]
	}
	return values
}

// elliptical builds a multivariate t distribution, or for infinite nu a normal.
func elliptical(centre []float64, rows [][]float64, name string, nu float64) (*Named, *NamedError) {
	factor, fault := factorise(rows, name)
	if fault != nil {
		return nil, fault
	}
	// Multiplying by the inverse whitens all coordinates at once, where substitution goes one by one.
	var inverse mat.TriDense
	_ = inverse.InverseTri(factor) // it only warns of the condition number, which differing units inflate
	k, logDet := len(centre), 0.0
	whitening, colouring := make([][]graph.Real, k), make([][]float64, k)
	for i := range k {
		logDet += math.Log(factor.At(i, i))
		colouring[i] = band(factor, i)
		for _, weight := range band(&inverse, i) {
			whitening[i] = append(whitening[i], graph.Const(weight))
		}
	}
	return &Named{
		Size: k, Low: math.Inf(-1), High: math.Inf(1),
		density: func(b *graph.Builder, x []graph.Real) graph.Real {
			z := make([]graph.Real, k)
			for i := range z {
				z[i] = b.Shift(x[i], -centre[i])
			}
			for i, row := range slices.Backward(whitening) {
				z[i] = b.Square(b.Dot(row, z[i+1-len(row):i+1]))
			}
			if math.IsInf(nu, 1) {
				return MultiNormal(b, k, b.Sum(z), graph.Const(logDet))
			}
			return MultiStudentT(b, k, b.Sum(z), graph.Const(logDet), graph.Const(nu))
		},
		draw: func(r *random.Rand, x []float64) {
			stretch := 1.0
			if !math.IsInf(nu, 1) {
				stretch = drawTScale(r, nu)
			}
			r.Normals(x[:k])
			for i, row := range slices.Backward(colouring) {
				x[i] = centre[i] + stretch*vec.DotProduct(row, x[i+1-len(row):i+1])
			}
		},
	}, nil
}
