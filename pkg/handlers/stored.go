package handlers

import (
	"errors"
	"io"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/fit"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/sampling"
)

// job returns the caller's job that the path names.
func (s *service) job(c *call, wait time.Duration) (jobs.Job, error) {
	return s.Jobs.Get(c.ctx, c.owner, c.jobID(), wait)
}

func (c *call) jobID() string { return chi.URLParam(c.request, "id") }

// jobWithResult returns one of the caller's jobs, unless it has nothing to read yet.
func (s *service) jobWithResult(c *call, id string) (jobs.Job, error) {
	job, err := s.Jobs.Get(c.ctx, c.owner, id, 0)
	switch {
	case err != nil:
	case !job.State.Final():
		err = fault.New(fault.WrongState, "the job is still %s; wait for it to end, or cancel it to keep its draws so far", job.State)
	case len(job.Chunks.WithRole(jobs.RoleResult)) == 0:
		err = fault.New(fault.WrongState, "the job is %s and has no draws", job.State)
	}
	return job, err
}

// openTables opens the draws of such a job.
func (s *service) openTables(c *call, id string) (jobs.Job, *sampling.Tables, error) {
	job, err := s.jobWithResult(c, id)
	if err != nil {
		return job, nil, err
	}
	tables, err := sampling.OpenTables(c.ctx, s.Store, job.Chunks)
	return job, tables, err
}

// withResult lends out the result of a job that has one, joined to any draws. Its memory is reserved until use returns.
func (s *service) withResult(c *call, job jobs.Job, tables *sampling.Tables, use func(*run.Output) error) error {
	const copies = 3 // as text, and decoded
	release, err := s.Jobs.Hold(c.ctx, c.owner, copies*job.Chunks.WithRole(jobs.RoleResult)[0].Size)
	if err != nil {
		return err
	}
	defer release()
	out := new(run.Output)
	if tables != nil {
		out.Draws = tables.Draws
	}
	_, err = analyse(s, c, 0, func(model.Poll) (struct{}, error) {
		text, err := job.Chunks.Read(c.ctx, s.Store, jobs.RoleResult)
		if err == nil {
			err = out.Result.UnmarshalJSON(text)
		}
		return struct{}{}, err
	})
	if err != nil {
		return err
	}
	return use(out)
}

// chainOf names one chain of one of the caller's jobs.
type chainOf struct {
	Job   string   `json:"job"`
	Chain int      `json:"chain"` // from 1
	Kind  run.Kind `json:"kind"`
}

// storedChain is some variables of a chain, open for reading.
type storedChain struct {
	fit.Chain
	io.Closer
}

func (s *service) openChain(c *call, of chainOf, variables []string) (*storedChain, error) {
	_, tables, err := s.openTables(c, of.Job)
	if err != nil {
		return nil, err
	}
	chain, err := fit.SelectChain(tables.Draws, of.Kind, of.Chain, variables)
	if err != nil {
		return nil, errors.Join(err, tables.Close())
	}
	return &storedChain{chain, tables}, nil
}
