package handlers

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine"
	"github.com/chainmill/chainmill/pkg/engine/cognition"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/sampling"
	"github.com/chainmill/chainmill/pkg/table"
)

// bytesPerFigure is the memory of a number of a reply, with its JSON and a copy of that.
const bytesPerFigure = 56

// analyse runs one task that holds some bytes, on the workers that jobs share.
func analyse[T any](s *service, c *call, size float64, task func(model.Poll) (T, error)) (T, error) {
	return analyseModel(s, c, size, func(poll model.Poll, _ model.Limits) (T, error) { return task(poll) })
}

// analyseModel is analyse for a task that checks or compiles a model, which it must do within the limits.
func analyseModel[T any](s *service, c *call, size float64, task func(model.Poll, model.Limits) (T, error)) (result T, err error) {
	err = s.Jobs.Do(c.ctx, c.owner, int64(min(size, 1<<62)), func(ctx context.Context, workers *jobs.Workers) (err error) {
		scheduler := sampling.Scheduler(workers)
		limits := engine.LimitsOf(ctx, scheduler).Model
		// The model may outlive this task, so its memory is the request's.
		limits.Claim = func(bytes int) error { return c.lease.Grow(int64(bytes)) }
		result, err = engine.Compute(ctx, scheduler, func(poll model.Poll) (T, error) { return task(poll, limits) })
		return sampling.AsFault(err)
	})
	return result, err
}

// answer replies with a task's result. The task encodes it too, since that is most of the work.
func (s *service) answer(c *call, size float64, task func(model.Poll) (any, error)) error {
	body, err := analyse(s, c, size, func(poll model.Poll) ([]byte, error) {
		result, err := task(poll)
		if err != nil {
			return nil, err
		}
		return encode(result)
	})
	if err == nil {
		send(c, http.StatusOK, "application/json", body)
	}
	return err
}

// sheet is the input of an analysis: bulk fields, a CSV file, or both.
type sheet struct {
	fields bulk
	csv    []byte
	table  *table.Table    // nil until parsed, and without a file
	read   map[string]bool // the names of the file's columns that were read
	bytes  float64         // the memory of reading it
}

func (s *service) readSheet(c *call, settings any, names ...string) (*sheet, error) {
	in := &sheet{fields: bulk{}, read: map[string]bool{}}
	for _, name := range names {
		in.fields[name] = new(json.RawMessage)
	}
	size, csv, err := s.decodeTable(c, settings, in.fields)
	in.csv, in.bytes = csv, bytesPerJSONByte*float64(size)+table.Memory(csv)
	return in, err
}

func (in *sheet) parse() (err error) {
	if in.csv != nil {
		in.table, err = table.Parse(in.csv)
	}
	return err
}

// field decodes a bulk field, if it was given.
func (in *sheet) field(name string, into any) error {
	text := *in.fields[name]
	switch {
	case text == nil:
		return nil
	case in.has(name):
		return jobs.Faultf(jobs.Invalid, "%s is given both as a column and in the request; keep one", name).At("/" + name)
	}
	return engine.Decode(text, "/"+name, into)
}

func (in *sheet) has(name string) bool { return in.table != nil && in.table.Has(name) }

func (in *sheet) column(name string) (table.Column, error) {
	column, err := in.table.Column(name)
	in.read[column.Name] = true
	return column, err
}

// labels reads a column of the file as text.
func (in *sheet) labels(name string) (labels cognition.Labels, err error) {
	column, err := in.column(name)
	if err != nil {
		return labels, err
	}
	texts, err := column.Text()
	for _, text := range texts {
		labels.Add(text)
	}
	return labels, err
}

// numbers reads columns of the file.
func (in *sheet) numbers(gaps table.Gaps, names ...string) ([][]float64, error) {
	columns := make([][]float64, len(names))
	for i, name := range names {
		column, err := in.column(name)
		if err == nil {
			columns[i], err = column.Numbers(gaps)
		}
		if err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// unread lists the columns of the file that have not been read, and that pass a test.
func (in *sheet) unread(wanted func(table.Column) bool) (names []string) {
	if in.table == nil {
		return nil
	}
	for _, column := range in.table.Columns() {
		if !in.read[column.Name] && wanted(column) {
			names = append(names, column.Name)
		}
	}
	return names
}

func anyColumn(table.Column) bool      { return true }
func numeric(column table.Column) bool { return !column.IsText() }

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
	return analyse(s, c, in.bytes, func(model.Poll) (*participants, error) { return in.participants(names, gaps) })
}

func (in *sheet) participants(names []string, gaps table.Gaps) (p *participants, err error) {
	p = &participants{columns: cognition.Table{}, rows: 1}
	if err = cmp.Or(in.parse(), in.field("id", &p.ID)); err == nil && in.has("id") {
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
		ids, estimates, err := in.repetitions(&settings)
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
func (in *sheet) repetitions(settings *meanVarianceSettings) (ids cognition.Labels, estimates cognition.Rows, err error) {
	switch {
	case in.csv == nil && (settings.IDColumn != "" || settings.Columns != nil):
		err = jobs.Faultf(jobs.Invalid, "id_column and columns choose from a CSV file, and none was sent")
	case in.csv == nil:
		err = cmp.Or(in.field("id", &ids), in.field("estimates", &estimates))
		return ids, estimates, err
	case *in.fields["id"] != nil || *in.fields["estimates"] != nil:
		err = jobs.Faultf(jobs.Invalid, "id and estimates come from the CSV file; leave them out of the request")
	default:
		if err = in.parse(); err == nil {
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
