package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/chainmill/chainmill/pkg/jobs"
)

// A chunk is a row of messages, so that any part can be read alone. JetStream's object store reads
// only from the start.
func pieceSubject(chunk string, piece int64) string {
	return fmt.Sprintf("%s%s.%d", chunkPrefix, chunk, piece)
}

const piecesInFlight = 8

// upload stores the chunks that no record names yet.
func (s *Store) upload(ctx context.Context, chunks jobs.Chunks) (err error) {
	var (
		sends errgroup.Group
		begun []string
	)
	sends.SetLimit(piecesInFlight)
	// A failure stops further pieces, but those in flight are awaited, so that a purge finds them all.
	sending, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	send := func(subject string, piece []byte) error {
		sends.Go(func() error {
			_, err := s.js.Publish(ctx, subject, piece)
			if err = classify(err); err != nil {
				stop(err)
			}
			return nil
		})
		return context.Cause(sending)
	}
	for _, chunk := range chunks {
		if err == nil && !s.index.has(chunk.ID) {
			if chunk.Content == nil {
				err = jobs.ErrNotFound
				break
			}
			begun = append(begun, chunk.ID)
			err = (&cutter{chunk: chunk, send: send}).cut()
		}
	}
	_ = sends.Wait() // a failure is the cause of sending
	if failure := context.Cause(sending); failure != nil {
		err = failure
	}
	if errors.Is(err, jobs.ErrStorageFull) {
		for _, id := range begun {
			err = errors.Join(err, s.purge(ctx, id, 0))
		}
	}
	return err
}

// cutter cuts a chunk's content into pieces.
type cutter struct {
	chunk   jobs.Chunk
	send    func(subject string, piece []byte) error
	piece   []byte
	written int64
}

func (c *cutter) cut() error {
	if _, err := c.chunk.Content.WriteTo(c); err != nil {
		return err
	}
	if c.written != c.chunk.Size {
		return fmt.Errorf("a chunk of %d bytes wrote %d", c.chunk.Size, c.written)
	}
	return nil
}

func (c *cutter) Write(content []byte) (int, error) {
	for rest := content; len(rest) > 0; {
		n := min(len(rest), pieceSize-len(c.piece))
		c.piece, rest, c.written = append(c.piece, rest[:n]...), rest[n:], c.written+int64(n)
		if len(c.piece) == pieceSize || c.written == c.chunk.Size {
			if err := c.send(pieceSubject(c.chunk.ID, (c.written-1)/pieceSize), c.piece); err != nil {
				return 0, err
			}
			c.piece = nil
		}
	}
	return len(content), nil
}

func (s *Store) fetch(ctx context.Context, chunk string, piece int64) ([]byte, error) {
	message, err := s.chunks.GetLastMsgForSubject(ctx, pieceSubject(chunk, piece))
	if err != nil {
		return nil, classify(err)
	}
	return message.Data, nil
}

// Open implements [jobs.Store]. A reader outlasts the deletion of its job by readersGrace.
func (s *Store) Open(ctx context.Context, chunk jobs.Chunk) (_ jobs.ChunkReader, err error) {
	if !s.index.has(chunk.ID) {
		if err := s.current(ctx); err != nil {
			return nil, err
		} else if !s.index.has(chunk.ID) {
			return nil, jobs.ErrNotFound
		}
	}
	if chunk.Size <= pieceSize {
		var content []byte
		if chunk.Size > 0 {
			content, err = s.fetch(ctx, chunk.ID, 0)
		}
		return smallReader{bytes.NewReader(content)}, err
	}
	file, err := os.CreateTemp(s.scratch, "chunk")
	if err != nil {
		return nil, err
	}
	// Without a name, the file goes with the process however that ends.
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	ctx = context.WithoutCancel(ctx) // a cancelled job still reads its draws, to summarise them
	return &spool{File: file, size: chunk.Size, have: map[int64]bool{}, fetch: func(piece int64) ([]byte, error) { return s.fetch(ctx, chunk.ID, piece) }}, nil
}

type smallReader struct{ io.ReaderAt }

func (smallReader) Close() error { return nil }

// spool fetches each piece once, into a sparse file, since a table of draws is read in strides.
type spool struct {
	*os.File
	size  int64
	fetch func(piece int64) ([]byte, error)

	mu   sync.Mutex
	have map[int64]bool
}

func (s *spool) ReadAt(dst []byte, offset int64) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for piece := offset / pieceSize; piece*pieceSize < min(offset+int64(len(dst)), s.size); piece++ {
		if s.have[piece] {
			continue
		}
		content, err := s.fetch(piece)
		if err == nil {
			_, err = s.WriteAt(content, piece*pieceSize)
		}
		if err != nil {
			return 0, err
		}
		s.have[piece] = true
	}
	return s.File.ReadAt(dst, offset)
}

const (
	// readersGrace is how long a deleted job's chunks are kept, for the downloads and continuations
	// that had begun.
	readersGrace = time.Minute
	// strayGrace is how long a chunk may be stored before a record names it.
	strayGrace = time.Hour
)

// doom says when a chunk goes, unless a record names it by then.
type doom struct {
	due time.Time
	// before, if set, spares the pieces from that sequence number on: those of a repeated upload.
	before uint64
}

func (s *Store) collect(ctx context.Context) {
	for searched := (time.Time{}); pause(ctx, readersGrace/4); {
		err := s.current(ctx)
		if err == nil && time.Since(searched) > strayGrace {
			searched, err = time.Now(), s.findStrays(ctx)
		}
		if err == nil {
			err = s.purgeDue(ctx, time.Now())
		}
		if err != nil && !errors.Is(err, errAway) {
			s.log.Error("freeing the space of deleted jobs", zap.Error(err))
		}
	}
}

// findStrays dooms what failed writes and dead replicas have left.
func (s *Store) findStrays(ctx context.Context) error {
	subjects, last, err := s.subjects(ctx, chunkStream, chunkPrefix+"*.*")
	for subject := range subjects {
		if id, _, _ := strings.Cut(strings.TrimPrefix(subject, chunkPrefix), "."); !s.index.has(id) {
			s.garbage.LoadOrStore(id, doom{due: time.Now().Add(strayGrace), before: last + 1})
		}
	}
	return err
}

func (s *Store) purgeDue(ctx context.Context, now time.Time) error {
	for key, value := range s.garbage.Range {
		if id, doom := key.(string), value.(doom); now.After(doom.due) {
			if !s.index.has(id) {
				if err := s.purge(ctx, id, doom.before); err != nil {
					return err
				}
			}
			s.garbage.CompareAndDelete(key, value)
		}
	}
	return nil
}

func (s *Store) purge(ctx context.Context, chunk string, before uint64) error {
	return classify(s.chunks.Purge(ctx, jetstream.WithPurgeSubject(chunkPrefix+chunk+".*"), jetstream.WithPurgeSequence(before)))
}
