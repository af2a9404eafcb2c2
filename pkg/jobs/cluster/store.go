package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"github.com/chainmill/chainmill/pkg/jobs"
)

// Store is a [jobs.Store] in JetStream. Any number of processes may have it open.
type Store struct {
	// name is this process's, and is never used again.
	name            string
	log             *zap.Logger
	scratch         string
	conn            *nats.Conn
	js              jetstream.JetStream
	records, chunks jetstream.Stream
	lease           time.Duration
	index           *index
	feed            jetstream.ConsumeContext
	census          atomic.Pointer[census] // nil while the broker is away
	garbage         sync.Map               // chunk ID to doom
	reserve         sync.Mutex             // held while the reserve is lent or restored

	// patience ends when the store is to stop waiting for the broker.
	patience   context.Context
	giveUp     context.CancelFunc
	stop       context.CancelFunc
	background sync.WaitGroup
}

// Open connects to the broker and reads the records.
func Open(ctx context.Context, o Options) (_ *Store, err error) {
	if err := os.MkdirAll(o.Scratch, 0o700); err != nil {
		return nil, err
	}
	s := &Store{name: uuid.NewString(), log: o.Log, scratch: o.Scratch, index: newIndex()}
	if s.conn, err = connect(o); err != nil {
		return nil, fmt.Errorf("connecting to NATS: %w", err)
	}
	if err = s.setUp(ctx, o); err != nil {
		s.disconnect()
		return nil, err
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.patience, s.giveUp = context.WithCancel(ctx)
	s.background.Go(func() { s.keepLease(ctx) })
	s.background.Go(func() { s.collect(ctx) })
	return s, nil
}

func (s *Store) setUp(ctx context.Context, o Options) (err error) {
	if payload := s.conn.MaxPayload(); payload < leastPayload {
		return fmt.Errorf("the broker's max_payload is %d bytes, and must be at least %d", payload, leastPayload)
	}
	if o.Copies == 0 && s.conn.ConnectedClusterName() != "" {
		o.Copies = 3
	}
	if s.js, err = jetstream.New(s.conn, jetstream.WithDefaultTimeout(brokerTimeout)); err != nil {
		return err
	}
	// Only a deletion removes versions of a record, so a reader that has reached a sequence number has
	// missed nothing. No stream allows direct reads, which a node that lags may answer.
	if s.records, err = ensure(ctx, s.js, jetstream.StreamConfig{Name: recordStream, Subjects: []string{recordPrefix + "*"}, Replicas: o.Copies, AllowRollup: true}); err != nil {
		return err
	}
	if s.chunks, err = ensure(ctx, s.js, jetstream.StreamConfig{Name: chunkStream, Subjects: []string{chunkPrefix + "*.*"}, Replicas: o.Copies, MaxMsgsPerSubject: 1}); err != nil {
		return err
	}
	leases, err := ensure(ctx, s.js, jetstream.StreamConfig{Name: leaseStream, Subjects: []string{leasePrefix + "*"}, Replicas: o.Copies, MaxMsgsPerSubject: 1, MaxAge: o.Lease})
	if err != nil {
		return err
	}
	s.lease = leases.CachedInfo().Config.MaxAge
	return cmp.Or(s.renew(ctx), s.keepReserve(ctx))
}

// Close ends the use of the store.
func (s *Store) Close() error {
	s.stop()
	s.background.Wait()
	s.disconnect()
	return nil
}

func (s *Store) disconnect() {
	if s.feed != nil {
		s.feed.Stop()
	}
	s.conn.Close()
}

// Put implements [jobs.Store]. A job that has an attempt number is written only while that attempt is
// the job's latest and has not ended. Such a write waits for a broker that is away.
func (s *Store) Put(ctx context.Context, job jobs.Job) error {
	if job.Attempt == 0 {
		return s.add(ctx, record{Job: job})
	}
	for {
		err := s.putFenced(ctx, job)
		if !errors.Is(err, errAway) {
			return err
		}
		if !pause(s.patience, retryPause) {
			return jobs.ErrSuperseded
		}
	}
}

func (s *Store) add(ctx context.Context, next record) error {
	admit := func(current *record) (*record, error) {
		if current != nil && current.ID != next.ID {
			return nil, jobs.ErrKeyTaken
		}
		return &next, nil
	}
	return s.putWithChunks(ctx, next.Job, admit)
}

func (s *Store) putFenced(ctx context.Context, job jobs.Job) error {
	errRepeated := errors.New("written already, though the broker's answer was lost")
	err := s.putWithChunks(ctx, job, func(current *record) (*record, error) {
		switch {
		case current == nil || current.ID != job.ID || current.Attempt != job.Attempt:
			return nil, jobs.ErrSuperseded
		case current.State.Final() && !current.Finished.Equal(job.Finished):
			return nil, jobs.ErrSuperseded
		case current.State.Final() && len(current.Chunks) >= len(job.Chunks): // or its outputs had waited for room
			return nil, errRepeated
		}
		next := *current
		if next.Job = job; job.Claimed.IsZero() {
			next.Holder = ""
		}
		return &next, nil
	})
	if errors.Is(err, errRepeated) {
		return nil
	}
	return err
}

// putWithChunks writes the chunks first, so that no record names one that is missing.
func (s *Store) putWithChunks(ctx context.Context, job jobs.Job, change func(*record) (*record, error)) error {
	if err := s.current(ctx); err != nil {
		return err
	}
	if _, err := change(s.index.at(subjectOf(job))); err != nil {
		return err
	}
	begun, err := s.upload(ctx, job.Chunks)
	if err == nil {
		err = s.update(ctx, subjectOf(job), change)
	}
	// After any other error the record may yet be stored.
	if errors.Is(err, jobs.ErrStorageFull) || errors.Is(err, jobs.ErrKeyTaken) || errors.Is(err, jobs.ErrSuperseded) {
		for _, id := range begun {
			if !s.index.has(id) {
				_ = s.purge(ctx, id, 0) // at worst a stray
			}
		}
	}
	return err
}

// update replaces the record at a subject by what change makes of it, again if another process got in
// first. Nil is no record. When it returns, the index has the write.
func (s *Store) update(ctx context.Context, subject string, change func(current *record) (*record, error)) error {
	for {
		current, revision := s.index.at(subject), uint64(0)
		if current != nil {
			revision = current.revision
		}
		next, err := change(current)
		if err != nil {
			return err
		}
		if err = s.write(ctx, subject, revision, next); !errors.Is(err, errConflict) {
			return err
		}
		last, err := s.records.GetLastMsgForSubject(ctx, subject)
		switch err = classify(err); {
		case errors.Is(err, jobs.ErrNotFound): // the other write is still in flight
		case err != nil:
			return err
		case current == nil && len(last.Data) == 0: // the key of a deleted job
			if err = s.write(ctx, subject, last.Sequence, next); !errors.Is(err, errConflict) {
				return err
			}
		default:
			if err = s.index.reach(ctx, last.Sequence); err != nil {
				return err
			}
		}
	}
}

func (s *Store) write(ctx context.Context, subject string, revision uint64, next *record) (err error) {
	message := nats.NewMsg(subject)
	if next == nil {
		message.Header.Set(jetstream.MsgRollup, jetstream.MsgRollupSubject)
	} else if message.Data, err = jobs.EncodeRecord(next); err != nil {
		return err
	}
	ack, err := s.js.PublishMsg(ctx, message, jetstream.WithExpectLastSequencePerSubject(revision))
	if err != nil {
		return classify(err)
	}
	return s.index.reach(ctx, ack.Sequence)
}

// current brings the index up to date, or fails at once if the broker is known to be away.
func (s *Store) current(ctx context.Context) error {
	if err := s.Ready(); err != nil {
		return err
	}
	return s.catchUp(ctx)
}

func found(r *record, err error) (jobs.Job, error) {
	if err != nil || r == nil {
		return jobs.Job{}, cmp.Or(err, jobs.ErrNotFound)
	}
	return r.Job, nil
}

// Get implements [jobs.Store].
func (s *Store) Get(ctx context.Context, id string) (jobs.Job, error) {
	err := s.current(ctx)
	r, _ := s.index.get(id)
	return found(r, err)
}

// WithKey implements [jobs.Store].
func (s *Store) WithKey(ctx context.Context, owner, key string) (jobs.Job, error) {
	err := s.current(ctx)
	return found(s.index.at(keySubject(owner, key)), err)
}

// read looks at the index once that is up to date.
func (s *Store) read(ctx context.Context, look func(*index)) error {
	if err := s.current(ctx); err != nil {
		return err
	}
	s.index.mu.Lock()
	defer s.index.mu.Unlock()
	look(s.index)
	return nil
}

// Usage implements [jobs.Store]. The broker does not tell its clients how much room it has.
func (s *Store) Usage(ctx context.Context, owner string) (usage jobs.Usage, err error) {
	err = s.read(ctx, func(x *index) {
		usage = jobs.Usage{Stored: x.stored, Promised: x.promised, Owned: x.owned[owner], Free: jobs.Unbounded}
	})
	return usage, err
}

// List implements [jobs.Store].
func (s *Store) List(ctx context.Context, owner, before string, limit int) (list []jobs.Job, err error) {
	err = s.read(ctx, func(x *index) {
		ids := x.byOwner[owner]
		end := len(ids)
		if before != "" {
			end, _ = slices.BinarySearch(ids, before)
		}
		for _, id := range slices.Backward(ids[max(0, end-limit):end]) {
			list = append(list, x.byID[id].Job)
		}
	})
	return list, err
}

// Unfinished implements [jobs.Store].
func (s *Store) Unfinished(ctx context.Context) (list []jobs.Job, err error) {
	err = s.read(ctx, func(x *index) {
		for _, r := range x.unfinished {
			list = append(list, r.Job)
		}
	})
	slices.SortFunc(list, func(a, b jobs.Job) int { return strings.Compare(a.ID, b.ID) })
	return list, err
}

// Expired implements [jobs.Store].
func (s *Store) Expired(ctx context.Context, before time.Time) (ids []string, err error) {
	err = s.read(ctx, func(x *index) {
		for id, r := range x.byID {
			if expires := r.Expires(); !expires.IsZero() && expires.Before(before) {
				ids = append(ids, id)
			}
		}
	})
	return ids, err
}

// Delete implements [jobs.Store]. The chunks' space is freed a little later.
func (s *Store) Delete(ctx context.Context, id string) error {
	job, err := s.Get(ctx, id)
	if err == nil {
		err = s.remove(ctx, job, func(*record) bool { return true })
	}
	if errors.Is(err, jobs.ErrNotFound) {
		return nil
	}
	return err
}

var errSpared = errors.New("the job is not to be removed")

// remove deletes a job, provided that its latest record meets a condition.
func (s *Store) remove(ctx context.Context, job jobs.Job, condition func(*record) bool) error {
	mark := func() error {
		return s.update(ctx, subjectOf(job), func(current *record) (*record, error) {
			if current == nil || current.ID != job.ID {
				return nil, jobs.ErrNotFound
			} else if !condition(current) {
				return nil, errSpared
			}
			job = current.Job
			return nil, nil
		})
	}
	err := mark()
	if errors.Is(err, jobs.ErrStorageFull) {
		err = s.lendReserve(ctx, mark)
	}
	for _, chunk := range job.Chunks { // also if that failed, since its answer may have been lost
		s.garbage.Store(chunk.ID, doom{due: time.Now().Add(readersGrace)})
	}
	return err
}
