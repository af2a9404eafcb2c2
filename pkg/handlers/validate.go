package handlers

import (
	"encoding/json"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/chainmill/chainmill/pkg/jobs"
)

// maxSettings bounds the fields that are not bulk, which take many times their size to validate.
const maxSettings, settingsGrowth = 16 << 20, 48

// bulk names the fields that may be large, and where to put their text. The schema sees only whether
// each is an object or an array; the code that reads one checks the rest.
type bulk map[string]*json.RawMessage

// decode validates the body against the operation's schema and reads it into a value. It returns the
// size of the bulk fields.
func (s *service) decode(c *call, into any, raw bulk) (size int64, err error) {
	size, csv, err := s.decodeTable(c, into, raw)
	if csv != nil {
		return 0, jobs.Faultf(jobs.Invalid, "this route takes no CSV; send JSON")
	}
	return size, err
}

// decodeTable is decode for a route that also takes a CSV file, in place of bulk fields. It returns the
// file's text, or nil if none came.
func (s *service) decodeTable(c *call, into any, raw bulk) (size int64, csv []byte, err error) {
	b, err := s.readBody(c)
	switch {
	case err != nil:
		return 0, nil, err
	case len(b.files) > 1:
		return 0, nil, jobs.Faultf(jobs.Invalid, "there is more than one data part; keep one")
	case len(b.files) == 1:
		csv = b.files[0].text
	}
	size, err = c.decodeBody(b, into, raw)
	return size, csv, err
}

func (c *call) bodySchema() *openapi3.Schema {
	return c.operation.RequestBody.Value.Content["application/json"].Schema.Value
}

func (c *call) decodeBody(b body, into any, raw bulk) (size int64, err error) {
	m := b.members
	fields, settings := map[string]any{}, 0
	for name, text := range m {
		switch kind := text.Kind(); {
		case raw[name] != nil && kind == '{':
			fields[name] = map[string]any{}
		case raw[name] != nil && kind == '[':
			fields[name] = []any{}
		default:
			if settings += len(text); settings > maxSettings {
				return 0, jobs.Faultf(jobs.TooLarge, "apart from its data, the request is over the limit of %d MiB; move large arrays into data", maxSettings>>20)
			}
			if err := c.lease.Grow(settingsGrowth * int64(len(text))); err != nil {
				return 0, err
			}
			var value any
			if err := json.Unmarshal(text, &value); err != nil { // the text is valid JSON
				return 0, jobs.Faultf(jobs.Invalid, "%.100s holds a number that is too large to represent", name).At(pointerTo(name))
			}
			fields[name] = value
		}
	}
	schema := *c.bodySchema()
	if b.files != nil {
		schema.Required = slices.DeleteFunc(slices.Clone(schema.Required), func(name string) bool { return raw[name] != nil })
	}
	if err := schema.VisitJSON(fields, openapi3.VisitAsRequest()); err != nil {
		return 0, explain(err, "the request")
	}
	for name := range raw {
		delete(fields, name)
	}
	// Writing the fields again turns integers that were spelled 1e+05 or 10.0 into ones that decode.
	text, err := json.Marshal(fields)
	if err != nil {
		return 0, err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return 0, err
	}
	for name, field := range raw {
		*field = json.RawMessage(m[name])
		size += int64(len(*field))
	}
	return size, c.noteIdempotency(text, raw, b.files)
}

func pointerTo(path ...string) string {
	var pointer jsontext.Pointer
	for _, token := range path {
		pointer = pointer.AppendToken(token)
	}
	return string(pointer)
}
