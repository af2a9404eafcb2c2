package search_test

import (
	"cmp"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/chainmill/chainmill/pkg/engine/method/search"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

func TestPeaksAreFoundOnceAndWeighedByMass(t *testing.T) {
	m, err := model.Compile(t.Context().Err, model.Spec{Stan: `parameters { vector[2] x; } model { target += log_mix(0.8,
		multi_normal_lpdf(x | [-4, 0]', [[4, 1.9], [1.9, 1]]), normal_lpdf(x | 30, 0.01)); }`}, nil, model.Options{})
	if err != nil {
		t.Fatal(err)
	}
	target, _ := m.Target(model.Unconstrained)
	space := search.NewSpace(target.Coordinates(), nil)
	s, err := search.New(t.Context().Err, target.NewEvaluator(t.Context().Err), space, random.New(1, 0, random.Search))
	branches := m.NewBranches(t.Context().Err)
	for n := 0; n < 20 && err == nil; n++ {
		branches.Choose(n)
		err = s.Through(branches, s.Start(n, []float64{0, 0}, []float64{1, 1}, func() []float64 { return nil }))
	}
	if err := cmp.Or(err, s.Weigh()); err != nil || len(s.Peaks) != 2 {
		t.Fatal(len(s.Peaks), err)
	}
	for k, want := range []float64{0.8, 0.2} {
		if got := math.Exp(s.Peaks[k].LogMass); math.Abs(got-want) > 1e-4 {
			t.Errorf("peak %d has the mass %v, want %v", k, got, want)
		}
	}
	shape, x, z := s.Peaks[0].Shape, []float64{-2, 1}, make([]float64, 2)
	if got, want := shape.Standardise(space, z, x), (4-2*1.9*2+4)/0.39; math.Abs(got-want) > 1e-3 {
		t.Errorf("the squared distance is %v, want %v", got, want)
	}
	if shape.Place(space, z, z); !floats.EqualApprox(z, x, 1e-12) {
		t.Errorf("%v came back as %v", x, z)
	}
}
