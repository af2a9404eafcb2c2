package syntax

import (
	"math"
	"strconv"
	"strings"
)

const lowest = 1

// precedence ranks the infix operators that bind less tightly than the prefix ones. All group to the left.
var precedence = map[string]int{
	"||": lowest,
	"&&": 2,
	"==": 3, "!=": 3,
	"<": 4, "<=": 4, ">": 4, ">=": 4,
	"+": 5, "-": 5,
	"*": 6, "/": 6, "%": 6, ".*": 6, "./": 6,
	"%/%": 7, `\`: 7,
}

// expression = binary ["?" expression ":" expression]
func (p *parser) expression() Expr {
	return p.conditionalFrom(p.binary(lowest))
}

func (p *parser) conditionalFrom(cond Expr) Expr {
	pos := p.pos()
	if !p.take("?") {
		return cond
	}
	p.enter()
	defer p.leave()
	e := &Conditional{Pos: pos, Cond: cond, Then: p.expression()}
	p.expect(":")
	e.Else = p.expression()
	return e
}

// binary = unary {operator unary}, over the operators of at least the given precedence.
func (p *parser) binary(atLeast int) Expr { return p.binaryFrom(p.unary(), atLeast) }

func (p *parser) binaryFrom(x Expr, atLeast int) Expr {
	for precedence[p.token.text] >= atLeast {
		pos, op := p.pos(), p.token.text
		p.advance()
		x = &Binary{Pos: pos, Op: op, X: x, Y: p.binary(precedence[op] + 1)}
	}
	return x
}

// unary = ("-" | "+" | "!") unary | postfix [("^" | ".^") unary]
func (p *parser) unary() Expr {
	p.enter()
	defer p.leave()
	pos, op := p.pos(), p.token.text
	if p.take("-") || p.take("+") || p.take("!") {
		return &Unary{Pos: pos, Op: op, X: p.unary()}
	}
	x := p.postfix()
	pos, op = p.pos(), p.token.text
	if p.take("^") || p.take(".^") {
		return &Binary{Pos: pos, Op: op, X: x, Y: p.unary()}
	}
	return x
}

// postfix = primary {"'" | "[" index {"," index} "]" | field}
func (p *parser) postfix() Expr {
	x := p.primary()
	for {
		switch pos := p.pos(); {
		case p.take("'"):
			x = &Unary{Pos: pos, Op: "'", X: x}
		case p.take("["):
			indices := list(p, p.index, "]")
			if indices == nil {
				indices = []Index{{}}
			}
			x = &Indexed{Pos: pos, X: x, Indices: indices}
		case p.token.kind == field:
			n, err := strconv.Atoi(p.token.text[1:])
			if err != nil {
				panic(pos.Errorf("no tuple has so many parts"))
			}
			p.advance()
			x = &Projection{Pos: pos, X: x, Field: n}
		default:
			return x
		}
	}
}

// index = [expression] [":" [expression]]
func (p *parser) index() Index {
	optional := func() Expr {
		if p.is(":") || p.is(",") || p.is("]") {
			return nil
		}
		return p.expression()
	}
	first := optional()
	if p.take(":") {
		return Index{From: first, To: optional()}
	}
	return Index{At: first}
}

// primary = numeral | name | call | "{" list "}" | "[" list "]" | "(" expression ["," list] ")"
func (p *parser) primary() Expr {
	pos := p.pos()
	switch {
	case p.token.kind == numeral:
		return p.number()
	case p.take("{"):
		if p.is("}") {
			panic(pos.Errorf("an array literal needs at least one element").WithHint("for an empty array use rep_array(0, 0)"))
		}
		return &ArrayLiteral{Pos: pos, Elements: list(p, p.expression, "}")}
	case p.take("["):
		return &RowLiteral{Pos: pos, Elements: list(p, p.expression, "]")}
	case p.take("("):
		first := p.expression()
		if p.take(",") {
			return &TupleLiteral{Pos: pos, Elements: append([]Expr{first}, list(p, p.expression, ")")...)}
		}
		p.expect(")")
		return first
	case p.take("target"):
		p.expect("(")
		p.expect(")")
		return &Call{Pos: pos, Name: "target"}
	case p.token.kind != word || keywords[p.token.text]:
		panic(p.expected("an expression"))
	}
	name := p.name()
	if p.take("(") {
		return p.call(pos, name)
	}
	return &Name{Pos: pos, Name: name}
}

// call = name "(" [expression ["|" [list] | "," list]] ")"
func (p *parser) call(pos Pos, name string) Expr {
	call := &Call{Pos: pos, Name: name}
	if p.take(")") {
		return call
	}
	call.Args = []Expr{p.expression()}
	if p.take(")") {
		return call
	}
	call.Separator, call.Bar = p.pos(), p.is("|")
	if !p.take("|") && !p.take(",") {
		panic(p.expected(`"," or ")"`))
	}
	if !call.Bar && p.is(")") {
		panic(p.expected("an expression"))
	}
	call.Args = append(call.Args, list(p, p.expression, ")")...)
	return call
}

func (p *parser) number() Expr {
	n := &Number{Pos: p.pos(), IsInt: !strings.ContainsAny(p.token.text, ".eE")}
	var err error
	if n.Value, err = strconv.ParseFloat(strings.ReplaceAll(p.token.text, "_", ""), 64); err != nil {
		panic(n.Errorf("%s is too large for a real", p.token))
	}
	if n.IsInt && n.Value > math.MaxInt32 {
		panic(n.Errorf("%s is too large for an int, which is at most %d", p.token, math.MaxInt32).WithHint("add .0 to make it a real"))
	}
	p.advance()
	return n
}
