package handlers

import (
	"context"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strconv"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/fit"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/sampling"
)

const (
	mostLevels = 100
	// bytesPerSummary and bytesPerLevel are those of one variable in a reply, with its JSON.
	bytesPerSummary = 2048
	bytesPerLevel   = 256
)

// levels reads the query's quantiles and hdi.
func (q query) levels() (levels fit.Levels, err error) {
	for name, into := range map[string]*[]float64{"quantiles": &levels.Quantiles, "hdi": &levels.HDI} {
		for _, text := range q.list(name) {
			p, err := strconv.ParseFloat(text, 64)
			if err != nil || !(p >= 0 && p <= 1) || p == 0 && name == "hdi" || len(*into) == mostLevels {
				return levels, jobs.Faultf(jobs.Invalid, "%s takes up to %d probabilities, such as %[1]s=0.5,0.9, but has %.40[3]q", name, mostLevels, text)
			}
			*into = append(*into, p)
		}
		slices.Sort(*into)
		*into = slices.Compact(*into)
	}
	return levels, nil
}

// summaryMemory is what summarising takes, on as many workers as there can be use for.
func summaryMemory(variables, draws int, levels fit.Levels) int64 {
	const chains = 1 // the costliest way to hold so many draws
	perVariable := bytesPerSummary + bytesPerLevel*(len(levels.Quantiles)+len(levels.HDI))
	return int64(run.SummaryMemory(runtime.GOMAXPROCS(0), variables, chains, float64(draws))) + int64(variables)*int64(perVariable)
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
	reply.Summary, err = compute(s, c, float64(held+summaryMemory(variables, draws, reply.levels)), func(ctx context.Context, workers *jobs.Workers) ([]fit.Summary, error) {
		loaded, err := load(ctx, sampling.Scheduler(workers))
		if err != nil {
			return nil, err
		}
		return fit.SummarizeAt(ctx, loaded, reply.levels, sampling.Scheduler(workers))
	})
	return reply, err
}

func (s *service) replySummary(c *call, held int64, draws engine.Draws, warnings []engine.Warning, name string) error {
	reply, err := s.summarize(c, held, len(draws.Variables()), countDraws(draws), func(context.Context, engine.Scheduler) (engine.Draws, error) { return draws, nil })
	if err != nil {
		return err
	}
	if reply.Warnings = warnings; c.query["format"] != "csv" {
		return c.reply(http.StatusOK, reply)
	}
	attach(c, csvType, name+".csv")
	s.stream(c, reply.writeCSV)
	return nil
}

func (r summaryReply) writeCSV(w io.Writer) error {
	out, n := text{to: w, buffer: []byte("variable,mean,sd,median,mad")}, notation{csv: true}
	for _, p := range r.levels.Quantiles {
		out.buffer = append(out.buffer, ",q"+fit.LevelName(p)...)
	}
	for _, share := range r.levels.HDI {
		out.buffer = append(out.buffer, ",hdi"+fit.LevelName(share)+"_low,hdi"+fit.LevelName(share)+"_high"...)
	}
	out.buffer = append(out.buffer, ",mcse_mean,ess_bulk,ess_tail,rhat\n"...)
	for _, s := range r.Summary {
		row := []diagnostics.Stat{s.Mean, s.SD, s.Median, s.MAD}
		for _, p := range r.levels.Quantiles {
			row = append(row, s.Quantiles[fit.LevelName(p)])
		}
		for _, share := range r.levels.HDI {
			interval := s.HDI[fit.LevelName(share)]
			row = append(row, interval[:]...)
		}
		out.buffer = n.text(out.buffer, s.Variable)
		for _, x := range append(row, s.MCSEMean, s.ESSBulk, s.ESSTail, s.RHat) {
			out.buffer = n.number(append(out.buffer, ','), float64(x))
		}
		out.buffer = append(out.buffer, '\n')
		if err := out.flushIfFull(); err != nil {
			return err
		}
	}
	return out.flush()
}

func (s *service) getSummary(c *call) error {
	job, tables, err := s.openTables(c, c.jobID())
	if err != nil {
		return err
	}
	defer tables.Close()
	chosen, err := chooseFrom(tables, engine.KindDraws, c.query)
	if err != nil {
		return err
	}
	return s.replySummary(c, 0, chosen.view(), nil, job.ID+"-summary")
}
