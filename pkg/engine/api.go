package engine

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
)

var errUnwritten = errors.New("engine: not written yet")

// Run prepares and runs a request on every CPU.
func Run(ctx context.Context, request Request) (*Output, error) { return nil, errUnwritten }

// Plan is a request that has been validated and compiled. It is immutable.
type Plan struct{ request Request }

// Prepare validates a request, compiles its model and resolves every default. It takes a permit,
// since compiling runs the program's transformed data. A fault in the request is an [*Error].
func Prepare(ctx context.Context, request Request, scheduler Scheduler) (*Plan, error) {
	return &Plan{request}, nil
}

// Request returns the request with every default resolved, for display. It leaves out the data.
// To repeat a run, prepare the original request with this one's Seed.
func (p *Plan) Request() Request { return p.request }

// Sampler is the name of the sampler.
func (p *Plan) Sampler() string { return "" }

// Transitions is the total that [Scheduler.Progress] starts with.
func (p *Plan) Transitions() int64 { return 0 }

// Memory estimates the bytes that Run needs at its peak. Nothing of that size exists before Run.
func (p *Plan) Memory() int64 { return 0 }

// Run samples. If ctx ends first, it returns both the context's error and the draws so far with
// their summary. A panic in a task becomes an error.
func (p *Plan) Run(ctx context.Context, scheduler Scheduler) (*Output, error) {
	return nil, errUnwritten
}

// Continue plans more draws per chain after a run of this plan, or of a continuation of it,
// whose State and Draws are given.
func (p *Plan) Continue(state []byte, earlier map[Kind]Draws, draws int) (*Plan, error) {
	return nil, errUnwritten
}

// Details are the diagnostics that are too bulky for a [Result].
type Details struct {
	Chains    []ChainDetails    `json:"chains"`
	Variables []VariableDetails `json:"variables"`
}

// ChainDetails adds the energy diagnostic to a chain's totals.
type ChainDetails struct {
	Chain
	// EBFMI is undefined for a sampler that has no energy.
	EBFMI diagnostics.Stat `json:"e_bfmi"`
}

// VariableDetails describes one variable in each chain.
type VariableDetails struct {
	Variable string             `json:"variable"`
	Mean     []diagnostics.Stat `json:"mean"`
	SD       []diagnostics.Stat `json:"sd"`
	// Autocorrelation is the mean over the chains, from lag 0.
	Autocorrelation []diagnostics.Stat `json:"autocorrelation"`
}

// Diagnose computes the details of a finished run.
func Diagnose(ctx context.Context, result *Result, draws map[Kind]Draws, scheduler Scheduler) (*Details, error) {
	return nil, errUnwritten
}

// CheckRequest asks what a model declares. Without Data only its text is checked.
type CheckRequest struct {
	Model json.RawMessage `json:"model"`
	Data  json.RawMessage `json:"data,omitempty"`
}

// Declaration is a name that a model declares.
type Declaration struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Block is "data", "parameters", "transformed_parameters" or "generated_quantities".
	Block string `json:"block"`
	// Shape is known only when the data is given.
	Shape []int `json:"shape,omitempty"`
}

// Checked lists a valid model's variables and the data that it needs.
type Checked struct {
	Variables []Declaration `json:"variables"`
	Data      []Declaration `json:"data"`
	Warnings  []Warning     `json:"warnings"`
}

// Check validates a model, and its data if there is any.
func Check(ctx context.Context, request CheckRequest, scheduler Scheduler) (*Checked, error) {
	return nil, errUnwritten
}

// EvaluateRequest asks for a model's log density at Points, which name the parameters, or at
// Unconstrained points, in Stan's order and with the Jacobian.
type EvaluateRequest struct {
	Model         json.RawMessage   `json:"model"`
	Data          json.RawMessage   `json:"data,omitempty"`
	Points        []json.RawMessage `json:"points,omitempty"`
	Unconstrained [][]float64       `json:"unconstrained,omitempty"`
}

// Evaluation has one entry for each point. Where the density is zero the gradient is undefined.
type Evaluation struct {
	LogDensity []diagnostics.Stat   `json:"log_density"`
	Gradient   [][]diagnostics.Stat `json:"gradient"`
}

// Evaluate computes a model's log density and gradient.
func Evaluate(ctx context.Context, request EvaluateRequest, scheduler Scheduler) (*Evaluation, error) {
	return nil, errUnwritten
}
