package graph

import "github.com/chainmill/chainmill/pkg/engine/vec"

// traits are facts about every value of a column, given finite inputs.
type traits uint8

const (
	// polynomial values are finite unless a sum or product overflows.
	polynomial traits = 1 << iota
	// regular values are finite unless something overflows or underflows: no
	// pole or edge of a domain is in reach.
	regular
	// positive values are regular and above zero.
	positive
)

func (t traits) has(wanted traits) bool { return t&wanted == wanted }

func traitsOf(x float64) traits {
	switch {
	case !finite(x):
		return 0
	case x > 0:
		return polynomial | regular | positive
	}
	return polynomial | regular
}

// inferTraits derives the traits of x from those of its arguments.
func inferTraits(x *node) traits {
	common := polynomial | regular | positive
	for _, arg := range x.args {
		common &= arg.traits
	}
	switch x.kind {
	case inputNode:
		return polynomial | regular
	case constantNode, gatherNode:
		if !x.values.run() {
			x.values.every(func(cell Real) bool {
				if cell.known() {
					common &= traitsOf(cell.float())
				}
				return common != 0
			})
		}
		return common
	case sliceNode:
		return common
	case extraNode: // a share, between 0 and 1
		return x.args[0].traits &^ positive
	case elementwiseNode, reduceNode:
		return operationTraits(x, common)
	}
	return 0
}

func operationTraits(x *node, common traits) traits {
	switch x.op {
	case vec.Add, vec.Mul, vec.MulZero, vec.Square, vec.Abs, vec.Min, vec.Max, vec.Sum, vec.Dot, detach:
		return common
	case vec.Sub, vec.Neg, vec.Floor, vec.Select, vec.LogAddExp, vec.SumLogistic:
		return common &^ positive
	case vec.Less, vec.LessEq, vec.Equal:
		return polynomial | regular
	case vec.InvLogit, vec.Log1pExp:
		if common.has(regular) {
			return common | positive
		}
	case vec.Exp:
		if common.has(regular) {
			return regular | positive
		}
	case vec.Expm1:
		return common & regular
	case vec.Div:
		switch divisor := x.args[1]; {
		case divisor.always(nonzero):
			return common
		case divisor.traits.has(positive):
			return common &^ polynomial
		}
	case vec.Sqrt, vec.Log1p, vec.Erfcx:
		if common.has(positive) {
			return common &^ polynomial
		}
	case vec.Log, vec.SumLog, vec.LogGamma, vec.Digamma:
		if common.has(positive) {
			return regular
		}
	}
	return 0
}

// learnFromChecks adds the traits that hold wherever the checks pass. order lists each node after its arguments.
func learnFromChecks(checks, order []*node) {
	for _, check := range checks {
		x := check.args[0]
		low, _ := check.args[1].scalar()
		high, _ := check.args[2].scalar()
		x.traits |= traitsOf(low) & traitsOf(high)
	}
	for _, x := range order {
		x.traits |= inferTraits(x)
	}
}
