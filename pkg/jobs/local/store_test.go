package local

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/chainmill/chainmill/pkg/jobs"
	"github.com/chainmill/chainmill/pkg/jobs/storetest"
)

func open(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func TestStore(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() jobs.Store {
		dir := t.TempDir()
		var s *Store
		return func() jobs.Store {
			if s != nil {
				s.Close()
			}
			s = open(t, dir)
			return s
		}
	})
}

func TestOpenRemovesWhatACrashLeft(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	chunk := jobs.BytesChunk("draws", make([]byte, 1<<20))
	if _, err := s.write(jobs.Chunks{chunk}); err != nil {
		t.Fatal(err)
	}
	s.Close()
	if _, err := open(t, dir).files.Stat(chunk.ID); !os.IsNotExist(err) {
		t.Errorf("the orphan is still there: %v", err)
	}
}

func TestAStagedChunkLastsOnlyIfAJobTakesIt(t *testing.T) {
	s := open(t, t.TempDir())
	content := bytes.Repeat([]byte("draw"), 1<<18)
	taken, left := jobs.BytesChunk("taken", content), jobs.BytesChunk("left", content)
	release := s.Stage(jobs.Chunks{taken, left})
	if err := s.Put(t.Context(), jobs.Job{ID: "a", Submission: jobs.Submission{Chunks: jobs.Chunks{taken}}}); err != nil {
		t.Fatal(err)
	}
	release()
	if got, err := (jobs.Chunks{taken}).Stored().Read(t.Context(), s, "taken"); err != nil || !bytes.Equal(got, content) {
		t.Errorf("read %d bytes, %v", len(got), err)
	}
	if _, err := s.files.Stat(left.ID); !os.IsNotExist(err) {
		t.Errorf("the chunk that no job took is still there: %v", err)
	}
}

func TestOpenRefusesANewerFormat(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	if err := s.db.update(func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Put(formatKey, []byte("99")) }); err != nil {
		t.Fatal(err)
	}
	s.Close()
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), `format "99"`) {
		t.Errorf("got %v", err)
	}
}

func TestOpenRefusesADirectoryInUse(t *testing.T) {
	dir := t.TempDir()
	open(t, dir)
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "another server") {
		t.Errorf("got %v", err)
	}
}

func TestOpenRemovesNothingButOrphans(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	chunk := jobs.BytesChunk("draws", make([]byte, 1<<20))
	err := errors.Join(s.Put(t.Context(), jobs.Job{ID: "a", Submission: jobs.Submission{Chunks: jobs.Chunks{chunk}}}), s.files.WriteFile("notes.txt", nil, 0o600), s.Close())
	if err = errors.Join(err, open(t, dir).Close(), os.Remove(filepath.Join(dir, "jobs.db"))); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "restore jobs.db") {
			t.Errorf("without its records, the store gave %v", err)
		}
	}
	if files, err := os.ReadDir(filepath.Join(dir, "chunks")); len(files) != 2 {
		t.Errorf("the files are %v, %v", files, err)
	}
}

// trickle is content that goes on until it is refused.
type trickle struct{}

func (trickle) WriteTo(w io.Writer) (n int64, err error) {
	for err == nil {
		_, err = w.Write(nil)
	}
	return 0, err
}

func TestReleaseStopsAStagedWrite(t *testing.T) {
	s := open(t, t.TempDir())
	s.Stage(jobs.Chunks{jobs.NewChunk("draws", 1<<20, trickle{})})()
	if ids, err := s.fileIDs(); len(ids) > 0 || err != nil {
		t.Errorf("the files are %v, %v", ids, err)
	}
}

func TestAChunkLargerThanTheDiskIsNotBegun(t *testing.T) {
	s := open(t, t.TempDir())
	chunks := jobs.Chunks{jobs.NewChunk("draws", 2*jobs.Unbounded, trickle{})}
	defer s.Stage(chunks)()
	if err := s.Put(t.Context(), jobs.Job{ID: "a", Submission: jobs.Submission{Chunks: chunks}}); !errors.Is(err, jobs.ErrStorageFull) {
		t.Errorf("got %v", err)
	}
}
