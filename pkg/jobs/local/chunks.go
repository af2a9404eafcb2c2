package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sync/errgroup"

	"github.com/chainmill/chainmill/pkg/jobs"
)

// contentKey holds a small chunk in a bucket of its own. bbolt rewrites a whole leaf at each change,
// so as a plain value it would be copied again whenever a neighbour was added.
var contentKey = []byte("content")

// isLarge reports whether a chunk is worth a file, and so two syncs that no other job shares.
func isLarge(chunk jobs.Chunk) bool { return chunk.Size > 256<<10 }

func (s *Store) path(id string) string { return filepath.Join(s.chunkDir, id) }

// Stage implements [jobs.Stager].
func (s *Store) Stage(chunks jobs.Chunks) (release func()) {
	for _, chunk := range chunks {
		if isLarge(chunk) {
			s.staged.Store(chunk.ID, s.startFile(chunk))
		}
	}
	return func() {
		for _, chunk := range chunks {
			if file, ok := s.staged.LoadAndDelete(chunk.ID); ok {
				_ = file.(*errgroup.Group).Wait()
				_ = os.Remove(s.path(chunk.ID)) // at worst an orphan, which the next start removes
			}
		}
	}
}

func (s *Store) startFile(chunk jobs.Chunk) *errgroup.Group {
	var file errgroup.Group
	file.Go(func() error { return s.writeFile(chunk) })
	return &file
}

// write writes the new large chunks to their files, and returns the new small ones by ID. A file
// counts only once a record names it, so a crash leaves at worst an orphan.
func (s *Store) write(chunks jobs.Chunks) (small map[string][]byte, err error) {
	small = map[string][]byte{}
	var files []*errgroup.Group
	for _, chunk := range chunks {
		switch {
		case chunk.Content == nil:
		case isLarge(chunk):
			file, ok := s.staged.LoadAndDelete(chunk.ID)
			if !ok {
				file = s.startFile(chunk)
			}
			files = append(files, file.(*errgroup.Group))
		default:
			content := bytes.NewBuffer(make([]byte, 0, chunk.Size))
			err = errors.Join(err, writeContent(content, chunk))
			small[chunk.ID] = content.Bytes()
		}
	}
	for _, file := range files {
		err = errors.Join(err, file.Wait())
	}
	if err == nil && len(files) > 0 {
		err = syncDirectory(s.chunkDir)
	}
	return small, err
}

func writeContent(w io.Writer, chunk jobs.Chunk) error {
	n, err := chunk.Content.WriteTo(w)
	if err == nil && n != chunk.Size {
		return fmt.Errorf("the %s chunk has %d bytes, not %d", chunk.Role, n, chunk.Size)
	}
	return err
}

func (s *Store) writeFile(chunk jobs.Chunk) error {
	file, err := os.OpenFile(s.path(chunk.ID), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err = writeContent(file, chunk); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

func syncDirectory(path string) error {
	if runtime.GOOS == "windows" { // which cannot sync a directory
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func isUsed(tx *bolt.Tx, chunkID string) bool {
	prefix := pair(chunkID, "")
	key, _ := tx.Bucket(usersBucket).Cursor().Seek(prefix)
	return bytes.HasPrefix(key, prefix)
}

func addUsage(tx *bolt.Tx, bytes int64) error {
	meta := tx.Bucket(metaBucket)
	return meta.SetSequence(meta.Sequence() + uint64(bytes))
}

// useChunks records that a job uses its chunks, and adds the small ones that are new.
func useChunks(tx *bolt.Tx, job jobs.Job, small map[string][]byte) error {
	for _, chunk := range job.Chunks {
		if !isUsed(tx, chunk.ID) {
			if chunk.Content == nil {
				return jobs.ErrNotFound
			}
			if err := addUsage(tx, chunk.Size); err != nil {
				return err
			}
		}
		if err := tx.Bucket(usersBucket).Put(pair(chunk.ID, job.ID), nil); err != nil {
			return err
		}
		if content, ok := small[chunk.ID]; ok {
			bucket, err := tx.Bucket(chunksBucket).CreateBucketIfNotExists([]byte(chunk.ID))
			if err != nil {
				return err
			}
			if err := bucket.Put(contentKey, content); err != nil {
				return err
			}
		}
	}
	return nil
}

// releaseChunks is the inverse of useChunks.
func releaseChunks(tx *bolt.Tx, job jobs.Job) (err error) {
	for _, chunk := range job.Chunks {
		err = errors.Join(err, tx.Bucket(usersBucket).Delete(pair(chunk.ID, job.ID)))
		if isUsed(tx, chunk.ID) {
			continue
		}
		err = errors.Join(err, addUsage(tx, -chunk.Size))
		if !isLarge(chunk) {
			err = errors.Join(err, tx.Bucket(chunksBucket).DeleteBucket([]byte(chunk.ID)))
		}
	}
	return err
}

func (s *Store) removeUnusedFiles(chunks jobs.Chunks) error {
	var ids []string
	for _, chunk := range chunks {
		if isLarge(chunk) {
			ids = append(ids, chunk.ID)
		}
	}
	return s.removeIfUnused(ids)
}

// removeOrphans removes the files that a crash left without a job.
func (s *Store) removeOrphans() error {
	files, err := os.ReadDir(s.chunkDir)
	if err != nil {
		return err
	}
	ids := make([]string, len(files))
	for i, file := range files {
		ids[i] = file.Name()
	}
	return s.removeIfUnused(ids)
}

func (s *Store) removeIfUnused(ids []string) error {
	err := s.db.View(func(tx *bolt.Tx) error {
		ids = slices.DeleteFunc(ids, func(id string) bool { return isUsed(tx, id) })
		return nil
	})
	if err != nil {
		return err
	}
	for _, id := range ids {
		if failure := os.Remove(s.path(id)); !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// Open implements [jobs.Store].
func (s *Store) Open(_ context.Context, chunk jobs.Chunk) (jobs.ChunkReader, error) {
	if isLarge(chunk) {
		file, err := os.Open(s.path(chunk.ID))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, jobs.ErrNotFound
		} else if err != nil {
			return nil, err
		}
		return file, nil
	}
	var content []byte
	err := s.db.View(func(tx *bolt.Tx) error {
		bucket := tx.Bucket(chunksBucket).Bucket([]byte(chunk.ID))
		if bucket == nil {
			return jobs.ErrNotFound
		}
		content = bytes.Clone(bucket.Get(contentKey))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return copied{bytes.NewReader(content)}, nil
}

// copied is a small chunk, read out of its transaction so that a slow reader holds up no writer.
type copied struct{ *bytes.Reader }

func (copied) Close() error { return nil }
