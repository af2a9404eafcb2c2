package syntax

import "slices"

// Node is an expression, a statement or a *SizedType.
type Node interface{ Position() Pos }

// Inspect visits root and all inside it, in the order of the text. It does not recurse, so it is safe
// on a tree whose depth has not been checked.
func Inspect(root Node, visit func(Node)) {
	for stack := []Node{root}; len(stack) > 0; {
		node := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if node != nil {
			visit(node)
			inside := children(node)
			slices.Reverse(inside)
			stack = append(stack, inside...)
		}
	}
}

// children may include nils.
func children(node Node) []Node {
	switch n := node.(type) {
	case *Unary:
		return []Node{n.X}
	case *Binary:
		return []Node{n.X, n.Y}
	case *Conditional:
		return []Node{n.Cond, n.Then, n.Else}
	case *Call:
		return nodes(n.Args)
	case *Indexed:
		inside := []Node{n.X}
		for _, index := range n.Indices {
			inside = append(inside, index.At, index.From, index.To)
		}
		return inside
	case *Projection:
		return []Node{n.X}
	case *ArrayLiteral:
		return nodes(n.Elements)
	case *RowLiteral:
		return nodes(n.Elements)
	case *TupleLiteral:
		return nodes(n.Elements)
	case *SizedType:
		return slices.Concat(nodes(n.ArrayDims), []Node{n.Lower, n.Upper, n.Offset, n.Multiplier}, nodes(n.Sizes), nodes(n.Fields))
	case *Declaration:
		if n.Type == nil {
			return []Node{n.Init}
		}
		return []Node{n.Type, n.Init}
	case *Assignment:
		return []Node{n.Target, n.Value}
	case *TargetIncrement:
		return []Node{n.Value}
	case *Tilde:
		// The distribution is not visited as a call, as no function has its name.
		return slices.Concat([]Node{n.Variate}, nodes(n.Distribution.Args), []Node{n.Lower, n.Upper})
	case *CallStatement:
		return []Node{n.Call}
	case *Output:
		return nodes(n.Args)
	case *If:
		return []Node{n.Cond, n.Then, n.Else}
	case *While:
		return []Node{n.Cond, n.Body}
	case *For:
		return []Node{n.From, n.To, n.Body}
	case *Compound:
		return nodes(n.Body)
	case *Return:
		return []Node{n.Value}
	default:
		return nil
	}
}

func nodes[T Node](list []T) []Node {
	all := make([]Node, len(list))
	for i, node := range list {
		all[i] = node
	}
	return all
}
