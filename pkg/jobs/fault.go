package jobs

import (
	"errors"
	"fmt"
)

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
