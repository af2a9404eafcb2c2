package metropolis

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/internal/testtarget"
	"github.com/chainmill/chainmill/pkg/engine/sampler/tune"
)

func TestPlainWalksMakeTheirKernelsDraws(t *testing.T) {
	for _, sd := range [][]float64{{1}, {1, 2}} {
		plain, far := testtarget.Normal(sd, 0.5), testtarget.Normal(sd, 0.5)
		far.Elements[0].Lower = -1e9 // reflection takes the general path, though it never happens
		// A width of 2 scales exactly, so that it does not matter where a compiler fuses the step.
		a := plain.Chain(t, `{"name": "mh", "proposal_sd": 2}`, 1)
		b := far.Chain(t, `{"name": "mh", "proposal_sd": 2, "bounds": "reflect"}`, 1)
		var records [2]sampler.Record
		for i, chain := range []*sampler.Chain{a, b} {
			const n = 500
			records[i] = sampler.Record{Points: make([]float64, n*len(sd)), LogDensity: make([]float64, n), Acceptance: make([]float64, n)}
			if err := chain.Run(n, 1, &records[i]); err != nil {
				t.Fatal(err)
			}
		}
		if !reflect.DeepEqual(records[0], records[1]) || a.Totals != b.Totals {
			t.Errorf("in %d dimensions the draws differ", len(sd))
		}
	}
}

func TestFoldingIsBouncing(t *testing.T) {
	rng := random.New(1, 0, random.Sampling)
	for range 1000 {
		lower, upper := -rng.Exponential(), rng.Exponential()
		if rng.Bool() {
			upper = math.Inf(1)
		}
		y := 10 * rng.Normal()
		want, odd := y, false
		for ; want < lower || want > upper; odd = !odd {
			want = 2*min(max(want, lower), upper) - want
		}
		if want == y {
			continue
		}
		if got, reversed := fold(y, lower, upper); math.Abs(got-want) > 1e-9 || reversed != odd {
			t.Fatalf("%v in [%v, %v] folds to %v, %v; want %v, %v", y, lower, upper, got, reversed, want, odd)
		}
	}
}

func TestTunedWalkLearnsTheCovariance(t *testing.T) {
	for _, dim := range []int{1, 2, 10} {
		sd := slices.Repeat([]float64{3}, dim)
		chain := testtarget.Normal(sd, 0.99).Chain(t, `{"name": "mh"}`, 1)
		const n = 40000
		ess := testtarget.CheckNormal(t, testtarget.Draw(t, chain, n), sd)
		// The best walk has about 0.3 / dim effective draws a step; one blind to this correlation, a fiftieth of that.
		if rate := chain.Totals.Acceptance / n; math.Abs(rate-tune.WalkAcceptance(dim)) > 0.1 || ess < 0.1*n/float64(dim) {
			t.Errorf("in %d dimensions: acceptance %.3f, and %.0f effective draws", dim, rate, ess)
		}
	}
}

func TestEveryRungDrawsFromItsTemperedTarget(t *testing.T) {
	for _, spec := range []string{
		`{"name": "mc3", "proposal_sd": 3, "alpha": 0.5}`,
		`{"name": "mcrec", "step_size": 1.2, "steps": 3, "alpha": 0.9}`,
	} {
		chain := testtarget.Normal([]float64{1}, 0).Chain(t, spec, 0)
		rungs, detail := make([][]float64, 6), sampler.Detail{}
		const sweeps = 20000
		for range sweeps {
			testtarget.Draw(t, chain, 1)
			chain.Inspect(&detail)
			var paired []int
			for _, swap := range detail.Swaps {
				paired = append(paired, swap.Colder, swap.Hotter)
			}
			if slices.Sort(paired); !slices.Equal(paired, []int{0, 1, 2, 3, 4, 5}) {
				t.Fatalf("the swaps %v do not pair every rung", detail.Swaps)
			}
			for i, rung := range detail.Rungs {
				rungs[i] = append(rungs[i], rung.X[0])
			}
		}
		testtarget.CheckNormal(t, rungs, []float64{1, math.Sqrt(5), 3, math.Sqrt(13), math.Sqrt(17), math.Sqrt(21)})
		if attempts := chain.Report().SwapAttempts; attempts != 3*sweeps {
			t.Errorf("%d swaps were counted", attempts)
		}
	}
}

