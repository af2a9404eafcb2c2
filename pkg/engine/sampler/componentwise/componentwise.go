// Package componentwise is Metropolis within Gibbs: one random-walk step for each element in turn.
package componentwise

import (
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/tune"
)

func init() {
	sampler.Register(sampler.Definition{
		Name:        "componentwise",
		Description: "One Metropolis step for each element of the parameters in turn.",
		Properties: sampler.Properties(sampler.WidthsSchema("proposal_sd",
			"The standard deviation of a step: one number, or one for each element. Tuned if left out.")),
		New: func() sampler.Settings { return &Settings{} },
	})
}

// Settings are the settings of componentwise.
type Settings struct {
	ProposalSD *sampler.Widths `json:"proposal_sd,omitempty"`
}

// Traits implements sampler.Settings.
func (s Settings) Traits() sampler.Traits { return sampler.Traits{Natural: s.ProposalSD != nil} }

// Init implements sampler.Markov.
func (s Settings) Init(_ model.Poll, target model.Target) (*sampler.Sampler, error) {
	coordinates := target.Coordinates()
	dim, tuned := len(coordinates), s.ProposalSD == nil
	result := &sampler.Sampler{Resolved: s, Warmup: 1000, Floats: 10 * dim}
	sd := slices.Repeat([]float64{1}, dim)
	var err error
	if tuned {
		result.Tunes = "/proposal_sd"
	} else {
		sd, err = s.ProposalSD.Expand("/proposal_sd", dim)
	}
	result.NewKernel = func(setup sampler.Setup) sampler.Kernel {
		k := &kernel{
			setup: setup, coordinates: coordinates, tuned: tuned, sd: slices.Clone(sd),
			proposal: make([]float64, dim), logRatio: make([]float64, dim),
		}
		if tuned && setup.Warmup > 0 {
			return &warmup{kernel: k, searches: slices.Repeat([]tune.Scale{tune.NewScale(1, tune.WalkAcceptance(1))}, dim)}
		}
		return k
	}
	return result, err
}

type kernel struct {
	setup       sampler.Setup
	coordinates []model.Coordinate
	sd          []float64
	tuned       bool

	// What was proposed for each element in the last sweep, and how it fared.
	proposal, logRatio []float64
	moved, rescuing    bool
}

func (k *kernel) Step(p *sampler.Point, t *sampler.Transition) {
	if k.rescuing = math.IsInf(p.LogDensity, -1); k.rescuing {
		sampler.Rescue(&k.setup, k.coordinates, k.sd, k.proposal, p, t)
		k.moved = t.Acceptance > 0
		return
	}
	rng, accepted := k.setup.Rand, 0
	for i, from := range p.X {
		c := &k.coordinates[i]
		to := from + k.step(c, k.sd[i]*rng.Normal())
		p.X[i], k.proposal[i] = to, to
		logDensity := math.Inf(-1)
		if to == from {
			logDensity = p.LogDensity
		} else if to >= c.Lower && to <= c.Upper {
			logDensity = k.setup.Evaluator.LogDensity(p.X)
		}
		if k.logRatio[i] = logDensity - p.LogDensity; sampler.Accept(rng, k.logRatio[i]) {
			p.LogDensity = logDensity
			accepted++
		} else {
			p.X[i] = from
		}
	}
	t.Acceptance, k.moved = float64(accepted)/float64(len(p.X)), accepted > 0
}

// step rounds the step of an integer. A tuned one is rounded away from zero, so that it still moves
// however narrow it has become.
func (k *kernel) step(c *model.Coordinate, step float64) float64 {
	switch {
	case !c.Integer:
		return step
	case k.tuned:
		return math.Copysign(math.Ceil(math.Abs(step)), step)
	}
	return math.Round(step)
}

func (k *kernel) State(s *sampler.State) { s.Floats(k.sd) }

func (k *kernel) Inspect(d *sampler.Detail) { d.Proposal, d.Accepted = k.proposal, k.moved }

func (k *kernel) Report(r *sampler.Report) {
	if k.tuned {
		r.ProposalSD = slices.Clone(k.sd)
	}
}

// warmup is a kernel that tunes each element's width.
type warmup struct {
	*kernel
	searches []tune.Scale
	done     int
}

func (w *warmup) Tune(*sampler.Point, *sampler.Transition) {
	w.done++
	if w.rescuing {
		tune.Widen(w.sd)
		return
	}
	for i := range w.searches {
		search, c := &w.searches[i], &w.coordinates[i]
		search.Update(sampler.AcceptProbability(w.logRatio[i]))
		if w.done == w.setup.Warmup/2 {
			search.Forget()
		}
		if w.sd[i] = search.Value(); w.done == w.setup.Warmup {
			w.sd[i] = search.Average()
		}
		if c.Integer { // leave some chance of stepping over a value of zero density
			w.sd[i] = max(w.sd[i], 0.6)
		}
	}
}
