package log

import (
	"math"
	"time"
)

// unknownTime is the last flush of a log that has not been told the time since it was opened.
const unknownTime = time.Duration(math.MinInt64)

func (l *Log) startFlushClock(now time.Duration) {
	if l.lastFlush == unknownTime {
		l.lastFlush = now
	}
}

// Flush writes the page cache to disk, so that a power loss keeps every record so far.
func (l *Log) Flush(now time.Duration) {
	l.startFlushClock(now)
	if l.end > l.recoveryPoint {
		l.recoveryPoint, l.lastFlush = l.end, now
	}
}

// FlushIfDue flushes if flush.ms has passed since the last flush. A new or
// recovered log counts from its first append or attempt to flush.
func (l *Log) FlushIfDue(now time.Duration) {
	l.startFlushClock(now)
	if now-l.lastFlush >= l.config.FlushInterval {
		l.Flush(now)
	}
}

// RecoveryPoint returns the offset below which every record is on disk.
func (l *Log) RecoveryPoint() int64 { return l.recoveryPoint }

// CheckpointHighWatermark writes the HW to disk.
func (l *Log) CheckpointHighWatermark() { l.checkpoint = l.hw }

// Checkpoint returns the HW that was last written to disk.
func (l *Log) Checkpoint() int64 { return l.checkpoint }

// DropUnflushed loses the records that were only in the page cache, as a power
// loss does. The HW and the epoch cache are wrong until [Log.Recover].
func (l *Log) DropUnflushed() { l.DropUnflushedFrom(l.recoveryPoint) }

// DropUnflushedFrom is [Log.DropUnflushed] where the operating system has, unasked, written out the records below offset.
func (l *Log) DropUnflushedFrom(offset int64) {
	switch offset = max(offset, l.recoveryPoint); {
	case offset < l.start:
		l.empty(l.start)
	case offset < l.end:
		l.cut(offset)
	}
}

// Recover does what a broker does when it opens a log, after a clean stop or a
// crash. It finds the LEO in the last segment, drops the epochs that start there
// or later, and takes the HW from the checkpoint.
func (l *Log) Recover() {
	l.end = l.active.base
	if n := l.active.entries.len(); n > 0 {
		l.end = l.active.entries.at(n - 1).End()
		l.active.unindexed = 0
	}
	if l.end < l.start {
		l.empty(l.start)
	}
	l.recoveryPoint = min(l.recoveryPoint, l.end)
	l.lastFlush = unknownTime
	l.dropEpochsFrom(l.end)
	l.hw = max(min(l.checkpoint, l.end), l.start)
}
