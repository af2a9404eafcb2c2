// Package run is what methods and studies share: the request, a crew of workers with its progress,
// tasks that other replicas can take, starts, tables of draws, summaries and the result.
package run

import (
	"math"
	"reflect"

	"github.com/chainmill/chainmill/pkg/fault"
)

// Plan is a request that has been checked and compiled: the fit of a method, or a study. It is immutable.
type Plan interface {
	// Request returns the request with every default resolved, and without its data.
	Request() Request
	// Sampler is the name of the sampler, or empty.
	Sampler() string
	Cost() Cost
	// Tasks lists what Run may ask of another plan of the same request.
	Tasks() []Lendable
	// Run computes. When the crew's context ends, it returns what it has along with the error.
	Run(c *Crew) (*Output, error)
}

// Warner is a Plan that can warn before it runs.
type Warner interface{ Warnings() []fault.Warning }

// Cost is what a plan will take, known before it runs.
type Cost struct {
	// Work is the total that progress starts with.
	Work int64
	// Draws counts them over all chains, whether they are kept or not.
	Draws float64
	// Memory is the bytes at the peak. Output is those that outlast the run, and Result those of its Result alone.
	Memory, Output, Result float64
}

// BytesPerFigure is the memory of a number of a result, with its JSON and a copy of that.
const BytesPerFigure = 56

// Footprint is what [Cost].Result estimates, measured on a value that exists: its memory with its JSON.
func Footprint(value any) int { return footprint(reflect.ValueOf(value)) }

func footprint(v reflect.Value) (bytes int) {
	switch v.Kind() {
	case reflect.Invalid:
	case reflect.String:
		return 2 * v.Len()
	case reflect.Pointer, reflect.Interface:
		return footprint(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			bytes += footprint(v.Field(i))
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			bytes += footprint(key) + footprint(value)
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Float64 {
			return BytesPerFigure * v.Len()
		}
		for i := range v.Len() {
			bytes += footprint(v.Index(i))
		}
	default:
		return BytesPerFigure
	}
	return bytes
}

// Finite reports whether x is neither infinite nor NaN.
func Finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Indicator is 1 for true and 0 for false.
func Indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
