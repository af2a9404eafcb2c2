package check

import (
	"strings"

	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
)

func (c *checker) expr(e syntax.Expr) Expr {
	c.enter(e.Position())
	defer c.leave()
	switch e := e.(type) {
	case *syntax.Number:
		if e.IsInt {
			return &Literal{c.typed(e.Pos, intType), e.Value}
		}
		return &Literal{c.typed(e.Pos, realType), e.Value}
	case *syntax.Name:
		return c.variable(e)
	case *syntax.Unary:
		return c.apply(e.Pos, e.Op, []Expr{c.expr(e.X)})
	case *syntax.Binary:
		if e.Op == "&&" || e.Op == "||" {
			what := "each side of " + e.Op
			return &Logical{c.typed(e.Pos, intType), e.Op == "&&", c.scalar(e.X, what), c.scalar(e.Y, what)}
		}
		return c.operator(e.Pos, e.Op, c.expr(e.X), c.expr(e.Y))
	case *syntax.Conditional:
		cond := c.scalar(e.Cond, "a condition")
		sides := c.unify([]Expr{c.expr(e.Then), c.expr(e.Else)}, "the two sides of ? :")
		return &Conditional{c.typed(e.Pos, sides[0].Type()), cond, sides[0], sides[1]}
	case *syntax.Call:
		call := c.call(e)
		if call.Type().Kind == value.Void {
			panic(e.Errorf("%s returns nothing, so cannot be used as a value", e.Name))
		}
		return call
	case *syntax.Indexed:
		return c.indexed(e)
	case *syntax.Projection:
		return c.projection(e)
	case *syntax.ArrayLiteral:
		elements := c.unify(c.exprs(e.Elements), "the elements of an array")
		return &Construct{c.typed(e.Pos, bounded(e.Pos, elements[0].Type().Array(1))), elements}
	case *syntax.RowLiteral:
		return c.rowLiteral(e)
	case *syntax.TupleLiteral:
		elements := c.exprs(e.Elements)
		return &Construct{c.typed(e.Pos, bounded(e.Pos, value.TupleOf(typesOf(elements)...))), elements}
	default:
		panic(e.Position().Errorf("only print, reject and fatal_error take strings"))
	}
}

func (c *checker) exprs(list []syntax.Expr) []Expr {
	checked := make([]Expr, len(list))
	for i, e := range list {
		checked[i] = c.expr(e)
	}
	return checked
}

func typesOf(list []Expr) []value.Type {
	types := make([]value.Type, len(list))
	for i, e := range list {
		types[i] = e.Type()
	}
	return types
}

func (c *checker) operator(pos syntax.Pos, op string, x, y Expr) Expr {
	if op == "/" && x.Type().Is(value.Int) && y.Type().Is(value.Int) && c.informal(pos) {
		x = c.promote(x, realType)
	}
	return c.apply(pos, op, []Expr{x, y})
}

// integer checks an expression that must be an int. It passes nil through.
func (c *checker) integer(e syntax.Expr, what string) Expr {
	if e == nil {
		return nil
	}
	return c.convert(c.expr(e), intType, what)
}

func (c *checker) scalar(e syntax.Expr, what string) Expr {
	checked := c.expr(e)
	if !checked.Type().IsScalar() {
		panic(mismatch(checked, what, "an int or a real"))
	}
	return checked
}

// convert returns e as a value of type t.
func (c *checker) convert(e Expr, t value.Type, what string) Expr {
	converted := c.tryConvert(e, t)
	if converted == nil {
		panic(mismatch(e, what, article(t)).WithHint(conversionHint(e.Type(), t)))
	}
	return converted
}

func (c *checker) tryConvert(e Expr, t value.Type) Expr {
	if _, ok := e.Type().Promotions(t); ok {
		return c.promote(e, t)
	}
	for _, other := range c.otherReadings(e) {
		if _, ok := other.Type().Promotions(t); ok {
			return c.promote(other, t)
		}
	}
	return nil
}

// promote is for an e that is known to be promotable to t.
func (c *checker) promote(e Expr, t value.Type) Expr {
	if e.Type().Equal(t) {
		return e
	}
	return &Promote{c.typed(e.Where().Pos, t), e}
}

func mismatch(e Expr, what, want string) *syntax.Error {
	return e.Where().Errorf("%s must be %s, but is %s", what, want, article(e.Type()))
}

func article(t value.Type) string {
	name := t.String()
	if strings.HasPrefix(name, "int") || strings.HasPrefix(name, "array") {
		return "an " + name
	}
	return "a " + name
}

