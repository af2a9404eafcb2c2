package engine

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
)

// The thresholds of Vehtari et al. (2021), and Betancourt's (2016) for the energy.
const (
	maxRHat  = 1.01
	minESS   = 400
	minEBFMI = 0.3
)

// stuckAfter is how many draws a chain must have before standing still is more than chance.
const stuckAfter = 20

func warning(code, format string, args ...any) Warning {
	return Warning{Code: code, Message: fmt.Sprintf(format, args...)}
}

// judge decides whether a finished run converged, and writes its warnings: first the reasons why not.
func (p *Plan) judge(poll model.Poll, out *Output, s *segment) error {
	var faults []Warning
	remarks := p.remarks(s)
	if s.optimum == nil {
		summary := out.Result.Summary
		missed, err := p.missedModes(poll, out.Draws[KindDraws])
		if err != nil {
			return err
		}
		faults = slices.Concat(s.stuck(), missed, p.nonFinite(out.Draws[KindDraws], summary), p.outOfRange(summary, s),
			p.divergences(s), highRHat(s.judged, maxRHat), lowESS(s.judged, minESS), p.capReached(s))
		energy, err := p.lowEnergy(out.Draws[KindSampler])
		if err != nil {
			return err
		}
		remarks = slices.Concat(p.treeDepth(s), energy, p.sharedStart(), remarks)
	}
	out.Result.Converged = len(faults) == 0 && !s.unsound
	out.Warnings = append(append([]Warning{}, faults...), remarks...)
	return nil
}

// remarks are the warnings that hold however far a run got.
func (p *Plan) remarks(s *segment) []Warning {
	remarks := slices.Clone(s.warnings)
	var fromZero, restarted []int
	for chain, notes := range s.state.chains {
		if notes.fromZero {
			fromZero = append(fromZero, chain)
		}
		if notes.restarted {
			restarted = append(restarted, chain)
		}
	}
	if len(restarted) > 0 {
		remarks = append(remarks, warning("minor_mode", "The warm-up of %s ended in a region with a negligible share of the posterior, so it was "+
			"run again from where a better chain ended. The model may have more modes than were found; to keep every chain where it begins, give a start.", chainList(restarted)))
	}
	if len(fromZero) > 0 {
		remarks = append(remarks, warning("zero_density_start", "The density is zero at the start of %s, so the walk took the first proposal "+
			"at which it is positive. Any draws before that are not from the target; start inside its support to avoid them.", chainList(fromZero)))
	}
	return slices.Concat(remarks, failedQuantities(s.state.chains), p.model.Warnings())
}

func failedQuantities(chains []savedChain) []Warning {
	failed, failure := 0, ""
	for _, notes := range chains {
		failed, failure = failed+notes.failed, cmp.Or(failure, notes.failure)
	}
	if failed == 0 {
		return nil
	}
	return []Warning{warning("generated_quantities_failed", "In %d draws a generated or derived quantity could not be computed, and is NaN. "+
		"The parameters are not affected. One cause: %s.", failed, failure)}
}

// worst lists the variables whose figure is above limit, the highest first.
func worst(summary []diagnostics.Summary, limit float64, figure func(*diagnostics.Summary) float64, show func(float64) string) []string {
	var over []*diagnostics.Summary
	for i := range summary {
		if figure(&summary[i]) > limit {
			over = append(over, &summary[i])
		}
	}
	slices.SortStableFunc(over, func(a, b *diagnostics.Summary) int { return cmp.Compare(figure(b), figure(a)) })
	items := make([]string, len(over))
	for i, s := range over[:min(len(over), listed)] {
		items[i] = s.Variable + " (" + show(figure(s)) + ")"
	}
	return items
}

func highRHat(summary []diagnostics.Summary, limit float64) []Warning {
	items := worst(summary, limit, func(s *diagnostics.Summary) float64 { return float64(s.RHat) },
		func(rhat float64) string { return fmt.Sprintf("%.4g", rhat) })
	if len(items) == 0 {
		return nil
	}
	return []Warning{warning("high_rhat", "The chains disagree: R-hat is above %g for %s. Do not trust these estimates yet. "+
		"Run a longer warm-up and more draws; if it persists, look for several modes or parameters that the data cannot tell apart.", limit, list(items))}
}

func lowESS(summary []diagnostics.Summary, limit float64) []Warning {
	items := worst(summary, -limit, func(s *diagnostics.Summary) float64 { return -smallestESS(s) },
		func(negated float64) string {
			if negated == 0 {
				return "too few draws to tell"
			}
			return strconv.Itoa(int(-negated))
		})
	if len(items) == 0 {
		return nil
	}
	return []Warning{warning("low_ess", "The effective sample size is below %g for %s, so means and quantiles are imprecise. "+
		"Take more draws, or let until choose how many.", limit, list(items))}
}

// smallestESS is 0 if there are too few draws to tell, and NaN for a variable that is constant or
// not finite. A discrete variable may have a bulk and no tails.
func smallestESS(s *diagnostics.Summary) float64 {
	switch {
	case s.ESSTail.Defined():
		return float64(min(s.ESSBulk, s.ESSTail))
	case s.ESSBulk.Defined():
		return float64(s.ESSBulk)
	case s.SD > 1e-15*max(s.Mean, -s.Mean), !s.SD.Defined() && finite(float64(s.Mean)):
		return 0
	}
	return float64(diagnostics.Undefined())
}

