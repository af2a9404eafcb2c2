package handlers

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/fit"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/sampling"
	"github.com/chainmill/chainmill/pkg/table/drawfile"
)

// predict runs LOO on draws that hold some bytes.
func (s *service) predict(c *call, loo *fit.LOO, held int64) (*fit.Criteria, error) {
	return compute(s, c, float64(held+loo.Memory()), func(ctx context.Context, workers *jobs.Workers) (*fit.Criteria, error) {
		return loo.Run(ctx, sampling.Scheduler(workers))
	})
}

func (s *service) predictJob(c *call, id string) (jobs.Job, *fit.Criteria, error) {
	job, tables, err := s.openTables(c, id)
	if err != nil {
		return job, nil, err
	}
	defer tables.Close()
	var loo *fit.LOO
	err = s.withResult(c, job, tables, func(out *run.Output) (err error) {
		loo, err = fit.PlanLOO(out, c.query["variable"])
		return err
	})
	if err != nil {
		return job, nil, err
	}
	criteria, err := s.predict(c, loo, 0)
	return job, criteria, err
}

func (s *service) getLOO(c *call) error {
	_, criteria, err := s.predictJob(c, c.jobID())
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
	loo, err := fit.PlanLOOFromDraws(draws.InMemory, drawfile.Spelling(draws.Names, c.query["variable"]))
	if err != nil {
		return err
	}
	loo.Efficiency, loo.Warnings = request.Efficiency, draws.warnings
	criteria, err := s.predict(c, loo, draws.bytes())
	if err != nil {
		return err
	}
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
	for i, id := range request.Jobs {
		job, criteria, err := s.predictJob(c, id)
		if refusal, ok := errors.AsType[*fault.Error](err); ok {
			return fault.New(refusal.Code, "job %.40q: %s", id, refusal.Message).At(fmt.Sprint("/jobs/", i))
		} else if err != nil {
			return err
		}
		binding, err := sampling.Kind{Store: s.Store}.Binding(c.ctx, job)
		if err != nil {
			return err
		}
		models[i] = fit.Compared{Job: job.ID, Label: job.Label, Criteria: *criteria, Dropped: binding.Dropped}
	}
	if err := fit.Compare(models); err != nil {
		return err
	}
	return c.reply(http.StatusOK, map[string][]fit.Compared{"comparison": models})
}
