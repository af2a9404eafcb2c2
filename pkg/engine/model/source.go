package model

import (
	"maps"
	"slices"

	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/library"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/pkg/engine/data"
	"github.com/chainmill/chainmill/pkg/fault"
)

const stanPointer = "/model/stan"

// source is a model of any form, as a program's tree.
type source struct {
	tree     *syntax.Program
	builtins map[string]*library.Overload

	inline  bool     // its data is not declared
	density bool     // the last statement of its model block adds a density, not yet its logarithm
	bare    bool     // it is given as a density or a log density, and so has no likelihood
	named   *Named   // nil for the other forms
	open    []string // see Options
}

// read parses a model. Its errors are still to be located.
func read(spec Spec) (*source, error) {
	type form struct {
		field string
		given bool
		read  func(Spec) (*source, error)
	}
	forms := slices.DeleteFunc([]form{
		{"distribution", spec.Distribution != "" || spec.Params != nil, readNamed},
		{"mixture", spec.Mixture != nil, readNamed},
		{"parameters", spec.Parameters != nil || spec.Likelihood != "" || spec.LogDensity != "" || spec.Density != "", readInline},
		{"stan", spec.Stan != "", readStan},
	}, func(f form) bool { return !f.given })
	switch len(forms) {
	case 0:
		return nil, fault.At("/model", "the model is empty").WithHint("give one of distribution, mixture, parameters and stan")
	case 1:
		return forms[0].read(spec)
	default:
		return nil, fault.At("/model", "the model is stated in two forms, %s and %s", forms[0].field, forms[1].field).WithHint("give only one")
	}
}

func readStan(spec Spec) (*source, error) {
	tree, err := syntax.ParseProgram(&syntax.Source{Name: stanPointer, Text: spec.Stan})
	return &source{tree: tree}, err
}

// addDerived appends expressions to the generated quantities.
func (s *source) addDerived(derived map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(derived)) {
		pointer := "/derived" + data.Pointer(name)
		if err := checkName(name, pointer); err != nil {
			return err
		}
		text := &syntax.Source{Name: pointer, Text: derived[name]}
		e, err := syntax.ParseExpression(text)
		if err != nil {
			return err
		}
		generated := &s.tree.Blocks[syntax.GeneratedQuantities]
		*generated = append(*generated, &syntax.Declaration{Pos: syntax.Pos{Source: text}, Name: name, Init: e})
	}
	return nil
}

func checkName(name, pointer string) error {
	if syntax.IsName(name) {
		return nil
	}
	return fault.At(pointer, "%q cannot be a variable's name", name).
		WithHint("use letters, digits and _, begin with a letter, and avoid Stan's keywords")
}

func isInformal(text *syntax.Source) bool { return text.Name != stanPointer }

// check resolves the program, inferring an inline model's data from set.
func (s *source) check(set *data.Set, options check.Options) (*check.Program, error) {
	options.Builtins = s.builtins
	if s.inline {
		options.Undeclared, options.UndeclaredNames = s.inferFrom(set), set.Names()
	}
	program, err := check.Check(s.tree, options)
	if err == nil && s.density {
		statements := program.Blocks[syntax.Model]
		err = takeLogarithm(statements[len(statements)-1].(*check.Increment))
	}
	return program, err
}

// literal returns x as an int or a real.
func literal(pos syntax.Pos, x float64, integer bool) syntax.Expr {
	return &syntax.Number{Pos: pos, Value: x, IsInt: integer}
}

// flatType is that of a real or an int or, unless size is negative, a vector or an array of ints.
func flatType(pos syntax.Pos, size int, integer bool) *syntax.SizedType {
	sizes := []syntax.Expr{literal(pos, float64(size), true)}
	switch {
	case size < 0 && integer:
		return &syntax.SizedType{Pos: pos, Base: syntax.Int}
	case size < 0:
		return &syntax.SizedType{Pos: pos, Base: syntax.Real}
	case integer:
		return &syntax.SizedType{Pos: pos, Base: syntax.Int, ArrayDims: sizes}
	default:
		return &syntax.SizedType{Pos: pos, Base: syntax.Vector, Sizes: sizes}
	}
}

// scalarSize is flatType's size for a scalar.
const scalarSize = -1
