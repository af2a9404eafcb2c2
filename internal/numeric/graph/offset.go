package graph

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// farOffset is the size from which a term, were it added up apart from the one that cancels it,
// would cost a row of a log density more than about 1e-10.
const farOffset = 1 << 20

// Fewer totals than this, such as the target, have too much below them to be left unspread.
const fewTotals = 8

func (t term) isFar() bool { return t.x.known() && math.Abs(t.x.float()) > farOffset }

// Vouch returns f(), whose large numbers are not offsets, so that its sums may be taken apart. The
// counts of a Poisson density and the data of an exponential are such numbers.
func (b *Builder) Vouch(f func() Real) Real {
	if b.trace == nil || b.trace.vouching {
		return f()
	}
	b.trace.vouching = true
	defer func() { b.trace.vouching = false }()
	return f()
}

// findOffsets marks the linear classes whose rows may be small differences of large terms, as y - mu
// and a + b x are when y or x is a time stamp. Such a row must be computed before it is summed.
func (k *compiler) findOffsets() {
	for _, component := range k.components {
		for _, c := range component.classes {
			if c.vouched {
				continue
			}
			if c.kind == elementwiseClass && gates(c.op) {
				c.offset = k.largestTerm(c)
			}
			if !c.mayBeLinear() {
				continue
			}
			c.total = c.cyclic() || c.kind == sumClass || !c.rowWise() ||
				slices.ContainsFunc(c.sources, func(source *class) bool { return source.total })
			if !c.total || c.rows >= fewTotals {
				c.offset = k.largestTerm(c)
			}
		}
	}
}

// keepsWhole reports whether a component is better not spread, for an offset beyond maxOffset.
func (s *combination) keepsWhole(component *component, maxOffset float64) bool {
	if !slices.ContainsFunc(component.classes, func(c *class) bool { return c.offset > maxOffset }) {
		return false
	}
	totals := 0
	for _, c := range component.classes {
		rows, _ := s.rows(c.id)
		totals += rows.n
	}
	return !component.cyclic || totals >= fewTotals
}

// largestTerm estimates the size of the largest term in a row of c, from the known numbers in it.
func (k *compiler) largestTerm(c *class) (size float64) {
	var terms []term
	for row := 0; row < c.rows; row += 1 + c.rows/256 {
		var ok bool
		terms, ok = c.linear(terms[:0], row)
		if !ok {
			terms = terms[:0]
		}
		if c.kind == elementwiseClass && gates(c.op) { // it is one of its last two operands
			for _, arg := range c.args[len(c.args)-2:] {
				terms = append(terms, term{arg.at(row), 1})
			}
		}
		for _, t := range terms {
			size = max(size, k.termSize(t, c))
		}
	}
	return size
}

func (k *compiler) termSize(t term, user *class) float64 {
	// Nothing cancels the modest constants of densities, or those that stand in for infinity.
	const modest = 1 << 10
	if x, known := t.x.Const(); known {
		if size := math.Abs(x); size > modest && size < 1e100 {
			return size * math.Abs(t.coefficient)
		}
		return 0
	}
	source := k.classes[t.x.class()]
	size := source.offset
	// A slope is taken to be about 1, so a large predictor makes a large term.
	isSlope := user.kind == dotClass || source.kind == inputClass || 2*source.rows <= user.rows
	if isSlope && math.Abs(t.coefficient) > modest && !source.computes(vec.Square) {
		size = max(size, 1)
	}
	return size * math.Abs(t.coefficient)
}

// centre takes the offset that a block's constants share off its intercept, so that y - mu is
// (y - y₁) - (mu - y₁). Both differences are exact where they are small.
func (s *squares) centre() {
	s.closeClasses()
	type centred struct {
		x     Real
		shift float64
	}
	done := map[Real]centred{} // so that blocks still share their unknowns
	for _, b := range s.blocks {
		j, ok := b.intercept()
		if !ok {
			continue
		}
		n := len(b.unknowns)
		shift := b.rows[n] / b.rows[j]
		c := done[b.unknowns[j]]
		if !near(shift, c.shift) {
			c = centred{s.Shift(b.unknowns[j], shift), shift}
			done[b.unknowns[j]] = c
		}
		b.unknowns[j] = c.x
		for e := range b.equations() {
			constant := extended{e[n], e.low()}
			constant.addProduct(-e[j], c.shift)
			e[n], e[n+1] = constant.high, constant.low
		}
	}
}

func near(x, y float64) bool { return math.Abs(x-y) < math.Abs(y)/16 }

// intercept finds an unknown with one coefficient in all rows, if their constants share a far offset.
func (b *block) intercept() (int, bool) {
	n := len(b.unknowns)
	if math.Abs(b.rows[n]) <= farOffset {
		return 0, false
	}
	for k := range n {
		j := (b.partner + k) % n
		fits := finite(b.rows[n] / b.rows[j])
		for e := range b.equations() {
			if e[j] != b.rows[j] || !near(e[n], b.rows[n]) {
				fits = false
				break
			}
		}
		if fits {
			return j, true
		}
	}
	return 0, false
}
