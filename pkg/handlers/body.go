package handlers

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/chainmill/chainmill/internal/decode"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/pkg/fault"
)

// members are the fields of a body, as they were written.
type members = decode.Members

// body is what was sent: fields, and any CSV files.
type body struct {
	members members
	files   []csvFile
}

type csvFile struct {
	name string // may be empty
	text []byte
}

func (s *service) readPlainBody(c *call) (b body, err error) {
	text, err := readText(c.request.Body)
	if err != nil {
		return b, err
	}
	if c.operation.RequestBody.Value.Content["text/csv"] != nil && isCSV(text) {
		return body{files: []csvFile{{text: text}}}, nil
	}
	b.members, err = s.readObject(c, text, "the body")
	return b, err
}

// readText reads UTF-8, or what a byte-order mark announces.
func readText(r io.Reader) ([]byte, error) {
	return io.ReadAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
}

func (s *service) readObject(c *call, text []byte, what string) (members, error) {
	if err := s.admitJSON(c, text, what); err != nil {
		return nil, err
	}
	var m members
	err := jsonv2.Unmarshal(text, &m)
	if cause, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, notJSON(what, text, cause)
	} else if err != nil || m == nil {
		return nil, fault.New(fault.Invalid, "%s must be a JSON object, in braces", what)
	}
	return m, nil
}

func notJSON(what string, text []byte, cause *jsontext.SyntacticError) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return fault.New(malformed, "%s is empty; send a JSON object", what)
	}
	at := syntax.Pos{Source: &syntax.Source{Text: string(text)}, Offset: min(int(cause.ByteOffset), len(text))}
	refusal := fault.New(malformed, "%s is not valid JSON at line %d, column %d: %v", what, at.Line(), at.Column(), cause.Err)
	refusal.Location = fault.Location{Line: at.Line(), Column: at.Column(), Source: at.LineText()}
	if atBareNonFinite(text, cause) {
		refusal.Message += `; put a non-finite number in quotes, as "NaN" or "-Infinity"`
	} else if errors.Is(cause, jsontext.ErrDuplicateName) {
		refusal.Code, refusal.Pointer = fault.Invalid, string(cause.JSONPointer)
		refusal.Message = what + " gives this field more than once; keep one"
	}
	return refusal
}

var nonFinite = regexp.MustCompile(`^(?i)[-+]?(nan|inf)`)

// atBareNonFinite reports whether a fault within the text is at a word such as NaN or -Infinity.
func atBareNonFinite(text []byte, cause *jsontext.SyntacticError) bool {
	// The decoder may have taken the word's first letter for that of null.
	start := bytes.LastIndexAny(text[:min(int(cause.ByteOffset), len(text))], "[,: \t\r\n") + 1
	return cause.JSONPointer != "" && nonFinite.Match(text[start:])
}

// admitJSON refuses JSON that nests too deeply or has too many names, before anything decodes it.
func (s *service) admitJSON(c *call, text []byte, what string) error {
	census := decode.Count(text)
	if census.Depth > s.MaxJSONDepth {
		return fault.New(fault.Invalid, "%s nests more than %d levels deep, which is the limit; "+
			"flatten it, or raise --max-json-depth", what, s.MaxJSONDepth)
	}
	return c.lease.Grow(int64(census.NameBytes()))
}

// bulk names the fields that may be large, and where to put their text, for the code that reads them.
type bulk map[string]*json.RawMessage

func isCSV(text []byte) bool {
	const judged = 1 << 12
	text = bytes.TrimSpace(text)
	return len(text) > 0 && !startsAsJSON.Match(text[:min(len(text), judged)])
}

// startsAsJSON allows for comments and a code fence above, so that they are refused as faults of JSON.
var startsAsJSON = regexp.MustCompile("^((//|/\\*|#|```).*\\n\\s*)*[{[]")
