package main

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/chainmill/chainmill/bench/internal/client"
	"github.com/chainmill/chainmill/pkg/engine/inspect"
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

func (c *command) evaluate(s subject, points [][]float64) (got inspect.Evaluation, err error) {
	err = c.service.Post("/v1/models/evaluate", s.request(client.Object{"unconstrained": points}), &got)
	return got, err
}

// checkGradients compares gradients, and differences of log density, since CmdStan drops constants.
func (c *command) checkGradients(s subject, expected reference) (findings []string, err error) {
	allowed := tolerance
	if solvesODE.MatchString(s.Program) {
		allowed = odeTolerance
	}
	var points [][]float64
	for _, point := range expected.Points {
		points = append(points, point.Unconstrained)
	}
	got, err := c.evaluate(s, points)
	if err != nil {
		return nil, err
	}
	// The built-in max keeps a NaN, which then fails the comparison below.
	var gradientError, densityError float64
	for i, point := range expected.Points {
		if len(got.Gradient[i]) != len(point.Gradient) {
			return nil, fmt.Errorf("the gradient has %d entries, where CmdStan's has %d", len(got.Gradient[i]), len(point.Gradient))
		}
		largest := floats.Norm(point.Gradient, math.Inf(1))
		for j, theirs := range point.Gradient {
			ours := float64(got.Gradient[i][j])
			// Once one entry has failed, there is no need to judge the others.
			if math.Abs(ours-theirs) > allowed*largest && gradientError <= allowed {
				slope, err := c.slope(s, point.Unconstrained, j)
				if err != nil {
					return nil, err
				}
				if math.Abs(ours-slope) < math.Abs(theirs-slope)/decisive {
					findings = append(findings, fmt.Sprintf("CmdStan is less accurate at point %d, entry %d: it has %.8g, we have %.8g, differences give %.8g", i+1, j+1, theirs, ours, slope))
					continue
				}
			}
			gradientError = max(gradientError, math.Abs(ours-theirs)/largest)
		}
		difference := float64(got.LogDensity[i] - got.LogDensity[0])
		densityError = max(densityError, math.Abs(difference-(point.LogDensity-expected.Points[0].LogDensity))/largest)
	}
	findings = append(findings, fmt.Sprintf("gradient %.0e, density %.0e", gradientError, densityError))
	if !(max(gradientError, densityError) <= allowed) {
		return findings, fmt.Errorf("over the tolerance of %.0e", allowed)
	}
	return findings, nil
}

// decisive is how many times nearer to the differences our derivative must be to overrule CmdStan's.
// The differences are of our log density, which must itself agree with CmdStan's.
const decisive = 1000

// slope is the derivative of the log density along one coordinate, by the five-point stencil.
func (c *command) slope(s subject, at []float64, coordinate int) (float64, error) {
	const h = 1e-3
	var points [][]float64
	for _, steps := range []float64{-2, -1, 1, 2} {
		point := slices.Clone(at)
		point[coordinate] += steps * h
		points = append(points, point)
	}
	got, err := c.evaluate(s, points)
	if err != nil {
		return 0, err
	}
	f := got.LogDensity
	return float64(f[0]-8*f[1]+8*f[2]-f[3]) / (12 * h), nil
}
