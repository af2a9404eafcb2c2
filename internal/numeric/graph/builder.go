package graph

import (
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// Builder performs operations on Reals. The zero value works on known numbers
// alone; a Tape and a Trace each embed one that also accepts their references.
// A Builder is not safe for concurrent use.
type Builder struct {
	// Env is what random draws and Operations use when they run at once.
	Env *Env
	// Branch, if set, makes each log of a sum of n exponentials just the one term that it chooses.
	Branch func(n int) int

	tape   *Tape
	trace  *Trace
	site   uint32
	floats []float64 // scratch for Function arguments
	reals  []Real    // scratch for composite operations
	memo   memo

	ends    map[Real]ends
	factors map[uint64]factored // by the hash of the matrix
}

// At names the place in the user's program that the following operations come
// from. It only guides how a trace groups them, and never changes a result.
func (b *Builder) At(site uint32) { b.site = site }

// Value returns x's present value. It fails only for a symbol of a trace.
func (b *Builder) Value(x Real) (float64, bool) {
	switch {
	case x.known():
		return x.float(), true
	case b.tape != nil:
		return b.tape.values[x.position()], true
	}
	return 0, false
}

// Tracing reports whether the Builder belongs to a Trace.
func (b *Builder) Tracing() bool { return b.trace != nil }

// detach is the identity with a zero derivative.
const detach = vec.Copy

// op performs an elementwise operation. Unused operands are zero.
func (b *Builder) op(op vec.Op, x, y, z Real) Real {
	switch {
	case x.known() && y.known() && z.known():
		return Const(vec.Eval(op, x.float(), y.float(), z.float()))
	case b.tape != nil:
		return b.tape.record(op, x, y, z)
	}
	return b.trace.record(op, x, y, z)
}

func (b *Builder) unary(op vec.Op, x Real) Real { return b.op(op, x, Real{}, Real{}) }

// Add returns x + y.
func (b *Builder) Add(x, y Real) Real {
	if x.known() && y.known() {
		return Const(x.float() + y.float())
	}
	return b.op(vec.Add, x, y, Real{})
}

// Sub returns x - y.
func (b *Builder) Sub(x, y Real) Real {
	if x.known() && y.known() {
		return Const(x.float() - y.float())
	}
	return b.op(vec.Sub, x, y, Real{})
}

// Mul returns x * y.
func (b *Builder) Mul(x, y Real) Real {
	if x.known() && y.known() {
		return Const(x.float() * y.float())
	}
	return b.op(vec.Mul, x, y, Real{})
}

// Div returns x / y.
func (b *Builder) Div(x, y Real) Real { return b.op(vec.Div, x, y, Real{}) }

// MulAdd returns x*y + z.
func (b *Builder) MulAdd(x, y, z Real) Real { return b.Add(b.Mul(x, y), z) }

// MulZero returns x*y, but 0 if x is 0, even where y is infinite or NaN.
func (b *Builder) MulZero(x, y Real) Real { return b.op(vec.MulZero, x, y, Real{}) }

// Scale returns c * x.
func (b *Builder) Scale(c float64, x Real) Real { return b.Mul(Const(c), x) }

// Shift returns x + c.
func (b *Builder) Shift(x Real, c float64) Real { return b.Add(x, Const(c)) }

// Neg returns -x.
func (b *Builder) Neg(x Real) Real { return b.unary(vec.Neg, x) }

// Abs returns |x|, whose derivative at 0 is 0.
func (b *Builder) Abs(x Real) Real { return b.unary(vec.Abs, x) }

// Square returns x².
func (b *Builder) Square(x Real) Real { return b.unary(vec.Square, x) }

// Sqrt returns the square root of x.
func (b *Builder) Sqrt(x Real) Real { return b.unary(vec.Sqrt, x) }

// Exp returns exp(x).
func (b *Builder) Exp(x Real) Real { return b.unary(vec.Exp, x) }

// Expm1 returns exp(x) - 1.
func (b *Builder) Expm1(x Real) Real { return b.unary(vec.Expm1, x) }

// Log1pExp returns log(1 + exp(x)).
func (b *Builder) Log1pExp(x Real) Real { return b.unary(vec.Log1pExp, x) }

// InvLogit returns 1 / (1 + exp(-x)).
func (b *Builder) InvLogit(x Real) Real { return b.unary(vec.InvLogit, x) }

// LogAddExp returns log(exp(x) + exp(y)).
func (b *Builder) LogAddExp(x, y Real) Real {
	if b.Branch != nil {
		return [2]Real{x, y}[b.Branch(2)]
	}
	return b.op(vec.LogAddExp, x, y, Real{})
}

// LogGamma returns log Γ(x) for x >= 0, and NaN below.
func (b *Builder) LogGamma(x Real) Real { return b.unary(vec.LogGamma, x) }

// Erfcx returns exp(x²) erfc(x) for x >= 0, and NaN below.
func (b *Builder) Erfcx(x Real) Real { return b.unary(vec.Erfcx, x) }

// Floor rounds x down.
func (b *Builder) Floor(x Real) Real { return b.unary(vec.Floor, x) }

// Detach returns x as a value that derivatives do not flow through.
func (b *Builder) Detach(x Real) Real { return b.unary(detach, x) }

// Min returns the lesser operand, or NaN if either is. At a tie it is x.
func (b *Builder) Min(x, y Real) Real { return b.op(vec.Min, x, y, Real{}) }

// Max returns the greater operand, or NaN if either is. At a tie it is x.
func (b *Builder) Max(x, y Real) Real { return b.op(vec.Max, x, y, Real{}) }

// Less returns 1 if x < y, else 0.
func (b *Builder) Less(x, y Real) Real { return b.op(vec.Less, x, y, Real{}) }

// LessEq returns 1 if x <= y, else 0.
func (b *Builder) LessEq(x, y Real) Real { return b.op(vec.LessEq, x, y, Real{}) }

// Equal returns 1 if x == y, else 0.
func (b *Builder) Equal(x, y Real) Real { return b.op(vec.Equal, x, y, Real{}) }

// Not returns 1 if x is 0, else 0.
func (b *Builder) Not(x Real) Real { return b.Equal(x, Real{}) }

// Select returns yes unless condition is 0, and then no. The side that is not
// taken may be NaN: it reaches neither the value nor the gradient.
func (b *Builder) Select(condition, yes, no Real) Real {
	if c, ok := b.Value(condition); ok {
		if c != 0 {
			return yes
		}
		return no
	}
	if yes == no {
		return yes
	}
	return b.trace.record(vec.Select, condition, yes, no)
}
