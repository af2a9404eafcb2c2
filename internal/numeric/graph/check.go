package graph

// check holds the values of one class that must lie in one interval.
type check struct {
	checkKey
	values series
}

type checkKey struct {
	low, high float64
	class     int
}

// require records that x must lie in [low, high] wherever the guard holds.
func (t *Trace) require(x Real, low, high float64) {
	if t.diverted != nil {
		inside := t.Mul(t.LessEq(Const(low), x), t.LessEq(x, Const(high)))
		t.diverted = append(t.diverted, t.Select(t.guard, t.Not(inside), Real{}))
		return
	}
	x = t.Select(t.guard, x, Const(min(max(0, low), high)))
	key := checkKey{low, high, x.class()}
	slot := &t.lastCheck[mix(uint64(key.class), uint64(t.site))%uint64(len(t.lastCheck))]
	if int(*slot) >= len(t.checks) || t.checks[*slot].checkKey != key {
		index, ok := t.checked[key]
		if !ok {
			index = int32(len(t.checks))
			t.checks, t.checked[key] = append(t.checks, &check{checkKey: key}), index
		}
		*slot = index
	}
	values := &t.checks[*slot].values
	if values.n == 0 || values.at(values.n-1) != x {
		t.spend(rowBytes + operandBytes)
		t.extend(values, x)
		t.log = append(t.log, *slot)
	}
}

// Divert makes the following checks count their failures, until Failures, where
// they would have failed the program.
func (t *Trace) Divert() { t.diverted = make([]Real, 0, 4) }

// Failures ends a Divert, and returns how many of its checks failed.
func (t *Trace) Failures() Real {
	failures := t.Sum(t.diverted)
	t.diverted = nil
	return failures
}
