package local

import (
	"os"
	"slices"
	"strings"
	"sync"
)

// isFull goes by the text, since bbolt does not wrap every error of the system.
func isFull(err error) bool {
	return err != nil && slices.ContainsFunc(fullErrors, func(full error) bool { return strings.Contains(err.Error(), full.Error()) })
}

const reserveSize = 1 << 20

// reserve is a file that keeps some room on the disk, because cancelling a job takes a little, and
// deleting one takes room before it makes any.
type reserve struct {
	mu   sync.Mutex
	path string
}

// restore takes as much of the room as there is.
func (r *reserve) restore() { _ = os.WriteFile(r.path, make([]byte, reserveSize), 0o600) }

// lend frees the room for the length of a call.
func (r *reserve) lend(use func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.restore()
	_ = os.Truncate(r.path, 0) // it is missing if there never was room for it
	return use()
}
