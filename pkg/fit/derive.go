package fit

import (
	"context"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/fault"
)

// Derivation computes new quantities from the draws of a run that has ended.
type Derivation struct {
	draws   run.Draws
	inputs  []int // the variable of draws that each coordinate is
	columns *run.Columns
	seed    uint64
}

// PlanDerivation compiles expressions for the kept draws of a run.
func (o Origin) PlanDerivation(poll model.Poll, limits model.Limits, draws run.Draws,
	derived map[string]string) (*Derivation, error) {
	if run.Given(o.Request.ABS) {
		return nil, fault.New(fault.WrongState, "a job with abs has trials, and no model to derive from")
	}
	m, err := o.Model(poll, limits)
	if err != nil {
		return nil, err
	}
	over, err := m.OverDraws(poll, derived)
	if err != nil {
		return nil, err
	}
	output, err := over.Output(model.Natural, []string{})
	if err != nil {
		return nil, err
	}
	target, err := over.Target(model.Natural)
	if err != nil {
		return nil, err
	}
	columns := run.PickColumns(output, func(model.Column) bool { return true })
	d := &Derivation{draws: draws, columns: columns, seed: *o.Request.Seed}
	places := map[string]int{}
	for i, name := range draws.Variables() {
		places[name] = i
	}
	for _, c := range target.Coordinates() {
		i, kept := places[c.Name]
		if !kept {
			return nil, fault.At("/derived", "the job did not keep %s; submit it again with all of %s in keep.variables", c.Name, c.Variable)
		}
		d.inputs = append(d.inputs, i)
	}
	if len(output.Columns) == 0 {
		return nil, fault.At("/derived", "the expressions have no elements")
	}
	return d, nil
}

// Width is the number of variables that Run gives.
func (d *Derivation) Width() int { return len(d.columns.Names) }

// Run returns the draws of the new quantities. Where one cannot be computed it is NaN, and a warning says why.
func (d *Derivation) Run(ctx context.Context, scheduler run.Scheduler) (run.Draws, []fault.Warning, error) {
	derived, generated := run.NewTable(d.columns.Names, d.draws.Chains()), make([]run.Generated, d.draws.Chains())
	c := run.NewCrew(ctx, scheduler)
	recorders := run.NewWorkspace(func(w *run.Worker) *run.Recorder { return d.columns.NewRecorder(w.Poll) })
	err := c.Each(len(generated), func(w *run.Worker, chain int) error {
		// The run's warm-up has the first split of this stream, and its draws have the stream itself.
		generated[chain] = run.NewGenerated(d.seed, chain).Split().Split()
		derived.Rows[chain] = run.NewRows(d.Width(), d.draws.Len(chain))
		return d.runChain(w, recorders.Of(w), chain, derived.Rows[chain], &generated[chain])
	})
	var all run.Generated
	for chain := range generated {
		all.Add(&generated[chain])
	}
	return derived, append([]fault.Warning{}, all.Warnings()...), err
}

func (d *Derivation) runChain(w *run.Worker, r *run.Recorder, chain int, to *run.Rows, generated *run.Generated) error {
	width, length := len(d.inputs), d.draws.Len(chain)
	size := min(max(d.columns.BlockSize(width), 1<<20/max(1, width, d.Width())), 4096, length)
	column, points := make([]float64, size), make([]float64, size*width)
	for from := 0; from < length; from += size {
		n := min(size, length-from)
		for j, variable := range d.inputs {
			if err := d.draws.Read(column[:n], variable, chain, from); err != nil {
				return err
			}
			for i, x := range column[:n] {
				points[i*width+j] = x
			}
		}
		if err := r.Record(to, points[:n*width], n, generated); err != nil {
			return err
		}
		if err := w.Poll(); err != nil {
			return err
		}
	}
	return nil
}
