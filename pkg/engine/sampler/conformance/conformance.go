// Package conformance tests that a registered sampler draws from its target. It is seeded, and its
// tolerances come from Monte Carlo error. The author of a sampler runs it from a test:
//
//	func TestConformance(t *testing.T) { conformance.Run(t, `{"name": "mine", "width": 2}`) }
//
// Mistakes show best under harsh settings, with about half of the proposals refused.
package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/method/exact"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

const seed = 20250101

// Run checks a sampler, given as in a request, on every target that it does not refuse. It returns
// the names of those that it does.
func Run(t *testing.T, spec string) (refused []string) {
	t.Helper()
	for _, target := range Targets() {
		t.Run(target.Name, func(t *testing.T) {
			err := Check(t.Context(), spec, target)
			if refusal := (*engine.Error)(nil); errors.As(err, &refusal) {
				refused = append(refused, target.Name)
				t.Skipf("refused: %v", refusal)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	if len(refused) == len(Targets()) {
		t.Errorf("%s refused every target", spec)
	}
	return refused
}

// Check runs LongRun, Invariance and Continuation. A refusal of the target is an *engine.Error.
func Check(ctx context.Context, spec string, target Target) error {
	if _, err := prepare(ctx, spec, target, 1); err != nil {
		return err
	}
	var failures []error
	for _, check := range []func(context.Context, string, Target) error{LongRun, Invariance, Continuation} {
		if err := check(ctx, spec, target); err != nil {
			failures = append(failures, errors.New(err.Error())) // not to be taken for a refusal
		}
	}
	return errors.Join(failures...)
}

// LongRun checks the moments of an ordinary run.
func LongRun(ctx context.Context, spec string, target Target) error {
	const draws = 10000
	output, err := run(ctx, spec, target, draws)
	if err != nil {
		return err
	}
	columns, err := read(output)
	if err != nil {
		return err
	}
	// The chains of a population depend on each other, so a batch spans all of them.
	chains := len(columns[0])
	tally, x := newTally(target.Moments, draws*chains), make([]float64, len(columns))
	for draw := range draws {
		for chain := range chains {
			for i := range x {
				x[i] = columns[i][chain][draw]
			}
			tally.add(x)
		}
	}
	return explain("in a long run", tally.check())
}

// Invariance is the sharp test of a Markov kernel. Again and again it puts a warmed chain at an
// exact draw and takes a few transitions: the replicas must move, and their distribution must not.
// Momenta and hot chains are independent of the position in equilibrium, so they carry over.
// A sampler that is not a kernel on the model's density has nothing to check.
func Invariance(ctx context.Context, spec string, target Target) error {
	const replicas, transitions = 10000, 4
	plan, err := prepare(ctx, spec, target, 1)
	if err != nil {
		return err
	}
	var resolved sampler.Spec
	if err := json.Unmarshal(plan.Request().Sampler, &resolved); err != nil {
		return fmt.Errorf("the resolved settings cannot be read back: %w", err)
	}
	if _, markov := resolved.Settings.(sampler.Markov); !markov || resolved.Name == exact.Name {
		return nil
	}
	rng := random.New(seed, 0, random.Data)
	r, err := newReplicator(ctx, resolved, target, rng)
	if err != nil {
		return err
	}
	tally, moved := newTally(target.Moments, replicas), 0
	for range replicas {
		start, err := r.draw()
		if err != nil {
			return err
		}
		copy(r.chain.Point.X, start)
		r.chain.Point.Evaluate(r.worker.Evaluator())
		if err := r.chain.Run(1, transitions, &sampler.Record{}); err != nil {
			return err
		}
		if !slices.Equal(r.chain.Point.X, start) {
			moved++
		}
		end, err := r.convert(*resolved.Scale, model.Natural, r.chain.Point.X)
		if err != nil {
			return err
		}
		tally.add(end)
	}
	if moved < replicas/4 {
		return fmt.Errorf("only %d of %d replicas moved in %d transitions", moved, replicas, transitions)
	}
	return explain("a few transitions after exact draws", tally.check())
}

// replicator is a chain with a supply of exact draws on its scale.
type replicator struct {
	convert func(from, to model.Scale, x []float64) ([]float64, error)
	worker  *sampler.Worker
	chain   *sampler.Chain
	draw    func() ([]float64, error)
}

func newReplicator(ctx context.Context, spec sampler.Spec, target Target, rng *random.Rand) (*replicator, error) {
	m, err := model.Compile(ctx.Err, target.Model, nil, model.Options{})
	if err != nil {
		return nil, err
	}
	density, err := m.Target(*spec.Scale)
	if err != nil {
		return nil, err
	}
	plan, err := sampler.NewPlan(ctx.Err, spec, density, nil)
	if err != nil {
		return nil, err
	}
	r := &replicator{worker: plan.NewWorker(ctx.Err)}
	r.convert = func(from, to model.Scale, x []float64) ([]float64, error) {
		if from == to {
			return x, nil
		}
		return m.Convert(ctx.Err, from, to, x)
	}
	r.draw = func() ([]float64, error) {
		x := make([]float64, len(density.Coordinates()))
		target.Draw(rng, x)
		return r.convert(model.Natural, *spec.Scale, x)
	}
	start, err := r.draw()
	if err != nil {
		return nil, err
	}
	if r.chain, err = r.worker.Start(random.New(seed, 0, random.Sampling), start); err != nil {
		return nil, err
	}
	_, err = r.chain.Warm(plan.Warmup)
	return r, err
}

// Continuation checks that 500 draws, continued by 500 from saved state, are 1000 draws bit for bit.
// A sampler whose runs cannot be continued has nothing to check.
func Continuation(ctx context.Context, spec string, target Target) error {
	const half = 500
	plan, err := prepare(ctx, spec, target, half)
	if err != nil {
		return err
	}
	first, err := plan.Run(ctx, engine.Workers(1))
	if err != nil || first.State == nil {
		return err
	}
	if plan, err = plan.Continue(first.State, first.Draws, half); err != nil {
		return err
	}
	continued, err := plan.Run(ctx, engine.Workers(1))
	if err != nil {
		return err
	}
	whole, err := run(ctx, spec, target, 2*half)
	if err != nil {
		return err
	}
	got, err := read(continued)
	if err != nil {
		return err
	}
	want, err := read(whole)
	if err == nil && !reflect.DeepEqual(got, want) {
		return errors.New("a continued run differs from an unbroken one: does State list all that the kernel carries?")
	}
	return err
}

func prepare(ctx context.Context, spec string, target Target, draws int) (*engine.Plan, error) {
	request := engine.Request{Model: target.Model, Sampler: json.RawMessage(spec), Draws: draws, Seed: new(uint64(seed))}
	return engine.Prepare(ctx, request, engine.Workers(1))
}

func run(ctx context.Context, spec string, target Target, draws int) (*engine.Output, error) {
	plan, err := prepare(ctx, spec, target, draws)
	if err != nil {
		return nil, err
	}
	return plan.Run(ctx, engine.Workers(1))
}

// read returns the draws by variable and chain.
func read(output *engine.Output) (columns [][][]float64, err error) {
	draws := output.Draws[engine.KindDraws]
	columns = make([][][]float64, len(draws.Variables()))
	for i := range columns {
		if columns[i], err = engine.ReadVariable(draws, i); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func explain(when string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", when, err)
	}
	return nil
}
