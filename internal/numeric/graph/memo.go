package graph

import "slices"

// minRemembered is the shortest list for which a look-up is cheaper than doing the work again.
const minRemembered = 16

// memo holds the results of Once.
type memo struct {
	results  map[memoKey]memoResult
	operands []Real // of all the results
}

type memoKey struct {
	name               string
	n                  int
	first, last, guard Real
}

type memoResult struct {
	start  int // in operands
	result Real
}

func (m *memo) forget() {
	clear(m.results)
	m.operands = m.operands[:0]
}

// Once returns f(), which must depend on name and xs alone and may make checks. It may skip an f
// that has been recorded before, so a loop that checks or reduces one vector of K numbers N times
// records N + K operations and not N × K.
func (b *Builder) Once(name string, xs []Real, f func() Real) Real {
	if len(xs) < minRemembered || allKnown(xs) || b.trace != nil && b.trace.diverted != nil {
		return f()
	}
	m, key := &b.memo, memoKey{name: name, n: len(xs), first: xs[0], last: xs[len(xs)-1]}
	if b.trace != nil {
		key.guard = b.trace.guard
	}
	if old, ok := m.results[key]; ok && slices.Equal(m.operands[old.start:][:len(xs)], xs) {
		return old.result
	}
	result := f()
	if b.trace != nil {
		b.trace.spend(8 * len(xs))
	}
	if m.results == nil {
		m.results = map[memoKey]memoResult{}
	}
	m.results[key] = memoResult{len(m.operands), result}
	m.operands = append(m.operands, xs...)
	return result
}
