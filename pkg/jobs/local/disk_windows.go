package local

import (
	"golang.org/x/sys/windows"

	"github.com/chainmill/chainmill/pkg/jobs"
)

var fullErrors = []error{windows.ERROR_DISK_FULL, windows.ERROR_HANDLE_DISK_FULL, windows.ERROR_DISK_QUOTA_EXCEEDED}

func freeSpace(dir string) int64 {
	var free uint64
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil || windows.GetDiskFreeSpaceEx(name, &free, nil, nil) != nil {
		return jobs.Unbounded
	}
	return int64(min(free, jobs.Unbounded))
}

// syncDirectory does nothing, since Windows cannot sync a directory.
func syncDirectory(string) error { return nil }
