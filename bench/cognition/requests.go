package main

import (
	"gonum.org/v1/gonum/floats"

	"github.com/chainmill/chainmill/bench/internal/client"
	"github.com/chainmill/chainmill/bench/internal/corpus"
)

type object = client.Object

const jobsPath = "/v1/jobs"

// comparison is one experiment, as a request and as R code for n trials.
type comparison struct {
	name      string
	request   func(trials int) object
	inR       string
	trialsInR int
}

const (
	newInR     = `Zhu23ABS$new(width = 1, n_chains = 5, nd_time = 0.3, s_nd_time = 0.2, lambda = 10, `
	normalInR  = newInR + `distr_name = "norm", distr_params = 1)`
	choicesInR = `$simulate("relative", delta = 4, dec_bdry = 0, discrim = 1, trial_stim = factor(s))`
	sidesInR   = `s <- sample(c(-0.5, 0.5), n, TRUE); `
)

var comparisons = []comparison{
	{"abs, relative rule", choices, "{" + sidesInR + normalInR + choicesInR + "}", 4000},
	{"abs, fixed rule of 10", estimates, normalInR + `$simulate("fixed", n_sample = 10, trial_stim = rnorm(n))`, 4000},
	{"abs, a t distribution for each trial", func(trials int) object {
		request := choices(trials)
		request["model"] = object{"parameters": []object{{"name": "x", "prior": "student_t(4, stimulus, 1)"}}}
		return request
	}, "{" + sidesInR + newInR + `custom_distr = lapply(s, function(m) function(x) dt(x - m, 4)), custom_start = 0)` + choicesInR + "}", 1500},
}

func experiment(settings object) object {
	settings["proposal_variance"], settings["temperatures"] = 1, 5
	settings["nd_time"], settings["s_nd_time"], settings["lambda"] = 0.3, 0.2, 10
	return object{"abs": settings}
}

func choices(trials int) object {
	r := corpus.NewRandom()
	stimuli := corpus.Repeat(trials, func(int) string { return []string{"left", "right"}[r.Coin(0)] })
	return experiment(object{"stopping_rule": "relative", "stimuli": stimuli, "delta": 4, "discrim": 1})
}

func estimates(trials int) object {
	return experiment(object{"stopping_rule": "fixed", "stimuli": corpus.NewRandom().Normals(trials, 1), "n_sample": 10})
}

func ownModels(trials int) object {
	request := estimates(trials)
	request["abs"].(object)["models"] = corpus.Repeat(trials, func(i int) object {
		return object{"distribution": "gamma", "params": object{"shape": 2 + float64(i)/float64(trials), "rate": 1}}
	})
	return request
}

func anchoring(chains int) object {
	return object{
		"model": object{"distribution": "normal", "params": object{"mean": 157, "sd": 30}}, "sampler": object{"name": "mh", "proposal_variance": 20},
		"chains": chains, "draws": 200, "keep": object{"start": true}, "per_step": object{}, "sweep": object{"grid": object{"/start/x": []int{60, 320}}},
	}
}

func starts(cells int) object {
	request := anchoring(20)
	request["draws"], request["sweep"] = 20, object{"grid": object{"/start/x": floats.Span(make([]float64, cells), 60, 320)}}
	return request
}

func probabilities(n int) []float64 {
	return corpus.Repeat(n, func(i int) float64 { return float64(i*37%101) / 100 })
}

func identities(rows int) object {
	request := object{}
	for _, name := range []string{"a", "b", "a_and_b", "a_or_b", "a_given_b", "b_given_a", "a_given_not_b", "b_given_not_a", "a_and_not_b", "b_and_not_a"} {
		request[name] = probabilities(rows)
	}
	return request
}

func judges(rows int) object {
	return object{"a_and_b": 0.4, "b_and_not_a": 0.3, "a_and_not_b": 0.1, "not_a_and_not_b": 0.2, "N": 12, "beta": probabilities(rows)}
}

func repeatedJudgements(participants int) object {
	const queries, repeats = 60, 3
	r, truths := corpus.NewRandom(), corpus.NewRandom().Normals(queries, 2)
	return object{
		"id": corpus.Repeat(participants*queries, func(i int) int { return i / queries }),
		"estimates": corpus.Repeat(participants*queries, func(i int) []float64 {
			samples := 3 + i/queries%10
			return corpus.Repeat(repeats, func(int) float64 {
				successes := corpus.Repeat(samples, func(int) float64 { return float64(r.Coin(truths[i%queries])) })
				return (floats.Sum(successes) + 1) / float64(samples+2)
			})
		}),
	}
}

func walk(values int) object {
	return object{"values": floats.CumSum(make([]float64, values), corpus.NewRandom().Normals(values, 1))}
}

func banana(side int) object {
	axis := object{"from": -4, "to": 4, "points": side}
	return object{
		"model": object{"parameters": []object{{"name": "x"}, {"name": "y"}}, "log_density": "-x^2 / 2 - 2 * (y - x^2 / 2)^2"},
		"axes":  []object{axis, axis},
	}
}

var routes = []struct {
	name, path, download string
	request              func(size int) object
	unit                 string
	sizes                []int
}{
	{"abs job", jobsPath, "", choices, "trials", []int{100, 1_000_000}},
	{"abs job, a model listed for each", jobsPath, "", ownModels, "trials", []int{100, 20_000}},
	{"trials as JSON", jobsPath, "/trials", choices, "trials", []int{100, 200_000}},
	{"trials as CSV", jobsPath, "/trials?format=csv", choices, "trials", []int{100, 200_000}},
	{"per_step, two anchors", jobsPath, "", anchoring, "chains each", []int{2000, 20_000}},
	{"sweep", jobsPath, "", starts, "cells", []int{10, 2000}},
	{"table as CSV", jobsPath, "/table?format=csv", starts, "cells", []int{10, 2000}},
	{"z-identities", "/v1/analyses/z-identities", "", identities, "rows", []int{1, 100_000}},
	{"bayesian-sampler", "/v1/analyses/bayesian-sampler", "", judges, "rows", []int{1, 100_000}},
	{"mean-variance", "/v1/analyses/mean-variance", "", repeatedJudgements, "participants", []int{20, 2000}},
	{"sequence", "/v1/analyses/sequence", "", walk, "values", []int{1000, 100_000, 1_000_000}},
	{"sequence as PNG", "/v1/analyses/sequence?format=png", "", walk, "values", []int{1000, 1_000_000}},
	{"grid as PNG", "/v1/models/grid?format=png", "", banana, "points a side", []int{50, 1000}},
	{"grid", "/v1/models/grid", "", banana, "points a side", []int{50, 1000}},
}
