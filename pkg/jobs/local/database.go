package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/chainmill/chainmill/pkg/fault"
)

// database is bbolt, with errors where that would panic or stay out of use.
type database struct {
	path string

	mu   sync.RWMutex // held for writing while bolt is replaced
	bolt *bolt.DB     // nil once closed
	// wrecked is set by a panic within bbolt's own steps, which may have left its locks held.
	wrecked atomic.Pointer[error]
}

func damaged(cause any) error {
	return fault.New(fault.Internal,
		"the store's jobs.db is damaged (%v); restore the data directory from a backup", cause)
}

// guard turns bbolt's panic at a damaged page, and the fault at a page that the file has lost, into an error.
func guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(cause)
		}
	}()
	return use()
}

// openDatabase opens or makes a database. One that has been used must not be empty.
func openDatabase(path string, used bool) (*database, error) {
	file, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = nil
	case err != nil:
	case file.Size() > 0:
		err = checkLength(path, file.Size())
	case used:
		err = damaged("it is empty")
	}
	if err != nil {
		return nil, err
	}
	d := &database{path: path}
	d.bolt, err = openBolt(path, false)
	return d, err
}

func openBolt(path string, readOnly bool) (db *bolt.DB, err error) {
	options := &bolt.Options{Timeout: time.Second, FreelistType: bolt.FreelistMapType, ReadOnly: readOnly}
	err = guard(func() (err error) {
		db, err = bolt.Open(path, 0o600, options)
		return err
	})
	return db, err
}

// checkLength refuses a file that has lost its end. Opened only for reading, bbolt looks at no more than its start.
func checkLength(path string, size int64) error {
	db, err := openBolt(path, true)
	if _, ofSystem := errors.AsType[syscall.Errno](err); ofSystem || errors.Is(err, bolterrors.ErrTimeout) {
		return err
	} else if err != nil {
		return damaged(err)
	}
	defer db.Close()
	return db.View(func(tx *bolt.Tx) error {
		if size < tx.Size() {
			return damaged(fmt.Sprintf("it has been cut short, to %d of %d bytes", size, tx.Size()))
		}
		return nil
	})
}

type transaction = func(*bolt.Tx) error

func (d *database) view(look transaction) error     { return d.transact((*bolt.DB).View, look) }
func (d *database) update(change transaction) error { return d.transact((*bolt.DB).Update, change) }

func (d *database) transact(kind func(*bolt.DB, transaction) error, work transaction) error {
	db, err := d.try(kind, work)
	// bbolt unmaps its file to grow it. If it cannot map it again, as on a full disk under Windows, it never retries.
	if db != nil && (errors.Is(err, bolterrors.ErrInvalidMapping) || errors.Is(err, bolterrors.ErrDatabaseNotOpen)) {
		err = d.reopen(db)
		if err == nil {
			_, err = d.try(kind, work)
		}
	}
	return err
}

func (d *database) try(kind func(*bolt.DB, transaction) error, work transaction) (db *bolt.DB, err error) {
	if wrecked := d.wrecked.Load(); wrecked != nil {
		return nil, *wrecked
	}
	d.mu.RLock()
	defer d.mu.RUnlock()
	if d.bolt == nil {
		return nil, bolterrors.ErrDatabaseNotOpen
	}
	wreck := guard(func() error {
		err = kind(d.bolt, func(tx *bolt.Tx) error { return guard(func() error { return work(tx) }) })
		return nil
	})
	if wreck != nil {
		d.wrecked.Store(new(wreck))
		return nil, wreck
	}
	return d.bolt, err
}

// reopen replaces a handle, unless another call has done so.
func (d *database) reopen(failed *bolt.DB) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bolt != failed {
		return nil
	}
	_ = failed.Close() // it has nothing to write
	db, err := openBolt(d.path, false)
	if err == nil {
		d.bolt = db
	}
	return err
}

func (d *database) close() error {
	if wrecked := d.wrecked.Load(); wrecked != nil {
		return *wrecked
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	db := d.bolt
	if db == nil {
		return nil
	}
	d.bolt = nil
	return db.Close()
}
