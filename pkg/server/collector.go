package server

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	runtimemetrics "runtime/metrics"
	"time"
)

// paceCollector lets garbage reach 32 MiB or a quarter of the live heap, whichever is more, and renews that
// after each collection. Go's default would double a heap of draws, which has few pointers and is cheap to collect.
func paceCollector() {
	const allowance, leastPercent, mostPercent = 32 << 20, 25, 400
	live := []runtimemetrics.Sample{{Name: "/gc/heap/live:bytes"}}
	runtimemetrics.Read(live)
	debug.SetGCPercent(min(max(int(100*allowance/(live[0].Value.Uint64()+1)), leastPercent), mostPercent))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

// overMemory is the file that exists while the process is past its memory. The kernel's kill leaves no
// other trace that would tell it from an operator's.
const overMemory = "over-memory"

// watchMemory keeps that file up to date. It is only evidence, so a failure to write it is no error.
func watchMemory(ctx context.Context, dir string, limit int64) {
	held := []runtimemetrics.Sample{
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	ticks := time.Tick(50 * time.Millisecond)
	for marked := false; ctx.Err() == nil; <-ticks {
		runtimemetrics.Read(held)
		over := held[0].Value.Uint64()-held[1].Value.Uint64() > uint64(limit)
		if over && !marked {
			_ = os.WriteFile(filepath.Join(dir, overMemory), nil, 0o600)
		} else if marked && !over {
			_ = os.Remove(filepath.Join(dir, overMemory))
		}
		marked = over
	}
}

// diedOfMemory reports whether the last process left the file, and takes it away.
func diedOfMemory(dir string) bool { return os.Remove(filepath.Join(dir, overMemory)) == nil }
