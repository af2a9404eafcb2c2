package handlers

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/export"
	"github.com/chainmill/chainmill/pkg/fault"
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
	Warnings []fault.Warning        `json:"warnings"`
	Error    *problem               `json:"error"`
	Preview  json.RawMessage        `json:"preview,omitempty"`
	Plots    map[string]plot.Figure `json:"plots,omitempty"`
}

// outline leaves out the request and the result.
func outline(job jobs.Job) jobView {
	return jobView{
		ID: job.ID, State: job.State, Label: job.Label,
		Created: job.Created, Started: job.Started, Finished: job.Finished, Expires: job.Expires(),
		Progress: job.Progress, Warnings: append([]fault.Warning{}, job.Warnings...), Error: problemOf(job.Fault),
	}
}

// wholeJob is a job with its request and its result. A large one of those goes from the store straight to
// the caller, so that a job can be read whatever its size and however busy the server is.
type wholeJob struct {
	view  jobView
	large []largeMember
}

type largeMember struct {
	jobs.Chunk
	reader *jobs.Reader
}

// openJob finds any damage, before a reply begins.
func (s *service) openJob(c *call, job jobs.Job) (*wholeJob, error) {
	const small = 256 << 10
	whole := &wholeJob{view: outline(job)}
	for _, chunk := range slices.Concat(job.Chunks.WithRole(jobs.RoleRequest), job.Chunks.WithRole(jobs.RoleResult)) {
		var err error
		switch {
		case chunk.Size > small:
			err = whole.open(c, s.Store, chunk)
		case chunk.Role == jobs.RoleRequest:
			whole.view.Request, err = job.Chunks.Read(c.ctx, s.Store, chunk.Role)
		default:
			whole.view.Result, err = job.Chunks.Read(c.ctx, s.Store, chunk.Role)
		}
		if err != nil {
			return nil, errors.Join(err, whole.Close())
		}
	}
	return whole, nil
}

func (j *wholeJob) open(c *call, store jobs.Store, chunk jobs.Chunk) error {
	reader, err := chunk.Open(c.ctx, store)
	if err != nil {
		return err
	}
	j.large = append(j.large, largeMember{chunk, reader})
	return reader.Check(0, chunk.Size)
}

func (j *wholeJob) Close() (err error) {
	for _, member := range j.large {
		err = errors.Join(err, member.reader.Close())
	}
	return err
}

// write writes the job as one line, with the draws unless they are nil. Head is its encoded view.
func (j *wholeJob) write(w io.Writer, head []byte, draws engine.Draws) error {
	const end = "}\n"
	parts := []io.Reader{bytes.NewReader(bytes.TrimSuffix(head, []byte(end)))}
	for _, member := range j.large { // whose roles are their names
		name := bytes.NewReader(fmt.Appendf(nil, ",%q:", member.Role))
		parts = append(parts, name, io.NewSectionReader(member.reader, 0, member.Size))
	}
	for _, part := range parts {
		if _, err := io.Copy(w, part); err != nil {
			return err
		}
	}
	if draws != nil {
		return export.JSONWith(w, []byte(end), fit.All(draws))
	}
	_, err := io.WriteString(w, end)
	return err
}

// replyJob sends a job, with its draws if they were asked for and it has ended with some.
func (s *service) replyJob(c *call, status int, job jobs.Job) error {
	whole, err := s.openJob(c, job)
	if err != nil {
		return err
	}
	defer whole.Close()
	include, hasResult := c.query.list("include"), len(job.Chunks.WithRole(jobs.RoleResult)) > 0
	if slices.Contains(include, "plots") && hasResult {
		if whole.view.Plots, err = s.allFigures(c, job); err != nil {
			return err
		}
	}
	var draws engine.Draws
	if slices.Contains(include, "draws") && hasResult {
		tables, err := sampling.OpenTables(c.ctx, s.Store, job.Chunks)
		if err != nil {
			return err
		}
		defer tables.Close()
		if err := tables.Check(engine.KindDraws, nil, nil); err != nil {
			return err
		}
		draws = tables.Draws[engine.KindDraws]
	}
	head, err := encode(whole.view)
	if err != nil {
		return err
	}
	if draws == nil && whole.large == nil {
		send(c, status, "application/json", head)
		return nil
	}
	send(c, status, "application/json", nil)
	s.stream(c, func(w io.Writer) error { return whole.write(w, head, draws) })
	return nil
}
