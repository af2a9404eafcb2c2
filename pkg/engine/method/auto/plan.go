package auto

import (
	"github.com/chainmill/chainmill/pkg/engine/method"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/sampler/nuts"
	"github.com/chainmill/chainmill/pkg/fault"
)

// planned is what is known of a request before it runs.
type planned struct {
	*method.Setup
	target    model.Target
	hierarchy *model.Hierarchy // nil if the model has none
	refining  nuts.Refining
	workspace *run.Workspace[*workspace]
	// bounded says of each coordinate whether it is the transform of a parameter with a bound.
	bounded []bool
	// What the request fixes. A givenThin of 0 is left to warm-up.
	givenWarmup bool
	givenThin   int
}

// names lists some coordinates in a message.
func (p *planned) names(coordinates []int) string {
	names := make([]string, len(coordinates))
	for j, i := range coordinates {
		names[j] = p.Coordinates[i].Name
	}
	return fault.List(names)
}
