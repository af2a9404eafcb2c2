package syntax

import (
	"maps"
	"slices"
	"strings"
)

// typeName describes a word that begins a type.
type typeName struct {
	base      Base
	structure Structure
	// How many sizes are written. A matrix given one is square.
	fewest, most int
}

var typeNames = map[string]typeName{
	"int":                      {Int, Unstructured, 0, 0},
	"real":                     {Real, Unstructured, 0, 0},
	"vector":                   {Vector, Unstructured, 1, 1},
	"row_vector":               {RowVector, Unstructured, 1, 1},
	"matrix":                   {Matrix, Unstructured, 2, 2},
	"ordered":                  {Vector, Ordered, 1, 1},
	"positive_ordered":         {Vector, PositiveOrdered, 1, 1},
	"simplex":                  {Vector, Simplex, 1, 1},
	"unit_vector":              {Vector, UnitVector, 1, 1},
	"sum_to_zero_vector":       {Vector, SumToZeroVector, 1, 1},
	"sum_to_zero_matrix":       {Matrix, SumToZeroMatrix, 2, 2},
	"row_stochastic_matrix":    {Matrix, RowStochasticMatrix, 2, 2},
	"column_stochastic_matrix": {Matrix, ColumnStochasticMatrix, 2, 2},
	"corr_matrix":              {Matrix, CorrMatrix, 1, 1},
	"cov_matrix":               {Matrix, CovMatrix, 1, 1},
	"cholesky_factor_corr":     {Matrix, CholeskyFactorCorr, 1, 1},
	"cholesky_factor_cov":      {Matrix, CholeskyFactorCov, 1, 2},
}

func (p *parser) atType() bool {
	_, ok := typeNames[p.token.text]
	return ok || p.is("array") || p.is("tuple") || p.atComplex()
}

func (p *parser) atComplex() bool {
	return keywords[p.token.text] && strings.HasPrefix(p.token.text, "complex")
}

func (p *parser) typeName() typeName {
	if p.atComplex() {
		panic(unsupportedComplex(p.pos()))
	}
	name, ok := typeNames[p.token.text]
	if !ok {
		panic(p.expected("a type").WithHint(typeHint(p.token.text)))
	}
	p.advance()
	return name
}

func typeHint(text string) string {
	return DidYouMean(text, append(slices.Collect(maps.Keys(typeNames)), "array", "tuple"))
}

// unsizedType = ["array" "[" {","} "]"] (typeName | "tuple" "(" unsizedType "," unsizedType ... ")")
func (p *parser) unsizedType() UnsizedType {
	p.enter()
	defer p.leave()
	var t UnsizedType
	if p.take("array") {
		t.Dims = p.unsizedDims()
	}
	pos := p.pos()
	if p.take("tuple") {
		t.Base, t.Fields = Tuple, tupleOf(p, p.unsizedType)
		return t
	}
	name := p.typeName()
	written := p.previous.text
	if name.structure != Unstructured || p.is("<") {
		panic(pos.Errorf("a function's argument or result cannot have a constraint").WithHint("use a plain int, real, vector or matrix"))
	}
	if p.is("[") {
		start := p.token.offset
		if next := p.peek().text; next != "," && next != "]" {
			panic(p.pos().Errorf("a function's argument or result is declared without sizes"))
		}
		p.unsizedDims()
		panic(removedArray(pos, len(p.since(pos.Offset)), "array"+p.since(start)+" "+written))
	}
	t.Base = name.base
	return t
}

func (p *parser) unsizedDims() int {
	p.expect("[")
	dims := 1
	for p.take(",") {
		dims++
	}
	if !p.take("]") {
		panic(p.expected(`"," or "]"`).WithHint("a function's argument or result is declared without sizes"))
	}
	return dims
}

func removedArray(pos Pos, length int, rewritten string) *Error {
	return pos.Errorf("this way to declare an array was removed from Stan").WithHint(pos.Rewrite(length, rewritten))
}

