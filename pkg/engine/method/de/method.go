package de

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/method"
	"github.com/chainmill/chainmill/pkg/engine/method/detail"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

// shortEpoch is the time below which handing an epoch's groups to several workers costs more than it saves.
const shortEpoch = 500 * time.Microsecond

func init() {
	method.Register(method.Definition{
		Definition: definition(),
		Accepts:    []string{"warmup", "draws", "thin", "start", "until", "keep/start", "keep/warmup", "keep/proposals"},
		Why:        "de has no momenta or ladder, and reports each particle as a chain, whose number the sampler's groups and particles set",
		Plan:       planEvolution,
	})
}

// evolution runs a population, each particle as a chain.
type evolution struct {
	*method.Setup
	plan    *Plan
	target  model.Target
	details *detail.Layout
}

func planEvolution(poll model.Poll, s *method.Setup) (_ method.Method, err error) {
	m := &evolution{Setup: s}
	if m.target, err = s.ChooseScale(); err != nil {
		return nil, err
	}
	if m.plan, err = NewPlan(*s.Sampler.Settings.(*Settings), m.target.Coordinates()); err != nil {
		return nil, sampler.Within("/sampler", err)
	}
	s.Sampler.Settings = &m.plan.Settings
	s.SetChains(m.plan.Size())
	if err := s.Resolve(s.Warmup(DefaultWarmup)); err != nil {
		return nil, err
	}
	if m.details, err = detail.NewLayout(s, m.target.Coordinates(), detail.ProposalsOnly); err != nil {
		return nil, err
	}
	s.Watch(m.target.Coordinates())
	return m, run.Probe(poll, m.newSearcher)
}

func (m *evolution) newSearcher(poll model.Poll) *run.Searcher {
	searcher := m.Starts.NewSearcher(poll, *m.Sampler.Scale, m.target, m.target.NewEvaluator(poll), false)
	searcher.PriorFirst = true
	return searcher
}

func (m *evolution) Cost(draws int) method.Cost {
	return m.CostWith(draws, 2+m.details.Width(), m.plan.Bytes(*m.Request.Warmup))
}

// populationRun is one call of Sample.
type populationRun struct {
	*evolution
	population *Population
	chains     []method.Chain
	runner     *run.Workspace[*groupRunner]
	// warmupStreams keep generated quantities during warm-up off the streams of the draws.
	warmupStreams []run.Generated
	// acceptance sums each particle's over its sweeps after warm-up.
	acceptance []float64
}

// groupRunner is one worker's workspace. Its points hold a block of draws for each particle of a group.
type groupRunner struct {
	evaluator model.Evaluator
	pacer     *run.Pacer
	recorder  *run.Recorder
	inspector *detail.Recorder
	points    [][]float64
}

func (m *evolution) newRunner(w *run.Worker) *groupRunner {
	return &groupRunner{
		evaluator: m.target.NewEvaluator(w.Poll), pacer: run.NewPacer(m.Kept.BlockSize(len(m.target.Coordinates()) * m.plan.Particles)),
		recorder: m.Kept.NewRecorder(w.Poll), inspector: m.details.NewRecorder(w.Poll), points: make([][]float64, m.plan.Particles),
	}
}

func (m *evolution) Sample(c *run.Crew, from *method.State, draws int) (*method.Outcome, error) {
	outcome := m.NewOutcome(m.plan.Size())
	outcome.Resumable, outcome.Columns[run.KindSampler] = true, method.Statistics[:2]
	maps.Copy(outcome.Columns, m.details.Columns())
	if m.Request.Keep.Warmup && from == nil {
		outcome.Columns[run.KindWarmup] = m.Kept.Names
	}
	r := &populationRun{evolution: m, chains: outcome.Chains, runner: run.NewWorkspace(m.newRunner), acceptance: make([]float64, m.plan.Size())}
	var err error
	if from != nil {
		err = r.resume(from)
	} else if err = c.One(r.begin); err == nil {
		err = r.warm(c)
	}
	if err != nil {
		return outcome, err
	}
	withStart := from == nil && m.Request.Keep.Start
	err = c.Each(m.plan.Groups, func(w *run.Worker, group int) error { return r.keep(w, group, draws, withStart) })
	for i := range r.chains {
		moves := r.chains[i].Tables[run.KindDraws].Len()
		if from != nil {
			moves += from.Draws
		}
		if m.Request.Keep.Start && moves > 0 {
			moves--
		}
		r.chains[i].Totals.AcceptanceRate = diagnostics.Stat(r.acceptance[i] / float64(moves*m.Request.Thin))
		r.chains[i].Sampler = binary.LittleEndian.AppendUint64(nil, math.Float64bits(r.acceptance[i]))
	}
	if err == nil {
		outcome.Shared, err = r.population.Save()
	}
	return outcome, err
}

