package log

import (
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

// RaiseStart moves the log start offset up, as a follower does to match its
// leader. An offset above the HW is refused, and changes nothing.
func (l *Log) RaiseStart(offset int64) {
	if offset <= min(l.hw, l.end) {
		l.raiseStart(offset)
	}
}

// LowerStart moves the log start offset back, as far as the first segment allows. That happens to a broker
// that dies before it has written the start to disk. The epoch cache and the producers stay as they are.
func (l *Log) LowerStart(offset int64) { l.start = min(l.start, max(offset, l.segment(0).base)) }

func (l *Log) raiseStart(offset int64) {
	if offset <= l.start {
		return
	}
	l.start = offset
	l.dropEpochsBefore(offset)
	if !l.profile.Has(rule.ProducersOutliveRetention) {
		l.dropProducersBefore(offset)
	}
}

// DeleteOldSegments applies retention. It deletes whole segments, oldest first,
// that are below the log start offset, beyond retention.bytes or older than retention.ms.
// The last two do not apply to a topic that is only compacted.
func (l *Log) DeleteOldSegments(now time.Duration) {
	l.deleteWhile(now, func() bool { return len(l.closed) > 0 && l.segmentEnd(0) <= l.start })
	if !l.config.Cleanup.Deletes() {
		return
	}
	l.deleteWhile(now, func() bool { return l.size-l.segment(0).size >= l.config.RetentionBytes })
	l.deleteWhile(now, func() bool { return now-l.retainedFrom(l.segment(0)) > l.config.Retention })
}

// RetainedUntil returns the last moment at which the oldest segment is within retention.ms, or [kafka.Never].
func (l *Log) RetainedUntil() time.Duration {
	if l.size == 0 || l.config.Retention >= kafka.Never {
		return kafka.Never
	}
	return min(min(l.retainedFrom(l.segment(0)), kafka.Never)+l.config.Retention, kafka.Never)
}

// retainedFrom returns when a segment's retention.ms starts. By the file's time,
// a replica that copies old records keeps them for a whole period again.
func (l *Log) retainedFrom(s *segment) time.Duration {
	if l.profile.Has(rule.MessageTimestamps) {
		return s.newest
	}
	return s.modified
}

// deleteWhile deletes the oldest segment for as long as it is due and may go.
func (l *Log) deleteWhile(now time.Duration, due func() bool) {
	for l.size > 0 && due() {
		if l.hw < l.segmentEnd(0) && l.profile.Has(rule.RetentionStopsAtHW) {
			return
		}
		if len(l.closed) == 0 {
			l.roll(now, l.end) // a log always has an active segment
		}
		l.size -= l.closed[0].size
		l.closed[0] = segment{} // or the array would keep its batches alive
		l.closed = l.closed[1:]
		l.txns.dropBefore(l.segment(0).base)
		l.raiseStart(l.segment(0).base)
	}
}
