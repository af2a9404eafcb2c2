package library

import (
	"slices"
	"strings"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// registry is filled at start-up by the init function of each file of definitions.
var registry = map[string]*function{}

type function struct {
	group group
	rules []rule
}

// rule is a family of signatures with one body.
type rule struct {
	signatures []string
	// resolve gives nil when no signature fits.
	resolve func(args []value.Type) *Overload
}

type (
	// body computes a call. Its result's Kind is set from the signature afterwards.
	body func(e *Env, a []value.Value) value.Value
	// scalarBody computes a function of scalars.
	scalarBody = func(b *graph.Builder, x []graph.Real) graph.Real
)

func (f *function) signatures() []string {
	var all []string
	for _, r := range f.rules {
		all = append(all, r.signatures...)
	}
	return all
}

// group is a heading in the list of functions.
type group string

// add registers r under each of the names, which are separated by spaces.
func (g group) add(names string, r rule) {
	for name := range strings.FieldsSeq(names) {
		if registry[name] == nil {
			registry[name] = &function{group: g}
		}
		registry[name].rules = append(registry[name].rules, r)
	}
}

// def registers a body under signatures, in the notation of matchSignature, separated by "; ".
func (g group) def(names, signatures string, f body) {
	g.add(names, ruleOf(signatures, Overload{body: f}))
}

// scalar registers a function of scalars, applied to each element of any containers among them.
func (g group) scalar(names, signatures string, f scalarBody) {
	g.add(names, ruleOf(signatures, Overload{Scalar: f, body: broadcast(f)}))
}

// ruleOf makes a rule that resolves to a copy of entries, without the scalar entries unless they apply.
func ruleOf(signatures string, entries Overload) rule {
	list := strings.Split(signatures, "; ")
	return rule{signatures: list, resolve: func(args []value.Type) *Overload {
		var best *Overload
		for _, signature := range list {
			result, promotions, ok := matchSignature(signature, args)
			if ok && (best == nil || promotions < best.Promotions) {
				best = entries.resolved(args, result, promotions)
			}
		}
		return best
	}}
}

func (o Overload) resolved(args []value.Type, result value.Type, promotions int) *Overload {
	o.Result, o.Promotions = result, promotions
	if !result.IsScalar() || slices.ContainsFunc(args, isContainer) {
		o.Scalar, o.Unary, o.Binary = nil, nil, nil
	}
	return &o
}

func isContainer(t value.Type) bool { return !t.IsScalar() }
