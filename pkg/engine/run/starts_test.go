package run_test

import (
	"errors"
	"math"
	"testing"

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine"
)

func TestStartsAreSearchedFarAndNear(t *testing.T) {
	far := Run(t, Stan(`parameters { real x; } model { x ~ uniform(40, 60); }`), `"sampler": {"name": "mh"}`)
	WantMoments(t, far, "x", 50, 20/math.Sqrt(12))
	near := Run(t, Stan(`parameters { vector[30] x; } model { x ~ uniform(-0.2, 0.2); }`), `"sampler": {"name": "slice"}, "draws": 200, "warmup": 20`)
	WantMoments(t, near, "x[1]", 0, 0.4/math.Sqrt(12))

	_, err := engine.Run(t.Context(), Request(t, Stan("parameters { real x; }\nmodel {\n  1 ~ normal(x, -3 - x^2 * 0);\n}")))
	WantRefusal(t, err, "/model/stan", "no start", "-3")
	if fault, ok := errors.AsType[*engine.Error](err); ok && fault.Line != 3 {
		t.Errorf("line %d", fault.Line)
	}
}
