package cognition

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/fault"
)

// RandomEffects says which coefficients differ between participants.
type RandomEffects string

// The choices.
const (
	// Automatic is the default, and means Correlated.
	Automatic RandomEffects = "auto"
	// Correlated gives each participant an intercept and a slope.
	Correlated RandomEffects = "correlated"
	// SlopeOnly gives all participants one intercept.
	SlopeOnly RandomEffects = "slope"
)

// Coefficients are a line of variance against m(1-m), and the Bayesian Sampler that it implies.
type Coefficients struct {
	ID   string           `json:"ID,omitempty"`
	B0   float64          `json:"b0"`
	B1   float64          `json:"b1"`
	N    diagnostics.Stat `json:"N"`
	D    diagnostics.Stat `json:"d"`
	Beta diagnostics.Stat `json:"beta"`
}

// MeanVarianceFit is the outcome of [MeanVariance].
type MeanVarianceFit struct {
	// Output has the participants, in the order of their IDs as text.
	Output     []Coefficients `json:"output"`
	Population Coefficients   `json:"population"`
	// RandomEffects is the model of Output: Correlated or SlopeOnly.
	RandomEffects RandomEffects `json:"random_effects"`
	// Singular is set if the fit has no spread between participants in some direction.
	Singular bool `json:"singular"`
	// REMLCriterion is minus twice the restricted log likelihood.
	REMLCriterion diagnostics.Stat `json:"reml_criterion"`
	Warnings      []fault.Warning  `json:"warnings"`
}

// MeanVariance is the analysis of Sundh, Zhu, Chater and Sanborn (2023). Each row of estimates is one
// participant's repeated judgements of one query. Their variance is regressed on m(1-m), for their
// mean m, in a mixed model. A single participant gets ordinary least squares.
func MeanVariance(poll model.Poll, ids Labels, estimates Rows, effects RandomEffects) (*MeanVarianceFit, error) {
	rows := estimates.Len()
	switch effects = cmp.Or(effects, Automatic); {
	case effects != Automatic && effects != Correlated && effects != SlopeOnly:
		return nil, refuse("/random_effects", "random_effects is %q, %q or %q", Automatic, Correlated, SlopeOnly)
	case len(ids.Index) != rows:
		return nil, refuse("/id", "id has %d entries, but estimates has %d rows; name the participant of each row", len(ids.Index), rows)
	case rows <= 2*len(ids.Levels):
		return nil, refuse("/estimates", "there are %d rows for %d participants; a line for each needs more than two rows (queries) per participant", rows, len(ids.Levels))
	}
	if err := estimates.check("estimates", probability); err != nil {
		return nil, err
	}
	x, y := make([]float64, rows), make([]float64, rows)
	for i := range rows {
		row := estimates.row(i)
		if len(row) < 2 {
			return nil, refuse(fmt.Sprintf("/estimates/%d", i), "a variance needs at least two repeated estimates, but row %d has %d", i+1, len(row))
		}
		mean, variance := stat.MeanVariance(row, nil)
		x[i], y[i] = mean*(1-mean), variance
	}
	if slices.Max(x)-slices.Min(x) < 1e-12 {
		return nil, refuse("/estimates", "every row has the same m(1-m), for its mean m, so there is no slope to fit; include queries of different probability")
	}
	fit := &MeanVarianceFit{RandomEffects: Correlated, Warnings: []fault.Warning{}}
	if effects == SlopeOnly {
		fit.RandomEffects = SlopeOnly
	}
	mixed, err := fitMixed(poll, x, y, ids, fit.RandomEffects)
	if err != nil {
		return nil, err
	}
	fit.Singular = mixed.singular
	if fit.Singular {
		fit.Warnings = append(fit.Warnings, fault.Warning{Code: "singular_fit", Message: "The fit is singular: " +
			"between participants, a variance is zero or a correlation is plus or minus one. Add participants or queries."})
	}
	fit.Population, fit.REMLCriterion = coefficients("", mixed.population), diagnostics.Stat(mixed.criterion)
	implausible := 0
	for i, id := range ids.Levels {
		c := coefficients(id, mixed.groups[i])
		if fit.Output = append(fit.Output, c); !(c.N > 0 && c.Beta >= 0) {
			implausible++
		}
	}
	slices.SortFunc(fit.Output, func(a, b Coefficients) int { return cmp.Compare(a.ID, b.ID) })
	if implausible > 0 {
		fit.Warnings = append(fit.Warnings, fault.Warning{Code: "outside_model", Message: fmt.Sprintf("The lines of %d participants fit no "+
			"Bayesian Sampler: N or beta is negative or undefined. That needs a positive slope and an intercept a little below zero.", implausible)})
	}
	return fit, nil
}

func coefficients(id string, line pair) Coefficients {
	n := 1 / line[1]
	d := (1 - math.Sqrt(4*n*line[0]+1)) / 2
	return Coefficients{ID: id, B0: line[0], B1: line[1], N: diagnostics.Stat(n), D: diagnostics.Stat(d), Beta: diagnostics.Stat(n * d / (1 - 2*d))}
}
