package handlers

import (
	"context"
	"net/http"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/fit"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/sampling"
)

func (s *service) deriveQuantities(c *call) error {
	job, tables, err := s.openTables(c, c.jobID())
	if err != nil {
		return err
	}
	defer tables.Close()
	var request struct {
		Derived map[string]string `json:"derived"`
	}
	if _, err := s.decode(c, &request, nil); err != nil {
		return err
	}
	all, err := chooseFrom(tables, engine.KindDraws, nil)
	if err != nil {
		return err
	}
	kind, modelSize := sampling.Kind{Store: s.Store}, sampling.DataSize(job)
	derivation, err := analyseModel(s, c, float64(modelSize), func(poll model.Poll, limits model.Limits) (*fit.Derivation, error) {
		submitted, err := kind.Request(c.ctx, job)
		if err != nil {
			return nil, err
		} else if submitted.ABS != nil {
			return nil, jobs.Faultf(jobs.WrongState, "a job with abs has trials, and no model to derive from")
		}
		m, err := kind.Model(c.ctx, poll, job, limits)
		if err != nil {
			return nil, err
		}
		return fit.PlanDerivation(poll, m, all.draws, request.Derived, *submitted.Seed)
	})
	if err != nil {
		return err
	}
	var derived engine.Draws
	var warnings []engine.Warning
	width, length := derivation.Width(), countDraws(all.draws)
	reply, err := s.summarize(c, modelSize+8*int64(width)*int64(length), width, length, func(ctx context.Context, scheduler engine.Scheduler) (_ engine.Draws, err error) {
		derived, warnings, err = derivation.Run(ctx, scheduler)
		return derived, err
	})
	if reply.Warnings = warnings; err != nil {
		return err
	} else if c.query["include"] == "" {
		return c.reply(http.StatusOK, reply)
	}
	return s.replyWithDraws(c, http.StatusOK, reply, derived)
}
