package factor

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/constraint"
	"github.com/chainmill/chainmill/internal/stan/dist"
	"github.com/chainmill/chainmill/internal/stan/library"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// stage draws some coordinates, once the values that it needs are there.
type stage struct {
	coordinates []int
	needs       []graph.Real
	run         func(d *drawing) // nil if they cannot be drawn
	unbounded   bool             // they cannot, and their range has no finite volume
}

// structures has the constraint that goes with each distribution that needs one.
var structures = map[string]syntax.Structure{
	"dirichlet": syntax.Simplex, "lkj_corr": syntax.CorrMatrix, "lkj_corr_cholesky": syntax.CholeskyFactorCorr,
	"wishart": syntax.CovMatrix, "inv_wishart": syntax.CovMatrix,
	"wishart_cholesky": syntax.CholeskyFactorCov, "inv_wishart_cholesky": syntax.CholeskyFactorCov,
}

func (p *parameter) is(kinds ...syntax.Structure) bool {
	return slices.ContainsFunc(kinds, func(s syntax.Structure) bool { return p.structure == constraint.Of(s) })
}

func (p *parameter) isOrdered() bool { return p.is(syntax.Ordered, syntax.PositiveOrdered) }

// isFree reports whether only bounds and order constrain the parameter's elements.
func (p *parameter) isFree() bool { return p.structure == nil || p.isOrdered() }

// block lists the coordinates of the constrained vector or matrix that coordinate i is in, row by row.
func (p *Plan) block(i int) []int {
	c := p.coordinates[i]
	first, block := i-(i-c.first)%(c.rows*c.cols), make([]int, c.rows*c.cols)
	for k := range block {
		block[k] = first + k%c.cols*c.rows + k/c.cols
	}
	return block
}

func (p *Plan) add(s *stage) {
	for _, i := range s.coordinates {
		p.stages[i] = s
	}
}

// chooseStages gives every coordinate a stage. It prefers densities that depend on no parameter, then
// the other densities, then mixtures, then tables, then a user's _rng, and then the uniform distribution.
func (p *Plan) chooseStages(env *library.Env) {
	singles := make([]*component, len(p.coordinates))
	for _, independent := range []bool{true, false} {
		for k := range p.rest {
			t := &p.rest[k]
			s := p.symbolOf(t.x)
			if s == nil || !p.isUnconditional(*t) || !s.isPlainDensity() ||
				independent && !every(s.appendArguments(nil, 1, int(t.element)), isKnown) {
				continue
			}
			if chosen := p.choose(s, int(t.element)); chosen != nil {
				p.add(chosen)
				singles[chosen.coordinates[0]] = p.componentOf(s, int(t.element))
				t.weight--
			}
		}
	}
	for _, t := range p.rest {
		if p.symbolOf(t.x) == nil && p.isUnconditional(t) {
			p.chooseMixture(t)
		}
	}
	p.chooseTables(env)
	p.chooseGenerators()
	for i, c := range p.coordinates {
		switch {
		case p.stages[i] == nil:
			p.add(p.uniform(i))
		case c.isOrdered() && (i-c.first)%c.rows == 0:
			p.sortIfAlike(singles[i:][:c.rows])
		}
	}
}

func (p *Plan) isUnconditional(t term) bool {
	return t.weight >= 1 && p.additions[t.addition].guard == one
}

func (s *symbol) isPlainDensity() bool { return s.kind == builtIn && !s.tail && s.guard == one }

// undrawn returns the coordinates that a variate is, if they differ and none has a stage yet.
func (p *Plan) undrawn(variate []graph.Real) []int {
	coordinates := make([]int, len(variate))
	for k, x := range variate {
		i, ok := p.coordinateOf(x)
		if !ok || p.stages[i] != nil {
			return nil
		}
		coordinates[k] = i
	}
	if len(variate) == 0 || len(slices.Compact(slices.Sorted(slices.Values(coordinates)))) < len(variate) {
		return nil
	}
	return coordinates
}

// choose returns a stage that draws from one element of a density, or nil.
func (p *Plan) choose(s *symbol, element int) *stage {
	coordinates := p.undrawn(s.variate(element))
	if coordinates == nil {
		return nil
	}
	if s.family == nil {
		return p.joint(s, element, coordinates)
	}
	c := p.componentOf(s, element)
	if c == nil {
		return nil
	}
	return &stage{coordinates: coordinates, needs: c.needs(nil), run: func(d *drawing) {
		u := d.univariate(c)
		d.set(c.coordinate, u.draw)
		d.densities = append(d.densities, u.logDensity(d.point[c.coordinate]))
		u.weigh(d.point[c.coordinate])
	}}
}

// set gives a coordinate its draw, unless the point is given.
func (d *drawing) set(i int, draw func() graph.Real) {
	if d.given == nil {
		d.point[i] = draw()
	}
}

