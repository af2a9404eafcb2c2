package factor

import (
	"cmp"
	"slices"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/library"
)

// Observation is a datum, or a vector of them, that the likelihood has a term for.
type Observation struct {
	// Variable is nil if the density is of an expression, such as log(y). Otherwise the observation is
	// Size of its numbers, the first of them at Place, counted row by row from 0.
	Variable    *check.Variable
	Place, Size int
}

// Observations is the likelihood as a sum of one term for each observation. It is safe for concurrent use.
type Observations struct {
	// List goes variable by variable, each in its own order, and then has those without one as they were met.
	List []Observation

	*Analysis
	shares []share // in the order of List
}

// share is a term of one observation.
type share struct {
	term
	of datum
}

// datum names an observation. Without a variable, place only tells it from the others. The zero datum is none.
type datum struct {
	variable    *check.Variable
	place, size int32
}

// several stands for more than one observation.
var several = datum{size: -1}

func (d datum) with(other datum) datum {
	switch {
	case d == (datum{}) || d == other:
		return other
	case other == (datum{}):
		return d
	}
	return several
}

// reading is the data in the variates of one statement: all, and those that are expressions.
type reading struct {
	at             term
	all, anonymous set
}

// sorter shares the likelihood's terms out.
type sorter struct {
	*Analysis
	shares    []share
	partners  *partners
	data      *graph.Walk[datum]
	variates  map[*check.Variable]bool // the variables that have a density
	firstOf   map[*symbol]int32        // the place of the first element of each density without a variable
	byValue   map[graph.Real]int32     // the same for those in the present term, which are alike if equal
	anonymous int32

	present  *reading
	readings []*reading
	read     map[*statement]*reading
}

// Observations gives each observation its terms. It fails, at a statement, where they are not one to an observation.
func (a *Analysis) Observations(poll func() error) (*Observations, error) {
	if err := a.Unclear(); err != nil {
		return nil, err
	}
	s := &sorter{
		Analysis: a, partners: newPartners(a), variates: map[*check.Variable]bool{},
		firstOf: map[*symbol]int32{}, byValue: map[graph.Real]int32{}, read: map[*statement]*reading{},
	}
	for _, symbol := range a.symbols {
		if symbol.kind != interpreted && !symbol.tail && symbol.data != nil {
			s.variates[symbol.data] = true
		}
	}
	s.data = graph.NewWalk(a.trace, graph.Inputs[datum]{
		Needs: func(dst []graph.Real, _ int) []graph.Real { return dst }, Value: s.datumWithin,
	}, func(data []datum) (all datum) {
		for _, d := range data {
			all = all.with(d)
		}
		return all
	})
	for terms := range byAddition(a.terms) {
		if terms[0].addition%stepsPerPoll == 0 {
			if err := poll(); err != nil {
				return nil, err
			}
		}
		if lost := s.shareOut(terms); lost != nil {
			return nil, s.notOneEach(*lost)
		}
	}
	// y > 0 in one statement and y in another may be one observation, as in a hurdle model.
	for _, r := range s.readings {
		overlaps := func(other *reading) bool { return other != r && other.all.meets(r.anonymous) }
		if r.anonymous != "" && slices.ContainsFunc(s.readings, overlaps) {
			return nil, s.notOneEach(r.at)
		}
	}
	return s.result(), nil
}

func (s *sorter) notOneEach(t term) error {
	return s.where(t).Errorf("this does not add one term for each observation").
		WithHint("compute each observation's log likelihood in a variable named log_lik")
}

func (s *sorter) result() *Observations {
	order := func(d datum) int {
		if d.variable == nil {
			return 1 << 30
		}
		return d.variable.Slot
	}
	slices.SortStableFunc(s.shares, func(x, y share) int {
		return cmp.Or(cmp.Compare(order(x.of), order(y.of)), cmp.Compare(x.of.place, y.of.place))
	})
	o := &Observations{Analysis: s.Analysis, shares: s.shares}
	for i, share := range s.shares {
		if d := share.of; i == 0 || d != s.shares[i-1].of {
			o.List = append(o.List, Observation{d.variable, int(d.place), int(d.size)})
			if d.variable == nil {
				o.List[len(o.List)-1].Place = 0
			}
		}
	}
	return o
}

// shareOut files the likelihood's terms of one addition, or returns one that is no observation's.
func (s *sorter) shareOut(terms []term) (lost *term) {
	a := &s.additions[terms[0].addition]
	if a.isWall() {
		return nil
	}
	if s.read[a.statement] == nil {
		s.read[a.statement] = &reading{at: terms[0]}
		s.readings = append(s.readings, s.read[a.statement])
	}
	s.present = s.read[a.statement]
	start := len(s.shares)
	var loose []term
	for _, t := range terms {
		if t.role == likelihood && !s.file(t) {
			loose = append(loose, t)
		}
	}
	var only datum
	for _, share := range s.shares[start:] {
		// An expression under a condition on parameters may be the same observation as that on the other side.
		if share.of == several || share.of.variable == nil && a.guard != one {
			return &share.term
		}
		only = only.with(share.of)
	}
	filed := s.shares[start:]
	for _, t := range loose {
		switch {
		case only != (datum{}) && only != several:
			s.shares = append(s.shares, share{t, only})
		case !s.fileNormaliser(t, filed):
			return &t
		}
	}
	return nil
}

