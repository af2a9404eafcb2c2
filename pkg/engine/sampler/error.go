package sampler

import (
	"path"
	"strings"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/fault"
)

// Errorf refuses the setting at a JSON pointer within the sampler's object, such as "/alpha". The
// empty pointer is the sampler itself. The error is a *fault.Error.
func Errorf(pointer, format string, args ...any) error {
	return fault.At(pointer, format, args...)
}

// Within moves a refusal below pointer. Any other error is returned as it is.
func Within(pointer string, err error) error {
	refusal, ok := fault.InRequest(err)
	if !ok || inRequest(refusal.Pointer) {
		return err
	}
	moved := *refusal
	moved.Pointer = pointer + moved.Pointer
	return &moved
}

// inRequest reports whether a pointer is to the model or its data, and so not to a setting.
func inRequest(pointer string) bool {
	return strings.HasPrefix(pointer+"/", "/model/") || strings.HasPrefix(pointer+"/", "/data/")
}

// RequireReal refuses a target with an integer coordinate, on behalf of a gradient sampler.
func RequireReal(target model.Target) error {
	for _, c := range target.Coordinates() {
		if c.Integer {
			return Errorf("/name", "this sampler follows gradients, and %s is an integer, which has none; "+
				"use blocks, which walks the integers beside it, or mh, componentwise or slice", c.Name)
		}
	}
	return nil
}

// RequirePositive refuses a setting unless its values are positive and finite.
func RequirePositive(pointer string, values ...float64) error {
	for _, v := range values {
		if v <= 0 || !finite(v) {
			return Errorf(pointer, "%s must be positive and finite, not %v", path.Base(pointer), v)
		}
	}
	return nil
}
