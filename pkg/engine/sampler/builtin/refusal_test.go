package builtin_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine"
)

const (
	normal  = `{"distribution": "normal", "params": {"mean": 0, "sd": 1}}`
	poisson = `{"distribution": "poisson", "params": {"lambda": 3}}`
	square  = `{"parameters": [{"name": "x", "lower": 0, "upper": 1}, {"name": "y", "lower": 0, "upper": 1}], "log_density": "x * y"}`
)

func TestRefusals(t *testing.T) {
	deep := strings.Repeat(`{"name": "tempering", "sampler": `, 5000) + `{"name": "mh"}` + strings.Repeat("}", 5000)
	for _, c := range []struct{ model, sampler, rest, pointer, cause string }{
		{normal, `{"name": "nutz"}`, "", "/name", `"nuts"`},
		{normal, `{"name": "mh", "proposal_varaince": 1}`, "", "/proposal_varaince", `"proposal_variance"`},
		{normal, `{"name": "hmc", "alpha": 0.5}`, "", "/alpha", " setting"},
		{normal, `{"name": "mh", "temperatures": 3}`, "", "/temperatures", " setting"},
		{normal, `{"name": "hmc", "steps": "ten"}`, "", "/steps", "an integer"},
		{normal, `{"name": "hmc", "steps": null}`, "", "/steps", "null"},
		{normal, `{"name": "hmc", "steps": 0}`, "", "/steps", "at least 1"},
		{normal, `{"name": "hmc", "step_size": 0}`, "", "/step_size", "more than 0"},
		{normal, `{"name": "mh", "scale": "log"}`, "", "/scale", "natural"},
		{normal, `{"name": "mh", "alpha": 1}`, "", "/alpha", "between -1 and 1"},
		{normal, `{"name": "mcrec", "alpha": -1}`, "", "/alpha", "between -1 and 1"},
		{normal, `{"name": "mc3", "temperatures": 1}`, "", "/temperatures", "at least 2"},
		{normal, `{"name": "mc3", "delta_t": -1}`, "", "/delta_t", "more than 0"},
		{normal, `{"name": "mh", "proposal_variance": -1}`, "", "/proposal_variance", "positive"},
		{normal, `{"name": "mh", "proposal_variance": 1, "proposal_sd": 1}`, "", "/proposal_sd", "not both"},
		{square, `{"name": "mh", "proposal_variance": [[1, 2], [2, 1]]}`, "", "/proposal_variance", "not positive definite"},
		{square, `{"name": "mh", "proposal_variance": [[1, 0.5], [0, 1]]}`, "", "/proposal_variance", "not symmetric"},
		{square, `{"name": "mh", "proposal_variance": [[1, 0], [0]]}`, "", "/proposal_variance", "2 by 2"},
		{square, `{"name": "mh", "proposal_variance": [[1, 0.9], [0.9, 1]], "bounds": "reflect"}`, "", "/bounds", "diagonal"},
		{normal, `{"name": "mh", "bounds": "reflect"}`, "", "/bounds", "no fixed bound"},
		{square, `{"name": "componentwise", "proposal_sd": [1, 2, 3]}`, "", "/proposal_sd", "length 3, but the parameters that it moves have 2"},
		{normal, `{"name": "mh", "proposal": {"x": "uniform(-1, 1)"}}`, "", "/proposal/x", "widen"},
		{square, `{"name": "mh", "proposal": {"x": "beta(1, 1)"}}`, "", "/proposal", "never moves y"},
		{normal, `{"name": "mh", "proposal": {"x": "normal(x, 1)"}, "alpha": 0.5}`, "", "/alpha", "no momentum"},
		{normal, `{"name": "mh", "proposal": {"x": "normal(x, 1)"}, "scale": "unconstrained"}`, "", "/proposal", "natural scale"},
		{poisson, `{"name": "nuts"}`, "", "/name", "x is an integer"},
		{poisson, `{"name": "mcrec"}`, "", "/name", "x is an integer"},
		{poisson, `{"name": "tempering", "sampler": {"name": "hmc"}}`, "", "/sampler/name", "x is an integer"},
		{normal, `{"name": "nuts", "target_acceptance": 1}`, "", "/target_acceptance", "less than 1"},
		{normal, `{"name": "nuts", "max_depth": 64}`, "", "/max_depth", "at most 20"},
		{normal, `{"name": "nuts", "step_size": 1, "metric": "dense"}`, "", "/metric", "identity"},
		{normal, `{"name": "mh"}`, `, "warmup": 0`, "/proposal_variance", "no warm-up"},
		{normal, `{"name": "hmc"}`, `, "keep": {"start": true}`, "/step_size", "no warm-up"},
		{normal, `{"name": "tempering", "sampler": {"name": "slice"}}`, `, "warmup": 0`, "/sampler/width", "no warm-up"},
		{normal, `{"name": "tempering", "sampler": {"name": "mc3"}}`, "", "/sampler/name", "chains of its own"},
		{normal, `{"name": "tempering", "sampler": {"name": "exact"}}`, "", "/sampler/name", "whole"},
		{normal, `{"name": "tempering", "sampler": {"name": "mh", "scale": "natural"}}`, "", "/sampler/scale", "outermost"},
		{normal, `{"name": "tempering", "sampler": {"name": "de"}}`, "", "/sampler/name", "step by step"},
		{normal, deep, "", "", "nest"},
		{square, `{"name": "blocks", "blocks": [{"parameters": ["x"], "sampler": {"name": "mh", "widht": 1}}]}`, "", "/blocks/0/sampler/widht", " setting"},
		{square, `{"name": "blocks", "blocks": [{"parameters": ["z"], "sampler": {"name": "mh"}}]}`, "", "/blocks/0/parameters/0", "not a parameter"},
		{square, `{"name": "blocks", "blocks": [{"parameters": ["x", "x"], "sampler": {"name": "mh"}}]}`, "", "/blocks/0/parameters/1", "twice"},
		{square, `{"name": "blocks", "blocks": [{"parameters": ["x"], "sampler": {"name": "mh", "proposal": {"y": "beta(1, 1)"}}}]}`,
			"", "/blocks/0/sampler/proposal", "not in its block"},
	} {
		_, err := engine.Prepare(t.Context(), request(t, `"model": `+c.model+`, "sampler": `+c.sampler+c.rest), engine.Workers(1))
		var refusal *engine.Error
		if !errors.As(err, &refusal) || refusal.Pointer != "/sampler"+c.pointer || !strings.Contains(refusal.Message, c.cause) {
			t.Errorf("%.120s: got %v; want a refusal at /sampler%s that says %q", c.sampler, err, c.pointer, c.cause)
		}
	}
}

func TestGradientSamplersRefuseAStartAtZeroDensity(t *testing.T) {
	_, err := engine.Run(t.Context(), request(t, `"model": {"distribution": "beta", "params": {"shape1": 4, "shape2": 4}},
		"sampler": {"name": "hmc", "step_size": 0.1}, "start": {"x": 0}`))
	if err == nil || !strings.Contains(err.Error(), "gradient") {
		t.Errorf("got %v", err)
	}
}

func request(t testing.TB, fields string) (r engine.Request) {
	t.Helper()
	if err := json.Unmarshal([]byte(`{"seed": 1, `+fields+`}`), &r); err != nil {
		t.Fatal(err)
	}
	return r
}
