package auto

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/chainmill/chainmill/pkg/engine/method/search"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/fault"
)

const (
	// leaders is the number of scouts by which choices are made, and plannedDraws the draws that each is planned for.
	leaders, plannedDraws = 4, 1000
	// A first trial is short, since most posteriors pass it. Later ones are long enough to measure a lag of longestLag.
	firstTrial, fullTrial = 100, 250
	longestLag            = 8
	// A lag of easyLag leaves an effective sample size of 1,000. A posterior that needed help is given more to spare.
	easyLag, spareLag = 4, 2
	// Each round that does not mix takes this many times the transitions of the one before.
	growth = 3
)

// survey is warm-up: it finds out what the posterior is like, and how to move in it.
type survey struct {
	*explorer
	Strategy
	// budget is the evaluations that the whole run may take.
	budget float64
	climbs int // of the search
}

// run returns the scouts from which the chains go on.
func (s *survey) run(scouts []*scout) ([]*scout, error) {
	s.Regions = []*Region{{Widths: firstWidths(s.space, scouts[0].X)}}
	if err := s.send(scouts, s.Regions, orders{s.adaptation(1), firstTrial, 1}); err != nil {
		return scouts, err
	}
	lead := scouts[:leaders]
	m, err := s.assess(lead)
	if err != nil {
		return scouts, err
	}
	first := s.spent.Load()
	m, changed, err := s.reshape(lead, m)
	if err == nil && s.Faults == nil {
		var moved bool
		lead, m, moved, err = s.findRegions(lead, m, float64(first))
		changed = changed || moved
	}
	if err != nil {
		return scouts, err
	}
	before := s.spent.Load()
	if len(s.Regions) > 1 {
		lead, m, err = s.roam(lead)
	} else if changed || m.lag > easyLag || m.divergences > 0 {
		m, err = s.settle(lead, s.Regions, m, 1)
	}
	if err != nil {
		return scouts, err
	}
	// Lengthening the first trial costs less than it did, and any other round more. Steps can be rare, so a short trial says little of them.
	if !changed && len(s.space.Stepped) == 0 && s.spent.Load()-before <= first {
		s.setThin(m, easyLag)
		return scouts, nil
	}
	return lead, s.rehearse(lead, m)
}

// adaptation is the length of one that precedes a trial with a stride.
func (s *survey) adaptation(stride int) int {
	if s.givenWarmup {
		return *s.Request.Warmup
	}
	return *s.Request.Warmup * stride
}

// affords reports whether a round fits in a share of the budget, along with the draws that its stride would lead to.
func (s *survey) affords(m mixing, o orders, scouts int, share float64) bool {
	transitions := float64(scouts*(o.adapt+o.draws*o.stride) + leaders*plannedDraws*o.stride)
	return transitions*m.cost <= share*(s.budget-float64(s.spent.Load()))
}

// setThin aims at a lag between the draws, as far as the budget allows.
func (s *survey) setThin(m mixing, aim float64) {
	affordable := (s.budget - float64(s.spent.Load())) / (leaders * plannedDraws * m.cost)
	if s.Faults != nil { // more transitions would not help
		affordable = 1
	}
	s.Thin = cmp.Or(s.givenThin, int(max(1, min(math.Ceil(m.lag*m.stride/aim), affordable))))
}

// rehearse chooses the thinning of a posterior that needed help. A trial can miss a corner in which the chains
// linger, so while that is cheap the whole run is tried first.
func (s *survey) rehearse(scouts []*scout, m mixing) (err error) {
	const cheap = 0.02 // of the budget
	for tried := 0; ; {
		s.setThin(m, spareLag)
		if s.Thin <= tried+tried/2 || s.givenThin > 0 || float64(leaders*plannedDraws*s.Thin)*m.cost > cheap*s.budget {
			s.Thin = max(s.Thin, tried)
			return nil
		}
		if m, err = s.retry(scouts, s.Regions, plannedDraws, s.Thin); err != nil {
			return err
		}
		tried = s.Thin
	}
}

func (s *survey) note(code, format string, args ...any) {
	s.Notes = append(s.Notes, fault.Warn(code, format, args...))
}

