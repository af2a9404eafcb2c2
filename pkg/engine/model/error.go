package model

import "fmt"

// Error is a fault in a model or its data: every error of this package but a Poll's.
type Error struct {
	Pointer string // JSON pointer into the request, such as /model/stan or /data/y/3
	Message string
	Hint    string // may be empty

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
