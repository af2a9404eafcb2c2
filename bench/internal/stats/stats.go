// Package stats has what the benchmarks share in reducing measurements.
package stats

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/vec"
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

// MedianOf takes a measurement so many times.
func MedianOf(repeats int, measure func() (float64, error)) (_ float64, err error) {
	values := make([]float64, repeats)
	for i := range values {
		if values[i], err = measure(); err != nil {
			return 0, err
		}
	}
	return Median(values), nil
}

// Format gives three significant digits without an exponent, or a dash for NaN.
func Format(x float64) string {
	if math.IsNaN(x) {
		return "-"
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// Machine says what the figures are measured on.
func Machine() string {
	return fmt.Sprintf("%s, %s/%s, %d CPUs, %s kernels", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), vec.Kernels())
}
