package local

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/jobs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func isDamage(err error) bool {
	return err != nil && strings.Contains(fault.Of(err).Message, "damaged")
}

func jobOf(id string, content []byte) jobs.Job {
	return jobs.Job{ID: id, State: jobs.Succeeded, Finished: time.Now(), Submission: jobs.Submission{
		Owner: "ann", TTL: time.Hour, Idempotency: jobs.Idempotency{Key: id},
		Chunks: jobs.Chunks{jobs.BytesChunk("a", content)},
	}}
}

func read(t *testing.T, s *Store, id string) ([]byte, error) {
	job, err := s.Get(t.Context(), id)
	if err == nil {
		job, err = job.Readable()
	}
	if err != nil {
		return nil, err
	}
	return job.Chunks.Read(t.Context(), s, "a")
}

// Each page of jobs.db in turn is zeroed, overwritten, or made its end.
func TestADamagedDatabaseIsNeverMisread(t *testing.T) {
	const count = 10
	contentOf := func(n int) []byte { return bytes.Repeat([]byte{byte(n + 1)}, 1+n*n*100) }
	dir := t.TempDir()
	s := open(t, dir)
	for n := range count {
		must(t, s.Put(t.Context(), jobOf(fmt.Sprint(n), contentOf(n))))
	}
	var used, page int
	must(t, errors.Join(s.db.view(func(tx *bolt.Tx) error {
		used, page = int(tx.Size()), tx.DB().Info().PageSize
		return nil
	}), s.Close()))
	sound, err := os.ReadFile(filepath.Join(dir, "jobs.db"))
	must(t, err)

	random, refused, found := rand.NewChaCha8([32]byte{}), 0, 0
	for at := 0; at < used; at += page {
		zeroed, overwritten := slices.Clone(sound), slices.Clone(sound)
		clear(zeroed[at : at+page])
		_, _ = random.Read(overwritten[at : at+page])
		for harm, file := range map[string][]byte{"zeroed": zeroed, "overwritten": overwritten, "cut": sound[:at]} {
			dir := t.TempDir()
			must(t, os.WriteFile(filepath.Join(dir, "jobs.db"), file, 0o600))
			must(t, os.WriteFile(filepath.Join(dir, "reserve"), nil, 0o600))
			s, err := Open(dir)
			if isDamage(err) {
				refused++
				continue
			} else if err != nil || harm == "cut" {
				t.Fatalf("%s at %d, it opens with %v", harm, at, err)
			}
			for n := range count {
				got, err := read(t, s, fmt.Sprint(n))
				if isDamage(err) {
					found++
				} else if err != nil || !bytes.Equal(got, contentOf(n)) {
					t.Errorf("%s at %d, job %d reads as %d bytes, with %v", harm, at, n, len(got), err)
				}
			}
			if err := errors.Join(s.Delete(t.Context(), "9"), s.Close()); err != nil && !isDamage(err) {
				t.Errorf("%s at %d, deleting gave %v", harm, at, err)
			}
		}
	}
	if refused == 0 || found == 0 {
		t.Errorf("damage was found %d times at the start, and %d times later", refused, found)
	}
}

func TestAJobWithADamagedRecordCanBeListedAndDeleted(t *testing.T) {
	s, ctx := open(t, t.TempDir()), t.Context()
	job := jobOf("a", []byte("small"))
	job.Chunks = append(job.Chunks, jobs.BytesChunk("b", make([]byte, 1<<20)))
	must(t, errors.Join(s.Put(ctx, job), s.db.update(func(tx *bolt.Tx) error {
		records := tx.Bucket(jobsBucket)
		return records.Put([]byte("a"), bytes.Replace(records.Get([]byte("a")), []byte("ann"), []byte("bob"), 1))
	})))
	list, err := s.List(ctx, "ann", "", 9)
	if err != nil || len(list) != 1 || list[0].Owner != "ann" || !isDamage(list[0].Fault) {
		t.Fatalf("the list is %+v, %v", list, err)
	}
	must(t, s.Delete(ctx, "a"))
	usage, _ := s.Usage(ctx, "ann")
	files, _ := s.fileIDs()
	expiring, _ := s.Expired(ctx, time.Now().Add(2*time.Hour))
	if usage.Stored != 0 || len(files)+len(expiring) > 0 {
		t.Errorf("it leaves %+v, %v and %v", usage, files, expiring)
	}
	job.ID = "takes the key"
	must(t, s.Put(ctx, job))
}

func TestAMissingChunkIsDamage(t *testing.T) {
	s, ctx := open(t, t.TempDir()), t.Context()
	small, large := jobOf("small", []byte("a")), jobOf("large", make([]byte, 1<<20))
	must(t, errors.Join(s.Put(ctx, small), s.Put(ctx, large), s.files.Remove(large.Chunks[0].ID)))
	must(t, s.db.update(func(tx *bolt.Tx) error {
		return tx.Bucket(chunksBucket).DeleteBucket([]byte(small.Chunks[0].ID))
	}))
	for _, id := range []string{"small", "large"} {
		if _, err := read(t, s, id); !isDamage(err) {
			t.Errorf("the %s chunk gave %v", id, err)
		}
		must(t, s.Delete(ctx, id))
	}
}
