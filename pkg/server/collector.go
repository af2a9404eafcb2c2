package server

import (
	"runtime"
	"runtime/debug"
	runtimemetrics "runtime/metrics"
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
