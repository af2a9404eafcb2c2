package graph

// series is a sequence of Reals. While it is an arithmetic progression of their
// bits, as are consecutive rows of one class or one value repeated, it takes no
// memory.
type series struct {
	n           int
	first, step uint64
	listed      []Real // nil for a progression
	expected    int    // a length to make room for at once, should it need a list
}

func single(x Real) series { return series{n: 1, first: x.bits} }

// rowsOf returns the first n rows of a class.
func rowsOf(class, n int) series { return series{n: n, first: reference(class, 0).bits, step: 1} }

func seriesOf(xs []Real) series {
	s := series{expected: len(xs)}
	for _, x := range xs {
		s.append(x)
	}
	return s
}

func (s *series) at(i int) Real {
	if s.listed != nil {
		return s.listed[i]
	}
	return Real{s.first + uint64(i)*s.step}
}

func (s *series) append(x Real) {
	if s.listed == nil && x.bits == s.first+uint64(s.n)*s.step {
		s.n++
	} else {
		s.appendIrregular(x)
	}
}

func (s *series) appendIrregular(x Real) {
	switch {
	case s.listed != nil:
	case s.n == 0:
		s.first, s.n = x.bits, 1
		return
	case s.n == 1:
		s.step, s.n = x.bits-s.first, 2
		return
	}
	if s.n >= cap(s.listed) { // doubling, where append would copy a long list many times
		grown := make([]Real, s.n, s.room())
		if copy(grown, s.listed) == 0 {
			for i := range grown {
				grown[i] = s.at(i)
			}
		}
		s.listed = grown
	}
	s.listed = append(s.listed, x)
	s.n++
}

func (s *series) room() int {
	if s.expected > s.n {
		return s.expected
	}
	return 2*s.n + 2
}

// truncate keeps the first n elements.
func (s *series) truncate(n int) {
	s.n = n
	if s.listed != nil {
		s.listed = s.listed[:n]
	}
}

// uniform reports whether all elements are one value.
func (s *series) uniform() bool {
	if s.listed == nil {
		return s.n <= 1 || s.step == 0
	}
	for _, x := range s.listed {
		if x != s.listed[0] {
			return false
		}
	}
	return true
}

// run reports whether s is a progression of references to one class.
func (s *series) run() bool {
	if s.listed != nil || s.n == 0 {
		return false
	}
	first, last := s.at(0), s.at(s.n-1)
	stride := int64(s.step)
	return !first.known() && !last.known() && first.class() == last.class() &&
		(s.n == 1 || -1<<rowBits < stride && stride < 1<<rowBits)
}

// pick returns the elements of s at the rows that refs refer to.
func (s *series) pick(refs *series) series {
	if refs.run() {
		start := refs.at(0).row()
		if s.listed == nil {
			return series{n: refs.n, first: s.at(start).bits, step: s.step * refs.step}
		}
		if refs.step == 1 && refs.n == s.n {
			return *s
		}
	}
	picked := series{expected: refs.n}
	for i := range refs.n {
		picked.append(s.at(refs.at(i).row()))
	}
	return picked
}

// constant reports whether all elements are known numbers.
func (s *series) constant() bool {
	return !s.run() && s.every(Real.known)
}

func (s *series) every(holds func(Real) bool) bool {
	n := s.n
	if s.listed == nil && s.step == 0 {
		n = min(n, 1)
	}
	for i := range n {
		if !holds(s.at(i)) {
			return false
		}
	}
	return true
}

// eachClass calls visit for the classes that s refers to, some more than once.
func (s *series) eachClass(visit func(class int)) {
	if s.run() {
		visit(s.at(0).class())
		return
	}
	last := -1
	s.every(func(x Real) bool {
		if !x.known() && x.class() != last {
			last = x.class()
			visit(last)
		}
		return true
	})
}

func (s *series) equal(other *series) bool {
	if s.n != other.n {
		return false
	}
	n := s.n
	if s.listed == nil && other.listed == nil {
		n = min(n, 2)
	}
	for i := range n {
		if s.at(i) != other.at(i) {
			return false
		}
	}
	return true
}

// hash samples s, so equal hashes need confirming.
func (s *series) hash() uint64 {
	hash := uint64(s.n)
	for i := 0; i < s.n; i += 1 + s.n/64 {
		hash = mix(hash, s.at(i).bits)
	}
	return hash
}

// repeated returns x, n times.
func repeated(x Real, n int) series { return series{n: n, first: x.bits} }
