package log_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/isrsim/isrsim/log"
)

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkReplicate stores 100-byte records on three replicas, and reports the memory that each keeps.
func BenchmarkReplicate(b *testing.B) {
	for _, count := range []int{1, 100} {
		b.Run(fmt.Sprint("batch=", count), func(b *testing.B) {
			records := slices.Repeat([]log.Record{{Value: make([]byte, 100)}}, count)
			logs := []*log.Log{newLog(b, "4.4"), newLog(b, "4.4"), newLog(b, "4.4")}
			before := liveBytes()
			for b.Loop() {
				logs[0].Append(0, log.NewBatch(0, records), 0)
				replicate(b, logs[0], logs[1])
				replicate(b, logs[0], logs[2])
			}
			b.ReportMetric((liveBytes()-before)/float64(b.N*count), "live-B/record")
			runtime.KeepAlive(logs)
		})
	}
}

func BenchmarkRead(b *testing.B) {
	for _, length := range []int64{1e3, 1e6} {
		l, batch := newLog(b, "4.4"), sized(1)
		for range length {
			l.Append(0, batch, 0)
		}
		for i, offset := range []int64{length - 1, length / 3} {
			b.Run(fmt.Sprintf("batches=%d/%s", length, []string{"tail", "middle"}[i]), func(b *testing.B) {
				for b.Loop() {
					l.Read(offset, length, 64<<10, true)
				}
			})
		}
	}
}

// BenchmarkTebibyte writes 1 TiB in batches of 1 MB, and copies it to a follower.
func BenchmarkTebibyte(b *testing.B) {
	var leader, follower *log.Log
	before := liveBytes()
	for b.Loop() {
		leader, follower = newLog(b, "4.4"), newLog(b, "4.4")
		for leader.Size() < 1<<40 {
			leader.Append(0, log.NewSizedBatch(0, 1000, 990), 0)
		}
		for follower.End() < leader.End() {
			replicate(b, leader, follower)
		}
	}
	b.ReportMetric((liveBytes()-before)/(1<<20), "live-MiB")
	runtime.KeepAlive([]*log.Log{leader, follower})
}
