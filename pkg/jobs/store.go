package jobs

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/google/uuid"
)

// Errors that a [Store] returns or wraps.
var (
	ErrNotFound    error = Faultf(NotFound, "there is no such job; it may have been deleted or have passed its ttl")
	ErrStorageFull error = Faultf(StorageFull, "the server's storage is full; delete jobs that are no longer needed")
	ErrKeyTaken    error = Faultf(WrongState, "another job has this idempotency key")
)

// Store keeps jobs and their chunks. It is safe for concurrent use. Package storetest has the tests
// that an implementation must pass.
type Store interface {
	// Put adds or replaces a job, together with those of its chunks that have Content: all of it or
	// nothing, durably. Its other chunks must be in the store already, or the error is ErrNotFound.
	// A replacement names at least the chunks that the job had. If another of the owner's jobs has
	// its idempotency key, the error is ErrKeyTaken.
	Put(ctx context.Context, job Job) error
	// Get returns a job, or ErrNotFound.
	Get(ctx context.Context, id string) (Job, error)
	// WithKey returns the owner's job that has an idempotency key, or ErrNotFound.
	WithKey(ctx context.Context, owner, key string) (Job, error)
	// Usage returns the bytes of all chunks, counting a shared one once.
	Usage(ctx context.Context) (int64, error)
	// List returns an owner's newest jobs: at most limit, and, unless before is empty, only those
	// with a smaller ID.
	List(ctx context.Context, owner, before string, limit int) ([]Job, error)
	// Unfinished returns the jobs that are not in a final state, oldest first.
	Unfinished(ctx context.Context) ([]Job, error)
	// Expired returns the IDs of the jobs that expire before the given time.
	Expired(ctx context.Context, before time.Time) ([]string, error)
	// Delete removes a job, if it exists, and the chunks that no other job has.
	Delete(ctx context.Context, id string) error
	// Open returns a chunk's bytes, or ErrNotFound. They stay readable until closed.
	Open(ctx context.Context, chunk Chunk) (ChunkReader, error)
}

// Stager is a [Store] that can write chunks ahead of the Put that names them.
type Stager interface {
	// Stage starts to write chunks, and returns at once. Release undoes that for those that no Put has taken.
	Stage(chunks Chunks) (release func())
}

// ChunkReader reads a stored chunk.
type ChunkReader interface {
	io.ReaderAt
	io.Closer
}

// The roles of the chunks that the manager itself adds to a job.
const (
	RoleRequest = "request"
	RoleResult  = "result"
)

// Chunk is an immutable run of bytes. Jobs may share it.
type Chunk struct {
	ID string `json:"id"`
	// Role is what the chunk is to this job.
	Role string `json:"role"`
	Size int64  `json:"size"`
	// Content writes the Size bytes of a chunk that may not be stored yet, as often as it is asked.
	Content io.WriterTo `json:"-"`
}

// NewChunk returns a chunk whose content writes size bytes.
func NewChunk(role string, size int64, content io.WriterTo) Chunk {
	return Chunk{ID: newID(), Role: role, Size: size, Content: content}
}

// BytesChunk returns a chunk of bytes that are in memory. They must not change.
func BytesChunk(role string, content []byte) Chunk {
	return NewChunk(role, int64(len(content)), inMemory(content))
}

func newID() string { return uuid.Must(uuid.NewV7()).String() }

type inMemory []byte

func (b inMemory) WriteTo(w io.Writer) (int64, error) {
	n, err := w.Write(b)
	return int64(n), err
}

// Chunks are a job's chunks, in the order in which they were added.
type Chunks []Chunk

// WithRole returns the chunks that have the role.
func (chunks Chunks) WithRole(role string) Chunks {
	return slices.DeleteFunc(slices.Clone(chunks), func(c Chunk) bool { return c.Role != role })
}

// Read returns the bytes of the first chunk that has the role, or nil if none has. They must not be
// changed.
func (chunks Chunks) Read(ctx context.Context, store Store, role string) ([]byte, error) {
	i := slices.IndexFunc(chunks, func(c Chunk) bool { return c.Role == role })
	if i < 0 {
		return nil, nil
	}
	chunk := chunks[i]
	if content, ok := chunk.Content.(inMemory); ok {
		return content, nil
	}
	reader, err := store.Open(ctx, chunk)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	content := make([]byte, chunk.Size)
	_, err = io.ReadFull(io.NewSectionReader(reader, 0, chunk.Size), content)
	return content, err
}

// Stored returns the chunks without their content, for a job that refers to them once they are in
// the store.
func (chunks Chunks) Stored() Chunks {
	stored := slices.Clone(chunks)
	for i := range stored {
		stored[i].Content = nil
	}
	return stored
}

// bytesHeld is the size of the chunks that are in memory.
func (chunks Chunks) bytesHeld() (total int64) {
	for _, chunk := range chunks {
		if chunk.Content != nil {
			total += chunk.Size
		}
	}
	return total
}
