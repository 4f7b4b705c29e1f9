package bench

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Sample is one side's work, done once.
type Sample struct {
	// Units is how much was done, in the row's own unit.
	Units float64
	Time  [2]time.Duration // by [Clock]
	Bytes int64
	// Allocations counts heap objects.
	Allocations uint64
	// Note is what else a reader should know, and Shortfall a part of the target that was missed.
	Note, Shortfall string
}

// timed measures some work. It starts on a collected heap, so that no side pays for another's garbage.
func timed(units int, work func() error) (Sample, error) {
	runtime.GC()
	allocations, cpu, start := allocated(), cpuTime(), time.Now()
	err := work()
	took := [2]time.Duration{Wall: time.Since(start), CPU: cpuTime() - cpu}
	return Sample{Units: float64(units), Time: took, Allocations: allocated() - allocations}, err
}

// repeat calls f n times, or until it fails.
func repeat(n int, f func() error) error {
	for range n {
		if err := f(); err != nil {
			return err
		}
	}
	return nil
}

func allocated() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.Mallocs
}

// liveHeap returns the bytes that are still reachable.
func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // the first only demotes what a sync.Pool holds
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// watchMemory follows all the memory that the runtime holds of the operating
// system's, garbage included. The function that it returns stops, and gives the peak.
func watchMemory() (peak func() int64) {
	debug.FreeOSMemory()
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	return watchPeak(func() int64 {
		metrics.Read(samples)
		return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
	})
}

const peakInterval = 20 * time.Millisecond

// watchPeak reads a figure now and then. The function that it returns stops, and gives the largest.
func watchPeak(read func() int64) (peak func() int64) {
	stop, result := make(chan struct{}), make(chan int64)
	go func() {
		ticker := time.NewTicker(peakInterval)
		defer ticker.Stop()
		var most int64
		for stopped := false; !stopped; {
			select {
			case <-ticker.C:
			case <-stop:
				stopped = true
			}
			most = max(most, read())
		}
		result <- most
	}()
	return func() int64 {
		close(stop)
		return <-result
	}
}
