package graph

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// collapse shortens sums of squares Σ w (r/s)² whose residuals r are affine in a
// few values, as in any normal likelihood with a linear mean. Rows with the same
// values and scale s are rotated into a triangle (the R of a QR factorisation)
// with the same sum of squares, whose size does not depend on their number. Raw
// sums of products would do the same, but can lose every digit.
func (k *compiler) collapse() {
	if k.objective == nil {
		return
	}
	k.collapseSquares(k.objective)
	seen := map[*class]bool{}
	for _, id := range k.objective.classes {
		if slices.Contains(k.objective.weights(id).present, true) {
			k.collapseOperands(k.classes[id], seen)
		}
	}
}

// collapseSquares reports whether it shortened the sum.
func (k *compiler) collapseSquares(sum *combination) (shortened bool) {
	for _, id := range slices.Clone(sum.classes) {
		c := k.classes[id]
		if c.rows < 8 || !c.computes(vec.Square) && (!c.computes(vec.Mul) || !c.args[0].equal(&c.args[1])) {
			continue
		}
		k.poll()
		squares := squares{compiler: k, class: c, byKey: map[uint64]*block{}}
		if w := sum.weights(id); squares.group(w) {
			clear(w.present)
			squares.factor()
			squares.record(sum)
			shortened = true
		}
	}
	return shortened
}

// collapseOperands looks for long sums that reach the objective through single
// operations, as in dot_self(r) / sigma^2.
func (k *compiler) collapseOperands(c *class, seen map[*class]bool) {
	if c.rows > 1 || !c.rowWise() || c.cyclic() || seen[c] {
		return
	}
	seen[c] = true
	for i := range c.args {
		x := c.args[i].at(0)
		if x.known() {
			continue
		}
		source := k.classes[x.class()]
		accumulated := source.cyclic() && !slices.ContainsFunc(source.component.classes, func(c *class) bool {
			return !c.computes(vec.Add) && !c.computes(vec.Sub)
		})
		if source.kind != longSumClass && !accumulated {
			k.collapseOperands(source, seen)
			continue
		}
		sum := &combination{trace: k.Trace}
		sum.add(x, 1)
		sum.spread(k.components, k.poll)
		// What a loop accumulates is better added up as columns in any case.
		if k.collapseSquares(sum) || accumulated {
			c.args[i] = single(sum.record())
		}
	}
}

const (
	// maxUnknowns bounds the terms of a residual, since factoring costs their square.
	maxUnknowns = 256
	// maxCoefficient keeps sums of squares from overflowing.
	maxCoefficient = 1e140
)

// squares is one class's sum of squares, on its way to being collapsed.
type squares struct {
	*compiler
	class  *class
	blocks []*block
	byKey  map[uint64]*block
	terms  []term // a stack, for expand
}

// scaling is what turns a residual r into its term of the sum: sign·(r op by)².
type scaling struct {
	op   vec.Op
	by   Real
	sign float64
}

// block is the residuals that share a scaling and unknowns. Each row holds their
// coefficients and then a constant.
type block struct {
	scaling
	unknowns []Real
	rows     []float64
}

func (b *block) width() int { return len(b.unknowns) + 1 }

// group sorts the weighted rows into blocks, and reports whether those pay.
func (s *squares) group(w *weights) bool {
	var row block
	before, after := 0, 0
	for i, present := range w.present {
		if !present {
			continue
		}
		if i%4096 == 4095 {
			s.poll()
		}
		var residual Real
		residual, row.scaling = s.unscale(s.class.args[0].at(i))
		row.sign = math.Copysign(1, w.of[i])
		row.unknowns, row.rows = row.unknowns[:0], row.rows[:0]
		constant, budget := 0.0, 4*maxUnknowns
		s.expand(&row, residual, math.Sqrt(math.Abs(w.of[i])), &constant, &budget)
		row.rows = append(row.rows, constant)
		if budget < 0 || len(row.unknowns) > maxUnknowns || slices.ContainsFunc(row.rows, func(x float64) bool { return !(math.Abs(x) < maxCoefficient) }) {
			return false
		}
		b := s.blockFor(&row)
		if len(b.rows)+len(row.rows) > cap(b.rows) {
			b.rows = slices.Grow(b.rows, len(b.rows))
		}
		b.rows = append(b.rows, row.rows...)
		before += b.width()
		if len(b.rows) <= b.width()*len(b.unknowns) {
			after += b.width()
		}
		if 2*len(s.blocks) > s.class.rows {
			return false
		}
	}
	return before > 0 && 3*after <= 2*before
}

// unscale splits z into a residual and the symbolic scale, if any, applied to it.
func (s *squares) unscale(z Real) (Real, scaling) {
	if !z.known() {
		c := s.classes[z.class()]
		if c.kind == elementwiseClass && (c.op == vec.Div || c.op == vec.Mul) {
			residual, by := c.args[0].at(z.row()), c.args[1].at(z.row())
			if c.op == vec.Mul && !residual.known() && !by.known() && s.classes[residual.class()].rows < s.classes[by.class()].rows {
				residual, by = by, residual
			}
			if !by.known() && (c.op == vec.Div || !residual.known()) {
				return residual, scaling{op: c.op, by: s.canonical(by)}
			}
		}
	}
	return z, scaling{op: vec.Mul, by: Int(1)}
}

