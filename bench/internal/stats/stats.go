// Package stats has what the benchmarks share in reducing measurements.
package stats

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/chainmill/chainmill/pkg/engine/model"
)

// Defined returns the values that are not NaN, which stands for a measurement not taken.
func Defined(values []float64) []float64 { return slices.DeleteFunc(slices.Clone(values), math.IsNaN) }

// Median is that of the defined values, or NaN. Of two middle values it takes the mean.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(Defined(values)))
	if len(sorted) == 0 {
		return math.NaN()
	}
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// GeometricMean is that of the defined values, or NaN.
func GeometricMean(values []float64) float64 { return stat.GeometricMean(Defined(values), nil) }

// HasRole returns a test of whether a column, such as "m[2,1]", is part of a variable with the role.
func HasRole(variables []model.Variable, role model.Role) func(column string) bool {
	roles := map[string]model.Role{}
	for _, variable := range variables {
		roles[variable.Name] = variable.Role
	}
	return func(column string) bool {
		name, _, _ := strings.Cut(column, "[")
		return roles[name] == role
	}
}
