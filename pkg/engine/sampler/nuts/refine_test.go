package nuts_test

import (
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/conformance"
	"github.com/chainmill/chainmill/pkg/engine/sampler/nuts"
)

// overreaching is a refining kernel whose steps are far too long, so that most of them are halved.
type overreaching struct {
	Wary bool `json:"wary"`
}

func (overreaching) Traits() sampler.Traits { return sampler.Traits{Gradient: true} }

func (o overreaching) Init(_ model.Poll, target model.Target) (*sampler.Sampler, error) {
	return &sampler.Sampler{Resolved: o, Warmup: 50, NewKernel: func(setup sampler.Setup) sampler.Kernel {
		setup.Warmup = 0
		k := nuts.Refining{Metric: nuts.Auto, Wary: o.Wary, Sharp: new(int), IsWall: func([]float64) bool { return true }}.NewKernel(setup)
		nuts.SetStepSize(k, 3)
		return k
	}}, sampler.RequireReal(target)
}

func init() {
	sampler.Register(sampler.Definition{
		Name: "overreaching", Properties: sampler.Properties(`{"wary": {"type": "boolean"}}`),
		New: func() sampler.Settings { return new(overreaching) },
	})
}

func TestHalvedStepsLeaveTheTargetInvariant(t *testing.T) {
	conformance.Run(t, `{"name": "overreaching"}`)
	conformance.Run(t, `{"name": "overreaching", "wary": true}`)
}
