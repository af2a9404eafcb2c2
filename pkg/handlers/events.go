package handlers

import (
	"fmt"
	"net/http"
	"time"

	"github.com/chainmill/chainmill/pkg/jobs"
)

const (
	eventInterval = 100 * time.Millisecond
	// keepAlive is the longest silence, since proxies close connections that seem idle.
	keepAlive = 15 * time.Second
)

func (s *service) streamEvents(c *call) error {
	job, err := s.job(c, 0)
	if err != nil {
		return err
	}
	c.Header().Set("Cache-Control", "no-store")
	send(c, http.StatusOK, "text/event-stream", nil)
	event := func(name string, job *wholeJob) error {
		head, err := encode(job.view)
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintf(c, "event: %s\ndata: ", name) // Flush reports the same error
		if err := job.write(c, head, nil); err != nil {
			return err
		}
		_, _ = fmt.Fprintln(c)
		return http.NewResponseController(c.ResponseWriter).Flush()
	}
	// The stream ends without "done" if the caller leaves, the job is deleted or the server stops.
	var sent jobs.Job
	for sentAt := (time.Time{}); err == nil && !job.State.Final(); job, err = s.job(c, eventInterval) {
		if c.ctx.Err() != nil || s.Jobs.Ready() != nil {
			return nil
		}
		if job.State != sent.State || job.Progress != sent.Progress || time.Since(sentAt) > keepAlive {
			view := outline(job)
			if c.query["include"] == "preview" {
				if view.Preview, err = s.Jobs.Preview(c.ctx, c.owner, job.ID); err != nil {
					return nil
				}
			}
			if sent, sentAt = job, time.Now(); event("progress", &wholeJob{view: view}) != nil {
				return nil
			}
		}
	}
	if err == nil {
		if whole, err := s.openJob(c, job); err == nil {
			defer whole.Close()
			_ = event("done", whole)
		}
	}
	return nil
}