func (p *Plan) nonFinite(draws Draws, summary []diagnostics.Summary) []Warning {
	if countDraws(draws) == 0 {
		return []Warning{warning("no_draws", "The run produced no draws.")}
	}
	var names []string
	for i, s := range summary {
		if p.kept.role(i) == model.RoleParameter && !finite(float64(s.Mean)) {
			names = append(names, s.Variable)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []Warning{warning("non_finite", "There are no finite estimates for %s. If draws ran off to infinity, the posterior may be improper: "+
		"give every parameter a proper prior.", list(names))}
}

// outOfRange finds real parameters with a tail where floating point ends: at overflow, or so far out on the
// unconstrained scale that it rounds to a bound. That end holds a chain as a prior would, so on an
// improper posterior the chains can agree.
func (p *Plan) outOfRange(summary []diagnostics.Summary, s *segment) []Warning {
	natural, err := p.model.Term(model.Natural, model.Posterior)
	if s.watched == nil || *p.sampler.Scale != model.Unconstrained || err != nil {
		return nil
	}
	const huge, rounding = 1e300, 1e-12
	reaches := func(quantile diagnostics.Stat, bound float64) bool {
		q := float64(quantile)
		return math.Abs(q) > huge || finite(bound) && math.Abs(q-bound) <= rounding*math.Abs(bound)+1/huge
	}
	reals := map[string]model.Coordinate{}
	for _, c := range natural.Coordinates() {
		if !c.Integer {
			reals[c.Name] = c
		}
	}
	var names []string
	for _, v := range summary {
		if c, ok := reals[v.Variable]; ok && (reaches(v.Quantiles.Q025, c.Lower) || reaches(v.Quantiles.Q975, c.Upper)) {
			names = append(names, v.Variable)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []Warning{warning("out_of_range", "Many draws of %s are about to overflow, or have been rounded to a bound, so the tail beyond them is lost. "+
		"The posterior may be improper: give a proper prior, and one that is less extreme there.", list(names))}
}

// stuck finds coordinates that stood still in every chain, and reals that long did in any.
func (s *segment) stuck() []Warning {
	stillIn := make([]int, len(s.watched))
	for _, notes := range s.state.chains {
		for _, coordinate := range notes.still {
			stillIn[coordinate]++
		}
	}
	isStuck := func(i int) bool {
		return stillIn[i] == len(s.chains) || stillIn[i] > 0 && !s.watched[i].Integer && s.state.draws >= stuckAfter
	}
	var names []string
	for i, c := range s.watched {
		if isStuck(i) {
			names = append(names, c.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	var chains []int
	for chain, notes := range s.state.chains {
		if slices.ContainsFunc(notes.still, isStuck) {
			chains = append(chains, chain)
		}
	}
	return []Warning{warning("stuck_chain", "%s never moved after warm-up in %s. The steps may be far too large for the target, or too small "+
		"to reach the next integer or leave a region of zero density; change the step or the start, or let the sampler tune itself.", list(names), chainList(chains))}
}

// tally sums a count over the chains, and lists those in which it is not zero.
func tally(chains []Chain, count func(*Chain) int64) (total int64, where []int) {
	for i := range chains {
		if n := count(&chains[i]); n > 0 {
			total, where = total+n, append(where, i)
		}
	}
	return total, where
}

func (p *Plan) divergences(s *segment) []Warning {
	total, where := tally(s.chains, func(c *Chain) int64 { return c.Divergences })
	if total == 0 {
		return nil
	}
	return []Warning{warning("divergences", "%d of %d transitions diverged, in %s, so part of the posterior may have been missed. "+
		"Take smaller steps (raise target_acceptance towards 0.99, or lower step_size), or reparameterise: hierarchical models often need the non-centred form.",
		total, p.keptTransitions(s.state.draws), chainList(where))}
}

func (p *Plan) treeDepth(s *segment) []Warning {
	total, where := tally(s.chains, func(c *Chain) int64 { return c.MaxDepthHits })
	if total == 0 {
		return nil
	}
	return []Warning{warning("max_tree_depth", "%d of %d trajectories were cut short by the maximum tree depth, in %s. That costs efficiency, not correctness. "+
		"Raise max_depth, or look for parameters that the data barely constrain.", total, p.keptTransitions(s.state.draws), chainList(where))}
}

// lowEnergy judges only nuts: samplers that recycle momentum change energy slowly by design.
func (p *Plan) lowEnergy(perDraw Draws) ([]Warning, error) {
	if p.sampler.Name != "nuts" {
		return nil, nil
	}
	var where []int
	lowest := diagnostics.Stat(minEBFMI)
	for chain := range perDraw.Chains() {
		fraction, err := energyFraction(perDraw, chain)
		if err != nil {
			return nil, err
		}
		if fraction < minEBFMI {
			where, lowest = append(where, chain), min(lowest, fraction)
		}
	}
	if len(where) == 0 {
		return nil, nil
	}
	return []Warning{warning("low_ebfmi", "E-BFMI is below %g in %s (lowest %.2f): the sampler crosses energy levels slowly, and may miss the tails. "+
		"Reparameterise heavy-tailed or hierarchical parts of the model.", minEBFMI, chainList(where), lowest)}, nil
}

func (p *Plan) sharedStart() []Warning {
	if p.request.Chains == 1 || !p.starts.shared() {
		return nil
	}
	return []Warning{warning("shared_start", "All chains share one start, so R-hat cannot see modes that none of them visited. "+
		"To look for others, leave start out or give each chain its own.")}
}
