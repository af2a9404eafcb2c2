package model

import (
	"math"
	"slices"
	"strings"

	"github.com/chainmill/chainmill/internal/stan/lower"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/internal/stan/value"
)

// Prior returns the prior as a fixed proposal for all parameters. It fails, saying why, unless each
// has a proper prior that can be drawn from: a distribution stated for the whole parameter outside any
// loop or branch, or else two bounds.
func (m *Model) Prior(poll Poll) (Proposal, error) {
	p, err := m.prior(poll)
	if err != nil {
		return nil, locate(err)
	}
	return p, nil
}

func (m *Model) prior(poll Poll) (*proposal, error) {
	if err := m.requireVolume(); err != nil {
		return nil, err
	}
	if m.source.named != nil {
		return nil, errorAt("/model", "a named distribution has no prior")
	}
	parameters, stated := m.parametersByName(), m.statedPriors()
	prior := &proposal{fixed: true, ancestral: true}
	finished := map[*lower.Variable]bool{} // false while the parameters that it depends on are added
	var add func(p *lower.Variable) error
	add = func(p *lower.Variable) error {
		if done, seen := finished[p]; done || p.Natural.Size == 0 {
			return nil
		} else if seen {
			return p.Errorf("the prior of %s depends on %s itself, so cannot be drawn from", p.Name, p.Name)
		}
		finished[p] = false
		s, err := priorStage(p, stated[p.Name])
		if err != nil {
			return err
		}
		s.given = parametersIn(s.distribution, parameters)
		for _, given := range s.given {
			if err := add(given); err != nil {
				return err
			}
		}
		finished[p], prior.stages = true, append(prior.stages, s)
		return m.compileStage(poll, s)
	}
	for i := range m.parameters {
		if err := add(&m.parameters[i]); err != nil {
			return nil, err
		}
	}
	return prior, nil
}

// statedPriors finds, by the name of the variate, x ~ d(...) and target += d_lpdf(x | ...).
func (m *Model) statedPriors() map[string]*syntax.Call {
	stated := map[string]*syntax.Call{}
	for _, statement := range m.source.tree.Blocks[syntax.Model] {
		var variate syntax.Expr
		var distribution *syntax.Call
		switch s := statement.(type) {
		case *syntax.Tilde:
			variate, distribution = s.Variate, s.Distribution
		case *syntax.TargetIncrement:
			if call, ok := s.Value.(*syntax.Call); ok && !m.source.inline && isDensity(call.Name) {
				name := call.Name[:strings.LastIndexByte(call.Name, '_')]
				variate, distribution = call.Args[0], &syntax.Call{Pos: call.Pos, Name: name, Args: call.Args[1:]}
			}
		}
		if name, ok := variate.(*syntax.Name); ok && stated[name.Name] == nil {
			stated[name.Name] = distribution
		}
	}
	return stated
}

func isDensity(name string) bool {
	return slices.ContainsFunc([]string{"_lpdf", "_lupdf", "_lpmf", "_lupmf"}, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// priorStage takes a nil distribution for uniform.
func priorStage(p *lower.Variable, distribution *syntax.Call) (*stage, error) {
	low, high := p.Lower[0], p.Upper[0]
	if slices.Min(p.Lower) != slices.Max(p.Lower) || slices.Min(p.Upper) != slices.Max(p.Upper) {
		return nil, p.Errorf("the bounds of %s vary by element, so its prior cannot be drawn from", p.Name)
	}
	integer := p.Type.Kind == value.Int
	if distribution == nil {
		if math.IsInf(low, 0) || math.IsInf(high, 0) {
			return nil, p.Errorf("%s has neither a prior that can be drawn from nor two bounds", p.Name)
		}
		distribution = &syntax.Call{Pos: p.Pos, Name: "uniform", Args: []syntax.Expr{literal(p.Pos, low, integer), literal(p.Pos, high, integer)}}
		if integer {
			distribution.Name = "discrete_range"
		}
	}
	reach := supportOf(distribution, integer)
	if reach.exceeds(low, high) {
		return nil, p.Errorf("%s draws angles from -pi to pi, and %s may lie beyond", distribution.Name, p.Name)
	}
	return &stage{parameter: p, distribution: distribution, bounds: reach.within(distribution.Pos, low, high)}, nil
}
