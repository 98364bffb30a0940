package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// deferCollection collects garbage only when the heap is large, for as long as what is live leaves room. Nearly all that a
// query allocates it needs to the end, so collecting as the heap doubles costs time while it is small, and memory later.
func deferCollection() {
	const heap, mostLive = 176 << 20, 150 << 20
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(heap)
	var watch func()
	watch = func() {
		runtime.AddCleanup(new(*int), func(struct{}) {
			live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
			if metrics.Read(live); live[0].Value.Uint64() < mostLive {
				watch()
				return
			}
			debug.SetGCPercent(percent)
			debug.SetMemoryLimit(limit)
		}, struct{}{})
	}
	watch()
}
