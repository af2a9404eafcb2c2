package library

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/numeric/special"
	"github.com/chainmill/chainmill/internal/stan/dist"
	"github.com/chainmill/chainmill/internal/stan/value"
)

func init() {
	const g = group("Distributions of covariance and correlation matrices")

	for suffix, factor := range forms {
		// A density over factors carries the Jacobian of l l', and a draw of one is left unmultiplied.
		ofFactor := suffix != ""
		finish := func(e *Env, l value.Value) value.Value {
			if ofFactor {
				return l
			}
			return e.gram(l)
		}
		for prefix, inverse := range map[string]bool{"": false, "inv_": true} {
			name := prefix + "wishart" + suffix
			g.density(name+"_lpdf", "(matrix, real, matrix)", func(e *Env, a []value.Value) graph.Real {
				l := factor(e, "the variate", a[0])
				density := e.wishart(l, a[1].Data[0], factor(e, "the scale", a[2]), inverse)
				if !ofFactor {
					return density
				}
				k := l.Rows()
				return e.Add(density, e.sum(k, func(i int) graph.Real {
					return e.Shift(e.Scale(float64(k-i), e.Log(at(l, i, i))), math.Ln2)
				}))
			})
			g.def(name+"_rng", "(real, matrix) => matrix", func(e *Env, a []value.Value) value.Value {
				return finish(e, e.drawWishartFactor(a[0].Data[0], factor(e, "the scale", a[1]), inverse))
			})
		}
	}

	g.density("lkj_corr_cholesky_lpdf", "(matrix, real)", func(e *Env, a []value.Value) graph.Real {
		l := e.givenFactor("the variate", a[0])
		k := l.Rows()
		jacobian := e.sum(max(0, k-2), func(i int) graph.Real { return e.Scale(float64(k-i-2), e.Log(at(l, i+1, i+1))) })
		return e.Add(e.lkj(l, a[1].Data[0]), jacobian)
	})
	g.density("lkj_corr_lpdf", "(matrix, real)", func(e *Env, a []value.Value) graph.Real {
		e.require(graph.Domain{Low: 1 - 1e-8, High: 1 + 1e-8, Text: "1"}, "an element of the diagonal", e.diagonal(a[0])...)
		return e.lkj(e.cholesky("the correlation matrix", a[0]), a[1].Data[0])
	})
	lognormal := ofVariate(dist.Lookup("lognormal", 2).LogDensity)
	g.density("lkj_cov_lpdf", "(matrix, vector, vector, real)", func(e *Env, a []value.Value) graph.Real {
		l, sds := e.cholesky("the covariance", a[0]), e.each(e.vector(e.diagonal(a[0])), (*graph.Builder).Sqrt)
		return e.Add(e.Sum(e.vectorise(lognormal, sds, a[1], a[2])), e.lkj(e.scaleRows(e.each(sds, reciprocal).Data, l), a[3].Data[0]))
	})
	g.def("lkj_corr_cholesky_rng", "(int, real) => matrix", drawLKJFactor)
	g.def("lkj_corr_rng", "(int, real) => matrix", func(e *Env, a []value.Value) value.Value {
		m := e.gram(drawLKJFactor(e, a))
		for i := range m.Rows() {
			row(m, i)[i] = one
		}
		return m
	})
}

func (e *Env) requireWishartDegrees(nu graph.Real, k int) {
	e.require(graph.Positive, "the number of degrees of freedom, plus one, minus the number of rows", e.Shift(nu, float64(1-k)))
}

// wishart is the log density of l l' under a Wishart or inverse Wishart distribution of scale s s'.
func (e *Env) wishart(l value.Value, nu graph.Real, s value.Value, inverse bool) graph.Real {
	sameShape(l, s)
	k := l.Rows()
	e.requireWishartDegrees(nu, k)
	logDet := e.logDiagonal(l)
	logRatio, over, under := e.Sub(logDet, e.logDiagonal(s)), l, s
	if inverse {
		logRatio, over, under = e.Neg(logRatio), s, l
	}
	z, volume := e.solveLower(under, over), e.Scale(float64(k+1), logDet)
	return e.Cancelling(nu, func() graph.Real {
		kernel := e.Sub(e.Mul(nu, logRatio), e.Add(volume, e.Scale(0.5, e.Dot(z.Data, z.Data))))
		logGamma := logMultivariateGamma(e.Builder, k, e.Scale(0.5, nu))
		return e.Sub(kernel, e.Add(e.Scale(float64(k)*math.Ln2/2, nu), logGamma))
	}, func() graph.Real { return e.Sub(e.bartlett(z, nu), volume) })
}

