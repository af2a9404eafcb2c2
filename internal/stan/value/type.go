// Package value holds Stan's static types and its shaped run-time values.
package value

import (
	"slices"
	"strings"
)

// Kind is a type without its array dimensions.
type Kind uint8

// The kinds. Void is the result of a function that returns nothing.
const (
	Void Kind = iota
	Int
	Real
	Vector
	RowVector
	Matrix
	Tuple
)

// String gives the kind as Stan spells it.
func (k Kind) String() string {
	return [...]string{"void", "int", "real", "vector", "row_vector", "matrix", "tuple"}[k]
}

// Rank is the number of dimensions that the kind has of its own.
func (k Kind) Rank() int {
	switch k {
	case Vector, RowVector:
		return 1
	case Matrix:
		return 2
	default:
		return 0
	}
}

// Type is an unsized Stan type: array[,] vector is Type{Kind: Vector, Depth: 2}.
type Type struct {
	Kind  Kind
	Depth int    // number of array dimensions
	Parts []Type // of a Tuple
}

// Type gives the kind as a type with no array dimensions.
func (k Kind) Type() Type { return Type{Kind: k} }

// TupleOf gives the type of a tuple with these parts.
func TupleOf(parts ...Type) Type { return Type{Kind: Tuple, Parts: parts} }

// Array wraps t in n more array dimensions; a negative n removes some.
func (t Type) Array(n int) Type {
	t.Depth += n
	return t
}

// Rank is the number of indices that t takes.
func (t Type) Rank() int { return t.Depth + t.Kind.Rank() }

// Is reports whether t is of kind k and not an array.
func (t Type) Is(k Kind) bool { return t.Kind == k && t.Depth == 0 }

// IsScalar reports whether t is int or real.
func (t Type) IsScalar() bool { return t.Is(Int) || t.Is(Real) }

// Equal reports whether t and u are the same type.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Depth == u.Depth && slices.EqualFunc(t.Parts, u.Parts, Type.Equal)
}

// Promotions counts the steps from int to real that turn t into target, and reports whether
// that can be done at all, which is when a t may be assigned to a target.
func (t Type) Promotions(target Type) (steps int, ok bool) {
	if t.Depth != target.Depth || len(t.Parts) != len(target.Parts) {
		return 0, false
	}
	if t.Kind == Int && target.Kind == Real {
		return 1, true
	}
	for i, part := range t.Parts {
		n, ok := part.Promotions(target.Parts[i])
		if !ok {
			return 0, false
		}
		steps += n
	}
	return steps, t.Kind == target.Kind
}

// String gives the type as Stan spells it in a function's signature.
func (t Type) String() string {
	name := t.Kind.String()
	if t.Kind == Tuple {
		name += "(" + Join(t.Parts) + ")"
	}
	if t.Depth == 0 {
		return name
	}
	return "array[" + strings.Repeat(",", t.Depth-1) + "] " + name
}

// Join spells a list of types, separated by commas.
func Join(types []Type) string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.String()
	}
	return strings.Join(names, ", ")
}
