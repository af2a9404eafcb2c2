package diagnostics

import (
	"encoding/json"
	"math"
	"os"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/chainmill/chainmill/pkg/engine/random"
)

func near(t *testing.T, what string, got, want Stat, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got-want)) <= tolerance*math.Abs(float64(want))) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func TestSummaryMatchesPosteriorAtAnyScale(t *testing.T) {
	text, err := os.ReadFile("testdata/posterior.json")
	if err != nil {
		t.Fatal(err)
	}
	var reference struct {
		Cases []struct {
			Name   string
			Chains [][]float64
			Summary
		}
	}
	if err := json.Unmarshal(text, &reference); err != nil || len(reference.Cases) == 0 {
		t.Fatal(err)
	}
	for _, want := range reference.Cases {
		t.Run(want.Name, func(t *testing.T) {
			for _, scale := range []Stat{1, 0x1p-67, 0x1p-900, 0x1p900} {
				var chains [][]float64
				for _, chain := range want.Chains {
					chain = slices.Clone(chain)
					for i := range chain {
						chain[i] *= float64(scale)
					}
					chains = append(chains, chain)
				}
				got := Summarize(chains)
				for what, pair := range map[string][2]Stat{
					"mean": {got.Mean / scale, want.Mean}, "sd": {got.SD / scale, want.SD},
					"median": {got.Median / scale, want.Median}, "mad": {got.MAD / scale, want.MAD},
					"2.5%":  {got.Quantiles.Q025 / scale, want.Quantiles.Q025},
					"25%":   {got.Quantiles.Q25 / scale, want.Quantiles.Q25},
					"75%":   {got.Quantiles.Q75 / scale, want.Quantiles.Q75},
					"97.5%": {got.Quantiles.Q975 / scale, want.Quantiles.Q975},
					"mcse":  {got.MCSEMean / scale, want.MCSEMean}, "rhat": {got.RHat, want.RHat},
					"bulk": {got.ESSBulk, want.ESSBulk}, "tail": {got.ESSTail, want.ESSTail},
				} {
					near(t, what, pair[0], pair[1], 1e-9)
				}
			}
		})
	}
}

// autoregressive is driven by the Park-Miller generator, which R can repeat exactly.
func autoregressive(count, length int, phi float64, rounded bool) [][]float64 {
	state := int64(1)
	chains := make([][]float64, count)
	for c := range chains {
		x := 0.0
		for range length {
			state = state * 16807 % 2147483647
			x = float64(phi*x) + (float64(state)/2147483647 - 0.5)
			if rounded {
				chains[c] = append(chains[c], math.Floor(4*x))
			} else {
				chains[c] = append(chains[c], x)
			}
		}
	}
	return chains
}

// The values come from the R package posterior 1.4.0. The cases reach the Fourier transform, the
// untabled scores and the comparison sort.
func TestSlowLongAndShortChainsMatchPosterior(t *testing.T) {
	for _, c := range []struct {
		count, length               int
		phi                         float64
		rounded                     bool
		rhat, bulk, tail, mcse, mad Stat
	}{
		{2, 3001, 0.999, false, 1.20154937322, 9.56463967599, 15.8844939449, 1.39594952369, 4.70995863405},
		{4, 70000, 0.9, false, 1.00010103207, 15037.2016591, 33444.2893371, 0.00537198646852, 0.665694099432},
		{4, 70001, 0.9, true, 1.00009749081, 15210.4989605, 31855.7139329, 0.021498321159, 2.9652},
		{4, 90001, 0.995, false, 1.00627077019, 1024.17734423, 2166.77542161, 0.0869001240353, 2.77553589951},
		{1, 200000, 0.998, false, 1.00086686903, 310.747972774, 591.163814318, 0.236077327971, 4.21012425297},
		{3, 9, 0.1, false, 1.03953133517, 12, 12, 0.089690380646, 0.345497579258},
		{3, 14, 0.1, false, 1.10183613375, 32.9973637976, 42.7662025924, 0.0540277111823, 0.311931910774},
	} {
		got := Summarize(autoregressive(c.count, c.length, c.phi, c.rounded))
		near(t, "rhat", got.RHat, c.rhat, 1e-8)
		near(t, "bulk", got.ESSBulk, c.bulk, 1e-8)
		near(t, "tail", got.ESSTail, c.tail, 1e-8)
		near(t, "mcse", got.MCSEMean, c.mcse, 1e-8)
		near(t, "mad", got.MAD, c.mad, 1e-8)
	}
}

func TestSortAgreesWithTheStandardLibrary(t *testing.T) {
	rng := random.New(1, 0, random.Data)
	var s Summarizer
	for name, draw := range map[string]func() float64{
		"normal":        rng.Normal,
		"far from zero": func() float64 { return 1e15 + rng.Normal() },
		"every size":    func() float64 { return rng.Normal() * math.Exp(200*rng.Normal()) },
		"two clusters":  func() float64 { return 1e9*float64(rng.IntN(2)) + rng.Normal() },
		"extremes":      func() float64 { return []float64{math.Inf(-1), -math.MaxFloat64, 0, 1e308, math.Inf(1)}[rng.IntN(5)] },
	} {
		for _, n := range []int{1, 2, 100, 5000, 3 * radixTo} {
			x := make([]float64, n)
			for i := range x {
				x[i] = draw()
			}
			if !slices.Equal(s.Sort(x), slices.Sorted(slices.Values(x))) {
				t.Errorf("%s, %d values: wrong order", name, n)
			}
		}
	}
}

