package engine

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

// The responses of [PerStep].
const (
	ResponseLast = "last"
	ResponseMean = "mean"
)

// PerStep asks for the distribution, across chains, of a response after each draw, in place of the draws.
type PerStep struct {
	// Response is the last draw (the default), or the mean of the draws after the first BurnIn.
	Response string `json:"response,omitempty"`
	BurnIn   int    `json:"burn_in,omitempty"`
}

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

// stepStudy advances all chains abreast, a round of a few steps at a time. So its quantiles are exact,
// and its memory does not grow with the product of chains and steps.
type stepStudy struct {
	*markov
	round int // steps
}

// checkPerStep resolves the settings, before the model is compiled.
func (p *Plan) checkPerStep() error {
	settings := *p.request.PerStep
	settings.Response = cmp.Or(settings.Response, ResponseLast)
	p.request.PerStep = &settings
	switch draws := cmp.Or(p.request.Draws, defaultDraws); {
	case settings.Response != ResponseLast && settings.Response != ResponseMean:
		return refuse("/per_step/response", "response is %q or %q, not %.40q", ResponseLast, ResponseMean, settings.Response)
	case settings.Response == ResponseLast && settings.BurnIn != 0:
		return refuse("/per_step/burn_in", `burn_in does not apply to the last sample; set "response": "mean"`)
	case settings.BurnIn < 0 || settings.BurnIn >= draws:
		return refuse("/per_step/burn_in", "burn_in is %d, and must be from 0 to %d, to leave some of the %d draws", settings.BurnIn, draws-1, draws)
	}
	return p.refuseUnused("per_step keeps no draws", "/until", "/keep/warmup", "/keep/proposals", "/keep/momenta", "/keep/hot_chains", "/keep/swaps")
}

func (p *Plan) planSteps() (study, error) {
	m, ok := p.method.(*markov)
	if !ok {
		return nil, refuse("/per_step", "per_step follows independent Markov chains, which this run does not have; use a model with parameters and a sampler such as mh")
	}
	const responsesHeld = 1 << 20
	r := &p.request
	return &stepStudy{m, min(max(responsesHeld/(r.Chains*len(p.kept.names)), 8), p.kept.blockSize(len(m.target.Coordinates())), r.Draws)}, nil
}

func (s *stepStudy) work() int64 {
	return s.keptTransitions(s.request.Draws) + int64(s.request.Chains)*int64(*s.request.Warmup)
}

func (s *stepStudy) resultBytes() float64 {
	return 7 * bytesPerFigure * float64(s.request.Draws) * float64(len(s.kept.names))
}

func (s *stepStudy) memory() float64 {
	const perChain = 2048 // a kernel's own fields, and the notes
	return s.resultBytes() + float64(s.request.Chains)*float64(perChain+s.chains.Bytes+8*(s.round+1)*len(s.kept.names)+32*s.workers)
}

// stepRun is the state of a stepStudy's run.
type stepRun struct {
	*stepStudy
	segment *segment
	running []*sampler.Chain
	sums    []float64 // by chain and variable, since the burn-in
	// responses are those of this round, by variable, step and chain.
	responses []float64
}

// band is some chains that share the model's workspaces. Any one worker may advance it.
type band struct {
	starter
	from, to int
	worker   *worker
	pacer    *pacer
	recorder *recorder
	points   []float64
	draws    *chainTable
}

