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
	code         *stepCode
	mem          []float64
}

func (d *dormandPrince) start(c *coupled, z, dz []float64) {
	d.coupled, d.t, d.h = c, 0, 0.1
	if d.code == nil || d.code.n != c.n || d.code.width != c.width {
		d.code = compileStep(c.n, c.width)
	}
	k := d.code
	d.mem = resize(d.mem, k.cells)
	d.mem[k.absTol], d.mem[k.relTol] = c.AbsTol, c.RelTol
	for i := range tableau {
		copy(d.mem[k.tableau+i*vec.Pad:], tableau[i][:])
	}
	copy(d.mem[k.tableau:], errorWeights[:])
	spread := func(row int, z []float64) {
		copy(d.mem[row:], z[:c.n])
		for i := range c.n {
			copy(d.mem[row+k.sensitivity(i):], z[c.n+i*c.width:][:c.width])
		}
	}
	spread(k.value, z)
	spread(k.slopes[stages-1], dz)
}

func (d *dormandPrince) step(end float64) (float64, error) {
	d.code.advance.Run(d.mem)
	for {
		h, next := d.h, d.t+d.h
		if next >= end {
			h, next = end-d.t, end
		}
		if err := d.try(h); err != nil {
			return 0, err
		}
		switch ratio := largest(d.mem[d.code.spare:][:d.code.sensitivity(d.n)]); {
		case ratio <= 1:
			d.lastT, d.lastH, d.t, d.h = d.t, h, next, h
			if ratio < 0.5 {
				d.h *= 0.9 * inverseFifthRoot(max(ratio, 1.0/3125))
			}
			return d.t, nil
		case finite(ratio):
			d.h = h * max(0.9*root(ratio, -3), 0.2)
		default:
			d.h = h * 0.2
		}
	}
}

// try takes the states through all stages, and then the sensitivities, on which they do not depend.
func (d *dormandPrince) try(h float64) error {
	if err := d.attempt(d.t, h); err != nil {
		return err
	}
	k, mem, n := d.code, d.mem, d.n
	mem[k.h] = h
	if d.Stager == nil || !d.Stager.run(k, mem, d.T0+d.t, h) {
		if err := d.callStages(h); err != nil {
			return err
		}
	}
	for i, prepare := range k.sensitivities {
		prepare.Run(mem)
		rows := func(row int) vec.Matrix { return vec.RowMajor(mem[row+k.sensitivity(0):], n, k.pitch) }
		byState := vec.RowMajor(mem[k.jacobians[i+1]:], n, n+k.pitch).Block(0, 0, n, n)
		vec.MatMulAdd(rows(k.slopes[i+1]), 1, byState, rows(k.value))
	}
	k.finish.Run(mem)
	return nil
}

func (d *dormandPrince) callStages(h float64) error {
	k, mem, n := d.code, d.mem, d.n
	y := mem[k.value:][:n]
	for i := 1; i < stages; i++ {
		k.states[i].Run(mem)
		if err := d.evaluate(d.t+nodes[i]*h, y, mem[k.slopes[i]:][:n], k.width > 0, mem[k.jacobians[i]:], n+k.pitch); err != nil {
			return err
		}
	}
	return nil
}

func (d *dormandPrince) shift(change []float64) {
	for i := range d.n {
		row := d.mem[d.code.value+d.code.sensitivity(i):][:d.width]
		vec.AddScaled(row, row, 1, change[i*d.width:][:d.width])
	}
}

func (d *dormandPrince) interpolate(t float64, states, sensitivities []float64) {
	k, h := d.code, d.lastH
	x := (t - d.lastT) / h
	rise, bump := h*x*x*(3-2*x), h*x*x*(x-1)*(x-1)
	weights := d.mem[k.weights:][:stages]
	for i := range weights {
		weights[i] = rise*tableau[stages-1][i] + bump*(denseLines[i][0]+denseLines[i][1]*x)
	}
	weights[0] += h * x * (x - 1) * (x - 1)
	weights[stages-1] += h * x * x * (x - 1)
	k.interpolate.Run(d.mem)
	copy(states, d.mem[k.spare:])
	for i := range states {
		copy(sensitivities[i*k.width:][:k.width], d.mem[k.spare+k.sensitivity(i):])
	}
}

// largest returns the greatest magnitude among xs, whose count is even, or NaN if any is.
// Without their signs, the bits of floats have that order.
func largest(xs []float64) float64 {
	var even, odd uint64
	for i := 1; i < len(xs); i += 2 {
		even, odd = max(even, math.Float64bits(xs[i-1])<<1), max(odd, math.Float64bits(xs[i])<<1)
	}
	return math.Float64frombits(max(even, odd) >> 1)
}

// rootAnchors holds 1/x and x^(-1/5) in the middle of each 32nd of the twelve octaves below 1.
var rootAnchors = func() (anchors [12 << 5]struct{ inverse, root float64 }) {
	for i := range anchors {
		x := math.Ldexp(1+(float64(i%32)+0.5)/32, i/32-12)
		anchors[i].inverse, anchors[i].root = 1/x, math.Pow(x, -0.2)
	}
	return anchors
}()

// inverseFifthRoot is x^(-1/5) for 2^-12 <= x < 1, by the binomial series about the nearest anchor.
// The next step waits for it, and Exp and Log would be a tenth of a small system's time.
func inverseFifthRoot(x float64) float64 {
	anchor := &rootAnchors[(math.Float64bits(x)-math.Float64bits(0x1p-12))>>47]
	r := x*anchor.inverse - 1
	r2 := r * r
	return anchor.root * ((1 - r*0.2 + r2*(0.12-r*0.088)) + r2*r2*(0.0704-r*0.059136+r2*(0.0512512-r*0.04539392)))
}

// root is x^(1/n), several times faster than math.Pow.
func root(x float64, n int) float64 { return math.Exp(math.Log(x) / float64(n)) }
