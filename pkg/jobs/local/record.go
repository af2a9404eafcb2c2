package local

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	bolt "go.etcd.io/bbolt"

	"github.com/chainmill/chainmill/pkg/jobs"
)

// readJob returns a job's record, or an unreadable job if only the indexes still know of it.
func readJob(tx *bolt.Tx, id []byte) (jobs.Job, error) {
	var job jobs.Job
	sound := false
	err := guard(func() error {
		sound = jobs.DecodeRecord(tx.Bucket(jobsBucket).Get(id), &job) && job.ID == string(id)
		return nil
	})
	if sound {
		return job, nil
	}
	if owner, ok := ownerOf(tx, string(id)); ok {
		return jobs.UnreadableJob(string(id), owner), nil
	}
	return jobs.Job{}, cmp.Or(err, jobs.ErrNotFound)
}

// ownerOf looks for a job among those of each owner.
func ownerOf(tx *bolt.Tx, id string) (string, bool) {
	if id == "" {
		return "", false
	}
	cursor := tx.Bucket(ownersBucket).Cursor()
	for key, _ := cursor.First(); key != nil; {
		owner, _, _ := strings.Cut(string(key), "\x00")
		if found, _ := cursor.Seek(pair(owner, id)); bytes.Equal(found, pair(owner, id)) {
			return owner, true
		}
		next, _ := cursor.Seek([]byte(owner + "\x01"))
		if bytes.Compare(next, key) <= 0 { // the end, or keys out of order
			break
		}
		key = next
	}
	return "", false
}

// recoverFromIndexes finds what it takes to delete an unreadable job: its key and its chunks. It removes its expiry.
func (s *Store) recoverFromIndexes(tx *bolt.Tx, job *jobs.Job) error {
	id := []byte(job.ID)
	var expiry []byte
	err := errors.Join(
		tx.Bucket(keysBucket).ForEach(func(key, holder []byte) error {
			if bytes.Equal(holder, id) {
				job.Idempotency.Key = strings.TrimPrefix(string(key), job.Owner+"\x00")
			}
			return nil
		}),
		tx.Bucket(expiryBucket).ForEach(func(key, _ []byte) error {
			if bytes.HasSuffix(key, id) {
				expiry = bytes.Clone(key)
			}
			return nil
		}),
		tx.Bucket(usersBucket).ForEach(func(key, _ []byte) error {
			if chunkID, ok := strings.CutSuffix(string(key), "\x00"+job.ID); ok {
				job.Chunks = append(job.Chunks, jobs.Chunk{ID: chunkID, Size: s.storedSize(tx, chunkID)})
			}
			return nil
		}),
	)
	return errors.Join(err, tx.Bucket(expiryBucket).Delete(expiry))
}

func (s *Store) storedSize(tx *bolt.Tx, chunkID string) int64 {
	file, err := s.files.Stat(chunkID)
	if err != nil {
		return int64(len(smallChunk(tx, chunkID)))
	}
	return file.Size()
}
