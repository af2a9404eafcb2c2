package auto

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/chainmill/chainmill/pkg/engine/method/search"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/engine/sampler/tune"
	"github.com/chainmill/chainmill/pkg/fault"
)

const (
	mostRegions = 32
	// A mode is left out if its own draws give it less than e^-negligible of the mass. Laplace's approximation must show more.
	negligible, laplaceError = 10, 10
)

// findRegions searches for modes, and gives each that matters a region and scouts that are settled in it.
// It reports whether the scouts that it returns are others than those given. plain is the cost of their first round.
func (s *survey) findRegions(scouts []*scout, m mixing, plain float64) (_ []*scout, _ mixing, moved bool, err error) {
	var peaks, reached []*search.Peak
	if err := s.alone(func(work *workspace) (err error) {
		peaks, reached, err = s.search(work, scouts, m, plain)
		return err
	}); err != nil || len(peaks) < 2 {
		return scouts, m, false, err
	}
	groups := [][]*scout{scouts}
	if m.lag > 4*longestLag {
		groups = slices.Collect(slices.Chunk(scouts, 1))
	}
	var candidates []candidate
	if err := s.alone(func(work *workspace) error {
		candidates = s.candidates(work, peaks, reached, scouts, groups)
		return work.Err()
	}); err != nil {
		return scouts, m, false, err
	}
	switch {
	case candidates != nil:
		return s.occupy(candidates)
	case s.Regions[0].Hops == nil:
		return scouts, m, false, nil
	}
	// The kernels were tuned within one mode, which is what they are to move in.
	m, err = s.retry(scouts, s.Regions, fullTrial, 1)
	return scouts, m, true, err
}

