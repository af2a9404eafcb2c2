// Package api holds the OpenAPI description of the service, which also routes and validates requests.
package api

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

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

// Assemble returns the description of a server that has these samplers, each with the JSON schema of
// its settings.
func Assemble(samplers map[string]json.RawMessage) (Document, error) {
	// Editing the tree of nodes keeps the order in which the file was written.
	var root yaml.Node
	if err := yaml.Load(base, &root); err != nil {
		return Document{}, err
	}
	schemas := child(child(root.Content[0], "components"), "schemas")
	var choices []map[string]string
	mapping := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(samplers)) {
		var schema any
		if err := json.Unmarshal(samplers[name], &schema); err != nil {
			return Document{}, fmt.Errorf("schema of sampler %q: %w", name, err)
		}
		if err := extend(schemas, map[string]any{"Sampler_" + name: schema}); err != nil {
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

func extend(mapping *yaml.Node, members map[string]any) error {
	var more yaml.Node
	err := more.Encode(members)
	mapping.Content = append(mapping.Content, more.Content...)
	return err
}
