//go:build unix

package local

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/chainmill/chainmill/pkg/jobs"
)

var fullErrors = []error{syscall.ENOSPC, syscall.EDQUOT}

func freeSpace(dir string) int64 {
	var disk unix.Statfs_t
	if unix.Statfs(dir, &disk) != nil || disk.Blocks == 0 { // as on some virtual file systems
		return jobs.Unbounded
	}
	return int64(min(float64(disk.Bavail)*float64(disk.Bsize), jobs.Unbounded))
}

func syncDirectory(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