// file files a term that says itself which observations it is of, and reports whether it does.
func (s *sorter) file(t term) bool {
	symbol := s.symbolOf(t.x)
	if scope := singleScope(t.scope); scope != nil {
		s.shares = append(s.shares, share{t, s.datumOf(scope, whole)})
		return true
	}
	if symbol == nil || symbol.kind != builtIn {
		clear(s.byValue)
		d := s.data.Of(t.x)
		if d == (datum{}) || t.weight < 0 && s.isMadeOfTails(t.x) {
			return false
		}
		s.shares = append(s.shares, share{t, d})
		return true
	}
	isCensored := t.weight > 0 && (s.variates[symbol.data] || t.weight == 1)
	if symbol.tail && !isCensored || s.isLiteral(symbol) && len(s.variates) > 0 {
		return false
	}
	if t.element != whole {
		s.shares = append(s.shares, share{t, s.datumOf(symbol, int(t.element))})
		return true
	}
	for k := range symbol.count {
		t.element = int32(k)
		s.shares = append(s.shares, share{t, s.datumOf(symbol, k)})
	}
	return true
}

// fileNormaliser files a tail with the observations whose truncated density it normalises: those of its
// partner, or else those that were filed with it.
func (s *sorter) fileNormaliser(t term, filed []share) bool {
	if t.weight >= 0 || !s.isMadeOfTails(t.x) {
		return false
	}
	var data []datum
	if partner := s.partners.of(t.x); partner != nil {
		for k := range partner.count {
			data = append(data, s.datumOf(partner, k))
		}
	} else {
		for _, share := range filed {
			data = append(data, share.of)
		}
	}
	tail := s.symbolOf(t.x)
	elementwise := tail != nil && tail.count == len(data) && len(data) > 1
	if !elementwise && (t.weight != -float64(len(data)) || tail != nil && tail.count > 1) {
		return false
	}
	for k, d := range data {
		if elementwise {
			t.element = int32(k)
		} else {
			t.weight = -1
		}
		s.shares = append(s.shares, share{t, d})
	}
	return true
}

func (s *sorter) isMadeOfTails(x graph.Real) bool {
	symbols := s.symbolsIn(x)
	return len(symbols) > 0 && every(symbols, func(symbol *symbol) bool { return symbol.tail })
}

// isLiteral reports whether a density's variate is written in the text, as in bernoulli_lpmf(1 | theta).
func (s *sorter) isLiteral(symbol *symbol) bool {
	return !symbol.tail && !symbol.variateReads.values.hasData()
}

// singleScope returns the outermost user's density, from s outward, whose variate is one observation: a
// number, or one row of a variable.
func singleScope(s *symbol) (single *symbol) {
	for ; s != nil; s = s.scope {
		if s.role == likelihood && s.isSingle() {
			single = s
		}
	}
	return single
}

func (s *symbol) isSingle() bool { return s.scalars != nil || s.isRow }

// datumOf names the observation that one element of a density is of.
func (s *sorter) datumOf(symbol *symbol, element int) datum {
	size, read := len(symbol.variate(element)), symbol.variateReads.values
	s.present.all = s.present.all.with(read)
	if symbol.data != nil && s.variates[symbol.data] && size > 0 {
		first := 0
		if element != whole && symbol.split[0] {
			first = element * size
		}
		place, _ := symbol.places[first].Const()
		return datum{symbol.data, int32(place), int32(size)}
	}
	if s.firstOf[symbol] == 0 {
		s.present.anonymous = s.present.anonymous.with(read.variables())
		s.firstOf[symbol] = s.anonymous + 1
		s.anonymous += int32(symbol.count)
	}
	return datum{nil, s.firstOf[symbol] + int32(max(element, 0)), int32(size)}
}

// datumWithin names the observations that an input is of, within a term that is not linear in it.
func (s *sorter) datumWithin(input int) datum {
	if input < len(s.coordinates) {
		return datum{}
	}
	symbol, element := s.symbols[input-len(s.coordinates)], 0
	switch {
	case symbol.kind == interpreted || symbol.count > 1:
		return several
	case symbol.count == 0 || s.isLiteral(symbol) && len(s.variates) > 0 || symbol.tail && !s.variates[symbol.data]:
		return datum{}
	case symbol.kind == enclosed && !symbol.isSingle():
		return several
	case symbol.kind == enclosed:
		element = whole
	}
	d := s.datumOf(symbol, element)
	if d.variable == nil && d.size > 0 {
		value := symbol.variate(element)[0]
		d.place = cmp.Or(s.byValue[value], d.place)
		s.byValue[value] = d.place
	}
	return d
}

// LogLikelihoods returns each observation's term at x.
func (o *Observations) LogLikelihoods(env *library.Env, x []graph.Real) []graph.Real {
	e, terms := o.at(env, x), make([]graph.Real, 0, len(o.List))
	for i, share := range o.shares {
		term := e.term(share.term)
		if i > 0 && share.of == o.shares[i-1].of {
			terms[len(terms)-1] = env.Add(terms[len(terms)-1], term)
		} else {
			terms = append(terms, term)
		}
	}
	return terms
}
