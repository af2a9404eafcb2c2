package local

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync/atomic"

	"github.com/google/uuid"
	bolt "go.etcd.io/bbolt"
	"golang.org/x/sync/errgroup"

	"github.com/chainmill/chainmill/pkg/jobs"
)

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
				file.(*writing).abandon()
				_ = s.files.Remove(chunk.ID) // at worst an orphan, which the next start removes
			}
		}
	}
}

// writing is a large chunk on its way to its file.
type writing struct {
	errgroup.Group
	file      io.Writer
	abandoned atomic.Bool
}

func (w *writing) Write(p []byte) (int, error) {
	if w.abandoned.Load() {
		return 0, fs.ErrClosed
	}
	return w.file.Write(p)
}

func (w *writing) abandon() {
	w.abandoned.Store(true)
	_ = w.Wait()
}

func (s *Store) startFile(chunk jobs.Chunk) *writing {
	w := new(writing)
	w.Go(func() error {
		// To try would fill the disk for a while, and so fail the writes of other jobs.
		if chunk.StoredSize() > freeSpace(s.files.Name()) {
			return fullErrors[0]
		}
		file, err := s.files.OpenFile(chunk.ID, os.O_WRONLY|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		w.file = file
		if err = chunk.WriteStored(w); err == nil {
			err = file.Sync()
		}
		return errors.Join(err, file.Close())
	})
	return w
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
	ids, err := s.fileIDs()
	if err != nil {
		return err
	}
	return s.removeIfUnused(ids)
}

// fileIDs lists the chunks that have a file. Whatever else is in the folder is not the store's.
func (s *Store) fileIDs() (ids []string, err error) {
	files, err := os.ReadDir(s.files.Name())
	for _, file := range files {
		if uuid.Validate(file.Name()) == nil {
			ids = append(ids, file.Name())
		}
	}
	return ids, err
}

func (s *Store) removeIfUnused(ids []string) error {
	err := s.db.view(func(tx *bolt.Tx) error {
		ids = slices.DeleteFunc(ids, func(id string) bool { return isUsed(tx, id) })
		return nil
	})
	if err != nil {
		return err
	}
	for _, id := range ids {
		if failure := s.files.Remove(id); !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return err
}
