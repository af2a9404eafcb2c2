package factor

import (
	"cmp"
	"math"
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/dist"
)

// symbolsIn lists the symbols that x is computed from, without looking inside any.
func (a *Analysis) symbolsIn(x graph.Real) (found []*symbol) {
	seen := map[graph.Real]bool{}
	for pending := []graph.Real{x}; len(pending) > 0; {
		x, pending = pending[len(pending)-1], pending[:len(pending)-1]
		if isKnown(x) || seen[x] {
			continue
		}
		// Beyond this it is a recurrence, and to search from each of its steps would take too long.
		const mostVisited = 1024
		seen[x] = true
		if len(seen) > mostVisited {
			return nil
		}
		if s := a.symbolOf(x); s != nil {
			found = append(found, s)
		}
		pending = a.trace.Operands(pending, x)
	}
	return found
}

// partners finds the density that a tail normalises: one of the same family, with the same arguments.
type partners struct {
	*Analysis
	densities map[signature][]*symbol // in order; nil until needed
}

// signature is a summary of a family's arguments.
type signature struct {
	distribution string
	first, last  graph.Real
}

func newPartners(a *Analysis) *partners { return &partners{Analysis: a} }

func signatureOf(s *symbol) (signature, []graph.Real) {
	args := s.appendArguments(nil, 1, whole)
	if len(args) == 0 {
		return signature{distribution: s.distribution}, nil
	}
	return signature{s.distribution, args[0], args[len(args)-1]}, args
}

// of returns the partner of the tails that x is made of: the last before them, or else the first after.
// It returns nil if there is none.
func (p *partners) of(x graph.Real) *symbol {
	if p.densities == nil {
		p.densities = map[signature][]*symbol{}
		for _, s := range p.symbols {
			if s.kind == builtIn && s.family != nil && !s.tail {
				key, _ := signatureOf(s)
				p.densities[key] = append(p.densities[key], s)
			}
		}
	}
	tails := p.symbolsIn(x)
	if len(tails) == 0 || !tails[0].tail {
		return nil
	}
	key, args := signatureOf(tails[0])
	candidates := p.densities[key]
	if len(candidates) == 0 {
		return nil
	}
	after, _ := slices.BinarySearchFunc(candidates, tails[0], func(s, t *symbol) int {
		i, _ := s.x.InputIndex()
		k, _ := t.x.InputIndex()
		return cmp.Compare(i, k)
	})
	partner := candidates[max(after-1, 0)]
	if _, partnerArgs := signatureOf(partner); !slices.Equal(args, partnerArgs) {
		return nil
	}
	return partner
}

// UnclearBound returns an error at a bound that may be an observation, or nil. A parameter that data bounds, and
// that is distributed as the observations are, may be a censored one, and then its bound is not the prior's.
func (a *Analysis) UnclearBound() error {
	var observed map[signature]bool
	for _, s := range a.symbols {
		if s.kind != builtIn || s.family == nil || s.role&prior == 0 {
			continue
		}
		key, args := signatureOf(s)
		c := a.cutIn(s)
		if c == nil || every(args, isKnown) {
			continue
		}
		if observed == nil {
			observed = a.observedSignatures()
		}
		if observed[key] {
			return c.Errorf("it is not clear whether the bounds of %s are the prior's or the likelihood's", c.name).
				WithHint("state censored observations with _lcdf or _lccdf, and a truncated prior with T[ , ]")
		}
	}
	return nil
}

// cutIn returns a parameter in a density's variate that has a bound within the family's support, which is
// computed from data but not from the observations, or nil.
func (a *Analysis) cutIn(s *symbol) *parameter {
	var unknown dist.Args
	for i := range unknown {
		unknown[i] = graph.Const(math.NaN())
	}
	isOtherData := func(read set) bool { return read.variables() != "" && !read.meets(a.observed) }
	var support interval
	support.low, support.high = s.family.Support(new(graph.Builder), unknown)
	for _, x := range s.variate(whole) {
		i, ok := a.coordinateOf(x)
		if !ok || s.truncation != nil {
			continue
		}
		c := a.coordinates[i]
		cut := interval{c.lower, c.upper}.cutting(support)
		if cut.low != minusInfinity && isOtherData(c.lowerReads) || cut.high != infinity && isOtherData(c.upperReads) {
			return c.parameter
		}
	}
	return nil
}

func (a *Analysis) observedSignatures() map[signature]bool {
	observed := map[signature]bool{}
	for _, s := range a.symbols {
		if s.kind == builtIn && s.family != nil && s.role&likelihood != 0 {
			key, _ := signatureOf(s)
			observed[key] = true
		}
	}
	return observed
}
