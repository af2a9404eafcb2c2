package engine

import (
	"errors"
	"math"
	"time"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/exact"
)

// statistics are the columns of KindSampler. Samplers without gradients have the first two.
var statistics = []string{"log_density", "acceptance", "divergent", "energy", "gradient_evaluations"}

// probeTime is how long Prepare may spend on starts, to refuse a hopeless model at once. A model
// that needs longer is found out when it runs.
const probeTime = 200 * time.Millisecond

// markov runs independent chains of a Markov sampler.
type markov struct {
	*Plan
	chains     *sampler.Plan
	target     model.Target
	statistics []string
	inside     *inside // nil unless the request keeps more of a step than its outcome
	exact      bool
}

func (p *Plan) planMarkov(poll model.Poll, settings sampler.Markov) (_ method, err error) {
	m := &markov{Plan: p, statistics: statistics[:2]}
	if _, m.exact = settings.(*exact.Settings); m.exact {
		m.target, err = p.exactTarget()
	} else {
		m.target, err = p.chooseScale(p.model.Target)
	}
	if err != nil {
		return nil, err
	}
	if m.chains, err = sampler.NewPlan(poll, p.sampler, m.target, p.request.Warmup); err != nil {
		return nil, sampler.Within("/sampler", err)
	}
	p.sampler = m.chains.Resolved
	if m.chains.Traits.Gradient {
		m.statistics = statistics
	}
	if err := p.resolveChains(p.request.Chains, m.chains.Warmup); err != nil {
		return nil, err
	}
	if keep := p.request.Keep; keep.Proposals || keep.Momenta || keep.HotChains || keep.Swaps {
		chain, err := m.newStarter(poll).start(0)
		if err != nil {
			return nil, err
		}
		if m.inside, err = p.planInside(chain, m.target.Coordinates()); err != nil {
			return nil, err
		}
	}
	if m.exact {
		return m, nil
	}
	p.unkept = unkeptCoordinates(m.target.Coordinates(), p.request.Keep.Variables)
	return m, p.probe(poll, func(poll model.Poll) *searcher { return m.newStarter(poll).searcher })
}

func (p *Plan) exactTarget() (model.Target, error) {
	if p.model.Named() == nil {
		return nil, refuse("/sampler/name", "exact needs a named distribution or mixture; for this model use nuts, or leave the sampler out")
	}
	if scale := p.sampler.Scale; scale != nil && *scale != model.Natural {
		return nil, refuse("/sampler/scale", "exact draws on the natural scale; leave scale out")
	}
	if err := p.refuseUnused(`exact draws are independent of any start; to run a chain, name a sampler, as in {"name": "mh"}`, "/start", "/keep/start"); err != nil {
		return nil, err
	}
	p.sampler.Scale = new(model.Natural)
	target, err := p.model.Term(model.Natural, model.Posterior)
	return struct {
		model.Target
		*model.Named
	}{target, p.model.Named()}, err
}

