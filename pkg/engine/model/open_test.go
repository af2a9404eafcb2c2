package model_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/data"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// behaviour is all that can be seen of a model of one coordinate, near the point 0.7.
func behaviour(m *model.Model) []float64 {
	var seen []float64
	for _, scale := range []model.Scale{model.Unconstrained, model.Natural} {
		target, gradient := must(m.Target(scale)), make([]float64, 1)
		c, logDensity := target.Coordinates()[0], target.NewEvaluator(never).Gradient([]float64{0.7}, gradient)
		if math.IsInf(logDensity, -1) {
			gradient[0] = 0
		}
		output := must(m.Output(scale, nil))
		draw := make([]float64, len(output.Columns))
		output.NewWriter(never).Write([]float64{0.7}, random.New(1, 0, random.Generated), draw)
		seen = slices.Concat(seen, []float64{logDensity, gradient[0], c.Lower, c.Upper}, draw)
	}
	return seen
}

// counted returns a poll that counts its calls, of which every compilation makes some.
func counted(calls *int) model.Poll {
	return func() error {
		*calls++
		return nil
	}
}

var dependents = []struct {
	name, text string
	rebinds    bool
}{
	{"an argument", "parameters { real x; } model { x ~ gamma(1 + a, a); }", false},
	{"transformed data", `transformed data { real b = 1; real c = b * a; b = 2; vector[3] v = [1, 2, 3]'; v[2] = c; }
		parameters { real x; } model { v ~ normal(x, b + c); }
		generated quantities { real y = normal_rng(x, v[2]); }`, false},
	{"a branch in transformed data", `transformed data { real b = 1; if (a > 1) b = 3; }
		parameters { real x; } model { x ~ normal(0, b); }`, false},
	{"bounds",
		"transformed data { real b = 2 * a; } parameters { real<lower=a - 1, upper=b> x; } model { x ~ normal(0, 1); }", false},
	{"a bound that is infinite at times", `transformed data { real b = a > 1 ? negative_infinity() : 0; }
		parameters { real<lower=b> x; } model { x ~ normal(0, 1); }`, false},
	{"a truncation", "parameters { real x; } model { x ~ normal(0, 1) T[a - 2, ]; }", false},
	{"an unrelated draw", `transformed data { real b = normal_rng(0, 1); real c = b + a; }
		parameters { real x; } model { x ~ normal(c, 1); }`, false},
	{"a loop in the model", "parameters { real x; } model { for (i in 1:to_int(3 * a)) x ~ normal(i, a); }", false},
	{"a size in the model",
		"parameters { real x; } model { vector[to_int(3 * a)] v = rep_vector(x, to_int(3 * a)); v ~ normal(0, 1); }", false},
	{"an integer",
		"transformed data { int n = to_int(3 * a); } parameters { real x; } model { n ~ poisson_log(x); }", true},
	{"a size",
		"parameters { real x; } generated quantities { vector[to_int(3 * a)] v = rep_vector(x, to_int(3 * a)); }", true},
	{"a draw", `transformed data { real b = gamma_rng(a, 1); real c = normal_rng(0, 1); }
		parameters { real x; } model { x ~ normal(c, b); }`, true},
}

func TestOpenDataGiveWhatBindingDoes(t *testing.T) {
	for _, c := range dependents {
		spec := model.Spec{Stan: "data { real<lower=0> a; } " + c.text}
		program := must(model.Parse(never, spec, nil, model.Limits{}))
		with := func(a float64) *data.Set { return data.New(data.Scalar("a", a)) }
		open := must(program.Bind(never, with(1), model.Options{Open: []string{"a"}}))
		behaviour(open)
		var group sync.WaitGroup
		for _, values := range [][]float64{{0.5, 1.5, 0.5}, {2, 0.4, 1}} {
			group.Go(func() {
				batch := open.NewOpenBatch(never, model.Unconstrained, 8)
				for _, a := range values {
					want := behaviour(must(program.Bind(never, with(a), model.Options{})))
					if got := behaviour(must(open.Rebind(never, with(a), 0, model.Limits{}))); !sameNumbers(got, want) {
						t.Errorf("%s, rebound to %v: got %v, want %v", c.name, a, got, want)
					}
					batch.Set([]float64{a})
					for _, n := range []int{1, 8} {
						got, gradients := make([]float64, n), make([]float64, n)
						batch.Gradients(slices.Repeat([]float64{0.7}, n), got, gradients)
						if !sameNumbers([]float64{got[n-1], gradients[n-1]}, want[:2]) || batch.Err() != nil {
							t.Errorf("%s, set to %v: got %v, %v, %v; want %v",
								c.name, a, got, gradients, batch.Err(), want[:2])
						}
					}
				}
			})
		}
		group.Wait()

		polls := 0
		rebound := must(open.Rebind(never, with(2), 0, model.Limits{}))
		must(must(rebound.Target(model.Natural)).Operations(counted(&polls)))
		if compiled := polls > 0; compiled != c.rebinds {
			t.Errorf("%s: compiled again: %v", c.name, compiled)
		}
		batch := open.NewOpenBatch(never, model.Natural, 1)
		batch.Set([]float64{-1})
		batch.LogDensities([]float64{0.7}, make([]float64, 1))
		_, err := open.Rebind(never, with(-1), 0, model.Limits{})
		if err == nil || fmt.Sprint(batch.Err()) != err.Error() {
			t.Errorf("%s: a negative value gives %v and %v", c.name, err, batch.Err())
		}
	}
}

