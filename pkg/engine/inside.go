package engine

import (
	"fmt"
	"math"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

// inside lays out the tables that show the last transition before each draw: its proposal,
// momentum, hot chains and swaps. Columns of hot rungs have a prefix, as in "rung2.x". A nil inside has no tables.
type inside struct {
	names map[Kind][]string
	// parameters turns unconstrained points into parameters. It is nil on the natural scale.
	parameters *columns
	hot        int // how many hot rungs are recorded
}

// planInside refuses to keep what the sampler of chain does not have.
func (p *Plan) planInside(chain *sampler.Chain, coordinates []model.Coordinate) (*inside, error) {
	var detail sampler.Detail
	chain.Inspect(&detail)
	var lacking []string
	if detail.Proposal == nil {
		lacking = append(lacking, "/keep/proposals")
	}
	if detail.Momentum == nil {
		lacking = append(lacking, "/keep/momenta")
	}
	if len(detail.Rungs) < 2 {
		lacking = append(lacking, "/keep/hot_chains", "/keep/swaps")
	}
	if err := p.refuseUnused(p.sampler.Name+" has none with these settings", lacking...); err != nil {
		return nil, err
	}
	return p.newInside(coordinates, len(detail.Rungs))
}

func (p *Plan) newInside(coordinates []model.Coordinate, rungs int) (*inside, error) {
	in := &inside{names: map[Kind][]string{}}
	var moved, variables []string
	for _, c := range coordinates {
		moved, variables = append(moved, c.Name), append(variables, c.Variable)
	}
	parameters := moved
	if *p.sampler.Scale == model.Unconstrained {
		output, err := p.model.Output(model.Unconstrained, slices.Compact(variables))
		if err != nil {
			return nil, err
		}
		in.parameters = pickColumns(output, func(c model.Column) bool { return c.Role == model.RoleParameter })
		parameters = in.parameters.names
	}
	keep := p.request.Keep
	if keep.HotChains {
		in.hot = rungs - 1
	}
	onHotRungs := func(names []string) (all []string) {
		for rung := range in.hot {
			for _, name := range names {
				all = append(all, fmt.Sprintf("rung%d.%s", rung+2, name))
			}
		}
		return all
	}
	if keep.Proposals {
		if slices.Contains(parameters, "accepted") {
			return nil, refuse("/keep/proposals", "the proposals have a column called accepted, and so has the model; rename the parameter")
		}
		names := append(slices.Clip(parameters), "accepted")
		in.names[KindProposals] = append(names, onHotRungs(names)...)
	}
	if keep.Momenta {
		in.names[KindMomenta] = slices.Concat(moved, onHotRungs(moved))
	}
	if keep.HotChains {
		in.names[KindHotChains] = onHotRungs(parameters)
	}
	if keep.Swaps {
		for rung := range rungs {
			in.names[KindSwaps] = append(in.names[KindSwaps], fmt.Sprintf("partner[%d]", rung+1), fmt.Sprintf("accepted[%d]", rung+1))
		}
	}
	return in, nil
}

func (in *inside) addTo(s *segment) {
	if in == nil {
		return
	}
	for kind, names := range in.names {
		s.add(kind, names...)
	}
}

func (in *inside) width() (total int) {
	if in == nil {
		return 0
	}
	for _, names := range in.names {
		total += len(names)
	}
	return total
}

// inspector fills an inside's tables on one goroutine. A nil inspector records nothing.
type inspector struct {
	*inside
	segment *segment
	writer  *model.Writer
	unused  *random.Rand // derived quantities come with the parameters, and may draw
	written []float64

	chain  int
	detail sampler.Detail
	row    []float64
}

func (in *inside) newInspector(poll model.Poll, s *segment) *inspector {
	if in == nil {
		return nil
	}
	i := &inspector{inside: in, segment: s}
	if in.parameters != nil && !in.parameters.output.Copies {
		i.writer, i.unused = in.parameters.output.NewWriter(poll), random.New(0, 0, random.Generated)
		i.written = make([]float64, len(in.parameters.output.Columns))
	}
	return i
}

// open makes room for a chain's rows, and turns to that chain.
func (i *inspector) open(chain, draws int) {
	if i == nil {
		return
	}
	i.chain = chain
	for kind := range i.names {
		i.segment.tables[kind].open(chain, draws)
	}
}

func (i *inspector) table(kind Kind) *chainTable { return &i.segment.tables[kind].chains[i.chain] }

// recordStart keeps the tables in step with draws that begin at the start, which no transition made.
func (i *inspector) recordStart(start []float64) {
	if i == nil {
		return
	}
	for kind, names := range i.names {
		i.row = i.row[:0]
		if kind == KindHotChains {
			for range i.hot {
				i.appendParameters(start)
			}
		}
		for len(i.row) < len(names) {
			i.row = append(i.row, math.NaN())
		}
		i.table(kind).appendRow(i.row...)
	}
}

func (i *inspector) record(chain *sampler.Chain) error {
	chain.Inspect(&i.detail)
	return i.recordDetail(&i.detail)
}

// recordProposal is record for a sampler that has nothing else to show.
func (i *inspector) recordProposal(chain int, x []float64, accepted bool) error {
	i.chain, i.detail.Proposal, i.detail.Accepted = chain, x, accepted
	return i.recordDetail(&i.detail)
}

func (i *inspector) recordDetail(d *sampler.Detail) error {
	var hot []sampler.Rung
	if i.hot > 0 {
		hot = d.Rungs[1:]
	}
	for kind, names := range i.names {
		i.row = i.row[:0]
		switch kind {
		case KindProposals:
			i.appendProposal(d.Proposal, d.Accepted)
			for _, rung := range hot {
				i.appendProposal(rung.Proposal, rung.Accepted)
			}
		case KindMomenta:
			i.row = append(i.row, d.Momentum...)
			for _, rung := range hot {
				i.row = append(i.row, rung.Momentum...)
			}
		case KindHotChains:
			for _, rung := range hot {
				i.appendParameters(rung.X)
			}
		case KindSwaps:
			i.row = append(i.row, make([]float64, len(names))...)
			for _, swap := range d.Swaps {
				i.row[2*swap.Colder], i.row[2*swap.Colder+1] = float64(swap.Hotter+1), indicator(swap.Accepted)
				i.row[2*swap.Hotter], i.row[2*swap.Hotter+1] = float64(swap.Colder+1), indicator(swap.Accepted)
			}
		}
		i.table(kind).appendRow(i.row...)
	}
	if i.writer != nil {
		return i.writer.Err()
	}
	return nil
}

func (i *inspector) appendProposal(x []float64, accepted bool) {
	i.appendParameters(x)
	i.row = append(i.row, indicator(accepted))
}

func (i *inspector) appendParameters(x []float64) {
	if i.writer == nil {
		i.row = append(i.row, x...)
		return
	}
	i.writer.Write(x, i.unused, i.written)
	for _, column := range i.parameters.picked {
		i.row = append(i.row, i.written[column])
	}
}
