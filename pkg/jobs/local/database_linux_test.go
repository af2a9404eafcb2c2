package local

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// A full disk does under Windows what this flag does here: the file is unmapped, and the larger mapping is refused.
func TestTheStoreWorksAfterAFailedGrowth(t *testing.T) {
	s, ctx := open(t, t.TempDir()), t.Context()
	must(t, s.Put(ctx, jobOf("kept", []byte("kept"))))
	s.db.bolt.MmapFlags = syscall.MAP_HUGETLB
	large := jobOf("large", make([]byte, 200<<10))
	if s.Put(ctx, large) == nil {
		t.Fatal("the file grew")
	}
	if got, err := read(t, s, "kept"); err != nil || string(got) != "kept" {
		t.Errorf("the earlier job reads as %q, %v", got, err)
	}
	must(t, errors.Join(s.Delete(ctx, "kept"), s.Put(ctx, large), s.Close()))
	if err := s.db.view(func(*bolt.Tx) error { return nil }); !errors.Is(err, bolterrors.ErrDatabaseNotOpen) {
		t.Errorf("once closed, it gave %v", err)
	}
}

func TestADatabaseThatIsCutWhileInUse(t *testing.T) {
	for _, length := range []int{0, 2 * os.Getpagesize()} {
		s, ctx := open(t, t.TempDir()), t.Context()
		must(t, errors.Join(s.Put(ctx, jobOf("a", []byte("a"))), os.Truncate(s.db.path, int64(length))))
		for n := range 2 {
			_, err := read(t, s, "a")
			if refusal := s.Put(ctx, jobOf(fmt.Sprint(n), nil)); !isDamage(err) || !isDamage(refusal) {
				t.Errorf("at %d bytes, reading gave %v and writing %v", length, err, refusal)
			}
		}
	}
}
