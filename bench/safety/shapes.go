package main

import (
	"fmt"
	"math"
	"strings"
)

// This file has the shapes of the generator's requests.

var f = fmt.Sprintf

const normal = `{"distribution": "normal", "params": {"mean": 0, "sd": 1}}`

// model returns a model with a parameter x.
func (g *generator) model() string {
	return oneOf(g, g.program, g.program, g.program, g.program, g.program,
		func() string {
			return f(`{"parameters": [{"name": "x"}, {"name": %q, "size": %d, "prior": "normal(0, 1)"}], `+
				`"log_density": %q}`,
				g.name(), g.n(elements), g.nested("-(", "x * x", ")"))
		},
		func() string {
			return f(`{"parameters": [{"name": "x", "prior": "normal(0, 1)"}, %s]}`,
				list(g.n(items), f(`{"name":"%s#","prior":"normal(0,1)"}`, g.name())))
		},
		func() string {
			return f(`{"mixture": [%s]}`, list(g.n(items),
				`{"weight":1,"distribution":"normal","params":{"mean":#,"sd":1}}`))
		})
}

func (g *generator) program() string {
	program := func(data, parameters, model, generated string) string {
		return f("transformed data { %s } parameters { real x; %s } model { x ~ normal(0, 1); %s } "+
			"generated quantities { %s }",
			data, parameters, model, generated)
	}
	words := func() string { return strings.Repeat(g.pick("w ", "<<", "ww"), g.n(output)/2) }
	side := func() int { return int(math.Sqrt(float64(g.n(elements)))) + 1 }
	return f(`{"stan": %q}`, oneOf(g,
		func() string {
			return program("", f("vector[%d] %s;", g.n(elements), g.name()), g.name()+" ~ std_normal();", "")
		},
		func() string { return program("", f("simplex[%d] %s;", g.n(elements), g.name()), "", "") },
		func() string { return program("", f("cov_matrix[%d] %s;", side(), g.name()), "", "") },
		func() string {
			return program("", f("array[%s,%d] real<lower=0, upper=1> p;", list(g.n(nesting), "1"), g.n(elements)),
				"", "")
		},
		func() string {
			return program("", "", "", f("vector[%d] %s = rep_vector(x, %[1]d);", g.n(elements), g.name()))
		},
		func() string {
			return program("", "", "", f("array[%d] %s t;", g.n(elements), g.nested("tuple(real,", "real", ")")))
		},
		func() string {
			return program("", "", "", f("array[%d] vector[0] e; array[%[1]d, %d, 0] real z;", g.n(elements),
				g.n(items)))
		},
		func() string { return program("", "", "", joined(g.n(items), f("real %s# = x;", g.name()), "")) },
		func() string { return program(f(`print("%s");`, words()), "", g.pick("", "print(x);"), "") },
		func() string { return program("", "", "", f(`print(rep_vector(x, %d));`, g.n(elements))) },
		func() string {
			return program("", "", "", f(`real g; reject("%s", rep_vector(x, %d));`, words(), g.n(elements)))
		},
		func() string { return program("", "", f(`%s("%s");`, g.pick("reject", "fatal_error"), words()), "") },
		func() string {
			return program(f("vector[%d] s = sort_desc(sin(linspaced_vector(%[1]d, 0, 1e6)));", g.n(elements)), "",
				"", "")
		},
		func() string {
			return program("", "", f("for (i in 1:%d) target += -sin(x * i) / 1e9;", g.n(elements)), "")
		},
		func() string {
			return program("", "", f("target += 0 * sum(inverse(add_diag(rep_matrix(x, %d, %[1]d), 9)));", side()), "")
		},
		func() string { return program("", "", g.nested("if (x < 9) {", "target += 1;", "}"), "") },
		func() string { return program("", "", g.name()+" ~ normal(0, 1);", "") },
	))
}

