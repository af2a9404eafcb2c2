// Package api holds the OpenAPI description of the service, which also routes and validates requests.
package api

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v4"
)

//go:embed openapi.yaml
var base []byte

// Document is a server's description of itself.
type Document struct {
	// YAML and JSON are the texts that are served, and Spec is what they say.
	YAML, JSON []byte
	Spec       *openapi3.T
}

var written = sync.OnceValue(func() *openapi3.T {
	spec, err := openapi3.NewLoader().LoadFromData(base)
	if err != nil {
		panic(fmt.Sprintf("openapi.yaml: %v", err))
	}
	return spec
})

// Schema returns a named schema of the description, without what [Assemble] adds. The caller must not change it.
func Schema(name string) *openapi3.Schema { return written().Components.Schemas[name].Value }

// Assemble returns the description of a server that has these samplers, each with the JSON schema of
// its settings, and whose results may have these reports.
func Assemble(samplers, reports map[string]json.RawMessage) (Document, error) {
	// Editing the tree of nodes keeps the order in which the file was written.
	var root yaml.Node
	if err := yaml.Load(base, &root); err != nil {
		return Document{}, err
	}
	schemas := child(child(root.Content[0], "components"), "schemas")
	var choices []map[string]string
	mapping := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(samplers)) {
		if err := extendJSON(schemas, "Sampler_"+name, samplers[name]); err != nil {
			return Document{}, err
		}
		mapping[name] = "#/components/schemas/Sampler_" + name
		choices = append(choices, map[string]string{"$ref": mapping[name]})
	}
	err := extend(child(schemas, "Sampler"), map[string]any{
		"oneOf":         choices,
		"discriminator": map[string]any{"propertyName": "name", "mapping": mapping},
	})
	if err != nil {
		return Document{}, err
	}

	for _, name := range slices.Sorted(maps.Keys(reports)) {
		if err := extendJSON(child(child(schemas, "Result"), "properties"), name, reports[name]); err != nil {
			return Document{}, err
		}
	}

	var document Document
	if document.YAML, err = yaml.Dump(&root, yaml.WithLineWidth(-1)); err != nil {
		return Document{}, err
	}
	if document.JSON, err = json.Marshal(inOrder{root.Content[0]}); err != nil {
		return Document{}, err
	}
	if document.Spec, err = openapi3.NewLoader().LoadFromData(document.YAML); err != nil {
		return Document{}, err
	}
	return document, document.Spec.Validate(context.Background())
}

func child(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	panic("openapi.yaml has no " + key)
}

func extendJSON(mapping *yaml.Node, name string, text json.RawMessage) error {
	var schema any
	if err := json.Unmarshal(text, &schema); err != nil {
		return fmt.Errorf("schema of %s: %w", name, err)
	}
	suitGenerators(schema)
	return extend(mapping, map[string]any{name: schema})
}

// suitGenerators spells a JSON schema as openapi.yaml does its own. Generators of clients take a field that has
// a default to be always there, and an object that names no fields to be empty.
func suitGenerators(node any) {
	switch schema := node.(type) {
	case []any:
		for _, alternative := range schema {
			suitGenerators(alternative)
		}
	case map[string]any:
		if value, given := schema["default"]; given {
			schema["x-default"] = value
			delete(schema, "default")
		}
		properties, _ := schema["properties"].(map[string]any)
		if schema["type"] == "object" && properties == nil && schema["additionalProperties"] == nil {
			schema["additionalProperties"] = true
		}
		for _, property := range properties {
			suitGenerators(property)
		}
		for _, keyword := range []string{"items", "additionalProperties", "oneOf", "anyOf", "allOf"} {
			suitGenerators(schema[keyword])
		}
	}
}

func extend(mapping *yaml.Node, members map[string]any) error {
	var more yaml.Node
	err := more.Encode(members)
	mapping.Content = append(mapping.Content, more.Content...)
	return err
}
