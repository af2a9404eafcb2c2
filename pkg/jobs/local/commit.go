package local

import (
	"sync"

	bolt "go.etcd.io/bbolt"
)

// committer puts all the updates that arrive during one commit into the next, so that they share
// its syncs. Unlike bbolt's Batch, it never waits for more.
type committer struct {
	db *database

	mu         sync.Mutex
	pending    []update
	committing bool
}

type update struct {
	apply func(*bolt.Tx) error
	done  chan error
}

// update commits apply, which may be called more than once.
func (c *committer) update(apply func(*bolt.Tx) error) error {
	done := make(chan error, 1)
	c.mu.Lock()
	c.pending = append(c.pending, update{apply, done})
	if !c.committing {
		c.committing = true
		go c.drain()
	}
	c.mu.Unlock()
	return <-done
}

func (c *committer) drain() {
	for {
		c.mu.Lock()
		group := c.pending
		c.pending, c.committing = nil, len(group) > 0
		c.mu.Unlock()
		if len(group) == 0 {
			return
		}
		c.commit(group)
	}
}

// commit tries a group's updates one by one if it fails, so that each gets its own error.
func (c *committer) commit(group []update) {
	err := c.db.update(func(tx *bolt.Tx) error {
		for _, u := range group {
			if err := u.apply(tx); err != nil {
				return err
			}
		}
		return nil
	})
	for i, u := range group {
		if err != nil && len(group) > 1 {
			c.commit(group[i : i+1])
		} else {
			u.done <- err
		}
	}
}