func conversionHint(from, to value.Type) string {
	switch {
	case from.Is(value.Vector) && to.Is(value.RowVector), from.Is(value.RowVector) && to.Is(value.Vector):
		return "transpose it with '"
	case from.Rank() != to.Rank() || from.IsScalar() || from.Kind == value.Tuple:
		return ""
	case to.Depth == 0:
		return "convert it with to_" + to.Kind.String()
	case to.Equal(realType.Array(1)):
		return "convert it with to_array_1d"
	default:
		return ""
	}
}

// unify promotes expressions to their one common type.
func (c *checker) unify(list []Expr, what string) []Expr {
	common := list[0].Type()
	for _, e := range list[1:] {
		wider := widen(common, e.Type())
		if _, ok := e.Type().Promotions(wider); !ok {
			panic(e.Where().Errorf("%s must have one type, but are %s and %s", what, common, e.Type()))
		}
		common = wider
	}
	for i, e := range list {
		list[i] = c.promote(e, common)
	}
	return list
}

// widen returns t with reals wherever u has them in place of t's ints.
func widen(t, u value.Type) value.Type {
	wider := value.Type{Kind: t.Kind, Depth: t.Depth}
	if t.Kind == value.Int && u.Kind == value.Real {
		wider.Kind = value.Real
	}
	for i, part := range t.Parts {
		if i < len(u.Parts) {
			part = widen(part, u.Parts[i])
		}
		wider.Parts = append(wider.Parts, part)
	}
	return wider
}

func (c *checker) rowLiteral(e *syntax.RowLiteral) Expr {
	elements := c.exprs(e.Elements)
	element, result := realType, value.RowVector
	if len(elements) > 0 && elements[0].Type().Is(value.RowVector) {
		element, result = value.RowVector.Type(), value.Matrix
	}
	for i, x := range elements {
		elements[i] = c.convert(x, element, "an element of this "+result.String())
	}
	return &Construct{c.typed(e.Pos, result.Type()), elements}
}

func (c *checker) projection(e *syntax.Projection) Expr {
	x := c.expr(e.X)
	t := x.Type()
	if !t.Is(value.Tuple) {
		panic(e.Errorf("only a tuple has numbered parts, and this is %s", article(t)))
	}
	if e.Field < 1 || e.Field > len(t.Parts) {
		panic(e.Errorf("this tuple has parts 1 to %d, not %d", len(t.Parts), e.Field))
	}
	return &Projection{c.typed(e.Pos, t.Parts[e.Field-1]), x, e.Field - 1}
}

func (c *checker) indexed(e *syntax.Indexed) Expr {
	x := c.withRank(c.expr(e.X), len(e.Indices))
	if rank := x.Type().Rank(); len(e.Indices) > rank {
		panic(e.Errorf("too many indices: %s takes %d, not %d", article(x.Type()), rank, len(e.Indices)))
	}
	var indices []Index
	if inner, ok := x.(*Indexed); ok && allSingle(inner.Indices) {
		x, indices = inner.X, inner.Indices
	}
	for _, index := range e.Indices {
		indices = append(indices, c.index(index))
	}
	return c.withIndices(x, indices)
}

// withIndices has the position of what is indexed, where a reader sees the expression begin.
func (c *checker) withIndices(x Expr, indices []Index) Expr {
	return &Indexed{c.typed(x.Where().Pos, indexedType(x.Type(), indices)), x, indices}
}

func allSingle(indices []Index) bool {
	for _, index := range indices {
		if index.Kind != Single {
			return false
		}
	}
	return true
}

func (c *checker) index(index syntax.Index) Index {
	if index.At == nil {
		const what = "each end of a range"
		return Index{Kind: Range, From: c.integer(index.From, what), To: c.integer(index.To, what)}
	}
	e := c.expr(index.At)
	if at := c.tryConvert(e, intType); at != nil {
		return Index{Kind: Single, At: at}
	}
	if at := c.tryConvert(e, intType.Array(1)); at != nil {
		return Index{Kind: Multiple, At: at}
	}
	panic(mismatch(e, "an index", "an int or an array[] int"))
}

func indexedType(t value.Type, indices []Index) value.Type {
	single := func(i int) bool { return i < len(indices) && indices[i].Kind == Single }
	result := t
	for i := range min(t.Depth, len(indices)) {
		if single(i) {
			result.Depth--
		}
	}
	switch first, second := single(t.Depth), single(t.Depth+1); {
	case first && (second || t.Kind != value.Matrix):
		result.Kind = value.Real
	case first:
		result.Kind = value.RowVector
	case second:
		result.Kind = value.Vector
	}
	return result
}
