package engine

import (
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	_ "github.com/chainmill/chainmill/pkg/engine/sampler/builtin" // registers the Markov samplers
	"github.com/chainmill/chainmill/pkg/engine/sampler/de"
	"github.com/chainmill/chainmill/pkg/engine/sampler/exact"
	"github.com/chainmill/chainmill/pkg/engine/sampler/optimize"
	"github.com/chainmill/chainmill/pkg/engine/sampler/rejection"
)

// method is a way to fill chains with draws.
type method interface {
	// sample adds draws to each chain, from its start if state is nil. It returns what it has so
	// far even when it fails.
	sample(c *crew, state *savedState, draws int) (*segment, error)
	// bytes estimates the memory for so many draws per chain, without the model's workspaces.
	bytes(draws int) float64
	// transitions counts what sample reports as progress for so many draws, without warm-up.
	transitions(draws int) int64
}

// segment is what one call of a method produced.
type segment struct {
	tables map[Kind]*table
	chains []Chain
	state  savedState
	final  bool // the method cannot go on from state
	// watched names the coordinates of the chains' still lists.
	watched []model.Coordinate
	// judged is the summary, followed by the R-hat and ESS of what was not kept.
	judged    []diagnostics.Summary
	warnings  []Warning
	unsound   bool // the method's own reason to deny convergence
	rejection *Rejection
	optimum   *Optimum
}

func (p *Plan) newSegment(chains int) *segment {
	s := &segment{
		tables: map[Kind]*table{KindDraws: newTable(p.kept.names, chains)},
		chains: make([]Chain, chains), state: savedState{chains: make([]savedChain, chains)},
	}
	for i := range s.chains {
		s.chains[i].AcceptanceRate = diagnostics.Undefined()
	}
	return s
}

// add starts another table.
func (s *segment) add(kind Kind, variables ...string) {
	s.tables[kind] = newTable(variables, len(s.chains))
}

// trim drops a chain's rows for draws that were not completed.
func (s *segment) trim(chain int) {
	for kind, t := range s.tables {
		if kind != KindWarmup {
			t.chains[chain].length = min(t.chains[chain].length, s.tables[KindDraws].Len(chain))
		}
	}
}

// chooseMethod is the one place that tells the kinds of sampler apart. Every Markov sampler, built in or
// not, takes the last case; the others are not chains of single steps, and have a file each.
func (p *Plan) chooseMethod(poll model.Poll) (m method, err error) {
	target, err := p.model.Target(model.Unconstrained)
	if err != nil {
		return nil, err
	}
	coordinates := target.Coordinates()
	switch {
	case p.sampler.Settings != nil:
	case p.model.Named() != nil || len(coordinates) == 0:
		p.sampler, err = sampler.Default(exact.Name)
	default:
		p.sampler, err = sampler.DefaultFor(coordinates)
	}
	if err != nil {
		return nil, err
	}
	if len(coordinates) == 0 {
		return p.planSimulation()
	}
	switch settings := p.sampler.Settings.(type) {
	case *de.Settings:
		return p.planEvolution(poll, settings)
	case *rejection.Settings:
		return p.planRejection(poll, settings)
	case *optimize.Settings:
		return p.planOptimization(poll, settings, coordinates)
	case sampler.Markov:
		return p.planMarkov(poll, settings)
	}
	return nil, refuse("/sampler/name", "%s is registered, but its settings have no Init method", p.sampler.Name)
}

// chooseScale settles where the sampler moves, and returns the target that on gives there.
func (p *Plan) chooseScale(on func(model.Scale) (model.Target, error)) (model.Target, error) {
	if scale := p.sampler.Scale; scale != nil {
		target, err := on(*scale)
		if err != nil && *scale == model.Natural {
			return nil, blame("/sampler/scale", err)
		}
		return target, err
	}
	if traits := p.sampler.Settings.Traits(); traits.Natural || !traits.Gradient && !p.starts.interior() {
		if target, err := on(model.Natural); err == nil {
			p.sampler.Scale = new(model.Natural)
			return target, nil
		}
	}
	p.sampler.Scale = new(model.Unconstrained)
	return on(model.Unconstrained)
}
