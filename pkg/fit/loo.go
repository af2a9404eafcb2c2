package fit

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"

	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/fault"
)

// LOO estimates how well a model predicts each observation from the others.
type LOO struct {
	// Efficiency is the relative efficiency of the draws; 0 has it estimated from the chains.
	Efficiency float64
	// Warnings follow those of the estimate itself.
	Warnings []fault.Warning

	logLikelihood run.Draws
}

// PlanLOO is [PlanLOOFromDraws] for a run. It warns if that did not converge.
func PlanLOO(out *run.Output, variable string) (*LOO, error) {
	all, err := Select(out.Draws, Filter{})
	if err != nil {
		return nil, err
	}
	loo, err := PlanLOOFromDraws(all.Draws, variable)
	if err == nil && !out.Result.Converged {
		loo.Warnings = []fault.Warning{fault.Warn("not_converged",
			"The job did not converge, so these figures may be wrong. Its own warnings say what to try.")}
	}
	return loo, err
}

// PlanLOOFromDraws takes each observation's log likelihood from an element of the named variable.
func PlanLOOFromDraws(draws run.Draws, variable string) (*LOO, error) {
	chosen, err := Select(map[run.Kind]run.Draws{run.KindDraws: draws}, Filter{Variables: []string{variable}})
	if err != nil {
		return nil, fault.At("", "LOO needs each observation's log likelihood, "+
			"as log_lik or under the name that variable= gives: %v", err)
	}
	sortByIndex(chosen.Variables, draws.Variables())
	return &LOO{logLikelihood: chosen.View()}, nil
}

var vectorIndex = regexp.MustCompile(`^[^\[.]+[\[.](\d+)[\].]?$`)

// sortByIndex orders columns that are the elements of a vector, since a file may have x[10] before x[2].
func sortByIndex(columns []int, names []string) {
	indices := map[int]int{}
	for _, column := range columns {
		match := vectorIndex.FindStringSubmatch(names[column])
		if match == nil {
			return
		}
		indices[column], _ = strconv.Atoi(match[1]) // the largest integer, if it has too many digits
	}
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(indices[a], indices[b]) })
}

// Memory is about the bytes that Run takes.
func (l *LOO) Memory() int64 {
	return SummaryMemory(len(l.logLikelihood.Variables()), run.CountDraws(l.logLikelihood), Levels{})
}

// Run computes PSIS-LOO and WAIC.
func (l *LOO) Run(ctx context.Context, scheduler run.Scheduler) (*Criteria, error) {
	criteria, err := predict(ctx, l.logLikelihood, l.Efficiency, scheduler)
	if err != nil {
		return nil, err
	}
	criteria.Warnings = append(criteria.Warnings, l.Warnings...)
	return criteria, nil
}