// reshape makes the changes that a first trial can show to be needed, and tries them.
func (s *survey) reshape(scouts []*scout, m mixing) (_ mixing, changed bool, err error) {
	region := s.Regions[0]
	if m.struggling() {
		err = s.alone(func(work *workspace) error {
			s.Jumping = findJumps(work, s.space, scouts, s.stream())
			return work.Err()
		})
		if changed = len(s.Jumping) > 0; changed {
			s.space = search.NewSpace(s.space.Coordinates, s.Jumping)
			s.note("jumps", "The density jumps in %s, which moves by steps that need no gradient.", s.names(s.Jumping))
		}
	}
	if err == nil && !changed {
		changed, err = s.learn(region, scouts, m)
	}
	if err != nil || !changed {
		return m, false, err
	}
	m, err = s.round(scouts, s.Regions, orders{s.adaptation(1), fullTrial, 1})
	return m, true, err
}

// settle runs rounds in the region of some scouts until they mix, or its share of the budget is spent.
func (s *survey) settle(scouts []*scout, regions []*Region, m mixing, share float64) (_ mixing, err error) {
	region, stride, growing := regions[scouts[0].region], 1, 0
	// A longer trial is the cheapest thing to try.
	if missing := fullTrial - len(scouts[0].draws); missing > 0 && m.lag <= 2*longestLag && m.divergences == 0 {
		if m, err = s.round(scouts, regions, orders{0, missing, 1}); err != nil {
			return m, err
		}
	}
	// Divergences that outlast this many rounds are there to stay.
	const patience = 3
	for round, last := 0, false; !last; round++ {
		mixed := m.lag <= longestLag && len(scouts[0].draws) >= fullTrial
		if lost := s.runaways(scouts, m.spread, growing >= 2); lost != nil {
			s.Faults = append(s.Faults, fault.Warn("improper", "The draws of %s run off without limit, so the posterior is improper: the data do "+
				"not bound it, as when a predictor separates the outcomes. Give it a proper prior.", s.names(lost)))
			break
		}
		if mixed && (round > 0 && m.divergences == 0 && (region.Wary || m.sharp <= 1) || round >= patience) {
			break
		}
		changed, err := s.learn(region, scouts, m)
		if err != nil || mixed && !changed {
			return m, err
		}
		if !mixed && (!changed || round > 0) {
			stride *= growth
		}
		next := orders{s.adaptation(stride), fullTrial, stride}
		if last = !s.affords(m, next, len(scouts), share); last && !changed {
			break
		} else if last { // but the scouts' kernels must suit the new moves
			next = orders{s.adaptation(1), firstTrial, 1}
		}
		before := m
		if m, err = s.round(scouts, regions, next); err != nil {
			return m, err
		}
		if growing++; floats.Max(floats.DivTo(make([]float64, len(m.spread)), m.spread, before.spread)) < 1e3 {
			growing = 0
		}
	}
	return m, nil
}

// runaways lists the coordinates that have gone further than any proper posterior reaches. If
// they have kept on growing, that is those with the widest spread.
func (s *survey) runaways(scouts []*scout, spread []float64, growing bool) (lost []int) {
	const huge, hugeLogarithm = 1e40, 500
	draws, _ := pooled(scouts)
	for i := range s.space.Coordinates {
		limit := huge
		if s.bounded[i] {
			limit = hugeLogarithm
		}
		far := 0
		for _, x := range draws {
			far += int(run.Indicator(math.Abs(x[i]) > limit))
		}
		if far > len(draws)/10 || growing && spread[i] > floats.Max(spread)/1e3 {
			lost = append(lost, i)
		}
	}
	return lost
}

// roam lets scouts pass between the regions, for as long as it takes to learn how often they do.
func (s *survey) roam(from []*scout) (scouts []*scout, m mixing, err error) {
	for i := range leaders {
		scouts = append(scouts, &scout{Position: from[i%len(from)].Position, region: -1})
		scouts[i].Rand = *s.stream()
	}
	for stride := 1; ; stride *= growth {
		m, err = s.retry(scouts, s.Regions, fullTrial, stride)
		if err != nil || m.lag <= longestLag || !s.affords(m, orders{0, fullTrial, stride * growth}, leaders, 1) {
			return scouts, m, err
		}
	}
}