// search climbs from the scouts and from further starts. It takes a small share of the run, unless the
// form of the model or a second peak says that there may be more. reached has each scout's own peak.
func (s *survey) search(work *workspace, scouts []*scout, m mixing, plain float64) (peaks, reached []*search.Peak, err error) {
	const fewestClimbs, quietClimbs, mostClimbs = 2 * search.Round, 240, 5000
	found, err := search.New(work.poll, work, s.space, s.stream())
	if err != nil {
		return nil, nil, err
	}
	began := work.evaluations
	for _, scout := range scouts {
		peak, err := found.From(scout.X)
		if err != nil {
			return nil, nil, err
		}
		reached = append(reached, peak)
	}
	branches := s.Model.NewBranches(work.poll)
	prior := s.Starts.NewSearcher(work.poll, model.Unconstrained, s.target, work, false)
	rng, wide := s.stream(), branches != nil || len(s.space.Stepped) > 0
	drawPrior := func() []float64 {
		if !wide {
			return nil
		}
		return prior.FromPrior(rng)
	}
	for n := 0; n < mostClimbs && found.Quiet() < quietClimbs; n++ {
		allowed := plain / 4
		if wide = wide || len(found.Peaks) > 1; wide {
			allowed = min(max(3*plain, s.budget/300), s.budget/10)
		}
		if used := float64(work.evaluations - began); used > allowed && (n >= fewestClimbs || used > 4*allowed) {
			break
		}
		known := scouts[n%len(scouts)].X
		if len(found.Peaks) > 1 {
			known = found.Peaks[rng.IntN(len(found.Peaks))].X
		}
		start := found.Start(n, known, m.spread, drawPrior)
		if branches != nil && n%5 == 0 && n < 100 {
			branches.Choose(n / 5)
			const interpreted = 30 // times the cost of a compiled evaluation
			before := work.evaluations
			err = found.Through(work.count(branches), start)
			work.evaluations += interpreted * (work.evaluations - before)
		} else {
			_, err = found.From(start)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	if len(found.Peaks) > 1 {
		err = found.Weigh()
	}
	s.climbs = found.Climbs
	return found.Peaks, reached, err
}

// candidate is what may become a region.
type candidate struct {
	shape *search.Shape
	start []float64
}

// candidates returns the modes that may matter, or nil if the scouts have all been wherever those are.
// The scouts of a group are known to mix with each other.
func (s *survey) candidates(work *workspace, peaks, reached []*search.Peak, scouts []*scout, groups [][]*scout) (all []candidate) {
	dim := float64(len(s.space.Coordinates))
	// Peaks are compared only with peaks: in a hierarchy they lie far from the mass, which they all understate alike.
	floor := peaks[0].LogMass - negligible - laplaceError - dim/4
	peaks = slices.DeleteFunc(slices.Clone(peaks), func(p *search.Peak) bool { return !(p.LogMass > floor) })

	everywhere := true
	var strays []*scout // in no peak's mode, and not in a negligible one either
	for _, group := range groups {
		belongs := false
		visited := s.visited(work, group, peaks)
		for k, p := range peaks {
			covered := visited[k]
			own := slices.ContainsFunc(group, func(one *scout) bool { return reached[slices.Index(scouts, one)] == p })
			everywhere, belongs = everywhere && (covered || own && len(peaks) == 1), belongs || covered || own
		}
		if mostMass(work, s.space, group) < floor {
			everywhere = false
		} else if !belongs {
			strays = append(strays, group...)
		}
	}
	if everywhere {
		return nil
	}
	if len(peaks) > mostRegions {
		if peaks = s.thinOut(peaks); peaks == nil {
			return nil
		}
	}
	for _, p := range peaks {
		all = append(all, candidate{p.Shape, p.X})
	}
	if strays != nil {
		if shape, _ := fitShape(work, s.space, strays, nil); shape != nil {
			all = append(all, candidate{shape, strays[0].X})
		}
	}
	return all
}

// thinOut returns the peaks that there are regions for, or nil if hops are to serve in place of regions.
func (s *survey) thinOut(peaks []*search.Peak) []*search.Peak {
	logMasses := make([]float64, len(peaks))
	for i, p := range peaks {
		logMasses[i] = p.LogMass
	}
	left := math.Exp(floats.LogSumExp(logMasses[mostRegions:]) - floats.LogSumExp(logMasses))
	if left < 0.002 {
		return peaks[:mostRegions]
	}
	if s.Regions[0].Hops = findHops(s.space, peaks); s.Regions[0].Hops != nil {
		return nil
	}
	s.Faults = append(s.Faults, fault.Warn("missed_mode", "The search found %d modes, and the chains visit only the %d heaviest, which leaves "+
		"out about %.2g of the mass. If labels can be exchanged, put them in order; if a parameter is periodic, bound it.", len(peaks), mostRegions, left))
	return peaks[:mostRegions]
}

// visited says of each peak whether a group has been there or, if its chains mix and the reals follow
// their integers, at a peak that is some single steps of an integer away.
func (s *survey) visited(work *workspace, group []*scout, peaks []*search.Peak) []bool {
	visited, queue := make([]bool, len(peaks)), []*search.Peak{}
	for k, p := range peaks {
		if visited[k] = covers(work, s.space, group, p); visited[k] {
			queue = append(queue, p)
		}
	}
	for ; len(queue) > 0 && len(group) > 1 && s.Regions[0].Tie != nil; queue = queue[1:] {
		for k, p := range peaks {
			distance, roamed := 0.0, true
			for _, i := range s.space.Stepped {
				apart := math.Abs(p.X[i] - queue[0].X[i])
				distance, roamed = distance+apart, roamed && (apart == 0 || s.Regions[0].Widths[i] > 1)
			}
			if !visited[k] && distance == 1 && roamed {
				visited[k], queue = true, append(queue, p)
			}
		}
	}
	return visited
}

// covers reports whether a group has been as high as draws of a peak's mode would be, and near enough to the
// peak that no deep valley lies between.
func covers(work *workspace, space search.Space, group []*scout, p *search.Peak) bool {
	const deep = 1.5
	draws, logDensities := pooled(group)
	lowest := p.LogDensity - 0.65*float64(len(p.X)) - 1.5
	if stat.Mean(logDensities, nil) < lowest {
		return false
	}
	z, distances := make([]float64, len(p.X)), make([]float64, len(draws))
	for k, x := range draws {
		// A draw that strayed down into the valley has none between it and the peak.
		if distances[k] = math.Inf(1); logDensities[k] >= lowest {
			distances[k] = p.Shape.Standardise(space, z, x)
		}
	}
	nearest := floats.MinIdx(distances)
	return search.Joined(work, space, p, &search.Peak{X: draws[nearest], LogDensity: logDensities[nearest]}, deep)
}

// withGradients returns some scouts' draws, and the gradient at each.
func withGradients(work *workspace, scouts []*scout) (draws, gradients [][]float64, logDensities []float64) {
	draws, logDensities = pooled(scouts)
	for _, x := range draws {
		gradients = append(gradients, make([]float64, len(x)))
		work.Gradient(x, gradients[len(gradients)-1])
	}
	return draws, gradients, logDensities
}

// mostMass bounds the log of the mass of the region that a group has explored.
func mostMass(work *workspace, space search.Space, group []*scout) float64 {
	if len(space.Stepped) > 0 { // whose entropy is not that of a density
		return math.Inf(1)
	}
	draws, gradients, logDensities := withGradients(work, group)
	mass := tune.NewMass(len(space.Coordinates))
	for k, x := range draws {
		mass.Add(x, gradients[k], logDensities[k])
	}
	_, most := mass.Bounds()
	return most
}

// fitShape returns the shape that is nearest to the density at some scouts' draws, and the mass that it
// implies. If known is not nil, it is one of those tried.
func fitShape(work *workspace, space search.Space, scouts []*scout, known *search.Shape) (best *search.Shape, logMass float64) {
	draws, gradients, logDensities := withGradients(work, scouts)
	shapes := search.Fit(space, draws, gradients)
	if known != nil {
		shapes = append(shapes, known)
	}
	least, z, excess := math.Inf(1), make([]float64, len(draws[0])), make([]float64, len(draws))
	for _, shape := range shapes {
		for k, x := range draws {
			excess[k] = logDensities[k] + shape.Standardise(space, z, x)/2
		}
		// The mean is the mass plus the shape's divergence from the mode, so the least is nearest.
		if mean := stat.Mean(excess, nil) + shape.LogVolume(space); mean < least {
			best, least = shape, mean
		}
	}
	return best, least + float64(len(z))/2*math.Log(2*math.Pi)
}

// occupy settles scouts in each candidate, and keeps as regions those that turn out to hold mass.
func (s *survey) occupy(candidates []candidate) (lead []*scout, m mixing, moved bool, err error) {
	size := leaders
	if len(candidates) > leaders {
		size = leaders / 2
	}
	var regions []*Region
	var everyone []*scout
	// They begin with equal weights, or a light one would have no ground of its own.
	for k, c := range candidates {
		regions = append(regions, &Region{Shape: c.shape, Peak: c.start, Widths: slices.Clone(c.shape.Scale)})
		for range size {
			everyone = append(everyone, &scout{Position: Position{X: c.start, Rand: *s.stream()}, region: k})
		}
	}
	if err := s.send(everyone, regions, orders{s.adaptation(1), fullTrial, 1}); err != nil {
		return nil, m, true, err
	}
	teams := slices.Collect(slices.Chunk(everyone, size))
	shapes, logMasses, err := s.weigh(regions, teams)
	if err != nil {
		return nil, m, true, err
	}
	var kept []int
	for k, logMass := range logMasses {
		if logMass >= floats.Max(logMasses)-negligible-float64(len(s.space.Coordinates))/8 {
			kept = append(kept, k)
		}
	}
	if len(kept) == 1 {
		return s.retreat(regions[kept[0]], teams[kept[0]])
	}
	s.Regions = nil
	for _, k := range kept {
		if m, err = s.assess(teams[k]); err == nil && (m.lag > longestLag || m.divergences > 0 || m.sharp > 1) {
			m, err = s.settle(teams[k], regions, m, 0.3/float64(len(kept)))
		}
		if err != nil {
			return nil, m, true, err
		}
		region := *regions[k]
		region.Shape, region.LogWeight = shapes[k], logMasses[k]
		for _, scout := range teams[k] {
			region.Kernels = append(region.Kernels, scout.tuning)
		}
		s.Regions, lead = append(s.Regions, &region), append(lead, teams[k][0])
	}
	return lead, m, true, nil
}

func (s *survey) weigh(regions []*Region, teams [][]*scout) (shapes []*search.Shape, logMasses []float64, err error) {
	shapes, logMasses = make([]*search.Shape, len(teams)), make([]float64, len(teams))
	err = s.crew.Each(len(teams), func(w *run.Worker, k int) error {
		work := s.workspace.Of(w)
		shapes[k], logMasses[k] = fitShape(work, s.space, teams[k], regions[k].Shape)
		if shapes[k] == nil {
			shapes[k], logMasses[k] = regions[k].Shape, math.Inf(-1)
		}
		return work.Err()
	})
	return shapes, logMasses, err
}

// retreat gathers new scouts in the one region that holds mass.
func (s *survey) retreat(region *Region, team []*scout) (lead []*scout, m mixing, moved bool, err error) {
	s.Regions = []*Region{{Widths: region.Widths}}
	s.note("minor_mode", "The search found other modes, which hold a negligible share of the posterior. The chains start in the main one.")
	for i := range leaders {
		lead = append(lead, &scout{Position: Position{X: team[i%len(team)].X, Rand: *s.stream()}})
	}
	if m, err = s.round(lead, s.Regions, orders{s.adaptation(1), fullTrial, 1}); err == nil {
		m, _, err = s.reshape(lead, m)
	}
	return lead, m, true, err
}
