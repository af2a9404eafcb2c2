package graph

import (
	"fmt"
	"math"
)

// Domain is a closed interval that an argument must lie in. NaN lies in none.
type Domain struct {
	Low, High float64
	Text      string // completes "must be ..."; if empty, the interval is shown
}

// The common domains.
var (
	NotNaN            = Domain{math.Inf(-1), math.Inf(1), "a number"}
	Finite            = Domain{-math.MaxFloat64, math.MaxFloat64, "finite"}
	Positive          = Domain{math.SmallestNonzeroFloat64, math.Inf(1), "positive"}
	PositiveFinite    = Domain{math.SmallestNonzeroFloat64, math.MaxFloat64, "positive and finite"}
	NonNegative       = Domain{0, math.Inf(1), "zero or more"}
	NonNegativeFinite = Domain{0, math.MaxFloat64, "finite and zero or more"}
	Probability       = Domain{0, 1, "between 0 and 1"}
)

// Contains reports whether x lies in d.
func (d Domain) Contains(x float64) bool { return d.Low <= x && x <= d.High }

// DomainError says that a point has zero density because some value is not
// allowed. Builder methods, and code written on them, panic with one; the
// interpreter recovers it and adds the line.
type DomainError struct {
	Message string
	// Numerical is set if the cause is an overflow, a NaN or a solver's failure, and not the model's design.
	Numerical bool
}

func (e *DomainError) Error() string { return e.Message }

// Failf panics with a *DomainError.
func Failf(format string, args ...any) {
	panic(&DomainError{Message: fmt.Sprintf(format, args...)})
}

// FailAt is Failf for a fault that lies in the value v, which is numerical if v is NaN or has overflowed.
func FailAt(v float64, format string, args ...any) {
	panic(&DomainError{fmt.Sprintf(format, args...), !(v <= math.MaxFloat64)})
}

// Require checks that x, the named argument of a function, lies in d. If x's
// value is at hand and does not, it panics with a *DomainError. On a trace the
// check becomes part of the program.
func (b *Builder) Require(x Real, d Domain, function, argument string) {
	v, ok := b.Value(x)
	switch {
	case !ok:
		b.trace.require(x, d.Low, d.High)
	case d.Contains(v):
	case d.Text == "":
		FailAt(math.Abs(v), "%s: %s is %v, but must be between %v and %v", function, argument, v, d.Low, d.High)
	default:
		FailAt(math.Abs(v), "%s: %s is %v, but must be %s", function, argument, v, d.Text)
	}
}

// Holds is for checks that word their own failure:
//
//	if !b.Holds(b.Less(low, high)) { graph.Failf(...) }
//
// It reports whether condition, which is 0 or 1, is 1. On a trace, a symbolic
// condition becomes a check of the program and Holds reports true; so wherever
// it reports false, Value works on what the condition was computed from.
func (b *Builder) Holds(condition Real) bool {
	v, ok := b.Value(condition)
	if !ok {
		b.trace.require(condition, 1, 1)
		return true
	}
	return v != 0
}

// Guard sets the condition, 0 or 1, under which the following checks, Functions,
// draws and Operations of a trace take effect, and returns the one that it
// replaces. Guards do not nest by themselves: pass the product. The first is 1.
func (b *Builder) Guard(condition Real) Real {
	if b.trace == nil {
		return Int(1)
	}
	previous := b.trace.guard
	b.trace.guard = condition
	return previous
}

// Reject makes a traced program fail wherever the present guard holds.
func (b *Builder) Reject() { b.trace.require(Int(1), 0, 0) }
