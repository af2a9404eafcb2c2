package factor

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/interp"
	"github.com/chainmill/chainmill/internal/stan/library"
	"github.com/chainmill/chainmill/internal/stan/syntax"
)

// Plan draws weighted points whose weighted distribution is the prior.
//
// Each parameter is drawn from one of its densities, within its bounds, after those that it depends on.
// That is only a proposal: the weight is the product of the prior's terms over the proposal's density, and
// so has the mass that each density leaves within the bounds, and every term that was not drawn from. Its
// mean is the integral of the prior's terms.
type Plan struct {
	// Constant is set if every point has the same weight, whose logarithm is LogCeiling. Otherwise no
	// weight exceeds that, and it is infinite if nothing is known.
	Constant   bool
	LogCeiling float64
	// Fallible is set if a density's arguments depend on parameters, and so may not be valid.
	Fallible bool
	// Culprit is the first place that makes the weights differ.
	Culprit syntax.Pos

	*Analysis
	support Support
	rest    []term   // the prior's, a density for each element, less those that are drawn from
	stages  []*stage // by coordinate
	// generated lists the user's densities that are drawn from with their _rng.
	generated []*symbol
}

// Support says which of the parameters' bounds hold.
type Support uint8

// The supports.
const (
	Declared Support = iota
	// Unobserved leaves out the bounds that are computed from observations, and so belong to the likelihood.
	Unobserved
)

// Improper is the error of a prior whose integral is infinite.
type Improper struct{ Cause *syntax.Error }

func (e *Improper) Error() string { return e.Cause.Error() }
func (e *Improper) Unwrap() error { return e.Cause }

// HasObservedBounds reports whether the two supports differ.
func (a *Analysis) HasObservedBounds() bool {
	return slices.ContainsFunc(a.parameters, func(p *parameter) bool {
		return p.lowerReads.with(p.upperReads).meets(a.observed)
	})
}

// Plan finds a way to draw from the terms that are known to be the prior's, or says why there is none.
func (a *Analysis) Plan(host *interp.Host, support Support) (*Plan, error) {
	p := &Plan{Analysis: a, support: support, stages: make([]*stage, len(a.coordinates))}
	for _, t := range a.terms {
		s := a.symbolOf(t.x)
		switch {
		case t.role != prior:
		case s == nil || s.kind != builtIn || t.element != whole:
			p.rest = append(p.rest, t)
		default:
			for k := range s.count {
				t.element = int32(k)
				p.rest = append(p.rest, t)
			}
		}
	}
	trace := graph.NewTrace(1, a.memory)
	machine := interp.Compile(new(check.Program)).OnTrace(host, trace)
	var refusal error
	err := machine.Try(func() {
		p.chooseStages(machine.Library())
		p.rest = slices.DeleteFunc(p.rest, func(t term) bool { return t.weight == 0 })
		refusal = p.examine(machine.Library(), trace)
	})
	if err != nil {
		return nil, err
	}
	if refusal != nil {
		return nil, refusal
	}
	return p, nil
}

// examine traces the weight as a function of the point, to learn what it depends on.
func (p *Plan) examine(env *library.Env, trace *graph.Trace) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case graph.Circle:
			c := p.coordinates[p.firstOfStageAt(r.Input)]
			err = c.Errorf("the prior of %s depends on %[1]s itself, so cannot be drawn from", c)
		default:
			panic(r)
		}
	}()
	x := make([]graph.Real, len(p.coordinates))
	for i := range x {
		x[i] = trace.Input(i)
	}
	d := p.run(env, x, p.rest)
	p.Constant, p.LogCeiling, p.Culprit = len(d.weights) == 0, d.ceiling, d.culprit

	weighs := make([]bool, len(x))
	walk := graph.NewWalk(trace, graph.Inputs[bool]{
		Needs: func(dst []graph.Real, _ int) []graph.Real { return dst },
		Value: func(i int) bool {
			weighs[i] = true
			return true
		},
	}, func([]bool) bool { return true })
	walk.Of(env.Sum(d.weights))
	isClear := p.Unclear() == nil
	for i, s := range p.stages {
		c := p.coordinates[i]
		p.Fallible = p.Fallible || !every(s.needs, isKnown)
		switch {
		case s.run != nil:
		case s.unbounded && isClear && !slices.ContainsFunc(s.coordinates, func(k int) bool { return weighs[k] }):
			cause := c.Errorf("the prior of %s is improper", c)
			return &Improper{cause.WithHint("give it a proper prior, or two bounds")}
		case err == nil:
			err = c.Errorf("%s has neither a prior that can be drawn from nor two bounds", c).
				WithHint("state a distribution that has an _rng, with the parameter itself before the ~ or the bar")
		}
	}
	if err == nil && p.Constant && !(p.LogCeiling > math.Inf(-1)) {
		return p.Culprit.Errorf("the prior has no mass within the bounds")
	}
	return err
}

