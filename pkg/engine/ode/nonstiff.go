package ode

import (
	"math"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

const stages = 7

// The tableau of Dormand and Prince (1980). Its last row is the solution, so
// the last stage of one step is the first of the next.
var (
	nodes   = [stages]float64{0, 1. / 5, 3. / 10, 4. / 5, 8. / 9, 1, 1}
	tableau = [stages][stages]float64{
		{},
		{1. / 5},
		{3. / 40, 9. / 40},
		{44. / 45, -56. / 15, 32. / 9},
		{19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
		{9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
		{35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84},
	}
	errorWeights = [stages]float64{71. / 57600, 0, -71. / 16695, 71. / 1920, -17253. / 339200, 22. / 525, -1. / 40}

	// The continuous extension is Hermite's cubic plus θ²(θ-1)² times these
	// lines in θ (Hairer, Nørsett and Wanner, Solving ODEs I, section II.6).
	denseLines = [stages][2]float64{
		{-5 * 2558722523. / 11282082432, 5 * 31403016. / 11282082432},
		{},
		{100 * 882725551. / 32700410799, -100 * 15701508. / 32700410799},
		{-25 * 443332067. / 1880347072, 25 * 31403016. / 1880347072},
		{32805 * 23143187. / 199316789632, -32805 * 3489224. / 199316789632},
		{-55 * 29972135. / 822651844, 55 * 7076736. / 822651844},
		{10 * 7414447. / 29380423, -10 * 829305. / 29380423},
	}
)

// dormandPrince controls its steps as Stan's rk45 does, so that a program's
// tolerances, which are often loose, give the answers that its author saw.
type dormandPrince struct {
	*coupled
	t, h         float64 // the time reached and the next step to try
	lastT, lastH float64 // the last accepted step
	z, lastZ     []float64
	slopes       []float64 // a row for each stage
	estimate     []float64
}

func (d *dormandPrince) start(c *coupled, z, dz []float64) {
	d.coupled, d.t, d.h = c, 0, 0.1
	d.z, d.lastZ = append(d.z[:0], z...), resize(d.lastZ, c.size)
	d.slopes, d.estimate = resize(d.slopes, stages*c.size), resize(d.estimate, c.size)
	copy(d.slope(stages-1), dz)
}

func (d *dormandPrince) slope(stage int) []float64 { return d.slopes[stage*d.size:][:d.size] }

// combine sets z to the step's start plus h times the weighted slopes.
func (d *dormandPrince) combine(z []float64, h float64, weights []float64) {
	vec.MatTVec(z, d.slopes, weights)
	vec.AddScaled(z, d.lastZ, h, z)
}

func (d *dormandPrince) step(end float64) (float64, error) {
	d.z, d.lastZ, d.lastT = d.lastZ, d.z, d.t
	copy(d.slope(0), d.slope(stages-1))
	for {
		h, next := d.h, d.t+d.h
		if next >= end {
			h, next = end-d.t, end
		}
		if err := d.attempt(d.t, h); err != nil {
			return 0, err
		}
		for i := 1; i < stages; i++ {
			d.combine(d.z, h, tableau[i][:i])
			if err := d.derivative(d.t+nodes[i]*h, d.z, d.slope(i)); err != nil {
				return 0, err
			}
		}
		switch ratio := d.errorRatio(h); {
		case ratio <= 1:
			d.t, d.h, d.lastH = next, h, h
			if ratio < 0.5 {
				d.h *= 0.9 * root(max(ratio, 1.0/3125), -5)
			}
			return d.t, nil
		case finite(ratio):
			d.h = h * max(0.9*root(ratio, -3), 0.2)
		default:
			d.h = h * 0.2
		}
	}
}

// errorRatio is the worst estimated error as a multiple of its tolerance.
func (d *dormandPrince) errorRatio(h float64) float64 {
	vec.MatTVec(d.estimate, d.slopes, errorWeights[:])
	worst, slope := 0.0, d.slope(0)
	for i, e := range d.estimate {
		ratio := math.Abs(e) / (d.AbsTol + d.RelTol*(math.Abs(d.lastZ[i])+h*math.Abs(slope[i])))
		if math.IsNaN(ratio) || !finite(d.z[i]) {
			return math.Inf(1)
		}
		if ratio > worst {
			worst = ratio
		}
	}
	return h * worst
}

func (d *dormandPrince) interpolate(t float64, z []float64) {
	x := (t - d.lastT) / d.lastH
	rise, bump := x*x*(3-2*x), x*x*(x-1)*(x-1)
	var weights [stages]float64
	for i, line := range &denseLines {
		weights[i] = rise*tableau[stages-1][i] + bump*(line[0]+line[1]*x)
	}
	weights[0] += x * (x - 1) * (x - 1)
	weights[stages-1] += x * x * (x - 1)
	d.combine(z, d.lastH, weights[:])
}

// root is x^(1/n), several times faster than math.Pow.
func root(x float64, n int) float64 { return math.Exp(math.Log(x) / float64(n)) }
