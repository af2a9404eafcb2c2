package engine_test

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
)

// Models that many tests share.
const (
	standardNormal = `"model": {"distribution": "normal", "params": {"mean": 0, "sd": 1}}`
	binomial       = `"model": {"parameters": [{"name": "theta", "lower": 0, "upper": 1, "prior": "beta(1, 1)"}],
		"likelihood": "k ~ binomial(N, theta)"}, "data": {"N": 10, "k": 6}`
	farModes = `"model": {"mixture": [{"weight": 0.5, "distribution": "normal", "params": {"mean": 0, "sd": 1}},
		{"weight": 0.5, "distribution": "normal", "params": {"mean": 100, "sd": 1}}]}`
)

// allowedErrors is how many standard errors an estimate may be from the truth.
const allowedErrors = 4.5

func stan(program string) string {
	quoted, _ := json.Marshal(program)
	return `"model": {"stan": ` + string(quoted) + `}`
}

// request joins fields into a request, whose seed is 1 unless they say otherwise.
func request(t testing.TB, fields ...string) (r engine.Request) {
	t.Helper()
	decode(t, `{"seed": 1, `+strings.Join(fields, ", ")+`}`, &r)
	return r
}

func decode(t testing.TB, text string, into any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
}

func prepare(t testing.TB, fields ...string) *engine.Plan {
	t.Helper()
	plan, err := engine.Prepare(t.Context(), request(t, fields...), engine.Workers(2))
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func runPlan(t testing.TB, plan *engine.Plan, workers int) *engine.Output {
	t.Helper()
	out, err := plan.Run(t.Context(), engine.Workers(workers))
	if panicked, ok := errors.AsType[*engine.PanicError](err); ok {
		t.Fatalf("%v\n%s", err, panicked.Stack)
	} else if err != nil {
		t.Fatal(err)
	}
	if _, err := json.Marshal(out.Result); err != nil {
		t.Fatal(err)
	}
	return out
}

func run(t testing.TB, fields ...string) *engine.Output {
	t.Helper()
	return runPlan(t, prepare(t, fields...), 2)
}

func summaryOf(t testing.TB, out *engine.Output, name string) diagnostics.Summary {
	t.Helper()
	i := slices.IndexFunc(out.Result.Summary, func(s diagnostics.Summary) bool { return s.Variable == name })
	if i < 0 {
		t.Fatalf("no summary of %s", name)
	}
	return out.Result.Summary[i]
}

func column(t testing.TB, out *engine.Output, kind engine.Kind, name string) [][]float64 {
	t.Helper()
	draws := out.Draws[kind]
	if draws == nil || !slices.Contains(draws.Variables(), name) {
		t.Fatalf("no %s in %s", name, kind)
	}
	chains, err := engine.ReadVariable(draws, slices.Index(draws.Variables(), name))
	if err != nil {
		t.Fatal(err)
	}
	return chains
}

func warningOf(out *engine.Output, code string) string {
	for _, w := range out.Warnings {
		if w.Code == code {
			return w.Message
		}
	}
	return ""
}

func within[T ~float64](t testing.TB, what string, got T, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance) {
		t.Errorf("%s = %v, want %v within %.3g", what, got, want, tolerance)
	}
}

// wantMean checks the mean of f over a variable's draws against its Monte Carlo error.
func wantMean(t testing.TB, what string, chains [][]float64, f func(float64) float64, want float64) {
	t.Helper()
	mapped := make([][]float64, len(chains))
	for c, chain := range chains {
		for _, x := range chain {
			mapped[c] = append(mapped[c], f(x))
		}
	}
	s := diagnostics.Summarize(mapped)
	if s.MCSEMean > s.SD/5 {
		t.Errorf("%s: a standard error of %v beside an sd of %v tests nothing", what, s.MCSEMean, s.SD)
	}
	within(t, what, s.Mean, want, allowedErrors*float64(s.MCSEMean))
}

func identity(x float64) float64 { return x }

func wantMoments(t testing.TB, out *engine.Output, name string, mean, sd float64) {
	t.Helper()
	chains := column(t, out, engine.KindDraws, name)
	wantMean(t, "mean of "+name, chains, identity, mean)
	wantMean(t, "variance of "+name, chains, func(x float64) float64 { return (x - mean) * (x - mean) }, sd*sd)
}

func wantSameDraws(t testing.TB, a, b *engine.Output, kinds ...engine.Kind) {
	t.Helper()
	sameBits := func(x, y []float64) bool {
		return slices.EqualFunc(x, y, func(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) })
	}
	for _, kind := range kinds {
		for _, name := range a.Draws[kind].Variables() {
			if !slices.EqualFunc(column(t, a, kind, name), column(t, b, kind, name), sameBits) {
				t.Errorf("%s of %s differ", kind, name)
			}
		}
	}
}

func wantRefusal(t testing.TB, err error, pointer string, words ...string) {
	t.Helper()
	fault, ok := errors.AsType[*engine.Error](err)
	if !ok || fault.Pointer != pointer {
		t.Errorf("got %v, want a refusal at %s", err, pointer)
		return
	}
	for _, word := range words {
		if !strings.Contains(fault.Message, word) {
			t.Errorf("%q lacks %q", fault.Message, word)
		}
	}
}
