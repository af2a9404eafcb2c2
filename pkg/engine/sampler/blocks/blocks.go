// Package blocks gives each group of parameters its own sampler, and steps them in turn.
package blocks

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	_ "github.com/chainmill/chainmill/pkg/engine/sampler/componentwise" // the default for integers
	_ "github.com/chainmill/chainmill/pkg/engine/sampler/nuts"          // the default for reals
	"github.com/chainmill/chainmill/pkg/fault"
)

func init() {
	sampler.Register(sampler.Definition{
		Name:        "blocks",
		Description: "A sampler for each group of parameters. By default nuts moves the reals and componentwise the integers.",
		Properties: sampler.Properties(`{"blocks": {"type": "array", "description": "The groups, in the order of their steps. Parameters in none take the default.",
			"items": {"type": "object", "additionalProperties": false, "required": ["parameters", "sampler"], "properties": {
				"parameters": {"type": "array", "minItems": 1, "items": {"type": "string"}},
				"sampler": {"type": "object", "description": "Any Markov sampler, without scale."}}}}}`),
		New: func() sampler.Settings { return &Settings{} },
	})
}

// Settings are the settings of blocks.
type Settings struct {
	Blocks List `json:"blocks,omitempty"`
}

// Block is a group of parameters with its sampler, which sees their elements in the model's order.
type Block struct {
	Parameters []string     `json:"parameters"`
	Sampler    sampler.Spec `json:"sampler"`
}

// List is blocks whose errors of decoding point to their place.
type List []Block

// UnmarshalJSON implements json.Unmarshaler.
func (l *List) UnmarshalJSON(value []byte) error {
	const shape = `blocks is a list of objects such as {"parameters": ["mu"], "sampler": {"name": "slice"}}`
	var objects []map[string]json.RawMessage
	if json.Unmarshal(value, &objects) != nil {
		return sampler.Errorf("", shape)
	}
	*l = make(List, len(objects))
	for i, object := range objects {
		block := &(*l)[i]
		if len(object) != 2 || object["sampler"] == nil || json.Unmarshal(object["parameters"], &block.Parameters) != nil {
			return sampler.Errorf(fmt.Sprintf("/%d", i), shape)
		}
		if err := block.Sampler.UnmarshalJSON(object["sampler"]); err != nil {
			return sampler.Within(fmt.Sprintf("/%d/sampler", i), err)
		}
	}
	return nil
}

// Traits implements sampler.Settings.
func (s Settings) Traits() sampler.Traits {
	traits := sampler.Traits{Gradient: len(s.Blocks) == 0}
	for _, block := range s.Blocks {
		inner := block.Sampler.Settings.Traits()
		traits.Gradient, traits.Natural = traits.Gradient || inner.Gradient, traits.Natural || inner.Natural
	}
	return traits
}

// Init implements sampler.Markov.
func (s Settings) Init(poll model.Poll, target model.Target) (*sampler.Sampler, error) {
	blocks, members, err := s.divide(target.Coordinates())
	if err != nil {
		return nil, err
	}
	result := &sampler.Sampler{}
	parts := make([]part, len(blocks))
	for i := range blocks {
		pointer := fmt.Sprintf("/blocks/%d/sampler", i)
		inner, resolved, err := blocks[i].Sampler.InitNested(poll, restrict(target, members[i]))
		if err != nil {
			return nil, sampler.Within(pointer, err)
		}
		blocks[i].Sampler = resolved
		parts[i] = part{inner, members[i], resolved.Settings.Traits().Gradient}
		result.Warmup = max(result.Warmup, inner.Warmup)
		result.Floats += inner.Floats + 8*len(members[i])
		if inner.Tunes != "" {
			result.Tunes = pointer + inner.Tunes
		}
	}
	result.Resolved = Settings{blocks}
	result.NewKernel = func(setup sampler.Setup) sampler.Kernel { return newKernel(setup, target.Coordinates(), parts) }
	return result, nil
}

// divide returns the blocks, with the default ones added, and the coordinates of each.
func (s Settings) divide(coordinates []model.Coordinate) (blocks List, members [][]int, err error) {
	blockOf := map[string]int{}
	for _, c := range coordinates {
		blockOf[c.Variable] = -1
	}
	for i, block := range s.Blocks {
		if len(block.Parameters) == 0 {
			return nil, nil, sampler.Errorf(fmt.Sprintf("/blocks/%d/parameters", i), "a block needs at least one parameter")
		}
		for j, name := range block.Parameters {
			pointer := fmt.Sprintf("/blocks/%d/parameters/%d", i, j)
			switch owner, known := blockOf[name]; {
			case !known:
				return nil, nil, fault.At(pointer, "%q is not a parameter with elements to move", name).
					WithHint(syntax.DidYouMean(name, slices.Collect(maps.Keys(blockOf))))
			case owner >= 0:
				return nil, nil, sampler.Errorf(pointer, "%s is named twice; a parameter belongs to one block", name)
			}
			blockOf[name] = i
		}
	}
	blocks = slices.Clone(s.Blocks)
	for _, name := range []string{"nuts", "componentwise"} {
		var rest Block
		for _, c := range coordinates {
			if blockOf[c.Variable] < 0 && c.Integer == (name == "componentwise") {
				rest.Parameters, blockOf[c.Variable] = append(rest.Parameters, c.Variable), len(blocks)
			}
		}
		if rest.Sampler, err = sampler.Default(name); err != nil {
			return nil, nil, err
		}
		if rest.Parameters != nil {
			blocks = append(blocks, rest)
		}
	}
	members = make([][]int, len(blocks))
	for i, c := range coordinates {
		members[blockOf[c.Variable]] = append(members[blockOf[c.Variable]], i)
	}
	return blocks, members, nil
}
