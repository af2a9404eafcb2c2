package local

import (
	"context"
	"encoding/binary"
	"errors"

	bolt "go.etcd.io/bbolt"

	"github.com/chainmill/chainmill/pkg/jobs"
)

// The accounts behind [jobs.Usage].
var storedKey, promisedKey = []byte("stored"), []byte("promised")

func ownedKey(owner string) []byte { return pair("owned", owner) }

func encodeSize(size int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(size)) }

func decodeSize(value []byte) int64 {
	if len(value) == 0 {
		return 0
	}
	return int64(binary.BigEndian.Uint64(value))
}

// charge adds bytes to an account, and to the owner's.
func charge(tx *bolt.Tx, account []byte, owner string, bytes int64) (err error) {
	meta := tx.Bucket(metaBucket)
	for _, key := range [][]byte{account, ownedKey(owner)} {
		err = errors.Join(err, meta.Put(key, encodeSize(decodeSize(meta.Get(key))+bytes)))
	}
	return err
}

// promise charges for a change in what a job is promised. It comes before the job's entry among the unfinished changes.
func promise(tx *bolt.Tx, job jobs.Job, bytes int64) error {
	return charge(tx, promisedKey, job.Owner, bytes-decodeSize(tx.Bucket(unfinishedBucket).Get([]byte(job.ID))))
}

// slack is room that is promised to no job, since a commit writes copies of pages beside its content.
const slack = 1 << 20

// Usage implements [jobs.Store]. What is free includes the pages that deleted jobs have left in the database.
func (s *Store) Usage(_ context.Context, owner string) (usage jobs.Usage, err error) {
	err = s.db.view(func(tx *bolt.Tx) error {
		stats := tx.DB().Stats()
		meta := tx.Bucket(metaBucket)
		usage = jobs.Usage{
			Stored: decodeSize(meta.Get(storedKey)), Promised: decodeSize(meta.Get(promisedKey)), Owned: decodeSize(meta.Get(ownedKey(owner))),
			Free: int64(stats.FreePageN+stats.PendingPageN) * int64(tx.DB().Info().PageSize),
		}
		return nil
	})
	usage.Free = max(0, usage.Free+freeSpace(s.files.Name())-slack)
	return usage, err
}