// sortIfAlike lets an ordered vector whose elements have one distribution be drawn unordered, and sorted.
func (p *Plan) sortIfAlike(elements []*component) {
	first := elements[0]
	alike := func(c *component) bool {
		return c != nil && c.family == first.family && c.family.HasCDF() &&
			slices.Equal(c.appendArguments(nil, 1, c.element), first.appendArguments(nil, 1, first.element))
	}
	if first == nil || !every(elements, alike) {
		return
	}
	coordinates, n := p.block(first.coordinate), len(elements)
	logOrders, _ := math.Lgamma(float64(n + 1))
	sort := resolve("sort_asc", value.Vector.Type())
	p.add(&stage{coordinates: coordinates, needs: first.needs(nil), run: func(d *drawing) {
		u := d.univariate(first)
		xs := d.point[first.coordinate:][:n]
		if d.given == nil {
			for k := range xs {
				xs[k] = u.draw()
			}
			copy(xs, d.call(sort, []value.Value{{Kind: value.Vector, Dims: []int{n}, Data: xs}}))
		}
		for k, x := range xs {
			d.densities = append(d.densities, u.logDensity(x))
			if k > 0 {
				d.densities = append(d.densities, d.wall(x, xs[k-1], infinity))
			}
			u.weigh(x)
		}
		d.densities = append(d.densities, graph.Const(logOrders))
		d.weigh(first.Pos, graph.Const(-logOrders), false)
	}})
}

func resolve(name string, args ...value.Type) *library.Overload {
	o, _ := library.Resolve(name, args)
	return o
}

// chooseMixture draws a coordinate from the densities that a term is made of, with equal chances. The term
// itself stays in the weight.
func (p *Plan) chooseMixture(t term) {
	var components []*component
	var needs []graph.Real
	for _, s := range p.symbolsIn(t.x) {
		if !s.isPlainDensity() || s.count != 1 || p.undrawn(s.variate(0)) == nil {
			return
		}
		c := p.componentOf(s, 0)
		if c == nil || len(components) > 0 && c.coordinate != components[0].coordinate {
			return
		}
		components, needs = append(components, c), c.needs(needs)
	}
	if components == nil {
		return
	}
	i, n := components[0].coordinate, len(components)
	p.add(&stage{coordinates: []int{i}, needs: needs, run: func(d *drawing) {
		b, parts := d.env, make([]univariate, n)
		for k, c := range components {
			parts[k] = d.univariate(c)
		}
		d.set(i, func() (x graph.Real) {
			choice := discreteUniform.Draw(b.Builder, dist.Args{zero, graph.Int(n - 1)})
			for k, u := range parts {
				x = b.Select(b.Equal(choice, graph.Int(k)), u.draw(), x)
			}
			return x
		})
		densities := make([]graph.Real, n)
		for k, u := range parts {
			densities[k] = u.logDensity(d.point[i])
		}
		density := b.Shift(b.LogSumExp(densities), -math.Log(float64(n)))
		d.densities = append(d.densities, density)
		d.weigh(p.where(t), b.Neg(density), false)
		d.confine(i, components[0].lower, components[0].upper)
	}})
}

// confine gives no weight to a draw outside its bounds.
func (d *drawing) confine(i int, lower, upper graph.Real) {
	d.weigh(d.coordinates[i].Pos, d.wall(d.point[i], d.Of(lower), d.Of(upper)), true)
}

// joint returns a stage that draws with a distribution's _rng, or nil.
func (p *Plan) joint(s *symbol, element int, coordinates []int) *stage {
	first := p.coordinates[coordinates[0]]
	if structure, needed := structures[s.distribution]; needed {
		if !first.is(structure) || !slices.Equal(coordinates, p.block(coordinates[0])) {
			return nil
		}
	} else if !every(coordinates, func(i int) bool { return p.coordinates[i].isFree() }) {
		return nil
	}
	generator := newGenerator(s.distribution, first.parameter, s.singleTypes[1:])
	if generator.Overload == nil {
		return nil
	}
	// A bound that is another of these coordinates is checked when all are drawn.
	needs := s.appendArguments(nil, 1, element)
	for _, i := range coordinates {
		lower, upper := p.bounds(i)
		for _, bound := range []graph.Real{lower, upper} {
			if k, ok := p.coordinateOf(bound); !ok || !slices.Contains(coordinates, k) {
				needs = append(needs, bound)
			}
		}
	}
	return &stage{coordinates: coordinates, needs: needs, run: func(d *drawing) {
		args := d.arguments(s, 1, element)
		d.env.At(s.site)
		generator.draw(d, coordinates, args)
		variate := s.argument(0, element)
		variate.Data = d.valuesOf(coordinates)
		d.densities = append(d.densities, d.call(s.overload(element), append([]value.Value{variate}, args...))[0])
		for _, i := range coordinates {
			lower, upper := p.bounds(i)
			if k, ok := p.coordinateOf(lower); ok && slices.Contains(coordinates, k) {
				d.weigh(first.Pos, d.wall(d.point[i], d.point[k], infinity), true)
				lower = minusInfinity
			}
			d.confine(i, lower, upper)
		}
	}}
}

