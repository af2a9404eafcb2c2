package model

import (
	"strings"

	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// statementsOf returns the model block with only the prior or only the likelihood left in it.
func (m *Model) statementsOf(term Term) (kept []check.Stmt, err error) {
	block := m.program.Blocks[syntax.Model]
	if m.source.inline || m.source.named != nil {
		if term == Prior {
			return block[:len(block)-1], nil
		}
		return block[len(block)-1:], nil
	}
	defer syntax.Catch(&err)
	s := separator{keep: fromPrior, carries: map[*check.Variable]origin{}}
	if term == Likelihood {
		s.keep = fromLikelihood
	}
	// A loop can carry a value back to an earlier statement, so this runs until nothing new is learnt.
	const maxPasses = 20
	for pass := 0; pass == 0 || s.learnt; pass++ {
		if pass == maxPasses {
			return nil, errorAt(stanPointer, "densities pass through too many variables to tell the prior from the likelihood")
		}
		s.learnt, s.unclear = false, nil
		s.filterAll(m.program.Blocks[syntax.TransformedParameters])
		kept = s.filterAll(block)
	}
	if s.unclear != nil {
		return nil, inseparable(s.unclear)
	}
	return kept, nil
}

func inseparable(at *check.Node) *syntax.Error {
	return at.Errorf("it is not clear whether this belongs to the prior or to the likelihood").
		WithHint("give each its own statement, with a parameter or data before the ~ or the bar")
}

// origin is the set of terms that a value has been computed from.
type origin uint8

const (
	fromPrior      origin = 1 << iota // the density of a parameter
	fromLikelihood                    // the density of data
)

// separator sorts what a Stan program adds to its target.
type separator struct {
	keep    origin
	carries map[*check.Variable]origin
	learnt  bool
	unclear *check.Node
}

func (s *separator) filterAll(list []check.Stmt) []check.Stmt {
	kept := make([]check.Stmt, len(list))
	for i, statement := range list {
		kept[i] = s.filter(statement)
	}
	return kept
}

// filter returns a copy of a statement that adds only the wanted term.
func (s *separator) filter(statement check.Stmt) check.Stmt {
	switch n := statement.(type) {
	case *check.Increment:
		from := s.originOf(n.Value)
		if from == 0 && isData(n.Value) {
			from = fromPrior // a constant, most likely one that normalises a prior
		}
		if !n.Jacobian {
			return s.sort(n, from)
		}
	case *check.Truncated:
		return s.sort(n, variateOrigin(n.Args[0]))
	case *check.Declare:
		s.learn(n.Variable, s.originOf(n.Init))
	case *check.Assign:
		from := s.originOf(n.Value)
		check.Walk(n.Target, func(e check.Expr) bool {
			if v := rootOf(e); v != nil {
				s.learn(v, from)
				return false
			}
			return true
		})
	case *check.Evaluate:
		s.originOf(n.Call)
	case *check.Block:
		return &check.Block{Node: n.Node, Body: s.filterAll(n.Body)}
	case *check.If:
		return &check.If{Node: n.Node, Cond: n.Cond, Then: s.filter(n.Then), Else: s.filter(n.Else)}
	case *check.While:
		return &check.While{Node: n.Node, Cond: n.Cond, Body: s.filter(n.Body)}
	case *check.For:
		return &check.For{Node: n.Node, Variable: n.Variable, From: n.From, To: n.To, Body: s.filter(n.Body)}
	case *check.ForEach:
		s.learn(n.Variable, s.originOf(n.Over))
		return &check.ForEach{Node: n.Node, Variable: n.Variable, Over: n.Over, Body: s.filter(n.Body)}
	}
	return statement
}

func (s *separator) sort(statement check.Stmt, from origin) check.Stmt {
	if from != fromPrior && from != fromLikelihood && s.unclear == nil {
		s.unclear = statement.Where()
	}
	if from == s.keep {
		return statement
	}
	return &check.Block{Node: *statement.Where()}
}

func (s *separator) learn(v *check.Variable, from origin) {
	if from&^s.carries[v] != 0 {
		s.carries[v] |= from
		s.learnt = true
	}
}

func (s *separator) originOf(e check.Expr) (from origin) {
	check.Walk(e, func(e check.Expr) bool {
		var name string
		var args []check.Expr
		switch e := e.(type) {
		case *check.Ref:
			from |= s.carries[e.Variable]
		case *check.Builtin:
			name, args = e.Name, e.Args
		case *check.Call:
			name, args = e.Function.Name, e.Args
		case *check.HigherOrder:
			name, args = e.Function.Name, e.Args
		}
		suffix := name[strings.LastIndexByte(name, '_')+1:]
		if _, readsTarget := e.(*check.Target); readsTarget || suffix == "lp" {
			panic(inseparable(e.Where()))
		}
		switch {
		case isDensity(name):
			from |= variateOrigin(args[0])
		case (suffix == "lcdf" || suffix == "lccdf") && usesData(args[0]):
			from |= variateOrigin(args[0]) // censored data, unlike the constant that normalises a prior
		}
		return true
	})
	return from
}

// variateOrigin gives both origins for a variate such as y - mu, which could be either.
func variateOrigin(variate check.Expr) origin {
	if call, ok := variate.(*check.Builtin); ok && strings.HasPrefix(call.Name, "to_") {
		variate = call.Args[0]
	}
	if v := rootOf(variate); v != nil && v.Block == syntax.Parameters {
		return fromPrior
	}
	if isData(variate) {
		return fromLikelihood
	}
	return fromPrior | fromLikelihood
}

// rootOf returns the variable that e is, or is a part of, or else nil.
func rootOf(e check.Expr) *check.Variable {
	switch e := e.(type) {
	case *check.Ref:
		return e.Variable
	case *check.Indexed:
		return rootOf(e.X)
	case *check.Projection:
		return rootOf(e.X)
	case *check.Promote:
		return rootOf(e.X)
	default:
		return nil
	}
}

// isData reports whether no real in e can depend on a parameter.
func isData(e check.Expr) bool {
	return !refersTo(e, func(v *check.Variable) bool { return v.Block >= syntax.Parameters && v.Type.Kind != value.Int })
}

func usesData(e check.Expr) bool {
	return refersTo(e, func(v *check.Variable) bool { return v.Block < syntax.Parameters })
}

func refersTo(e check.Expr, matches func(*check.Variable) bool) (found bool) {
	check.Walk(e, func(e check.Expr) bool {
		ref, ok := e.(*check.Ref)
		found = found || ok && matches(ref.Variable)
		return !found
	})
	return found
}
