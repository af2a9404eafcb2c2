// Package jobs runs work in the background: it queues jobs fairly between their owners, shares
// workers and memory among them, and writes them through to a [Store], so that they outlive the
// process. What a job computes is the business of its [Kind].
package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// State is where a job is in its life.
type State string

// The states. A job is queued until there is memory for it.
const (
	Queued    State = "queued"
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Final reports whether a job in this state has ended.
func (s State) Final() bool { return s != Queued && s != Running }

// Submission is what an owner asks for.
type Submission struct {
	Owner string `json:"owner"`
	Kind  string `json:"kind"`
	Label string `json:"label,omitempty"`
	// Timeout, if set, limits the time from Started to Finished.
	Timeout time.Duration `json:"timeout,omitempty"`
	// TTL, if set, is how long the job is kept after it has finished.
	TTL         time.Duration `json:"ttl,omitempty"`
	Idempotency Idempotency   `json:"idempotency,omitzero"`
	// Chunks start as the kind's inputs. The manager adds the request as shown, then the outputs.
	Chunks Chunks `json:"chunks"`
}

// Job is the record of a submission. It is small: all that is bulky is in its chunks.
type Job struct {
	// ID sorts in the order of submission.
	ID string `json:"id"`
	Submission
	State    State     `json:"state"`
	Created  time.Time `json:"created"`
	Started  time.Time `json:"started,omitzero"`
	Finished time.Time `json:"finished,omitzero"`
	Progress Progress  `json:"progress"`
	Warnings []Warning `json:"warnings,omitempty"`
	// Fault says why a job failed.
	Fault *Fault `json:"fault,omitempty"`
	// Attempt counts the times that a replica has taken a shared job up.
	Attempt int `json:"attempt,omitempty"`
	Custody
}

// Expires is when the job is removed, or the zero time if that is not set.
func (j Job) Expires() time.Time {
	if j.TTL == 0 || j.Finished.IsZero() {
		return time.Time{}
	}
	return j.Finished.Add(j.TTL)
}

// Expired reports whether the job has passed its ttl.
func (j Job) Expired() bool {
	expires := j.Expires()
	return !expires.IsZero() && time.Now().After(expires)
}

// Progress counts work in a unit of the kind's choosing.
type Progress struct {
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

// Warning says what happened, where, and what to try.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Kind is one sort of job.
type Kind interface {
	// Plan checks a job's inputs and prepares to run it. It is called at submission, where an error
	// refuses the job, and again after a restart, so the inputs must determine the outcome.
	Plan(ctx context.Context, inputs Chunks, workers *Workers) (Plan, error)
}

// Plan is a job that is ready to run.
type Plan struct {
	// Request is the JSON that is shown as the job's request.
	Request []byte
	// Memory is the estimated peak, in bytes. It is reserved before Run is called.
	Memory int64
	// Work is the first total of the job's progress.
	Work int64
	// Run computes, only while it holds permits. When ctx ends it should return what it has so far,
	// along with the context's error.
	Run func(ctx context.Context, workers *Workers) (Outcome, error)
	// Preview, if set, returns a small JSON view of the work so far, or nil while there is none. It
	// is called from other goroutines while Run runs.
	Preview func() ([]byte, error)
	// RunPart is required if Run calls [Workers.Share]. It computes on the workers that made the plan.
	RunPart PartRunner
}

// Outcome is what a job produced.
type Outcome struct {
	// Result is the JSON that is shown as the job's result.
	Result   []byte
	Warnings []Warning
	Chunks   Chunks
	Tally    Tally
}

// Tally is what a job adds to the server's metrics.
type Tally struct {
	// Sampler is one of a few fixed names, or empty.
	Sampler                       string
	Draws, Gradients, Divergences int64
}

// Code is the class of a [Fault].
type Code string

// The codes.
const (
	Invalid     Code = "invalid"
	NotFound    Code = "not_found"
	WrongState  Code = "wrong_state"
	TooLarge    Code = "too_large"
	TooManyJobs Code = "too_many_jobs"
	Unavailable Code = "unavailable"
	TimedOut    Code = "timed_out"
	StorageFull Code = "storage_full"
	Internal    Code = "internal"
)

// Fault is an error that is fit to be shown to a job's owner, and to be stored.
type Fault struct {
	Code Code `json:"code"`
	// Message names the cause and the fix.
	Message string `json:"message"`
	Location
}

// Location is the place in a request that a fault is about.
type Location struct {
	// Pointer is the JSON pointer of the field.
	Pointer string `json:"pointer,omitempty"`
	// Line and Column count from 1 within the field's text. Source is that line.
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	Source string `json:"source,omitempty"`
}

// Faultf returns a fault with no location.
func Faultf(code Code, format string, args ...any) *Fault {
	return &Fault{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (f *Fault) Error() string { return f.Message }

// At sets the fault's pointer and returns it.
func (f *Fault) At(pointer string) *Fault {
	f.Pointer = pointer
	return f
}

// FaultOf returns the fault in err's chain. Any other error is the server's own, and its text is
// for the log only.
func FaultOf(err error) *Fault {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
	}
	return Faultf(Internal, "the server met an error of its own; its log has the details")
}
