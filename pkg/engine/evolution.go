package engine

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/de"
)

// shortEpoch is the time below which handing an epoch's groups to several workers costs more than it saves.
const shortEpoch = 500 * time.Microsecond

// evolution runs a population of differential evolution, each particle as a chain.
type evolution struct {
	*Plan
	plan   *de.Plan
	target model.Target
	inside *inside
}

func (p *Plan) planEvolution(poll model.Poll, settings *de.Settings) (_ method, err error) {
	if err := p.refuseUnused("de reports each particle as a chain, so set the sampler's groups and particles instead", "/chains"); err != nil {
		return nil, err
	}
	if err := p.refuseUnused("de has none", "/keep/momenta", "/keep/hot_chains", "/keep/swaps"); err != nil {
		return nil, err
	}
	m := &evolution{Plan: p}
	if m.target, err = p.chooseScale(p.model.Target); err != nil {
		return nil, err
	}
	if m.plan, err = de.NewPlan(*settings, m.target.Coordinates()); err != nil {
		return nil, sampler.Within("/sampler", err)
	}
	p.sampler.Settings, p.setsChains = &m.plan.Settings, true
	warmup := de.DefaultWarmup
	if p.request.Warmup != nil {
		warmup = *p.request.Warmup
	}
	if err := p.resolveChains(m.plan.Size(), warmup); err != nil {
		return nil, err
	}
	if p.request.Keep.Proposals {
		if m.inside, err = p.newInside(m.target.Coordinates(), 0); err != nil {
			return nil, err
		}
	}
	p.unkept = unkeptCoordinates(m.target.Coordinates(), p.request.Keep.Variables)
	return m, p.probe(poll, m.newSearcher)
}

func (m *evolution) newSearcher(poll model.Poll) *searcher {
	searcher := m.starts.newSearcher(poll, *m.sampler.Scale, m.target, m.target.NewEvaluator(poll), false)
	searcher.priorFirst = true
	return searcher
}

func (m *evolution) transitions(draws int) int64 { return m.keptTransitions(draws) }

func (m *evolution) bytes(draws int) float64 {
	return m.keptBytes(draws, 2+m.inside.width()) + m.plan.Bytes(*m.request.Warmup)
}

// populationRun is one call of sample.
type populationRun struct {
	*evolution
	population *de.Population
	segment    *segment
	runner     func(*worker) *groupRunner
	warmupRNG  []*random.Rand
	// acceptance sums each particle's over its sweeps after warm-up.
	acceptance []float64
}

// groupRunner is one worker's workspace. Its points hold a block of draws for each particle of a group.
type groupRunner struct {
	evaluator model.Evaluator
	pacer     *pacer
	recorder  *recorder
	inspector *inspector
	points    [][]float64
}

func (m *evolution) sample(c *crew, state *savedState, draws int) (*segment, error) {
	s := m.newSegment(m.plan.Size())
	s.add(KindSampler, statistics[:2]...)
	m.inside.addTo(s)
	s.watched = m.target.Coordinates()
	r := &populationRun{evolution: m, segment: s, acceptance: make([]float64, m.plan.Size())}
	r.runner = perWorker(c, func(w *worker) *groupRunner {
		return &groupRunner{
			evaluator: m.target.NewEvaluator(w.poll), pacer: newPacer(w, m.kept.blockSize(len(s.watched)*m.plan.Particles)),
			recorder: m.kept.newRecorder(w.poll), inspector: m.inside.newInspector(w.poll, s), points: make([][]float64, m.plan.Particles),
		}
	})
	var err error
	if state != nil {
		err = r.resume(state)
	} else if err = c.one(r.begin); err == nil {
		err = r.warm(c)
	}
	if err != nil {
		return s, err
	}
	withStart := state == nil && m.request.Keep.Start
	err = c.each(m.plan.Groups, func(w *worker, group int) error { return r.keep(w, group, draws, withStart) })
	for i := range s.chains {
		moves := s.tables[KindDraws].Len(i)
		if state != nil {
			moves += state.draws
		}
		if m.request.Keep.Start && moves > 0 {
			moves--
		}
		s.chains[i].AcceptanceRate = diagnostics.Stat(r.acceptance[i] / float64(moves*m.request.Thin))
		s.state.chains[i].sampler = binary.LittleEndian.AppendUint64(nil, math.Float64bits(r.acceptance[i]))
	}
	if err == nil {
		s.state.shared, err = r.population.Save()
	}
	return s, err
}

func (r *populationRun) resume(state *savedState) (err error) {
	for i, saved := range state.chains {
		if len(saved.sampler) != 8 {
			return errDamagedState
		}
		r.acceptance[i] = math.Float64frombits(binary.LittleEndian.Uint64(saved.sampler))
		r.segment.state.chains[i].chainNotes = saved.clone()
	}
	r.population, err = r.plan.Resume(state.shared)
	return err
}

