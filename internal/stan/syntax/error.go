package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Source is a text that a user wrote. One program may be put together from several.
type Source struct {
	Name string // where the text came from, such as the JSON pointer of a request's field
	Text string
}

// Pos is a place in a source. The zero Pos is nowhere.
type Pos struct {
	Source *Source
	Offset int // in bytes
}

// Position returns p, and so gives every node that embeds a Pos its position.
func (p Pos) Position() Pos { return p }

// Line returns the line number, from 1, or 0 for the zero Pos. It scans the text.
func (p Pos) Line() int {
	if p.Source == nil {
		return 0
	}
	return 1 + strings.Count(p.Source.Text[:p.Offset], "\n")
}

// Column returns the column in characters, from 1, or 0 for the zero Pos.
func (p Pos) Column() int {
	if p.Source == nil {
		return 0
	}
	return 1 + utf8.RuneCountInString(p.Source.Text[p.lineStart():p.Offset])
}

// LineText returns the line that p is on; of a very long line, the part around p.
func (p Pos) LineText() string {
	if p.Source == nil {
		return ""
	}
	return excerpt(p.Source.Text[p.lineStart():p.Offset], "", restOfLine(p.Source.Text[p.Offset:]))
}

// Rewrite returns a hint that shows p's line with the length bytes at p replaced.
func (p Pos) Rewrite(length int, replacement string) string {
	text := p.Source.Text
	return "write: " + strings.TrimSpace(excerpt(text[p.lineStart():p.Offset], replacement, restOfLine(text[p.Offset+length:])))
}

func (p Pos) lineStart() int { return strings.LastIndexByte(p.Source.Text[:p.Offset], '\n') + 1 }

func restOfLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimRight(line, "\r")
}

// excerpt joins its arguments, leaving out what is far from the middle.
func excerpt(before, middle, after string) string {
	const reach = 200
	if len(before) > reach {
		before = "..." + before[len(before)-reach:]
	}
	if len(after) > reach {
		after = after[:reach] + "..."
	}
	return strings.ToValidUTF8(before+middle+after, "")
}

// Errorf returns an error at p.
func (p Pos) Errorf(format string, args ...any) *Error {
	return &Error{Pos: p, Message: fmt.Sprintf(format, args...)}
}

// Error is a fault at a place in a user's text, found in parsing, checking or running it.
type Error struct {
	Pos
	Message  string
	Hint     string // what to try; may be empty
	TooLarge bool   // the program is past a limit on memory or work
}

// WithHint sets the hint and returns e.
func (e *Error) WithHint(hint string) *Error {
	e.Hint = hint
	return e
}

func (e *Error) Error() string {
	text := e.Message
	if e.Source != nil {
		text = fmt.Sprintf("line %d, column %d: %s", e.Line(), e.Column(), text)
	}
	if e.Hint != "" {
		text += "; " + e.Hint
	}
	return text
}

// Catch, when deferred, turns a panic with an *Error into *err. It lets a recursive pass stop at its
// first fault.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}
