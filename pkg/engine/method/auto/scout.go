package auto

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/chainmill/chainmill/pkg/engine/method/search"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

// scout is a chain during warm-up, with the draws of its latest trial.
type scout struct {
	Position
	// region is the one that it is confined to, or negative if it roams.
	region int
	tuning []byte
	// gradients counts all that it has taken.
	gradients int
	// warmup, unless nil, takes the points of its next adaptation.
	warmup *[]float64
	trial
}

// trial is a stretch of a scout's transitions after its kernel was frozen.
type trial struct {
	draws        [][]float64
	logDensities []float64
	// regions has that of each draw, if the scout roams.
	regions                                               []float64
	transitions, evaluations, divergences, sharp, blocked int
}

// orders say what scouts do in one round.
type orders struct {
	// adapt is the number of transitions that tune a new kernel. If it is 0 the scout goes on with its trial.
	adapt int
	// The trial gains so many draws, each after stride transitions.
	draws, stride int
}

// explorer sends scouts out, and keeps the account of their work.
type explorer struct {
	*planned
	crew    *run.Crew
	space   search.Space
	spent   atomic.Int64 // evaluations
	streams *random.Rand
}

// stream returns a new stream of random numbers.
func (e *explorer) stream() *random.Rand { return e.streams.Split() }

// alone runs one task, whose work counts as warm-up.
func (e *explorer) alone(task func(work *workspace) error) error {
	return e.crew.One(func(w *run.Worker) error {
		work, began := e.workspace.Of(w), time.Now()
		before := work.evaluations
		err := task(work)
		e.spent.Add(int64(work.evaluations - before))
		w.Warmup += time.Since(began)
		return err
	})
}

// round sends scouts out, and judges their trial.
func (e *explorer) round(scouts []*scout, regions []*Region, o orders) (mixing, error) {
	if err := e.send(scouts, regions, o); err != nil {
		return mixing{}, err
	}
	return e.assess(scouts)
}

// retry is a round of a new trial, with the kernels as they are.
func (e *explorer) retry(scouts []*scout, regions []*Region, draws, stride int) (mixing, error) {
	for _, s := range scouts {
		s.trial = trial{}
	}
	return e.round(scouts, regions, orders{0, draws, stride})
}

func (e *explorer) send(scouts []*scout, regions []*Region, o orders) error {
	return e.crew.Each(len(scouts), func(w *run.Worker, i int) error {
		s, work := scouts[i], e.workspace.Of(w)
		evaluations, gradients := work.evaluations, work.gradients
		defer func() {
			e.spent.Add(int64(work.evaluations - evaluations))
			s.gradients += work.gradients - gradients
		}()
		walker := newWalker(work, e.space, regions, s.Position)
		walker.confined = s.region
		var err error
		if s.region < 0 {
			err = walker.equipAll(e.refining, i)
		} else {
			err = walker.equip(s.region, e.refining, o.adapt, s.tuning)
		}
		if err == nil && o.adapt > 0 {
			err = s.adapt(w, walker, o.adapt)
		}
		if err == nil {
			err = s.try(w, walker, o)
		}
		s.Position = walker.Position
		return err
	})
}

func (s *scout) adapt(w *run.Worker, walker *walker, transitions int) error {
	err := run.NewPacer(1<<10).Loop(w, transitions, 0, &w.Warmup, func(steps int) error {
		for range steps {
			walker.step(true)
			if s.warmup != nil {
				*s.warmup = append(*s.warmup, walker.X...)
			}
		}
		return walker.work.Err()
	})
	s.trial, s.warmup = trial{}, nil
	if g := walker.gliders[s.region]; g != nil {
		s.tuning = sampler.Save(g.kernel.State)
	}
	return err
}

func (s *scout) try(w *run.Worker, walker *walker, o orders) error {
	before, taken := walker.work.evaluations, 0
	walker.sharp, s.blocked = 0, s.blocked-walker.Hits
	err := run.NewPacer(1<<10).Loop(w, o.draws*o.stride, 0, &w.Warmup, func(steps int) error {
		for range steps {
			walker.step(false)
			if walker.last.Divergent {
				s.divergences++
			}
			if taken++; taken%o.stride != 0 {
				continue
			}
			s.draws, s.logDensities = append(s.draws, slices.Clone(walker.X)), append(s.logDensities, walker.logDensity)
			if s.region < 0 {
				s.regions = append(s.regions, float64(walker.region))
			}
		}
		return walker.work.Err()
	})
	s.transitions, s.evaluations = s.transitions+taken, s.evaluations+walker.work.evaluations-before
	s.sharp, s.blocked = s.sharp+walker.sharp, s.blocked+walker.Hits
	return err
}

// pooled returns the draws of all scouts.
func pooled(scouts []*scout) (draws [][]float64, logDensities []float64) {
	for _, s := range scouts {
		draws, logDensities = append(draws, s.draws...), append(logDensities, s.logDensities...)
	}
	return draws, logDensities
}

// mixing is how some scouts did in their trial.
type mixing struct {
	// lag is how many of its draws it takes to gain an independent one, in the slowest coordinate.
	lag float64
	// stride is the transitions between its draws, and cost the evaluations in a transition.
	stride, cost float64
	// blocked counts the trajectories that met zero density.
	divergences, sharp, blocked int
	// spread is the interquartile range of each coordinate.
	spread []float64
}

func (m mixing) struggling() bool {
	return m.lag > easyLag || m.divergences > 0 || m.cost > longTrajectory
}

// longTrajectory is more gradients than a transition takes on a target that the metric suits.
const longTrajectory = 100

// assess judges the trial of some scouts.
func (e *explorer) assess(scouts []*scout) (mixing, error) {
	var m mixing
	transitions, evaluations := 0, 0
	for _, s := range scouts {
		transitions, evaluations, m.divergences = transitions+s.transitions, evaluations+s.evaluations, m.divergences+s.divergences
		m.sharp, m.blocked = m.sharp+s.sharp, m.blocked+s.blocked
	}
	table := trialTable(scouts, len(e.space.Coordinates))
	summary, err := run.Summarize(e.crew, table)
	if err != nil {
		return m, err
	}
	draws := float64(run.CountDraws(table))
	m.stride, m.cost = float64(transitions)/draws, float64(evaluations)/float64(transitions)
	for i, s := range summary {
		isReal := i < len(e.space.Coordinates) && !e.space.Coordinates[i].Integer
		switch {
		case s.ESSBulk.Defined():
			m.lag = max(m.lag, draws/float64(s.ESSBulk))
		case isReal || s.SD > 0:
			m.lag = draws
		}
		// So few draws lie in the tails that their estimate is discounted.
		if s.ESSTail.Defined() {
			m.lag = max(m.lag, draws/float64(s.ESSTail)/(1+200/draws))
		}
		m.spread = append(m.spread, float64(s.Quantiles.Q75-s.Quantiles.Q25))
	}
	m.spread = m.spread[:len(e.space.Coordinates)]
	return m, nil
}

// trialTable has the coordinates, and then the region if the scouts roam.
func trialTable(scouts []*scout, dim int) *run.Table {
	width := dim + min(1, len(scouts[0].regions))
	table := run.NewTable(make([]string, width), len(scouts))
	for i, s := range scouts {
		table.Rows[i] = run.NewRows(width, len(s.draws))
		copy(table.Rows[i].Next(width-1, len(s.regions)), s.regions)
		for _, x := range s.draws {
			table.Rows[i].Append(x...)
		}
	}
	return table
}
