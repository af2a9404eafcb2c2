package syntax

import (
	"slices"
	"strings"
)

// MaxDepth bounds how deeply expressions, statements and types nest, so that no pass over a tree can
// exhaust the stack. A chain of operators or of else-ifs counts as nesting.
const MaxDepth = 2000

// TooDeep is the error for passing a limit on nesting at pos.
func TooDeep(pos Pos, limit int) *Error {
	return pos.Errorf("the program nests more than %d levels deep", limit).WithHint("split it with variables or loops")
}

// ParseProgram parses a Stan program. As from every Parse function, the error is an *Error.
func ParseProgram(source *Source) (*Program, error) { return parse(source, (*parser).program) }

// ParseExpression parses one expression.
func ParseExpression(source *Source) (Expr, error) { return parse(source, (*parser).expression) }

// ParseStatements parses the inside of a block, whose last semicolon may be left out.
func ParseStatements(source *Source) ([]Stmt, error) {
	return parse(source, func(p *parser) []Stmt {
		p.fragment = true
		return p.statements()
	})
}

// ParseDistribution parses what follows a ~, such as normal(0, 1), without truncation.
func ParseDistribution(source *Source) (*Call, error) { return parse(source, (*parser).distribution) }

func parse[T any](source *Source, rule func(*parser) T) (result T, err error) {
	defer Catch(&err)
	p := &parser{scanner: scanner{source: source}}
	p.advance()
	tree := rule(p)
	if p.token.kind != endOfText {
		panic(p.expected("the end of the text"))
	}
	return tree, nil
}

// parser descends recursively, and panics with an *Error at the first fault.
type parser struct {
	scanner
	depth    int
	repeated int  // bytes of types that stand for several variables, which later passes go over again
	fragment bool // the end of the text also ends a statement
}

func (p *parser) pos() Pos { return p.at(p.token.offset) }

func (p *parser) is(text string) bool { return p.token.text == text }

func (p *parser) take(text string) bool {
	if !p.is(text) {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(text string) {
	if !p.take(text) {
		panic(p.expected(`"` + text + `"`))
	}
}

func (p *parser) expected(what string) *Error {
	return p.pos().Errorf("expected %s, but found %s", what, p.token)
}

func (p *parser) peek() token {
	ahead := p.scanner
	ahead.advance()
	return ahead.token
}

// since returns the text from offset to the end of the last token taken.
func (p *parser) since(offset int) string { return p.source.Text[offset:p.previous.end()] }

func (p *parser) enter() {
	if p.depth++; p.depth > MaxDepth {
		panic(TooDeep(p.pos(), MaxDepth))
	}
}

func (p *parser) leave() { p.depth-- }

// semicolon reports a missing one where it belongs, not at the start of the next line.
func (p *parser) semicolon() {
	if !p.take(";") && (!p.fragment || p.token.kind != endOfText) {
		panic(p.at(p.previous.end()).Errorf(`expected ";", but found %s`, p.token))
	}
}

func (p *parser) name() string {
	switch t := p.token; {
	case t.kind != word:
		panic(p.expected("a name"))
	case keywords[t.text]:
		panic(p.pos().Errorf("%s is a reserved word, so cannot be a name", t))
	case !IsName(t.text):
		panic(p.pos().Errorf("names that end in __ are reserved"))
	}
	p.advance()
	return p.previous.text
}

// list parses item {"," item} closer, or closer alone.
func list[T any](p *parser, item func() T, closer string) []T {
	var items []T
	for !p.take(closer) {
		if len(items) > 0 && !p.take(",") {
			panic(p.expected(`"," or "` + closer + `"`))
		}
		items = append(items, item())
	}
	return items
}

// program = {blockName "{" {function | statement} "}"}
func (p *parser) program() *Program {
	program := new(Program)
	for next := Functions; p.token.kind != endOfText; {
		pos := p.pos()
		block := p.blockName()
		if block == next-1 {
			panic(pos.Errorf("there is a %s block already", block))
		}
		if block < next {
			panic(pos.Errorf("the %s block must come before the %s block", block, next-1))
		}
		next = block + 1
		p.expect("{")
		if block == Functions {
			for !p.is("}") {
				program.Functions = append(program.Functions, p.function())
			}
		} else {
			program.Blocks[block] = p.statements()
		}
		p.expect("}")
	}
	return program
}

func (p *parser) blockName() Block {
	name := p.token.text
	if next := p.peek(); next.kind == word {
		name += " " + next.text
	}
	block := slices.Index(blockNames[:], name)
	if block < 0 {
		panic(p.expected("a block (" + strings.Join(blockNames[:], ", ") + ")").WithHint(DidYouMean(name, blockNames[:])))
	}
	for range strings.Fields(name) {
		p.advance()
	}
	return Block(block) //nolint:gosec // an index of blockNames
}

// function = ("void" | unsizedType) name "(" [argument {"," argument}] ")" (";" | statement)
func (p *parser) function() *Function {
	f := new(Function)
	if !p.take("void") {
		result := p.unsizedType()
		f.Result = &result
	}
	f.Pos = p.pos()
	f.Name = p.name()
	p.expect("(")
	f.Args = list(p, p.argument, ")")
	if !p.take(";") {
		f.Body = p.statement()
	}
	return f
}

// argument = ["data"] unsizedType name
func (p *parser) argument() Argument {
	arg := Argument{DataOnly: p.take("data")}
	arg.Type = p.unsizedType()
	arg.Pos = p.pos()
	arg.Name = p.name()
	return arg
}
