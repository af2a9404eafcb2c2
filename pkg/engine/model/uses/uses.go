// Package uses finds how a program uses its data, and above all whether it would be the same model if the
// groups that a datum tells apart were numbered in another order.
//
// It infers types, in the manner of scalarsets (Ip and Dill 1996). Each axis of a container and each index
// has a domain, and two that meet, as in mu[g[n]], have the same. Operations that are known to treat all of a
// domain alike leave it symmetric. Any other marks it, so the analysis may see an order where there is none,
// but needs no list of the ways to depend on one.
package uses

import (
	"slices"

	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/syntax"
)

// Reliance is what a program takes from the numbers of groups. Each kind includes those before it.
type Reliance int

// The kinds of reliance.
const (
	Nothing   Reliance = iota // the groups are exchangeable
	Reference                 // they are, but for the first or the last
	Order                     // as an ordered vector does
	Spacing                   // as a random walk does
	Numbers                   // as b * dose[n] does
)

// Cause is a reliance, with its reason and place.
type Cause struct {
	Reliance Reliance
	Reason   string
	At       syntax.Pos
}

// Use is what a program does with one datum.
type Use struct {
	Cause
	// Index, Category and Binary are set if it is an index, a categorical or ordinal outcome, or a Bernoulli one.
	Index, Category, Binary bool
	// TestedForNaN is set if the program asks whether a value is missing.
	TestedForNaN bool
	// Indexes lists the variables whose first index it is, as group is in mu[group[n]].
	Indexes []string
	// Groups is the size of what it indexes: a number, the name of a datum, or something that is neither.
	Groups string

	name   string
	values *domain
}

// Given is a datum that cannot hold labels, so that its numbers stay as they are however groups are numbered.
type Given struct {
	// Constant is set if all of them are Value.
	Constant bool
	Value    float64
}

// Find returns the use of each datum. What the program only reports, such as mu[2] - mu[1] among its
// generated quantities, does not count as relying on an order.
func Find(program *check.Program, given map[string]Given) map[string]*Use {
	a := &analysis{given: given, uses: map[string]*Use{}, frame: &frame{variables: map[*check.Variable]*variable{}}}
	a.unrolled = findUnrolled(program.Blocks[syntax.Model])
	for block, statements := range program.Blocks {
		a.reporting = syntax.Block(block) == syntax.GeneratedQuantities
		for _, statement := range statements {
			a.statement(statement)
		}
	}
	a.settle()
	for _, use := range a.uses {
		root := use.values.root()
		if root.layout == flattened {
			root.raise(Cause{Reliance: Spacing, Reason: "it indexes the elements of a matrix"})
		}
		if root.cause.Reliance > use.Reliance {
			use.Cause = root.cause
		}
		use.Groups = root.size
	}
	return a.uses
}

type analysis struct {
	given map[string]Given
	uses  map[string]*Use
	marks []mark
	built []*domain // those that have parts
	// unrolled has the indices that stand for a loop's counter.
	unrolled map[*check.Literal]*domain

	*frame
	loops    []*loop
	branches int // around the present statement
	inlined  int // expressions and statements in calls so far

	at        syntax.Pos
	reporting bool       // whether this is the generated quantities
	owner     *variable  // that which the present statement computes
	updated   check.Expr // the x on the right of x = x + y
}

// shape is what is known of an expression.
type shape struct {
	axes []*domain
	// values is the domain that its elements are of, or nil if they are computed numbers.
	values *domain
	data   []*Use // those whose elements it may hold

	// An integer may be the counter of a loop, the size of a domain, or a size that is known by its spelling.
	counter *loop
	sizeOf  *domain
	size    string
}

// asNumbers notes that a shape's elements are computed with.
func (a *analysis) asNumbers(s shape) {
	a.mark(s.values, Spacing, "it computes with their positions")
	for _, use := range s.data {
		if use.Reliance < Numbers {
			use.Cause = Cause{Numbers, "it uses " + use.name + " as a number", a.at}
		}
	}
}

// opaque notes that anything may be done with shapes, and returns a result of which nothing is known.
func (a *analysis) opaque(reason string, rank int, shapes ...shape) shape {
	for _, s := range shapes {
		a.asNumbers(s)
		for _, axis := range s.axes {
			a.mark(axis, Spacing, reason)
		}
	}
	result := shape{axes: newDomains(rank)}
	for _, axis := range result.axes {
		a.mark(axis, Spacing, reason)
	}
	return result
}

// align notes that two containers meet element by element, along their last axes.
func (a *analysis) align(x, y shape) {
	for i := 1; i <= min(len(x.axes), len(y.axes)); i++ {
		a.unify(x.axes[len(x.axes)-i], y.axes[len(y.axes)-i])
	}
}

// store notes that dst may hold what src does.
func (a *analysis) store(dst *shape, src shape) {
	a.align(*dst, src)
	if src.values == nil {
		a.mark(dst.values, Spacing, "it computes their positions")
	}
	a.unify(dst.values, src.values)
	const mostFollowed = 16
	if len(dst.data) > mostFollowed {
		a.asNumbers(src)
		return
	}
	for _, use := range src.data {
		if !slices.Contains(dst.data, use) {
			dst.data = append(slices.Clip(dst.data), use)
		}
	}
}

// pick notes that the elements of index choose places along an axis.
func (a *analysis) pick(axis *domain, index shape) {
	if index.values == nil {
		a.mark(axis, Spacing, "it picks an element by its position")
	}
	a.unify(axis, index.values)
}
