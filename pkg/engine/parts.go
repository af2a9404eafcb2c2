package engine

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
)

// Sharer is a [Scheduler] that can have some of a run's parts done by other plans of the same request.
type Sharer interface {
	// Share returns once every part has been run or accepted, or with the first error of Run.
	Share(ctx context.Context, batch Batch) error
}

// Batch is a run's independent parts: its chains, or the cells of a sweep.
type Batch struct {
	Size int
	// Run runs each part for which claim returns true. It may be called again, for parts that came back.
	Run func(claim func(part int) bool) error
	// Brief returns what [Plan.RunPart] needs, and Accept takes what that returned.
	Brief  func(part int) ([]byte, error)
	Accept func(part int, outcome []byte) error
	// Advance adds to the run's progress.
	Advance func(transitions int64)
}

// mostSharedChains bounds a batch of chains. Those of a larger run are too short to be worth sending.
const mostSharedChains = 1024

var errKeptTogether = errors.New("the parts of this run cannot be run apart")

func everyPart(int) bool { return true }

// share runs a batch, with help if the scheduler has any.
func (c *crew) share(batch Batch) error {
	sharer, ok := c.scheduler.(Sharer)
	if !ok {
		return batch.Run(everyPart)
	}
	batch.Advance = func(transitions int64) { c.scheduler.Progress(c.done.Add(transitions), c.total) }
	return sharer.Share(c.ctx, batch)
}

// RunPart runs one part of a [Batch] of another plan of the same request. If ctx ends first, it
// returns what it has along with the error.
func (p *Plan) RunPart(ctx context.Context, scheduler Scheduler, part int, brief []byte) ([]byte, error) {
	c := newCrew(ctx, scheduler)
	if s := p.Sweep(); s != nil {
		cell, err := s.runCounted(c, part)
		if err != nil {
			return nil, err
		}
		outcome, err := json.Marshal(cell)
		return outcome, errors.Join(err, ctx.Err())
	}
	if m, ok := p.method.(*markov); ok {
		return m.runPart(c, part, brief)
	}
	return nil, errKeptTogether
}

// shareChains runs a batch of chains. A chain's brief is a saved state whose draws are those to add, or
// none for warm-up alone. It holds that one chain, unless the chain is to start.
func (m *markov) shareChains(c *crew, batch Batch, state *savedState, draws int) error {
	batch.Size = m.request.Chains
	// What a program prints is collected by its model, in order.
	if _, ok := c.scheduler.(Sharer); !ok || batch.Size > mostSharedChains || m.model.Printed() != "" {
		return batch.Run(everyPart)
	}
	batch.Brief = func(chain int) ([]byte, error) {
		brief := savedState{draws: draws}
		if state != nil {
			brief.chains = state.chains[chain : chain+1]
		}
		return brief.encode()
	}
	return c.share(batch)
}

func (m *markov) shareDraws(c *crew, run func(claim func(int) bool) error, s *segment, state *savedState, draws int) error {
	return m.shareChains(c, Batch{Run: run, Accept: func(chain int, outcome []byte) error {
		_, err := s.decodeChain(chain, outcome, &s.state)
		if err == nil {
			c.monitor.publish(chain, &s.tables[KindDraws].chains[chain])
		}
		return err
	}}, state, draws)
}

func (u *warmUp) share() error {
	return u.markov.shareChains(u.crew, Batch{Run: u.run, Accept: func(chain int, outcome []byte) error {
		survey, err := u.segment.decodeChain(chain, outcome, u.state)
		u.chains[chain] = warmed{x: survey.X, gradients: survey.Gradients, least: float64(survey.Least), most: float64(survey.Most)}
		return err
	}}, nil, 0)
}

func (m *markov) runPart(c *crew, chain int, encoded []byte) ([]byte, error) {
	brief, err := decodeState(encoded)
	if err != nil {
		return nil, err
	}
	var state *savedState
	if len(brief.chains) > 0 {
		state = &savedState{chains: make([]savedChain, m.request.Chains)}
		state.chains[chain] = brief.chains[0]
	}
	s := m.emptySegment(state)
	runner, only := m.runners(c, s, brief.draws), func(part int) bool { return part == chain }
	var (
		stopped error
		survey  chainSurvey
		reached = &s.state
	)
	if brief.draws > 0 {
		stopped = m.drawing(c, runner, state, brief.draws)(only)
	} else {
		u := m.newWarmUp(c, runner, s)
		stopped, reached = u.run(only), u.state
		w := u.chains[chain]
		survey = chainSurvey{w.x, w.gradients, diagnostics.Stat(w.least), diagnostics.Stat(w.most)}
	}
	if m.model.Printed() != "" {
		return nil, errKeptTogether
	}
	outcome, err := s.encodeChain(chain, reached, survey)
	return outcome, errors.Join(err, stopped)
}

// chainHead is the first line of an encoded chain. The values follow, by kind and variable.
type chainHead struct {
	Totals  Chain
	Survey  chainSurvey
	State   []byte
	Lengths map[Kind]int
}

// chainSurvey is the JSON of a warmed.
type chainSurvey struct {
	X           []float64
	Gradients   int
	Least, Most diagnostics.Stat
}

func (s *segment) encodeChain(chain int, state *savedState, survey chainSurvey) (_ []byte, err error) {
	head, size := chainHead{Totals: s.chains[chain], Survey: survey, Lengths: map[Kind]int{}}, 0
	if head.State, err = (&savedState{chains: state.chains[chain : chain+1]}).encode(); err != nil {
		return nil, err
	}
	for kind, t := range s.tables {
		head.Lengths[kind] = t.Len(chain)
		size += 8 * t.Len(chain) * len(t.variables)
	}
	data, err := json.Marshal(head)
	data = append(slices.Grow(data, 1+size), '\n')
	for _, kind := range slices.Sorted(maps.Keys(s.tables)) {
		t := s.tables[kind]
		from := &t.chains[chain]
		for variable := 0; variable < len(t.variables) && err == nil; variable++ {
			data, err = binary.Append(data, binary.LittleEndian, from.values[variable*from.capacity:][:from.length])
		}
	}
	return data, err
}

// decodeChain leaves alone a table that the encoded chain does not have, as warm-up's after it.
func (s *segment) decodeChain(chain int, data []byte, into *savedState) (none chainSurvey, _ error) {
	line, values, _ := bytes.Cut(data, []byte("\n"))
	var head chainHead
	if err := json.Unmarshal(line, &head); err != nil {
		return none, err
	}
	state, err := decodeState(head.State)
	if err != nil {
		return none, err
	}
	for _, kind := range slices.Sorted(maps.Keys(head.Lengths)) {
		if s.tables[kind] == nil {
			return none, errDamagedState
		}
		to := s.tables[kind].open(chain, head.Lengths[kind])
		n, err := binary.Decode(values, binary.LittleEndian, to.values)
		if err != nil {
			return none, err
		}
		to.length, values = to.capacity, values[n:]
	}
	if len(values) > 0 || len(state.chains) != 1 {
		return none, errDamagedState
	}
	s.chains[chain], into.chains[chain] = head.Totals, state.chains[0]
	return head.Survey, nil
}