// chainSampler returns a sampler of Markov chains, with what it can keep.
func (g *generator) chainSampler() string {
	ladder := func(name, keep string) func() string {
		return func() string {
			return f(`"sampler": {"name": %q, "temperatures": %d}, "keep": {%s}`, name, g.n(rungs),
				g.maybe(2, func() string { return keep }))
		}
	}
	return oneOf(g,
		func() string {
			return f(`"sampler": {"name": %q}`, g.pick("mh", "hmc", "slice", "componentwise", "blocks"))
		},
		func() string { return `"sampler": {"name": "mh"}, "keep": {"variables": ["x"]}` },
		func() string {
			return f(`"sampler": {"name": "nuts", "metric": %q}`, g.pick("auto", "dense", "low_rank"))
		},
		func() string {
			return `"sampler": ` + g.nested(f(`{"name":"tempering","temperatures":%d,"sampler":`, g.n(rungs)),
				`{"name":"mh"}`, "}")
		},
		ladder("mc3", `"hot_chains": true, "proposals": true, "swaps": true`),
		ladder("mchmc", `"hot_chains": true, "momenta": true`))
}

func (g *generator) fit() string {
	counts := func() string { return f(`"chains": %d, "draws": %d`, g.n(chains), g.n(draws)) }
	markov := func() string { return g.chainSampler() + `, "warmup": 5, ` + counts() }
	return f(`{"model": %s, %s%s}`, g.model(), oneOf(g, markov, markov, markov, counts,
		func() string { return f(`"draws": 8, "until": {"ess": 1e9, "max_draws": %d}`, g.n(draws)) },
		func() string { return f(`"warmup": %d, "keep": {"warmup": true}`, g.n(draws)) },
		func() string {
			return f(`"draws": %d, "start": [%s]`, g.n(draws), list(g.n(items), g.pick(`{}`, `{"x":0}`)))
		},
		func() string {
			return f(`"sampler": {"name": "de", "groups": %d, "particles": %d}, "warmup": 5, "draws": %d`,
				g.n(rungs), 2+g.n(chains), g.n(draws))
		},
		func() string { return f(`"sampler": {"name": "optimize"}, "chains": %d`, g.n(chains)) },
		func() string {
			return f(`"sampler": {"name": "optimize", "method": "evolution", "particles": %d}`, 2+g.n(chains))
		},
		func() string { return f(`"sampler": {"name": "rejection"}, %s`, counts()) },
	), g.maybe(3, g.extraField))
}

func (g *generator) extraField() string {
	return ", " + oneOf(g,
		func() string { return f(`"data": {%s}`, list(g.n(items), f(`"%s#":1`, g.name()))) },
		func() string { return f(`"data": {"y": %s}`, g.nested("[", "1", "]")) },
		func() string { return f(`"derived": {%s}`, g.derived()) },
		func() string { return f(`%q: %q`, g.pick("label", "ttl", "seed", g.name()), g.name()) },
		func() string { return f(`"levels": {%q: [%s]}`, g.name(), list(g.n(items), `"#"`)) })
}

func (g *generator) derived() string {
	return oneOf(g,
		func() string { return list(g.n(items), f(`"d%s#":"x"`, g.name())) },
		func() string { return f(`"d%s": "rep_vector(x, %d)"`, g.name(), g.n(elements)) },
		func() string { return f(`"d": %q`, g.nested("exp(", "x", ")")) })
}

func (g *generator) sweep() string {
	value := func() string { return g.pick("1", f("%q", g.name())) }
	varied := oneOf(g,
		func() string { return f(`"replicates": %d`, g.n(cells)) },
		func() string { return f(`"replicates": %d`, g.n(cells)) },
		func() string {
			return f(`"replicates": %d, "grid": {%s}`, g.n(cells), list(g.n(pointers), f(`"/data/%s#":[%s]`,
				g.name(), value())))
		},
		func() string {
			return f(`"replicates": %d, "list": [{%s}]`, g.n(cells), list(g.n(pointers), f(`"/data/p#":%s`, value())))
		},
		func() string { return f(`"replicates": %d, "list": [{}, {"/%s": 1}]`, g.n(cells), g.name()) },
		func() string { return f(`"grid": {"/seed": [%s]}`, list(g.n(items), "#")) },
		func() string {
			return f(`"replicates": %d, "grid": {"/data%s": [1]}`, g.n(cells), strings.Repeat("/a", g.n(nesting)))
		})
	return f(`%s, "sweep": {%s}}`, strings.TrimSuffix(oneOf(g, g.fit, g.finishedFit, g.finishedFit, g.perStep),
		"}"), varied)
}

