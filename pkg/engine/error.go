package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/chainmill/chainmill/pkg/fault"
)

// Error is a fault in the request, its model or its data. Any other error from this package is
// the context's, the draws' reader's or a defect.
type Error struct {
	// Pointer is the JSON pointer of the field at fault.
	Pointer string `json:"pointer"`
	// Message names the cause and the fix.
	Message string `json:"message"`
	// Line and Column, counted from 1, and Source, the line's text, locate a fault in model text.
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	Source string `json:"source,omitempty"`
	// TooLarge is set if the request is valid, but past a limit on size.
	TooLarge bool `json:"too_large,omitempty"`
}

func (e *Error) Error() string {
	if e.Line > 0 {
		return fmt.Sprintf("%s: line %d, column %d: %s", e.Pointer, e.Line, e.Column, e.Message)
	}
	return e.Pointer + ": " + e.Message
}

func refuse(pointer, format string, args ...any) error {
	return &Error{Pointer: pointer, Message: fmt.Sprintf(format, args...)}
}

// exported turns the refusals of the packages below into an *Error.
func exported(err error) error {
	e, ok := fault.InRequest(err)
	if !ok {
		return err
	}
	return &Error{Pointer: e.Pointer, Message: e.Message, Line: e.Line, Column: e.Column, Source: e.Source, TooLarge: e.Code == fault.TooLarge}
}

// withContext puts words around a model's fault, and keeps its place in the text.
func withContext(before string, err error, after string) error {
	var fault *Error
	if !errors.As(exported(err), &fault) {
		return err
	}
	explained := *fault
	explained.Message = before + ": " + fault.Message + "; " + after
	return &explained
}

// blame moves a fault in the model to the field that caused it. Its line goes into the words.
func blame(pointer string, err error) error {
	fault, ok := errors.AsType[*Error](exported(err))
	switch {
	case !ok:
		return err
	case fault.Line > 0:
		return refuse(pointer, "%s (line %d of the model)", fault.Message, fault.Line)
	}
	return refuse(pointer, "%s", fault.Message)
}

// printedTail is how many bytes of a program's output accompany a fault.
const printedTail = 2000

// failure adds to a fault what the program printed, which is how its author would look for the cause.
func (p *Plan) failure(err error) error {
	fault, ok := errors.AsType[*Error](exported(err))
	if !ok {
		return err
	}
	explained := *fault
	if p.model != nil {
		if printed := p.model.Printed(); printed != "" {
			explained.Message += "\nThe program last printed:\n" + strings.ToValidUTF8(printed[max(0, len(printed)-printedTail):], "")
		}
	}
	return &explained
}

func tooLarge(pointer, format string, args ...any) error {
	return &Error{Pointer: pointer, TooLarge: true, Message: fmt.Sprintf(format, args...)}
}

// PanicError is a panic in one of a job's tasks, which fails that job alone.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprintf("internal error: %v", e.Value) }
