package metropolis

import (
	"math"
	"reflect"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

func TestLineLadderMakesItsKernelsDraws(t *testing.T) {
	never := func() error { return nil }
	m, err := model.Compile(never, model.Spec{Parameters: []model.Parameter{{Name: "x", Prior: "gamma(2, 1)"}}}, nil, model.Options{})
	if err != nil {
		t.Fatal(err)
	}
	target, _ := m.Target(model.Natural)
	s, err := Walk{ProposalSD: &sampler.Widths{Number: new(2.0)}, Ladder: defaultLadder()}.Init(never, target)
	if err != nil {
		t.Fatal(err)
	}
	var kernels [2]*lineLadder
	var points [2]sampler.Point
	var last [2]sampler.Transition
	for i := range kernels {
		points[i] = sampler.Point{X: []float64{-1}, LogDensity: math.Inf(-1)}
		kernels[i] = s.NewKernel(sampler.Setup{
			Rand: random.New(1, 0, random.Sampling), Start: &points[i], Batch: func(n int) model.Batch { return target.NewBatch(never, n) },
		}).(*lineLadder)
	}
	for step := range 1000 {
		kernels[0].Step(&points[0], &last[0])
		kernels[1].kernel.Step(&points[1], &last[1])
		if !reflect.DeepEqual(points[0], points[1]) || last[0] != last[1] || !reflect.DeepEqual(kernels[0].ladder, kernels[1].ladder) {
			t.Fatalf("step %d ends at %v and at %v", step, points[0], points[1])
		}
	}
}
