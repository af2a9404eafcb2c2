package fit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/fault"
)

// Criteria estimate how well a model predicts new data, under the names of R's loo package.
type Criteria struct {
	Observations int               `json:"observations"`
	ELPDLOO      diagnostics.Stat  `json:"elpd_loo"`
	SEELPDLOO    diagnostics.Stat  `json:"se_elpd_loo"`
	PLOO         diagnostics.Stat  `json:"p_loo"`
	LOOIC        diagnostics.Stat  `json:"looic"`
	ELPDWAIC     diagnostics.Stat  `json:"elpd_waic"`
	SEELPDWAIC   diagnostics.Stat  `json:"se_elpd_waic"`
	PWAIC        diagnostics.Stat  `json:"p_waic"`
	WAIC         diagnostics.Stat  `json:"waic"`
	ParetoK      diagnostics.Stats `json:"pareto_k,omitempty"`
	PointwiseLOO diagnostics.Stats `json:"pointwise_elpd_loo,omitempty"`
	Warnings     []fault.Warning   `json:"warnings"`
}

// predict computes PSIS-LOO and WAIC from draws in which each variable is one observation's log
// likelihood. An efficiency of 0 is estimated from the chains.
func predict(ctx context.Context, logLikelihood run.Draws, efficiency float64, scheduler run.Scheduler) (*Criteria, error) {
	names := logLikelihood.Variables()
	n := len(names)
	fitted, loo, waic, ks := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	err := run.EachVariable(run.NewCrew(ctx, scheduler), logLikelihood, func(summarizer *diagnostics.Summarizer, i int) error {
		p, ok, err := summarizer.Predict(logLikelihood, i, efficiency)
		if err == nil && !ok {
			return fault.At("", "%s needs two or more draws, all finite, to serve as a log likelihood", names[i])
		}
		fitted[i], loo[i], waic[i], ks[i] = p.Fitted, p.LOO, p.WAIC, p.ParetoK
		return err
	})
	if err != nil {
		return nil, err
	}
	criteria := &Criteria{Observations: n, ParetoK: ks, PointwiseLOO: loo, Warnings: []fault.Warning{}}
	criteria.ELPDLOO, criteria.SEELPDLOO = sumWithError(loo)
	criteria.ELPDWAIC, criteria.SEELPDWAIC = sumWithError(waic)
	total, _ := sumWithError(fitted)
	criteria.PLOO, criteria.LOOIC = total-criteria.ELPDLOO, -2*criteria.ELPDLOO
	criteria.PWAIC, criteria.WAIC = total-criteria.ELPDWAIC, -2*criteria.ELPDWAIC

	warn := func(code, format string, limit float64, of func(i int) float64) {
		var above []string
		for i, name := range names {
			if of(i) > limit {
				above = append(above, name)
			}
		}
		if above != nil {
			criteria.Warnings = append(criteria.Warnings, fault.Warn(code, format, limit, len(above), n, fault.List(above)))
		}
	}
	warn("high_pareto_k", "Pareto k is above %.2g for %d of %d observations (%s), so LOO is not reliable. Refit without each of them, or use a more robust model.",
		min(0.7, 1-1/math.Log10(float64(run.CountDraws(logLikelihood)))), func(i int) float64 { return ks[i] })
	warn("high_p_waic", "The log likelihood's variance is above %.2g for %d of %d observations (%s), so WAIC is not reliable. Prefer LOO.",
		0.4, func(i int) float64 { return fitted[i] - waic[i] })
	return criteria, nil
}

func sumWithError(pointwise []float64) (total, standardError diagnostics.Stat) {
	return diagnostics.Stat(floats.Sum(pointwise)), diagnostics.Stat(math.Sqrt(float64(len(pointwise)) * stat.Variance(pointwise, nil)))
}

// Compared is one model among several of the same observations.
type Compared struct {
	Job   string `json:"job"`
	Label string `json:"label,omitempty"`
	// ELPDDiff is ELPDLOO less the best model's. SEDiff is its standard error, from the pointwise differences.
	ELPDDiff diagnostics.Stat `json:"elpd_diff"`
	SEDiff   diagnostics.Stat `json:"se_diff"`
	Criteria
	// Dropped are the rows of its file that the fit left out, if it was made from a file.
	Dropped []int `json:"-"`
}

// Compare sorts models, best first, and puts their differences in place of their pointwise figures.
func Compare(models []Compared) error {
	var dropped []int // by the models so far
	for i, m := range models {
		if m.Dropped == nil {
			continue
		}
		if dropped != nil && !slices.Equal(dropped, m.Dropped) {
			return fault.At(fmt.Sprint("/jobs/", i), "job %.40q: missing=drop left out other rows than in an earlier job, "+
				"so the observations differ; remove the rows that either model lacks from the file, and fit both again", m.Job)
		}
		dropped = m.Dropped
	}
	for i, m := range models {
		if m.Observations != models[0].Observations {
			return fault.At(fmt.Sprint("/jobs/", i), "job %s has %d observations, but job %s has %d; only models of the same observations can be compared",
				m.Job, m.Observations, models[0].Job, models[0].Observations)
		}
	}
	slices.SortStableFunc(models, func(a, b Compared) int { return cmp.Compare(b.ELPDLOO, a.ELPDLOO) })
	best := slices.Clone(models[0].PointwiseLOO)
	for i := range models {
		m := &models[i]
		floats.Sub(m.PointwiseLOO, best)
		m.ELPDDiff, m.SEDiff = sumWithError(m.PointwiseLOO)
		m.PointwiseLOO, m.ParetoK = nil, nil
	}
	return nil
}
