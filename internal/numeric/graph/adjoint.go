package graph

import "github.com/chainmill/chainmill/pkg/engine/vec"

// adjoint is the derivative of the objective with respect to a column, held as
// the product factor·scalar·weights·column, of which only the last costs anything
// per row until the value is wanted. A nil node is 1.
type adjoint struct {
	factor                  float64
	scalar, weights, column *node // the weights are constants
	hazards
}

// Adjoints that can be exactly zero need these traits of their partials. A branch
// may be there to avoid an overflow; a weight of zero only hides poles.
const (
	afterBranch = polynomial | regular
	afterWeight = regular
)

func (g *columns) product(x, y *node, needs traits) *node {
	switch {
	case x == nil:
		return y
	case y == nil:
		return x
	case y.traits.has(needs):
		return g.binary(vec.Mul, x, y)
	}
	return g.binary(vec.MulZero, x, y)
}

// value multiplies a out.
func (g *columns) value(a adjoint) *node {
	known := g.number(a.factor)
	if a.weights != nil {
		return g.product(a.scalar, g.product(g.product(known, a.weights, 0), a.column, a.needs), a.needs)
	}
	return g.product(g.product(known, a.scalar, 0), a.column, a.needs)
}

// times multiplies a by the partial derivative p.
func (g *columns) times(a adjoint, p *node) adjoint {
	if c, ok := p.scalar(); ok && moderate(a.factor*c) {
		a.factor *= c
		return a
	}
	if p.computes(vec.Neg) {
		a.factor = -a.factor
		return g.times(a, p.args[0])
	}
	if p.computes(vec.Mul) {
		for i, part := range p.args {
			if part.kind == constantNode && part.traits.has(polynomial) || part.n < p.n && part.traits.has(a.needs) {
				return g.times(g.times(a, part), p.args[1-i])
			}
		}
	}
	switch {
	case p.n > 1 && p.kind == constantNode && p.traits.has(polynomial):
		a.weights = g.product(a.weights, p, 0)
		if a.weights.n == 1 {
			p, a.weights = a.weights, nil
			return g.times(a, p)
		}
	case p.n == 1 && (p.traits.has(a.needs) || a.column == nil && a.weights == nil):
		a.scalar = g.product(a.scalar, p, a.needs)
	case p.traits.has(a.needs):
		a.column = g.product(a.column, p, 0)
	default:
		a.weights, a.column = nil, g.product(g.product(a.weights, a.column, a.needs), p, a.needs)
	}
	if p.kind == constantNode && !p.always(nonzero) {
		a.needs |= afterWeight
	}
	return a
}

// gated is a where open is not 0 and 0 elsewhere, or if shut the reverse, even
// where a is infinite.
func (g *columns) gated(a adjoint, open *node, shut bool) adjoint {
	gated := adjoint{factor: a.factor, hazards: a.hazards}
	gated.needs = afterBranch
	a.factor = 1
	sides := [2]*node{g.value(a), g.number(0)}
	if shut {
		sides[0], sides[1] = sides[1], sides[0]
	}
	return gated.holding(g.elementwise(vec.Select, open, sides[0], sides[1]))
}

// holding returns a with x in the place that suits its length.
func (a adjoint) holding(x *node) adjoint {
	if x.n == 1 {
		a.scalar = x
	} else {
		a.column = x
	}
	return a
}

func (g *columns) plus(a, b adjoint) adjoint {
	sum := adjoint{factor: a.factor, hazards: a.or(b.hazards)}
	if a.scalar == b.scalar && a.weights == b.weights && a.column == b.column && a.factor != -b.factor {
		a.factor, a.hazards = a.factor+b.factor, sum.hazards
		return a
	}
	if a.scalar == b.scalar && a.column != nil && b.column != nil && a.needs == b.needs {
		sum.scalar, a.scalar, b.scalar = a.scalar, nil, nil
	} else if a.factor != b.factor && a.factor != -b.factor {
		sum.factor = 1
	}
	a.factor, b.factor = a.factor/sum.factor, b.factor/sum.factor
	x := g.binary(vec.Add, g.value(a), g.value(b))
	if x.n == 1 {
		x = g.product(sum.scalar, x, sum.needs)
	}
	return sum.holding(x)
}

// summed returns the sum of a over n rows.
func (g *columns) summed(a adjoint, n int) adjoint {
	rows := g.product(a.weights, a.column, a.needs)
	if rows == nil {
		a.factor *= float64(n)
		return a
	}
	a.weights, a.column = nil, nil
	return g.times(a, g.sum(rows, n))
}
