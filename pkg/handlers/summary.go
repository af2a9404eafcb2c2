package handlers

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/export"
	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/fit"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/sampling"
)

const mostLevels = 100

// levels reads the query's quantiles and hdi.
func (q query) levels() (levels fit.Levels, err error) {
	for name, into := range map[string]*[]float64{"quantiles": &levels.Quantiles, "hdi": &levels.HDI} {
		for _, text := range q.list(name) {
			p, err := strconv.ParseFloat(text, 64)
			if err != nil || !(p >= 0 && p <= 1) || p == 0 && name == "hdi" || len(*into) == mostLevels {
				return levels, fault.New(fault.Invalid, "%s takes up to %d probabilities, such as %[1]s=0.5,0.9, but has %.40[3]q", name, mostLevels, text)
			}
			*into = append(*into, p)
		}
		slices.Sort(*into)
		*into = slices.Compact(*into)
	}
	return levels, nil
}

// summaryReply is a summary, with what else its route has to say.
type summaryReply struct {
	Summary  []fit.Summary    `json:"summary"`
	Warnings []engine.Warning `json:"warnings,omitzero"`
	levels   fit.Levels
}

// summarize reserves held bytes more, for what the draws take.
func (s *service) summarize(c *call, held int64, variables, draws int, load func(context.Context, engine.Scheduler) (engine.Draws, error)) (reply summaryReply, err error) {
	if reply.levels, err = c.query.levels(); err != nil {
		return reply, err
	}
	reply.Summary, err = compute(s, c, float64(held+fit.SummaryMemory(variables, draws, reply.levels)), func(ctx context.Context, workers *jobs.Workers) ([]fit.Summary, error) {
		loaded, err := load(ctx, sampling.Scheduler(workers))
		if err != nil {
			return nil, err
		}
		return fit.SummarizeAt(ctx, loaded, reply.levels, sampling.Scheduler(workers))
	})
	return reply, err
}

func (s *service) replySummary(c *call, held int64, draws engine.Draws, warnings []engine.Warning, name string) error {
	reply, err := s.summarize(c, held, len(draws.Variables()), run.CountDraws(draws), func(context.Context, engine.Scheduler) (engine.Draws, error) { return draws, nil })
	if err != nil {
		return err
	}
	reply.Warnings = warnings
	if c.query["format"] != "csv" {
		return c.reply(http.StatusOK, reply)
	}
	attach(c, csvType, name+".csv")
	s.stream(c, func(w io.Writer) error { return export.Summary(w, reply.Summary, reply.levels) })
	return nil
}

func (s *service) getSummary(c *call) error {
	job, tables, err := s.openTables(c, c.jobID())
	if err != nil {
		return err
	}
	defer tables.Close()
	chosen, err := c.query.choose(tables, run.KindDraws)
	if err != nil {
		return err
	}
	return s.replySummary(c, 0, chosen.View(), nil, job.ID+"-summary")
}