func TestLongDrawsNeedOnlyTheStatedMemory(t *testing.T) {
	const chains, length, scratch = 4, 250_000, 1 << 20
	draws := autoregressive(chains, length, 0.5, false)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	Summarize(draws)
	runtime.ReadMemStats(&after)
	if got := after.TotalAlloc - before.TotalAlloc; got > chains*length*BytesPerDraw+2*scratch {
		t.Errorf("allocated %d bytes", got)
	}
}

func TestExpandedScoresMatchTheNormalQuantile(t *testing.T) {
	const n = 300_000
	scores := newScorer(n)
	for rank := 0; rank < n; rank += 7 {
		want := mathext.NormalQuantile((float64(rank)/2 + 5.0/8) / (n + 0.25))
		if got := scores.at(rank); math.Abs(got-want) > 1e-13 {
			t.Fatalf("doubled rank %d has score %v, want %v", rank, got, want)
		}
	}
}

func TestTransformInBlocksAgreesWithDirectSums(t *testing.T) {
	const count, length, known = 2, 1000, 27
	s := splitChains{values: slices.Concat(autoregressive(count, length, 0.9, false)...)}
	s.reshape(count, length, count*length)
	s.centre()
	s.between, s.lags = 0, make([]float64, known)
	if s.transform(); len(s.lags) <= known || len(s.lags) > length/4 {
		t.Fatalf("the transform reached %d lags", len(s.lags))
	}
	for lag, got := range s.lags {
		want := floats.Dot(s.series(0)[lag:], s.series(0)[:length-lag]) + floats.Dot(s.series(1)[lag:], s.series(1)[:length-lag])
		near(t, "sum of products", Stat(got), Stat(want), 1e-10)
	}
}

func TestDegenerateDraws(t *testing.T) {
	inf := math.Inf(1)
	for want, chains := range map[string][][]float64{
		"[null,null,null,null,null]":      {{}, {}},
		"[3,null,3,null,null]":            {{3}},
		"[0.1,0,0.1,null,null]":           {slices.Repeat([]float64{0.1}, 20), slices.Repeat([]float64{0.1}, 20)},
		"[2,1,2,null,null]":               {{1}, {2}, {}, {3}},
		"[\"Infinity\",null,2,null,null]": {{1, 2, inf}},
	} {
		s := Summarize(chains)
		got, err := json.Marshal([]Stat{s.Mean, s.SD, s.Median, s.RHat, s.ESSBulk})
		if err != nil || string(got) != want {
			t.Errorf("%v: got %s, %v, want %s", chains, got, err, want)
		}
	}
	if s := Summarize([][]float64{{1, 2, math.NaN(), 4, 5}}); s.Mean.Defined() || s.Median.Defined() {
		t.Errorf("a NaN draw gave %+v", s)
	}
	if s := Summarize([][]float64{slices.Repeat([]float64{1}, 20), slices.Repeat([]float64{2}, 20)}); !(s.RHat > 1e6) {
		t.Errorf("chains frozen apart have R-hat %v", s.RHat)
	}
}

func TestUnequalChainsAreComparedOverTheShortest(t *testing.T) {
	chains := autoregressive(2, 400, 0.5, false)
	got := Summarize([][]float64{chains[0], {}, chains[1][:200]})
	near(t, "bulk", got.ESSBulk, Summarize([][]float64{chains[0][:200], chains[1][:200]}).ESSBulk, 1e-12)
	near(t, "mean", got.Mean, Summarize([][]float64{slices.Concat(chains[0], chains[1][:200])}).Mean, 1e-12)
}

func TestDescribeAndEBFMIOnAnAutoregression(t *testing.T) {
	const n, phi = 40000, 0.6
	chain := autoregressive(1, n, phi, false)[0]
	near(t, "E-BFMI", EBFMI(chain), 2*(1-phi), 0.05)
	correlation := make([]float64, 3)
	_, sd := Describe(chain, correlation)
	near(t, "sd", Stat(sd), Stat(math.Sqrt(1/(12*(1-phi*phi)))), 0.02)
	for lag, got := range correlation {
		near(t, "autocorrelation", Stat(got), Stat(math.Pow(phi, float64(lag))), 0.06)
	}
}

func TestSummarizerReusesItsMemory(t *testing.T) {
	var s Summarizer
	var draws Draws = InMemory{Names: []string{"x"}, Values: [][][]float64{autoregressive(4, 1000, 0.5, false)}}
	if n := testing.AllocsPerRun(5, func() { _, _ = s.Summarize(draws, 0) }); n > 0 {
		t.Errorf("%v allocations per variable", n)
	}
}

func BenchmarkSummarize(b *testing.B) {
	var s Summarizer
	var variables []Draws
	for chains := range slices.Chunk(autoregressive(4*64, 1000, 0.5, false), 4) {
		variables = append(variables, InMemory{Names: []string{"x"}, Values: [][][]float64{chains}})
	}
	for i := 0; b.Loop(); i++ {
		_, _ = s.Summarize(variables[i%len(variables)], 0)
	}
}