func (g *generator) perStep() string {
	return f(`{"model": %s, "sampler": %s, "warmup": 0, "chains": %d, "draws": %d, "per_step": {}}`,
		g.model(), `{"name": "mh", "proposal_sd": 1}`, g.n(chains), g.n(draws))
}

func (g *generator) experiment() string {
	rule := oneOf(g,
		func() string { return f(`"fixed", "n_sample": %d, "stimuli": [%s]`, g.n(draws), list(g.n(items), "#")) },
		func() string {
			return f(`"relative", "delta": %d, "max_iterations": %[1]d, "discrim": 1, "stimuli": ["b", %s]`,
				g.n(draws), list(g.n(items), f(`"a%s"`, g.name())))
		})
	return f(`{"abs": {"lambda": 10, "proposal_sd": 1, "participants": %d, "temperatures": %d, "stopping_rule": %s}}`,
		g.n(chains), g.n(rungs), rule)
}

// finishedFit is quick enough to end by itself, unless it is large.
func (g *generator) finishedFit() string {
	program := f("parameters { real x; } model { x ~ normal(0, 1); } generated quantities { "+
		"real %s = x; vector[%d] log_lik = rep_vector(-x * x, %[2]d); }", g.name(), g.n(elements))
	return f(`{"model": {"stan": %q}, "sampler": {"name": "mh"}, "warmup": 20, "chains": %d, "draws": %d}`,
		program, g.n(chains), g.n(draws))
}

func (g *generator) aboutJob() call {
	const job = "/v1/jobs/" + theJob
	// A URL may have 64 KiB.
	short := func(item string) string { return list(min(g.n(items), 50_000/(len(item)+6)), item) }
	return oneOf(g,
		func() call { return get("%s/summary?quantiles=%s&hdi=0.5", job, short("0.#")) },
		func() call { return get("%s/%s?variables=%s", job, g.pick("summary", "draws"), short("log_lik")) },
		func() call { return get("%s/draws?format=stan-csv&chains=%s", job, short(g.pick("1", "#"))) },
		func() call { return get("%s/%s", job, g.pick("diagnostics", "loo", "trials")) },
		func() call {
			kind := g.pick("trace", "density", "rank", "autocorrelation", "pairs", "intervals", "proposals", "per_step")
			return get("%s/plots/%s.%s", job, kind, g.pick("svg", "json", "json", "png"))
		},
		func() call { return get("%s?include=plots", job) },
		func() call {
			return post(job+"/derived"+g.pick("", "?include=draws"), `{"derived": {%s}}`, g.derived())
		},
		func() call { return post(job+"/continue?wait=10m", `{"draws": %d}`, g.n(elements)) },
		func() call { return post(job+"/cancel", "") },
		func() call { return post("/v1/comparisons", `{"jobs": [%q, %q]}`, theJob, g.name()) },
		func() call {
			return post("/v1/analyses/sequence", `{"job": %q, "variables": [%s]}`, theJob, short(`"x"`))
		})
}

func (g *generator) inspection() call {
	return oneOf(g,
		func() call { return post("/v1/models/check", `{"model": %s%s}`, g.model(), g.maybe(3, g.extraField)) },
		func() call { return g.upload("/v1/models/check") },
		func() call {
			points := g.pick(`"points": [`+list(g.n(items), `{"x":1}`), `"unconstrained": [`+list(g.n(items), `[1]`))
			return post("/v1/models/evaluate", `{"model": %s, %s]}`, g.model(), points)
		},
		func() call {
			axis := f(`{"from": 0, "to": 1, "points": %d}`, min(g.n(draws), 1<<22))
			return post("/v1/models/grid?format="+g.pick("json", "json", "svg", "png"), `{"model": %s, "axes": [%s]}`,
				g.model(), g.pick(axis, axis, axis+", "+axis))
		})
}