func (r *populationRun) resume(from *method.State) (err error) {
	for i, saved := range from.Chains {
		if len(saved.Sampler) != 8 {
			return method.ErrDamagedState
		}
		r.acceptance[i] = math.Float64frombits(binary.LittleEndian.Uint64(saved.Sampler))
		r.chains[i] = r.NewChain(i, &saved)
	}
	r.population, err = r.plan.Resume(from.Shared)
	return err
}

func (r *populationRun) begin(w *run.Worker) (err error) {
	seed, searcher, warmup := *r.Request.Seed, r.newSearcher(w.Poll), *r.Request.Warmup
	r.population, err = r.plan.NewPopulation(random.New(seed, 0, random.Sampling), searcher.Evaluator, warmup, func(i int) ([]float64, error) {
		if i < len(r.chains) {
			return searcher.Find(i)
		}
		return searcher.Scattered(random.New(seed, i, random.Starts))
	})
	if err != nil {
		return err
	}
	for i := range r.chains {
		r.chains[i] = r.NewChain(i, nil)
		r.chains[i].FromZero = math.IsInf(r.population.Particle(i).LogDensity, -1)
		if r.Request.Keep.Warmup {
			r.chains[i].Open(run.KindWarmup, len(r.Kept.Names), warmup)
			r.warmupStreams = append(r.warmupStreams, r.chains[i].Generated.Split())
		}
	}
	return searcher.Evaluator.Err()
}

// warm stays on one worker while epochs are short. The draws are the same either way.
func (r *populationRun) warm(c *run.Crew) error {
	err := c.One(func(w *run.Worker) error {
		for slow := 0; r.population.Epoch() > 0 && slow < 3; r.population.Exchange() {
			before := w.Warmup
			for group := range r.plan.Groups {
				if err := r.warmGroup(w, group); err != nil {
					return err
				}
			}
			if slow++; w.Warmup-before < shortEpoch {
				slow = 0
			}
			if err := w.Poll(); err != nil {
				return err
			}
		}
		return nil
	})
	for err == nil && r.population.Epoch() > 0 {
		if err = c.Each(r.plan.Groups, r.warmGroup); err == nil {
			r.population.Exchange()
		}
	}
	return err
}

func (r *populationRun) warmGroup(w *run.Worker, index int) error {
	runner, group := r.runner.Of(w), &r.population.Groups[index]
	return runner.pacer.Loop(w, r.population.Epoch(), r.plan.Particles, &w.Warmup, func(sweeps int) error {
		for range sweeps {
			group.Sweep(runner.evaluator)
			if err := runner.evaluator.Err(); err != nil {
				return err
			}
			for i := 0; i < len(group.Particles) && r.Request.Keep.Warmup; i++ {
				chain := index*r.plan.Particles + i
				if err := runner.recorder.Record(r.chains[chain].Tables[run.KindWarmup], group.Particles[i].X, 1, &r.warmupStreams[chain]); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (r *populationRun) keep(w *run.Worker, index, draws int, withStart bool) error {
	runner, group, first := r.runner.Of(w), &r.population.Groups[index], index*r.plan.Particles
	chains := r.chains[first:][:r.plan.Particles]
	kept, perDraw, origins := make([]*run.Rows, len(chains)), make([]*run.Rows, len(chains)), make([][]float64, len(chains))
	for i, p := range group.Particles {
		kept[i], perDraw[i] = chains[i].Open(run.KindDraws, len(r.Kept.Names), draws), chains[i].Open(run.KindSampler, 2, draws)
		r.details.Open(&chains[i], draws)
		origins[i] = slices.Clone(p.X)
		if withStart {
			if err := runner.recorder.Record(kept[i], p.X, 1, &chains[i].Generated); err != nil {
				return err
			}
			perDraw[i].Append(p.LogDensity, math.NaN())
			runner.inspector.RecordStart(&chains[i], p.X)
			w.Advance(r.Request.Thin, time.Now())
		}
	}
	acceptance := slices.Clone(r.acceptance[first:][:len(chains)])
	err := runner.pacer.Loop(w, draws-kept[0].Len(), len(chains)*r.Request.Thin, &w.Sampling, func(steps int) error {
		for i := range runner.points {
			runner.points[i] = runner.points[i][:0]
		}
		for range steps {
			for range r.Request.Thin {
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
				perDraw[i].Append(p.LogDensity, p.Acceptance)
				if runner.inspector == nil {
					continue
				}
				if err := runner.inspector.Record(&chains[i], &sampler.Detail{Proposal: p.Proposal, Accepted: p.Accepted}); err != nil {
					return err
				}
			}
		}
		for i, points := range runner.points {
			if err := runner.recorder.Record(kept[i], points, steps, &chains[i].Generated); err != nil {
				return err
			}
			r.Note(&chains[i], origins[i], points)
			w.Crew().Monitor.Publish(first+i, kept[i])
			r.acceptance[first+i] = acceptance[i]
		}
		return nil
	})
	for i := range chains {
		chains[i].Trim()
	}
	return err
}
