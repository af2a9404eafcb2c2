// Package fault has the one error that is meant for users. It is made where the cause is known, and
// reaches a Go caller, a stored job or an HTTP reply as it is.
package fault

import (
	"errors"
	"fmt"
)

// Code is the class of an [Error].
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

// Error is an error that is fit to be shown to whoever made the request, and to be stored.
type Error struct {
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

// New returns a fault with no location.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: Bounded(fmt.Sprintf(format, args...))}
}

// At refuses the field at a pointer as [Invalid].
func At(pointer, format string, args ...any) *Error { return New(Invalid, format, args...).At(pointer) }

// At sets the fault's pointer and returns it.
func (e *Error) At(pointer string) *Error {
	e.Pointer = Shorten(pointer, longestPointer)
	return e
}

// WithHint adds a remedy, unless that is empty, and returns the fault.
func (e *Error) WithHint(hint string) *Error {
	if hint != "" {
		e.Message = Bounded(e.Message + "; " + hint)
	}
	return e
}

func (e *Error) Error() string {
	if e.Pointer == "" {
		return Words(e)
	}
	return e.Pointer + ": " + Words(e)
}

// Words is an error's text without its pointer, to be quoted in another message.
func Words(err error) string {
	e, ok := errors.AsType[*Error](err)
	switch {
	case !ok:
		return fmt.Sprint(err)
	case e.Line > 0:
		return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
	}
	return e.Message
}

// Of returns the fault in err's chain. Any other error is the server's own, and its text is
// for the log only.
func Of(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return New(Internal, "the server met an error of its own; its log has the details")
}

// InRequest returns the fault in err's chain if the request is its cause, so that trying again
// would not help. A busy server or a full disk is not such a fault.
func InRequest(err error) (*Error, bool) {
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Code != Invalid && e.Code != TooLarge {
		return nil, false
	}
	return e, true
}

// Explain puts words around a fault in the request, and keeps its place. Any other error is returned as it is.
func Explain(before string, err error, after string) error {
	e, ok := InRequest(err)
	if !ok {
		return err
	}
	explained := *e
	explained.Message = before + ": " + e.Message
	return explained.WithHint(after)
}

// Blame moves a fault in the model to the field that caused it. Its line goes into the words.
func Blame(pointer string, err error) error {
	e, ok := InRequest(err)
	switch {
	case !ok:
		return err
	case e.Line > 0:
		return New(e.Code, "%s (line %d of the model)", e.Message, e.Line).At(pointer)
	}
	return New(e.Code, "%s", e.Message).At(pointer)
}
