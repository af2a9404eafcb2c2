package engine

import (
	"math"

	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/sampler/nuts"
	"github.com/chainmill/chainmill/pkg/engine/sampler/tune"
)

// A random start sometimes lies in the basin of a mode that holds none of the posterior's mass, and
// which a chain never leaves. Such a straggler is warmed up again from where a better chain ended.
// Height alone would not do to judge by, since a low, wide mode can hold most of the mass: a chain is
// moved only if the most that its region can hold is negligible beside the least that another's does.

// warmed is a chain at the end of warm-up.
type warmed struct {
	x         []float64
	gradients int
	// Bounds on the log of the mass of the region that the chain explored, up to a shared constant.
	least, most float64
}

// regroups reports whether stragglers are looked for. Given starts and given steps are left as they are.
func (m *markov) regroups() bool {
	const shortestWarmup = 200
	settings, isNUTS := m.sampler.Settings.(nuts.Settings)
	return isNUTS && settings.StepSize == nil && m.starts.of(0) == nil && m.request.Chains > 1 && m.chains.Warmup >= shortestWarmup
}

// warmUp is the warm-up of all chains.
type warmUp struct {
	markov  *markov
	crew    *crew
	runner  func(*worker) *chainRunner
	segment *segment
	chains  []warmed
	state   *savedState
}

func (m *markov) newWarmUp(c *crew, runner func(*worker) *chainRunner, s *segment) *warmUp {
	return &warmUp{m, c, runner, s, make([]warmed, m.request.Chains), &savedState{chains: make([]savedChain, m.request.Chains)}}
}

// run starts and warms up the chains that it can claim.
func (u *warmUp) run(claim func(int) bool) error {
	return u.crew.each(len(u.chains), func(w *worker, i int) error {
		if !claim(i) {
			return nil
		}
		chain, err := u.runner(w).start(i)
		if err != nil {
			return err
		}
		u.state.chains[i].chainNotes = newNotes(*u.markov.request.Seed, i, u.segment.watched)
		return u.survey(w, chain, i)
	})
}

func (u *warmUp) survey(w *worker, chain *sampler.Chain, i int) (err error) {
	if u.chains[i], err = u.runner(w).survey(chain, i); err == nil {
		u.state.chains[i].sampler, err = chain.Save()
	}
	return err
}

// warmAll warms up every chain, and then the stragglers again. It returns the state to draw from.
func (m *markov) warmAll(c *crew, runner func(*worker) *chainRunner, s *segment) (*savedState, error) {
	u := m.newWarmUp(c, runner, s)
	if err := u.share(); err != nil {
		return nil, err
	}
	chains, state := u.chains, u.state
	stragglers, leaders := findStragglers(chains)
	if len(stragglers) == 0 {
		return state, nil
	}
	c.total += int64(len(stragglers) * m.chains.Warmup)
	return state, c.each(len(stragglers), func(w *worker, n int) error {
		i := stragglers[n]
		chain, err := runner(w).workspace.Start(random.New(*m.request.Seed, i, random.Sampling).Split(), chains[leaders[n%len(leaders)]].x)
		if err != nil {
			return err
		}
		chain.Totals.Gradients += chains[i].gradients
		state.chains[i].restarted = true
		return u.survey(w, chain, i)
	})
}

// findStragglers returns the chains that hold a negligible mass, and those that showed it.
func findStragglers(chains []warmed) (stragglers, leaders []int) {
	// A factor of e^10, and room for the bounds' own error, which grows with the dimension.
	margin := 10 + float64(len(chains[0].x))/4
	best := math.Inf(-1)
	for _, chain := range chains {
		best = max(best, chain.least)
	}
	for i, chain := range chains {
		if chain.most+margin < best {
			stragglers = append(stragglers, i)
		} else if chain.least+margin >= best {
			leaders = append(leaders, i)
		}
	}
	return stragglers, leaders
}

// survey warms up a chain, and weighs the region that it explores in the last quarter. The log of a
// region's mass is its mean log density plus its entropy. The entropy is at most that of independent
// normals with its variances, and at least that of ones with its gradients' variances (Stam 1959).
func (r *chainRunner) survey(chain *sampler.Chain, index int) (warmed, error) {
	p := &chain.Point
	draws, gradients, logDensity := tune.NewMoments(len(p.X), false), tune.NewMoments(len(p.X), false), 0.0
	err := r.warm(chain, index, r.chains.Warmup/4, func() {
		draws.Add(p.X)
		gradients.Add(p.Gradient)
		logDensity += p.LogDensity
	})
	if err != nil {
		return warmed{}, err
	}
	logDensity /= float64(draws.Len())
	least, most := logDensity, logDensity
	for i := range p.X {
		wide := math.Log(draws.Variance(i)) / 2
		least += min(-math.Log(gradients.Variance(i))/2, wide) // a chain that has not moved shows nothing
		most += wide
	}
	if !finite(least) {
		least = math.Inf(-1)
	}
	return warmed{p.X, chain.Totals.Gradients, least, most}, nil
}
