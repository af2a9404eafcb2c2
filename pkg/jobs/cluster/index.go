package cluster

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/chainmill/chainmill/pkg/jobs"
)

// record is one version of a job. While the job is unfinished, it is also its place in the queue.
type record struct {
	jobs.Job
	// Holder is the replica that runs this attempt, if any does.
	Holder string `json:"holder,omitempty"`
	// Cancelling asks the holder to stop.
	Cancelling bool `json:"cancelling,omitempty"`
	// Confirmed says that a repetition of the submission has been answered with this job.
	Confirmed bool `json:"confirmed,omitempty"`

	// first and revision are the sequence numbers of the job's first version and of this one.
	first, revision uint64
	seen            time.Time
}

// subjectOf gives all jobs with one idempotency key the same subject, so that only one can be written.
func subjectOf(job jobs.Job) string {
	if job.Idempotency.Key == "" {
		return recordPrefix + job.ID
	}
	return keySubject(job.Owner, job.Idempotency.Key)
}

func keySubject(owner, key string) string {
	return fmt.Sprintf("%s%x", recordPrefix, sha256.Sum256(fmt.Appendf(nil, "%q%q", owner, key)))
}

// marker is the message that deleted a job.
type marker struct {
	sequence uint64
	seen     time.Time
}

// index is this process's copy of the stream of records. Its records are immutable.
type index struct {
	mu                          sync.Mutex
	position                    uint64
	bySubject, byID, unfinished map[string]*record
	byOwner                     map[string][]string // sorted IDs
	references                  map[string]int      // by chunk
	markers                     map[string]marker   // by subject
	// These are as in [jobs.Usage].
	stored, promised int64
	owned            map[string]int64
	// changed has a channel for each job that is being watched, and under "" one for any job.
	changed map[string]chan struct{}
}

func newIndex() *index {
	return &index{
		bySubject: map[string]*record{}, byID: map[string]*record{}, unfinished: map[string]*record{},
		byOwner: map[string][]string{}, references: map[string]int{}, owned: map[string]int64{}, changed: map[string]chan struct{}{},
		markers: map[string]marker{},
	}
}

// apply files a message of the stream. A nil record is a deletion.
func (x *index) apply(subject string, sequence uint64, next *record) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if sequence <= x.position {
		return
	}
	x.position = sequence
	x.signal("")
	delete(x.markers, subject)
	if next == nil {
		x.markers[subject] = marker{sequence, time.Now()}
	}
	x.replace(subject, sequence, next)
}

// forget removes a record whose deletion the index has missed, unless it has changed since.
func (x *index) forget(subject string, stale *record) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.bySubject[subject] == stale {
		x.replace(subject, 0, nil)
	}
}

func (x *index) replace(subject string, sequence uint64, next *record) {
	old := x.bySubject[subject]
	if old != nil {
		x.signal(old.ID)
		x.count(old, -1)
		delete(x.bySubject, subject)
		delete(x.byID, old.ID)
		delete(x.unfinished, old.ID)
	}
	same := old != nil && next != nil && old.ID == next.ID
	if old != nil && !same {
		at, _ := slices.BinarySearch(x.byOwner[old.Owner], old.ID)
		x.byOwner[old.Owner] = slices.Delete(x.byOwner[old.Owner], at, at+1)
	}
	if next == nil {
		return
	}
	next.first, next.revision, next.seen = sequence, sequence, time.Now()
	if same {
		next.first = old.first
	} else {
		at, _ := slices.BinarySearch(x.byOwner[next.Owner], next.ID)
		x.byOwner[next.Owner] = slices.Insert(x.byOwner[next.Owner], at, next.ID)
	}
	x.count(next, 1)
	x.bySubject[subject], x.byID[next.ID] = next, next
	if !next.State.Final() {
		x.unfinished[next.ID] = next
	}
}

// count adds a record to the usage, or with a change of -1 takes it away.
func (x *index) count(r *record, change int) {
	stored, promised := int64(0), int64(change)*r.Promised
	for _, chunk := range r.Chunks {
		if x.references[chunk.ID] == 0 {
			stored += chunk.StoredSize()
		}
		if x.references[chunk.ID] += change; x.references[chunk.ID] == 0 {
			stored -= chunk.StoredSize()
			delete(x.references, chunk.ID)
		}
	}
	x.stored, x.promised = x.stored+stored, x.promised+promised
	x.owned[r.Owner] += stored + promised
}

func (x *index) signal(id string) {
	if changed := x.changed[id]; changed != nil {
		close(changed)
		delete(x.changed, id)
	}
}

func (x *index) watch(id string) <-chan struct{} {
	if x.changed[id] == nil {
		x.changed[id] = make(chan struct{})
	}
	return x.changed[id]
}

// get returns a job's record or nil, and, if it is unfinished, a channel that is closed at its next change.
func (x *index) get(id string) (*record, <-chan struct{}) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if r := x.unfinished[id]; r != nil {
		return r, x.watch(id)
	}
	return x.byID[id], nil
}

func (x *index) at(subject string) *record {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.bySubject[subject]
}

func (x *index) has(chunk string) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.references[chunk] > 0
}

// progress returns the sequence number that the index has reached, and a channel that is closed at the next.
func (x *index) progress() (uint64, <-chan struct{}) {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.position, x.watch("")
}

// queue returns the unfinished jobs, in no order.
func (x *index) queue() []*record {
	x.mu.Lock()
	defer x.mu.Unlock()
	queue := make([]*record, 0, len(x.unfinished))
	for _, r := range x.unfinished {
		queue = append(queue, r)
	}
	return queue
}
