package model

import (
	"slices"
	"strings"

	"github.com/chainmill/chainmill/internal/stan/syntax"
)

var (
	// rearranging functions return elements of their first argument.
	rearranging = []string{"head", "tail", "segment", "reverse", "to_array_1d"}
	// counting functions tell only how many values or groups there are.
	counting = []string{"size", "num_elements", "dims", "max"}
)

// numericUses finds the values on whose magnitude a program relies, through copies and its own functions.
type numericUses struct {
	// flags has, for each variable, the flag of the datum or argument that it holds.
	flags     map[string]*bool
	arguments map[string][]bool // the flags of each function's
}

func markNumeric(needs []Need, tree *syntax.Program) {
	u := numericUses{arguments: map[string][]bool{}}
	for _, f := range tree.Functions {
		u.flags, u.arguments[f.Name] = map[string]*bool{}, make([]bool, len(f.Args))
		for i, argument := range f.Args {
			u.flags[argument.Name] = &u.arguments[f.Name][i]
		}
		syntax.Inspect(f.Body, u.visit)
	}
	u.flags = map[string]*bool{}
	for i := range needs {
		u.flags[needs[i].Name] = &needs[i].Numeric
	}
	syntax.Inspect(&syntax.Compound{Body: slices.Concat(tree.Blocks[syntax.TransformedData:]...)}, u.visit)
}

// holder names the variable of which an expression is the whole or a part, or is empty.
func holder(e syntax.Expr) string {
	for {
		switch n := e.(type) {
		case *syntax.Name:
			return n.Name
		case *syntax.Indexed:
			e = n.X
		case *syntax.Call:
			if len(n.Args) == 0 || !slices.Contains(rearranging, n.Name) {
				return ""
			}
			e = n.Args[0]
		default:
			return ""
		}
	}
}

func (u numericUses) mark(expressions ...syntax.Expr) {
	for _, e := range expressions {
		if flag := u.flags[holder(e)]; flag != nil {
			*flag = true
		}
	}
}

func (u numericUses) visit(node syntax.Node) {
	switch n := node.(type) {
	case *syntax.Declaration:
		u.flags[n.Name] = u.flags[holder(n.Init)]
	case *syntax.Assignment:
		if n.Op != "" {
			u.mark(n.Value)
		} else if flag, target := u.flags[holder(n.Value)], holder(n.Target); flag != nil && target != "" {
			u.flags[target] = flag
		}
	case *syntax.For:
		if n.To != nil {
			u.mark(n.From, n.To)
		}
		u.flags[n.Name] = u.flags[holder(n.From)]
	case *syntax.Binary:
		// Whether two labels are the same does not depend on their numbers.
		_, left := n.X.(*syntax.Number)
		_, right := n.Y.(*syntax.Number)
		if left || right || n.Op != "==" && n.Op != "!=" {
			u.mark(n.X, n.Y)
		}
	case *syntax.Unary:
		u.mark(n.X)
	case *syntax.Conditional:
		u.mark(n.Cond)
	case *syntax.If:
		u.mark(n.Cond)
	case *syntax.RowLiteral:
		u.mark(n.Elements...)
	case *syntax.Tilde:
		name := n.Distribution.Name + "_lpmf"
		if _, own := u.arguments[n.Distribution.Name+"_lpdf"]; own {
			name = n.Distribution.Name + "_lpdf"
		}
		u.call(name, append([]syntax.Expr{n.Variate}, n.Distribution.Args...))
	case *syntax.Call:
		u.call(n.Name, n.Args)
	}
}

func (u numericUses) call(name string, args []syntax.Expr) {
	if strings.HasPrefix(name, "reduce_sum") && len(args) > 2 {
		name, args = holder(args[0]), append([]syntax.Expr{args[1], nil, nil}, args[3:]...)
	}
	numeric, own := u.arguments[strings.Replace(name, "_lup", "_lp", 1)]
	for i, arg := range args {
		switch {
		case own && (i >= len(numeric) || !numeric[i]):
		case !own && i == 0 && (strings.HasPrefix(name, "categorical") || slices.Contains(rearranging, name)):
		case !own && len(args) == 1 && slices.Contains(counting, name):
		default:
			u.mark(arg)
		}
	}
}
