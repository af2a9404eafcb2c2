package handlers

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/cognition"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/sampling"
)

// bytesPerFigure is the memory of a number of a reply, with its JSON and a copy of that.
const bytesPerFigure = 56

// analyse runs one task that holds some bytes, on the workers that jobs share.
func analyse[T any](s *service, c *call, size float64, task func(model.Poll) (T, error)) (result T, err error) {
	err = s.Jobs.Do(c.ctx, c.owner, int64(min(size, 1<<62)), func(ctx context.Context, workers *jobs.Workers) (err error) {
		result, err = engine.Compute(ctx, sampling.Scheduler(workers), task)
		return sampling.AsFault(err)
	})
	return result, err
}

// participants is a table with a row for each participant.
type participants struct {
	id      cognition.Labels
	columns cognition.Table
	rows    int
}

// readParticipants reads the named columns and an optional id, and the other fields into settings.
func (s *service) readParticipants(c *call, settings any, names []string) (*participants, error) {
	var id json.RawMessage
	fields := bulk{"id": &id}
	for _, name := range names {
		fields[name] = new(json.RawMessage)
	}
	if _, err := s.decode(c, settings, fields); err != nil {
		return nil, err
	}
	p := &participants{columns: cognition.Table{}, rows: 1}
	for _, name := range names {
		var column cognition.Numbers
		if err := decodeBulk(*fields[name], name, &column); err != nil {
			return nil, err
		}
		if !column.IsZero() {
			p.columns[name], p.rows = column, max(p.rows, len(column.Values))
		}
	}
	if err := decodeBulk(id, "id", &p.id); err != nil {
		return nil, err
	}
	if id != nil && len(p.id.Index) != p.rows {
		return nil, jobs.Faultf(jobs.Invalid, "id has %d entries, but the table has %d rows", len(p.id.Index), p.rows).At("/id")
	}
	return p, nil
}

// decodeBulk reads a field, if it was given.
func decodeBulk(text json.RawMessage, name string, into any) error {
	if text == nil {
		return nil
	}
	return sampling.AsFault(engine.Decode(text, "/"+name, into))
}

func (s *service) computeIdentities(c *call) error {
	p, err := s.readParticipants(c, &struct{}{}, cognition.IdentityInputs)
	if err != nil {
		return err
	}
	identities, err := analyse(s, c, float64(30*p.rows*bytesPerFigure), func(model.Poll) (cognition.Table, error) { return cognition.ZIdentities(p.columns) })
	if err != nil {
		return err
	}
	reply := map[string]json.Marshaler{}
	for name, column := range identities {
		reply[name] = column
	}
	if !p.id.IsZero() {
		reply["id"] = p.id
	}
	return c.reply(http.StatusOK, reply)
}

func (s *service) runBayesianSampler(c *call) error {
	var settings struct {
		Simulations int     `json:"simulations"`
		Seed        *uint64 `json:"seed"`
	}
	p, err := s.readParticipants(c, &settings, cognition.BayesianSamplerInputs)
	if err != nil {
		return err
	}
	size := float64(cognition.Queries*bytesPerFigure*p.rows) * float64(2+settings.Simulations)
	judgements, err := analyse(s, c, size, func(poll model.Poll) (*cognition.Judgements, error) {
		return cognition.BayesianSampler(poll, p.columns, settings.Simulations, settings.Seed)
	})
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, struct {
		ID cognition.Labels `json:"id,omitzero"`
		*cognition.Judgements
	}{p.id, judgements})
}

func (s *service) fitMeanVariance(c *call) error {
	var settings struct {
		RandomEffects cognition.RandomEffects `json:"random_effects"`
	}
	var idText, estimatesText json.RawMessage
	size, err := s.decode(c, &settings, bulk{"id": &idText, "estimates": &estimatesText})
	if err != nil {
		return err
	}
	var ids cognition.Labels
	var estimates cognition.Rows
	if err := cmp.Or(decodeBulk(idText, "id", &ids), decodeBulk(estimatesText, "estimates", &estimates)); err != nil {
		return err
	}
	fit, err := analyse(s, c, float64(4*size), func(poll model.Poll) (*cognition.MeanVarianceFit, error) {
		return cognition.MeanVariance(poll, ids, estimates, settings.RandomEffects)
	})
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, fit)
}
