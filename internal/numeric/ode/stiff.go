package ode

import (
	"math"

	"github.com/chainmill/chainmill/internal/numeric/linalg"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

const (
	maxOrder      = 5
	maxIterations = 5
	// newtonTolerance is the last correction allowed, as a share of the step's tolerance.
	newtonTolerance = 0.05
)

// By order: the numerical differentiation formulas' κ, and the harmonic numbers γ.
var (
	kappa = [maxOrder + 1]float64{0, -0.185, -1. / 9, -0.0823, -0.0415, 0}
	gamma = [maxOrder + 1]float64{0, 1, 3. / 2, 11. / 6, 25. / 12, 137. / 60}
	ones  = [maxOrder + 1]float64{1, 1, 1, 1, 1, 1}
)

func errorConstant(order int) float64 { return kappa[order]*gamma[order] + 1/float64(order+1) }

// bdf is the variable-order method in backward differences of Shampine and
// Reichelt (1997), "The MATLAB ODE suite", section 2. Sensitivities are linear,
// so each step solves for them directly once the states have converged
// (Caracotsios and Stewart 1985).
type bdf struct {
	*coupled
	t, h       float64
	order      int
	equalSteps int // towards the next review of the step size and order

	differences []float64 // row k is the kth backward difference of z
	spare       []float64 // room for one more
	z           []float64
	history     []float64 // what past steps contribute to the corrector
	correction  []float64 // z less its prediction
	weights     []float64 // reciprocal tolerances
	residual    []float64

	matrix   []float64
	lu       linalg.LU // of I - factored*∂f/∂y
	factored float64   // 0 while there is no usable Jacobian
}

func (b *bdf) start(c *coupled, z, dz []float64) {
	b.coupled, b.t, b.order, b.equalSteps, b.factored = c, 0, 1, 0, 0
	b.differences, b.spare = resize(b.differences, (maxOrder+3)*c.size), resize(b.spare, c.size)
	for _, v := range [...]*[]float64{&b.z, &b.history, &b.correction, &b.weights} {
		*v = resize(*v, c.size)
	}
	b.residual, b.matrix = resize(b.residual, c.n), resize(b.matrix, c.n*c.n)

	// A first-order step errs by h², so it may change z by the tolerance's root.
	b.weigh(z)
	span := c.Times[0] - c.T0
	b.h = max(min(1/(math.Sqrt(c.RelTol)*b.norm(dz)), 1e-3*span), 1e-12*span)
	copy(b.difference(0), z)
	vec.AddScaled(b.difference(1), b.difference(1), b.h, dz)
}

func (b *bdf) difference(k int) []float64 { return b.differences[k*b.size:][:b.size] }

func (b *bdf) weigh(z []float64) {
	for i, v := range z {
		b.weights[i] = 1 / (b.AbsTol + b.RelTol*math.Abs(v))
	}
}

// norm is the largest element as a multiple of its tolerance; infinite if one is NaN.
func (b *bdf) norm(v []float64) float64 {
	worst := 0.0
	for i, w := range b.weights[:len(v)] {
		if x := math.Abs(v[i]) * w; x > worst {
			worst = x
		} else if math.IsNaN(x) {
			return math.Inf(1)
		}
	}
	return worst
}

func (b *bdf) step(end float64) (float64, error) {
	if b.equalSteps > b.order {
		b.adapt()
	}
	for {
		next := b.t + b.h
		if next >= end {
			b.rescale((end - b.t) / b.h)
			next = end
		}
		if err := b.attempt(b.t, b.h); err != nil {
			return 0, err
		}
		converged, err := b.correct(next)
		if err != nil {
			return 0, err
		}
		if !converged {
			b.factored = 0
			b.rescale(0.25)
			continue
		}
		if ratio := errorConstant(b.order) * b.norm(b.correction); ratio > 1 {
			b.rescale(max(0.2, growth(ratio, b.order)))
			continue
		}
		b.accept()
		b.t = next
		b.equalSteps++
		return next, nil
	}
}

// accept extends the differences by the new point. The correction is the one above the order.
func (b *bdf) accept() {
	table, size := b.differences, b.size
	for i, sum := range b.correction {
		at := (b.order+1)*size + i
		table[at+size], table[at] = sum-table[at], sum
		for at -= size; at >= 0; at -= size {
			sum += table[at]
			table[at] = sum
		}
	}
}

// growth is the factor for the step size after an error of ratio tolerances.
func growth(ratio float64, order int) float64 { return 0.8 * root(ratio, -(order+1)) }

// adapt moves to the neighbouring order that allows the longest step.
func (b *bdf) adapt() {
	best, bestOrder := 0.0, b.order
	for order := max(b.order-1, 1); order <= min(b.order+1, maxOrder); order++ {
		if g := growth(errorConstant(order)*b.norm(b.difference(order+1)), order); g > best {
			best, bestOrder = g, order
		}
	}
	if bestOrder == b.order && best > 0.95 && best < 1.2 { // not worth rescaling for
		b.equalSteps -= 2
		return
	}
	b.order = bestOrder
	b.rescale(min(best, 10))
}

// correct solves correction = c z'(t) - history for the step that ends at t.
func (b *bdf) correct(t float64) (converged bool, err error) {
	alpha := (1 - kappa[b.order]) * gamma[b.order]
	var shares [maxOrder + 1]float64
	for k := 1; k <= b.order; k++ {
		shares[k] = gamma[k] / alpha
	}
	vec.MatTVec(b.z, b.differences, ones[:b.order+1])
	vec.MatTVec(b.history, b.differences, shares[:b.order+1])
	b.weigh(b.difference(0))
	c := b.h / alpha
	if converged, err = b.newton(t, c); !converged || b.width == 0 {
		return converged, err
	}
	s := b.correction[b.n:]
	b.sensitivityRates(s, b.z[b.n:])
	for i, past := range b.history[b.n:] {
		s[i] = c*s[i] - past
	}
	b.lu.Solve(s, b.width)
	return true, nil
}

// newton corrects the states. It starts with the previous Jacobian, but with
// sensitivities it always ends on a fresh one, which they need.
func (b *bdf) newton(t, c float64) (converged bool, err error) {
	y, correction, r := b.z[:b.n], b.correction[:b.n], b.residual
	clear(correction)
	previous := math.Inf(1)
	for i := range maxIterations {
		fresh := b.factored == 0 || i > 1 || i == 1 && b.width > 0
		if err := b.evaluate(t, y, r, fresh, b.jacobian, b.n+b.Parameters); err != nil {
			return false, err
		}
		if fresh || c != b.factored {
			b.factor(c)
		}
		for j := range r {
			r[j] = c*r[j] - b.history[j] - correction[j]
		}
		b.lu.Solve(r, 1)
		for j, delta := range r {
			y[j] += delta
			correction[j] += delta
		}
		// A stale Jacobian can make corrections small without their being right.
		size := b.norm(r)
		if size <= newtonTolerance && (fresh || i > 0 && size <= previous/2) {
			return true, nil
		}
		if !finite(size) || i > 2 && size > previous {
			break
		}
		previous = size
	}
	return false, nil
}

func (b *bdf) factor(c float64) {
	n := b.n
	for i := range n {
		for j, partial := range b.jacobian[i*(n+b.Parameters):][:n] {
			b.matrix[i*n+j] = -c * partial
		}
		b.matrix[i*n+i]++
	}
	b.lu.Factor(b.matrix, n)
	b.factored = c
}

// basis returns the weights of the differences in the solution at t + steps*h.
func (b *bdf) basis(steps float64) (weights [maxOrder + 1]float64) {
	weights[0] = 1
	for k := 1; k <= b.order; k++ {
		weights[k] = weights[k-1] * (steps + float64(k-1)) / float64(k)
	}
	return weights
}

// rescale multiplies the step size, by differencing the interpolant on the new grid.
func (b *bdf) rescale(factor float64) {
	var rows [maxOrder + 1][maxOrder + 1]float64
	for i := range b.order + 1 {
		rows[i] = b.basis(-float64(i) * factor)
	}
	for k := 1; k <= b.order; k++ {
		for i := b.order; i >= k; i-- {
			for j := range b.order + 1 {
				rows[i][j] = rows[i-1][j] - rows[i][j]
			}
		}
		// The kth difference owes nothing to those of lower order.
		vec.MatTVec(b.spare[:b.size], b.differences[k*b.size:], rows[k][k:b.order+1])
		copy(b.difference(k), b.spare)
	}
	b.h *= factor
	b.equalSteps = 0
}

func (b *bdf) shift(change []float64) {
	s := b.difference(0)[b.n:]
	vec.AddScaled(s, s, 1, change)
}

func (b *bdf) interpolate(t float64, states, sensitivities []float64) {
	weights := b.basis((t - b.t) / b.h)
	vec.MatTVec(b.spare, b.differences, weights[:b.order+1])
	copy(sensitivities, b.spare[copy(states, b.spare):])
}
