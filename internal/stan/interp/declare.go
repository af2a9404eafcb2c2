package interp

import (
	"math"
	"slices"
	"strconv"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/constraint"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// sizedType is a check.SizedType made ready to run.
type sizedType struct {
	site                             int
	name                             string
	kind                             value.Kind
	dims                             []scalar
	parts                            []*sizedType
	structure                        *constraint.Structure
	lower, upper, offset, multiplier container
}

func (c *compiler) sizedType(t *check.SizedType, site int, name string) *sizedType {
	s := &sizedType{
		site: site, name: name, kind: t.Type.Kind, dims: each(t.Dims, c.scalar),
		lower: c.container(t.Lower), upper: c.container(t.Upper),
		offset: c.container(t.Offset), multiplier: c.container(t.Multiplier),
	}
	if t.Structure != syntax.Unstructured {
		s.structure = constraint.Of(t.Structure)
	}
	for i, part := range t.Parts {
		s.parts = append(s.parts, c.sizedType(part, site, name+"."+strconv.Itoa(i+1)))
	}
	return s
}

// unset is what a variable holds until it is assigned, as in Stan.
func unset(kind value.Kind) graph.Real {
	if kind == value.Int {
		return graph.Int(math.MinInt32)
	}
	return notANumber
}

func (t *sizedType) allocate(m *Machine) value.Value {
	v := value.Value{Kind: t.kind, Dims: m.arena.Ints(len(t.dims))}
	for d, dim := range t.dims {
		m.site = t.site
		if v.Dims[d] = m.integer(t.site, dim(m)); v.Dims[d] < 0 {
			m.failf(t.site, "%s is declared with the negative size %d", t.name, v.Dims[d])
		}
	}
	m.site = t.site
	n := m.arena.Count(v.Dims...)
	m.spend(1 + n/8)
	if t.kind == value.Tuple {
		v.Parts = m.arena.Values(n * len(t.parts))
		for i := range v.Parts {
			v.Parts[i] = t.parts[i%len(t.parts)].allocate(m)
		}
		return v
	}
	v.Data = m.arena.Reals(n)
	fill := unset(t.kind)
	for i := range v.Data {
		v.Data[i] = fill
	}
	return v
}

func (c *compiler) declare(s *check.Declare) statement {
	v := s.Variable
	t, slot, fill := c.sizedType(s.Type, c.site(&s.Node), v.Name), v.Slot, unset(v.Type.Kind)
	c.order[v] = len(c.order) + 1
	c.program.types[s] = t
	create := func(m *Machine) flow {
		m.values[slot] = t.allocate(m)
		return next
	}
	if v.Type.IsScalar() {
		create = func(m *Machine) flow {
			m.reals[slot] = fill
			return next
		}
	}
	if s.Init == nil {
		return create
	}
	target := &check.Ref{Typed: check.Typed{Node: s.Node, T: v.Type}, Variable: v}
	initialise := c.statement(&check.Assign{Node: s.Node, Target: target, Value: s.Init})
	return func(m *Machine) flow {
		create(m)
		return initialise(m)
	}
}

// Declare makes a global variable, without its initial value, and returns a view of it.
func (m *Machine) Declare(s *check.Declare) value.Value {
	m.bind(s.Variable, m.program.types[s].allocate(m))
	return m.Value(s.Variable)
}

// Constraints evaluates the constraints of a global that has been declared. It calls visit with the
// variable or, for tuples, with each of their parts in turn.
func (m *Machine) Constraints(s *check.Declare, visit func(*constraint.Declared)) {
	m.program.types[s].constraints(m, m.Value(s.Variable), true, visit)
}

// Structures is Constraints without the bounds, offsets and multipliers, so it evaluates nothing.
func (m *Machine) Structures(s *check.Declare, visit func(*constraint.Declared)) {
	m.program.types[s].constraints(m, m.Value(s.Variable), false, visit)
}

func (t *sizedType) constraints(m *Machine, v value.Value, bounds bool, visit func(*constraint.Declared)) {
	if t.kind == value.Tuple {
		for i, part := range v.Parts {
			t.parts[i%len(t.parts)].constraints(m, part, bounds, visit)
		}
		return
	}
	mark := m.arena.Mark()
	limit := func(x container) []graph.Real {
		if x == nil || !bounds {
			return nil
		}
		bound := x(m)
		if want := v.Dims[len(v.Dims)-len(bound.Dims):]; !slices.Equal(bound.Dims, want) && len(v.Data) > 0 {
			m.failf(t.site, "a constraint of %s has size %s, but must have size %s", t.name, sizeOf(bound.Dims), sizeOf(want))
		}
		return bound.Data
	}
	m.declared = constraint.Declared{
		Name: t.name, Value: v, Structure: t.structure,
		Lower: limit(t.lower), Upper: limit(t.upper), Offset: limit(t.offset), Multiplier: limit(t.multiplier),
	}
	m.at(t.site)
	visit(&m.declared)
	m.spend(1 + len(v.Data)/8)
	m.arena.Release(mark)
}

// Validate checks the globals that statements declare against their constraints.
func (m *Machine) Validate(statements []check.Stmt) {
	for _, s := range statements {
		if s, ok := s.(*check.Declare); ok {
			m.Constraints(s, func(d *constraint.Declared) { d.Check(m.b, m.arena, m.Lenient) })
		}
	}
}
