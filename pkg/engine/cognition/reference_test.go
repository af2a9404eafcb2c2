package cognition_test

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/chainmill/chainmill/pkg/engine/cognition"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/fault"
)

func never() error { return nil }

func parse[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func load[T any](t testing.TB, name string) T {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return parse[T](t, string(text))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func within(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %v, want %v within %.3g", what, got, want, tolerance)
	}
}

// wantJSON checks that each number in want, which is decoded JSON, is at the same place in got's JSON.
func wantJSON(t testing.TB, got, want any, tolerance float64) {
	t.Helper()
	var compare func(path string, got, want any)
	compare = func(path string, got, want any) {
		switch want := want.(type) {
		case map[string]any:
			object, _ := got.(map[string]any)
			for key, value := range want {
				compare(path+"/"+key, object[key], value)
			}
		case []any:
			list, _ := got.([]any)
			if len(list) != len(want) {
				t.Fatalf("%s has %d items, want %d", path, len(list), len(want))
			}
			for i := range want {
				compare(path, list[i], want[i])
			}
		case float64:
			number, ok := got.(float64)
			if within(t, path, number, want, tolerance); !ok {
				t.Errorf("%s is %v", path, got)
			}
		default:
			if got != want {
				t.Errorf("%s is %v, want %v", path, got, want)
			}
		}
	}
	compare("", parse[any](t, string(must(json.Marshal(got)))), want)
}

func wantRefusal(t testing.TB, err error, pointer, words string) {
	t.Helper()
	if failure, ok := errors.AsType[*fault.Error](err); !ok || failure.Pointer != pointer || !strings.Contains(failure.Message, words) {
		t.Errorf("got %#v, want a refusal at %s with %q", err, pointer, words)
	}
}

type repeated struct {
	ID        cognition.Labels
	Estimates cognition.Rows
	Output    any
}

type estimate struct{ Mean, MCSE float64 }

type references struct {
	Z struct {
		Input  cognition.Table
		Output any
	} `json:"z_identities"`
	Sampler struct {
		Input          cognition.Table
		Mean, Variance any
	} `json:"bayesian_sampler"`
	Regular  repeated `json:"mean_variance"`
	Singular repeated `json:"mean_variance_slope_only"`
	ABS      []struct {
		Settings                 cognition.ABS
		Accuracy, RT, Confidence estimate
		Samples                  estimate `json:"samples_per_trial"`
		Repeats                  estimate `json:"repeats_last_response"`
	} `json:"abs_relative"`
}

func samplr(t testing.TB) references { return load[struct{ Cases references }](t, "cognition").Cases }

func TestIdentities(t *testing.T) {
	z := samplr(t).Z
	wantJSON(t, must(cognition.ZIdentities(z.Input)), z.Output, 1e-8)

	table := parse[cognition.Table](t, `{"a": [0.6, 0.6], "b": 0.5, "not_b": [null, 0.1], "a_and_b": [0.3, null], "a_or_b": 0.7,
		"a_given_b": 0.5, "a_given_not_b": 0.5}`)
	wantJSON(t, must(cognition.ZIdentities(table)), parse[any](t, `{"z1": [0.1, null], "z2": [null, null], "z10": [-0.1, -0.3]}`), 1e-12)

	_, err := cognition.ZIdentities(parse[cognition.Table](t, `{"a": [0.5, 62]}`))
	wantRefusal(t, err, "/a/1", "row 2")
	_, err = cognition.ZIdentities(parse[cognition.Table](t, `{"a": [0.5, 0.2], "b": [0.1]}`))
	wantRefusal(t, err, "/b", "1 rows")
}

func TestBayesianSampler(t *testing.T) {
	const simulations = 20000
	want := samplr(t).Sampler
	got := must(cognition.BayesianSampler(never, want.Input, simulations, new(uint64(1))))
	wantJSON(t, got.Mean, want.Mean, 1e-8)
	wantJSON(t, got.Variance, want.Variance, 1e-8)
	for query, exact := range got.Variance {
		mean, variance := stat.MeanVariance(got.Simulations[query].Rows[0].Values, nil)
		within(t, query, mean, got.Mean[query].Values[0], 4.5*math.Sqrt(variance/simulations))
		within(t, "variance of "+query, variance, exact.Values[0], 4.5*variance*math.Sqrt(3.0/simulations))
	}

	const cells = `"a_and_b": [0, 0.5], "b_and_not_a": 0, "a_and_not_b": [0.5, 0], "not_a_and_not_b": 0.5, "beta": 1`
	got = must(cognition.BayesianSampler(never, parse[cognition.Table](t, `{`+cells+`, "N": 2}`), 0, nil))
	wantJSON(t, got.Mean, parse[any](t, `{"a_given_b": [null, 0.75], "a_and_b": [0.25, 0.5]}`), 1e-12)
	for text, pointer := range map[string]string{
		`"N": 2, "N2": 3`: "/N2", `"N": 2.5`: "/N", `"N2": 2`: "/N", `"N": 2, "b_and_not_a": 0.2`: "/a_and_b/0",
	} {
		_, err := cognition.BayesianSampler(never, parse[cognition.Table](t, `{`+cells+`, `+text+`}`), 1, nil)
		wantRefusal(t, err, pointer, "")
	}
}

func TestMeanVariance(t *testing.T) {
	data := samplr(t).Regular
	fit := must(cognition.MeanVariance(never, data.ID, data.Estimates, ""))
	wantJSON(t, fit.Output, data.Output, 1e-3)
	if fit.Singular {
		t.Error("the fit is called singular")
	}
}

// On these data samplr's fit is that of the slopes alone: lme4's default optimiser stops where the intercepts
// have no variance, 5.19 short of the criterion that its bobyqa optimiser reaches.
func TestTheDefaultIsTheREMLOptimumWhereLme4Stalls(t *testing.T) {
	data := samplr(t).Singular
	slopes := must(cognition.MeanVariance(never, data.ID, data.Estimates, cognition.SlopeOnly))
	wantJSON(t, slopes.Output, data.Output, 1e-3)

	want := load[struct {
		Criterion float64 `json:"reml_criterion"`
		B0, B1    []float64
	}](t, "singular")
	fit := must(cognition.MeanVariance(never, data.ID, data.Estimates, ""))
	within(t, "criterion", float64(fit.REMLCriterion), want.Criterion, 1e-6)
	within(t, "loss of the slopes alone", float64(slopes.REMLCriterion-fit.REMLCriterion), 5.19, 0.005)
	for i, c := range fit.Output {
		within(t, "b0", c.B0, want.B0[i], 1e-5)
		within(t, "b1", c.B1, want.B1[i], 1e-5)
	}
	if !fit.Singular || fit.Warnings[0].Code != "singular_fit" {
		t.Errorf("singular is %t, with the warnings %v", fit.Singular, fit.Warnings)
	}
}

// On the first six participants of the same data, lme4 1.1.31 reaches the optimum, which is singular.
func TestASingularFitIsTheREMLOptimumByDefault(t *testing.T) {
	const rows = 6 * 40
	all := load[struct {
		Cases struct {
			Data struct {
				ID        []string
				Estimates [][]float64
			} `json:"mean_variance_slope_only"`
		}
	}](t, "cognition").Cases.Data
	var first repeated
	for i := range rows {
		first.ID.Add(all.ID[i])
		first.Estimates.Add(all.Estimates[i]...)
	}
	fit := must(cognition.MeanVariance(never, first.ID, first.Estimates, ""))
	within(t, "criterion", float64(fit.REMLCriterion), -1411.542495, 1e-5)
	if !fit.Singular || fit.RandomEffects != cognition.Correlated {
		t.Errorf("the fit is %s, and singular is %t", fit.RandomEffects, fit.Singular)
	}
}

func TestMeanVarianceOfOneParticipant(t *testing.T) {
	// The variances 0.02, 0.08 and 0 are at m(1-m) of 0.16, 0.25 and 0.09.
	data := parse[repeated](t, `{"id": [7, 7, 7.0], "estimates": [[0.1, 0.3], [0.3, 0.7], [0.1, 0.1, 0.1]]}`)
	b0, b1 := stat.LinearRegression([]float64{0.16, 0.25, 0.09}, []float64{0.02, 0.08, 0}, nil, false)
	wantJSON(t, must(cognition.MeanVariance(never, data.ID, data.Estimates, "")).Output, []any{map[string]any{"ID": "7", "b0": b0, "b1": b1}}, 1e-12)

	for estimates, pointer := range map[string]string{
		`[[0.1, 0.3], [0.3], [0.1, 0.1]]`: "/estimates/1", `[[0.1, 0.3], [0.3, 0.2], [null, 0.1]]`: "/estimates/2",
		`[[0.1, 0.3], [0.2, 0.2], [0.7, 0.9]]`: "/estimates", `[[0.1, 0.3]]`: "/id",
	} {
		_, err := cognition.MeanVariance(never, data.ID, parse[cognition.Rows](t, estimates), "")
		wantRefusal(t, err, pointer, "")
	}
}

func sequence(values ...float64) *cognition.SequenceStatistics {
	return must(cognition.Sequence(never, cognition.RowsOf([][]float64{values}), cognition.SequenceOptions{}))
}

func TestSequences(t *testing.T) {
	cases := append(load[struct{ Cases []map[string]any }](t, "sequences").Cases, load[map[string]any](t, "flight"))
	for _, want := range cases {
		points := parse[cognition.Rows](t, string(must(json.Marshal(want["values"]))))
		for _, key := range []string{"name", "values", "source"} {
			delete(want, key)
		}
		wantJSON(t, must(cognition.Sequence(never, points, cognition.SequenceOptions{})), want, 1e-8)
	}
}

func TestSequencesWithoutAStatisticGetAReason(t *testing.T) {
	ramp := make([]float64, 200)
	for i := range ramp {
		ramp[i] = 0.1 * float64(i)
	}
	for _, c := range []struct {
		values           []float64
		statistic, words string
	}{
		{slices.Repeat([]float64{0.1}, 200), "value_autocorr", "constant"},
		{slices.Repeat([]float64{0.1}, 200), "levy", "constant"},
		{ramp, "psd", "straight line"},
		{slices.Repeat([]float64{0.1, 0.7}, 100), "sigma_scaling", "over 2 steps"},
		{slices.Repeat([]float64{0.1, 0.7}, 100), "levy", "too alike"},
		{[]float64{1, 4, 2, 8}, "psd", "4 values"},
		{[]float64{1}, "value_qq", "at least 3"},
	} {
		s := sequence(c.values...)
		if wantJSON(t, s, map[string]any{c.statistic: nil}, 0); !strings.Contains(s.Reasons[c.statistic], c.words) {
			t.Errorf("the reasons %v lack %q for %s", s.Reasons, c.words, c.statistic)
		}
	}
	// Encoding fails on any NaN.
	rng := random.New(1, 0, random.Data)
	for range 2000 {
		values := make([]float64, 1+rng.IntN(50))
		for i := range values {
			values[i] = float64(rng.IntN(1+rng.IntN(3)) * rng.IntN(2))
		}
		must(json.Marshal(sequence(values...)))
	}
}

func TestSigmaScalingOfASmoothSeries(t *testing.T) {
	rng, values, speed := random.New(1, 0, random.Data), make([]float64, 50000), 0.0
	for i := 1; i < len(values); i++ {
		speed += rng.Normal()
		values[i] = values[i-1] + speed
	}
	sds := sequence(values...).SigmaScaling.SDs
	for _, lag := range []int{1, 2, 30, 129, 5000} {
		changes := make([]float64, len(values)-lag)
		for i := range changes {
			changes[i] = values[i+lag] - values[i]
		}
		within(t, "relative sd", sds[lag-1]/stat.StdDev(changes, nil), 1, 1e-8)
	}
}
