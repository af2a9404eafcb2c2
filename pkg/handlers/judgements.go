package handlers

import (
	"cmp"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/cognition"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/table"
)

// participants is a table with a row for each participant.
type participants struct {
	ID      cognition.Labels `json:"id,omitzero"`
	Ignored []string         `json:"ignored_columns,omitempty"`

	columns cognition.Table
	rows    int
}

// readParticipants reads the named columns and an optional id, and the other fields into settings.
func (s *service) readParticipants(c *call, settings any, names []string, gaps table.Gaps) (*participants, error) {
	in, err := s.readSheet(c, settings, append(slices.Clone(names), "id")...)
	if err != nil {
		return nil, err
	}
	return analyse(s, c, in.bytes, func(poll model.Poll) (*participants, error) { return in.participants(poll, names, gaps) })
}

func (in *sheet) participants(poll model.Poll, names []string, gaps table.Gaps) (p *participants, err error) {
	p = &participants{columns: cognition.Table{}, rows: 1}
	if err = cmp.Or(in.parse(poll), in.field("id", &p.ID)); err == nil && in.has("id") {
		p.ID, err = in.labels("id")
	}
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		var column cognition.Numbers
		if err := in.field(name, &column); err != nil {
			return nil, err
		}
		if in.has(name) {
			read, err := in.numbers(gaps, name)
			if err != nil {
				return nil, err
			}
			column = cognition.Each(read[0]...)
		}
		if !column.IsZero() {
			p.columns[name], p.rows = column, max(p.rows, len(column.Values))
		}
	}
	if in.table != nil && !slices.ContainsFunc(names, in.has) {
		return nil, table.Errorf("the file has none of the inputs, such as %s; %s", names[0], in.table.DescribeHeader())
	}
	if !p.ID.IsZero() && len(p.ID.Index) != p.rows {
		return nil, jobs.Faultf(jobs.Invalid, "id has %d entries, but the table has %d rows", len(p.ID.Index), p.rows).At("/id")
	}
	p.Ignored = in.unread(anyColumn)
	return p, nil
}

func (s *service) computeIdentities(c *call) error {
	p, err := s.readParticipants(c, &struct{}{}, cognition.IdentityInputs, table.AnyGaps)
	if err != nil {
		return err
	}
	return s.answer(c, float64(20*p.rows*bytesPerFigure), func(model.Poll) (any, error) {
		identities, err := cognition.ZIdentities(p.columns)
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
	return s.answer(c, float64(cognition.Queries*bytesPerFigure*p.rows)*float64(2+settings.Simulations), func(poll model.Poll) (any, error) {
		judgements, err := cognition.BayesianSampler(poll, p.columns, settings.Simulations, settings.Seed)
		return struct {
			*participants
			*cognition.Judgements
		}{p, judgements}, err
	})
}

type meanVarianceSettings struct {
	RandomEffects cognition.RandomEffects `json:"random_effects"`
	IDColumn      string                  `json:"id_column"`
	Columns       []string                `json:"columns"`
}

func (s *service) fitMeanVariance(c *call) error {
	var settings meanVarianceSettings
	in, err := s.readSheet(c, &settings, "id", "estimates")
	if err != nil {
		return err
	}
	return s.answer(c, in.bytes, func(poll model.Poll) (any, error) {
		ids, estimates, err := in.repetitions(poll, &settings)
		if err != nil {
			return nil, err
		}
		fit, err := cognition.MeanVariance(poll, ids, estimates, settings.RandomEffects)
		return struct {
			*cognition.MeanVarianceFit
			Columns []string `json:"columns,omitempty"`
		}{fit, settings.Columns}, err
	})
}

// repetitions resolves which columns of a file hold the estimates.
func (in *sheet) repetitions(poll model.Poll, settings *meanVarianceSettings) (ids cognition.Labels, estimates cognition.Rows, err error) {
	switch {
	case in.csv == nil && (settings.IDColumn != "" || settings.Columns != nil):
		err = jobs.Faultf(jobs.Invalid, "id_column and columns choose from a CSV file, and none was sent")
	case in.csv == nil:
		err = cmp.Or(in.field("id", &ids), in.field("estimates", &estimates))
		return ids, estimates, err
	case *in.fields["id"] != nil || *in.fields["estimates"] != nil:
		err = jobs.Faultf(jobs.Invalid, "id and estimates come from the CSV file; leave them out of the request")
	default:
		if err = in.parse(poll); err == nil {
			ids, err = in.labels(cmp.Or(settings.IDColumn, "id"))
		}
	}
	if err != nil {
		return ids, estimates, err
	}
	if settings.Columns == nil {
		settings.Columns = in.unread(numeric)
	}
	if len(settings.Columns) < 2 {
		return ids, estimates, table.Errorf("a variance needs at least two columns of repeated estimates; %s", in.table.DescribeHeader())
	}
	columns, err := in.numbers(table.NoGaps, distinct(settings.Columns)...)
	for i, column := range columns {
		if row := slices.IndexFunc(column, func(x float64) bool { return x < 0 || x > 1 }); row >= 0 {
			bad, _ := in.column(distinct(settings.Columns)[i])
			return ids, estimates, bad.Errorf(row, `is not a probability; if this column holds no estimates, list those that do as "columns"`)
		}
	}
	return ids, cognition.RowsOf(columns), err
}
