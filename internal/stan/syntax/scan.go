package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endOfText tokenKind = iota
	word                // a name or keyword
	numeral
	quoted
	field // .1, after a tuple
	symbol
)

type token struct {
	kind   tokenKind
	text   string
	offset int
}

func (t token) end() int { return t.offset + len(t.text) }

func (t token) String() string {
	const longest = 40
	switch {
	case t.kind == endOfText:
		return "the end of the text"
	case t.kind == quoted:
		return "a string"
	case len(t.text) > longest:
		return `"` + strings.ToValidUTF8(t.text[:longest], "") + `..."`
	default:
		return `"` + t.text + `"`
	}
}

// symbols has the longer of two symbols that begin alike first.
var symbols = strings.Fields(`%/% .*= ./= .* ./ .^ += -= *= /= == != <= >= && || ( ) [ ] { } , ; : ? | ~ ' = < > + - * / % \ ^ !`)

// scanner yields tokens one at a time. Copying it saves its place.
type scanner struct {
	source   *Source
	token    token
	previous token
}

func (s *scanner) at(offset int) Pos { return Pos{s.source, offset} }

func (s *scanner) advance() {
	offset := s.skipBlank(s.token.end())
	kind, length := s.measure(offset)
	s.previous, s.token = s.token, token{kind, s.source.Text[offset : offset+length], offset}
}

func (s *scanner) skipBlank(offset int) int {
	const byteOrderMark = "\ufeff"
	for {
		switch rest := s.source.Text[offset:]; {
		case rest != "" && strings.IndexByte(" \t\r\n\f", rest[0]) >= 0:
			offset++
		case offset == 0 && strings.HasPrefix(rest, byteOrderMark):
			offset += len(byteOrderMark)
		case strings.HasPrefix(rest, "//"):
			offset += span(rest, func(c byte) bool { return c != '\n' && c != '\r' })
		case strings.HasPrefix(rest, "/*"):
			length := strings.Index(rest[2:], "*/")
			if length < 0 {
				panic(s.at(offset).Errorf("this comment is never closed with */"))
			}
			offset += length + len("/**/")
		default:
			return offset
		}
	}
}

// measure finds the token that starts at offset.
func (s *scanner) measure(offset int) (kind tokenKind, length int) {
	rest, pos := s.source.Text[offset:], s.at(offset)
	switch {
	case rest == "":
		return endOfText, 0
	case startsWord(rest):
		return word, measureWord(rest)
	case rest[0] == '.' && span(rest[1:], isDigit) > 0:
		if s.token.end() == offset && endsOperand(s.token) {
			return field, 1 + span(rest[1:], isDigit)
		}
		return numeral, measureNumeral(pos, rest)
	case isDigit(rest[0]):
		return numeral, measureNumeral(pos, rest)
	case rest[0] == '"':
		length := 1 + span(rest[1:], func(c byte) bool { return c != '"' && c != '\n' })
		if !strings.HasPrefix(rest[length:], `"`) {
			panic(pos.Errorf("this string is not closed on its line"))
		}
		return quoted, length + 1
	case strings.HasPrefix(rest, "#include"):
		panic(pos.Errorf("#include is not supported, as a program cannot read files").WithHint("paste the included text in its place"))
	case rest[0] == '#':
		panic(pos.Errorf("comments that begin with # were removed from Stan").WithHint(pos.Rewrite(1, "//")))
	}
	for _, text := range symbols {
		if rest[0] == text[0] && strings.HasPrefix(rest, text) {
			return symbol, len(text)
		}
	}
	r, _ := utf8.DecodeRuneInString(rest)
	if like, ok := lookalikes[r]; ok {
		panic(pos.Errorf("%s (%U) cannot be used here", like.name, r).WithHint(pos.Rewrite(utf8.RuneLen(r), like.plain)))
	}
	panic(pos.Errorf("the character %q cannot be used here", r))
}

// lookalikes are what text that was copied from a page or a paper has in place of plain characters.
var lookalikes = map[rune]struct{ name, plain string }{
	'\u00a0': {"a no-break space", " "},
	'\u202f': {"a narrow no-break space", " "},
	'\u2009': {"a thin space", " "},
	'\u3000': {"an ideographic space", " "},
	'\u200b': {"a zero-width space", ""},
	'\u2212': {"a typographic minus sign", "-"},
	'\u2013': {"an en dash", "-"},
	'\u223c': {"a typographic tilde", "~"},
	'\u2019': {"a curly apostrophe", "'"},
}

func endsOperand(t token) bool {
	return t.kind == field || t.kind == word && !keywords[t.text] || t.text == ")" || t.text == "]"
}

func measureNumeral(pos Pos, text string) int {
	isDigitOrGap := func(c byte) bool { return isDigit(c) || c == '_' }
	n := span(text, isDigitOrGap)
	if strings.HasPrefix(text[n:], ".") {
		n += 1 + span(text[n+1:], isDigitOrGap)
	}
	if n+1 < len(text) && (text[n] == 'e' || text[n] == 'E') {
		digits := n + 1
		if text[digits] == '+' || text[digits] == '-' {
			digits++
		}
		if span(text[digits:], isDigit) > 0 {
			n = digits + span(text[digits:], isDigitOrGap)
		}
	}
	if text[n:n+measureWord(text[n:])] == "i" {
		panic(unsupportedComplex(pos))
	}
	return n
}

func unsupportedComplex(pos Pos) *Error {
	return pos.Errorf("complex numbers are not supported").WithHint("keep the real and imaginary parts in two real variables")
}

// span counts the leading bytes of text that are in a class.
func span(text string, in func(byte) bool) int {
	n := 0
	for n < len(text) && in(text[n]) {
		n++
	}
	return n
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// startsWord reports whether text begins with a letter, of any alphabet.
func startsWord(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return unicode.IsLetter(r)
}

// measureWord counts the leading bytes of text that may go on a word. Marks and numbers of every kind
// may, as in x̄ and β₁.
func measureWord(text string) int {
	rest := strings.TrimLeftFunc(text, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsNumber(r) || r == '_' || unicode.IsMark(r)
	})
	return len(text) - len(rest)
}

// keywords cannot be names. Stan reserves more, but the grammar has no need to.
var keywords = func() map[string]bool {
	set := map[string]bool{}
	for name := range typeNames {
		set[name] = true
	}
	for name := range strings.FieldsSeq(`array tuple void complex complex_vector complex_row_vector complex_matrix
		if else for in while break continue return print reject fatal_error profile target`) {
		set[name] = true
	}
	return set
}()

// IsName reports whether text may name a variable or function.
func IsName(text string) bool {
	return startsWord(text) && measureWord(text) == len(text) && !keywords[text] && !strings.HasSuffix(text, "__")
}
