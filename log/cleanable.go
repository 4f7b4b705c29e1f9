package log

import (
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

// firstDirty returns the offset below which no key has two records.
func (l *Log) firstDirty() int64 {
	if l.cleanedTo > l.end {
		return l.start
	}
	return max(l.cleanedTo, l.start)
}

// cleanable returns how many segments the cleaner would rewrite now, which is 0 unless that is worth it.
// next is the first time at which the answer may differ, if nothing else changes.
func (l *Log) cleanable(now time.Duration) (segments int, next time.Duration) {
	if next = kafka.Never; !l.config.Cleanup.Compacts() {
		return 0, next
	}
	dirty := l.firstDirty()
	first, unstable := l.segmentOf(dirty), l.firstUnstable()
	var cleanBytes, dirtyBytes int64
	for n := 0; n < l.segmentCount() && l.segment(n).base < dirty; n++ {
		cleanBytes += l.segment(n).size
	}
	for segments = first; segments < len(l.closed); segments++ { // never the active segment
		s := &l.closed[segments]
		if end := l.segmentEnd(segments); end > unstable || end > l.hw && l.profile.Has(rule.CleanerStopsAtHW) {
			break
		}
		if lag := l.config.MinCompactionLag; lag > 0 && l.retainedFrom(s)+lag > now {
			next = min(next, l.retainedFrom(s)+lag)
			break
		}
		dirtyBytes += s.size
	}
	if dirtyBytes == 0 {
		return 0, next
	}
	overdue := l.overdueAt(first)
	if overdue <= now || float64(dirtyBytes)/float64(cleanBytes+dirtyBytes) > l.config.MinCleanableRatio {
		return segments, now
	}
	return 0, min(next, overdue)
}

// overdueAt returns when max.compaction.lag.ms runs out for the closed segments from one on.
func (l *Log) overdueAt(first int) time.Duration {
	at := kafka.Never
	for n := first; n < len(l.closed) && l.maxCompactionLag() < kafka.Never; n++ {
		if entries := &l.closed[n].entries; entries.len() > 0 {
			at = min(at, entries.at(0).Timestamp()+l.maxCompactionLag()+1)
		}
	}
	return at
}

func (l *Log) maxCompactionLag() time.Duration {
	if !l.config.Cleanup.Compacts() || l.config.MaxCompactionLag <= 0 {
		return kafka.Never
	}
	return l.config.MaxCompactionLag
}

// NextCleaning returns the first time, from now on, at which [Log.Clean] or [Log.DeleteOldSegments] may
// find work in a compacted log that does not change meanwhile. That may be [kafka.Never].
func (l *Log) NextCleaning(now time.Duration) time.Duration {
	_, next := l.cleanable(now)
	// A segment that has outlived its time waits for the HW.
	if until := l.RetainedUntil(); until >= now && l.config.Cleanup.Deletes() {
		next = min(next, until+1)
	}
	return next
}
