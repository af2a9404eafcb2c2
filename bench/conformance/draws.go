package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/chainmill/chainmill/bench/internal/client"
	"github.com/chainmill/chainmill/bench/internal/cmdstan"
	"github.com/chainmill/chainmill/bench/internal/stats"
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
)

// mostErrors is the largest difference that passes, in combined standard errors.
const mostErrors = 4.5

type draws = map[string][][]float64

func (c *command) checkDraws(s subject, columns int) (findings []string, err error) {
	others := map[string]func() (draws, error){}
	if c.Sample && s.Reference != nil {
		others["reference draws"] = s.Reference
	}
	if c.Generated && slices.ContainsFunc(s.checked.Variables, func(v model.Variable) bool { return v.Role == model.RoleGenerated }) {
		others["generated quantities"] = func() (draws, error) { return c.generate(s) }
	}
	if len(others) == 0 {
		return nil, nil
	}
	request, err := json.Marshal(s.request(client.Object{"seed": c.Seed, "timeout": c.Limit.String()}))
	if err != nil {
		return nil, err
	}
	job, err := c.service.Run(request)
	if err != nil {
		return nil, err
	}
	ours, err := c.service.Draws(job)
	if err = errors.Join(err, c.service.Delete(job)); err != nil {
		return nil, err
	}
	if len(ours) != columns {
		return nil, fmt.Errorf("the draws have %d columns, not %d", len(ours), columns)
	}
	for _, warning := range job.Warnings {
		findings = append(findings, warning.Code)
	}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		theirs, err := others[name]()
		if err != nil {
			return findings, err
		}
		worst, where := compare(ours, theirs)
		findings = append(findings, fmt.Sprintf("%s within %.1f errors (%s)", name, worst, where))
		if worst > mostErrors {
			return findings, fmt.Errorf("over %.1f standard errors", mostErrors)
		}
	}
	return findings, nil
}

// generate returns the generated quantities of four chains of CmdStan.
func (c *command) generate(s subject) (draws, error) {
	compiled, err := c.Compile(s.Program)
	if err != nil {
		return nil, err
	}
	generated, isGenerated := draws{}, stats.HasRole(s.checked.Variables, model.RoleGenerated)
	for id := 1; id <= 4; id++ {
		chain, err := compiled.Sample(s.data, cmdstan.Settings{Seed: c.Seed, Chain: id, Limit: c.Limit})
		if err != nil {
			return nil, err
		} else if !chain.Finished {
			return nil, fmt.Errorf("CmdStan did not finish within %s", c.Limit)
		}
		for column, values := range chain.Columns {
			if isGenerated(column) {
				generated[column] = append(generated[column], values)
			}
		}
	}
	return generated, nil
}

// compare returns the largest difference of a mean or an sd over their variables, and where it is.
func compare(ours, theirs draws) (worst float64, where string) {
	for _, variable := range slices.Sorted(maps.Keys(theirs)) {
		if ours[variable] == nil {
			return math.Inf(1), "no column " + variable
		}
		ourMean, ourSD := moments(ours[variable])
		theirMean, theirSD := moments(theirs[variable])
		if z := ourMean.distance(theirMean); z > worst {
			worst, where = z, "mean of "+variable
		}
		if z := ourSD.distance(theirSD); z > worst {
			worst, where = z, "sd of "+variable
		}
	}
	return worst, where
}

// estimate is a statistic with its Monte Carlo standard error.
type estimate struct{ value, error float64 }

// moments takes the sd's error from that of the mean squared deviation, by the delta method.
func moments(chains [][]float64) (mean, sd estimate) {
	summary := diagnostics.Summarize(chains)
	squares := make([][]float64, len(chains))
	for c, chain := range chains {
		for _, x := range chain {
			deviation := x - float64(summary.Mean)
			squares[c] = append(squares[c], deviation*deviation)
		}
	}
	return estimate{float64(summary.Mean), float64(summary.MCSEMean)},
		estimate{float64(summary.SD), float64(diagnostics.Summarize(squares).MCSEMean / (2 * summary.SD))}
}

// distance is in combined standard errors.
func (e estimate) distance(other estimate) float64 {
	// A constant has no Monte Carlo error, but has been rounded to the digits of a CSV file.
	const rounding = 1e-7
	if e.value == other.value || math.IsNaN(e.value) && math.IsNaN(other.value) {
		return 0
	}
	combined := rounding * max(1, math.Abs(other.value))
	if errors := stats.Defined([]float64{e.error, other.error}); len(errors) > 0 {
		combined = rounding * math.Abs(other.value)
		for _, err := range errors {
			combined = math.Hypot(combined, err)
		}
	}
	if z := math.Abs(e.value-other.value) / combined; !math.IsNaN(z) {
		return z
	}
	return math.Inf(1)
}
