// Package perstep is the study that describes a response across many chains after each draw, and keeps no draws.
package perstep

import (
	"cmp"
	"math"
	"time"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/method"
	"github.com/chainmill/chainmill/pkg/engine/method/markov"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/fault"
)

// The responses of [run.PerStep].
const (
	ResponseLast = "last"
	ResponseMean = "mean"
)

// Steps describes one variable's response across chains. Each list has an entry for each draw, which is
// undefined within the burn-in.
type Steps struct {
	Mean      diagnostics.Stats `json:"mean"`
	SD        diagnostics.Stats `json:"sd"`
	Quantiles StepQuantiles     `json:"quantiles"`
}

// StepQuantiles are the quantiles of a summary, at each step.
type StepQuantiles struct {
	Q025 diagnostics.Stats `json:"0.025"`
	Q25  diagnostics.Stats `json:"0.25"`
	Q50  diagnostics.Stats `json:"0.5"`
	Q75  diagnostics.Stats `json:"0.75"`
	Q975 diagnostics.Stats `json:"0.975"`
}

// Lists returns the mean, the sd and the quantiles in ascending order.
func (s *Steps) Lists() [7]*diagnostics.Stats {
	q := &s.Quantiles
	return [...]*diagnostics.Stats{&s.Mean, &s.SD, &q.Q025, &q.Q25, &q.Q50, &q.Q75, &q.Q975}
}

// The members of a result. Report has each variable's steps, and AllChains pools the totals in place of chains.
var (
	Report    = run.NewReport[map[string]Steps]("per_step", "")
	AllChains = run.NewReport[*run.Totals]("all_chains", "")
)

// study advances all chains abreast, a round of a few steps at a time. So its quantiles are exact,
// and its memory does not grow with the product of chains and steps.
type study struct {
	*method.Fit
	stepper *markov.Stepper
	round   int // steps
}

// New plans the study of a request, whose chains are planned by planFit.
func New(w *run.Worker, r run.Request, planFit func(*run.Worker, run.Request) (*method.Fit, error)) (run.Plan, error) {
	settings := *r.PerStep
	settings.Response = cmp.Or(settings.Response, ResponseLast)
	r.PerStep = &settings
	switch draws := cmp.Or(r.Draws, run.DefaultDraws); {
	case settings.Response != ResponseLast && settings.Response != ResponseMean:
		return nil, fault.At("/per_step/response", "response is %q or %q, not %.40q", ResponseLast, ResponseMean, settings.Response)
	case settings.Response == ResponseLast && settings.BurnIn != 0:
		return nil, fault.At("/per_step/burn_in", `burn_in does not apply to the last sample; set "response": "mean"`)
	case settings.BurnIn < 0 || settings.BurnIn >= draws && draws > 0:
		return nil, fault.At("/per_step/burn_in", "burn_in is %d, and must be from 0 to %d, to leave some of the %d draws", settings.BurnIn, draws-1, draws)
	}
	err := r.Only("per_step keeps no draws", "per_step", "sampler", "chains", "warmup", "draws", "thin", "start", "derived", "keep/variables", "keep/start")
	if err != nil {
		return nil, err
	}
	fit, err := planFit(w, r)
	if err != nil {
		return nil, err
	}
	chains, ok := fit.Method().(interface{ Steps() *markov.Stepper })
	if !ok {
		return nil, fault.At("/per_step", "per_step follows independent Markov chains, which this run does not have; use a model with parameters and a sampler such as mh")
	}
	const responsesHeld = 1 << 20
	m := chains.Steps()
	round := min(max(responsesHeld/(m.Request.Chains*len(m.Kept.Names)), 8), m.Kept.BlockSize(m.Size), m.Request.Draws)
	return &study{fit, m, round}, nil
}

func (s *study) Tasks() []run.Lendable { return nil }

func (s *study) Cost() run.Cost {
	const perChain = 2048 // a kernel's own fields, and the notes
	m, cost := s.stepper, s.Fit.Cost()
	cost.Result = 7 * run.BytesPerFigure * float64(m.Request.Draws) * float64(len(m.Kept.Names))
	cost.Memory = cost.Result + float64(m.Request.Chains)*float64(perChain+m.Kernel.Bytes+8*(s.round+1)*len(m.Kept.Names)+32*m.Workers)
	cost.Output = cost.Result
	return cost
}

// stepRun is the state of a study's run.
type stepRun struct {
	*markov.Stepper
	round   int
	records []method.Chain
	running []*sampler.Chain
	sums    []float64 // by chain and variable, since the burn-in
	// responses are those of this round, by variable, step and chain.
	responses []float64
}

// band is some chains that share the model's workspaces. Any one worker may advance it.
type band struct {
	markov.Starter
	from, to int
	worker   *run.Worker
	pacer    *run.Pacer
	recorder *run.Recorder
	points   []float64
	draws    *run.Rows
}

