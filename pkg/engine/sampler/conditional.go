package sampler

import "github.com/chainmill/chainmill/pkg/engine/model"

// Conditional is the density of some coordinates, given where the others are.
type Conditional struct {
	model.Evaluator
	Members     []int
	x, gradient []float64 // whole
}

// NewConditional returns the density of the members of x. It goes on using x, and writes to those members.
func NewConditional(whole model.Evaluator, members []int, x []float64) *Conditional {
	return &Conditional{whole, members, x, make([]float64, len(x))}
}

// LogDensity implements [model.Evaluator].
func (c *Conditional) LogDensity(part []float64) float64 {
	Scatter(c.x, part, c.Members)
	return c.Evaluator.LogDensity(c.x)
}

// Gradient implements [model.Evaluator].
func (c *Conditional) Gradient(part, gradient []float64) float64 {
	Scatter(c.x, part, c.Members)
	logDensity := c.Evaluator.Gradient(c.x, c.gradient)
	Gather(gradient, c.gradient, c.Members)
	return logDensity
}

// Scatter sets the members of a point.
func Scatter(whole, part []float64, members []int) {
	for i, at := range members {
		whole[at] = part[i]
	}
}

// Gather reads the members of a point.
func Gather(part, whole []float64, members []int) {
	for i, at := range members {
		part[i] = whole[at]
	}
}
