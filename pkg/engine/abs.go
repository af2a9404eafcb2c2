package engine

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/chainmill/chainmill/pkg/engine/cognition"
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
)

// KindTrials holds a row for each trial of the Autocorrelated Bayesian Sampler, and a chain for each
// participant. Its KindDraws are then the samples, trial after trial.
const KindTrials Kind = "trials"

// Experiment is the result of the Autocorrelated Bayesian Sampler.
type Experiment struct {
	// Levels are the stimuli below and above the boundary, under the relative rule.
	Levels []string `json:"levels,omitempty"`
	// Trials counts those of all participants.
	Trials int `json:"trials"`
	// Means are over the trials that have a value. ByParticipant has a list of such for each measure.
	Means         map[string]diagnostics.Stat  `json:"means"`
	ByParticipant map[string]diagnostics.Stats `json:"by_participant"`
}

type absStudy struct {
	*cognition.Experiment
	workers int
}

func (p *Plan) planABS(poll model.Poll) (study, error) {
	r := &p.request
	const why = "abs runs its own sampler, for a number of participants and trials"
	if err := p.refuseUnused(why, "/sampler", "/derived", "/per_step", "/keep/variables", "/keep/start", "/chains", "/draws", "/thin", "/warmup", "/start", "/until",
		"/keep/warmup", "/keep/proposals", "/keep/momenta", "/keep/hot_chains", "/keep/swaps"); err != nil {
		return nil, err
	}
	var settings cognition.ABS
	if err := decode(r.ABS, "/abs", &settings, fromOne); err != nil {
		return nil, err
	}
	var spec *model.Spec
	if r.hasModel() {
		spec = &r.Model
	}
	e, err := cognition.NewExperiment(poll, settings, spec, r.Data, model.Options{Seed: *r.Seed, Limits: p.limits.Model})
	if err != nil {
		return nil, err
	}
	s := &absStudy{e, p.workers}
	if s.work() > diagnostics.MaxDraws {
		return nil, tooLarge("/abs/participants", "%d participants with %d trials each are over the limit of %d trials", e.Settings.Participants, e.Trials(), diagnostics.MaxDraws)
	}
	r.Data = nil
	if r.ABS, err = json.Marshal(e.Brief()); err != nil {
		return nil, err
	}
	return s, e.NewSubject(poll).Begin(0)
}

func (r *Request) hasModel() bool { return !reflect.ValueOf(r.Model).IsZero() }

func (s *absStudy) work() int64 { return int64(s.Settings.Participants) * int64(s.Trials()) }

func (s *absStudy) resultBytes() float64 {
	return bytesPerFigure * float64(s.Settings.Participants+1) * float64(len(s.Columns()))
}

func (s *absStudy) memory() float64 {
	const perParticipant = 256
	// Samples are appended to lists that may be twice as long as they need.
	return s.resultBytes() + 8*float64(s.work())*float64(len(s.Columns())) + 16*s.SampleBudget() +
		perParticipant*float64(s.Settings.Participants) + float64(min(s.workers, s.Settings.Participants))*s.Bytes()
}

func (s *absStudy) run(c *crew, out *Output) error {
	participants, keep := s.Settings.Participants, *s.Settings.KeepSamples
	trials, samples := newTable(s.Columns(), participants), newTable([]string{"x"}, participants)
	subject := perWorker(c, func(w *worker) *cognition.Subject { return s.NewSubject(w.poll) })
	pacer := perWorker(c, func(w *worker) *pacer { return newPacer(w, 1<<12) })
	totals := make([][]columnTotal, participants)
	var strays, kept atomic.Int64
	err := c.each(participants, func(w *worker, participant int) error {
		subject, rows := subject(w), trials.open(participant, s.Trials())
		if err := subject.Begin(participant); err != nil {
			return err
		}
		var values []float64
		err := pacer(w).loop(s.Trials(), 1, &w.sampling, func(steps int) error {
			before := len(values)
			for range steps {
				row, sampled, err := subject.Next()
				if err != nil {
					return err
				}
				if rows.appendRow(row...); keep {
					if len(values)+len(sampled) > cap(values) {
						values = slices.Grow(values, len(values)) // append alone grows in small steps
					}
					values = append(values, sampled...)
				}
			}
			if float64(kept.Add(int64(len(values)-before))) > s.SampleBudget() {
				return refuse("/abs/keep_samples", "the trials took more than the %.0f samples that there is room for; set keep_samples to false", s.SampleBudget())
			}
			return nil
		})
		samples.chains[participant] = chainTable{values, len(values), len(values)}
		totals[participant] = columnTotals(rows)
		strays.Add(int64(subject.Strays))
		return err
	})
	if out.Draws[KindTrials] = trials; keep {
		out.Draws[KindDraws] = samples
	}
	s.report(out, totals, strays.Load())
	return err
}

// columnTotal sums the values that are defined.
type columnTotal struct{ sum, count float64 }

func columnTotals(rows *chainTable) (totals []columnTotal) {
	for column := range slices.Chunk(rows.values, rows.capacity) {
		var t columnTotal
		for _, x := range column[:rows.length] {
			if !math.IsNaN(x) {
				t.sum, t.count = t.sum+x, t.count+1
			}
		}
		totals = append(totals, t)
	}
	return totals
}

func (s *absStudy) report(out *Output, totals [][]columnTotal, strays int64) {
	e := &Experiment{
		Levels: s.Settings.Levels.Levels, Trials: countDraws(out.Draws[KindTrials]),
		Means: map[string]diagnostics.Stat{}, ByParticipant: map[string]diagnostics.Stats{},
	}
	out.Result.ABS, out.Warnings = e, append(out.Warnings, s.Warnings...)
	for column, name := range s.Columns() {
		if name == "stimulus" || name == "response" {
			continue
		}
		var all columnTotal
		for _, participant := range totals {
			var t columnTotal
			if participant != nil { // nil if the run was stopped before this one
				t = participant[column]
			}
			all, e.ByParticipant[name] = columnTotal{all.sum + t.sum, all.count + t.count}, append(e.ByParticipant[name], t.sum/t.count)
		}
		if e.Means[name] = diagnostics.Stat(all.sum / all.count); name == "capped" && all.sum > 0 {
			out.Warnings = append(out.Warnings, warning("capped_trials", "%.0f of %d trials reached the cap of %d samples, and have no response, "+
				"accuracy, confidence or response time. Raise max_iterations, or lower delta.", all.sum, e.Trials, s.Settings.MaxIterations))
		}
	}
	if strays > 0 {
		out.Warnings = append(out.Warnings, warning("zero_density_samples", "%d samples lie where their trial's density is zero: the trial began there, "+
			"and the walk waited for a proposal inside its support. Give start_point, or distributions that overlap.", strays))
	}
}
