package metropolis

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

func (s Walk) initGeneral(poll model.Poll, target model.Target, d design) (*sampler.Sampler, error) {
	compiler, ok := target.(model.ProposalCompiler)
	switch {
	case s.ProposalVariance != nil || s.ProposalSD != nil:
		return nil, sampler.Errorf("/proposal", "proposal replaces the random walk, so proposal_variance or proposal_sd would be ignored; give one of them")
	case d.alpha != 0:
		return nil, sampler.Errorf("/alpha", "a proposal distribution has no momentum for alpha to recycle; leave one of them out")
	case s.Bounds == Reflect:
		return nil, sampler.Errorf("/bounds", "only a random walk can be reflected; leave out proposal or bounds")
	case !ok:
		return nil, sampler.Errorf("/proposal", "a proposal is for the parameters as declared, so it needs the natural scale")
	}
	proposal, err := compiler.CompileProposal(poll, s.Proposal, "/proposal")
	if err != nil {
		return nil, err
	}
	for i, c := range target.Coordinates() {
		if _, moved := slices.BinarySearch(proposal.Moves(), i); !moved {
			return nil, sampler.Errorf("/proposal", "the proposal never moves %s; give it a distribution too, or another sampler with blocks", c.Variable)
		}
	}
	return &sampler.Sampler{
		Resolved: s, Warmup: defaultWarmup, Floats: 2 * len(d.temperatures) * len(target.Coordinates()),
		NewKernel: func(setup sampler.Setup) sampler.Kernel {
			return d.newKernel(setup, general{setup.Proposer(proposal)}, false)
		},
	}, nil
}

// general proposes from any distribution, with the correction of Hastings (1970).
type general struct {
	proposer model.Proposer
}

func (g general) propose(k *kernel, _ *sampler.Transition) {
	for rung := range k.correction {
		x, y := k.of(k.current.x, rung), k.of(k.proposed.x, rung)
		switch {
		case !g.proposer.Draw(k.rng, x, y):
			copy(y, x)
			k.correction[rung] = math.Inf(-1)
		case math.IsInf(k.current.logDensity[rung], -1):
			k.correction[rung] = 0 // there is no way back to weigh
		default:
			k.correction[rung] = g.proposer.LogDensity(x, y) - g.proposer.LogDensity(y, x)
			if math.IsInf(k.correction[rung], 1) { // the draw was rounded out of its own support
				k.correction[rung] = math.Inf(-1)
			}
		}
	}
	k.evaluate()
}

func (general) State(*sampler.State)   {}
func (general) Report(*sampler.Report) {}
