package model

import (
	"encoding/json"
	"time"

	"github.com/chainmill/chainmill/pkg/engine/random"
)

var errUnfinished = &Error{Pointer: "/model", Message: "the compiler is not connected yet"}

// Model is a model with its data. It is safe for concurrent use. Each program that it needs is
// compiled once, when first used.
type Model struct{}

// Check parses and type-checks a model without its data.
func Check(spec Spec) (*Description, error) { return nil, errUnfinished }

// Compile checks a model, reads its data (a JSON object, or empty) and runs its transformed data.
func Compile(poll Poll, spec Spec, data json.RawMessage, options Options) (*Model, error) {
	return nil, errUnfinished
}

// Description lists the model's data and variables, with their sizes.
func (m *Model) Description() *Description { return nil }

// Warnings lists what was noticed in compiling, such as data that the model does not use.
func (m *Model) Warnings() []Warning { return nil }

// Printed returns what the program has printed so far, up to the limit.
func (m *Model) Printed() string { return "" }

// CompileTime is the time spent compiling so far.
func (m *Model) CompileTime() time.Duration { return 0 }

// Target returns the posterior on a scale, with the Jacobian on the unconstrained one. It fails for
// the natural scale if a constraint leaves no volume there, as a simplex does. A model without
// parameters has no coordinates.
func (m *Model) Target(scale Scale) (Target, error) { return nil, errUnfinished }

// Term is a part of the log density.
type Term uint8

// The terms. None has a Jacobian, so the maximum of each is the same on both scales.
const (
	Posterior Term = iota
	Prior
	Likelihood
)

// Term returns one part of the log density. It fails where the program does not keep prior and
// likelihood apart.
func (m *Model) Term(scale Scale, term Term) (Target, error) { return nil, errUnfinished }

// Explain returns why the density is zero or its gradient not finite at x, with the line, argument
// and value, or nil if all is well there.
func (m *Model) Explain(poll Poll, scale Scale, x []float64) error { return errUnfinished }

// Convert returns the point x, of the scale from, on the scale to. A point on the natural scale may
// be given even where that scale cannot be sampled.
func (m *Model) Convert(poll Poll, from, to Scale, x []float64) ([]float64, error) {
	return nil, errUnfinished
}

// Values are natural values for some or all of the parameters.
type Values struct{}

// ReadValues reads a JSON object of parameter names to values, checking names and sizes. Errors
// point below pointer.
func (m *Model) ReadValues(object json.RawMessage, pointer string) (*Values, error) {
	return nil, errUnfinished
}

// Complete reports whether every parameter has a value.
func (v *Values) Complete() bool { return false }

// Interior reports whether no value lies on or outside a fixed bound.
func (v *Values) Interior() bool { return false }

// Place returns a point on a scale. It takes the parameters that values names from there, and the
// others from rest, an unconstrained point, which may be nil if values is complete. On the natural
// scale values may lie outside their bounds.
func (m *Model) Place(poll Poll, values *Values, rest []float64, scale Scale) ([]float64, error) {
	return nil, errUnfinished
}

// Prior returns the prior as a fixed proposal for all parameters. It fails, saying why, unless each
// has a proper prior that can be drawn from.
func (m *Model) Prior(poll Poll) (Proposal, error) { return nil, errUnfinished }

// Named returns the model's named distribution or mixture, or nil if it has another form.
func (m *Model) Named() *Named { return nil }

// Named is a named distribution or a mixture of them. Its points are on the natural scale. It is
// safe for concurrent use.
type Named struct{}

// Draw writes an exact draw to x.
func (n *Named) Draw(rng *random.Rand, x []float64) {}

// Weights returns the components' weights, which sum to 1. A single distribution has one.
func (n *Named) Weights() []float64 { return nil }

// Responsibilities writes the probability that x came from each component.
func (n *Named) Responsibilities(x, dst []float64) {}

// Output turns points into draws.
type Output struct {
	Columns []Column
	// Copies is set if a draw is just the point, so that no Writer is needed.
	Copies bool
}

// Output returns the columns of the named variables (nil for all; derived ones are always kept), in
// the program's order, for points on a scale. The natural scale is always allowed here.
func (m *Model) Output(scale Scale, keep []string) (*Output, error) { return nil, errUnfinished }

// Writer is an Output's workspace for one goroutine.
type Writer struct{}

// NewWriter returns a workspace.
func (o *Output) NewWriter(poll Poll) *Writer { return nil }

// Write computes the draw at x, with rng for generated quantities. It reports false if some of them
// failed: those are then NaN.
func (w *Writer) Write(x []float64, rng *random.Rand, draw []float64) bool { return false }

// FirstFailure says why Write first reported false, or is nil.
func (w *Writer) FirstFailure() error { return nil }

// Err is as for an Evaluator.
func (w *Writer) Err() error { return nil }
