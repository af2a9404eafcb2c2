// Package engine turns a request into draws, a summary and warnings. It knows nothing of HTTP or jobs.
//
// Start with [Run]. It takes a [Request], whose fields are those of a job's JSON, and gives an [Output]: look
// at Result.Converged and Warnings first, then at Result.Summary. [ReadVariable] reads the draws. A fault
// in the request, its model or its data is an [*Error], which points to the field.
//
// For more control take the two steps apart. [Prepare] validates, compiles and resolves every default, and
// [Plan.Run] samples, both on the workers of a [Scheduler]. [Plan.Continue] extends a run that has ended.
//
// [Check] and [Evaluate] look at a model without sampling. [Summarize], [Diagnose], [Predict] and
// [PlanDerivation] work on draws. Package sampler says how to add a sampler.
//
// # Reading the code
//
// A run goes through plan.go, method.go, run.go and warnings.go, in that order. A method fills chains with
// draws: markov.go, evolution.go, rejection.go, optimization.go and simulation.go are one each. A study
// (study.go) is a run whose result is not a posterior: per_step.go, sweep.go and abs.go. All of them compute
// through a crew (crew.go), which holds the scheduler's permits.
package engine
