package model

import (
	"errors"
	"fmt"

	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/pkg/engine/data"
)

// Error is a fault in a model or its data: every error of this package but a Poll's.
type Error struct {
	Pointer  string // JSON pointer into the request, such as /model/stan or /data/y/3
	Message  string
	Hint     string // may be empty
	TooLarge bool   // the model is past one of its Limits

	// Where in the text at Pointer, from 1; zero if the fault is not in a text.
	Line, Column int
	SourceLine   string
}

func (e *Error) Error() string {
	text := e.Message
	if e.Line > 0 {
		text = fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, text)
	}
	if e.Hint != "" {
		text += "; " + e.Hint
	}
	return text
}

func errorAt(pointer, format string, args ...any) *Error {
	return &Error{Pointer: pointer, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) withHint(hint string) *Error {
	e.Hint = hint
	return e
}

// locate turns the compiler's errors into an *Error, and returns any other as it is. Each source is
// named by its JSON pointer, and has no text if the request's field is not one.
func locate(err error) error {
	if e, ok := errors.AsType[*data.Error](err); ok {
		return &Error{Pointer: "/data" + e.Pointer, Message: e.Message}
	}
	e, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return err
	}
	located := &Error{Pointer: "/model", Message: e.Message, Hint: e.Hint, TooLarge: e.TooLarge}
	if e.Source != nil {
		located.Pointer = e.Source.Name
		if e.Source.Text != "" {
			located.Line, located.Column, located.SourceLine = e.Line(), e.Column(), e.LineText()
		}
	}
	return located
}

// fieldAt is the position of a field of the request that is not text.
func fieldAt(pointer string) syntax.Pos { return syntax.Pos{Source: &syntax.Source{Name: pointer}} }