func (r *populationRun) begin(w *worker) (err error) {
	seed, searcher, size := *r.request.Seed, r.newSearcher(w.poll), r.plan.Size()
	r.population, err = r.plan.NewPopulation(random.New(seed, 0, random.Sampling), searcher.evaluator, *r.request.Warmup, func(i int) ([]float64, error) {
		if i < size {
			return searcher.find(i)
		}
		return searcher.search(random.New(seed, i, random.Starts), nil, "")
	})
	if err != nil {
		return err
	}
	if r.request.Keep.Warmup {
		r.segment.add(KindWarmup, r.kept.names...)
	}
	for i := range size {
		notes := &r.segment.state.chains[i].chainNotes
		*notes = newNotes(seed, i, r.segment.watched)
		notes.fromZero = math.IsInf(r.population.Particle(i).LogDensity, -1)
		if r.request.Keep.Warmup {
			r.segment.tables[KindWarmup].open(i, *r.request.Warmup)
			r.warmupRNG = append(r.warmupRNG, warmupGenerator(seed, i))
		}
	}
	return searcher.evaluator.Err()
}

// warm stays on one worker while epochs are short. The draws are the same either way.
func (r *populationRun) warm(c *crew) error {
	err := c.one(func(w *worker) error {
		for slow := 0; r.population.Epoch() > 0 && slow < 3; r.population.Exchange() {
			before := w.warmup
			for group := range r.plan.Groups {
				if err := r.warmGroup(w, group); err != nil {
					return err
				}
			}
			if slow++; w.warmup-before < shortEpoch {
				slow = 0
			}
			if err := w.poll(); err != nil {
				return err
			}
		}
		return nil
	})
	for err == nil && r.population.Epoch() > 0 {
		if err = c.each(r.plan.Groups, r.warmGroup); err == nil {
			r.population.Exchange()
		}
	}
	return err
}

func (r *populationRun) warmGroup(w *worker, index int) error {
	runner, group := r.runner(w), &r.population.Groups[index]
	return runner.pacer.loop(r.population.Epoch(), r.plan.Particles, &w.warmup, func(sweeps int) error {
		for range sweeps {
			group.Sweep(runner.evaluator)
			if err := runner.evaluator.Err(); err != nil {
				return err
			}
			for i := 0; i < len(group.Particles) && r.request.Keep.Warmup; i++ {
				chain := index*r.plan.Particles + i
				if _, err := runner.recorder.record(&r.segment.tables[KindWarmup].chains[chain], group.Particles[i].X, 1, r.warmupRNG[chain]); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (r *populationRun) keep(w *worker, index, draws int, withStart bool) error {
	runner, group, first := r.runner(w), &r.population.Groups[index], index*r.plan.Particles
	kept, perDraw := r.segment.tables[KindDraws].chains[first:], r.segment.tables[KindSampler].chains[first:]
	saved, origins := r.segment.state.chains[first:], make([][]float64, len(group.Particles))
	for i, p := range group.Particles {
		r.segment.tables[KindDraws].open(first+i, draws)
		r.segment.tables[KindSampler].open(first+i, draws)
		runner.inspector.open(first+i, draws)
		if origins[i] = slices.Clone(p.X); withStart {
			if err := runner.recorder.recordDraws(&kept[i], p.X, 1, &saved[i].chainNotes); err != nil {
				return err
			}
			perDraw[i].appendRow(p.LogDensity, math.NaN())
			runner.inspector.recordStart(p.X)
			w.unreported += int64(r.request.Thin)
		}
	}
	acceptance := slices.Clone(r.acceptance[first:][:len(origins)])
	err := runner.pacer.loop(draws-kept[0].length, r.plan.Particles*r.request.Thin, &w.sampling, func(steps int) error {
		for i := range runner.points {
			runner.points[i] = runner.points[i][:0]
		}
		for range steps {
			for range r.request.Thin {
				group.Sweep(runner.evaluator)
				if err := runner.evaluator.Err(); err != nil {
					return err
				}
				for i := range group.Particles {
					acceptance[i] += group.Particles[i].Acceptance
				}
			}
			for i := range group.Particles {
				p := &group.Particles[i]
				runner.points[i] = append(runner.points[i], p.X...)
				perDraw[i].appendRow(p.LogDensity, p.Acceptance)
				if runner.inspector != nil {
					if err := runner.inspector.recordProposal(first+i, p.Proposal, p.Accepted); err != nil {
						return err
					}
				}
			}
		}
		for i, points := range runner.points {
			if err := runner.recorder.recordDraws(&kept[i], points, steps, &saved[i].chainNotes); err != nil {
				return err
			}
			saved[i].watch(origins[i], points, r.unkept)
			w.crew.monitor.publish(first+i, &kept[i])
			r.acceptance[first+i] = acceptance[i]
		}
		return nil
	})
	for i := range origins {
		r.segment.trim(first + i)
	}
	return err
}
