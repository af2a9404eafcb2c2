// Package graph differentiates and compiles numerical code.
//
// Code is written once, as scalar operations on a [Builder]. On known numbers
// the Builder just computes. On a [Tape] it also records, for one reverse
// sweep. On a [Trace] the inputs are symbols, and what is recorded compiles to
// a [Program] for the vector machine.
package graph

import "math"

// Real is a known number, or a reference to one that depends on the inputs of
// a Tape or Trace. The zero value is the known number 0.
type Real struct{ bits uint64 }

// A reference is a NaN that no arithmetic produces, so data costs no more as
// Reals than as float64s. Its payload is a position on a tape, or a class and
// a row of a trace.
const (
	referenceTag = 0xFFFC << 48
	rowBits      = 28
	classBits    = 22
)

// Const returns the known number x.
func Const(x float64) Real {
	bits := math.Float64bits(x)
	if bits >= referenceTag {
		bits = 0x7FF8 << 48
	}
	return Real{bits}
}

// Int returns the known number n.
func Int(n int) Real { return Real{math.Float64bits(float64(n))} }

// Bool returns the known number 1 or 0.
func Bool(holds bool) Real {
	if holds {
		return Int(1)
	}
	return Real{}
}

// Const returns x's value if it does not depend on the inputs.
func (x Real) Const() (float64, bool) { return x.float(), x.known() }

func (x Real) known() bool    { return x.bits < referenceTag }
func (x Real) float() float64 { return math.Float64frombits(x.bits) }
func (x Real) row() int       { return int(x.bits & (1<<rowBits - 1)) }
func (x Real) class() int     { return int(x.bits >> rowBits & (1<<classBits - 1)) }
func (x Real) position() int  { return int(x.bits - referenceTag) }

func reference(class, row int) Real {
	return Real{referenceTag | uint64(class)<<rowBits | uint64(row)}
}

func allKnown(xs []Real) bool {
	for _, x := range xs {
		if !x.known() {
			return false
		}
	}
	return true
}