// firstOfStageAt returns a coordinate that a circle through an input passes.
func (p *Plan) firstOfStageAt(input int) int {
	if input < len(p.coordinates) {
		return input
	}
	for _, x := range p.symbols[input-len(p.coordinates)].needs(nil) {
		if i, ok := p.coordinateOf(x); ok {
			return i
		}
	}
	return 0
}

// Draw returns a point and the logarithm of its weight. A try that fails a check, or gives NaN, has no weight.
func (p *Plan) Draw(env *library.Env) (x []graph.Real, logWeight graph.Real) {
	d := p.run(env, nil, p.rest)
	return d.point, env.Shift(env.Sum(d.weights), d.constant)
}

// Propose is Draw without the weight.
func (p *Plan) Propose(env *library.Env) []graph.Real { return p.run(env, nil, nil).point }

// LogDensity returns the log density of the proposal at x.
func (p *Plan) LogDensity(env *library.Env, x []graph.Real) graph.Real {
	return env.Sum(p.run(env, x, nil).densities)
}

// drawing is one run of a plan, which draws a point or is given one.
type drawing struct {
	*evaluation
	given, point []graph.Real
	done         map[*stage]bool

	densities []graph.Real
	weights   []graph.Real // the logarithms of those factors of the weight that are not known,
	constant  float64      // and of the product of the others
	ceiling   float64
	culprit   syntax.Pos
}

func (p *Plan) run(env *library.Env, given []graph.Real, rest []term) *drawing {
	d := &drawing{given: given, point: make([]graph.Real, len(p.coordinates)), done: map[*stage]bool{}}
	copy(d.point, given)
	d.evaluation = p.newEvaluation(env, graph.Inputs[graph.Real]{
		Needs: func(dst []graph.Real, i int) []graph.Real {
			if d.done[p.stages[i]] {
				return dst
			}
			return append(dst, p.stages[i].needs...)
		},
		Value: func(i int) graph.Real {
			if s := p.stages[i]; !d.done[s] && s.run != nil {
				d.done[s] = true
				s.run(d)
			}
			return d.point[i]
		},
	})
	for i := range p.coordinates {
		if i%stepsPerPoll == 0 {
			env.Poll()
		}
		d.Of(p.trace.Input(i))
	}
	for _, s := range p.generated { // whose values need the point
		density := d.Of(s.x)
		d.densities = append(d.densities, density)
		d.weigh(s.Pos, env.Neg(density), false)
	}
	for _, t := range rest {
		d.weigh(p.where(t), d.term(t), p.additions[t.addition].isWall())
	}
	return d
}

// weigh multiplies the weight by a factor, which is at most 1 if it is a probability.
func (d *drawing) weigh(at syntax.Pos, log graph.Real, probability bool) {
	x, known := log.Const()
	if d.culprit.Source == nil && (!known || !(x > math.Inf(-1))) {
		d.culprit = at
	}
	if known {
		d.constant += x
		d.ceiling += x
		return
	}
	d.weights = append(d.weights, log)
	if !probability {
		d.ceiling = math.Inf(1)
	}
}
