package model_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/fault"
)

func propose(m *model.Model, distributions map[string]string) (model.Proposal, error) {
	return must(m.Target(model.Natural)).(model.ProposalCompiler).CompileProposal(never, distributions, "/sampler/proposal")
}

const proposed = `data { real width; } transformed data { real double = 2 * width; }
	parameters { real<lower=0> s; real kept; vector[2] v; real<lower=0, upper=width> box; }`

func TestProposalDependsOnTheState(t *testing.T) {
	m := compile(t, proposed, `{"width": 0.25}`)
	p := must(propose(m, map[string]string{"s": "lognormal(log(s), double)", "v": "normal(v + s, 1)"}))
	if p.Fixed() || !slices.Equal(p.Moves(), []int{0, 2, 3}) {
		t.Errorf("fixed %v, moves %v", p.Fixed(), p.Moves())
	}
	w, rng := p.NewProposer(never), random.New(1, 0, random.Sampling)
	from, to := []float64{2, 7, 10, 20, 0.1}, []float64{3, 7, 11, 25, 0.1}
	want := logNormal(math.Log(3), math.Log(2), 0.5) - math.Log(3) + logNormal(11, 12, 1) + logNormal(25, 22, 1)
	if got := w.LogDensity(to, from); !near(got, want) {
		t.Errorf("log density %v, want %v", got, want)
	}
	for i, mean := range []float64{2 * math.Exp(0.125), 7, 12, 22} {
		checkMean(t, "a coordinate", mean, func() float64 {
			w.Draw(rng, from, to)
			return to[i]
		})
	}
	if n := testing.AllocsPerRun(10, func() { w.Draw(rng, from, to); w.LogDensity(to, from) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
	if from[0] = -1; w.Draw(rng, from, to) {
		t.Error("drew with a location of NaN")
	}
}

func TestProposalMustCoverTheSupport(t *testing.T) {
	m := compile(t, proposed, `{"width": 0.25}`)
	for _, c := range []struct{ name, text, refusal string }{
		{"kept", "uniform(-1, 1)", "widen the proposal"},
		{"kept", "lognormal(kept, 1)", "as low as"},
		{"kept", "uniform(kept - 1, kept + 1)", ""},
		{"s", "uniform(0, 1e9)", "as high as"},
		{"s", "pareto(width, 1)", "as low as"},
		{"s", "gamma(2, 1)", ""},
		{"box", "uniform(0, width)", ""},
		{"box", "uniform(0, width / 2)", "as high as"},
		{"box", "beta(2, 2)", ""},
		{"v", "cauchy(0, 1)", ""},
		{"v", "multi_normal(v, identity_matrix(2))", ""},
		{"s", "poisson(1)", "draws integers"},
		{"kep", "normal(0, 1)", `"kept"`},
		{"s", "gamma(2, widht)", `"width"`},
	} {
		_, err := propose(m, map[string]string{c.name: c.text})
		e, _ := errors.AsType[*fault.Error](err)
		if (err == nil) != (c.refusal == "") || err != nil && (e.Pointer != "/sampler/proposal/"+c.name || !strings.Contains(e.Error(), c.refusal)) {
			t.Errorf("%s from %s: got %#v, want %q", c.name, c.text, err, c.refusal)
		}
	}
}
