// Package interp runs checked Stan programs over a graph.Builder, as trees of closures.
//
// On a tape it is an ordinary interpreter. On a trace the parameters are symbols: a branch on one
// runs both sides and selects between them, and a statement that needs a symbol's value becomes a
// graph.Operation that interprets it each time the compiled program runs.
//
// The tests are the Stan programs in testdata, each of which is run both ways.
package interp

import (
	"fmt"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
)

type (
	// scalar evaluates an int or a real, and leaves the arena as it found it.
	scalar func(m *Machine) graph.Real
	// container evaluates anything. The result may share storage with variables, and its consumer
	// releases the arena.
	container func(m *Machine) value.Value
	statement func(m *Machine) flow
)

// flow says how a statement ended.
type flow uint8

const (
	next flow = iota
	broke
	continued
	returned
	rejected // on a trace: the program fails wherever this point is reached
)

// Program is a checked program made ready to run. It is immutable.
type Program struct {
	*check.Program
	statements  map[check.Stmt]statement // of the blocks
	model       statement                // the model block as one scope
	types       map[*check.Declare]*sizedType
	positions   []syntax.Pos // by site
	readsTarget bool
	switches    bool // a function calls one of those that are switching
	kinks       bool // or one of those that are bending
	exponents   bool // a function has one, for a survey
}

// compiler turns the checked tree into closures.
type compiler struct {
	program   *Program
	functions map[*check.Function]*function
	waiting   []*function // called, and compiled last
	watched   bool        // see Watch
	// order numbers the declarations from 1, so that comparing numbers tells whether a variable was
	// declared before a statement.
	order map[*check.Variable]int
	unit
}

// unit is what the compiler knows of the function, or the blocks, that it is in.
type unit struct {
	uses          []use
	draws         int // how many calls so far may draw a container
	inFunction    bool
	nested        bool // within a loop or a function
	jumps         bool // the innermost loop has a break, a continue or a condition
	returns       int  // how many return statements so far
	depth, height int  // of closures, now and at most
}

// use is one mention of a variable.
type use struct {
	*check.Variable
	written  bool
	resizing bool // it is written whole, and takes a new size if it is empty
}

// Compile prepares a program.
func Compile(checked *check.Program) *Program { return compileProgram(checked, false) }

func compileProgram(checked *check.Program, watched bool) *Program {
	p := &Program{
		Program:    checked,
		statements: map[check.Stmt]statement{},
		types:      map[*check.Declare]*sizedType{},
		positions:  make([]syntax.Pos, checked.Sites+1),
	}
	c := &compiler{program: p, functions: map[*check.Function]*function{}, order: map[*check.Variable]int{}}
	c.watched = watched
	for block, body := range checked.Blocks {
		before := c.here()
		for _, s := range body {
			p.statements[s] = c.statement(s)
		}
		if syntax.Block(block) == syntax.Model {
			p.model = c.interpretable(&check.Block{Body: body}, before, true, func(m *Machine) flow {
				m.Run(body)
				return next
			})
		}
	}
	c.finishFunctions()
	return p
}

// site returns the number by which a machine says that it is at n. Zero is nowhere.
func (c *compiler) site(n *check.Node) int {
	c.program.positions[n.Site+1] = n.Pos
	return n.Site + 1
}

// descend counts one more level of closures until its result is called.
func (c *compiler) descend() func() {
	c.depth++
	c.height = max(c.height, c.depth)
	return func() { c.depth-- }
}

func each[From, To any](xs []From, f func(From) To) []To {
	out := make([]To, len(xs))
	for i, x := range xs {
		out[i] = f(x)
	}
	return out
}

func unknown(node any) string { return fmt.Sprintf("interp: unexpected %T", node) }
