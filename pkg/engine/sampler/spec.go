package sampler

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/pkg/engine/model"
)

// Spec is the sampler object of a request: {"name": ..., "scale": ..., settings}. Errors of
// decoding are refusals that point within the object.
type Spec struct {
	Name     string
	Scale    *model.Scale // nil if not given
	Settings Settings
}

// Default returns the registered sampler of that name with its default settings.
func Default(name string) (Spec, error) {
	d, ok := Lookup(name)
	if !ok {
		return Spec{}, Errorf("/name", "there is no sampler %q; %s", name, suggest(name, "samplers", Names()))
	}
	return Spec{Name: name, Settings: d.New()}, nil
}

// DefaultFor returns the Markov sampler for a request that names none.
func DefaultFor(coordinates []model.Coordinate) (Spec, error) {
	if slices.ContainsFunc(coordinates, func(c model.Coordinate) bool { return c.Integer }) {
		return Default("blocks")
	}
	return Default("nuts")
}

// MarshalJSON writes the flat object that UnmarshalJSON reads.
func (s Spec) MarshalJSON() ([]byte, error) {
	head := struct {
		Name  string `json:"name"`
		Scale string `json:"scale,omitempty"`
	}{Name: s.Name}
	if s.Scale != nil {
		head.Scale = s.Scale.String()
	}
	object, err := json.Marshal(head)
	if err != nil {
		return nil, err
	}
	settings, err := json.Marshal(s.Settings)
	if err != nil || s.Settings == nil || string(settings) == "{}" {
		return object, err
	}
	return slices.Concat(object[:len(object)-1], []byte(","), settings[1:]), nil
}

// UnmarshalJSON decodes the settings of any registered sampler, refusing those that it does not have.
func (s *Spec) UnmarshalJSON(object []byte) error {
	if err := checkNesting(object); err != nil {
		return err
	}
	var fields map[string]json.RawMessage
	var name string
	if json.Unmarshal(object, &fields) != nil || json.Unmarshal(fields["name"], &name) != nil {
		return Errorf("", `a sampler is an object with a name, such as {"name": "nuts"}`)
	}
	spec, err := Default(name)
	if err != nil {
		return err
	}
	d, _ := Lookup(name)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		switch {
		case key == "name":
		case key == "scale":
			spec.Scale, err = decodeScale(fields[key])
		case d.Properties[key] == nil:
			known := append(slices.Sorted(maps.Keys(d.Properties)), "scale")
			err = Errorf("/"+pointerEscaper.Replace(key), "%s has no setting %q; %s", name, key, suggest(key, "settings", known))
		case string(fields[key]) == "null":
			err = Errorf("/"+key, "%s is null; give it a value, or leave it out", key)
		default:
			err = decodeSetting(spec.Settings, key, fields[key])
		}
		if err != nil {
			return err
		}
	}
	*s = spec
	return nil
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// checkNesting bounds how deep samplers may wrap each other, before any recursion.
func checkNesting(object []byte) error {
	const deepest = 12
	depth, quoted := 0, false
	for i := 0; i < len(object); i++ {
		switch c := object[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			if depth++; depth > deepest {
				return Errorf("", "the sampler's settings nest more than %d deep", deepest)
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return nil
}

func decodeScale(value json.RawMessage) (*model.Scale, error) {
	var name string
	if json.Unmarshal(value, &name) == nil {
		for _, scale := range []model.Scale{model.Natural, model.Unconstrained} {
			if name == scale.String() {
				return &scale, nil
			}
		}
	}
	return nil, Errorf("/scale", `scale is "natural" or "unconstrained"`)
}

// decodeSetting decodes one setting at a time, so that any error can point to its own.
func decodeSetting(settings Settings, key string, value json.RawMessage) error {
	object, err := json.Marshal(map[string]json.RawMessage{key: value})
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(settings)
	var refusal *model.Error
	var mismatch *json.UnmarshalTypeError
	switch {
	case err == nil || errors.As(err, &refusal):
		return Within("/"+key, err)
	case errors.As(err, &mismatch):
		return Errorf("/"+key, "%s needs %s, not this %s", key, cmp.Or(kindNames[mismatch.Type.Kind()], "another kind of value"), mismatch.Value)
	}
	return Errorf("/"+key, "%s: %s", key, strings.TrimPrefix(err.Error(), "json: "))
}

var kindNames = map[reflect.Kind]string{
	reflect.Int: "a whole number", reflect.Float64: "a number", reflect.Bool: "true or false", reflect.String: "a string",
	reflect.Slice: "a list", reflect.Map: "an object", reflect.Struct: "an object",
}

func suggest(word, kind string, known []string) string {
	if hint := syntax.DidYouMean(word, known); hint != "" {
		return hint
	}
	return "the " + kind + " are " + strings.Join(known, ", ")
}

// Init checks a Markov sampler against a target. It returns the spec with its defaults resolved.
func (s Spec) Init(poll model.Poll, target model.Target) (*Sampler, Spec, error) {
	markov, ok := s.Settings.(Markov)
	if !ok {
		return nil, s, Errorf("/name", "%s does not advance one chain step by step, so it cannot be used here", s.Name)
	}
	if len(target.Coordinates()) == 0 {
		return nil, s, Errorf("/name", "the model has no parameters for %s to move; leave the sampler out", s.Name)
	}
	sampler, err := markov.Init(poll, target)
	if err != nil {
		return nil, s, err
	}
	s.Settings = sampler.Resolved
	return sampler, s, nil
}

// InitNested is Init for a sampler within another, which has chosen the scale.
func (s Spec) InitNested(poll model.Poll, target model.Target) (*Sampler, Spec, error) {
	if s.Scale != nil {
		return nil, s, Errorf("/scale", "a sampler within another moves on the same scale; set scale on the outermost one")
	}
	if s.Settings.Traits().Companions {
		return nil, s, Errorf("/name", "%s keeps chains of its own, which are valid only for the whole, unchanging density; "+
			"it cannot be used within another sampler. To temper blocks, wrap them in tempering", s.Name)
	}
	return s.Init(poll, target)
}
