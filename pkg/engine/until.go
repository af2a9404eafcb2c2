package engine

import "cmp"

// The default cap of Until is the smaller of so many draws per chain and so many bytes.
const (
	defaultMaxDraws = 1_000_000
	defaultMaxBytes = 256 << 20
)

func (p *Plan) resolveUntil() error {
	r := &p.request
	if r.Until == nil {
		return nil
	}
	fits := defaultMaxBytes / (8 * r.Chains * (len(p.kept.names) + 4))
	until := Until{
		ESS: cmp.Or(r.Until.ESS, minESS), RHat: cmp.Or(r.Until.RHat, maxRHat),
		MaxDraws: cmp.Or(r.Until.MaxDraws, max(r.Draws, min(defaultMaxDraws, fits))),
	}
	r.Until = &until
	switch {
	case !(until.ESS > 0):
		return refuse("/until/ess", "ess is %v, and must be positive", until.ESS)
	case !(until.RHat > 1):
		return refuse("/until/rhat", "rhat is %v, and must be above 1, such as 1.01", until.RHat)
	case until.MaxDraws < r.Draws:
		return refuse("/until/max_draws", "max_draws is %d, but the run starts with %d draws per chain; raise it or lower draws", until.MaxDraws, r.Draws)
	}
	return p.checkSize("/until/max_draws", until.MaxDraws)
}

// met reports whether a run may stop.
func (u *Until) met(s *segment) bool {
	return len(highRHat(s.judged, u.RHat))+len(lowESS(s.judged, u.ESS))+len(s.stuck()) == 0
}

func (p *Plan) capReached(s *segment) []Warning {
	u := p.request.Until
	if u == nil || u.met(s) {
		return nil
	}
	return []Warning{warning("max_draws", "The run reached its cap of %d draws per chain before every variable had an effective sample size of %g "+
		"and an R-hat of at most %g. Raise until.max_draws, or try another sampler.", u.MaxDraws, u.ESS, u.RHat)}
}