func (s *stepStudy) run(c *crew, out *Output) error {
	chains, draws, variables := s.request.Chains, s.request.Draws, len(s.kept.names)
	r := &stepRun{
		stepStudy: s, segment: &segment{state: savedState{chains: make([]savedChain, chains)}}, running: make([]*sampler.Chain, chains),
		sums: make([]float64, chains*variables), responses: make([]float64, variables*s.round*chains),
	}
	bands := make([]*band, min(chains, len(c.workers)))
	for i := range bands {
		b := &band{
			from: i * chains / len(bands), to: (i + 1) * chains / len(bands), pacer: newPacer(nil, 1<<12),
			points: make([]float64, s.round*len(s.target.Coordinates())), draws: newTable(s.kept.names, 1).open(0, s.round),
		}
		poll := func() error { return b.worker.poll() }
		b.starter, b.recorder, bands[i] = s.newStarter(poll), s.kept.newRecorder(poll), b
	}
	eachBand := func(task func(*band) error) error {
		return c.each(len(bands), func(w *worker, i int) error {
			bands[i].worker, bands[i].pacer.worker = w, w
			return task(bands[i])
		})
	}
	results := make([]Steps, variables)
	for i := range results {
		for _, list := range results[i].Lists() {
			*list = make(diagnostics.Stats, draws)
		}
	}
	summarizer := perWorker(c, func(*worker) *diagnostics.Summarizer { return new(diagnostics.Summarizer) })

	done, err := 0, eachBand(r.begin)
	for done < draws && err == nil {
		steps := min(s.round, draws-done)
		if err = eachBand(func(b *band) error { return r.advance(b, done, steps) }); err != nil {
			break
		}
		// A task summarises as many steps as make it worth handing out.
		batch := max(1, 4096/chains)
		if err = c.each((variables*steps+batch-1)/batch, func(w *worker, task int) error {
			for i := task * batch; i < min((task+1)*batch, variables*steps); i++ {
				variable, step := i/steps, i%steps
				results[variable].set(done+step, summarizer(w), r.responses[(variable*s.round+step)*chains:][:chains])
			}
			return nil
		}); err == nil {
			done += steps
		}
	}

	out.Result.PerStep, out.Result.Printed = map[string]Steps{}, s.model.Printed()
	for i, name := range s.kept.names {
		for _, list := range results[i].Lists() {
			*list = (*list)[:done]
		}
		out.Result.PerStep[name] = results[i]
	}
	r.report(out, done)
	return err
}

func (r *stepRun) begin(b *band) error {
	for index := b.from; index < b.to; index++ {
		chain, err := b.start(index)
		if err != nil {
			return err
		}
		notes := &r.segment.state.chains[index].chainNotes
		r.running[index], *notes = chain, newNotes(*r.request.Seed, index, nil)
		notes.fromZero = !r.exact && math.IsInf(chain.Point.LogDensity, -1)
		err = b.pacer.loop(r.chains.Warmup, 1, &b.worker.warmup, func(steps int) error {
			_, err := chain.Warm(steps)
			return err
		})
		if err = cmp.Or(err, b.worker.poll()); err != nil {
			return err
		}
	}
	return nil
}

// advance takes a round of steps in each of a band's chains, which have done so many.
func (r *stepRun) advance(b *band, done, steps int) error {
	settings, thin, chains := r.request.PerStep, r.request.Thin, len(r.running)
	size, variables := len(r.target.Coordinates()), len(r.kept.names)
	given := 0
	if done == 0 && r.request.Keep.Start {
		given = 1
	}
	began := time.Now()
	for index := b.from; index < b.to; index++ {
		chain := r.running[index]
		copy(b.points[:given*size], chain.Point.X)
		b.draws.length = 0
		err := chain.Run(steps-given, thin, &sampler.Record{Points: b.points[given*size:]})
		if err == nil {
			err = b.recorder.recordDraws(b.draws, b.points[:steps*size], steps, &r.segment.state.chains[index].chainNotes)
		}
		if err = cmp.Or(err, b.worker.poll()); err != nil {
			return err
		}
		for variable := range variables {
			responses, sum := r.responses[variable*r.round*chains+index:], &r.sums[index*variables+variable]
			for step, x := range b.draws.values[variable*r.round:][:steps] {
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
	b.worker.sampling += now.Sub(began)
	b.worker.advance((b.to-b.from)*steps*thin, now)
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
func (r *stepRun) report(out *Output, draws int) {
	s, pooled := r.segment, &Chain{Draws: draws}
	var acceptance, transitions float64
	for _, chain := range slices.DeleteFunc(r.running, func(c *sampler.Chain) bool { return c == nil }) {
		t := chain.Totals
		acceptance, transitions = acceptance+t.Acceptance, transitions+float64(t.Transitions)
		s.chains = append(s.chains, Chain{Divergences: int64(t.Divergences)})
		pooled.Divergences += int64(t.Divergences)
		pooled.GradientEvaluations += int64(t.Gradients)
		pooled.MaxDepthHits += int64(t.Truncations)
	}
	pooled.AcceptanceRate, s.state.draws = diagnostics.Stat(acceptance/transitions), draws
	out.Result.AllChains = pooled
	out.Warnings = append(out.Warnings, slices.Concat(r.divergences(s), r.remarks(s))...)
	if *r.request.Warmup > 0 {
		out.Warnings = append(out.Warnings, warning("not_diagnosed", "The steps follow a warm-up of %d transitions, and as no draws were kept, "+
			`convergence was not checked. To study the way from the start, set "warmup": 0 or "keep": {"start": true}.`, *r.request.Warmup))
	}
}
