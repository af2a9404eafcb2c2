package nuts

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/internal/testtarget"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// spread returns standard deviations from 1e-4 to 1e4.
func spread(dim int) []float64 {
	sd := make([]float64, dim)
	for i := range sd {
		sd[i] = math.Pow(10, 8*float64(i)/float64(dim-1)-4)
	}
	return sd
}

// A standard normal takes about 3 gradients for an effective draw in 2 dimensions, and 10 in 300.
// With the right metric, any normal target costs about the same.
func TestMetricUndoesScaleAndCorrelation(t *testing.T) {
	for _, c := range []struct {
		dim           int
		correlation   float64
		setting, form string
		mostGradients float64
	}{
		{2, 0.9999, Auto, Dense, 6},
		{12, 0.99, Auto, Dense, 10},
		{12, 0.99, LowRank, LowRank, 10},
		{100, 0.9, Dense, Dense, 16},
		{300, 0.9, Auto, LowRank, 25},
		{300, 0, Auto, Diagonal, 25},
		{12, 0, Diagonal, Diagonal, 10},
	} {
		t.Run(fmt.Sprint(c.dim, c.setting, c.correlation), func(t *testing.T) {
			sd := spread(c.dim)
			chain := testtarget.Normal(sd, c.correlation).Chain(t, `{"name": "nuts", "metric": "`+c.setting+`"}`, 1)
			before := chain.Totals.Gradients
			ess := testtarget.CheckNormal(t, testtarget.Draw(t, chain, 2000), sd)
			cost := float64(chain.Totals.Gradients-before) / ess
			t.Logf("%d gradients in warm-up, then %.1f for each effective draw", before, cost)
			if form := chain.Report().Metric; form != c.form || cost > c.mostGradients || chain.Totals.Divergences > 0 {
				t.Errorf("a %s metric took %.1f gradients for each effective draw, with %d divergences", form, cost, chain.Totals.Divergences)
			}
		})
	}
}

func TestTargetAcceptanceIsMet(t *testing.T) {
	for _, target := range []float64{0.7, 0.95} {
		chain := testtarget.Normal(spread(20), 0).Chain(t, fmt.Sprintf(`{"name": "nuts", "target_acceptance": %v}`, target), 1)
		testtarget.Draw(t, chain, 2000)
		// The step is averaged over about 75 transitions, each of sd 1 - target at most.
		if got := chain.Totals.Acceptance / 2000; math.Abs(got-target) > 4*(1-target)/math.Sqrt(75) {
			t.Errorf("acceptance %.3f, want %v", got, target)
		}
	}
}

func TestAcceptanceIsRaisedOnlyWhereTheMetricFitsBadly(t *testing.T) {
	for correlation, want := range map[float64]float64{0: defaultAcceptance, 0.99: roughAcceptance} {
		chain := testtarget.Normal(spread(20), correlation).Chain(t, `{"name": "nuts", "metric": "diagonal"}`, 1)
		testtarget.Draw(t, chain, 2000)
		if got := chain.Totals.Acceptance / 2000; math.Abs(got-want) > 4*(1-want)/math.Sqrt(75) {
			t.Errorf("correlation %v: acceptance %.3f, want %v", correlation, got, want)
		}
	}
}

func TestDivergenceAndTruncationAreCounted(t *testing.T) {
	target := testtarget.Normal([]float64{1, 1}, 0)
	unstable := target.Chain(t, `{"name": "nuts", "step_size": 100}`, 1)
	slow := target.Chain(t, `{"name": "nuts", "step_size": 1e-5, "max_depth": 3}`, 1)
	before := slow.Totals.Gradients
	testtarget.Draw(t, unstable, 100)
	testtarget.Draw(t, slow, 100)
	if unstable.Totals.Divergences != 100 || slow.Totals.Truncations != 100 || slow.Totals.Gradients-before != 700 {
		t.Errorf("with a huge step %+v; with a tiny one %+v", unstable.Totals, slow.Totals)
	}
}

// stopsAt is the textbook recursion: it returns how many of a subtree's states, given their
// momenta, are built before a U-turn, and whether there is one.
func stopsAt(momenta [][]float64) (built int, turned bool) {
	n := len(momenta)
	if n == 1 {
		return 1, false
	}
	if built, turned := stopsAt(momenta[:n/2]); turned {
		return built, true
	}
	if built, turned := stopsAt(momenta[n/2:]); turned {
		return n/2 + built, true
	}
	for _, run := range [][][]float64{momenta, momenta[:n/2+1], momenta[n/2-1:]} {
		sum := make([]float64, len(run[0]))
		for _, p := range run {
			vec.AddScaled(sum, sum, 1, p)
		}
		turned = turned || vec.DotProduct(sum, run[0]) <= 0 || vec.DotProduct(sum, run[len(run)-1]) <= 0
	}
	return n, turned
}

func TestSubtreesStopWhereTheRecursionDoes(t *testing.T) {
	rng, stops := random.New(1, 0, random.Sampling), map[int]bool{}
	for range 2000 {
		dim, depth, step := 1+rng.IntN(40), rng.IntN(7), rng.Float64()*rng.Float64()
		sd, p := make([]float64, dim), sampler.NewPoint(dim, true)
		for i := range sd {
			sd[i] = 1 + rng.Exponential()
		}
		evaluator := testtarget.Normal(sd, 0).NewEvaluator(nil)
		rng.Normals(p.X)
		p.Evaluate(evaluator)
		k := newKernel(sampler.Setup{Evaluator: evaluator, Rand: rng, Start: p}, nil, 7, step)
		k.begin(p)

		momenta, momentum := [][]float64{}, slices.Clone(k.ends[0].momentum[:dim])
		for range 1 << depth {
			vec.AddScaled(momentum, momentum, step/2, p.Gradient)
			vec.AddScaled(p.X, p.X, step, momentum)
			p.Evaluate(evaluator)
			vec.AddScaled(momentum, momentum, step/2, p.Gradient)
			momenta = append(momenta, slices.Clone(momentum))
		}
		built, turned := stopsAt(momenta)
		if _, ok := k.grow(&k.ends[0], depth, step); ok == turned || k.steps != built {
			t.Fatalf("depth %d: built %d states (ok %v), want %d (turned %v)", depth, k.steps, ok, built, turned)
		}
		stops[built] = true
	}
	if len(stops) < 10 {
		t.Errorf("the cases stopped at only %v", stops)
	}
}

func BenchmarkLeapfrog(b *testing.B) {
	for _, dim := range []int{3, 10, 30, 100, 1000, 10000} {
		for _, correlation := range []float64{0, 0.9} {
			b.Run(fmt.Sprint(dim, "/", correlation), func(b *testing.B) {
				chain := testtarget.Normal(spread(dim), correlation).Chain(b, `{"name": "nuts"}`, 1)
				before := chain.Totals.Gradients
				b.ResetTimer()
				if err := chain.Run(b.N, 1, &sampler.Record{}); err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(chain.Totals.Gradients-before), "ns/gradient")
			})
		}
	}
}
