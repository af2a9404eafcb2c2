// Package storetest is the one suite of tests for every implementation of [jobs.Store].
package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/jobs"
)

// Backend makes a new, empty store for a test. Each call of the function that it returns opens that
// store as a restarted server would, and ends the use of the one opened before.
type Backend func(t *testing.T) (open func() jobs.Store)

// Run runs the suite.
func Run(t *testing.T, backend Backend) {
	for name, test := range map[string]func(fixture){
		"JobsAndChunksSurviveARestart": survivesRestart,
		"ListPagesByOwner":             listPages,
		"UnfinishedAndExpired":         unfinishedAndExpired,
		"ChunksLiveWhileAJobHasThem":   sharedChunks,
		"AKeyNamesOneJobOfAnOwner":     idempotencyKeys,
		"UsageCountsEachChunkOnce":     usage,
		"PutIsAllOrNothing":            allOrNothing,
		"OneFailedPutSparesTheOthers":  concurrentPuts,
	} {
		t.Run(name, func(t *testing.T) {
			open := backend(t)
			test(fixture{T: t, store: open(), reopen: open})
		})
	}
}

type fixture struct {
	*testing.T
	store  jobs.Store
	reopen func() jobs.Store
}

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// sizes span the ways in which a back end may keep a chunk.
var sizes = []int{0, 10, 100_000, 3_000_000}

func newJob(number int, owner string, state jobs.State, chunks ...jobs.Chunk) jobs.Job {
	return jobs.Job{ID: fmt.Sprintf("job-%04d", number), State: state, Created: epoch,
		Submission: jobs.Submission{Owner: owner, Kind: "test", Chunks: chunks}}
}

func content(size int) []byte {
	random := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	return random
}

func chunksOfEachSize() (chunks jobs.Chunks) {
	for _, size := range sizes {
		chunks = append(chunks, jobs.BytesChunk(fmt.Sprint(size), content(size)))
	}
	return chunks
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) put(job jobs.Job) {
	f.Helper()
	f.must(f.store.Put(f.Context(), job))
}

func (f fixture) wantContent(chunks jobs.Chunks) {
	f.Helper()
	for _, size := range sizes {
		got, err := chunks.Stored().Read(f.Context(), f.store, fmt.Sprint(size))
		if err != nil || !bytes.Equal(got, content(size)) {
			f.Errorf("the chunk of %d bytes reads as %d other bytes, with error %v", size, len(got), err)
		}
	}
}

func (f fixture) wantGone(chunks jobs.Chunks) {
	f.Helper()
	for _, chunk := range chunks {
		if _, err := f.store.Open(f.Context(), chunk); !errors.Is(err, jobs.ErrNotFound) {
			f.Errorf("opening the chunk of %d bytes: %v, want not found", chunk.Size, err)
		}
	}
}

func (f fixture) wantIDs(list []jobs.Job, err error, numbers ...int) {
	f.Helper()
	f.must(err)
	if !slices.EqualFunc(list, numbers, func(job jobs.Job, n int) bool { return job.ID == newJob(n, "", "").ID }) {
		f.Errorf("got %v, want the jobs %v", list, numbers)
	}
}

func survivesRestart(f fixture) {
	job := newJob(1, "ann", jobs.Queued, chunksOfEachSize()[:2]...)
	f.put(job)
	job.Chunks = append(job.Chunks.Stored(), chunksOfEachSize()[2:]...)
	job.State, job.Finished, job.Label, job.Timeout = jobs.Failed, epoch.Add(time.Second), "naïve\n\x00", time.Minute
	job.Fault, job.Warnings = fault.New(fault.TimedOut, "late").At("/timeout"), []fault.Warning{{Code: "a", Message: "b"}}
	f.put(job)

	f.store = f.reopen()
	got, err := f.store.Get(f.Context(), job.ID)
	f.must(err)
	if job.Chunks = job.Chunks.Stored(); !reflect.DeepEqual(got, job) {
		f.Errorf("got %+v, want %+v", got, job)
	}
	f.wantContent(got.Chunks)
	if _, err := f.store.Get(f.Context(), "job-0002"); !errors.Is(err, jobs.ErrNotFound) {
		f.Errorf("getting another job: %v, want not found", err)
	}
}

func listPages(f fixture) {
	// One name is empty, and one starts another.
	owners := []string{"", "ann", "anna"}
	for n := range 12 {
		f.put(newJob(n, owners[n%3], jobs.Succeeded))
	}
	for i, owner := range owners {
		first, err := f.store.List(f.Context(), owner, "", 3)
		f.wantIDs(first, err, i+9, i+6, i+3)
		rest, err := f.store.List(f.Context(), owner, first[2].ID, 3)
		f.wantIDs(rest, err, i)
	}
	none, err := f.store.List(f.Context(), "an", "", 3)
	f.wantIDs(none, err)
}

func unfinishedAndExpired(f fixture) {
	for n := range 5 {
		f.put(newJob(n, "ann", jobs.Queued))
	}
	for n, ttl := range map[int]time.Duration{0: 0, 1: time.Minute, 2: time.Hour} {
		job := newJob(n, "ann", jobs.Succeeded)
		job.Finished, job.TTL = epoch, ttl
		f.put(job)
	}
	f.store = f.reopen()
	unfinished, err := f.store.Unfinished(f.Context())
	f.wantIDs(unfinished, err, 3, 4)
	wantExpired := func(ids ...string) {
		f.Helper()
		if got, err := f.store.Expired(f.Context(), epoch.Add(2*time.Minute)); err != nil || !slices.Equal(got, ids) {
			f.Errorf("expired: %v, %v; want %v", got, err, ids)
		}
	}
	wantExpired("job-0001")

	for _, id := range []string{"job-0001", "job-0003", "job-0003"} {
		f.must(f.store.Delete(f.Context(), id))
	}
	unfinished, err = f.store.Unfinished(f.Context())
	f.wantIDs(unfinished, err, 4)
	wantExpired()
	all, err := f.store.List(f.Context(), "ann", "", 10)
	f.wantIDs(all, err, 4, 2, 0)
}