// expand adds coefficient·x to the row. It looks through linear operations made
// for each observation, but not through those, far fewer, made for each group.
func (s *squares) expand(row *block, x Real, coefficient float64, constant *float64, budget *int) {
	if *budget--; *budget < 0 {
		return
	}
	if x.known() {
		*constant += coefficient * x.float()
		return
	}
	if c := s.classes[x.class()]; !c.rowWise() || c.cyclic() || 3*c.rows > s.class.rows || c.op == vec.Mul {
		start := len(s.terms)
		var ok bool
		if s.terms, ok = c.linear(s.terms, x.row()); ok {
			for _, t := range s.terms[start:] {
				s.expand(row, t.x, coefficient*t.coefficient, constant, budget)
			}
		}
		if s.terms = s.terms[:start]; ok {
			return
		}
	}
	row.unknowns, row.rows = append(row.unknowns, s.canonical(x)), append(row.rows, coefficient)
}

func (s *squares) blockFor(row *block) *block {
	key := mix(row.by.bits, math.Float64bits(row.sign))
	for _, x := range row.unknowns {
		key = mix(key, x.bits)
	}
	for ; ; key++ {
		b := s.byKey[key]
		if b == nil {
			b = &block{scaling: row.scaling, unknowns: slices.Clone(row.unknowns)}
			s.byKey[key], s.blocks = b, append(s.blocks, b)
		}
		if b.scaling == row.scaling && slices.Equal(b.unknowns, row.unknowns) {
			return b
		}
	}
}

// factor triangulates each block with its own unknowns first. The rows below
// those involve only unknowns that all blocks share, and join one last block.
func (s *squares) factor() {
	uses := map[Real]int{}
	for _, b := range s.blocks {
		for i, x := range b.unknowns {
			if !slices.Contains(b.unknowns[:i], x) {
				uses[x]++
			}
		}
	}
	local := s.blocks
	s.blocks, s.byKey = nil, map[uint64]*block{}
	for _, b := range local {
		var own, shared []int
		for i, x := range b.unknowns {
			if uses[x] == len(local) {
				shared = append(shared, i)
			} else {
				own = append(own, i)
			}
		}
		b.triangulate(slices.Concat(own, shared), s.poll)
		rest := s.blockFor(&block{scaling: b.scaling, unknowns: b.unknowns[len(own):]})
		for i := len(own); i < b.width(); i++ {
			rest.rows = append(rest.rows, b.rows[i*b.width()+len(own):(i+1)*b.width()]...)
		}
		b.rows = b.rows[:len(own)*b.width()]
	}
	for _, b := range s.blocks {
		order := make([]int, len(b.unknowns))
		for i := range order {
			order[i] = i
		}
		b.triangulate(order, s.poll)
	}
	s.blocks = append(local, s.blocks...)
}

// triangulate reorders the unknowns, and replaces the rows by a square upper
// triangle, by Givens rotations (Gentleman 1973).
func (b *block) triangulate(order []int, poll func()) {
	n := b.width()
	triangle, row := make([]float64, n*n), make([]float64, n)
	for start := 0; start < len(b.rows); start += n {
		if start/n%4096 == 4095 {
			poll()
		}
		for to, from := range order {
			row[to] = b.rows[start+from]
		}
		row[n-1] = b.rows[start+n-1]
		for i := range row {
			if row[i] == 0 {
				continue
			}
			upper, lower := triangle[i*n+i:(i+1)*n], row[i:]
			length := math.Sqrt(upper[0]*upper[0] + lower[0]*lower[0])
			if length < 1/maxCoefficient {
				length = math.Hypot(upper[0], lower[0])
			}
			cos, sin := upper[0]/length, lower[0]/length
			for j, u := range upper {
				upper[j], lower[j] = cos*u+sin*lower[j], cos*lower[j]-sin*u
			}
		}
	}
	unknowns := make([]Real, len(order))
	for to, from := range order {
		unknowns[to] = b.unknowns[from]
	}
	b.unknowns, b.rows = unknowns, triangle
}

// record adds the blocks' rows to the trace, in classes of their own, and to sum.
func (s *squares) record(sum *combination) {
	s.closeClasses()
	var terms []term
	var coefficients []Real
	for _, b := range s.blocks {
		for row := range slices.Chunk(b.rows, b.width()) {
			if !anyNonzero(row) {
				continue
			}
			coefficients = coefficients[:0]
			for _, x := range row {
				coefficients = append(coefficients, Const(x))
			}
			residual := s.Add(s.Dot(b.unknowns, coefficients), coefficients[len(b.unknowns)])
			terms = append(terms, term{s.Square(s.op(b.op, residual, b.by, Real{})), b.sign})
		}
	}
	for _, t := range terms {
		sum.add(t.x, t.coefficient)
	}
}
