package jobs

import (
	"fmt"
	"sync"

	"github.com/chainmill/chainmill/pkg/fault"
)

// budget shares bytes between owners by a dynamic threshold (Choudhury and Hahne 1998): an owner may
// hold a multiple of what is left free. So nobody can take it all, and since the multiple is higher
// for small claims, these still pass when an owner's large ones have to wait.
type budget struct {
	size, used int64
	owners     map[string]int64
}

func newBudget(size int64) budget { return budget{size: size, owners: map[string]int64{}} }

const largeMultiple, smallMultiple = 7, 31

// largest is the most that one claim can get.
func (b *budget) largest() int64 { return b.size / (largeMultiple + 1) * largeMultiple }

// allows reports whether the owner may add some bytes to a claim, which would then have its total.
func (b *budget) allows(owner string, more, total int64) bool {
	multiple := int64(largeMultiple)
	if total <= b.size/64 {
		multiple = smallMultiple
	}
	return more == 0 || b.owners[owner]+more <= multiple*(b.size-b.used-more)
}

func (b *budget) add(owner string, bytes int64) {
	b.used += bytes
	if b.owners[owner] += bytes; b.owners[owner] == 0 {
		delete(b.owners, owner)
	}
}

func mebibytes(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }

// workingMemory is the budget of what cannot be estimated ahead, and so cannot wait its turn.
type workingMemory struct {
	mu sync.Mutex
	budget
}

// Lease is working memory that is claimed just before it is allocated. It is safe for concurrent use.
type Lease struct {
	memory *workingMemory
	owner  string
	bytes  int64
	ended  bool
}

// Grow adds to the lease, or fails at once. A negative number gives bytes back.
func (l *Lease) Grow(bytes int64) error {
	m := l.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	switch total := l.bytes + bytes; {
	case l.ended:
		return nil
	case total > m.largest():
		return fault.New(fault.TooLarge, "the request needs at least %s of working memory and the limit is %s; use less data or smaller variables, or raise --max-working-memory",
			mebibytes(total), mebibytes(m.largest()))
	case bytes > 0 && !m.allows(l.owner, bytes, total):
		return fault.New(fault.Unavailable, "the request needs at least %s of working memory, which other work is using; try again shortly, or cancel some jobs", mebibytes(total))
	}
	l.bytes += bytes
	m.add(l.owner, bytes)
	return nil
}

// Release gives everything back. The lease can grow again afterwards.
func (l *Lease) Release() {
	l.memory.mu.Lock()
	defer l.memory.mu.Unlock()
	l.memory.add(l.owner, -l.bytes)
	l.bytes = 0
}

// end releases the lease for good. What was claimed after that would never be given back.
func (l *Lease) end() {
	l.memory.mu.Lock()
	l.ended = true
	l.memory.mu.Unlock()
	l.Release()
}
