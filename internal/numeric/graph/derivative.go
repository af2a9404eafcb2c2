package graph

import (
	"math"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// algebra is the arithmetic in which derivatives are stated: numbers for a
// tape, columns for a compiled program.
type algebra[T any] interface {
	number(x float64) T
	unary(op vec.Op, x T) T
	binary(op vec.Op, x, y T) T
}

// flows reports whether op has a derivative with respect to its operand i.
func flows(op vec.Op, i int) bool {
	switch op {
	case detach, vec.Floor, vec.Less, vec.LessEq, vec.Equal:
		return false
	case vec.Select:
		return i > 0
	}
	return true
}

// gates reports whether op passes on one operand and shuts out the others.
func gates(op vec.Op) bool { return op == vec.Select || op == vec.Min || op == vec.Max }

// partial returns the derivative of out = op(x, y, ...) with respect to its
// operand i, for which flows holds. Adjoints multiply it with MulZero, so it may
// be NaN on a branch that was not taken.
func partial[T any, A algebra[T]](m A, op vec.Op, i int, x, y, out T) T {
	own, other := x, y
	if i == 1 {
		own, other = y, x
	}
	switch op {
	case vec.Add:
		return m.number(1)
	case vec.Sub:
		return m.number(float64(1 - 2*i))
	case vec.Neg:
		return m.number(-1)
	case vec.Mul, vec.MulZero:
		return other
	case vec.MulAdd:
		if i == 2 {
			return m.number(1)
		}
		return other
	case vec.Div:
		reciprocal := m.binary(vec.Div, m.number(1), y)
		if i == 0 {
			return reciprocal
		}
		return m.unary(vec.Neg, m.binary(vec.Mul, out, reciprocal))
	case vec.Abs:
		zero := m.number(0)
		return m.binary(vec.Sub, m.binary(vec.Less, zero, x), m.binary(vec.Less, x, zero))
	case vec.Square:
		return m.binary(vec.Mul, m.number(2), x)
	case vec.Sqrt:
		return m.binary(vec.Div, m.number(0.5), out)
	case vec.Exp:
		return out
	case vec.Expm1:
		return m.unary(vec.Exp, x)
	case vec.Log:
		return m.binary(vec.Div, m.number(1), x)
	case vec.Log1p:
		return m.binary(vec.Div, m.number(1), m.binary(vec.Add, m.number(1), x))
	case vec.Log1pExp:
		return m.unary(vec.InvLogit, x)
	case vec.InvLogit:
		return m.binary(vec.Mul, out, m.binary(vec.Sub, m.number(1), out))
	case vec.LogAddExp:
		// The gap of two equal infinities is NaN, and their shares are equal.
		gap := m.binary(vec.MulZero, m.binary(vec.Sub, m.number(1), m.binary(vec.Equal, x, y)), m.binary(vec.Sub, own, other))
		return m.unary(vec.InvLogit, gap)
	case vec.LogGamma:
		return m.unary(vec.Digamma, x)
	case vec.Erfcx:
		return m.binary(vec.Mul, m.number(2), m.binary(vec.Sub, m.binary(vec.Mul, x, out), m.number(1/math.SqrtPi)))
	case vec.Min, vec.Max:
		if (op == vec.Max) != (i == 1) {
			x, y = y, x
		}
		if i == 0 {
			return m.binary(vec.LessEq, x, y)
		}
		return m.binary(vec.Less, x, y)
	case vec.Select:
		untaken := m.binary(vec.Equal, x, m.number(0))
		if i == 2 {
			return untaken
		}
		return m.binary(vec.Sub, m.number(1), untaken)
	}
	panic("graph: no derivative for " + op.String())
}

// numbers is the algebra of float64.
type numbers struct{}

func (numbers) number(x float64) float64               { return x }
func (numbers) unary(op vec.Op, x float64) float64     { return vec.Eval(op, x, 0, 0) }
func (numbers) binary(op vec.Op, x, y float64) float64 { return vec.Eval(op, x, y, 0) }
