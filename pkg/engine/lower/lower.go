// Package lower turns a checked program and its data into programs that can be run at a point:
// compiled graphs where the interpreter can be traced, and the interpreter itself elsewhere.
//
// A point lists the parameters in order; in each, array elements come last index fastest and
// matrices column by column. Errors are a *syntax.Error, or that of the Source or the poll.
package lower

import (
	"errors"

	"github.com/chainmill/chainmill/pkg/engine/check"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/value"
)

var errUnfinished = errors.New("lowering is not connected yet")

// Options say how a model is run. The zero value is the fastest way, with default limits.
type Options struct {
	Seed      uint64 // for random draws in transformed data
	Memory    int    // bytes
	Printed   int    // bytes of print output that are kept
	Interpret bool   // compile nothing
}

// Source fills in the value of a variable of the data block, which has its declared shape.
type Source func(name string, dst value.Value) error

// Model is a program with its data. It is safe for concurrent use.
type Model struct{}

// Bind reads and checks the data, runs transformed data and finds the sizes of the other globals.
func Bind(poll func() error, program *check.Program, source Source, options Options) (*Model, error) {
	return nil, errUnfinished
}

// Variable is a global variable with its sizes.
type Variable struct {
	*check.Variable
	// Shape has the variable's Kind, Dims and Parts. Its Data is set for data and transformed data only.
	Shape value.Value

	// The rest is set for parameters only.
	Free, Natural Span // where it lies in a point of each scale
	// Lower and Upper are bounds for each natural coordinate: infinite where there is none, or
	// where it depends on a parameter.
	Lower, Upper []float64
	// Flat is set if the constraint leaves no volume on the natural scale, as a simplex does.
	Flat bool
}

// Span is a run of coordinates.
type Span struct{ Offset, Size int }

// Variables lists the globals of every block, in order. The caller must not change them.
func (m *Model) Variables() []Variable { return nil }

// Printed returns what has been printed so far, up to the limit.
func (m *Model) Printed() string { return "" }

// Density says which log density is wanted.
type Density struct {
	Natural  bool // points are on the natural scale; outside the constraints they are rejected
	Jacobian bool // add that of the transforms, and what the program adds with jacobian +=
	Gradient bool
	Batch    int // points evaluated at once; 0 means 1
	// Statements, unless nil, are run in place of the model block, of whose statements they are a
	// subset (with the declarations that they need).
	Statements []check.Stmt
}

// Density compiles a log density. Its outputs are one log density for each point.
func (m *Model) Density(poll func() error, d Density) (*Program, error) { return nil, errUnfinished }

// Output compiles the values of some parameters, transformed parameters and generated quantities
// at a point. Its outputs are their elements, first index fastest, as Stan writes them; an array
// of tuples goes tuple by tuple. A natural point is not checked against its constraints.
func (m *Model) Output(poll func() error, natural bool, variables []*check.Variable) (*Program, error) {
	return nil, errUnfinished
}

// Program is a function of a point. It is safe for concurrent use.
type Program struct{}

// Operations estimates the arithmetic operations in one run.
func (p *Program) Operations() int { return 0 }

// NewRunner returns a workspace for one goroutine.
func (p *Program) NewRunner(poll func() error) *Runner { return nil }

// Runner runs a Program.
type Runner struct{}

// LogDensities runs a Density program. gradients is used only if it was compiled with Gradient.
// Where a point is rejected or gives NaN, its log density is -Inf.
func (r *Runner) LogDensities(xs, logDensities, gradients []float64) {}

// Write runs an Output program. It reports false if something failed: a draw with invalid
// arguments is then NaN, and after any other failure so is everything in that block and later ones.
func (r *Runner) Write(x []float64, rng *random.Rand, out []float64) bool { return false }

// FirstFailure says why Write first reported false, or is nil.
func (r *Runner) FirstFailure() error { return nil }

// Err returns what ended the runner for good: the poll's error, a fatal_error, an index out of
// range, a limit. From then on every run fails.
func (r *Runner) Err() error { return nil }

// Explain interprets a density at one point. It returns why the density is zero or NaN or its
// gradient not finite there, or nil.
func (m *Model) Explain(poll func() error, d Density, x []float64) error { return errUnfinished }

// Place returns a point on a scale. A parameter takes its natural coordinates from given, under
// its name; if they are missing it is constrained from free, an
// unconstrained point. On the natural scale given values are not checked.
func (m *Model) Place(poll func() error, given map[string][]float64, free []float64, natural bool) ([]float64, error) {
	return nil, errUnfinished
}