// bartlett is the part of a Wishart density that depends on nu and the whitened factor z, as a gamma
// density of each square on the diagonal and a normal one of the rest.
func (e *Env) bartlett(z value.Value, nu graph.Real) graph.Real {
	return e.sum(z.Rows(), func(i int) graph.Real {
		x, before := e.Scale(0.5, e.Square(at(z, i, i))), row(z, i)[:i]
		logX := e.Log(x)
		gamma := special.LogGammaDensity(e.Builder, e.Scale(0.5, e.Shift(nu, -float64(i))), x, logX)
		normal := e.Scale(-0.5, e.Shift(e.Dot(before, before), float64(i)*math.Log(math.Pi)))
		return e.Add(e.Add(gamma, e.Scale(float64(i)/2+1, logX)), normal)
	})
}

// drawWishartFactor uses Bartlett's decomposition. With the degrees of freedom in reverse order
// the draw is b'b rather than b b', so that its inverse has the lower triangular factor inverse(b).
func (e *Env) drawWishartFactor(nu graph.Real, s value.Value, inverse bool) value.Value {
	k := s.Rows()
	e.requireWishartDegrees(nu, k)
	b := e.matrix(k, k, func(i, j int) graph.Real {
		switch {
		case j > i:
			return zero
		case j < i:
			return e.drawNormal()
		case inverse:
			i = k - 1 - i
		}
		return e.Sqrt(e.drawChiSquare(e.Shift(nu, -float64(i))))
	})
	if inverse {
		b = e.solveLower(b, e.identity(k))
	}
	return e.lowerTriangle(e.product(s, b))
}

// lkj is the log density of the correlation matrix l l' (Lewandowski, Kurowicka and Joe 2009, theorem 5).
func (e *Env) lkj(l value.Value, eta graph.Real) graph.Real {
	e.require(graph.PositiveFinite, "the shape", eta)
	last := max(0, l.Rows()-1)
	density := func(logRising func(x graph.Real, n float64) graph.Real, logDiagonal graph.Real) graph.Real {
		normaliser := e.sum(last, func(i int) graph.Real {
			n := float64(last-i) / 2
			return e.Shift(logRising(e.Shift(eta, float64(i)/2), n), -n*math.Log(math.Pi))
		})
		return e.Add(normaliser, e.MulZero(e.Shift(e.Scale(2, eta), -2), logDiagonal))
	}
	return e.Cancelling(eta, func() graph.Real {
		top := e.LogGamma(e.Shift(eta, float64(last)/2))
		return density(func(x graph.Real, _ float64) graph.Real { return e.Sub(top, e.LogGamma(x)) }, e.logDiagonal(l))
	}, func() graph.Real {
		// The diagonal rounds to 1, so what it lacks is taken from the rest of each row.
		logDiagonal := e.sum(l.Rows(), func(i int) graph.Real {
			lack := e.Dot(row(l, i)[:i], row(l, i)[:i])
			nearOne := e.Scale(0.5, special.Log1m(e.Builder, lack))
			return e.Select(e.Less(lack, graph.Const(0.5)), nearOne, e.Log(at(l, i, i)))
		})
		return density(func(x graph.Real, n float64) graph.Real {
			return special.LogRising(e.Builder, x, graph.Const(n))
		}, logDiagonal)
	})
}

// drawLKJFactor draws the partial correlations of a C-vine (the same paper, section 2.4).
func drawLKJFactor(e *Env, a []value.Value) value.Value {
	k, eta := e.size(a[0]), a[1].Data[0]
	e.require(graph.PositiveFinite, "the shape", eta)
	var rest graph.Real // of the row's unit length, squared
	return e.matrix(k, k, func(i, j int) graph.Real {
		if j == 0 {
			rest = one
		}
		switch {
		case j > i:
			return zero
		case j == i:
			return e.Sqrt(rest)
		}
		shape := e.Shift(eta, float64(k-2-j)/2)
		p := beta.Draw(e.Builder, dist.Args{shape, shape})
		x := e.Mul(e.Shift(e.Scale(2, p), -1), e.Sqrt(rest))
		rest = e.Mul(rest, e.Scale(4, e.Mul(p, e.Sub(one, p))))
		return x
	})
}
