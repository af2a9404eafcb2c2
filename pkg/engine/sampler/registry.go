package sampler

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
)

// Definition is a sampler's entry in the registry.
type Definition struct {
	Name        string
	Description string
	// Properties holds the OpenAPI 3.0 schema of each setting but name and scale, which all samplers have.
	Properties map[string]json.RawMessage
	// New returns a pointer to the default settings, for a request's to be decoded over.
	New func() Settings

	schema *openapi3.Schema
}

var registry = struct {
	sync.RWMutex
	byName map[string]Definition
}{byName: map[string]Definition{}}

// Register adds a sampler, usually from an init function. It panics if the name is taken or a
// schema is not JSON.
func Register(d Definition) {
	registry.Lock()
	defer registry.Unlock()
	if _, taken := registry.byName[d.Name]; taken {
		panic(fmt.Sprintf("sampler %q is registered twice", d.Name))
	}
	if err := json.Unmarshal(d.Schema(), &d.schema); err != nil {
		panic(fmt.Sprintf("schema of sampler %q: %v", d.Name, err))
	}
	registry.byName[d.Name] = d
}

// Lookup returns the sampler registered under a name.
func Lookup(name string) (Definition, bool) {
	registry.RLock()
	defer registry.RUnlock()
	d, ok := registry.byName[name]
	return d, ok
}

// Names returns the names of the registered samplers, sorted.
func Names() []string {
	registry.RLock()
	defer registry.RUnlock()
	return slices.Sorted(maps.Keys(registry.byName))
}

// Properties parses JSON objects of setting names to schemas, and joins them. It panics on bad JSON.
func Properties(objects ...string) map[string]json.RawMessage {
	properties := map[string]json.RawMessage{}
	for _, object := range objects {
		if err := json.Unmarshal([]byte(object), &properties); err != nil {
			panic(fmt.Sprintf("sampler schema: %v", err))
		}
	}
	return properties
}

// Schema returns the OpenAPI 3.0 schema of the sampler's object in a request.
func (d Definition) Schema() json.RawMessage {
	properties := Properties(`{"scale": {"type": "string", "enum": ["natural", "unconstrained"],
		"description": "Where the sampler moves: on the parameters as declared, or on their unconstrained transforms."}}`,
		fmt.Sprintf(`{"name": {"type": "string", "enum": [%q]}}`, d.Name))
	maps.Copy(properties, d.Properties)
	schema, err := json.Marshal(map[string]any{
		"type": "object", "description": d.Description, "required": []string{"name"},
		"additionalProperties": false, "properties": properties,
	})
	if err != nil {
		panic(fmt.Sprintf("schema of sampler %q: %v", d.Name, err))
	}
	return schema
}
