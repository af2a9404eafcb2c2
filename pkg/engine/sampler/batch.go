package sampler

import "github.com/chainmill/chainmill/pkg/engine/model"

// Serial is a batch that evaluates its points one after another.
type Serial struct {
	model.Evaluator
}

// LogDensities implements model.Batch.
func (s Serial) LogDensities(xs, logDensities []float64) {
	dim := len(xs) / len(logDensities)
	for i := range logDensities {
		logDensities[i] = s.LogDensity(xs[i*dim:][:dim])
	}
}

// Gradients implements model.Batch.
func (s Serial) Gradients(xs, logDensities, gradients []float64) {
	dim := len(xs) / len(logDensities)
	for i := range logDensities {
		logDensities[i] = s.Gradient(xs[i*dim:][:dim], gradients[i*dim:][:dim])
	}
}

// With returns the setup of a kernel within another, which sees another density from another start.
func (s Setup) With(evaluator model.Evaluator, start *Point) Setup {
	s.Evaluator, s.Start = evaluator, start
	s.Batch = func(int) model.Batch { return Serial{evaluator} }
	return s
}
