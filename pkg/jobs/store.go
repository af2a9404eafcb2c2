package jobs

import (
	"context"
	"fmt"
	"time"

	"github.com/chainmill/chainmill/pkg/fault"
)

// Format is the version of all that a [Store] holds: its layout, the records and the kinds' chunks.
const Format = "1"

// CheckFormat refuses a store that was written in another format.
func CheckFormat(found string) error {
	if found != Format {
		return fmt.Errorf("it has format %q, and this server reads format %q; use the server that wrote it, or a later one", found, Format)
	}
	return nil
}

// Errors that a [Store] returns or wraps.
var (
	ErrNotFound    error = fault.New(fault.NotFound, "there is no such job; it may have been deleted or have passed its ttl")
	ErrStorageFull error = fault.New(fault.StorageFull, "the server's storage is full; delete jobs that are no longer needed")
	ErrKeyTaken    error = fault.New(fault.WrongState, "another job has this idempotency key")
)

// Store keeps jobs and their chunks. It is safe for concurrent use. Package storetest has the tests
// that an implementation must pass.
type Store interface {
	// Put adds or replaces a job, together with those of its chunks that have Content: all of it or
	// nothing, durably. Its other chunks must be in the store already, or the error is ErrNotFound.
	// Only jobs of one owner share a chunk.
	// A replacement names at least the chunks that the job had. If another of the owner's jobs has
	// its idempotency key, the error is ErrKeyTaken.
	Put(ctx context.Context, job Job) error
	// Get returns a job, or ErrNotFound. Here and below, a damaged record reads as an [UnreadableJob].
	Get(ctx context.Context, id string) (Job, error)
	// WithKey returns the owner's job that has an idempotency key, or ErrNotFound.
	WithKey(ctx context.Context, owner, key string) (Job, error)
	// Usage returns how full the store is, and an owner's part in that.
	Usage(ctx context.Context, owner string) (Usage, error)
	// List returns an owner's newest jobs: at most limit, and, unless before is empty, only those
	// with a smaller ID.
	List(ctx context.Context, owner, before string, limit int) ([]Job, error)
	// Unfinished returns the jobs that are not in a final state, oldest first.
	Unfinished(ctx context.Context) ([]Job, error)
	// Expired returns the IDs of the jobs that expire before the given time.
	Expired(ctx context.Context, before time.Time) ([]string, error)
	// Delete removes a job, if it exists, and the chunks that no other job has.
	Delete(ctx context.Context, id string) error
	// Open returns what [Chunk.WriteStored] wrote, which stays readable until closed. The error is
	// ErrNotFound if no job has the chunk, and [Chunk.Damaged] if one has and it is missing.
	Open(ctx context.Context, chunk Chunk) (ChunkReader, error)
}

// Usage is how full a store is, in bytes.
type Usage struct {
	// Stored is the stored size of all chunks, counting a shared one once, and Promised sums [Job.Promised].
	Stored, Promised int64
	// Owned is one owner's part of the two together.
	Owned int64
	// Free is how much more can be stored, or Unbounded.
	Free int64
}

// Unbounded is the free space of a store that cannot tell.
const Unbounded = 1 << 56

// Stager is a [Store] that can write chunks ahead of the Put that names them.
type Stager interface {
	// Stage starts to write chunks, and returns at once. Release stops and removes those that no Put has taken.
	Stage(chunks Chunks) (release func())
}