func sharedChunks(f fixture) {
	chunks := chunksOfEachSize()
	f.put(newJob(1, "ann", jobs.Succeeded, chunks...))
	f.put(newJob(2, "ann", jobs.Succeeded, chunks.Stored()...))
	f.must(f.store.Delete(f.Context(), "job-0001"))
	f.store = f.reopen()
	f.wantContent(chunks)

	largest := chunks[len(chunks)-1]
	reader, err := f.store.Open(f.Context(), largest)
	f.must(err)
	defer reader.Close()
	f.must(f.store.Delete(f.Context(), "job-0002"))
	f.wantGone(chunks)
	if got, err := io.ReadAll(io.NewSectionReader(reader, 0, largest.Size)); err != nil || !bytes.Equal(got, content(int(largest.Size))) {
		f.Errorf("a chunk that was open when its job was deleted gave %d bytes and %v", len(got), err)
	}
}

// failing is content that cannot be written.
type failing struct{}

func (failing) WriteTo(io.Writer) (int64, error) { return 0, io.ErrUnexpectedEOF }

func allOrNothing(f fixture) {
	for _, size := range sizes[1:] {
		for name, bad := range map[string]jobs.Chunk{
			"missing": jobs.NewChunk("bad", int64(size), nil),
			"failing": jobs.NewChunk("bad", int64(size), failing{}),
			"short":   jobs.NewChunk("bad", int64(size), jobs.BytesChunk("", []byte("x")).Content),
		} {
			job := newJob(1, "ann", jobs.Queued, append(chunksOfEachSize(), bad)...)
			if err := f.store.Put(f.Context(), job); err == nil || name == "missing" && !errors.Is(err, jobs.ErrNotFound) {
				f.Errorf("a job with a %s chunk of %d bytes gave %v", name, size, err)
			}
			f.wantGone(job.Chunks)
			unfinished, err := f.store.Unfinished(f.Context())
			f.wantIDs(unfinished, err)
		}
	}
}

func concurrentPuts(f fixture) {
	var puts sync.WaitGroup
	var want []int
	for n := range 64 {
		chunk, valid := jobs.BytesChunk("a", []byte("a")), n%8 != 0
		if valid {
			want = append(want, n)
		} else {
			chunk.Content = nil
		}
		puts.Go(func() {
			if err := f.store.Put(f.Context(), newJob(n, "ann", jobs.Queued, chunk)); (err == nil) != valid {
				f.Errorf("job %d: %v", n, err)
			}
		})
	}
	puts.Wait()
	unfinished, err := f.reopen().Unfinished(f.Context())
	f.wantIDs(unfinished, err, want...)
}

func idempotencyKeys(f fixture) {
	first, second, other := newJob(1, "ann", jobs.Queued), newJob(2, "ann", jobs.Queued), newJob(3, "bob", jobs.Queued)
	first.Idempotency.Key, second.Idempotency.Key, other.Idempotency.Key = "k", "k", "k"
	f.put(first)
	f.put(first)
	f.put(other)
	f.store = f.reopen()
	if err := f.store.Put(f.Context(), second); !errors.Is(err, jobs.ErrKeyTaken) {
		f.Errorf("a second job with the key got %v", err)
	}
	if job, err := f.store.WithKey(f.Context(), "ann", "k"); err != nil || job.ID != first.ID {
		f.Errorf("the key names %q, %v", job.ID, err)
	}
	f.must(f.store.Delete(f.Context(), first.ID))
	if _, err := f.store.WithKey(f.Context(), "ann", "k"); !errors.Is(err, jobs.ErrNotFound) {
		f.Errorf("the key of a deleted job got %v", err)
	}
	f.put(second)
}

func usage(f fixture) {
	want := func(stored, promised, owned int64) {
		f.Helper()
		got, err := f.store.Usage(f.Context(), "ann")
		if want := (jobs.Usage{Stored: stored, Promised: promised, Owned: owned, Free: got.Free}); got != want || got.Free <= 0 || err != nil {
			f.Errorf("the usage is %+v (%v), want %+v", got, err, want)
		}
	}
	const size = 3_100_010 + 4*(1+2+46) // with the checksums
	chunks := chunksOfEachSize()
	second, other := newJob(2, "ann", jobs.Queued, chunks.Stored()...), newJob(3, "bob", jobs.Queued, jobs.BytesChunk("a", content(7)))
	second.Promised, other.Promised = 500, 60
	for _, job := range []jobs.Job{newJob(1, "ann", jobs.Succeeded, chunks...), second, second, other} {
		f.put(job)
	}
	f.store = f.reopen()
	want(size+11, 560, size+500)
	second.State, second.Promised = jobs.Cancelled, 0
	f.put(second)
	want(size+11, 60, size)
	f.must(errors.Join(f.store.Delete(f.Context(), "job-0001"), f.store.Delete(f.Context(), other.ID)))
	want(size, 0, size)
	f.must(f.store.Delete(f.Context(), second.ID))
	want(0, 0, 0)
}
