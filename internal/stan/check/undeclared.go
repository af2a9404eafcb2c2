package check

import (
	"slices"

	"github.com/chainmill/chainmill/internal/stan/library"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// Datum is a value without a declaration. JSON does not say whether [1, 2] is a vector or an array
// of ints, so each use takes the first of Types that suits it.
type Datum struct {
	Dims  []int
	Types []value.Type // each has len(Dims) dimensions or, if there is one element, none
}

// readings holds a Datum's variables, one for each type, which are declared when first needed.
type readings struct {
	*Datum
	variables []*Variable
}

func (c *checker) undeclaredData(name *syntax.Name) Expr {
	if c.options.Undeclared == nil || c.function != nil {
		return nil
	}
	if c.undeclared[name.Name] == nil {
		datum, err := c.options.Undeclared(name.Name)
		if err != nil {
			panic(name.Errorf("%v", err))
		}
		if datum == nil {
			return nil
		}
		c.undeclared[name.Name] = &readings{datum, make([]*Variable, len(datum.Types))}
	}
	return c.reading(name.Pos, name.Name, 0)
}

func (c *checker) reading(pos syntax.Pos, name string, i int) Expr {
	r := c.undeclared[name]
	t := r.Types[i]
	if r.variables[i] == nil {
		r.variables[i] = &Variable{Pos: pos, Name: name, Type: t, Slot: c.program.Slots, Block: syntax.Data, Global: true}
		c.program.Slots++
		sized := &SizedType{Type: t}
		for _, d := range r.Dims[:t.Rank()] {
			sized.Dims = append(sized.Dims, &Literal{c.typed(pos, intType), float64(d)})
		}
		c.sizes[r.variables[i]] = sized.Dims
		c.inferred = append(c.inferred, &Declare{Node: c.node(pos), Variable: r.variables[i], Type: sized})
	}
	return &Ref{c.typed(pos, t), r.variables[i]}
}

// otherReadings lists what else e may mean where its own type does not suit: undeclared data as
// another type, and informal arithmetic on whole numbers as arithmetic on ints.
func (c *checker) otherReadings(e Expr) []Expr {
	pos := e.Where().Pos
	others, done := c.reread[e]
	if done || !c.informal(pos) {
		return others
	}
	switch e := e.(type) {
	case *Ref:
		if r := c.undeclared[e.Variable.Name]; r != nil && slices.Contains(r.variables, e.Variable) {
			for i := slices.Index(r.variables, e.Variable) + 1; i < len(r.Types); i++ {
				others = append(others, c.reading(pos, e.Variable.Name, i))
			}
		}
	case *Indexed:
		for _, x := range c.otherReadings(e.X) {
			others = append(others, c.withIndices(x, e.Indices))
		}
	case *Promote:
		others = []Expr{e.X}
	case *Builtin:
		args := make([]Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = c.preferInts(arg)
		}
		if o, err := library.Resolve(e.Name, typesOf(args)); err == nil && o.Result.Kind == value.Int && e.T.Kind != value.Int {
			others = []Expr{&Builtin{c.typed(pos, o.Result), e.Name, o, args}}
		}
	}
	c.reread[e] = others
	return others
}

// withRank returns e or, if that has too few dimensions, a reading that has enough.
func (c *checker) withRank(e Expr, rank int) Expr {
	if e.Type().Rank() < rank {
		for _, other := range c.otherReadings(e) {
			if other.Type().Rank() >= rank {
				return other
			}
		}
	}
	return e
}

// preferInts returns e's reading as ints if it has one, and else e.
func (c *checker) preferInts(e Expr) Expr {
	if e.Type().Kind != value.Int {
		for _, other := range c.otherReadings(e) {
			if other.Type().Kind == value.Int {
				return other
			}
		}
	}
	return e
}

// tryReadings tries other readings of args, a bounded number of them, until accept takes one.
func (c *checker) tryReadings(args []Expr, accept func([]Expr) bool) bool {
	const maxTries = 1024
	choices := make([][]Expr, len(args))
	tries := 1
	for i, arg := range args {
		choices[i] = append([]Expr{arg}, c.otherReadings(arg)...)
		tries = min(tries*len(choices[i]), maxTries)
	}
	for try := 1; try < tries; try++ {
		chosen, rest := make([]Expr, len(args)), try
		for i, choice := range choices {
			chosen[i], rest = choice[rest%len(choice)], rest/len(choice)
		}
		if accept(chosen) {
			return true
		}
	}
	return false
}

// FreeNames lists the variables that a program without functions uses and does not declare. Their
// types being unknown, it checks only that what the program calls exists.
func FreeNames(tree *syntax.Program) (names []string, err error) {
	defer syntax.Catch(&err)
	var c checker
	seen := map[string]bool{}
	syntax.Inspect(&syntax.Compound{Body: slices.Concat(tree.Blocks[:]...)}, func(node syntax.Node) {
		switch n := node.(type) {
		case *syntax.Declaration:
			seen[n.Name] = true
		case *syntax.For:
			seen[n.Name] = true
		case *syntax.Name:
			if !seen[n.Name] {
				seen[n.Name], names = true, append(names, n.Name)
			}
		case *syntax.Tilde:
			c.densityName(n.Distribution, realType)
		case *syntax.Call:
			if n.Name != "target" && !c.exists(n.Name) {
				panic(c.unknownFunction(n))
			}
		}
	})
	return names, nil
}