// tupleOf parses "(" part "," [part {"," part}] ")".
func tupleOf[T any](p *parser, part func() T) []T {
	p.expect("(")
	first := part()
	p.expect(",")
	return append([]T{first}, list(p, part, ")")...)
}

// sizedType = ["array" sizes] (typeName [bounds] [sizes] | "tuple" "(" sizedType "," sizedType ... ")")
func (p *parser) sizedType() *SizedType {
	p.enter()
	defer p.leave()
	t := &SizedType{Pos: p.pos()}
	if p.take("array") {
		t.ArrayDims = p.sizes()
	}
	if p.take("tuple") {
		t.Base, t.Fields = Tuple, tupleOf(p, p.sizedType)
		return t
	}
	name := p.typeName()
	written := p.previous.text
	t.Base, t.Structure = name.base, name.structure
	if p.is("<") {
		if t.Structure != Unstructured {
			panic(p.pos().Errorf("%s is a constraint already, and cannot take another", written))
		}
		p.bounds(t)
	}
	if name.most == 0 {
		return t
	}
	pos := p.pos()
	t.Sizes = p.sizes()
	if n := len(t.Sizes); n < name.fewest || n > name.most {
		panic(pos.Errorf("%s takes %s, not %d", written, [...]string{1: "one size", 2: "two sizes"}[name.most], n))
	}
	if t.Base == Matrix && len(t.Sizes) == 1 {
		t.Sizes = append(t.Sizes, t.Sizes[0])
	}
	return t
}

// sizes = "[" expression {"," expression} "]"
func (p *parser) sizes() []Expr {
	if !p.take("[") {
		panic(p.expected("sizes in [ ]"))
	}
	if p.is("]") {
		panic(p.expected("a size"))
	}
	return list(p, p.expression, "]")
}

// bounds = "<" key "=" sum {"," key "=" sum} ">"
func (p *parser) bounds(t *SizedType) {
	pos := p.pos()
	keys := []string{"lower", "upper", "offset", "multiplier"}
	fields := []*Expr{&t.Lower, &t.Upper, &t.Offset, &t.Multiplier}
	p.expect("<")
	for more := true; more; more = p.take(",") {
		i := slices.Index(keys, p.token.text)
		if i < 0 {
			panic(p.expected("lower, upper, offset or multiplier").WithHint(DidYouMean(p.token.text, keys)))
		}
		if *fields[i] != nil {
			panic(p.pos().Errorf("%s is given twice", keys[i]))
		}
		p.advance()
		p.expect("=")
		*fields[i] = p.binary(precedence["+"])
	}
	p.expect(">")
	if t.Offset == nil && t.Multiplier == nil {
		return
	}
	if t.Base == Int {
		panic(pos.Errorf("an int cannot have an offset or multiplier"))
	}
	if t.Lower != nil || t.Upper != nil {
		panic(pos.Errorf("a variable cannot have both bounds and an offset or multiplier"))
	}
}

// declarations = sizedType name ["=" expression] {"," name ["=" expression]} ";"
func (p *parser) declarations() []Stmt {
	t := p.sizedType()
	written := p.since(t.Pos.Offset)
	var all []Stmt
	for more := true; more; more = p.take(",") {
		d := &Declaration{Pos: p.pos(), Type: t}
		d.Name = p.name()
		if start := p.token.offset; p.is("[") {
			p.sizes()
			panic(removedArray(t.Pos, len(p.since(t.Pos.Offset)), "array"+p.since(start)+" "+written+" "+d.Name))
		}
		if p.take("=") {
			d.Init = p.expression()
		}
		if all = append(all, d); len(all) > 1 {
			const maxRepeated = 1 << 20
			if p.repeated += len(written); p.repeated > maxRepeated {
				panic(d.Errorf("too many variables share their declarations").WithHint("use an array"))
			}
		}
	}
	p.refuseArrow()
	p.semicolon()
	return all
}
