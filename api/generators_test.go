package api_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/api"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

// A generated client would have to send a field that has a default, and could put nothing in a bare object.
func TestNoSchemaMisleadsAGenerator(t *testing.T) {
	samplers := map[string]json.RawMessage{"own": []byte(`{"type": "object", "properties": {
		"steps": {"type": "integer", "default": 3}, "parts": {"type": "array", "items": {"type": "object"}}}}`)}
	for _, name := range sampler.Names() {
		definition, _ := sampler.Lookup(name)
		samplers[name] = definition.Schema()
	}
	document, err := api.Assemble(samplers, nil)
	if err != nil {
		t.Fatal(err)
	}
	var tree any
	if err := json.Unmarshal(document.JSON, &tree); err != nil {
		t.Fatal(err)
	}
	var walk func(path string, node any)
	walk = func(path string, node any) {
		list, _ := node.([]any)
		for _, item := range list {
			walk(path, item)
		}
		object, _ := node.(map[string]any)
		bare := object["properties"] == nil && object["additionalProperties"] == nil && object["oneOf"] == nil
		if object["type"] == "object" && bare {
			t.Errorf("%s needs additionalProperties", path)
		}
		isField := strings.HasSuffix(filepath.Dir(path), "properties")
		if isField && object["default"] != nil {
			t.Errorf("%s needs x-default in place of default", path)
		}
		for name, member := range object {
			walk(path+"/"+name, member)
		}
	}
	walk("", tree)
	steps := document.Spec.Components.Schemas["Sampler_own"].Value.Properties["steps"].Value
	if steps.Extensions["x-default"] != 3.0 {
		t.Errorf("the default is lost: %v", steps.Extensions)
	}
}