// table returns CSV with some named columns, and one or many more.
func (g *generator) table(header, row string) string {
	return oneOf(g,
		func() string { return f("%s,%s\n%s\n", header, g.name(), joined(g.n(items), row+",0.#", "\n")) },
		func() string {
			return f("%s,%s\n%s\n", header, list(g.n(pointers), "c#"), joined(g.n(items),
				row+","+list(g.n(pointers), "1"), "\n"))
		},
		func() string {
			return f("%s,note\n%s,%s\n%s\n", header, joined(1, row, ""), g.name(), joined(g.n(items), row+",n#", "\n"))
		})
}

func (g *generator) upload(path string) call {
	const program = `data { int N; int J; array[N] int<lower=1, upper=J> g; vector[N] y; } parameters { vector[J] x; }
		model { x ~ normal(0, 1); y ~ normal(x[g], 1); }`
	const part = "--part\r\nContent-Disposition: form-data; name=%q\r\n\r\n%s\r\n"
	c := post(path, part+part+"--part--\r\n", "model", program, "data", g.table("g,y", g.name()+g.pick("", "#")+",1"))
	c.contentType = "multipart/form-data; boundary=part"
	return c
}

func (g *generator) analysis() call {
	numbers := func() string { return "[" + list(g.n(items), "0.#") + "]" }
	drawsRoute := g.pick("/v1/diagnostics", "/v1/diagnostics?format=csv", "/v1/loo")
	return oneOf(g,
		func() call {
			return post(drawsRoute, `{"draws": {%s}}`, list(g.n(pointers), f(`"log_lik[#]%s":[%s]`, g.pick("",
				g.name()), numbers())))
		},
		func() call {
			return post(drawsRoute, `{"draws": {%q: [%s]}}`, g.name(), list(g.n(items), g.nested("[", "1,2", "]")))
		},
		func() call { return post(drawsRoute, "%s", g.table(".chain,log_lik.1", g.pick("1", "#")+",0.#")) },
		func() call { return post("/v1/loo", `{"log_lik": [%s]}`, list(g.n(pointers), numbers())) },
		func() call {
			return post("/v1/analyses/sequence?format="+g.pick("json", "svg"), `{"values": [%s], "max_lag": %d}`,
				list(g.n(items), "["+list(g.n(pointers), "1")+",#]"), g.n(rungs))
		},
		func() call {
			return post("/v1/analyses/z-identities", "%s", g.table("id,a,b,a_and_b,a_or_b",
				g.name()+",0.5,0.5,0.2,0.7"))
		},
		func() call {
			return post("/v1/analyses/bayesian-sampler", `{"a_and_b": [%s], "b_and_not_a": 0.25, "a_and_not_b": 0.25, `+
				`"not_a_and_not_b": 0.25, "beta": 1, "N": %d, "simulations": %d}`, list(g.n(items), "0.25"),
				g.n(elements), g.n(draws))
		},
		func() call {
			return post("/v1/analyses/mean-variance", "%s", g.table("id,first,second", g.name()+g.pick("#",
				"a,0.1,0.2,1\nb,0.#,0.3,1\nb")+",0.#,0.5"))
		})
}

func (g *generator) catalogue() call {
	route := g.pick("/v1/jobs", "/v1/samplers", "/v1/distributions", "/v1/functions", "/healthz", "/readyz", "/metrics",
		"/openapi.yaml", "/openapi.json")
	query := g.pick(f("?cursor=%.60000s", g.name()), f("?limit=%d", g.n(items)))
	return get("%s%s", route, g.maybe(2, func() string { return query }))
}

