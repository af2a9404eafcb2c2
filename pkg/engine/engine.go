// Package engine turns a request into draws, a summary and warnings. It knows nothing of HTTP or jobs.
//
// Start with [Run]. It takes a [Request], whose fields are those of a job's JSON, and gives an [Output]: look
// at Result.Converged and Warnings first, then at Result.Summary. [ReadVariable] reads the draws. A fault
// in the request, its model or its data is an [*Error], which points to the field.
//
// For more control take the two steps apart. [Prepare] validates, compiles and resolves every default, and
// [Plan.Run] samples, both on the workers of a [Scheduler]. [Plan.Continue] extends a run that has ended.
//
// This package is only the door. The folders method and study hold what can be run, and package run what
// they share. Package inspect looks at a model without sampling, and package fit at draws.
package engine

import (
	"context"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/fault"
)

// What a caller needs of the packages below.
type (
	Request   = run.Request
	Keep      = run.Keep
	Until     = run.Until
	Output    = run.Output
	Result    = run.Result
	Draws     = run.Draws
	Scheduler = run.Scheduler
	Error     = fault.Error
	Warning   = fault.Warning
)

// KindDraws is the key of the kept variables in [Output].Draws. Package run has the others.
const KindDraws = run.KindDraws

// Workers returns the scheduler of a job that has n workers to itself; every CPU if n is 0.
func Workers(n int) Scheduler { return run.Workers(n) }

// ReadVariable returns all draws of one variable, by chain.
func ReadVariable(draws Draws, variable int) ([][]float64, error) {
	return run.ReadVariable(draws, variable)
}

// Summarize computes the summary of any draws, their variables in parallel.
func Summarize(ctx context.Context, draws Draws, scheduler Scheduler) ([]diagnostics.Summary, error) {
	return run.Summarize(run.NewCrew(ctx, scheduler), draws)
}
