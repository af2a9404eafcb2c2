package check

import (
	"fmt"
	"strings"

	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// statements returns one statement for each that it is given.
func (c *checker) statements(list []syntax.Stmt) []Stmt {
	checked := make([]Stmt, len(list))
	for i, s := range list {
		checked[i] = c.statement(s)
	}
	return checked
}

func (c *checker) statement(s syntax.Stmt) Stmt {
	c.enter(s.Position())
	defer c.leave()
	switch s := s.(type) {
	case *syntax.Declaration:
		return c.declaration(s)
	case *syntax.Assignment:
		return c.assignment(s)
	case *syntax.TargetIncrement:
		c.allow(s.Pos, "target +=", addingToTarget)
		return &Increment{Node: c.node(s.Pos), Value: c.summand(s.Value)}
	case *syntax.Tilde:
		return c.tilde(s)
	case *syntax.CallStatement:
		call := c.call(s.Call)
		if t := call.Type(); t.Kind != value.Void {
			panic(s.Errorf("%s returns %s, which is not used", s.Call.Name, article(t)).WithHint("assign it, or add it with target +="))
		}
		return &Evaluate{c.node(s.Pos), call}
	case *syntax.Output:
		return c.output(s)
	case *syntax.If:
		checked := &If{Node: c.node(s.Pos), Cond: c.scalar(s.Cond, "a condition"), Then: c.statement(s.Then)}
		if s.Else != nil {
			checked.Else = c.statement(s.Else)
		}
		return checked
	case *syntax.While:
		return &While{c.node(s.Pos), c.scalar(s.Cond, "a condition"), c.loopBody(s.Body)}
	case *syntax.For:
		return c.loop(s)
	case *syntax.Compound:
		defer c.openScope()()
		return &Block{c.node(s.Pos), c.statements(s.Body)}
	case *syntax.Break:
		return &Break{c.inLoop(s.Pos, "break")}
	case *syntax.Continue:
		return &Continue{c.inLoop(s.Pos, "continue")}
	case *syntax.Return:
		return c.returnStatement(s)
	default:
		panic(fmt.Sprintf("check: unknown statement %T", s))
	}
}

func (c *checker) summand(e syntax.Expr) Expr {
	checked := c.expr(e)
	if checked.Type().Kind == value.Tuple {
		panic(checked.Where().Errorf("a tuple cannot be added to a log density"))
	}
	return checked
}

func (c *checker) assignment(s *syntax.Assignment) Stmt {
	if name, ok := s.Target.(*syntax.Name); ok && name.Name == "jacobian" && s.Op == "+" && c.visible[name.Name] == nil {
		c.allow(s.Pos, "jacobian +=", addingToJacobian)
		return &Increment{Node: c.node(s.Pos), Value: c.summand(s.Value), Jacobian: true}
	}
	target := c.expr(s.Target)
	name := c.assignable(target, map[*Variable]bool{})
	v := c.expr(s.Value)
	if s.Op != "" {
		v = c.operator(s.Pos, s.Op, target, v)
	}
	v = c.convert(v, target.Type(), "the value assigned to "+name)
	operation, _ := v.(*Builtin)
	return &Assign{c.node(s.Pos), target, v, s.Op != "" && operation != nil && operation.Args[0] == target}
}

// assignable checks the left side of an assignment, and describes it. whole collects the variables
// that a tuple assigns to without indices.
func (c *checker) assignable(e Expr, whole map[*Variable]bool) string {
	switch e := e.(type) {
	case *Ref:
		v := e.Variable
		if v.Global && v.Block != c.block {
			panic(e.Errorf("%s belongs to the %s block, so cannot be assigned to here", v.Name, v.Block))
		}
		if why := c.visible[v.Name].readOnly; why != "" {
			panic(e.Errorf("%s is %s, so cannot be assigned to", v.Name, why))
		}
		if whole[v] {
			panic(e.Errorf("%s is assigned to twice in one statement", v.Name))
		}
		if whole != nil {
			whole[v] = true
		}
		return v.Name
	case *Indexed:
		if _, nested := e.X.(*Indexed); nested {
			panic(e.Errorf("on the left of an assignment, no index can follow a range or a list of indices").WithHint("put all the indices in one [ ]"))
		}
		return "this part of " + strings.TrimPrefix(c.assignable(e.X, nil), "this part of ")
	case *Projection:
		return "this part of " + strings.TrimPrefix(c.assignable(e.X, nil), "this part of ")
	case *Construct:
		if e.T.Is(value.Tuple) && whole != nil {
			for _, part := range e.Elements {
				c.assignable(part, whole)
			}
			return "these variables"
		}
	}
	panic(e.Where().Errorf("only a variable, or a part of one, can be assigned to"))
}

func (c *checker) output(s *syntax.Output) Stmt {
	kind := map[string]OutputKind{"print": Print, "reject": Reject, "fatal_error": FatalError}[s.Name]
	if kind == Print && c.function != nil {
		c.function.Effects = true
	}
	checked := &Output{Node: c.node(s.Pos), Kind: kind}
	for _, arg := range s.Args {
		if text, ok := arg.(*syntax.String); ok {
			checked.Pieces = append(checked.Pieces, Piece{Text: text.Value})
		} else {
			checked.Pieces = append(checked.Pieces, Piece{Value: c.expr(arg)})
		}
	}
	return checked
}

func (c *checker) loop(s *syntax.For) Stmt {
	defer c.openScope()()
	declare := func(t value.Type) *binding {
		b := c.declare(s.Pos, s.Name, t)
		b.readOnly = "a loop's variable"
		return b
	}
	if s.To != nil {
		const what = "each end of a loop's range"
		from, to := c.integer(s.From, what), c.integer(s.To, what)
		return &For{c.node(s.Pos), declare(intType).Variable, from, to, c.loopBody(s.Body)}
	}
	over := c.preferInts(c.withRank(c.expr(s.From), 1))
	element := realType
	if t := over.Type(); t.Depth > 0 {
		element = t.Array(-1)
	} else if t.Rank() == 0 {
		panic(mismatch(over, "what a loop runs over", "a range such as 1:N, an array, a vector or a matrix"))
	}
	b := declare(element)
	b.dataOnly = c.firstNonData(over) == nil
	return &ForEach{c.node(s.Pos), b.Variable, over, c.loopBody(s.Body)}
}

func (c *checker) loopBody(body syntax.Stmt) Stmt {
	c.loops++
	defer func() { c.loops-- }()
	return c.statement(body)
}

func (c *checker) inLoop(pos syntax.Pos, word string) Node {
	if c.loops == 0 {
		panic(pos.Errorf("%s can only be used in a loop", word))
	}
	return c.node(pos)
}

func (c *checker) returnStatement(s *syntax.Return) Stmt {
	f := c.function
	switch {
	case f == nil:
		panic(s.Errorf("return can only be used in a function"))
	case s.Value == nil && f.Result.Kind != value.Void:
		panic(s.Errorf("%s must return %s", f.Name, article(f.Result)))
	case s.Value == nil:
		return &Return{Node: c.node(s.Pos)}
	case f.Result.Kind == value.Void:
		panic(s.Errorf("%s is void, so cannot return a value", f.Name))
	}
	return &Return{c.node(s.Pos), c.convert(c.expr(s.Value), f.Result, "what "+f.Name+" returns")}
}
