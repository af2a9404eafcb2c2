// Package detail records the last transition before each draw, for a request that keeps more of it than
// its outcome: its proposal, momentum, hot chains and swaps.
package detail

import (
	"fmt"
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/method"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
	"github.com/chainmill/chainmill/pkg/fault"
)

// Wanted reports whether a request keeps any detail.
func Wanted(keep run.Keep) bool {
	return keep.Proposals || keep.Momenta || keep.HotChains || keep.Swaps
}

// Layout is the tables of detail. Columns of hot rungs have a prefix, as in "rung2.x". A nil Layout has no tables.
type Layout struct {
	names map[run.Kind][]string
	// parameters turns unconstrained points into parameters. It is nil on the natural scale.
	parameters *run.Columns
	hot        int // how many hot rungs are recorded
}

// ProposalsOnly is the example of a method that has no other detail.
var ProposalsOnly = &sampler.Detail{Proposal: []float64{}}

// NewLayout returns the tables that the request keeps, or nil. It refuses what the example lacks.
func NewLayout(s *method.Setup, coordinates []model.Coordinate, example *sampler.Detail) (*Layout, error) {
	keep, rungs := s.Request.Keep, len(example.Rungs)
	if !Wanted(keep) {
		return nil, nil
	}
	var lacking []string
	if example.Proposal == nil {
		lacking = append(lacking, "keep/proposals")
	}
	if example.Momentum == nil {
		lacking = append(lacking, "keep/momenta")
	}
	if rungs < 2 {
		lacking = append(lacking, "keep/hot_chains", "keep/swaps")
	}
	if err := s.Request.Without(s.Sampler.Name+" has none with these settings", lacking...); err != nil {
		return nil, err
	}

	l := &Layout{names: map[run.Kind][]string{}}
	var moved, variables []string
	for _, c := range coordinates {
		moved, variables = append(moved, c.Name), append(variables, c.Variable)
	}
	parameters := moved
	if *s.Sampler.Scale == model.Unconstrained {
		output, err := s.Model.Output(model.Unconstrained, slices.Compact(variables))
		if err != nil {
			return nil, err
		}
		l.parameters = run.PickColumns(output, func(c model.Column) bool { return c.Role == model.RoleParameter })
		parameters = l.parameters.Names
	}
	if keep.HotChains {
		l.hot = rungs - 1
		if err := s.Claim(l.hot * namesBytes(parameters)); err != nil {
			return nil, err
		}
		l.names[run.KindHotChains] = l.onHotRungs(parameters)
	}
	if keep.Proposals {
		if slices.Contains(parameters, "accepted") {
			return nil, fault.At("/keep/proposals", "the proposals have a column called accepted, and so has the model; rename the parameter")
		}
		names := append(slices.Clip(parameters), "accepted")
		l.names[run.KindProposals] = append(names, l.onHotRungs(names)...)
	}
	if keep.Momenta {
		l.names[run.KindMomenta] = slices.Concat(moved, l.onHotRungs(moved))
	}
	for rung := 1; keep.Swaps && rung <= rungs; rung++ {
		l.names[run.KindSwaps] = append(l.names[run.KindSwaps], fmt.Sprintf("partner[%d]", rung), fmt.Sprintf("accepted[%d]", rung))
	}
	return l, nil
}

// namesBytes is the memory of a rung's names in each of the three tables that may have them, and in their headers.
func namesBytes(names []string) (bytes int) {
	const tables, perName = 3, 64
	for _, name := range names {
		bytes += tables * (perName + 3*len(name))
	}
	return bytes
}

func (l *Layout) onHotRungs(names []string) (all []string) {
	for rung := range l.hot {
		for _, name := range names {
			all = append(all, fmt.Sprintf("rung%d.%s", rung+2, name))
		}
	}
	return all
}

// Columns names the variables of each table.
func (l *Layout) Columns() map[run.Kind][]string {
	if l == nil {
		return nil
	}
	return l.names
}

// Width counts the variables of all tables.
func (l *Layout) Width() (total int) {
	for _, names := range l.Columns() {
		total += len(names)
	}
	return total
}

// Open makes room for a chain's rows.
func (l *Layout) Open(chain *method.Chain, draws int) {
	for kind, names := range l.Columns() {
		chain.Open(kind, len(names), draws)
	}
}

// Recorder fills the tables on one goroutine. That of a nil Layout is nil.
type Recorder struct {
	layout     *Layout
	parameters *run.Recorder
	unused     *random.Rand // derived quantities come with the parameters, and may draw
	row        []float64
}

// NewRecorder returns a workspace.
func (l *Layout) NewRecorder(poll model.Poll) *Recorder {
	if l == nil {
		return nil
	}
	r := &Recorder{layout: l}
	if l.parameters != nil {
		r.parameters, r.unused = l.parameters.NewRecorder(poll), random.New(0, 0, random.Generated)
	}
	return r
}

// RecordStart keeps the tables in step with draws that begin at the start, which no transition made.
func (r *Recorder) RecordStart(chain *method.Chain, start []float64) {
	if r == nil {
		return
	}
	for kind, names := range r.layout.names {
		r.row = r.row[:0]
		if kind == run.KindHotChains {
			for range r.layout.hot {
				r.appendParameters(start)
			}
		}
		for len(r.row) < len(names) {
			r.row = append(r.row, math.NaN())
		}
		chain.Tables[kind].Append(r.row...)
	}
}

// Record adds a row to each of a chain's tables.
func (r *Recorder) Record(chain *method.Chain, d *sampler.Detail) error {
	if r == nil {
		return nil
	}
	var hot []sampler.Rung
	if r.layout.hot > 0 {
		hot = d.Rungs[1:]
	}
	for kind, names := range r.layout.names {
		r.row = r.row[:0]
		switch kind {
		case run.KindProposals:
			r.appendProposal(d.Proposal, d.Accepted)
			for _, rung := range hot {
				r.appendProposal(rung.Proposal, rung.Accepted)
			}
		case run.KindMomenta:
			r.row = append(r.row, d.Momentum...)
			for _, rung := range hot {
				r.row = append(r.row, rung.Momentum...)
			}
		case run.KindHotChains:
			for _, rung := range hot {
				r.appendParameters(rung.X)
			}
		case run.KindSwaps:
			r.row = append(r.row, make([]float64, len(names))...)
			for _, swap := range d.Swaps {
				r.row[2*swap.Colder], r.row[2*swap.Colder+1] = float64(swap.Hotter+1), run.Indicator(swap.Accepted)
				r.row[2*swap.Hotter], r.row[2*swap.Hotter+1] = float64(swap.Colder+1), run.Indicator(swap.Accepted)
			}
		}
		chain.Tables[kind].Append(r.row...)
	}
	if r.parameters != nil {
		return r.parameters.Err()
	}
	return nil
}

func (r *Recorder) appendProposal(x []float64, accepted bool) {
	r.appendParameters(x)
	r.row = append(r.row, run.Indicator(accepted))
}

func (r *Recorder) appendParameters(x []float64) {
	if r.parameters == nil {
		r.row = append(r.row, x...)
	} else {
		r.row = r.parameters.AppendDraw(r.row, x, r.unused)
	}
}
