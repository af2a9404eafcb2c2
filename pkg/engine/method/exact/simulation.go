package exact

import (
	"github.com/chainmill/chainmill/pkg/engine/method"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/run"
)

// simulation runs a program that has no parameters: each draw is one run of its generated quantities.
type simulation struct {
	*method.Setup
	task     method.ChainTask
	recorder *run.Workspace[*run.Recorder]
	pacer    *run.Workspace[*run.Pacer]
}

func planSimulation(s *method.Setup) (method.Method, error) {
	if err := s.Request.Without("the model has no parameters, so its draws are independent simulations", "warmup", "thin"); err != nil {
		return nil, err
	}
	s.Sampler.Scale = new(model.Natural)
	m := &simulation{
		Setup:    s,
		recorder: run.NewWorkspace(func(w *run.Worker) *run.Recorder { return s.Kept.NewRecorder(w.Poll) }),
		pacer:    run.NewWorkspace(func(*run.Worker) *run.Pacer { return run.NewPacer(s.Kept.BlockSize(0)) }),
	}
	m.task = s.NewChainTask(m.simulate)
	return m, s.Resolve(0)
}

func (m *simulation) Tasks() []run.Lendable { return []run.Lendable{m.task} }

func (m *simulation) Sample(c *run.Crew, from *method.State, draws int) (*method.Outcome, error) {
	outcome := m.NewOutcome(m.Request.Chains)
	outcome.Resumable = true
	return outcome, outcome.RunChains(c, m.task, from, draws)
}

func (m *simulation) simulate(w *run.Worker, index int, leg method.Leg) (method.Chain, error) {
	chain, recorder := m.NewChain(index, leg.From), m.recorder.Of(w)
	to := chain.Open(run.KindDraws, len(m.Kept.Names), leg.Draws)
	err := m.pacer.Of(w).Loop(w, leg.Draws, 1, &w.Sampling, func(steps int) error {
		defer w.Crew().Monitor.Publish(index, to)
		return recorder.Record(to, nil, steps, &chain.Generated)
	})
	return chain, err
}