func TestAnotherSeedDrawsTransformedDataAgain(t *testing.T) {
	spec := model.Spec{Stan: `transformed data { real b = normal_rng(0, 1); print(b); }
		parameters { real x; } model { x ~ normal(b, 1); }`}
	first := must(model.Compile(never, spec, nil, model.Options{}))
	behaviour(first)
	for seed := range uint64(2) {
		got := must(first.Rebind(never, first.Data(), seed, model.Limits{}))
		want := must(model.Compile(never, spec, nil, model.Options{Seed: seed}))
		if !slices.Equal(behaviour(got), behaviour(want)) || got.Printed() != want.Printed() {
			t.Errorf("seed %d: got %v and %q, want %v and %q",
				seed, behaviour(got), got.Printed(), behaviour(want), want.Printed())
		}
	}
}

func TestPriorsOfLargeDataVaryWithoutCompiling(t *testing.T) {
	const n = 20_000
	program := must(model.Parse(never, model.Spec{Stan: `data { vector[20000] y; real width; real noise; }
		parameters { real mu; } model { mu ~ normal(0, width); y ~ normal(mu, noise); }`}, nil, model.Limits{}))
	set := data.New(data.Column("y", randomPoints(n, 1)), data.Scalar("width", 1), data.Scalar("noise", 1))
	first := must(program.Bind(never, set, model.Options{}))
	behaviour(first)
	for name, shared := range map[string]bool{"width": true, "noise": false} {
		changed, polls := set.With(data.Scalar(name, 0.3)), 0
		m := must(first.Rebind(never, changed, 7, model.Limits{}))
		operations := must(must(m.Target(model.Natural)).Operations(counted(&polls)))
		got, want := behaviour(m), behaviour(must(program.Bind(never, changed, model.Options{Seed: 7})))
		if !slices.Equal(got, want) || slices.Equal(got, behaviour(first)) ||
			(polls == 0) != shared || operations > 100 {
			t.Errorf("%s: got %v with %d polls and %d operations, want %v", name, got, polls, operations, want)
		}
	}
}

func TestInterpretingIsAWarningWhereItIsSlow(t *testing.T) {
	const head = "functions { vector f(real t, vector y) { print(t); return -y; } }\nparameters { real x; }\nmodel {\n"
	const loop = "for (i in 1:20000) x ~ student_t(4, i, 1);\n"
	for _, c := range []struct {
		model  string
		limits model.Limits
		want   string
	}{
		{loop, model.Limits{}, ""},
		{loop + "print(x);", model.Limits{}, ""},
		{"real y = x; while (y > 1) y /= 2; target += y;", model.Limits{}, ""},
		{loop, model.Limits{Memory: 1 << 19}, "--max-model-memory"},
		{loop, model.Limits{CompileSteps: 1000}, "--max-compile-steps"},
		{"print(x);\nfor (i in 1:1000) { x ~ normal(i, 1); if (i == 1000) print(x); }", model.Limits{},
			"line 5 of /model/stan"},
		{loop + "vector[x > 0 ? 1 : 2] v;", model.Limits{}, "line 5 of"},
		{"target += ode_rk45(f, [x]', 0, {1.})[1, 1];", model.Limits{}, "line 4 of"},
	} {
		m := must(model.Compile(never, model.Spec{Stan: head + c.model + "}"}, nil, model.Options{Limits: c.limits}))
		must(must(m.Target(model.Unconstrained)).Operations(never))
		got := m.Warnings()
		if c.want == "" && len(got) > 0 ||
			c.want != "" && (len(got) != 1 || !strings.Contains(got[0].Message, c.want)) {
			t.Errorf("%s: got %v, want %q", c.model, got, c.want)
		}
	}
}

// A million rows must compile in 341 MiB, the default limit of a server with 3 GiB. This is a sixteenth of both.
func TestARegressionCompilesWithinTheDefaultMemory(t *testing.T) {
	const n = 1_000_000 / 16
	text := must(os.ReadFile("../../../examples/files/reaction.stan"))
	group, rt := make([]float64, n), randomPoints(n, 1)
	for i := range n {
		group[i], rt[i] = float64(1+i*i%30), math.Exp(6+rt[i])
	}
	set := data.New(data.Scalar("N", n), data.Scalar("J", 30), data.Column("group", group), data.Column("rt", rt),
		data.Column("practice", randomPoints(n, 2)[n:]))
	options := model.Options{Limits: model.Limits{Memory: 341 << 20 / 16}}
	m := must(model.CompileSet(never, model.Spec{Stan: string(text)}, set, options))
	operations := must(must(m.Target(model.Unconstrained)).Operations(never))
	must(m.Output(model.Unconstrained, nil)).NewWriter(never)
	if operations > 1000 || len(m.Warnings()) > 0 {
		t.Errorf("%d operations, and the warnings %v", operations, m.Warnings())
	}
}
