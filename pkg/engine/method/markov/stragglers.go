package markov

import (
	"math"

	"github.com/chainmill/chainmill/pkg/engine/method"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/run"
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
	Chain method.Chain
	X     []float64
	// Bounds on the log of the mass of the region that the chain explored.
	Least, Most float64
}

// regroups reports whether stragglers are looked for. Given starts and given steps are left as they are.
func (m *Stepper) regroups() bool {
	const shortestWarmup = 200
	settings, isNUTS := m.Sampler.Settings.(nuts.Settings)
	return isNUTS && settings.StepSize == nil && !m.Starts.Given() && m.Request.Chains > 1 && m.Kernel.Warmup >= shortestWarmup
}

// warmAll warms up every chain by a task, and then the stragglers again.
func (m *Stepper) warmAll(c *run.Crew, task run.Task[struct{}, warmed]) ([]warmed, error) {
	chains := make([]warmed, m.Request.Chains)
	err := task.Run(c, len(chains), func(int) struct{} { return struct{}{} }, func(i int, chain warmed) { chains[i] = chain })
	if err != nil {
		return chains, err
	}
	stragglers, leaders := findStragglers(chains)
	c.Expect(int64(len(stragglers) * m.Kernel.Warmup))
	return chains, c.Each(len(stragglers), func(w *run.Worker, n int) error {
		i, r := stragglers[n], m.runner.Of(w)
		chain, err := r.workspace.Start(random.New(*m.Request.Seed, i, random.Sampling).Split(), chains[leaders[n%len(leaders)]].X)
		if err != nil {
			return err
		}
		chain.Totals.Gradients += int(chains[i].Chain.Totals.GradientEvaluations)
		chains[i].Chain.Restarted = true
		return r.survey(chain, i, &chains[i])
	})
}

func (m *Stepper) warmFromStart(w *run.Worker, index int, _ struct{}) (warmed, error) {
	r, warm := m.runner.Of(w), warmed{Chain: m.NewChain(index, nil)}
	chain, err := r.Start(index, &warm.Chain)
	if err == nil {
		err = r.survey(chain, index, &warm)
	}
	return warm, err
}

// findStragglers returns the chains that hold a negligible mass, and those that showed it.
func findStragglers(chains []warmed) (stragglers, leaders []int) {
	// A factor of e^10, and room for the bounds' own error, which grows with the dimension.
	margin := 10 + float64(len(chains[0].X))/4
	best := math.Inf(-1)
	for _, chain := range chains {
		best = max(best, chain.Least)
	}
	for i, chain := range chains {
		if chain.Most+margin < best {
			stragglers = append(stragglers, i)
		} else if chain.Least+margin >= best {
			leaders = append(leaders, i)
		}
	}
	return stragglers, leaders
}

// survey warms up a chain, and weighs the region that it explores in the last quarter.
func (r *runner) survey(chain *sampler.Chain, index int, into *warmed) error {
	p := &chain.Point
	mass := tune.NewMass(len(p.X))
	err := r.warm(chain, index, &into.Chain, r.Kernel.Warmup/4, func() { mass.Add(p.X, p.Gradient, p.LogDensity) })
	if err != nil {
		return err
	}
	into.X = p.X
	into.Least, into.Most = mass.Bounds()
	into.Chain.Sampler, err = chain.Save()
	return err
}
