// Package leapfrog is the integrator of Hamiltonian dynamics (Neal 2011) that all gradient samplers use,
// and the metric that it moves in. Momenta are whitened by the metric, so that they are standard normal.
package leapfrog

import (
	"math"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// Density is the part of a model that a trajectory follows.
type Density interface {
	// Gradient returns the log density, which is -Inf outside the support.
	Gradient(x, gradient []float64) float64
}

// Integrator follows a density.
type Integrator struct {
	Density Density
	Metric  Metric
	// Gradient is that of the newest position. It is not padded.
	Gradient []float64
}

// Phase is an end of a trajectory. Its vectors must be padded if the metric is dense.
type Phase struct {
	X, Momentum []float64
	Force       []float64 // the whitened gradient at X
}

// Advance takes steps of a size, which may be negative, from p with the momentum launch. It stops early at zero
// density, where there is no force. It leaves the end in p, and returns its log density and kinetic energy.
func (l *Integrator) Advance(p *Phase, launch []float64, size float64, steps int) (logDensity, kinetic float64) {
	m := &l.Metric
	if len(m.Scale) <= short && !m.Correlates() {
		return l.advanceShort(p, launch, size, steps)
	}
	// The half kicks that end one step and begin the next make a whole one.
	for kick := size / 2; steps > 0; steps-- {
		vec.AddScaled(p.Momentum, launch, kick, p.Force)
		m.drift(p.X, size, p.Momentum)
		logDensity = l.Density.Gradient(p.X[:len(l.Gradient)], l.Gradient)
		if logDensity < -math.MaxFloat64 {
			clear(p.Force)
			break
		}
		m.Whiten(p.Force, l.Gradient)
		launch, kick = p.Momentum, size
	}
	squares, _ := vec.AddAndDot(p.Momentum, p.Momentum, size/2, p.Force, p.Momentum, p.Momentum)
	return logDensity, squares / 2
}

// short is the dimension up to which calls to vec cost more than they save.
const short = 16

// advanceShort is Advance under a diagonal metric, in one pass for each step.
func (l *Integrator) advanceShort(p *Phase, launch []float64, size float64, steps int) (logDensity, kinetic float64) {
	gradient, n := l.Gradient, len(l.Gradient)
	x, momentum, force, scale, push := p.X[:n], p.Momentum[:n], p.Force[:n], l.Metric.Scale[:n], l.Metric.Push[:n]
	for i, v := range launch[:n] {
		v += size / 2 * force[i]
		momentum[i] = v
		x[i] += size * (v * scale[i])
	}
	for ; ; steps-- {
		logDensity = l.Density.Gradient(x, gradient)
		if logDensity < -math.MaxFloat64 {
			clear(gradient)
			break
		}
		if steps == 1 {
			break
		}
		for i, g := range gradient {
			v := momentum[i] + size*(g*push[i])
			momentum[i] = v
			x[i] += size * (v * scale[i])
		}
	}
	for i, g := range gradient {
		force[i] = g * push[i]
		v := momentum[i] + size/2*force[i]
		momentum[i] = v
		kinetic += v * v
	}
	for i := n; i < len(p.Momentum); i++ {
		p.Momentum[i] = 0 // the padding
	}
	return logDensity, kinetic / 2
}
