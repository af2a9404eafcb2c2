package main

import (
	"fmt"
	"math"
	"regexp"

	"gonum.org/v1/gonum/floats"

	"github.com/chainmill/chainmill/bench/internal/client"
	"github.com/chainmill/chainmill/pkg/engine"
)

// reference is what CmdStan computed for a posterior.
type reference struct {
	Columns int `json:"output_columns"`
	Points  []struct {
		Unconstrained []float64 `json:"unconstrained"`
		LogDensity    float64   `json:"log_density"`
		Gradient      []float64 `json:"gradient"`
	} `json:"points"`
}

// Tolerances are relative to the gradient's largest entry. An ODE solver is only as exact as it is told to be.
const tolerance, odeTolerance = 1e-8, 1e-4

var solvesODE = regexp.MustCompile(`\b(integrate_ode|ode_)\w*\s*\(`)

// checkGradients compares gradients, and differences of log density, since CmdStan drops constants.
func (c *command) checkGradients(s subject, expected reference) ([]string, error) {
	var points [][]float64
	for _, point := range expected.Points {
		points = append(points, point.Unconstrained)
	}
	var got engine.Evaluation
	if err := c.service.Post("/v1/models/evaluate", s.request(client.Object{"unconstrained": points}), &got); err != nil {
		return nil, err
	}
	// The built-in max keeps a NaN, which then fails the comparison below.
	var gradientError, densityError float64
	for i, point := range expected.Points {
		if len(got.Gradient[i]) != len(point.Gradient) {
			return nil, fmt.Errorf("the gradient has %d entries, where CmdStan's has %d", len(got.Gradient[i]), len(point.Gradient))
		}
		largest := floats.Norm(point.Gradient, math.Inf(1))
		for j, want := range point.Gradient {
			gradientError = max(gradientError, math.Abs(float64(got.Gradient[i][j])-want)/largest)
		}
		difference := float64(got.LogDensity[i] - got.LogDensity[0])
		densityError = max(densityError, math.Abs(difference-(point.LogDensity-expected.Points[0].LogDensity))/largest)
	}
	findings := []string{fmt.Sprintf("gradient %.0e, density %.0e", gradientError, densityError)}
	allowed := tolerance
	if solvesODE.MatchString(s.Program) {
		allowed = odeTolerance
	}
	if !(max(gradientError, densityError) <= allowed) {
		return findings, fmt.Errorf("over the tolerance of %.0e", allowed)
	}
	return findings, nil
}