func (s *study) Run(c *run.Crew) (*run.Output, error) {
	m := s.stepper
	chains, draws, variables := m.Request.Chains, m.Request.Draws, len(m.Kept.Names)
	r := &stepRun{
		Stepper: m, round: s.round, records: make([]method.Chain, chains), running: make([]*sampler.Chain, chains),
		sums: make([]float64, chains*variables), responses: make([]float64, variables*s.round*chains),
	}
	bands := make([]*band, min(chains, c.Size()))
	for i := range bands {
		bands[i] = &band{
			from: i * chains / len(bands), to: (i + 1) * chains / len(bands), pacer: run.NewPacer(1 << 12),
			points: make([]float64, s.round*m.Size), draws: run.NewRows(variables, s.round),
		}
	}
	eachBand := func(task func(*band) error) error {
		return c.Each(len(bands), func(w *run.Worker, i int) error {
			bands[i].worker = w
			return task(bands[i])
		})
	}
	results := make([]Steps, variables)
	for i := range results {
		for _, list := range results[i].Lists() {
			*list = make(diagnostics.Stats, draws)
		}
	}
	summarizer := run.NewWorkspace(func(*run.Worker) *diagnostics.Summarizer { return new(diagnostics.Summarizer) })

	done, err := 0, eachBand(r.begin)
	for done < draws && err == nil {
		steps := min(s.round, draws-done)
		if err = eachBand(func(b *band) error { return r.advance(b, done, steps) }); err != nil {
			break
		}
		// A task summarises as many steps as make it worth handing out.
		batch := max(1, 4096/chains)
		if err = c.Each((variables*steps+batch-1)/batch, func(w *run.Worker, task int) error {
			for i := task * batch; i < min((task+1)*batch, variables*steps); i++ {
				variable, step := i/steps, i%steps
				results[variable].set(done+step, summarizer.Of(w), r.responses[(variable*s.round+step)*chains:][:chains])
			}
			return nil
		}); err == nil {
			done += steps
		}
	}

	out, byName := run.NewOutput(), map[string]Steps{}
	for i, name := range m.Kept.Names {
		for _, list := range results[i].Lists() {
			*list = (*list)[:done]
		}
		byName[name] = results[i]
	}
	Report.Set(&out.Result.Reports, byName)
	out.Result.Printed = m.Model.Printed()
	r.report(out, done)
	return out, err
}

func (r *stepRun) begin(b *band) error {
	// Making a workspace may compile, and so needs a worker to poll.
	poll := func() error { return b.worker.Poll() }
	b.Starter, b.recorder = r.NewStarter(poll), r.Kept.NewRecorder(poll)
	for index := b.from; index < b.to; index++ {
		r.records[index] = r.NewChain(index, nil)
		chain, err := b.Start(index, &r.records[index])
		if err != nil {
			return err
		}
		r.running[index] = chain
		err = b.pacer.Loop(b.worker, r.Kernel.Warmup, 1, &b.worker.Warmup, func(steps int) error {
			_, err := chain.Warm(steps)
			return err
		})
		if err = cmp.Or(err, b.worker.Poll()); err != nil {
			return err
		}
	}
	return nil
}

// advance takes a round of steps in each of a band's chains, which have done so many.
func (r *stepRun) advance(b *band, done, steps int) error {
	settings, thin, chains := r.Request.PerStep, r.Request.Thin, len(r.running)
	size, variables := r.Size, len(r.Kept.Names)
	given := 0
	if done == 0 && r.Request.Keep.Start {
		given = 1
	}
	began := time.Now()
	for index := b.from; index < b.to; index++ {
		chain := r.running[index]
		copy(b.points[:given*size], chain.Point.X)
		b.draws.SetLen(0)
		err := chain.Run(steps-given, thin, &sampler.Record{Points: b.points[given*size:]})
		if err == nil {
			err = b.recorder.Record(b.draws, b.points[:steps*size], steps, &r.records[index].Generated)
		}
		if err = cmp.Or(err, b.worker.Poll()); err != nil {
			return err
		}
		for variable := range variables {
			responses, sum := r.responses[variable*r.round*chains+index:], &r.sums[index*variables+variable]
			for step, x := range b.draws.Column(variable) {
				switch counted := done + step + 1 - settings.BurnIn; {
				case settings.Response == ResponseLast:
				case counted < 1:
					x = math.NaN()
				default:
					*sum += x
					x = *sum / float64(counted)
				}
				responses[step*chains] = x
			}
		}
	}
	now := time.Now()
	b.worker.Sampling += now.Sub(began)
	b.worker.Advance((b.to-b.from)*steps*thin, now)
	return nil
}

// set describes one step. It overwrites the responses.
func (s *Steps) set(step int, summarizer *diagnostics.Summarizer, responses []float64) {
	var figures [7]float64
	summarizer.Quantiles(figures[2:], responses, 0.025, 0.25, 0.5, 0.75, 0.975)
	figures[0], figures[1] = diagnostics.Describe(responses, nil)
	for i, list := range s.Lists() {
		(*list)[step] = figures[i]
	}
}

// report pools the chains' totals. It warns of what spoils a sample, and not of a transient.
func (r *stepRun) report(out *run.Output, draws int) {
	pooled := &run.Totals{Draws: draws}
	var acceptance, transitions float64
	for i, chain := range r.running {
		if chain == nil {
			continue
		}
		t := chain.Totals
		acceptance, transitions = acceptance+t.Acceptance, transitions+float64(t.Transitions)
		r.records[i].Totals.Divergences = int64(t.Divergences)
		pooled.Divergences += int64(t.Divergences)
		pooled.GradientEvaluations += int64(t.Gradients)
		pooled.MaxDepthHits += int64(t.Truncations)
	}
	pooled.AcceptanceRate = diagnostics.Stat(acceptance / transitions)
	AllChains.Set(&out.Result.Reports, pooled)
	out.Warnings = append(out.Warnings, method.Divergences(r.records, r.Transitions(draws))...)
	out.Warnings = append(out.Warnings, r.Remarks(&method.Outcome{Chains: r.records})...)
	if *r.Request.Warmup > 0 {
		out.Warnings = append(out.Warnings, fault.Warn("not_diagnosed", "The steps follow a warm-up of %d transitions, and as no draws were kept, "+
			`convergence was not checked. To study the way from the start, set "warmup": 0 or "keep": {"start": true}.`, *r.Request.Warmup))
	}
}
