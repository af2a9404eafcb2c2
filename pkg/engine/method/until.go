package method

import (
	"cmp"

	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/fault"
)

// The default cap of until is the smaller of so many draws per chain and so many bytes.
const (
	defaultMaxDraws = 1_000_000
	defaultMaxBytes = 256 << 20
)

func resolveUntil(r *run.Request, variables int) (*run.Until, error) {
	fits := defaultMaxBytes / (8 * r.Chains * (variables + 4))
	until := &run.Until{
		ESS: cmp.Or(r.Until.ESS, minESS), RHat: cmp.Or(r.Until.RHat, maxRHat),
		MaxDraws: cmp.Or(r.Until.MaxDraws, max(r.Draws, min(defaultMaxDraws, fits))),
	}
	switch {
	case !(until.ESS > 0):
		return nil, fault.At("/until/ess", "ess is %v, and must be positive", until.ESS)
	case !(until.RHat > 1):
		return nil, fault.At("/until/rhat", "rhat is %v, and must be above 1, such as 1.01", until.RHat)
	case until.MaxDraws < r.Draws:
		return nil, fault.At("/until/max_draws", "max_draws is %d, but the run starts with %d draws per chain; raise it or lower draws", until.MaxDraws, r.Draws)
	}
	return until, nil
}
