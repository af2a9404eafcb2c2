package graph

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// Sum returns the sum of xs.
func (b *Builder) Sum(xs []Real) Real {
	if len(xs) == 0 {
		return Real{}
	}
	if b.trace != nil && len(xs) > 2 && !allKnown(xs) {
		return b.trace.reduce(xs, nil)
	}
	total := xs[0]
	for _, x := range xs[1:] {
		total = b.Add(total, x)
	}
	return total
}

// Dot returns the inner product of xs and ys, which have one length.
func (b *Builder) Dot(xs, ys []Real) Real {
	if len(xs) == 0 {
		return Real{}
	}
	if b.trace != nil && len(xs) > 1 && (!allKnown(xs) || !allKnown(ys)) {
		if !slices.Equal(xs, ys[:len(xs)]) {
			return b.trace.reduce(xs, ys[:len(xs)])
		}
		squares := make([]Real, len(xs)) // which can collapse
		for i, x := range xs {
			squares[i] = b.Square(x)
		}
		return b.Sum(squares)
	}
	total := b.Mul(xs[0], ys[0])
	for i := 1; i < len(xs); i++ {
		total = b.MulAdd(xs[i], ys[i], total)
	}
	// Each term added about two values, so this holds as the tape passes a multiple of the stretch.
	const stretch = 1 << 16
	if t := b.tape; t != nil && t.Grown != nil && len(t.values) > stretch && len(t.values)%stretch < 2*len(xs) {
		t.Grown()
	}
	return total
}

// LogSumExp returns log Σ exp(x), which is -Inf for no terms.
func (b *Builder) LogSumExp(xs []Real) Real {
	switch len(xs) {
	case 0:
		return Const(math.Inf(-1))
	case 1:
		return xs[0]
	case 2:
		return b.LogAddExp(xs[0], xs[1])
	}
	if b.Branch != nil {
		return xs[b.Branch(len(xs))]
	}
	// A finite shift keeps infinite terms from becoming NaN.
	shift := Const(-math.MaxFloat64)
	for _, x := range xs {
		shift = b.Max(shift, x)
	}
	shift = b.Detach(b.Min(shift, Const(math.MaxFloat64)))
	b.reals = b.reals[:0]
	for _, x := range xs {
		b.reals = append(b.reals, b.Exp(b.Sub(x, shift)))
	}
	return b.Add(b.Log(b.Sum(b.reals)), shift)
}

// Pow returns x to the power y.
func (b *Builder) Pow(x, y Real) Real {
	base, knownBase := x.Const()
	power, knownPower := y.Const()
	switch {
	case knownBase && knownPower:
		return Const(math.Pow(base, power))
	case knownBase && base > 0:
		return b.Exp(b.MulZero(Const(math.Log(base)), y))
	case knownPower && power == 0.5:
		return b.Sqrt(x)
	case knownPower && power != math.Floor(power):
		return b.Exp(b.Mul(y, b.Log(x)))
	case knownPower && math.Abs(power) <= 4:
		return b.integerPower(x, int(power))
	}
	magnitude := b.Exp(b.MulZero(y, b.Log(b.Abs(x))))
	odd := b.Sub(y, b.Scale(2, b.Floor(b.Scale(0.5, y))))
	sign := b.Select(b.Equal(y, b.Floor(y)), b.Detach(b.Shift(b.Scale(-2, odd), 1)), Const(math.NaN()))
	result := b.Mul(magnitude, b.Select(b.Less(x, Real{}), sign, Int(1)))
	// At zero the logarithm loses the slope, which is finite and not zero only for the first power.
	return b.Select(b.Select(x, Real{}, b.Equal(y, Int(1))), x, result)
}

func (b *Builder) integerPower(x Real, n int) Real {
	switch {
	case n < 0:
		return b.Div(Int(1), b.integerPower(x, -n))
	case n == 0:
		return Int(1)
	case n == 1:
		return x
	case n%2 == 0:
		return b.Square(b.integerPower(x, n/2))
	}
	return b.Mul(x, b.integerPower(x, n-1))
}

// MatMul sets dst, rows × cols, to the product of x, rows × inner, and y,
// inner × cols. All are stored row by row, and dst overlaps neither.
func (b *Builder) MatMul(dst, x, y []Real, rows, inner, cols int) {
	if inner == 0 {
		clear(dst[:rows*cols])
		return
	}
	x, y = x[:rows*inner], y[:inner*cols]
	if b.wholeProduct(x, y, rows, inner, cols) {
		b.Apply(product{rows, inner, cols, allKnown(x), allKnown(y)}, dst[:rows*cols], x, y)
		return
	}
	for j := range cols {
		column := y
		if cols > 1 {
			b.reals = b.reals[:0]
			for k := range inner {
				b.reals = append(b.reals, y[k*cols+j])
			}
			column = b.reals
		}
		for i := range rows {
			dst[i*cols+j] = b.Dot(x[i*inner:(i+1)*inner], column)
		}
	}
}

// wholeProduct says whether a dense kernel beats separate inner products. On a
// trace those fuse with what follows and can collapse, so data times a thin
// matrix stays apart.
func (b *Builder) wholeProduct(x, y []Real, rows, inner, cols int) bool {
	switch {
	case b.trace == nil:
		return rows*inner*cols >= 64
	case cols <= 4 && allKnown(x), rows <= 4 && allKnown(y):
		return false
	}
	return inner > 4 && rows*cols > 1 && rows*inner*cols >= 256
}

// product is the Operation that multiplies two matrices.
type product struct {
	rows, inner, cols int
	knownX, knownY    bool // nothing reads the adjoint of a constant
}

func (p product) Instance(env *Env) Instance { return &multiplier{p, env} }

type multiplier struct {
	product
	env *Env
}

func (p product) split(in []float64) (x, y vec.Matrix) {
	return vec.RowMajor(in[:p.rows*p.inner], p.rows, p.inner), vec.RowMajor(in[p.rows*p.inner:], p.inner, p.cols)
}

func (p *multiplier) Forward(out, in []float64) error {
	x, y := p.split(in)
	clear(out)
	p.env.MatMulAdd(vec.RowMajor(out, p.rows, p.cols), 1, x, y)
	return nil
}

func (p *multiplier) Backward(inAdjoint, outAdjoint, _, in []float64) {
	x, y := p.split(in)
	dx, dy := p.split(inAdjoint)
	g := vec.RowMajor(outAdjoint, p.rows, p.cols)
	if !p.knownX {
		p.adjointProduct(dx, g, y.T())
	}
	if !p.knownY {
		p.adjointProduct(dy, x.T(), g)
	}
}

// adjointProduct sets dst, which is zero and has no gaps, to a times b, where zero times infinity is zero.
func (p *multiplier) adjointProduct(dst, a, b vec.Matrix) {
	p.env.MatMulAdd(dst, 1, a, b)
	if !math.IsNaN(vec.DotProduct(dst.Data, dst.Data)) {
		return
	}
	for k, sum := range dst.Data {
		if !math.IsNaN(sum) || p.env.Interrupted(a.Cols) {
			continue
		}
		dst.Data[k] = 0
		for j := range a.Cols {
			x, y := a.Data[k/dst.Cols*a.RowStep+j*a.ColStep], b.Data[j*b.RowStep+k%dst.Cols*b.ColStep]
			if x != 0 && y != 0 {
				dst.Data[k] += x * y
			}
		}
	}
}
