package library

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

func init() {
	decompositions.factors("svd", func(e *Env, m value.Value) value.Value {
		rows, cols := m.Rows(), m.Cols()
		checkSVDSize(m)
		k := min(rows, cols)
		out := e.Arena.Reals(k * (rows + 1 + cols))
		if k > 0 {
			e.Apply(svd{rows, cols}, out, m.Data)
		}
		return e.Arena.Tuple(e.shaped(out[:rows*k], rows, k), e.vector(out[rows*k:][:k]), e.shaped(out[(rows+1)*k:], cols, k))
	}, part{"svd_U", "matrix"}, part{"singular_values", "vector"}, part{"svd_V", "matrix"})

	solvers.ofMatrix("generalized_inverse", matrixToMatrix, func(e *Env, m value.Value) value.Value {
		checkSVDSize(m)
		out := e.Arena.New(value.Matrix, m.Cols(), m.Rows())
		if len(m.Data) > 0 {
			e.Apply(pseudoinverse{m.Rows(), m.Cols()}, out.Data, m.Data)
		}
		return out
	})
}

// checkSVDSize bounds the work of gonum's decomposition, which goes on after it is abandoned.
func checkSVDSize(m value.Value) {
	const side = 500
	if len(m.Data)*min(m.Rows(), m.Cols()) > side*side*side {
		panic(fmt.Errorf("a singular value decomposition of a %d by %d matrix is past the limit, which is the work of %d by %[3]d; use a QR or eigendecomposition, or pass the factors as data",
			m.Rows(), m.Cols(), side))
	}
}

// svd is the Operation of the thin singular value decomposition: U, the singular values and V.
type svd struct{ rows, cols int }

func (s svd) Instance(env *graph.Env) graph.Instance { return abandonable(env, s, s) }

func (s svd) split(out []float64) (u *mat.Dense, values []float64, v *mat.Dense) {
	k := min(s.rows, s.cols)
	return mat.NewDense(s.rows, k, out[:s.rows*k]), out[s.rows*k:][:k], mat.NewDense(s.cols, k, out[(s.rows+1)*k:])
}

func (s svd) Forward(out, in []float64) error {
	var f mat.SVD
	infinite := func(x float64) bool { return !graph.Finite.Contains(x) }
	if slices.ContainsFunc(in, infinite) || !f.Factorize(mat.NewDense(s.rows, s.cols, in), mat.SVDThin) {
		return errors.New("a singular value decomposition needs a matrix of finite numbers")
	}
	u, values, v := s.split(out)
	f.UTo(u)
	f.Values(values)
	f.VTo(v)
	return nil
}

// Backward follows Townsend (2016), Differentiating the singular value decomposition.
func (s svd) Backward(inAdjoint, outAdjoint, out, _ []float64) {
	u, values, v := s.split(out)
	du, dValues, dv := s.split(outAdjoint)
	// A part that is not used must not bring in a division by a zero or a repeated singular value.
	ratio := func(x, y float64) float64 {
		if x == 0 {
			return 0
		}
		return x / y
	}
	overValues := func(m mat.Matrix) *mat.Dense {
		var scaled mat.Dense
		scaled.Apply(func(_, j int, x float64) float64 { return ratio(x, values[j]) }, m)
		return &scaled
	}
	p, q := times(u.T(), du), times(v.T(), dv)
	var core mat.Dense
	core.Apply(func(i, j int, _ float64) float64 {
		if i == j {
			return dValues[i]
		}
		si, sj := values[i], values[j]
		return ratio((p.At(i, j)-p.At(j, i))*sj+si*(q.At(i, j)-q.At(j, i)), sj*sj-si*si)
	}, p)
	da := mat.NewDense(s.rows, s.cols, inAdjoint)
	da.Add(times(u, &core, v.T()), times(overValues(less(du, times(u, p))), v.T()))
	da.Add(da, times(u, overValues(less(dv, times(v, q))).T()))
}

// pseudoinverse is the Operation of the Moore-Penrose inverse.
type pseudoinverse struct{ rows, cols int }

func (p pseudoinverse) Instance(env *graph.Env) graph.Instance { return abandonable(env, p, svd(p)) }

func (p pseudoinverse) Forward(out, in []float64) error {
	factors := make([]float64, min(p.rows, p.cols)*(p.rows+1+p.cols))
	if err := svd(p).Forward(factors, in); err != nil {
		return err
	}
	u, values, v := svd(p).split(factors)
	v.Apply(func(_, j int, x float64) float64 {
		if values[j] <= 0x1p-52*float64(max(p.rows, p.cols))*values[0] {
			return 0
		}
		return x / values[j]
	}, v)
	mat.NewDense(p.cols, p.rows, out).Mul(v, u.T())
	return nil
}

// Backward follows Golub and Pereyra (1973), theorem 4.3.
func (p pseudoinverse) Backward(inAdjoint, outAdjoint, out, in []float64) {
	a, x, g := mat.NewDense(p.rows, p.cols, in), mat.NewDense(p.cols, p.rows, out), mat.NewDense(p.cols, p.rows, outAdjoint)
	left, right := times(g.T(), x, x.T()), times(x.T(), x, g.T())
	da := mat.NewDense(p.rows, p.cols, inAdjoint)
	da.Add(less(left, times(a, x, left)), less(right, times(right, x, a)))
	da.Sub(da, times(x.T(), g, x.T()))
}

// times multiplies in the cheapest order.
func times(factors ...mat.Matrix) *mat.Dense {
	var m mat.Dense
	m.Product(factors...)
	return &m
}

func less(x, y mat.Matrix) *mat.Dense {
	var m mat.Dense
	m.Sub(x, y)
	return &m
}
