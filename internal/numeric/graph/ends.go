package graph

import (
	"cmp"
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// End states a value by its distance from one end of its range, as At + Scale·exp(Log).
//
// A constrained parameter rounds to its bound long before the free number behind it runs out:
// inv_logit(37) is 1. A density with a pole or a zero there takes the logarithm of the distance,
// so Log and Log1p look for an End behind their argument, and use it in place of the rounded value.
type End struct {
	At    Real
	Scale float64 // 0 if there is no such end
	Log   Real
}

// ends are those of one value, in no order.
type ends [2]End

const (
	// endsDepth is how many operations may lie between a value with Ends and its logarithm.
	endsDepth = 5
	// nearShare is the distance from a bound, relative to it, within which a tape keeps Ends.
	// Further off, the rounded distance has twelve digits. A bound of 0 counts as 0.01, for the sake of 1 - x.
	nearShare = 1e-4
)

// keepsEnds reports whether Ends and factors are of use to the Builder.
func (b *Builder) keepsEnds() bool { return b.trace != nil || b.tape != nil && b.tape.KeepEnds }

// MayRoundTo reports whether y's End at a bound is worth stating with SetEnds.
func (b *Builder) MayRoundTo(y, bound Real) bool {
	if b.trace != nil || !b.keepsEnds() {
		return b.trace != nil && !y.known()
	}
	value, _ := b.Value(y)
	at, _ := b.Value(bound)
	distance := math.Abs(value - at)
	return distance < nearShare*max(math.Abs(at), 0.01) || distance > 1e290
}

// SetEnds states one or two Ends of y, for which MayRoundTo holds. The result stands for y from then on.
func (b *Builder) SetEnds(y Real, stated ...End) Real {
	if y.known() { // a number has no identity to file them under
		y = b.tape.Input(y.float())
	}
	if b.ends == nil {
		b.ends = map[Real]ends{}
	}
	var both ends
	copy(both[:], stated)
	b.ends[y] = both
	return y
}

// IsPositive reports whether an End shows x to be above 0, even if it has been rounded to 0.
func (b *Builder) IsPositive(x Real) bool { return b.endAt(x, 0).Scale > 0 }

// IsShare reports whether x is sure to lie strictly between 0 and 1, but for rounding.
func (b *Builder) IsShare(x Real) bool {
	if x.known() {
		return 0 < x.float() && x.float() < 1
	}
	return b.IsPositive(x) && b.endAt(x, 1).Scale < 0 || b.operationOf(x).op == vec.InvLogit
}

// Unrounded returns x, computed from its End at 0 if it has one.
func (b *Builder) Unrounded(x Real) Real {
	end := b.endAt(x, 0)
	if end.Scale == 0 {
		return x
	}
	return b.Scale(end.Scale, b.Exp(end.Log))
}

// Log returns the natural logarithm of x.
func (b *Builder) Log(x Real) Real {
	log, ok := b.logByEnds(x, endsDepth)
	if ok {
		return log
	}
	return b.unary(vec.Log, x)
}

// Log1p returns log(1 + x).
func (b *Builder) Log1p(x Real) Real {
	end := b.endAt(x, -1)
	if end.Scale > 0 {
		// Even for a scale of 1, this step keeps the users of log(x) and log1m(x) in classes of their own.
		return b.Sub(end.Log, Const(-math.Log(end.Scale)))
	}
	return b.unary(vec.Log1p, x)
}

// logByEnds returns the logarithm of a distance from an End, or of a product or power of such.
func (b *Builder) logByEnds(x Real, depth int) (log Real, ok bool) {
	if len(b.ends) == 0 || x.known() || depth == 0 {
		return x, false
	}
	end := b.endAt(x, 0)
	if end.Scale == 1 {
		return end.Log, true
	}
	if end.Scale > 0 {
		return b.Shift(end.Log, math.Log(end.Scale)), true
	}
	s := b.operationOf(x)
	switch s.op {
	case vec.Abs:
		return b.logByEnds(s.x, depth-1)
	case vec.Sqrt, vec.Square:
		log, ok = b.logByEnds(s.x, depth-1)
		if ok && s.op == vec.Sqrt {
			return b.Scale(0.5, log), true
		} else if ok {
			return b.Scale(2, log), true
		}
	case vec.Mul, vec.Div:
		return b.logOfProduct(s, depth)
	}
	return x, false
}

// logOfProduct takes a product or quotient apart, unless that would make more logarithms than it saves.
func (b *Builder) logOfProduct(s recorded, depth int) (log Real, ok bool) {
	logX, okX := b.logByEnds(s.x, depth-1)
	logY, okY := b.logByEnds(s.y, depth-1)
	outermost := depth == endsDepth
	switch {
	case okX && okY:
	case okX && (outermost || s.y.positive()):
		logY = b.unary(vec.Log, s.y)
	case okY && (outermost || s.x.positive()):
		logX = b.unary(vec.Log, s.x)
	default:
		return log, false
	}
	if s.op == vec.Div {
		return b.Sub(logX, logY), true
	}
	return b.Add(logX, logY), true
}

func (x Real) positive() bool { return x.known() && x.float() > 0 }

// endAt returns x's End at a known number, or the zero End.
func (b *Builder) endAt(x Real, at float64) End {
	if len(b.ends) > 0 {
		for _, end := range b.endsOf(x, endsDepth) {
			if end.Scale != 0 && end.At.known() && end.At.float() == at {
				return end
			}
		}
	}
	return End{}
}

// endsOf returns the Ends that were set for x, or that follow from how it was computed.
func (b *Builder) endsOf(x Real, depth int) (found ends) {
	if x.known() || depth == 0 {
		return found
	}
	found, stated := b.ends[x]
	if stated {
		return found
	}
	s := b.operationOf(x)
	switch {
	case s.op == vec.Square, s.op == vec.Mul && s.x == s.y:
		return b.squareEnds(b.endsOf(s.x, depth-1))
	case s.op == vec.Sub && !s.x.known() && !s.y.known():
		// One may be the other's bound, as among the elements of an ordered vector.
		return ends{b.ends[s.x].from(s.y, 1), b.ends[s.y].from(s.x, -1)}
	case !slices.Contains([]vec.Op{vec.Neg, vec.Add, vec.Sub, vec.Mul, vec.Div}, s.op):
	case s.y.known():
		for i, end := range b.endsOf(s.x, depth-1) {
			found[i] = end.through(s, 0)
		}
	case s.x.known() && s.op != vec.Div:
		for i, end := range b.endsOf(s.y, depth-1) {
			found[i] = end.through(s, 1)
		}
	}
	return found
}

// from returns the End of sign times the value less its bound.
func (e ends) from(bound Real, sign float64) End {
	for _, end := range e {
		if end.At == bound {
			return End{Scale: sign * end.Scale, Log: end.Log}
		}
	}
	return End{}
}

// through carries an End of operand i through an operation that is linear in it. The bound is rounded
// just as the value is, so (x - a) / (b - a) ends at exactly 1.
func (e End) through(s recorded, i int) End {
	if e.Scale == 0 || !e.At.known() {
		return End{}
	}
	operands := [...]float64{s.x.float(), s.y.float()}
	operands[i] = e.At.float()
	e.At = Const(vec.Eval(s.op, operands[0], operands[1], 0))
	switch {
	case s.op == vec.Mul:
		e.Scale *= operands[1-i]
	case s.op == vec.Div:
		e.Scale /= operands[1]
	case s.op == vec.Neg, s.op == vec.Sub && i == 1:
		e.Scale = -e.Scale
	}
	if !finite(e.Scale) {
		return End{}
	}
	return e
}

// squareEnds is for a value between -c and c, whose square is c² - (c - x)(c + x).
func (b *Builder) squareEnds(e ends) ends {
	c, scale := e[0].At.float(), e[0].Scale*e[1].Scale
	if !(scale < 0) || !e[0].At.known() || e[1].At != Const(-c) {
		return ends{}
	}
	return ends{{Const(c * c), scale, b.Add(e[0].Log, e[1].Log)}}
}

// recorded is an elementwise operation with its operands. The zero value stands for any other origin.
type recorded struct {
	op       vec.Op
	x, y     Real
	position int // of its result, on a tape
}

// operationOf returns how x, which is not known, was computed.
func (b *Builder) operationOf(x Real) (s recorded) {
	if b.tape != nil {
		i, found := slices.BinarySearchFunc(b.tape.history, x.position(), func(s recorded, position int) int {
			return cmp.Compare(s.position, position)
		})
		if found {
			s = b.tape.history[i]
		}
		return s
	}
	c := b.trace.classes[x.class()]
	if c.kind == elementwiseClass {
		s.op, s.x = c.op, c.args[0].at(x.row())
		if len(c.args) > 1 {
			s.y = c.args[1].at(x.row())
		}
	}
	return s
}

// factored is a matrix with the Cholesky factor that it was made from.
type factored struct{ matrix, factor []Real }

// SetFactor states that a matrix is factor times its transpose. Like an End, the factor keeps
// what rounding takes from a matrix that is nearly singular.
func (b *Builder) SetFactor(matrix, factor []Real) {
	if !b.keepsEnds() {
		return
	}
	if b.factors == nil {
		b.factors = map[uint64]factored{}
	}
	b.factors[hashOf(matrix)] = factored{slices.Clone(matrix), slices.Clone(factor)}
}

// Factor returns what SetFactor stated for a matrix, which must not be changed, or nil.
func (b *Builder) Factor(matrix []Real) []Real {
	if len(b.factors) == 0 {
		return nil
	}
	found := b.factors[hashOf(matrix)]
	if !slices.Equal(found.matrix, matrix) {
		return nil
	}
	return found.factor
}

func hashOf(xs []Real) (hash uint64) {
	for _, x := range xs {
		hash = mix(hash, x.bits)
	}
	return hash
}
