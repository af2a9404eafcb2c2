// Package builtin registers the Markov samplers that come with Chainmill. Import it for that effect.
package builtin

import (
	_ "github.com/chainmill/chainmill/pkg/engine/sampler/blocks"
	_ "github.com/chainmill/chainmill/pkg/engine/sampler/componentwise"
	_ "github.com/chainmill/chainmill/pkg/engine/sampler/metropolis"
	_ "github.com/chainmill/chainmill/pkg/engine/sampler/nuts"
	_ "github.com/chainmill/chainmill/pkg/engine/sampler/slice"
	_ "github.com/chainmill/chainmill/pkg/engine/sampler/tempering"
)
