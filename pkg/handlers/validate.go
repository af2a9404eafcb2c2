package handlers

import (
	"encoding/json"
	"errors"
	"maps"
	"mime"
	"reflect"
	"slices"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/chainmill/chainmill/internal/decode"
	"github.com/chainmill/chainmill/pkg/fault"
)

// decode validates the body against the operation's schema and reads it into a value. It returns the
// size of the bulk fields.
func (s *service) decode(c *call, into any, raw bulk) (size int64, err error) {
	size, csv, err := s.decodeTable(c, into, raw)
	if csv != nil {
		return 0, fault.New(fault.Invalid, "this route takes no CSV; send JSON")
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
		return 0, nil, fault.New(fault.Invalid, "there is more than one data part; keep one")
	case len(b.files) == 1:
		csv = b.files[0].text
	}
	size, err = c.decodeBody(b, into, raw)
	return size, csv, err
}

func (c *call) decodeBody(b body, into any, raw bulk) (size int64, err error) {
	if b.files == nil && c.query["sheet"] != "" {
		return 0, fault.New(fault.Invalid, "sheet chooses from a workbook, and none was sent")
	}
	schema := *c.bodySchema()
	if b.files != nil {
		schema.Required = slices.DeleteFunc(slices.Clone(schema.Required), func(name string) bool { return raw[name] != nil })
	}
	if err := checkDrift(c.bodySchema(), into, raw); err != nil {
		return 0, err
	}
	object := decode.Object{Schema: &schema, Claim: func(bytes int) error { return c.lease.Grow(int64(bytes)) }}
	if err := object.Fill(b.members, into); err != nil {
		return 0, err
	}
	for name, field := range raw {
		*field = json.RawMessage(b.members[name])
		size += int64(len(*field))
	}
	return size, c.noteIdempotency(b, raw)
}

var agreeing sync.Map // the schemas that checkDrift has passed

// checkDrift fails every request to a route whose Go type and schema disagree, so that no test of it can pass.
func checkDrift(schema *openapi3.Schema, into any, raw bulk) error {
	if _, passed := agreeing.Load(schema); passed {
		return nil
	}
	err := decode.Drift(schema, reflect.TypeOf(into), slices.Collect(maps.Keys(raw))...)
	if err == nil {
		agreeing.Store(schema, true)
	}
	return err
}

// readBody reads a JSON body, the parts of an upload as if they were one or, where the route takes
// that, a CSV file.
func (s *service) readBody(c *call) (b body, err error) {
	r := c.request
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType == "multipart/form-data" {
		b, err = s.readUpload(c)
	} else {
		b, err = s.readPlainBody(c)
	}
	if _, explained := errors.AsType[*fault.Error](err); err != nil && !explained {
		return b, fault.New(malformed, "the body cannot be read: %v", err)
	}
	return b, err
}
