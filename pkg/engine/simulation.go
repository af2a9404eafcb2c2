package engine

import (
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/sampler/exact"
)

// simulation runs a program that has no parameters: each draw is one run of its generated quantities.
type simulation struct{ *Plan }

func (p *Plan) planSimulation() (method, error) {
	if p.sampler.Name != exact.Name {
		return nil, refuse("/sampler/name", "the model has no parameters for %s to move; leave the sampler out", p.sampler.Name)
	}
	if err := p.refuseUnused("the model has no parameters, so its draws are independent simulations",
		"/warmup", "/thin", "/start", "/keep/start", "/keep/proposals", "/keep/momenta", "/keep/hot_chains", "/keep/swaps"); err != nil {
		return nil, err
	}
	p.sampler.Scale = new(model.Natural)
	return simulation{p}, p.resolveChains(p.request.Chains, 0)
}

func (m simulation) bytes(draws int) float64     { return m.keptBytes(draws, 0) }
func (m simulation) transitions(draws int) int64 { return m.keptTransitions(draws) }

func (m simulation) sample(c *crew, state *savedState, draws int) (*segment, error) {
	s := m.newSegment(m.request.Chains)
	recorder := perWorker(c, func(w *worker) *recorder { return m.kept.newRecorder(w.poll) })
	pacer := perWorker(c, func(w *worker) *pacer { return newPacer(w, m.kept.blockSize(0)) })
	return s, c.each(m.request.Chains, func(w *worker, chain int) error {
		notes := &s.state.chains[chain].chainNotes
		if *notes = newNotes(*m.request.Seed, chain, nil); state != nil {
			*notes = state.chains[chain].chainNotes
		}
		to := s.tables[KindDraws].open(chain, draws)
		return pacer(w).loop(draws, 1, &w.sampling, func(steps int) error {
			defer c.monitor.publish(chain, to)
			return recorder(w).recordDraws(to, nil, steps, notes)
		})
	})
}
