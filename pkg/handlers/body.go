package handlers

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"regexp"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/chainmill/chainmill/pkg/engine/syntax"
	"github.com/chainmill/chainmill/pkg/jobs"
)

// members are the fields of a body, as they were written.
type members map[string]jsontext.Value

// readMembers reads a JSON body, or the parts of an upload as if they were one.
func (s *service) readMembers(c *call) (m members, err error) {
	r := c.request
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType == "multipart/form-data" {
		m, err = s.readUpload(r)
	} else {
		m, err = s.readObject(r.Body, "the body")
	}
	if _, explained := errors.AsType[*jobs.Fault](err); err != nil && !explained {
		return nil, jobs.Faultf(malformed, "the body cannot be read: %v", err)
	}
	return m, err
}

// readText reads UTF-8, or what a byte-order mark announces.
func readText(r io.Reader) ([]byte, error) {
	return io.ReadAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
}

func (s *service) readObject(r io.Reader, what string) (members, error) {
	text, err := readText(r)
	if err != nil {
		return nil, err
	}
	if err := checkNesting(what, text, s.MaxJSONDepth); err != nil {
		return nil, err
	}
	var m members
	err = jsonv2.Unmarshal(text, &m)
	if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, notJSON(what, text, fault)
	} else if err != nil || m == nil {
		return nil, jobs.Faultf(jobs.Invalid, "%s must be a JSON object, in braces", what)
	}
	return m, nil
}

func notJSON(what string, text []byte, cause *jsontext.SyntacticError) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return jobs.Faultf(malformed, "%s is empty; send a JSON object", what)
	}
	at := syntax.Pos{Source: &syntax.Source{Text: string(text)}, Offset: min(int(cause.ByteOffset), len(text))}
	fault := jobs.Faultf(malformed, "%s is not valid JSON at line %d, column %d: %v", what, at.Line(), at.Column(), cause.Err)
	fault.Location = jobs.Location{Line: at.Line(), Column: at.Column(), Source: at.LineText()}
	if atBareNonFinite(text, cause) {
		fault.Message += `; put a non-finite number in quotes, as "NaN" or "-Infinity"`
	} else if errors.Is(cause, jsontext.ErrDuplicateName) {
		fault.Code, fault.Pointer = jobs.Invalid, string(cause.JSONPointer)
		fault.Message = what + " gives this field more than once; keep one"
	}
	return fault
}

var nonFinite = regexp.MustCompile(`^(?i)[-+]?(nan|inf)`)

// atBareNonFinite reports whether a fault within the text is at a word such as NaN or -Infinity.
func atBareNonFinite(text []byte, fault *jsontext.SyntacticError) bool {
	// The decoder may have taken the word's first letter for that of null.
	start := bytes.LastIndexAny(text[:min(int(fault.ByteOffset), len(text))], "[,: \t\r\n") + 1
	return fault.JSONPointer != "" && nonFinite.Match(text[start:])
}

func (s *service) readUpload(r *http.Request) (members, error) {
	parts, err := r.MultipartReader()
	if err != nil {
		return nil, err
	}
	all, seen := members{}, map[string]bool{}
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF means that the body was cut short
			return all, nil
		} else if err != nil {
			return nil, err
		}
		name := part.FormName()
		if seen[name] {
			return nil, jobs.Faultf(jobs.Invalid, "there is more than one %s part; keep one", name)
		}
		seen[name] = true
		m, err := s.readPart(name, part)
		if err != nil {
			return nil, err
		}
		for field, value := range m {
			if _, given := all[field]; given {
				return nil, jobs.Faultf(jobs.Invalid, "%s is given both as a part and within the request part; keep one", field).At("/" + field)
			}
			all[field] = value
		}
	}
}

// readPart returns the fields that a part stands for.
func (s *service) readPart(name string, part io.Reader) (members, error) {
	switch name {
	case "request":
		return s.readObject(part, "the request part")
	case "model":
		program, err := readText(part)
		if err != nil {
			return nil, err
		}
		// Bytes that are not UTF-8 become U+FFFD, which is harmless in a comment and an error elsewhere.
		model, err := json.Marshal(map[string]string{"stan": string(program)})
		return members{"model": model}, err
	case "data":
		data, err := readText(part)
		if err != nil {
			return nil, err
		}
		// Stan's data files may hold a bare NaN. From there on, the engine's reader is the judge.
		fault, ok := errors.AsType[*jsontext.SyntacticError](jsontext.NewDecoder(bytes.NewBuffer(data)).SkipValue())
		if len(bytes.TrimSpace(data)) == 0 || ok && !atBareNonFinite(data, fault) {
			return nil, notJSON("the data part", data, fault)
		}
		return members{"data": bytes.TrimSpace(data)}, nil
	}
	return nil, unknown("part", name, []string{"request", "model", "data"})
}