func TestGivenStepsAreUsedExactly(t *testing.T) {
	target := testtarget.Normal([]float64{1, 1}, 0)
	for spec, want := range map[string]func(x, v []float64, temperature float64) float64{
		`{"name": "mc3", "proposal_variance": [[4, 2], [2, 10]]}`: func(x, v []float64, _ float64) float64 { return x[1] + v[0] + 3*v[1] },
		`{"name": "mchmc", "step_size": 0.5, "steps": 1}`: func(x, v []float64, temperature float64) float64 {
			return x[1] + 0.5*(v[1]-0.25*x[1]/temperature)
		},
	} {
		chain := target.Chain(t, spec, 1)
		var detail sampler.Detail
		var before [][]float64
		chain.Inspect(&detail)
		for _, rung := range detail.Rungs {
			before = append(before, slices.Clone(rung.X))
		}
		testtarget.Draw(t, chain, 1)
		chain.Inspect(&detail)
		for i, x := range before {
			rung := detail.Rungs[i]
			if w := want(x, rung.Momentum, 1+4*float64(i)); math.Abs(rung.Proposal[1]-w) > 1e-12 {
				t.Errorf("%s: rung %d proposed %v, want %v", spec, i, rung.Proposal[1], w)
			}
		}
	}
}

func TestMomentumIsRecycled(t *testing.T) {
	flat := testtarget.New(1, func(_, _ []float64) float64 { return 0 })
	const n = 10000
	x := testtarget.Draw(t, flat.Chain(t, `{"name": "mh", "proposal_sd": 1, "alpha": 0.6}`, 0), n+1)[0]
	for i := range n {
		x[i] = x[i+1] - x[i]
	}
	if r := stat.Correlation(x[:n-1], x[1:n], nil); math.Abs(r-0.6) > 4.5*math.Sqrt((1-0.36)/n) {
		t.Errorf("steps have autocorrelation %.3f, want 0.6", r)
	}
}

func TestNoGradientIsComputedTwice(t *testing.T) {
	chain := testtarget.Normal([]float64{1}, 0).Chain(t, `{"name": "mchmc", "step_size": 0.1}`, 0)
	if want := 1 + defaultWarmup*6*10; chain.Totals.Gradients != want {
		t.Errorf("%d gradients, want %d", chain.Totals.Gradients, want)
	}
}

// On a normal of sd 4, with four steps of 0.5, samplr's lag-1 autocorrelation has been measured as 0.77. A run of
// its default length has a standard error of 0.023. The figures here are from 600,000 sweeps of a separate
// simulation of each rule.
func TestHotMomentumGivesSamplrsAutocorrelation(t *testing.T) {
	sd := []float64{4}
	for name, want := range map[string]float64{
		`"mchmc"`: 0.46, `"mchmc", "hot_momentum": "temperature"`: 0.80, `"mcrec", "hot_momentum": "temperature"`: 0.80,
	} {
		chain := testtarget.Normal(sd, 0).Chain(t, `{"step_size": 0.5, "steps": 4, "name": `+name+`}`, 0)
		columns := testtarget.Draw(t, chain, 50000)
		testtarget.CheckNormal(t, columns, sd)
		// The standard error is 0.003 with hot momentum, and 0.008 without.
		if got := stat.Correlation(columns[0][1:], columns[0][:len(columns[0])-1], nil); math.Abs(got-want) > 0.02 {
			t.Errorf("%s has a lag-1 autocorrelation of %.3f, want %v", name, got, want)
		}
	}
}