func (d *drawing) valuesOf(coordinates []int) []graph.Real {
	xs := make([]graph.Real, len(coordinates))
	for k, i := range coordinates {
		xs[k] = d.point[i]
	}
	return xs
}

// generator is a distribution's _rng.
type generator struct {
	*library.Overload               // nil if there is none
	size              []value.Value // the first argument, of one that must be told its order
}

func newGenerator(distribution string, p *parameter, args []value.Type) generator {
	if !p.is(syntax.CorrMatrix, syntax.CholeskyFactorCorr) {
		return generator{Overload: resolve(distribution+"_rng", args...)}
	}
	return generator{
		resolve(distribution+"_rng", append([]value.Type{value.Int.Type()}, args...)...),
		[]value.Value{{Kind: value.Int, Data: []graph.Real{graph.Int(p.rows)}}},
	}
}

func (g generator) draw(d *drawing, coordinates []int, args []value.Value) {
	if d.given != nil {
		return
	}
	drawn := d.call(g.Overload, slices.Concat(g.size, args))
	if len(drawn) != len(coordinates) {
		graph.Failf("%s draws %d numbers, but %d are needed", g.Name, len(drawn), len(coordinates))
	}
	for k, i := range coordinates {
		d.point[i] = drawn[k]
	}
}

var continuousUniform, discreteUniform = dist.Lookup("uniform", 2), dist.Lookup("discrete_range", 2)

// uniform returns a stage for a coordinate that no density can be drawn for.
func (p *Plan) uniform(i int) *stage {
	c, shape := p.coordinates[i], value.Value{Kind: value.Real, Data: []graph.Real{one}}
	switch {
	case c.is(syntax.Simplex):
		ones := value.Value{Kind: value.Vector, Dims: []int{c.rows}, Data: slices.Repeat([]graph.Real{one}, c.rows)}
		return p.uniformStructure(i, "dirichlet", value.Vector, ones)
	case c.is(syntax.CorrMatrix):
		return p.uniformStructure(i, "lkj_corr", value.Matrix, shape)
	case c.is(syntax.CholeskyFactorCorr) && c.rows <= 2:
		return p.uniformStructure(i, "lkj_corr_cholesky", value.Matrix, shape)
	case !c.isFree():
		open := c.is(syntax.CovMatrix, syntax.CholeskyFactorCov, syntax.SumToZeroVector, syntax.SumToZeroMatrix)
		return &stage{coordinates: p.block(i), unbounded: open && c.structure.FreeSize(c.rows, c.cols) > 0}
	}
	lower, upper := p.bounds(i)
	s := &stage{coordinates: []int{i}, needs: []graph.Real{lower, upper}}
	if lower == minusInfinity || upper == infinity {
		s.unbounded = true
		return s
	}
	s.run = func(d *drawing) {
		b, family, ends := d.env.Builder, continuousUniform, dist.Args{d.Of(lower), d.Of(upper)}
		b.At(stageSite)
		width := b.Sub(ends[1], ends[0])
		if c.integer {
			family, width = discreteUniform, b.Shift(width, 1)
		}
		d.set(i, func() graph.Real { return family.Draw(b, ends) })
		d.densities = append(d.densities, family.LogDensityAnywhere(b, d.point[i], ends))
		d.weigh(c.Pos, b.Log(width), false)
	}
	return s
}

// uniformStructure draws from a distribution that is uniform, with this argument, over a constraint.
func (p *Plan) uniformStructure(i int, distribution string, kind value.Kind, arg value.Value) *stage {
	c, coordinates := p.coordinates[i], p.block(i)
	generator := newGenerator(distribution, c.parameter, []value.Type{arg.Kind.Type()})
	density := resolve(distribution+"_lpdf", kind.Type(), arg.Kind.Type())
	return &stage{coordinates: coordinates, run: func(d *drawing) {
		d.env.At(stageSite)
		generator.draw(d, coordinates, []value.Value{arg})
		centre := value.Value{Kind: kind, Dims: []int{c.rows, c.cols}[:kind.Rank()]}
		centre.Data = make([]graph.Real, len(coordinates))
		free := make([]graph.Real, c.structure.FreeSize(c.rows, c.cols))
		c.structure.Constrain(d.env.Builder, d.env.Arena, free, centre.Data, c.rows, c.cols)
		height := d.call(density, []value.Value{centre, arg})[0]
		d.densities = append(d.densities, height)
		d.weigh(c.Pos, d.env.Neg(height), false)
	}}
}

// bounds returns what a coordinate lies between. In an ordered vector, it lies above the one before.
func (p *Plan) bounds(i int) (lower, upper graph.Real) {
	c := p.coordinates[i]
	lower, upper = c.lower, c.upper
	if p.support == Unobserved && c.lowerReads.meets(p.observed) {
		lower = minusInfinity
	}
	if p.support == Unobserved && c.upperReads.meets(p.observed) {
		upper = infinity
	}
	switch {
	case c.isOrdered() && (i-c.first)%c.rows > 0:
		lower = p.trace.Input(i - 1)
	case c.is(syntax.PositiveOrdered):
		lower = zero
	}
	return lower, upper
}
