// Package testtarget has targets written in Go, so that a sampler can be tested apart from the compiler.
package testtarget

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/engine/vec"
)

// Target is a function as a model.Target.
type Target struct {
	Elements []model.Coordinate
	// Density returns the log density at x, and writes its gradient.
	Density func(x, gradient []float64) float64
}

// New returns a target over unbounded reals.
func New(dim int, density func(x, gradient []float64) float64) *Target {
	t := &Target{Density: density}
	for i := range dim {
		name := fmt.Sprint("x", i+1)
		t.Elements = append(t.Elements, model.Coordinate{Name: name, Variable: name, Lower: math.Inf(-1), Upper: math.Inf(1)})
	}
	return t
}

// Normal returns a normal target with mean 0, the given standard deviations, and one correlation between all pairs.
func Normal(sd []float64, correlation float64) *Target {
	return New(len(sd), func(x, gradient []float64) float64 {
		shared := 0.0
		for i, v := range x {
			shared += v / sd[i]
		}
		shared *= correlation / (1 + float64(len(sd)-1)*correlation)
		for i, v := range x {
			gradient[i] = (shared - v/sd[i]) / ((1 - correlation) * sd[i])
		}
		return vec.DotProduct(x, gradient) / 2
	})
}

// Coordinates implements model.Target.
func (t *Target) Coordinates() []model.Coordinate { return t.Elements }

// Operations implements model.Target.
func (t *Target) Operations(model.Poll) (int, error) { return 10 * len(t.Elements), nil }

// NewEvaluator implements model.Target.
func (t *Target) NewEvaluator(model.Poll) model.Evaluator {
	return &evaluator{t, make([]float64, len(t.Elements))}
}

// NewBatch implements model.Target.
func (t *Target) NewBatch(poll model.Poll, _ int) model.Batch {
	return sampler.Serial{Evaluator: t.NewEvaluator(poll)}
}

type evaluator struct {
	target  *Target
	scratch []float64
}

func (e *evaluator) LogDensity(x []float64) float64         { return e.target.Density(x, e.scratch) }
func (e *evaluator) Gradient(x, gradient []float64) float64 { return e.target.Density(x, gradient) }
func (e *evaluator) Err() error                             { return nil }

// Plan readies a sampler, given as in a request, with its default warm-up.
func (t *Target) Plan(tb testing.TB, spec string) *sampler.Plan {
	tb.Helper()
	var decoded sampler.Spec
	if err := json.Unmarshal([]byte(spec), &decoded); err != nil {
		tb.Fatal(err)
	}
	plan, err := sampler.NewPlan(tb.Context().Err, decoded, t, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return plan
}

// Chain returns a warmed chain that started with every coordinate at start.
func (t *Target) Chain(tb testing.TB, spec string, start float64) *sampler.Chain {
	tb.Helper()
	plan := t.Plan(tb, spec)
	chain, err := plan.NewWorker(tb.Context().Err).Start(random.New(1, 0, random.Sampling), slices.Repeat([]float64{start}, len(t.Elements)))
	if err != nil {
		tb.Fatal(err)
	}
	if _, err := chain.Warm(plan.Warmup); err != nil {
		tb.Fatal(err)
	}
	return chain
}

// Draw returns the next n draws of each coordinate.
func Draw(tb testing.TB, chain *sampler.Chain, n int) [][]float64 {
	tb.Helper()
	dim := len(chain.Point.X)
	record, columns := sampler.Record{Points: make([]float64, n*dim)}, make([][]float64, dim)
	if err := chain.Run(n, 1, &record); err != nil {
		tb.Fatal(err)
	}
	for i, x := range record.Points {
		columns[i%dim] = append(columns[i%dim], x)
	}
	return columns
}

// CheckNormal compares draws with the means and variances of a Normal target, and returns their smallest bulk ESS.
func CheckNormal(tb testing.TB, columns [][]float64, sd []float64) (ess float64) {
	tb.Helper()
	ess = math.Inf(1)
	for i, column := range columns {
		squares := make([]float64, len(column))
		vec.Multiply(squares, column, column)
		first, second := diagnostics.Summarize([][]float64{column}), diagnostics.Summarize([][]float64{squares})
		if !(math.Abs(float64(first.Mean/first.MCSEMean)) < 5 && math.Abs((float64(second.Mean)-sd[i]*sd[i])/float64(second.MCSEMean)) < 5) {
			tb.Errorf("coordinate %d has mean %.3g and sd %.3g, want 0 and %.3g", i+1, first.Mean, first.SD, sd[i])
		}
		ess = min(ess, float64(first.ESSBulk))
	}
	return ess
}
