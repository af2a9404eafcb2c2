package jobs

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
)

// ChunkReader reads a chunk as it is stored. [Chunk.Open] is what checks it.
type ChunkReader interface {
	io.ReaderAt
	io.Closer
}

// BytesReader returns the reader of a chunk that has been read whole.
func BytesReader(content []byte) ChunkReader { return bytesReader{bytes.NewReader(content)} }

type bytesReader struct{ io.ReaderAt }

func (bytesReader) Close() error { return nil }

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
	// Summed says that checksums follow the stored content. The first release wrote none.
	Summed bool `json:"summed,omitempty"`
	// Content writes the Size bytes of a chunk that may not be stored yet, as often as it is asked.
	Content io.WriterTo `json:"-"`
}

// NewChunk returns a chunk whose content writes size bytes.
func NewChunk(role string, size int64, content io.WriterTo) Chunk {
	return Chunk{ID: newID(), Role: role, Size: size, Summed: true, Content: content}
}

// BytesChunk returns a chunk of bytes that are in memory. They must not change.
func BytesChunk(role string, content []byte) Chunk {
	return NewChunk(role, int64(len(content)), inMemory(content))
}

// StoredSize is the bytes that a store keeps.
func (c Chunk) StoredSize() int64 {
	if !c.Summed {
		return c.Size
	}
	return c.Size + sumSize*blocksIn(c.Size)
}

// WriteStored writes the bytes that a store keeps.
func (c Chunk) WriteStored(w io.Writer) error {
	summing := &summer{to: w, first: firstSum(c), sum: firstSum(c), left: c.Size}
	n, err := c.Content.WriteTo(summing)
	switch {
	case err != nil:
	case n != c.Size:
		err = fmt.Errorf("the %s chunk has %d bytes, not %d", c.Role, n, c.Size)
	case c.Summed:
		_, err = w.Write(summing.sums)
	}
	return err
}

// Open returns a reader of the chunk's content.
func (c Chunk) Open(ctx context.Context, store Store) (*Reader, error) {
	if content, ok := c.Content.(inMemory); ok {
		return &Reader{chunk: c, stored: BytesReader(content)}, nil
	}
	stored, err := store.Open(ctx, c)
	if err != nil {
		return nil, err
	}
	return newReader(c, stored)
}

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
	reader, err := chunk.Open(ctx, store)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	content := make([]byte, chunk.Size)
	_, err = reader.ReadAt(content, 0)
	if err != nil {
		return nil, err
	}
	return content, nil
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
