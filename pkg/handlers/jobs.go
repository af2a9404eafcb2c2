package handlers

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/fit"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/sampling"
	"github.com/chainmill/chainmill/pkg/plot"
)

// jobView is a job as its owner sees it.
type jobView struct {
	ID       string                 `json:"id"`
	State    jobs.State             `json:"state"`
	Label    string                 `json:"label,omitempty"`
	Created  time.Time              `json:"created_at"`
	Started  time.Time              `json:"started_at,omitzero"`
	Finished time.Time              `json:"finished_at,omitzero"`
	Expires  time.Time              `json:"expires_at,omitzero"`
	Request  json.RawMessage        `json:"request,omitempty"`
	Progress jobs.Progress          `json:"progress"`
	Result   json.RawMessage        `json:"result,omitempty"`
	Warnings []jobs.Warning         `json:"warnings"`
	Error    *problem               `json:"error"`
	Preview  json.RawMessage        `json:"preview,omitempty"`
	Plots    map[string]plot.Figure `json:"plots,omitempty"`
}

// outline leaves out the request and the result.
func outline(job jobs.Job) jobView {
	return jobView{
		ID: job.ID, State: job.State, Label: job.Label,
		Created: job.Created, Started: job.Started, Finished: job.Finished, Expires: job.Expires(),
		Progress: job.Progress, Warnings: append([]jobs.Warning{}, job.Warnings...), Error: problemOf(job.Fault),
	}
}

func (s *service) view(c *call, job jobs.Job) (view jobView, err error) {
	// A small result is shown however busy the server is.
	for _, result := range job.Chunks.WithRole(jobs.RoleResult) {
		if result.Size > 1<<20 {
			if err := c.lease.Grow(bodyCopies * result.Size); err != nil {
				return view, err
			}
		}
	}
	view = outline(job)
	if view.Request, err = job.Chunks.Read(c.ctx, s.Store, jobs.RoleRequest); err == nil {
		view.Result, err = job.Chunks.Read(c.ctx, s.Store, jobs.RoleResult)
	}
	return view, err
}

// replyJob sends a job, with its draws if they were asked for and it has ended with some.
func (s *service) replyJob(c *call, status int, job jobs.Job) error {
	view, err := s.view(c, job)
	if err != nil {
		return err
	}
	include := c.query.list("include")
	if slices.Contains(include, "plots") && view.Result != nil {
		if view.Plots, err = s.allFigures(c, job); err != nil {
			return err
		}
	}
	if !slices.Contains(include, "draws") || view.Result == nil {
		return c.reply(status, view)
	}
	tables, err := sampling.OpenTables(c.ctx, s.Store, job.Chunks)
	if err != nil {
		return err
	}
	defer tables.Close()
	draws := tables.Draws[engine.KindDraws]
	if draws == nil {
		return c.reply(status, view)
	}
	if err := tables.Check(engine.KindDraws, nil, nil); err != nil {
		return err
	}
	return s.replyWithDraws(c, status, view, draws)
}

func (s *service) submitJob(c *call) error {
	var request sampling.Request
	_, binding, err := s.decodeModel(c, &request, bulk{"start": &request.Start, "sweep": &request.Sweep, "abs": &request.ABS},
		modelFields{spec: &request.Model, data: &request.Data, values: &request.Values, levels: &request.Levels,
			derived: &request.Derived})
	if err != nil {
		return err
	}
	request.Binding = binding
	submission, err := sampling.Submission(c.owner, request)
	if err != nil {
		return err
	}
	return s.submit(c, submission)
}

func (s *service) continueJob(c *call) error {
	earlier, err := s.job(c, 0)
	if err != nil {
		return err
	}
	var more struct {
		Draws int `json:"draws"`
	}
	if _, err := s.decode(c, &more, nil); err != nil {
		return err
	}
	submission, err := sampling.Continuation(earlier, more.Draws)
	if err != nil {
		return err
	}
	return s.submit(c, submission)
}

func (s *service) submit(c *call, submission jobs.Submission) error {
	wait, err := c.query.wait()
	if err != nil {
		return err
	}
	c.lease.Release() // the job accounts for its inputs from here on
	submission.Idempotency = c.idempotency
	job, err := s.Jobs.Submit(c.ctx, submission, wait)
	if err != nil {
		return err
	}
	c.Header().Set("Location", "/v1/jobs/"+job.ID)
	if job.State.Final() {
		return s.replyJob(c, http.StatusCreated, job)
	}
	return s.replyJob(c, http.StatusAccepted, job)
}

func (s *service) getJob(c *call) error {
	wait, err := c.query.wait()
	if err != nil {
		return err
	}
	job, err := s.job(c, wait)
	if err != nil {
		return err
	}
	return s.replyJob(c, http.StatusOK, job)
}

func (s *service) listJobs(c *call) error {
	page, next, err := s.Jobs.List(c.ctx, c.owner, c.query["cursor"], c.query.integer("limit"))
	if err != nil {
		return err
	}
	list := struct {
		Jobs []jobView `json:"jobs"`
		Next *string   `json:"next"`
	}{Jobs: make([]jobView, len(page))}
	for i, job := range page {
		list.Jobs[i] = outline(job)
	}
	if next != "" {
		list.Next = &next
	}
	return c.reply(http.StatusOK, list)
}

func (s *service) cancelJob(c *call) error {
	job, err := s.Jobs.Cancel(c.ctx, c.owner, c.jobID())
	if err != nil {
		return err
	}
	return s.replyJob(c, http.StatusOK, job)
}

func (s *service) deleteJob(c *call) error {
	if err := s.Jobs.Delete(c.ctx, c.owner, c.jobID()); err != nil {
		return err
	}
	c.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *service) getDiagnostics(c *call) error {
	job, tables, err := s.openTables(c, c.jobID())
	if err != nil {
		return err
	}
	defer tables.Close()
	out, err := s.output(c, job, tables)
	if err != nil {
		return err
	}
	details, err := compute(s, c, resultMemory(job), func(ctx context.Context, workers *jobs.Workers) (*fit.Details, error) {
		return fit.Diagnose(ctx, out, sampling.Scheduler(workers))
	})
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, details)
}
