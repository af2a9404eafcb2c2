package check

import (
	"slices"
	"strings"

	"github.com/chainmill/chainmill/internal/stan/library"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
)

func (c *checker) tilde(s *syntax.Tilde) Stmt {
	c.allow(s.Pos, "~", addingToTarget)
	call := s.Distribution
	c.refuseOmitted(call)
	args := c.arguments(append([]syntax.Expr{s.Variate}, call.Args...))
	name := c.densityName(call, args[0].Type())
	if s.Lower == nil && s.Upper == nil {
		return &Increment{Node: c.node(s.Pos), Value: c.apply(call.Pos, name, args)}
	}

	t := &Truncated{Node: c.node(s.Pos), Name: call.Name, Discrete: strings.HasSuffix(name, "_lpmf")}
	switch density := c.apply(call.Pos, name, args).(type) {
	case *Builtin:
		t.Args, t.Density.Overload = density.Args, density.Overload
	case *Call:
		t.Args, t.Density.Function = density.Args, density.Function
	}
	boundType := realType
	if t.Discrete {
		boundType = intType
	}
	if s.Lower != nil {
		t.Lower = c.convert(c.expr(s.Lower), boundType, "the lower bound of the truncation")
	}
	if s.Upper != nil {
		t.Upper = c.convert(c.expr(s.Upper), boundType, "the upper bound of the truncation")
	}
	tailArgs := append([]value.Type{boundType}, typesOf(t.Args[1:])...)
	if t.Lower != nil && t.Upper != nil {
		tailArgs, t.ByElement = c.intervalArgs(call, args[0].Type(), tailArgs)
	}
	t.LogCDF = c.tail(call, "_lcdf", tailArgs, t.Upper != nil)
	t.LogCCDF = c.tail(call, "_lccdf", tailArgs, t.Upper == nil)
	return t
}

// refuseOmitted comes before the arguments are checked, as they may name functions.
func (c *checker) refuseOmitted(call *syntax.Call) {
	if c.exists(call.Name+"_lpdf") || c.exists(call.Name+"_lpmf") {
		return
	}
	if why, missing := library.Missing(call.Name + "_lpmf"); missing {
		panic(call.Errorf("%s", why))
	}
}

// intervalArgs gives the arguments of the log CDF at the two ends of an interval. The CDF of several
// variates is a product, and the difference of two is not their mass, so as in Stan each element
// of the parameters is taken in turn.
func (c *checker) intervalArgs(call *syntax.Call, variate value.Type, whole []value.Type) (args []value.Type, byElement bool) {
	args = slices.Clone(whole)
	for i, t := range whole {
		if t.Rank() > 0 {
			args[i], byElement = indexedType(t, []Index{{Kind: Single}}), true
		}
	}
	if _, err := c.resolve(call.Name+"_lcdf", args); byElement && err != nil && variate.IsScalar() {
		return whole, false
	}
	return args, byElement
}

// densityName returns the function behind y ~ name(...).
func (c *checker) densityName(call *syntax.Call, variate value.Type) string {
	density, mass := call.Name+"_lpdf", call.Name+"_lpmf"
	switch {
	case c.exists(mass) && (variate.Kind == value.Int || !c.exists(density)):
		return mass
	case c.exists(density):
		return density
	case isConditional(call.Name):
		stem := call.Name[:strings.LastIndexByte(call.Name, '_')]
		panic(call.Errorf("after ~ a distribution has no suffix").WithHint(call.Rewrite(len(call.Name), stem)))
	}
	var names []string
	for _, name := range c.functionNames() {
		if hasSuffix(name, "_lpdf", "_lpmf") {
			names = append(names, name[:len(name)-len("_lpdf")])
		}
	}
	hint := syntax.DidYouMean(call.Name, names)
	if slices.Contains(c.functionNames(), call.Name+"_log") {
		hint = "densities named _log were removed from Stan; rename " + call.Name + "_log to " + density
	}
	panic(call.Errorf("there is no distribution named %s", call.Name).WithHint(hint))
}

// tail resolves a log CDF of a truncated distribution.
func (c *checker) tail(call *syntax.Call, suffix string, args []value.Type, needed bool) Callee {
	chosen, err := c.resolve(call.Name+suffix, args)
	switch {
	case err != nil && needed:
		panic(call.Errorf("to be truncated, %s needs its %s: %v", call.Name, suffix, err))
	case err != nil:
		return Callee{}
	case chosen.user != nil:
		c.pass(chosen.user, 0, nil)
		return Callee{Function: chosen.user.Function}
	default:
		return Callee{Overload: chosen.builtin}
	}
}
