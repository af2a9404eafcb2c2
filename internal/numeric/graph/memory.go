package graph

// What each part of a trace takes, in bytes, by the time that it is compiled. Operands that follow a
// progression are not stored, and most do, so a row costs far less than one that must list them.
const (
	classBytes   = 1024
	seriesBytes  = 64
	rowBytes     = 8  // its weight in a sum, or its first equal row
	operandBytes = 1  // an index, for the few regular operands that are gathered
	listedBytes  = 16 // for each place in a list: the operand, and a copy in another order
	cellBytes    = 32 // an input, or an output of an Operation
	cyclicBytes  = 40 // more for an operand in a recurrence, which is ordered and emitted row by row
)

// Bytes estimates the memory that compiling what has been recorded takes at its peak.
func (t *Trace) Bytes() int { return t.limit - t.room }

func (t *Trace) spend(bytes int) {
	t.room -= bytes
	if t.room < 0 {
		panic(ErrTooLarge)
	}
}

// extend appends to s, and pays for its list as that grows.
func (t *Trace) extend(s *series, x Real) {
	if s.listed == nil && x.bits == s.first+uint64(s.n)*s.step {
		s.n++
		return
	}
	before := cap(s.listed)
	s.appendIrregular(x)
	t.spend(listedBytes * (cap(s.listed) - before))
}

// spendOnWhole pays for a class that holds one operation.
func (t *Trace) spendOnWhole(c *class) {
	t.spend(cellBytes * c.rows)
	for i := range c.args {
		t.spend(rowBytes*c.args[i].n + listedBytes*cap(c.args[i].listed))
	}
}

func (t *Trace) spendOnRecurrence(c *class) {
	for i := range c.args {
		t.spend(cyclicBytes * c.args[i].n)
	}
}
