package decode

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
)

var knownFields sync.Map // by type

// fieldsOf returns the fields of a struct by the names in their tags, with those of embedded structs.
func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	if known, ok := knownFields.Load(t); ok {
		return known.(map[string]reflect.StructField)
	}
	fields := map[string]reflect.StructField{}
	if t.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name != "" && name != "-" {
				fields[name] = field
			}
		}
	}
	knownFields.Store(t, fields)
	return fields
}

var unmarshaler, marshaler = reflect.TypeFor[json.Unmarshaler](), reflect.TypeFor[json.Marshaler]()

func readsItself(t reflect.Type) bool {
	if reflect.PointerTo(t).Implements(unmarshaler) {
		return true
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return readsItself(t.Elem())
	}
	return false
}

// Drift lists where a Go type and its schema disagree, in names or in types, and is nil if they do
// not. The properties called elsewhere need no field.
func Drift(schema *openapi3.Schema, t reflect.Type, elsewhere ...string) error {
	d := drift{elsewhere: elsewhere, seen: map[pairing]bool{}}
	d.compare(t.String(), schema, t)
	return errors.Join(d.findings...)
}

type drift struct {
	elsewhere []string
	seen      map[pairing]bool
	findings  []error
}

type pairing struct {
	schema *openapi3.Schema
	goType reflect.Type
}

func (d *drift) compare(path string, schema *openapi3.Schema, t reflect.Type) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	for len(schema.AllOf) == 1 {
		schema = schema.AllOf[0].Value
	}
	if d.seen[pairing{schema, t}] {
		return
	}
	d.seen[pairing{schema, t}] = true
	switch kind := schemaType(t); {
	case len(schema.Properties) > 0 && t.Kind() == reflect.Struct:
		d.compareFields(path, schema, fieldsOf(t))
	case kind == "":
	case !admits(schema, kind):
		d.findings = append(d.findings, fmt.Errorf("%s is a Go %s, which its schema does not allow", path, t))
	case kind == openapi3.TypeArray && schema.Items != nil:
		d.compare(path+"[]", schema.Items.Value, t.Elem())
	case t.Kind() == reflect.Map && schema.AdditionalProperties.Schema != nil:
		d.compare(path+"[]", schema.AdditionalProperties.Schema.Value, t.Elem())
	}
}

func (d *drift) compareFields(path string, schema *openapi3.Schema, fields map[string]reflect.StructField) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if property := schema.Properties[name]; property != nil {
			d.compare(path+"."+name, property.Value, fields[name].Type)
		} else {
			d.findings = append(d.findings, fmt.Errorf("%s.%s is not in the schema", path, name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		_, hasField := fields[name]
		if !hasField && !schema.Properties[name].Value.ReadOnly && !slices.Contains(d.elsewhere, name) {
			d.findings = append(d.findings, fmt.Errorf("%s.%s is in the schema, and has no field", path, name))
		}
	}
}

// schemaType is the type of t's JSON, or "" if t has a form of its own.
func schemaType(t reflect.Type) string {
	switch value := reflect.Zero(t); {
	case t.Kind() == reflect.Interface, reflect.PointerTo(t).Implements(unmarshaler), reflect.PointerTo(t).Implements(marshaler):
		return ""
	case value.CanInt(), value.CanUint():
		return openapi3.TypeInteger
	case value.CanFloat():
		return openapi3.TypeNumber
	case t.Kind() == reflect.String:
		return openapi3.TypeString
	case t.Kind() == reflect.Bool:
		return openapi3.TypeBoolean
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return openapi3.TypeArray
	}
	return openapi3.TypeObject
}

// admits reports whether a schema allows values of a type.
func admits(schema *openapi3.Schema, kind string) bool {
	if schema.Type != nil {
		return schema.Type.Includes(kind)
	}
	choices := slices.Concat(schema.OneOf, schema.AnyOf, schema.AllOf)
	return len(choices) == 0 || slices.ContainsFunc(choices, func(s *openapi3.SchemaRef) bool { return admits(s.Value, kind) })
}
