package run

import (
	"fmt"
	"maps"
	"reflect"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/chainmill/chainmill/internal/decode"
)

// Reports holds a result's reports by name. A [Report] reads and writes one with its type.
type Reports map[string]any

// Report is a member that a method or a study adds to its result.
type Report[T any] struct{ name string }

// ReportForm describes a [Report].
type ReportForm struct {
	Type reflect.Type
	// Schema is in OpenAPI 3.0. It is empty if the API's description has the report already.
	Schema string
}

var reportForms = map[string]ReportForm{}

// NewReport declares a report. Call it in the declaration of a package's variable. It panics if the name is taken.
func NewReport[T any](name, schema string) Report[T] {
	if _, taken := reportForms[name]; taken {
		panic(fmt.Sprintf("report %q is declared twice", name))
	}
	reportForms[name] = ReportForm{reflect.TypeFor[T](), schema}
	return Report[T]{name}
}

// ReportForms returns the declared reports, by name.
func ReportForms() map[string]ReportForm { return maps.Clone(reportForms) }

// Set adds the report.
func (r Report[T]) Set(to *Reports, value T) {
	if *to == nil {
		*to = Reports{}
	}
	(*to)[r.name] = value
}

// Of returns the report, or the zero T if there is none.
func (r Report[T]) Of(reports Reports) T {
	value, _ := reports[r.name].(T)
	return value
}

// read takes the declared reports from the members of an object.
func (r *Reports) read(object []byte) error {
	*r = Reports{}
	for name, text := range decode.EachMember(object) {
		form, declared := reportForms[name]
		if !declared {
			continue
		}
		value := reflect.New(form.Type)
		if err := jsonv2.Unmarshal(text, value.Interface()); err != nil {
			return err
		}
		(*r)[name] = value.Elem().Interface()
	}
	return nil
}
