package cognition

import (
	"math"

	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"

	"github.com/chainmill/chainmill/pkg/engine/model"
)

// pair is an intercept and a slope, and square is a matrix over them, by row.
type (
	pair   [2]float64
	square [2]pair
)

func (p pair) dot(q pair) float64     { return p[0]*q[0] + p[1]*q[1] }
func (p pair) plus(q pair) pair       { return pair{p[0] + q[0], p[1] + q[1]} }
func (p pair) minus(q pair) pair      { return pair{p[0] - q[0], p[1] - q[1]} }
func (a square) apply(p pair) pair    { return pair{a[0].dot(p), a[1].dot(p)} }
func (a square) plus(b square) square { return square{a[0].plus(b[0]), a[1].plus(b[1])} }
func (a square) transposed() square   { return square{{a[0][0], a[1][0]}, {a[0][1], a[1][1]}} }
func (a square) determinant() float64 { return a[0][0]*a[1][1] - a[0][1]*a[1][0] }
func (a square) times(b square) square {
	columns := b.transposed()
	return square{columns.apply(a[0]), columns.apply(a[1])}
}

func (a square) inverse() square {
	r := 1 / a.determinant()
	return square{{r * a[1][1], -r * a[0][1]}, {-r * a[1][0], r * a[0][0]}}
}

// mixedModel is a regression on one predictor, whose line varies between groups. It needs only each
// group's cross-products. The predictor is standardised, and the response is the residual of the
// pooled line, so that those lose no digits.
type mixedModel struct {
	xx   []square
	xy   []pair
	yy   float64
	rows float64
}

// criterion is minus twice the restricted log likelihood, profiled over the mean line and the
// residual variance (Bates, Mächler, Bolker and Walker 2015, equation 41). The groups' covariance is
// the residual variance times factor factor'. It also gives the mean line and, unless
// offsets is nil, each group's expected offset from it.
func (m *mixedModel) criterion(factor square, offsets []pair) (value float64, mean pair) {
	identity, transposed := square{{1, 0}, {0, 1}}, factor.transposed()
	covariance := factor.times(transposed)
	var precision square
	var weighted pair
	squares := m.yy
	// By Woodbury's identity, each group's products are weighted by the inverse of I + X'X covariance.
	for g, xx := range m.xx {
		inflation := identity.plus(xx.times(covariance))
		weight := inflation.inverse()
		xy := weight.apply(m.xy[g])
		precision, weighted = precision.plus(weight.times(xx)), weighted.plus(xy)
		squares -= m.xy[g].dot(covariance.apply(xy))
		value += math.Log(inflation.determinant())
	}
	mean = precision.inverse().apply(weighted)
	for g := range offsets {
		weight := identity.plus(m.xx[g].times(covariance)).inverse()
		offsets[g] = covariance.times(weight).apply(m.xy[g].minus(m.xx[g].apply(mean)))
	}
	freedom := m.rows - 2
	return value + math.Log(precision.determinant()) + freedom*(1+math.Log(2*math.Pi*(squares-mean.dot(weighted))/freedom)), mean
}

type mixedFit struct {
	population pair
	groups     []pair
	criterion  float64
	singular   bool
}

func fitMixed(poll model.Poll, x, y []float64, groups Labels, effects RandomEffects) (*mixedFit, error) {
	count := len(groups.Levels)
	centre, spread := stat.MeanStdDev(x, nil)
	intercept, slope := stat.LinearRegression(x, y, nil, false)
	m := &mixedModel{xx: make([]square, count), xy: make([]pair, count), rows: float64(len(x))}
	for i, g := range groups.Index {
		u, residual := (x[i]-centre)/spread, y[i]-intercept-slope*x[i]
		m.xx[g], m.xy[g] = m.xx[g].plus(square{{1, u}, {u, u * u}}), m.xy[g].plus(pair{residual, u * residual})
		m.yy += residual * residual
	}

	// The factor has no bounds. With a bound at zero on its diagonal, a search can stall there with
	// the wrong sign of correlation.
	factorOf := func(t []float64) square { return square{{t[0], 0}, {t[1], t[2]}} }
	starts := [][]float64{{1, 0, 1}, {0.1, 0.1, 0.1}, {0.1, -0.1, 0.1}}
	if effects == SlopeOnly {
		factorOf = func(t []float64) square { return square{{t[0] * centre / spread, 0}, {t[0], 0}} }
		starts = [][]float64{{1}, {0.01}}
	}
	var factor square
	best, _ := m.criterion(factor, nil)
	// One group, or a line that fits exactly, leaves nothing for the groups to explain.
	varies := count > 1 && m.yy > 1e-28*m.rows
	for i := 0; varies && i < len(starts); i++ {
		result, err := optimize.Minimize(optimize.Problem{
			Func: func(t []float64) float64 {
				if value, _ := m.criterion(factorOf(t), nil); finite.holds(value) {
					return value
				}
				return math.Inf(1)
			},
			Status: func() (optimize.Status, error) { return optimize.NotTerminated, poll() },
		}, starts[i], &optimize.Settings{
			Converger: &optimize.FunctionConverge{Absolute: 1e-12 * m.rows, Iterations: 40}, FuncEvaluations: 5000,
		}, &optimize.NelderMead{SimplexSize: starts[i][0] / 2})
		if err != nil {
			return nil, err
		}
		if result.F < best {
			best, factor = result.F, factorOf(result.X)
		}
	}

	fit := &mixedFit{groups: make([]pair, count)}
	criterion, mean := m.criterion(factor, fit.groups)
	original := func(p pair) pair { return pair{intercept + p[0] - p[1]*centre/spread, slope + p[1]/spread} }
	fit.population, fit.criterion = original(mean), criterion+2*math.Log(spread)
	for g, offset := range fit.groups {
		fit.groups[g] = original(mean.plus(offset))
	}
	// The determinant over the norm is about the factor's smaller singular value.
	least := math.Sqrt(factor[0].dot(factor[0]) + factor[1].dot(factor[1]))
	if effects == Correlated && least > 0 {
		least = math.Abs(factor.determinant()) / least
	}
	fit.singular = count > 1 && least < 1e-4
	return fit, nil
}
