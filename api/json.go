package api

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// inOrder is YAML that keeps the order of its mappings as JSON, since forms and the reference follow it.
type inOrder struct{ node *yaml.Node }

func (o inOrder) MarshalJSON() ([]byte, error) {
	if o.node.Kind != yaml.MappingNode {
		var value any
		if err := o.node.Decode(&value); err != nil {
			return nil, err
		}
		return json.Marshal(value)
	}
	var members []string
	for pair := range slices.Chunk(o.node.Content, 2) {
		name, _ := json.Marshal(pair[0].Value) // a string always encodes
		value, err := inOrder{pair[1]}.MarshalJSON()
		if err != nil {
			return nil, err
		}
		members = append(members, fmt.Sprintf("%s:%s", name, value))
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}
