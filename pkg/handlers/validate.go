package handlers

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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

// explain puts the validator's first finding into plain words. The whole value is called root.
func explain(err error, root string) error {
	finding, ok := errors.AsType[*openapi3.SchemaError](err)
	if !ok {
		return err
	}
	path, schema := finding.JSONPointer(), finding.Schema
	subject := root
	if len(path) > 0 {
		subject = strings.Join(path, ".")
	}
	invalid := func(format string, args ...any) error {
		return jobs.Faultf(jobs.Invalid, "%.200s %s", subject, fmt.Sprintf(format, args...)).At(pointerTo(path...))
	}

	switch finding.SchemaField {
	case "properties":
		return unknownField(finding)
	case "readOnly":
		return invalid("appears only in replies; leave it out")
	case "required":
		return invalid("is required")
	case "nullable":
		return invalid("cannot be null; leave it out to get the default")
	case "enum":
		if name, ok := finding.Value.(string); ok {
			choices := make([]string, len(schema.Enum))
			for i, choice := range schema.Enum {
				choices[i] = fmt.Sprint(choice)
			}
			return unknown(subject, name, choices).At(pointerTo(path...))
		}
	case "discriminator":
		names := slices.Sorted(maps.Keys(schema.Discriminator.Mapping))
		if name, ok := finding.Value.(string); ok {
			return unknown(subject, name, names).At(pointerTo(path...) + "/name")
		}
		path = append(path, "name")
		return invalid("needs a name; choose from %s", strings.Join(names, ", "))
	case "oneOf", "anyOf":
		if schema.Discriminator != nil && schema.Type.Is(typeOf(finding.Value)) {
			return explain(finding.Origin, root)
		}
		// If only one alternative has the value's type, what it found is the fault.
		findings, _ := errors.AsType[openapi3.MultiError](finding.Origin)
		findings = slices.DeleteFunc(findings, func(err error) bool {
			other, ok := errors.AsType[*openapi3.SchemaError](err)
			return ok && (other.SchemaField == "type" || other.SchemaField == "nullable") && len(other.JSONPointer()) == len(path)
		})
		if len(findings) == 1 {
			return explain(findings[0], root)
		}
		return invalid("must be %s", describe(schema))
	case "type":
		return invalid("must be %s, but is %s", describe(schema), show(finding.Value))
	case "minLength", "minItems", "minProperties":
		if max(schema.MinLength, schema.MinItems, schema.MinProps) == 1 {
			return invalid("cannot be empty")
		}
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		return invalid("%s, but is %s", strings.TrimPrefix(finding.Reason, "number "), show(finding.Value))
	}
	return invalid("is not valid: %s", finding.Reason)
}

func unknownField(finding *openapi3.SchemaError) error {
	var valid []string
	for _, name := range slices.Sorted(maps.Keys(finding.Schema.Properties)) {
		if !finding.Schema.Properties[name].Value.ReadOnly {
			valid = append(valid, name)
		}
	}
	object, _ := finding.Value.(map[string]any)
	names := slices.Sorted(maps.Keys(object))
	name := names[slices.IndexFunc(names, func(name string) bool { return finding.Schema.Properties[name] == nil })]
	what, path := "field", finding.JSONPointer()
	if slices.Equal(path, []string{"sampler"}) {
		what = fmt.Sprint(object["name"], " setting")
	}
	return unknown(what, name, valid).At(pointerTo(append(path, name)...))
}

func typeOf(value any) string {
	switch value.(type) {
	case map[string]any:
		return openapi3.TypeObject
	case []any:
		return openapi3.TypeArray
	}
	return ""
}

// show returns a short form of a value.
func show(value any) string {
	if kind := typeOf(value); kind != "" {
		return "an " + kind
	}
	text, _ := json.Marshal(value)
	return fmt.Sprintf("%.50s", text)
}

// describe says what a schema allows, as in "a number or an array of numbers".
func describe(schema *openapi3.Schema) string {
	if schema.Type == nil {
		var choices []string
		for _, choice := range slices.Concat(schema.OneOf, schema.AnyOf) {
			choices = append(choices, describe(choice.Value))
		}
		return strings.Join(choices, ", or ")
	}
	kind := strings.Join(schema.Type.Slice(), " or ")
	if schema.Items != nil && schema.Items.Value.Type != nil {
		return "an array, each item " + describe(schema.Items.Value)
	} else if strings.ContainsAny(kind[:1], "aeiou") {
		return "an " + kind
	}
	return "a " + kind
}
