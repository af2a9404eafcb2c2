package blocks

import (
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

// restricted is a target as a block's sampler checks its settings against it. Its density depends
// on the rest of a chain, so a kernel has that only from its setup.
type restricted struct {
	model.Target
	coordinates []model.Coordinate
	members     []int
}

func restrict(target model.Target, members []int) model.Target {
	r := restricted{Target: target, members: members}
	for _, i := range members {
		r.coordinates = append(r.coordinates, target.Coordinates()[i])
	}
	if compiler, ok := target.(model.ProposalCompiler); ok {
		return restrictedCompiler{r, compiler}
	}
	return r
}

func (r restricted) Coordinates() []model.Coordinate { return r.coordinates }

type restrictedCompiler struct {
	restricted
	whole model.ProposalCompiler
}

func (r restrictedCompiler) CompileProposal(poll model.Poll, distributions map[string]string, pointer string) (model.Proposal, error) {
	whole, err := r.whole.CompileProposal(poll, distributions, pointer)
	if err != nil {
		return nil, err
	}
	proposal := &restrictedProposal{Proposal: whole}
	for _, moved := range whole.Moves() {
		i, member := slices.BinarySearch(r.members, moved)
		if !member {
			return nil, sampler.Errorf(pointer, "the proposal moves %s, which is not in its block", r.Target.Coordinates()[moved].Variable)
		}
		proposal.moves = append(proposal.moves, i)
	}
	return proposal, nil
}

type restrictedProposal struct {
	model.Proposal
	moves []int
}

func (p *restrictedProposal) Moves() []int { return p.moves }

// conditionalProposer proposes for one block. Its distribution may depend on the others.
type conditionalProposer struct {
	model.Proposer
	members  []int
	from, to []float64 // whole; from is the conditional's x
}

func (c *conditionalProposer) Draw(rng *random.Rand, from, to []float64) bool {
	sampler.Scatter(c.from, from, c.members)
	ok := c.Proposer.Draw(rng, c.from, c.to)
	sampler.Gather(to, c.to, c.members)
	return ok
}

func (c *conditionalProposer) LogDensity(to, from []float64) float64 {
	sampler.Scatter(c.from, from, c.members)
	copy(c.to, c.from)
	sampler.Scatter(c.to, to, c.members)
	return c.Proposer.LogDensity(c.to, c.from)
}
