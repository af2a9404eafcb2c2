package auto

import (
	"bytes"
	"encoding/gob"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/method"
	"github.com/chainmill/chainmill/pkg/engine/method/search"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

// statistics are the columns of run.KindSampler. The mode counts from 1.
var statistics = append(slices.Clip(method.Statistics), "mode")

// chainState is what a chain saves.
type chainState struct {
	Strategy Strategy
	Position Position
	// Index chooses among each region's kernels.
	Index int
	// Discard is the number of transitions to take before the next draw, to part a chain from another.
	Discard int
	Totals  sampler.Totals
}

// firstState is that of chain i, which goes on from a scout. Chains that share a scout first go their own ways.
func firstState(strategy Strategy, scouts []*scout, i int, seed uint64) *chainState {
	const parting = 25
	s := scouts[i%len(scouts)]
	state := &chainState{Strategy: strategy, Position: s.Position, Index: i, Totals: sampler.Totals{Gradients: s.gradients}}
	if len(strategy.Regions) == 1 {
		own := *strategy.Regions[0]
		own.Kernels = [][]byte{s.tuning}
		state.Strategy.Regions = []*Region{&own}
	}
	state.Position.Rand = *random.New(seed, i, random.Sampling).Split()
	if i >= len(scouts) {
		state.Discard, state.Totals.Gradients = parting*strategy.Thin, 0
	}
	return state
}

func (s *chainState) encode() ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(s)
	return data.Bytes(), err
}

func decodeChain(data []byte) (*chainState, error) {
	s := new(chainState)
	if gob.NewDecoder(bytes.NewReader(data)).Decode(s) != nil {
		return nil, method.ErrDamagedState
	}
	return s, nil
}

// draw takes one leg of a chain.
func (p *planned) draw(w *run.Worker, index int, leg method.Leg) (method.Chain, error) {
	record := p.NewChain(index, leg.From)
	state, err := decodeChain(record.Sampler)
	if err != nil {
		return record, err
	}
	work, totals, thin := p.workspace.Of(w), &state.Totals, state.Strategy.Thin
	walker := newWalker(work, search.NewSpace(p.Coordinates, state.Strategy.Jumping), state.Strategy.Regions, state.Position)
	if err := walker.equipAll(p.refining, state.Index); err != nil {
		return record, err
	}
	// next takes n transitions, and reports whether any diverged.
	next := func(n int) (diverged bool) {
		for i := 0; i < n && (i%256 != 255 || work.Err() == nil); i++ {
			before := work.gradients
			walker.step(false)
			diverged = diverged || walker.last.Divergent
			totals.Transitions++
			totals.Acceptance += walker.last.Acceptance
			totals.Divergences += int(run.Indicator(walker.last.Divergent))
			totals.Truncations += int(run.Indicator(walker.last.Truncated))
			totals.Gradients += work.gradients - before
		}
		return diverged
	}
	next(state.Discard)
	state.Discard = 0

	to, perDraw := record.Open(run.KindDraws, len(p.Kept.Names), leg.Draws), record.Open(run.KindSampler, len(statistics), leg.Draws)
	recorder, origin := p.Kept.NewRecorder(w.Poll), slices.Clone(walker.X)
	var points []float64
	err = run.NewPacer(p.Kept.BlockSize(len(origin))).Loop(w, leg.Draws, p.Request.Thin, &w.Sampling, func(steps int) error {
		points = points[:0]
		for range steps {
			before := totals.Gradients
			diverged, last := next(thin), &walker.last
			perDraw.Append(walker.logDensity, last.Acceptance, run.Indicator(diverged), last.Energy, float64(totals.Gradients-before), float64(walker.region+1))
			points = append(points, walker.X...)
		}
		if err := work.Err(); err != nil {
			return err
		}
		p.Note(&record, origin, points)
		defer w.Crew().Monitor.Publish(index, to)
		return recorder.Record(to, points, steps, &record.Generated)
	})
	record.Trim()
	record.Totals = run.Totals{
		AcceptanceRate: diagnostics.Stat(totals.Acceptance / float64(totals.Transitions)),
		Divergences:    int64(totals.Divergences), GradientEvaluations: int64(totals.Gradients), MaxDepthHits: int64(totals.Truncations),
	}
	if g := walker.gliders[0]; g != nil && walker.atlas == nil {
		g.kernel.(sampler.Reporter).Report(&record.Totals.Report)
	}
	if err == nil {
		state.Position = walker.Position
		record.Sampler, err = state.encode()
	}
	return record, err
}