// bombs are bodies whose middle is repeated, so that they compress a thousandfold.
var bombs = []struct{ path, before, unit, after string }{
	{"/v1/jobs", `{"model": ` + normal + `, "sweep": {"grid": {"/seed": [`, "1,", `1]}}}`},
	{"/v1/jobs", `{"model": ` + normal + `, "sweep": {"list": [`, "{},", `{}]}}`},
	{"/v1/jobs", `{"model": ` + normal + `, "sweep": {"grid": {"/data/y/0": [2]}}, "data": {"y": [`, "1,", `1]}}`},
	{"/v1/jobs", `{"model": ` + normal + `, "sweep": {"list": [{"/start": [`, "{},", `{}]}]}}`},
	{"/v1/jobs", `{"model": ` + normal + `, "sweep": {"grid": {"/`, "a", `": [1]}}}`},
	{"/v1/jobs", `{"model": ` + normal + `, "start": [`, "{},", `{}]}`},
	{"/v1/jobs", `{"model": ` + normal + `, "start": {"x": [`, "1,", `1]}}`},
	{"/v1/jobs", `{"model": ` + normal + `, "keep": {"variables": [`, `"x",`, `"x"]}}`},
	{"/v1/jobs", `{"model": ` + normal + `, "sampler": {"name": "blocks", "blocks": [`, "{},", `{}]}}`},
	{"/v1/jobs", `{"model": ` + normal + `, "sampler": {"name": "mh", "proposal_sd": [`, "1,", `1]}}`},
	{"/v1/jobs", `{"model": ` + normal + `, "data": {"`, "<", `": 1}}`},
	{"/v1/jobs", `{"model": ` + normal + `, "data": {"g": [`, `"a",`, `"b"]}}`},
	{"/v1/jobs", `{"model": ` + normal + `, "`, "a", `": 1}`},
	{"/v1/jobs", `{"model": {"distribution": "categorical", "params": {"theta": [`, "0,", `1]}}}`},
	{"/v1/jobs", `{"model": {"parameters": [{"name": "x"}], "likelihood": "y ~ normal(x, 1)"}, "data": {"y": [`,
		"1,", `1]}}`},
	{"/v1/jobs", `{"abs": {"lambda": 1, "proposal_sd": 1, "stopping_rule": "fixed", "n_sample": 1, "stimuli": [`,
		"1,", `1]}}`},
	{"/v1/jobs", `{"abs": {"lambda": 1, "proposal_sd": 1, "stopping_rule": "fixed", "n_sample": 1, "models": [`,
		"{},", `{}]}}`},
	{"/v1/models/evaluate", `{"model": ` + normal + `, "points": [`, `{"x":1},`, `{"x":1}]}`},
	{"/v1/models/evaluate", `{"model": ` + normal + `, "unconstrained": [`, `[],`, `[]]}`},
	{"/v1/diagnostics", `{"draws": {"x": [`, `[1],`, `[1]]}}`},
	{"/v1/diagnostics", "x\n", "1\n", "2\n"},
	{"/v1/diagnostics", "x", ",", "\n1\n"},
	{"/v1/loo", `{"log_lik": [[`, `1,`, `1]]}`},
	{"/v1/loo", `{"log_lik": [`, `[1],`, `[1]]}`},
	{"/v1/analyses/sequence", `{"values": [`, `[1],`, `[2]]}`},
	{"/v1/analyses/sequence", `{"values": [`, `1,`, `2]}`},
	{"/v1/analyses/z-identities", `{"a": [`, `1,`, `1]}`},
	{"/v1/analyses/mean-variance", `{"id": [1], "estimates": [`, `[],`, `[]]}`},
}

func (g *generator) bomb() call {
	g.n(items) // a request needs a size to stretch, though this one has its own
	b := bombs[g.IntN(len(bombs))]
	// A server takes a body of up to a tenth of its memory.
	times := int(float64(g.capMiB<<20)/8*math.Pow(100, -g.Float64()*g.Float64())) / len(b.unit)
	c := post(b.path, "%s", gzipRepeating(b.before, b.unit, times, b.after))
	c.gzipped, c.shown = true, f("%s<%d times %q>%s", b.before, times, b.unit, b.after)
	return c
}
