package model

import (
	"slices"
	"strings"

	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
	"github.com/chainmill/chainmill/pkg/engine/data"
)

// Need is what a model's text says of one datum, for those who must make it from a table.
type Need struct {
	Name string
	// Inferred is set for an inline model's data, which has no Sizes, and is an Integer only where
	// it serves as an index or a category.
	Inferred bool
	Integer  bool
	// Sizes has, for each dimension, the variable that is its size, or "" if it is no plain variable.
	Sizes []string
	// FromZero and FromOne tell those lower bounds. Upper is the variable that is the upper bound, if one is.
	FromZero, FromOne bool
	Upper             string
	// IsSize is set if the size of a global variable depends on this one.
	IsSize bool
	// Ordered is set for the outcome of an ordinal distribution.
	Ordered bool
	// Numeric is set if the model computes with the values, as in b * dose[n], and does not only tell them apart.
	Numeric bool
	// Indexes lists the variables whose first index this is, as group is in mu[group[n]].
	Indexes []string
}

// FromTable is what a caller must know of data that was made from a table.
type FromTable struct {
	// Labels has, for each variable that was text, the labels of the indices from 1.
	Labels map[string][]string `json:"labels,omitempty"`
	// Sizes are the variables that were not given, but follow from the table.
	Sizes map[string]int `json:"sizes,omitempty"`
}

// Needs lists the data that a model and its derived expressions use.
func Needs(poll Poll, spec Spec, derived map[string]string, limits Limits) ([]Need, error) {
	if err := limits.admitText("/model", spec, derived); err != nil {
		return nil, err
	}
	s, err := read(spec)
	if err != nil {
		return nil, locate(err)
	}
	if !s.inline {
		program, err := s.check(new(data.Set), limits.checking(poll))
		if err != nil {
			return nil, locate(err)
		}
		return withUses(declaredNeeds(program), s.tree), nil
	}
	if err := s.addDerived(derived); err != nil {
		return nil, locate(err)
	}
	needs, err := inferredNeeds(s.tree)
	return withUses(needs, s.tree), locate(err)
}

func declaredNeeds(program *check.Program) (needs []Need) {
	nameOf := func(e check.Expr) string {
		if ref, ok := e.(*check.Ref); ok {
			return ref.Variable.Name
		}
		return ""
	}
	isSize := map[string]bool{}
	for _, statement := range slices.Concat(program.Blocks[:]...) {
		d, ok := statement.(*check.Declare)
		if !ok || d.Type == nil {
			continue
		}
		need := Need{Name: d.Variable.Name, Integer: d.Variable.Type.Kind == value.Int, Upper: nameOf(d.Type.Upper)}
		if lower, ok := d.Type.Lower.(*check.Literal); ok {
			need.FromZero, need.FromOne = lower.Value == 0, lower.Value == 1
		}
		for _, size := range d.Type.Dims {
			need.Sizes = append(need.Sizes, nameOf(size))
			check.Walk(size, func(e check.Expr) bool { isSize[nameOf(e)] = true; return true })
		}
		if d.Variable.Block == syntax.Data {
			needs = append(needs, need)
		}
	}
	for i := range needs {
		needs[i].IsSize = isSize[needs[i].Name]
	}
	return needs
}

func inferredNeeds(tree *syntax.Program) (needs []Need, err error) {
	names, err := check.FreeNames(tree)
	for _, name := range names {
		needs = append(needs, Need{Name: name, Inferred: true})
	}
	return needs, err
}

// withUses notes where each datum, or an element of it, serves as an index or a category.
func withUses(needs []Need, tree *syntax.Program) []Need {
	byName := map[string]*Need{}
	for i := range needs {
		byName[needs[i].Name] = &needs[i]
	}
	// category returns a need that nobody reads if the expression is no datum.
	category := func(e syntax.Expr) *Need {
		if element, ok := e.(*syntax.Indexed); ok {
			e = element.X
		}
		name, ok := e.(*syntax.Name)
		if !ok || byName[name.Name] == nil {
			return new(Need)
		}
		need := byName[name.Name]
		need.Integer = need.Integer || need.Inferred
		return need
	}
	syntax.Inspect(&syntax.Compound{Body: slices.Concat(tree.Blocks[:]...)}, func(node syntax.Node) {
		switch n := node.(type) {
		case *syntax.Indexed:
			for i, index := range n.Indices {
				need := category(index.At)
				if name, ok := n.X.(*syntax.Name); ok && i == 0 {
					need.Indexes = append(need.Indexes, name.Name)
				}
			}
		case *syntax.Tilde:
			if strings.HasPrefix(n.Distribution.Name, "categorical") {
				category(n.Variate)
			} else if strings.HasPrefix(n.Distribution.Name, "ordered_") {
				category(n.Variate).Ordered = true
			}
		case *syntax.Call:
			if strings.HasPrefix(n.Name, "ordered_") && strings.HasSuffix(n.Name, "pmf") && len(n.Args) > 0 {
				category(n.Args[0]).Ordered = true
			}
		}
	})
	markNumeric(needs, tree)
	return needs
}
