package engine

import "fmt"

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
