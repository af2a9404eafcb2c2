package handlers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/fit"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/sampling"
	"github.com/chainmill/chainmill/pkg/table/drawfile"
)

// predict computes LOO and WAIC from the named variable. The draws hold some bytes.
func (s *service) predict(c *call, draws engine.Draws, name string, held int64, efficiency float64) (_ *fit.Criteria, err error) {
	chosen := everything(draws)
	if chosen.variables, err = chooseVariables(draws.Variables(), []string{name}); err != nil {
		return nil, jobs.Faultf(jobs.Invalid, "LOO needs each observation's log likelihood, as log_lik or under the name that variable= gives: %v", err)
	}
	drawfile.InOrder(chosen.variables, draws.Variables())
	memory := held + summaryMemory(len(chosen.variables), countDraws(draws), fit.Levels{})
	return compute(s, c, float64(memory), func(ctx context.Context, workers *jobs.Workers) (*fit.Criteria, error) {
		return fit.Predict(ctx, chosen.view(), efficiency, sampling.Scheduler(workers))
	})
}

// predictJob adds a warning if the job did not converge.
func (s *service) predictJob(c *call, job jobs.Job) (*fit.Criteria, error) {
	tables, err := sampling.OpenTables(c.ctx, s.Store, job.Chunks)
	if err != nil {
		return nil, err
	}
	defer tables.Close()
	all, err := chooseFrom(tables, engine.KindDraws, nil)
	if err != nil {
		return nil, err
	}
	criteria, err := s.predict(c, all.draws, c.query["variable"], 0, 0)
	if err != nil {
		return nil, err
	}
	result, err := s.result(c, job)
	if err == nil && !result.Converged {
		criteria.Warnings = append(criteria.Warnings, engine.Warning{Code: "not_converged",
			Message: "The job did not converge, so these figures may be wrong. Its own warnings say what to try."})
	}
	return criteria, err
}

func (s *service) getLOO(c *call) error {
	job, err := s.jobWithResult(c, c.jobID())
	if err != nil {
		return err
	}
	criteria, err := s.predictJob(c, job)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, criteria)
}

func (s *service) computeLOO(c *call) error {
	var request struct {
		Efficiency float64 `json:"r_eff"`
	}
	draws, err := s.readDraws(c, &request)
	if err != nil {
		return err
	}
	criteria, err := s.predict(c, draws.InMemory, draws.spelling(c.query["variable"]), draws.bytes(), request.Efficiency)
	if err != nil {
		return err
	}
	criteria.Warnings = append(criteria.Warnings, draws.warnings...)
	return c.reply(http.StatusOK, criteria)
}

func (s *service) compareJobs(c *call) error {
	var request struct {
		Jobs []string `json:"jobs"`
	}
	if _, err := s.decode(c, &request, nil); err != nil {
		return err
	}
	models := make([]fit.Compared, len(request.Jobs))
	var dropped []int // by the jobs so far
	for i, id := range request.Jobs {
		var criteria *fit.Criteria
		job, err := s.jobWithResult(c, id)
		if err == nil {
			dropped, err = s.sameDroppedRows(c, job, dropped)
		}
		if err == nil {
			criteria, err = s.predictJob(c, job)
		}
		if fault, ok := errors.AsType[*jobs.Fault](err); ok {
			return jobs.Faultf(fault.Code, "job %.40q: %s", id, fault.Message).At(fmt.Sprint("/jobs/", i))
		} else if err != nil {
			return err
		}
		models[i] = fit.Compared{Job: job.ID, Label: job.Label, Criteria: *criteria}
	}
	if err := fit.Compare(models); err != nil {
		return sampling.AsFault(err)
	}
	return c.reply(http.StatusOK, map[string][]fit.Compared{"comparison": models})
}

// sameDroppedRows returns the rows of its file that a job left out, or else those that others did. It
// refuses a job whose observations they show to be different ones.
func (s *service) sameDroppedRows(c *call, job jobs.Job, others []int) ([]int, error) {
	binding, err := sampling.Kind{Store: s.Store}.Binding(c.ctx, job)
	switch {
	case err != nil || binding.Dropped == nil:
		return others, err
	case others != nil && !slices.Equal(others, binding.Dropped):
		return nil, jobs.Faultf(jobs.Invalid, "missing=drop left out other rows than in an earlier job, so the observations differ; remove the rows that either model lacks from the file, and fit both again")
	}
	return binding.Dropped, nil
}
