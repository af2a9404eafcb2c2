package model

import (
	"strings"
	"time"

	"github.com/chainmill/chainmill/internal/stan/constraint"
	"github.com/chainmill/chainmill/internal/stan/factor"
	"github.com/chainmill/chainmill/internal/stan/lower"
	"github.com/chainmill/chainmill/internal/stan/syntax"
)

// Factors is a model's density taken apart. It is safe for concurrent use.
//
// The prior is the sum of its terms as they are written: see PriorConstant.
type Factors struct {
	model    *Model
	analysis *factor.Analysis
}

// Factors takes the density apart. It fails, naming the line, where a term could belong to the prior or
// to the likelihood.
func (m *Model) Factors(poll Poll) (*Factors, error) {
	a, err := m.analyse(poll)
	if err != nil {
		return nil, err
	}
	if err := a.Unclear(); err != nil {
		return nil, locate(err)
	}
	return &Factors{m, a}, nil
}

type analysisKey struct{}

func (m *Model) analyse(poll Poll) (*factor.Analysis, error) {
	return once(m, poll, analysisKey{}, func() (*factor.Analysis, error) {
		defer m.timeCompiling(time.Now())
		if !m.source.inline && m.source.named == nil {
			return m.bound.Analyse(poll, nil)
		}
		return m.bound.Analyse(poll, func(at syntax.Pos) bool {
			return at.Source != nil && strings.HasSuffix(at.Source.Name, "/prior")
		})
	})
}

// Likelihood returns the likelihood on either scale, whatever the constraints. It has no Jacobian.
func (f *Factors) Likelihood(scale Scale) Target {
	part := &lower.Part{Sum: f.analysis.LogLikelihood, Inconclusive: f.analysis.Inconclusive}
	return f.model.newTarget(scale, likelihood, part)
}

// Prior returns the prior with the Jacobian, so that it and the likelihood add up to the model's Target.
// It does none of the likelihood's work.
func (f *Factors) Prior(scale Scale) Target {
	return f.model.newTarget(scale, prior, &lower.Part{Sum: f.analysis.LogPrior})
}

// Parts is the prior and the likelihood at some points. Gradients lie one after another, and are nil if
// they are not wanted.
type Parts struct {
	LogPriors, LogLikelihoods           []float64
	PriorGradients, LikelihoodGradients []float64
}

// PartsBatch is a Batch that keeps the prior and the likelihood apart.
type PartsBatch struct{ prior, likelihood Batch }

// NewBatch returns a workspace for one goroutine that evaluates about n points at once.
func (f *Factors) NewBatch(poll Poll, scale Scale, n int) *PartsBatch {
	return &PartsBatch{f.Prior(scale).NewBatch(poll, n), f.Likelihood(scale).NewBatch(poll, n)}
}

// Evaluate fills in the parts at points that lie one after another.
func (b *PartsBatch) Evaluate(xs []float64, out Parts) {
	evaluate := func(batch Batch, logDensities, gradients []float64) {
		if gradients == nil {
			batch.LogDensities(xs, logDensities)
		} else {
			batch.Gradients(xs, logDensities, gradients)
		}
	}
	evaluate(b.prior, out.LogPriors, out.PriorGradients)
	evaluate(b.likelihood, out.LogLikelihoods, out.LikelihoodGradients)
}

// Err is as for an Evaluator.
func (b *PartsBatch) Err() error {
	if err := b.prior.Err(); err != nil {
		return err
	}
	return b.likelihood.Err()
}

// Observations is the likelihood as one term for each observation. It is safe for concurrent use.
type Observations struct {
	list    []factor.Observation
	dims    map[string][]int
	program *lower.Program
}

type observationsKey struct{}

// Observations shares the likelihood out. It fails, naming the line, where terms are not one to an
// observation. The observations go variable by variable, each in its own order.
func (f *Factors) Observations(poll Poll) (*Observations, error) {
	m := f.model
	return once(m, poll, observationsKey{}, func() (*Observations, error) {
		defer m.timeCompiling(time.Now())
		shared, err := f.analysis.Observations(poll)
		if err != nil {
			return nil, err
		}
		o := &Observations{list: shared.List, dims: map[string][]int{}}
		for _, v := range m.bound.Variables() {
			o.dims[v.Name] = v.Shape.Dims
		}
		o.program, err = m.bound.Formula(poll, f.analysis.Coordinates(), shared.LogLikelihoods)
		return o, err
	})
}

// Len is the number of observations.
func (o *Observations) Len() int { return len(o.list) }

// Name returns the datum that observation i is, such as y[3], or "" if it is an expression such as log(y[3]).
// An observation of several numbers goes by the first.
func (o *Observations) Name(i int) string {
	v := o.list[i].Variable
	if v == nil {
		return ""
	}
	return constraint.Element(v.Name, o.dims[v.Name], o.list[i].Place)
}

// Pointwise computes each observation's log likelihood.
type Pointwise struct{ runner *lower.Runner }

// NewPointwise returns a workspace for one goroutine.
func (o *Observations) NewPointwise(poll Poll) *Pointwise {
	return &Pointwise{o.program.NewRunner(poll)}
}

// LogLikelihoods writes the terms at the natural point x, and reports false if the likelihood rejects x.
func (p *Pointwise) LogLikelihoods(x, terms []float64) bool { return p.runner.Evaluate(x, nil, terms) }

// Err is as for an Evaluator.
func (p *Pointwise) Err() error { return firstError(p.runner) }
