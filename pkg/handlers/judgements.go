package handlers

import (
	"encoding/json"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/cognition"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/table"
	"github.com/chainmill/chainmill/pkg/table/inputs"
)

// readSheet reads the named fields and a file, and the other fields into settings. It returns the memory of using them.
func (s *service) readSheet(c *call, settings any, names ...string) (*inputs.Sheet, float64, error) {
	raw := bulk{}
	for _, name := range names {
		raw[name] = new(json.RawMessage)
	}
	_, file, err := s.decodeTable(c, settings, raw)
	in := &inputs.Sheet{Fields: map[string]json.RawMessage{}, File: file, Worksheet: c.query["sheet"]}
	memory := table.Memory(file)
	for name, text := range raw {
		in.Fields[name] = *text
		memory += jsonMemory(*text)
	}
	return in, memory, err
}

// readParticipants reads the named columns and an optional id, and the other fields into settings.
func (s *service) readParticipants(c *call, settings any, names []string, gaps table.Gaps) (*inputs.Participants, error) {
	in, memory, err := s.readSheet(c, settings, append(slices.Clone(names), "id")...)
	if err != nil {
		return nil, err
	}
	return analyse(s, c, memory, func(poll model.Poll) (*inputs.Participants, error) {
		return in.Participants(poll, names, gaps)
	})
}

func (s *service) computeIdentities(c *call) error {
	p, err := s.readParticipants(c, &struct{}{}, cognition.IdentityInputs, table.AnyGaps)
	if err != nil {
		return err
	}
	return s.answer(c, float64(20*p.Rows*bytesPerFigure), func(model.Poll) (any, error) {
		identities, err := cognition.ZIdentities(p.Columns)
		reply := map[string]any{}
		for name, column := range identities {
			reply[name] = column
		}
		if !p.ID.IsZero() {
			reply["id"] = p.ID
		}
		if p.Ignored != nil {
			reply["ignored_columns"] = p.Ignored
		}
		return reply, err
	})
}

func (s *service) runBayesianSampler(c *call) error {
	var settings struct {
		Simulations int     `json:"simulations"`
		Seed        *uint64 `json:"seed"`
	}
	p, err := s.readParticipants(c, &settings, cognition.BayesianSamplerInputs, table.NoGaps)
	if err != nil {
		return err
	}
	return s.answer(c, float64(cognition.Queries*bytesPerFigure*p.Rows)*float64(2+settings.Simulations), func(poll model.Poll) (any, error) {
		judgements, err := cognition.BayesianSampler(poll, p.Columns, settings.Simulations, settings.Seed)
		return struct {
			*inputs.Participants
			*cognition.Judgements
		}{p, judgements}, err
	})
}

func (s *service) fitMeanVariance(c *call) error {
	var settings struct {
		RandomEffects cognition.RandomEffects `json:"random_effects"`
		inputs.MeanVarianceColumns
	}
	in, memory, err := s.readSheet(c, &settings, "id", "estimates")
	if err != nil {
		return err
	}
	return s.answer(c, memory, func(poll model.Poll) (any, error) {
		ids, estimates, err := in.Repetitions(poll, &settings.MeanVarianceColumns)
		if err != nil {
			return nil, err
		}
		regression, err := cognition.MeanVariance(poll, ids, estimates, settings.RandomEffects)
		return struct {
			*cognition.MeanVarianceFit
			Columns []string `json:"columns,omitempty"`
		}{regression, settings.Columns}, err
	})
}
