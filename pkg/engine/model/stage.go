package model

import (
	"fmt"
	"time"

	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/lower"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// stage is the distribution of one parameter given others, compiled as a small program of its own:
//
//	parameters { proposed; the given parameters }
//	model { proposed ~ distribution(...); }
//	generated quantities { drawn = distribution_rng(...); }
type stage struct {
	parameter    *lower.Variable
	distribution *syntax.Call
	given        []*lower.Variable

	draw, density *lower.Program
}

// These names have spaces, so no user's name is the same.
const (
	proposedName = "the proposed value"
	drawnName    = "the drawn value"
	counterName  = "its index"
)

func (s *stage) integer() bool { return s.parameter.Type.Kind == value.Int }

func (m *Model) compileStage(poll Poll, s *stage) error {
	defer m.timeCompiling(time.Now())
	if reach := supportOf(s.distribution, s.integer()); reach.integer != s.integer() {
		kind := map[bool]string{true: "integers", false: "reals"}
		return s.distribution.Errorf("%s draws %s, but %s holds %s", s.distribution.Name, kind[reach.integer], s.parameter.Name, kind[s.integer()])
	}
	for _, p := range append(s.given, s.parameter) {
		if p.Type.Kind == value.Tuple {
			return s.distribution.Errorf("%s is a tuple, which a proposal cannot draw or use", p.Name)
		}
	}
	options, source := m.stageData(poll)
	// The generator may give one element or all of them.
	program, err := check.Check(s.tree(m.source.tree.Functions, false), options)
	if err != nil && !s.parameter.Type.IsScalar() {
		program, err = check.Check(s.tree(m.source.tree.Functions, true), options)
	}
	if err != nil {
		return err
	}
	bound, err := lower.Bind(poll, program, source, m.options)
	if err != nil {
		return err
	}
	if s.density, err = bound.Density(poll, lower.Density{Natural: true}); err != nil {
		return err
	}
	drawn := program.Blocks[syntax.GeneratedQuantities][0].(*check.Declare).Variable
	s.draw, err = bound.Output(poll, true, []*check.Variable{drawn})
	return err
}

// stageData offers a stage the model's data and transformed data.
func (m *Model) stageData(poll Poll) (check.Options, lower.Source) {
	options := m.limits.checking(poll)
	for _, p := range m.parameters {
		options.UndeclaredNames = append(options.UndeclaredNames, p.Name)
	}
	if m.source.inline {
		options.Undeclared, options.UndeclaredNames = m.source.inferFrom(m.data), append(options.UndeclaredNames, m.data.Names()...)
		return options, m.data.Read
	}
	globals := map[string]lower.Variable{}
	for _, v := range m.bound.Variables() {
		globals[v.Name] = v
		options.UndeclaredNames = append(options.UndeclaredNames, v.Name)
	}
	options.Undeclared = func(name string) (*check.Datum, error) {
		v, ok := globals[name]
		if !ok {
			return nil, nil //nolint:nilnil // the checker reports an unknown name
		}
		if v.Block >= syntax.Parameters || v.Type.Kind == value.Tuple {
			return nil, fmt.Errorf("a distribution that is drawn from can use parameters and data, but not %s", name)
		}
		return &check.Datum{Dims: v.Shape.Dims, Types: []value.Type{v.Type}}, nil
	}
	return options, func(name string, dst value.Value) error {
		copy(dst.Data, globals[name].Shape.Data)
		return nil
	}
}

func (s *stage) tree(functions []*syntax.Function, vectorised bool) *syntax.Program {
	pos, size := s.distribution.Pos, s.parameter.Natural.Size
	if s.parameter.Type.IsScalar() {
		size = scalarSize
	}
	// A parameter may be an integer only in an informal text.
	informal := fieldAt("/model")
	tree := &syntax.Program{Functions: functions}
	parameters := []syntax.Stmt{&syntax.Declaration{Pos: informal, Name: proposedName, Type: flatType(informal, size, s.integer())}}
	for _, p := range s.given {
		parameters = append(parameters, &syntax.Declaration{Pos: informal, Name: p.Name, Type: plainType(informal, p)})
	}
	tree.Blocks[syntax.Parameters] = parameters
	proposed := &syntax.Name{Pos: pos, Name: proposedName}
	tree.Blocks[syntax.Model] = []syntax.Stmt{&syntax.Tilde{Pos: pos, Variate: proposed, Distribution: s.distribution}}

	generate := &syntax.Call{Pos: pos, Name: s.distribution.Name + "_rng", Args: s.distribution.Args}
	drawn := &syntax.Declaration{Pos: pos, Name: drawnName, Type: flatType(pos, size, false)}
	generated := []syntax.Stmt{drawn}
	switch {
	case size == scalarSize:
		drawn.Init = generate
	case vectorised:
		drawn.Init = &syntax.Call{Pos: pos, Name: "to_vector", Args: []syntax.Expr{generate}}
	default:
		element := &syntax.Indexed{
			Pos: pos, X: &syntax.Name{Pos: pos, Name: drawnName}, Indices: []syntax.Index{{At: &syntax.Name{Pos: pos, Name: counterName}}},
		}
		generated = append(generated, &syntax.For{
			Pos: pos, Name: counterName, From: literal(pos, 1, true), To: literal(pos, float64(size), true),
			Body: &syntax.Assignment{Pos: pos, Target: element, Value: generate},
		})
	}
	tree.Blocks[syntax.GeneratedQuantities] = generated
	return tree
}

// plainType is p's type with its sizes and without its constraint.
func plainType(pos syntax.Pos, p *lower.Variable) *syntax.SizedType {
	sizes := make([]syntax.Expr, len(p.Shape.Dims))
	for i, d := range p.Shape.Dims {
		sizes[i] = literal(pos, float64(d), true)
	}
	base := map[value.Kind]syntax.Base{
		value.Int: syntax.Int, value.Real: syntax.Real, value.Vector: syntax.Vector, value.RowVector: syntax.RowVector, value.Matrix: syntax.Matrix,
	}[p.Type.Kind]
	return &syntax.SizedType{Pos: pos, Base: base, ArrayDims: sizes[:p.Type.Depth], Sizes: sizes[p.Type.Depth:]}
}
