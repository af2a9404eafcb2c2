package data

import (
	"encoding/json"
	"fmt"
)

// scanner walks JSON text without recursion.
type scanner struct {
	text []byte
	at   int
}

func (s *scanner) atEnd() bool { return s.at == len(s.text) }

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

func (s *scanner) skipSpace() {
	for s.at < len(s.text) && isSpace(s.text[s.at]) {
		s.at++
	}
}

// peek returns the next byte that is not a space, or 0 at the end.
func (s *scanner) peek() byte {
	if s.skipSpace(); s.atEnd() {
		return 0
	}
	return s.text[s.at]
}

func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

func (s *scanner) malformed() *Error {
	return &Error{Message: fmt.Sprintf("this is not valid JSON, at byte %d", s.at+1)}
}

// key reads a member's name and the colon after it.
func (s *scanner) key() (name string, ok bool) {
	text, ok := s.skipValue()
	ok = ok && text[0] == '"' && json.Unmarshal(text, &name) == nil && s.take(':')
	return name, ok
}

// structural marks the bytes that skipValue must look at inside an array or object.
var structural = [256]bool{'[': true, ']': true, '{': true, '}': true, '"': true}

// skipValue passes over one value and returns its text. It checks only that brackets and quotes close.
func (s *scanner) skipValue() (text []byte, ok bool) {
	first := s.peek()
	start := s.at
	if first != '[' && first != '{' && first != '"' {
		s.skipWord()
		return s.text[start:s.at], s.at > start
	}
	for depth := 0; !s.atEnd(); {
		switch s.text[s.at] {
		case '"':
			if !s.skipString() {
				return nil, false
			}
		case '[', '{':
			depth++
		default:
			depth--
		}
		if s.at++; depth == 0 {
			return s.text[start:s.at], true
		}
		at, text := s.at, s.text
		for at < len(text) && !structural[text[at]] {
			at++
		}
		s.at = at
	}
	return nil, false
}

// skipString moves from an opening quote to the closing one.
func (s *scanner) skipString() bool {
	for at := s.at + 1; at < len(s.text); at++ {
		switch s.text[at] {
		case '\\':
			at++
		case '"':
			s.at = at
			return true
		}
	}
	return false
}

func endsWord(c byte) bool { return c == ',' || structural[c] || c == ':' || isSpace(c) }

// skipWord passes over a number, true, false or null.
func (s *scanner) skipWord() {
	for !s.atEnd() && !endsWord(s.text[s.at]) {
		s.at++
	}
}
