package builtin_test

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	_ "github.com/chainmill/chainmill/pkg/engine/sampler/builtin"
	"github.com/chainmill/chainmill/pkg/engine/sampler/internal/testtarget"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

var markov = []string{"nuts", "mh", "mc3", "hmc", "rec", "mchmc", "mcrec", "componentwise", "slice", "blocks", "tempering"}

func forEach(t *testing.T, names []string, test func(t *testing.T, spec string)) {
	for _, name := range names {
		t.Run(name, func(t *testing.T) { test(t, `{"name": "`+name+`"}`) })
	}
}

func TestStepsDoNotAllocate(t *testing.T) {
	forEach(t, markov, func(t *testing.T, spec string) {
		chain, record := testtarget.Normal([]float64{1, 2, 3}, 0.5).Chain(t, spec, 1), new(sampler.Record)
		if n := testing.AllocsPerRun(10, func() { _ = chain.Run(10, 1, record) }); n > 0 {
			t.Errorf("%v allocations in ten steps", n)
		}
	})
}

func TestTuningFindsScalesThatDifferByAMillion(t *testing.T) {
	forEach(t, markov, func(t *testing.T, spec string) {
		sd := []float64{1e-3, 1, 1e3}
		chain := testtarget.Normal(sd, 0.5).Chain(t, spec, 1)
		if ess := testtarget.CheckNormal(t, testtarget.Draw(t, chain, 10000), sd); ess < 300 {
			t.Errorf("%.0f effective draws of 10000; tuned to %+v", ess, chain.Report())
		}
	})
}

func TestTuningHasNoUnit(t *testing.T) {
	forEach(t, markov, func(t *testing.T, spec string) {
		ess := func(sd ...float64) float64 {
			// The mean is three sds from the origin, and so a wide coordinate starts off centre too.
			centred, shifted := testtarget.Normal(sd, 0), make([]float64, len(sd))
			columns := testtarget.Draw(t, testtarget.New(len(sd), func(x, gradient []float64) float64 {
				vec.AddScaled(shifted, x, -3, sd)
				return centred.Density(shifted, gradient)
			}).Chain(t, spec, 1), 4000)
			for i, column := range columns {
				floats.AddConst(-3*sd[i], column)
			}
			return testtarget.CheckNormal(t, columns, sd)
		}
		unit := ess(1, 1, 1, 1)
		for _, sd := range [][]float64{{1e-8, 1e-8, 1e-8, 1e-8}, {1e8, 1e8, 1e8, 1e8}, {1e-8, 1e-5, 1e5, 1e8}} {
			if got := ess(sd...); !(got > unit/2) {
				t.Errorf("at sd %v the ESS is %.0f, and at sd 1 it is %.0f", sd, got, unit)
			}
		}
	})
}

func TestSavedStateContinuesWithItsTotals(t *testing.T) {
	target := testtarget.Normal([]float64{1, 2, 3}, 0.9)
	forEach(t, markov, func(t *testing.T, spec string) {
		chain, worker := target.Chain(t, spec, 1), target.Plan(t, spec).NewWorker(t.Context().Err)
		testtarget.Draw(t, chain, 51)
		state, err := chain.Save()
		if err != nil {
			t.Fatal(err)
		}
		resumed, err := worker.Resume(state)
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(testtarget.Draw(t, resumed, 50), testtarget.Draw(t, chain, 50)) ||
			resumed.Totals != chain.Totals || !reflect.DeepEqual(resumed.Report(), chain.Report()) {
			t.Error("the resumed chain differs")
		}
		otherVersion := slices.Clone(state)
		otherVersion[random.StateSize]++
		for _, damaged := range [][]byte{nil, state[:len(state)-1], append(state, 0), otherVersion} {
			if _, err := worker.Resume(damaged); err == nil {
				t.Errorf("a damaged state of %d bytes was taken", len(damaged))
			}
		}
	})
}

func TestResolvedSettingsRepeatTheRun(t *testing.T) {
	target := testtarget.Normal([]float64{1, 2}, 0.5)
	forEach(t, markov, func(t *testing.T, spec string) {
		resolved, err := json.Marshal(target.Plan(t, spec).Resolved)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(target.Chain(t, spec, 1).Point.X, target.Chain(t, string(resolved), 1).Point.X) {
			t.Errorf("%s gives other draws", resolved)
		}
	})
}

// This is what an evaluator does once a job is cancelled.
func TestStepsEndWhenEveryDensityIsZero(t *testing.T) {
	forEach(t, markov, func(t *testing.T, spec string) {
		calls := 0
		target := testtarget.New(2, func(_, gradient []float64) float64 {
			if calls++; calls == 1 {
				return 0
			}
			gradient[0] = math.NaN()
			return math.Inf(-1)
		})
		if x := target.Chain(t, spec, 1).Point.X; x[0] != 1 || x[1] != 1 {
			t.Errorf("moved to %v", x)
		}
	})
}

func TestWalksLeaveAStartThatIsOutsideInEveryCoordinate(t *testing.T) {
	quadrant := testtarget.New(2, func(x, _ []float64) float64 {
		if min(x[0], x[1]) <= 0 {
			return math.Inf(-1)
		}
		return -x[0] - x[1]
	})
	forEach(t, []string{"mh", "mc3", "componentwise", "slice"}, func(t *testing.T, spec string) {
		if p := quadrant.Chain(t, spec, -20).Point; p.LogDensity < -15 {
			t.Errorf("after warm-up the chain is at %v", p.X)
		}
	})
}

func TestTemperingEvensOutItsSwaps(t *testing.T) {
	// The well deepens abruptly at one temperature, where a geometric ladder would seldom swap.
	target := testtarget.New(1, func(x, _ []float64) float64 { return -x[0]*x[0]/200 + 30*math.Exp(-x[0]*x[0]/0.02) })
	plan := target.Plan(t, `{"name": "tempering", "sampler": {"name": "slice"}, "max_temperature": 1e6}`)
	plan.Warmup = 16000 // for a last round of 4000 sweeps
	chain, err := plan.NewWorker(t.Context().Err).Start(random.New(1, 0, random.Sampling), []float64{0})
	if err != nil {
		t.Fatal(err)
	}
	testtarget.Draw(t, chain, 5000)
	report := chain.Report()
	for _, rung := range report.Rungs {
		if math.Abs(rung.SwapRate-*report.SwapRate) > 0.12 {
			t.Errorf("the rung at %.3g swaps at %.2f, and the ladder at %.2f", rung.Temperature, rung.SwapRate, *report.SwapRate)
		}
	}
	// Syed et al. give the rate of round trips as 1 / (2 + 2 Σ r/(1-r)), if each rung mixes at once.
	most := 5000 / (2 + 2*float64(len(report.Rungs)-1)*(1 / *report.SwapRate - 1))
	if trips := float64(*report.RoundTrips); trips > 1.2*most || trips < most/10 {
		t.Errorf("%v round trips, of %.0f in theory", trips, most)
	}
}
