package jobs

import (
	"context"
	"sync"

	"github.com/chainmill/chainmill/pkg/fault"
)

// storage accepts a job only if the store has room for what it is expected to leave, beside what is
// promised to the jobs before it. So a result seldom has to wait for room.
type storage struct {
	store Store
	quota int64

	mu sync.Mutex
	// arriving is the room of the jobs that the store may not count yet.
	arriving budget
	// stalled has, by ID, the size of each result that waits for room all the same.
	stalled map[string]int64
}

func newStorage(store Store, quota int64) *storage {
	return &storage{store: store, quota: quota, arriving: newBudget(0), stalled: map[string]int64{}}
}

// admit sets room aside for a new job, until stored is called.
func (s *storage) admit(ctx context.Context, job Job) (stored func(), err error) {
	need := job.Chunks.bytesHeld() + job.Promised
	s.mu.Lock()
	for _, size := range s.stalled {
		if need >= size/2 {
			s.mu.Unlock()
			return nil, ErrStorageFull
		}
	}
	// These are read before the usage, so that a job may be counted in both but never in neither.
	all, owned := s.arriving.used, s.arriving.owners[job.Owner]
	s.arriving.add(job.Owner, need)
	s.mu.Unlock()
	stored = func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.arriving.add(job.Owner, -need)
	}
	usage, err := s.store.Usage(ctx, job.Owner)
	if err == nil {
		usage.Promised, usage.Owned = usage.Promised+all, usage.Owned+owned
		err = s.fits(job.Owner, need, usage)
	}
	if err != nil {
		stored()
		return nil, err
	}
	return stored, nil
}

func (s *storage) fits(owner string, need int64, usage Usage) error {
	room := budget{size: usage.Stored + usage.Free, used: usage.Stored + usage.Promised, owners: map[string]int64{owner: usage.Owned}}
	remedy := "make room on the disk or in the broker"
	if s.quota > 0 && s.quota <= room.size {
		room.size, remedy = s.quota, "raise --max-storage"
	}
	switch free := max(0, room.size-room.used); {
	case need > free:
		return fault.New(fault.StorageFull, "the job needs about %s of storage and %s are left, with %s set aside for unfinished jobs; keep fewer draws, delete jobs that are no longer needed, or %s",
			mebibytes(need), mebibytes(free), mebibytes(usage.Promised), remedy)
	case owner != "" && !room.allows(owner, need, need): // without tokens there is nobody to leave room for
		return fault.New(fault.StorageFull, "the job needs about %s of storage, and your jobs have %s, which is your share; keep fewer draws, delete jobs that are no longer needed, or %s",
			mebibytes(need), mebibytes(usage.Owned), remedy)
	}
	return nil
}

// stall turns away the jobs that are about as large as a result that waits for room, until over is called.
func (s *storage) stall(job Job) (over func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stalled[job.ID] = job.Chunks.bytesHeld()
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.stalled, job.ID)
	}
}
