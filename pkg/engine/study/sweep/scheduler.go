package sweep

import (
	"sync"
	"sync/atomic"

	"github.com/chainmill/chainmill/pkg/engine/run"
)

// borrower is the scheduler of one of a job's many plans, whose memory is given back before the job ends.
type borrower struct {
	run.Scheduler
	claimed atomic.Int64
}

func (b *borrower) Claim(bytes int) error {
	err := b.Scheduler.Claim(bytes)
	if err == nil {
		b.claimed.Add(int64(bytes))
	}
	return err
}

func (b *borrower) giveBack() { _ = b.Scheduler.Claim(-int(b.claimed.Swap(0))) } // which cannot fail

// cellScheduler gives a cell its share of a sweep's workers, and adds its progress to the sweep's.
type cellScheduler struct {
	run.Scheduler
	workers int
	sweep   *run.Crew
	work    int64

	mu   sync.Mutex
	done int64
}

func (s *cellScheduler) Workers() int { return s.workers }

func (s *cellScheduler) Progress(done, _ int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if more := min(done, s.work) - s.done; more > 0 {
		s.done += more
		s.sweep.Advance(more)
	}
}
