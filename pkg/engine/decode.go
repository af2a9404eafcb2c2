package engine

import (
	"cmp"
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/fault"
)

// wholeFrom reads integers however they are spelled, as R writes 1e+05 and Python 10.0.
func wholeFrom(least float64) jsonv2.Options {
	return jsonv2.WithUnmarshalers(jsonv2.UnmarshalFunc(func(text []byte, n *int) error {
		x, err := strconv.ParseFloat(string(text), 64)
		if err != nil || x != math.Trunc(x) || x < least || x > 1<<53 {
			return fault.At("", "expected a whole number from %v, but found %.40s", least, text)
		}
		*n = int(x)
		return nil
	}))
}

var fromZero, fromOne = wholeFrom(0), wholeFrom(1)

// Decode reads the JSON at a pointer of a request. An unknown field or a wrong type is an [*Error].
func Decode(text []byte, pointer string, into any) error {
	return decode(text, pointer, into, fromZero)
}

func decode(text []byte, pointer string, into any, integers jsonv2.Options) error {
	err := jsonv2.Unmarshal(text, into, jsonv2.RejectUnknownMembers(true), integers)
	finding, ok := errors.AsType[*jsonv2.SemanticError](err)
	if !ok {
		if err != nil {
			return refuse(pointer, "this cannot be read as JSON: %v", err)
		}
		return nil
	}
	pointer += string(finding.JSONPointer)
	name := jsontext.Pointer(pointer).LastToken()
	if inner, ok := errors.AsType[*model.Error](finding.Err); ok {
		return refuse(pointer+inner.Pointer, "%.100s: %s", name, inner.Message)
	}
	if errors.Is(err, jsonv2.ErrUnknownName) {
		known := fieldNames(finding.GoType)
		hint := syntax.DidYouMean(name, known)
		if hint == "" {
			hint = "choose from " + strings.Join(known, ", ")
		}
		return refuse(pointer, "unknown field %.100q; %s", name, hint)
	}
	wanted := map[reflect.Kind]string{
		reflect.Float64: "a finite number", reflect.Uint64: "a whole number from 0", reflect.Bool: "true or false", reflect.String: "a string", reflect.Slice: "a list",
	}[finding.GoType.Kind()]
	return refuse(pointer, "%.100s must be %s", name, cmp.Or(wanted, "an object"))
}

func fieldNames(object reflect.Type) (names []string) {
	for field := range object.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return names
}
