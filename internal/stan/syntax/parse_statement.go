package syntax

import "strings"

// statements = {declarations | statement}
func (p *parser) statements() []Stmt {
	var all []Stmt
	for !p.is("}") && p.token.kind != endOfText {
		if p.atType() {
			all = append(all, p.declarations()...)
		} else {
			all = append(all, p.statement())
		}
	}
	return all
}

func (p *parser) statement() Stmt {
	p.enter()
	defer p.leave()
	pos := p.pos()
	switch {
	case p.atType():
		return &Compound{Pos: pos, Body: p.declarations()}
	case p.take(";"):
		return &Compound{Pos: pos}
	case p.is("{") && !p.atArrayVariate():
		return p.compound()
	case p.take("profile"):
		p.expect("(")
		if p.token.kind != quoted {
			panic(p.expected("the profile's name, in quotes"))
		}
		p.advance()
		p.expect(")")
		return p.compound()
	case p.take("if"):
		s := &If{Pos: pos, Cond: p.condition(), Then: p.statement()}
		if p.take("else") {
			s.Else = p.statement()
		}
		return s
	case p.take("while"):
		return &While{Pos: pos, Cond: p.condition(), Body: p.statement()}
	case p.take("for"):
		return p.loop()
	}
	s := p.simpleStatement()
	p.semicolon()
	return s
}

// atArrayVariate tells {1, 2} ~ d(...) from a block, which holds a semicolon or an empty block.
func (p *parser) atArrayVariate() bool {
	const deepest = 8 // so that nested blocks are not each scanned to their first statement
	ahead := p.scanner
	for depth := 1; depth > 0; {
		ahead.advance()
		switch t := ahead.token; {
		case t.kind == endOfText, t.text == ";", t.text == "}" && ahead.previous.text == "{", depth > deepest:
			return false
		case t.text == "{":
			depth++
		case t.text == "}":
			depth--
		}
	}
	ahead.advance()
	return ahead.token.text == "~" || ahead.token.text == "["
}

// compound = "{" statements "}"
func (p *parser) compound() Stmt {
	s := &Compound{Pos: p.pos()}
	p.expect("{")
	s.Body = p.statements()
	p.expect("}")
	return s
}

func (p *parser) condition() Expr {
	p.expect("(")
	e := p.expression()
	p.expect(")")
	return e
}

// loop = "(" name "in" expression [":" expression] ")" statement
func (p *parser) loop() Stmt {
	p.expect("(")
	s := &For{Pos: p.pos()}
	s.Name = p.name()
	p.expect("in")
	s.From = p.expression()
	if p.take(":") {
		s.To = p.expression()
	}
	p.expect(")")
	s.Body = p.statement()
	return s
}

// simpleStatement is one that a semicolon follows.
func (p *parser) simpleStatement() Stmt {
	pos := p.pos()
	switch {
	case p.take("break"):
		return &Break{pos}
	case p.take("continue"):
		return &Continue{pos}
	case p.take("return"):
		if p.is(";") {
			return &Return{Pos: pos}
		}
		return &Return{Pos: pos, Value: p.expression()}
	case p.take("print"), p.take("reject"), p.take("fatal_error"):
		s := &Output{Pos: pos, Name: p.previous.text}
		p.expect("(")
		s.Args = list(p, p.printable, ")")
		return s
	case p.is("target") && p.peek().text != "(":
		p.advance()
		if !p.take("+=") {
			panic(p.expected(`"+=" after target`))
		}
		return &TargetIncrement{Pos: pos, Value: p.expression()}
	default:
		return p.expressionStatement()
	}
}

func (p *parser) printable() Expr {
	if p.token.kind != quoted {
		return p.expression()
	}
	s := &String{Pos: p.pos(), Value: strings.Trim(p.token.text, `"`)}
	p.advance()
	return s
}

// expressionStatement = expression (assignOperator expression | "~" distribution [truncation]) | call
func (p *parser) expressionStatement() Stmt {
	pos, first := p.pos(), p.token
	// Comparisons wait, so that the old arrow is not read as "less than minus".
	e := p.binary(precedence["+"])
	p.refuseArrow()
	e = p.conditionalFrom(p.binaryFrom(e, lowest))
	// A misspelt type reads as an expression before a name, or as a comparison with lower before =.
	comparison, _ := e.(*Binary)
	if _, isCall := e.(*Call); p.token.kind == word && !isCall || p.is("=") && comparison != nil && comparison.Op == "<" {
		panic(pos.Errorf("%s is not a type", first).WithHint(typeHint(first.text)))
	}
	switch op := p.token.text; op {
	case "=", "+=", "-=", "*=", "/=", ".*=", "./=":
		p.advance()
		return &Assignment{Pos: pos, Target: e, Op: strings.TrimSuffix(op, "="), Value: p.expression()}
	case "~":
		p.advance()
		s := &Tilde{Pos: pos, Variate: e, Distribution: p.distribution()}
		if p.take("T") {
			p.truncation(s)
		}
		return s
	}
	if call, ok := e.(*Call); ok {
		return &CallStatement{Pos: pos, Call: call}
	}
	panic(p.expected(`"=" or "~", to make a statement`))
}

func (p *parser) refuseArrow() {
	if p.is("<") && strings.HasPrefix(p.source.Text[p.token.offset:], "<-") {
		panic(p.pos().Errorf("assignment with <- was removed from Stan").WithHint(p.pos().Rewrite(len("<-"), "=")))
	}
}

// distribution = name "(" [expression {"," expression}] ")"
func (p *parser) distribution() *Call {
	if p.token.kind != word || p.peek().text != "(" {
		panic(p.expected("a distribution with its arguments, such as normal(0, 1)"))
	}
	call := &Call{Pos: p.pos()}
	call.Name = p.name()
	p.expect("(")
	call.Args = list(p, p.expression, ")")
	return call
}

// truncation = "[" [expression] "," [expression] "]"
func (p *parser) truncation(s *Tilde) {
	p.expect("[")
	if !p.is(",") {
		s.Lower = p.expression()
	}
	p.expect(",")
	if !p.is("]") {
		s.Upper = p.expression()
	}
	p.expect("]")
}
