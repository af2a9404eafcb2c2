// Package enginetest has the models and the checks that tests of the engine's packages share.
package enginetest

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/run"
)

// Models that many tests share.
const (
	StandardNormal = `"model": {"distribution": "normal", "params": {"mean": 0, "sd": 1}}`
	Binomial       = `"model": {"parameters": [{"name": "theta", "lower": 0, "upper": 1, "prior": "beta(1, 1)"}],
		"likelihood": "k ~ binomial(N, theta)"}, "data": {"N": 10, "k": 6}`
	FarModes = `"model": {"mixture": [{"weight": 0.5, "distribution": "normal", "params": {"mean": 0, "sd": 1}},
		{"weight": 0.5, "distribution": "normal", "params": {"mean": 100, "sd": 1}}]}`
)

// AllowedErrors is how many standard errors an estimate may be from the truth.
const AllowedErrors = 4.5

func Stan(program string) string {
	quoted, _ := json.Marshal(program)
	return `"model": {"stan": ` + string(quoted) + `}`
}

// Request joins fields into a request, whose seed is 1 unless they say otherwise.
func Request(t testing.TB, fields ...string) (r engine.Request) {
	t.Helper()
	Decode(t, `{"seed": 1, `+strings.Join(fields, ", ")+`}`, &r)
	return r
}

func Decode(t testing.TB, text string, into any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
}

func Prepare(t testing.TB, fields ...string) *engine.Plan {
	t.Helper()
	plan, err := engine.Prepare(t.Context(), Request(t, fields...), engine.Workers(2))
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func RunPlan(t testing.TB, plan *engine.Plan, workers int) *engine.Output {
	t.Helper()
	out, err := plan.Run(t.Context(), engine.Workers(workers))
	if panicked, ok := errors.AsType[*run.PanicError](err); ok {
		t.Fatalf("%v\n%s", err, panicked.Stack)
	} else if err != nil {
		t.Fatal(err)
	}
	if _, err := json.Marshal(out.Result); err != nil {
		t.Fatal(err)
	}
	return out
}

func Run(t testing.TB, fields ...string) *engine.Output {
	t.Helper()
	return RunPlan(t, Prepare(t, fields...), 2)
}

func SummaryOf(t testing.TB, out *engine.Output, name string) diagnostics.Summary {
	t.Helper()
	i := slices.IndexFunc(out.Result.Summary, func(s diagnostics.Summary) bool { return s.Variable == name })
	if i < 0 {
		t.Fatalf("no summary of %s", name)
	}
	return out.Result.Summary[i]
}

func Column(t testing.TB, out *engine.Output, kind run.Kind, name string) [][]float64 {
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

func WarningOf(out *engine.Output, code string) string {
	for _, w := range out.Warnings {
		if w.Code == code {
			return w.Message
		}
	}
	return ""
}

func Within[T ~float64](t testing.TB, what string, got T, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance) {
		t.Errorf("%s = %v, want %v within %.3g", what, got, want, tolerance)
	}
}

// WantMean checks the mean of f over a variable's draws against its Monte Carlo error.
func WantMean(t testing.TB, what string, chains [][]float64, f func(float64) float64, want float64) {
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
	Within(t, what, s.Mean, want, AllowedErrors*float64(s.MCSEMean))
}

func Identity(x float64) float64 { return x }

func WantMoments(t testing.TB, out *engine.Output, name string, mean, sd float64) {
	t.Helper()
	chains := Column(t, out, engine.KindDraws, name)
	WantMean(t, "mean of "+name, chains, Identity, mean)
	WantMean(t, "variance of "+name, chains, func(x float64) float64 { return (x - mean) * (x - mean) }, sd*sd)
}

func WantSameDraws(t testing.TB, a, b *engine.Output, kinds ...run.Kind) {
	t.Helper()
	sameBits := func(x, y []float64) bool {
		return slices.EqualFunc(x, y, func(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) })
	}
	for _, kind := range kinds {
		for _, name := range a.Draws[kind].Variables() {
			if !slices.EqualFunc(Column(t, a, kind, name), Column(t, b, kind, name), sameBits) {
				t.Errorf("%s of %s differ", kind, name)
			}
		}
	}
}

func WantRefusal(t testing.TB, err error, pointer string, words ...string) {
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

var Predictive = Stan(`parameters { real mu; real<lower=0> sigma; }
	model { mu ~ normal(1, 2); sigma ~ gamma(3, 2); }
	generated quantities { real y = normal_rng(mu, sigma); }`)

// EveryChain has a request for each sampler that can be continued.
func EveryChain() map[string]string {
	requests := map[string]string{
		"exact":      FarModes,
		"simulation": Stan(`generated quantities { real y = normal_rng(0, 1); }`),
		"de archive": Predictive + `, "sampler": {"name": "de", "particles": 2, "snooker": 0.2}, "thin": 2`,
		"from start": Binomial + `, "sampler": {"name": "mh", "proposal_sd": 0.3}, "start": {"theta": 0.1}, "keep": {"start": true}, "thin": 3`,
		"unkept":     Uneven + `, "keep": {"variables": ["quick"]}`,
		"de start":   Binomial + `, "sampler": {"name": "de"}, "keep": {"start": true}`,
		"integers": `"model": {"parameters": [{"name": "n", "integer": true, "prior": "poisson(4)"}, {"name": "x", "prior": "normal(0, 1)"}],
			"log_density": "-0.1 * n * x^2"}`,
	}
	for _, name := range []string{"nuts", "mh", "mc3", "hmc", "rec", "mchmc", "mcrec", "componentwise", "slice", "tempering", "de"} {
		requests[name] = Predictive + `, "warmup": 200, "sampler": {"name": "` + name + `"}`
	}
	return requests
}

const (
	UntunedWalk = `"sampler": {"name": "mh", "proposal_variance": 0.1}`
	TwoChoices  = `"abs": {"stopping_rule": "relative", "stimuli": ["a", "b", "b"], "discrim": 1, "delta": 3, "proposal_sd": 1, "lambda": 10, "participants": 5}`
)

// With steps of one size, quick mixes at once and slow[2] does not.
var Uneven = Stan(`parameters { real quick; vector[2] slow; } model { quick ~ normal(0, 1); slow ~ normal(1e6, [1, 8]); }`) +
	`, "sampler": {"name": "componentwise", "proposal_sd": 2.4}, "start": {"slow": [1e6, 1e6]}`
