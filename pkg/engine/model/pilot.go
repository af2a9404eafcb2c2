package model

import (
	"math"

	"github.com/chainmill/chainmill/pkg/engine/random"
)

const (
	smallestPilot, largestPilot = 1 << 10, 1 << 22
	// The budgets of a pilot, in operations: for a bound on the weights, and for their mean.
	drawsBudget, constantBudget = 1 << 27, 1 << 30
	// wantedError is the standard error of the log mean at which a pilot for it stops.
	wantedError = 0.004
	// largestShare is how much of the total weight one draw may have in a pilot that is trusted.
	largestShare = 1.0 / 200
)

// pilot is a run of weighted draws from the prior.
type pilot struct {
	n, failures  int     // a failure has no weight
	top          float64 // the largest log weight
	sum, squares float64 // of the weights, as shares of that
}

// runPilot doubles its draws until it can be trusted and has the standard error, or the budget is spent.
// They follow from the model's seed.
func (w *weighted) runPilot(poll Poll, standardError float64, budget int) (*pilot, error) {
	const stream = 1 // transformed data has the first
	rng, drawer := random.New(w.model.options.Seed, stream, random.Data), w.newDrawer(poll)
	p, x := &pilot{top: math.Inf(-1)}, make([]float64, w.Coordinates())
	most := min(budget/(w.program.Operations()+len(x)+1), largestPilot)
	for size := smallestPilot; ; size *= 2 {
		for p.n < size {
			p.add(drawer.draw(rng, x))
		}
		if err := firstError(drawer.runner); err != nil {
			return nil, err
		}
		trusted, spent := p.sum*largestShare >= 1, 2*size > most
		switch {
		case trusted && (spent || p.standardError() <= standardError):
			return p, nil
		case spent:
			return nil, w.tooUneven()
		}
	}
}

func (w *weighted) tooUneven() error {
	at := w.Culprit
	if at.Source == nil {
		at = fieldAt("/model")
	}
	return at.Errorf("the prior cannot be drawn from: it lies too far from its parameters' own distributions").
		WithHint("give each parameter one distribution, which has most of its mass within the bounds")
}

func (p *pilot) add(logWeight float64) {
	p.n++
	if math.IsInf(logWeight, -1) {
		p.failures++
		return
	}
	if logWeight > p.top {
		shrink := math.Exp(p.top - logWeight)
		p.top, p.sum, p.squares = logWeight, p.sum*shrink, p.squares*shrink*shrink
	}
	share := math.Exp(logWeight - p.top)
	p.sum, p.squares = p.sum+share, p.squares+share*share
}

func (p *pilot) logMean() float64 { return p.top + math.Log(p.sum/float64(p.n)) }

// standardError is at least what one more failure would change, as equal weights prove nothing rarer.
func (p *pilot) standardError() float64 {
	n := float64(p.n)
	return max(math.Sqrt(max(0, p.squares/(p.sum*p.sum)-1/n)), 1/n)
}
