package rejection

import (
	"encoding/json"
	"math"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

// Proposal is a name, or else parameter names to distributions.
type Proposal struct {
	Name          string
	Distributions map[string]string
}

// The proposals that have names.
const (
	Prior = "prior"
	Box   = "box"
)

// MarshalJSON implements json.Marshaler.
func (p Proposal) MarshalJSON() ([]byte, error) {
	if p.Name != "" {
		return json.Marshal(p.Name)
	}
	return json.Marshal(p.Distributions)
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Proposal) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, &p.Name) == nil && (p.Name == Prior || p.Name == Box) || json.Unmarshal(text, &p.Distributions) == nil {
		return nil
	}
	return sampler.Errorf("", `proposal is "prior", "box", or an object such as {"x": "normal(0, 2)"}`)
}

// source makes a proposer for one goroutine. Its proposals ignore the current state, which is nil.
type source func(poll model.Poll) model.Proposer

func compiled(p model.Proposal) source { return p.NewProposer }

// box is uniform between the bounds.
type box struct {
	coordinates []model.Coordinate
	widths      []float64
	logDensity  float64
}

func newBox(coordinates []model.Coordinate) source {
	b := &box{coordinates: coordinates}
	for _, c := range coordinates {
		width := c.Upper - c.Lower
		if c.Integer {
			width++
		}
		b.widths, b.logDensity = append(b.widths, width), b.logDensity-math.Log(width)
	}
	return func(model.Poll) model.Proposer { return b }
}

func (b *box) Draw(rng *random.Rand, _, x []float64) bool {
	for i, width := range b.widths {
		c := &b.coordinates[i]
		if x[i] = c.Lower + width*rng.Float64(); c.Integer {
			x[i] = math.Floor(x[i])
		}
	}
	return true
}

func (b *box) LogDensity(x, _ []float64) float64 {
	for i := range b.coordinates {
		if c := &b.coordinates[i]; x[i] < c.Lower || x[i] > c.Upper {
			return math.Inf(-1)
		}
	}
	return b.logDensity
}

func (*box) Err() error { return nil }

// tries is one goroutine's workspace for drawing and weighing a batch of proposals.
type tries struct {
	proposer model.Proposer
	batch    model.Batch
	d        int
	// points lie one after another. ratios is the log of target over proposal.
	points, logTargets, logProposals, ratios []float64
}

// batchSize fills the vector kernels' tiles, and is small beside a chain's tries.
const batchSize = 256

func (p *Plan) newTries(poll model.Poll, from source) *tries {
	d := len(p.target.Coordinates())
	return &tries{
		proposer: from(poll), batch: p.target.NewBatch(poll, batchSize), d: d, points: make([]float64, batchSize*d),
		logTargets: make([]float64, batchSize), logProposals: make([]float64, batchSize), ratios: make([]float64, batchSize),
	}
}

func (t *tries) point(i int) []float64 { return t.points[i*t.d:][:t.d] }

func (t *tries) next(rng *random.Rand) error {
	for i := range batchSize {
		if !t.proposer.Draw(rng, nil, t.point(i)) && t.proposer.Err() == nil {
			return sampler.Errorf("/proposal", "the proposal cannot be drawn from: its arguments are not valid")
		}
		t.logProposals[i] = t.proposer.LogDensity(t.point(i), nil)
	}
	t.batch.LogDensities(t.points, t.logTargets)
	for i := range t.ratios {
		t.ratios[i] = logRatio(t.logTargets[i], t.logProposals[i])
	}
	if err := t.proposer.Err(); err != nil {
		return err
	}
	return t.batch.Err()
}

// logRatio rejects a proposal that rounding has put where its own density is zero or infinite.
func logRatio(logTarget, logProposal float64) float64 {
	if math.Abs(logProposal) <= math.MaxFloat64 {
		return logTarget - logProposal
	}
	return math.Inf(-1)
}
