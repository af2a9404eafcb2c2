package engine

import (
	"context"

	"github.com/chainmill/chainmill/pkg/engine/model"
)

// Derivation computes new quantities from the draws of a run that has ended.
type Derivation struct {
	draws   Draws
	inputs  []int // the variable of draws that each coordinate is
	columns *columns
	seed    uint64
}

// PlanDerivation compiles expressions for the draws of a model. The seed is for those that draw at random.
func PlanDerivation(poll model.Poll, m *model.Model, draws Draws, derived map[string]string, seed uint64) (*Derivation, error) {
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
	d := &Derivation{draws: draws, columns: pickColumns(output, func(model.Column) bool { return true }), seed: seed}
	places := map[string]int{}
	for i, name := range draws.Variables() {
		places[name] = i
	}
	for _, c := range target.Coordinates() {
		i, kept := places[c.Name]
		if !kept {
			return nil, refuse("/derived", "the job did not keep %s; submit it again with all of %s in keep.variables", c.Name, c.Variable)
		}
		d.inputs = append(d.inputs, i)
	}
	if len(output.Columns) == 0 {
		return nil, refuse("/derived", "the expressions have no elements")
	}
	return d, nil
}

// Width is the number of variables that Run gives.
func (d *Derivation) Width() int { return len(d.columns.names) }

// Run returns the draws of the new quantities. Where one cannot be computed it is NaN, and a warning says why.
func (d *Derivation) Run(ctx context.Context, scheduler Scheduler) (Draws, []Warning, error) {
	derived, notes := newTable(d.columns.names, d.draws.Chains()), make([]savedChain, d.draws.Chains())
	c := newCrew(ctx, scheduler)
	recorders := perWorker(c, func(w *worker) *recorder { return d.columns.newRecorder(w.poll) })
	err := c.each(len(notes), func(w *worker, chain int) error {
		// The run's warm-up has the first split of this stream, and its draws have the stream itself.
		notes[chain].generated = *warmupGenerator(d.seed, chain).Split()
		return d.runChain(w, recorders(w), chain, derived.open(chain, d.draws.Len(chain)), &notes[chain].chainNotes)
	})
	warnings := append([]Warning{}, failedQuantities(notes)...)
	return derived, warnings, exported(err)
}

func (d *Derivation) runChain(w *worker, r *recorder, chain int, to *chainTable, notes *chainNotes) error {
	width := len(d.inputs)
	size := min(max(d.columns.blockSize(width), 1<<20/max(1, width, d.Width())), 4096, to.capacity)
	column, points := make([]float64, size), make([]float64, size*width)
	for from := 0; from < to.capacity; from += size {
		n := min(size, to.capacity-from)
		for j, variable := range d.inputs {
			if err := d.draws.Read(column[:n], variable, chain, from); err != nil {
				return err
			}
			for i, x := range column[:n] {
				points[i*width+j] = x
			}
		}
		if err := r.recordDraws(to, points[:n*width], n, notes); err != nil {
			return err
		}
		if err := w.poll(); err != nil {
			return err
		}
	}
	return nil
}
