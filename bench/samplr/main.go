// Command samplr measures iterations a second on one core, beside R's samplr if that is installed.
// An iteration is one transition, or one sweep of a whole ladder. There is no warm-up.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/chainmill/chainmill/bench/internal/corpus"
	"github.com/chainmill/chainmill/bench/internal/rscript"
	"github.com/chainmill/chainmill/bench/internal/stats"
	"github.com/chainmill/chainmill/pkg/engine"
)

// target is a distribution and a start, as fields of a request and as samplr's arguments.
type target struct{ name, fields, arguments string }

var (
	normal = target{"normal", fmt.Sprintf(`"model": {"distribution": "normal", "params": {"mean": 3, "sd": %v}}, "start": {"x": 0}`, math.Sqrt(5)),
		`0, "norm", c(3, sqrt(5))`}
	beta = target{"beta", `"model": {"distribution": "beta", "params": {"shape1": 4, "shape2": 4}}, "start": {"x": 0.5}`,
		`0.5, "beta", c(4, 4)`}
	custom = target{"custom density", `"model": {"parameters": [{"name": "x"}], "density": "exp(-x^2 / 2)"}, "start": {"x": 0}`,
		`0, custom_density = function(x) exp(-x^2 / 2)`}
	multivariate = target{"mvnorm, 10 dimensions",
		fmt.Sprintf(`"model": {"distribution": "mvnorm", "params": {"mean": %[1]s, "covariance": %[2]s}}, "start": {"x": %[1]s}`, text(make([]int, 10)), text(identity(10))),
		`rep(0, 10), "mvnorm", list(rep(0, 10), diag(10))`}
	mixture = target{"mixture", `"start": {"x": -2}, "model": {"mixture": [
		{"weight": 0.5, "distribution": "normal", "params": {"mean": -2, "sd": 0.25}},
		{"weight": 0.5, "distribution": "normal", "params": {"mean": 2, "sd": 0.25}}]}`,
		`-2, c("norm", "norm"), list(c(-2, 0.25), c(2, 0.25)), weights = c(0.5, 0.5)`}
)

func identity(n int) [][]int {
	return corpus.Repeat(n, func(i int) []int { return slices.Insert(make([]int, n-1), i, 1) })
}

func text(value any) []byte {
	encoded, _ := json.Marshal(value) // integers always encode
	return encoded
}

const leapfrog, leapfrogInR = `"step_size": 0.1, "steps": 10`, "epsilon = 0.1, L = 10"

var cases = []struct {
	target
	sampler, settings, settingsInR string
	// iterations take samplr a few tenths of a second.
	iterations int
}{
	{normal, "mh", `"proposal_variance": 10`, "sigma_prop = 10", 300_000},
	{beta, "mh", `"proposal_variance": 0.1`, "sigma_prop = 0.1", 300_000},
	{custom, "mh", `"proposal_variance": 4`, "sigma_prop = 4", 150_000},
	{multivariate, "mh", `"proposal_variance": 0.5`, "sigma_prop = 0.5 * diag(10)", 150_000},
	{mixture, "mh", `"proposal_variance": 0.5`, "sigma_prop = 0.5", 300_000},
	{mixture, "mc3", `"proposal_variance": 0.5`, "sigma_prop = 0.5", 30_000},
	{mixture, "hmc", leapfrog, leapfrogInR, 30_000},
	{mixture, "rec", leapfrog + `, "alpha": 0.4`, leapfrogInR + ", alpha = 0.4", 30_000},
	{mixture, "mchmc", leapfrog, leapfrogInR, 4_000},
	{mixture, "mcrec", leapfrog + `, "alpha": 0.4`, leapfrogInR + ", alpha = 0.4", 4_000},
}

type command struct {
	Only    *regexp.Regexp `default:"." help:"Measure the cases whose names match."`
	Repeats int            `default:"3" help:"Runs on each side, of which the median counts."`
	Samplr  bool           `default:"true" negatable:"" help:"Measure samplr too."`
}

func main() {
	ctx := kong.Parse(&command{})
	ctx.FatalIfErrorf(ctx.Run())
}

func (c *command) Run() error {
	fmt.Println(stats.Machine())
	if c.Samplr && !rscript.Has("samplr") {
		c.Samplr = false
		fmt.Println("R with the package samplr is not installed, so only Chainmill is measured")
	}
	const format = "%-28s %12s %12s %7s\n"
	fmt.Printf(format, "iterations a second", "ours", "samplr", "ratio")
	var ratios []float64
	for _, k := range cases {
		name := k.sampler + " on " + k.name
		if !c.Only.MatchString(name) {
			continue
		}
		// Ours takes more iterations, to run long enough to be timed.
		ours, err := c.rate(fmt.Sprintf(`{%s, "sampler": {"name": %q, %s}, "chains": 1, "warmup": 0, "seed": 1, "draws": %d}`, k.fields, k.sampler, k.settings, 5*k.iterations))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		theirs := math.NaN()
		if c.Samplr {
			seconds, err := rscript.Seconds("library(samplr); set.seed(1)",
				fmt.Sprintf("sampler_%s(%s, %s, iterations = %d)", k.sampler, k.arguments, k.settingsInR, k.iterations), c.Repeats)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			theirs = float64(k.iterations) / seconds
			ratios = append(ratios, ours/theirs)
		}
		fmt.Printf(format, name, stats.Format(ours), stats.Format(theirs), stats.Format(ours/theirs))
	}
	if len(ratios) > 0 {
		fmt.Printf("geometric mean %sx, least %sx\n", stats.Format(stats.GeometricMean(ratios)), stats.Format(slices.Min(ratios)))
	}
	return nil
}

// rate returns a request's draws over its sampling time.
func (c *command) rate(body string) (float64, error) {
	var request engine.Request
	if err := json.Unmarshal([]byte(body), &request); err != nil {
		return 0, err
	}
	return stats.MedianOf(c.Repeats, func() (float64, error) {
		output, err := engine.Run(context.Background(), request)
		if err != nil {
			return 0, err
		}
		return float64(request.Draws) / output.Result.Timing.SamplingSeconds, nil
	})
}