// probe finds the starts of the first chain and of any that the request places.
func (p *Plan) probe(poll model.Poll, newSearcher func(model.Poll) *searcher) error {
	outOfTime := errors.New("out of time")
	deadline := time.Now().Add(probeTime)
	timed := func() error {
		if time.Now().After(deadline) {
			return outOfTime
		}
		return poll()
	}
	searcher := newSearcher(timed)
	for chain := range max(1, len(p.starts.values)) {
		_, err := searcher.find(chain)
		if err == nil {
			err = timed()
		}
		if errors.Is(err, outOfTime) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (m *markov) transitions(draws int) int64 { return m.keptTransitions(draws) }

func (m *markov) bytes(draws int) float64 {
	// Every chain's state is held twice at the end: apart, and joined.
	return m.keptBytes(draws, len(m.statistics)+m.inside.width()) + float64(2*m.request.Chains+m.workers)*float64(m.chains.Bytes)
}

// starter begins chains on one goroutine.
type starter struct {
	*markov
	workspace *sampler.Worker
	searcher  *searcher
}

func (m *markov) newStarter(poll model.Poll) starter {
	workspace := m.chains.NewWorker(poll)
	return starter{m, workspace, m.starts.newSearcher(poll, *m.sampler.Scale, m.target, workspace.Evaluator(), m.chains.Traits.Gradient)}
}

func (s starter) start(chain int) (_ *sampler.Chain, err error) {
	var x []float64
	if s.exact {
		x = make([]float64, len(s.target.Coordinates()))
	} else if x, err = s.searcher.find(chain); err != nil {
		return nil, err
	}
	return s.workspace.Start(random.New(*s.request.Seed, chain, random.Sampling), x)
}

// chainRunner runs one chain after another on one worker.
type chainRunner struct {
	starter
	worker          *worker
	pacer           *pacer
	recorder        *recorder
	inspector       *inspector
	points, origin  []float64
	segment         *segment
	draws, perDraws *table
}

func (m *markov) sample(c *crew, state *savedState, draws int) (*segment, error) {
	s := m.emptySegment(state)
	runner := m.runners(c, s, draws)
	if state == nil && m.regroups() {
		var err error
		if state, err = m.warmAll(c, runner, s); err != nil {
			return s, err
		}
	}
	return s, m.shareDraws(c, m.drawing(c, runner, state, draws), s, state, draws)
}

func (m *markov) emptySegment(state *savedState) *segment {
	s := m.newSegment(m.request.Chains)
	s.add(KindSampler, m.statistics...)
	if !m.exact {
		s.watched = m.target.Coordinates()
	}
	if m.request.Keep.Warmup && state == nil {
		s.add(KindWarmup, m.kept.names...)
	}
	m.inside.addTo(s)
	return s
}

func (m *markov) runners(c *crew, s *segment, draws int) func(*worker) *chainRunner {
	size := len(m.target.Coordinates())
	return perWorker(c, func(w *worker) *chainRunner {
		block := min(m.kept.blockSize(size), max(draws, m.chains.Warmup))
		return &chainRunner{
			starter: m.newStarter(w.poll), worker: w, pacer: newPacer(w, block), recorder: m.kept.newRecorder(w.poll),
			inspector: m.inside.newInspector(w.poll, s), points: make([]float64, block*size), origin: make([]float64, size),
			segment: s, draws: s.tables[KindDraws], perDraws: s.tables[KindSampler],
		}
	})
}

// drawing returns the function that runs the chains which it can claim.
func (m *markov) drawing(c *crew, runner func(*worker) *chainRunner, state *savedState, draws int) func(claim func(int) bool) error {
	return func(claim func(int) bool) error {
		return c.each(m.request.Chains, func(w *worker, chain int) error {
			if !claim(chain) {
				return nil
			}
			return runner(w).run(chain, state, draws)
		})
	}
}

func (r *chainRunner) run(index int, state *savedState, draws int) (err error) {
	saved := &r.segment.state.chains[index]
	var chain *sampler.Chain
	if state != nil {
		saved.chainNotes = state.chains[index].clone()
		chain, err = r.workspace.Resume(state.chains[index].sampler)
	} else {
		saved.chainNotes = newNotes(*r.request.Seed, index, r.segment.watched)
		if chain, err = r.start(index); err == nil {
			saved.fromZero = !r.exact && math.IsInf(chain.Point.LogDensity, -1)
			err = r.warm(chain, index, 0, nil)
		}
	}
	if err != nil {
		return err
	}
	totals, err := r.keep(chain, index, &saved.chainNotes, draws, state == nil && r.request.Keep.Start)
	r.segment.chains[index] = Chain{
		AcceptanceRate: diagnostics.Stat(totals.Acceptance / float64(totals.Transitions)),
		Divergences:    int64(totals.Divergences), GradientEvaluations: int64(totals.Gradients),
		MaxDepthHits: int64(totals.Truncations), Report: chain.Report(),
	}
	if err == nil {
		saved.sampler, err = chain.Save()
	}
	return err
}

// warm runs a chain's warm-up, and calls watch after each of its last transitions, as many as watched.
func (r *chainRunner) warm(chain *sampler.Chain, index, watched int, watch func()) error {
	defer func() { r.segment.chains[index].GradientEvaluations = int64(chain.Totals.Gradients) }()
	remaining := r.chains.Warmup
	advance := func(steps int) (err error) {
		unwatched := min(steps, max(remaining-watched, 0))
		remaining, err = chain.Warm(unwatched)
		for steps -= unwatched; steps > 0 && err == nil; steps-- {
			remaining, err = chain.Warm(1)
			watch()
		}
		return err
	}
	block := advance
	if r.request.Keep.Warmup {
		to, rng, size := r.segment.tables[KindWarmup].open(index, r.chains.Warmup), warmupGenerator(*r.request.Seed, index), len(r.origin)
		block = func(steps int) error {
			for i := range steps {
				if err := advance(1); err != nil {
					return err
				}
				copy(r.points[i*size:], chain.Point.X)
			}
			_, err := r.recorder.record(to, r.points[:steps*size], steps, rng)
			return err
		}
	}
	return r.pacer.loop(r.chains.Warmup, 1, &r.worker.warmup, block)
}

// keep records a chain's draws. It returns the totals as of the last one that it recorded.
func (r *chainRunner) keep(chain *sampler.Chain, index int, notes *chainNotes, draws int, withStart bool) (sampler.Totals, error) {
	to, perDraw := r.draws.open(index, draws), r.perDraws.open(index, draws)
	r.inspector.open(index, draws)
	thin, size, totals := r.request.Thin, len(r.origin), chain.Totals
	copy(r.origin, chain.Point.X)
	if withStart {
		if err := r.recorder.recordDraws(to, r.origin, 1, notes); err != nil {
			return totals, err
		}
		perDraw.appendRow([]float64{chain.Point.LogDensity, math.NaN(), 0, math.NaN(), 0}[:len(r.statistics)]...)
		r.inspector.recordStart(r.origin)
		r.worker.unreported += int64(thin)
		draws--
	}
	// advance takes n draws, whose place in the block is from.
	advance := func(from, n int) error {
		end := from + n
		record := sampler.Record{Points: r.points[from*size:], LogDensity: perDraw.next(0, end)[from:], Acceptance: perDraw.next(1, end)[from:]}
		if len(r.statistics) > 2 {
			record.Divergent, record.Energy, record.Gradients = perDraw.next(2, end)[from:], perDraw.next(3, end)[from:], perDraw.next(4, end)[from:]
		}
		return chain.Run(n, thin, &record)
	}
	err := r.pacer.loop(draws, thin, &r.worker.sampling, func(steps int) (err error) {
		if r.inspector == nil {
			err = advance(0, steps)
		} else {
			for i := 0; i < steps && err == nil; i++ {
				if err = advance(i, 1); err == nil {
					err = r.inspector.record(chain)
				}
			}
		}
		points := r.points[:steps*size]
		if err == nil {
			err = r.recorder.recordDraws(to, points, steps, notes)
		}
		if err != nil {
			r.segment.trim(index)
			return err
		}
		notes.watch(r.origin, points, r.unkept)
		r.worker.crew.monitor.publish(index, to)
		perDraw.length, totals = to.length, chain.Totals
		return nil
	})
	return totals, err
}
