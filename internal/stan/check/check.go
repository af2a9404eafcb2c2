package check

import (
	"cmp"
	"maps"
	"slices"

	"github.com/chainmill/chainmill/internal/stan/library"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// Options adapt the rules to programs that are put together from the fields of a request.
type Options struct {
	// Informal reports whether a text is such a field and not a Stan program. There 1/2 is 0.5,
	// and parameters may be integers. Nil means that no text is.
	Informal func(*syntax.Source) bool
	// Undeclared finds data that may be used without a declaration, or returns nil. The checker
	// declares it in the data block, once for each type in which it is used.
	Undeclared func(name string) (*Datum, error)
	// UndeclaredNames lists the names that Undeclared knows, for spelling hints.
	UndeclaredNames []string
	// Builtins are further functions, which take any number of scalars.
	Builtins map[string]*library.Overload
	// Nesting, if set, is a limit lower than syntax.MaxDepth.
	Nesting int
	// Poll, if set, is called now and then. Its error ends the check.
	Poll func() error
}

// Check resolves and checks a program. The error is a *syntax.Error, or the poll's.
func Check(tree *syntax.Program, options Options) (program *Program, err error) {
	var stopped error
	defer func() { err = cmp.Or(stopped, err) }()
	defer syntax.Catch(&err)
	c := &checker{
		options:    options,
		stopped:    &stopped,
		program:    new(Program),
		functions:  map[string][]*signature{},
		visible:    map[string]*binding{},
		sizes:      map[*Variable][]Expr{},
		knownData:  map[Expr]bool{},
		reread:     map[Expr][]Expr{},
		undeclared: map[string]*readings{},
	}
	c.checkFunctions(tree.Functions)
	c.slots = &c.program.Slots
	for c.block = syntax.Data; c.block < syntax.BlockCount; c.block++ {
		c.program.Blocks[c.block] = c.checkBlock(tree.Blocks[c.block])
	}
	c.program.Blocks[syntax.Data] = append(c.inferred, c.program.Blocks[syntax.Data]...)
	return c.program, nil
}

// checker panics with a *syntax.Error at the first fault.
type checker struct {
	options   Options
	stopped   *error // where the poll's error goes
	entered   int
	program   *Program
	functions map[string][]*signature

	visible  map[string]*binding
	declared []string // the names in visible, innermost last
	sizes    map[*Variable][]Expr
	slots    *int // the size of the present frame

	undeclared map[string]*readings
	inferred   []Stmt // declarations of the undeclared data that is used

	// These keep nested calls from going over their arguments again at every level.
	knownData map[Expr]bool
	reread    map[Expr][]Expr

	block    syntax.Block
	function *signature // nil outside the functions block
	scopes   int        // how many enclose the present statement
	loops    int
	depth    int
}

// binding is a variable with what the rules need to know of it.
type binding struct {
	*Variable
	readOnly string // why it cannot be assigned to, if it cannot
	dataOnly bool
}

func (c *checker) checkBlock(body []syntax.Stmt) []Stmt {
	if c.block == syntax.Model {
		defer c.openScope()()
	}
	if c.block == syntax.Data || c.block == syntax.Parameters {
		for _, s := range body {
			d, ok := s.(*syntax.Declaration)
			if empty, isBlock := s.(*syntax.Compound); isBlock && len(empty.Body) == 0 {
				continue
			}
			if !ok || d.Init != nil {
				panic(s.Position().Errorf("the %s block can only declare variables", c.block).
					WithHint("compute values in the " + (c.block + 1).String() + " block"))
			}
		}
	}
	return c.statements(body)
}

// openScope returns the function that closes the scope again.
func (c *checker) openScope() func() {
	height := len(c.declared)
	c.scopes++
	return func() {
		for _, name := range c.declared[height:] {
			delete(c.visible, name)
		}
		c.declared = c.declared[:height]
		c.scopes--
	}
}

func (c *checker) declare(pos syntax.Pos, name string, t value.Type) *binding {
	if earlier, ok := c.visible[name]; ok {
		if earlier.Source != pos.Source {
			panic(pos.Errorf("the name %s is already in use", name))
		}
		panic(pos.Errorf("%s is already declared, on line %d", name, earlier.Line()))
	}
	b := &binding{
		Variable: &Variable{Pos: pos, Name: name, Type: bounded(pos, t), Slot: *c.slots, Block: c.block, Global: c.scopes == 0},
		dataOnly: c.block == syntax.Data || c.block == syntax.TransformedData,
	}
	*c.slots++
	c.visible[name] = b
	c.declared = append(c.declared, name)
	return b
}

func (c *checker) variable(name *syntax.Name) Expr {
	if b, ok := c.visible[name.Name]; ok {
		return &Ref{c.typed(name.Pos, b.Type), b.Variable}
	}
	if ref := c.undeclaredData(name); ref != nil {
		return ref
	}
	if library.Has(name.Name) || c.functions[name.Name] != nil {
		if _, err := library.Resolve(name.Name, nil); err == nil {
			panic(name.Errorf("there is no variable named %s", name.Name).WithHint("for the constant, write " + name.Name + "()"))
		}
	}
	hint := syntax.DidYouMean(name.Name, slices.AppendSeq(slices.Clone(c.options.UndeclaredNames), maps.Keys(c.visible)))
	if c.options.Undeclared != nil {
		panic(name.Errorf("%s is neither a parameter nor in the data", name.Name).WithHint(hint))
	}
	panic(name.Errorf("there is no variable named %s here", name.Name).WithHint(hint))
}

func (c *checker) node(pos syntax.Pos) Node {
	c.program.Sites++
	return Node{Pos: pos, Site: c.program.Sites - 1}
}

func (c *checker) typed(pos syntax.Pos, t value.Type) Typed { return Typed{c.node(pos), t} }

// enter bounds the depth of the tree, which the parser does not for a chain of operators.
func (c *checker) enter(pos syntax.Pos) {
	if c.depth++; c.depth > cmp.Or(c.options.Nesting, syntax.MaxDepth) {
		panic(syntax.TooDeep(pos, c.depth-1))
	}
	if c.entered++; c.entered%1024 == 0 && c.options.Poll != nil {
		*c.stopped = cmp.Or(*c.stopped, c.options.Poll())
	}
	if *c.stopped != nil {
		panic(pos.Errorf("stopped"))
	}
}

func (c *checker) leave() { c.depth-- }

func (c *checker) informal(pos syntax.Pos) bool {
	return c.options.Informal != nil && c.options.Informal(pos.Source)
}
