package log

import (
	"fmt"
	"math"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

// Log is one replica's records. It is not safe for concurrent use, but what it returns is.
type Log struct {
	profile *kafka.Profile
	config  *kafka.TopicConfig

	closed []segment // oldest first
	active *segment
	size   int64

	start, end, hw int64

	recoveryPoint int64 // everything below it is on disk
	lastFlush     time.Duration
	checkpoint    int64 // the HW on disk

	cleanedTo int64 // the cleaner's checkpoint

	epochs    []EpochStart
	producers []producerState // in order of id
	txns      *transactions   // nil until the log has had a transactional batch
}

// unwritten is the active segment of every log that is still new, as most in a large cluster stay. It never changes.
var unwritten segment

// New returns an empty log that behaves as that release of Kafka does.
// It keeps config, which must not change afterwards.
func New(profile *kafka.Profile, config *kafka.TopicConfig) *Log {
	return &Log{profile: profile, config: config, active: &unwritten, lastFlush: unknownTime}
}

// SetConfig replaces the topic's settings.
func (l *Log) SetConfig(config *kafka.TopicConfig) { l.config = config }

// Start returns the log start offset, the first that can be read.
func (l *Log) Start() int64 { return l.start }

// End returns the log end offset (LEO), which the next record will have.
func (l *Log) End() int64 { return l.end }

// Size returns the bytes in all segments.
func (l *Log) Size() int64 { return l.size }

// HighWatermark returns the offset below which this replica believes records to be committed.
func (l *Log) HighWatermark() int64 { return l.hw }

// SetHighWatermark sets the HW to any value. The rules that move it are the caller's.
func (l *Log) SetHighWatermark(hw int64) { l.hw = hw }

// Check makes the tests that a leader makes before it appends a batch. If the
// batch is an idempotent producer's retry of one that the log has, Check returns
// the original, and the batch must not be appended again.
func (l *Log) Check(b *Batch) (original Entry, duplicate bool, err kafka.Error) {
	limit := l.config.MaxMessageBytes
	switch {
	case b.is(transactional) && (!l.tracks(b) || !l.profile.Has(rule.Transactions)):
		return Entry{}, false, kafka.ErrInvalidTxnState
	case b.is(control):
		return Entry{}, false, l.checkMarker(b)
	case b.count == 0:
		return Entry{}, false, kafka.ErrCorruptMessage
	case b.Size() > limit && (l.profile.Has(rule.RecordBatches) || b.largestRecord() > int64(limit)):
		return Entry{}, false, kafka.ErrMessageTooLarge
	case b.Size() > l.config.SegmentBytes || b.size == math.MaxInt32:
		return Entry{}, false, kafka.ErrRecordListTooLarge
	}
	if err = l.validate(b); err == kafka.NoError && l.tracks(b) {
		return l.checkSequence(b)
	}
	return Entry{}, false, err
}

// Append adds a batch as a leader does: it gives the batch its offset, time and
// leader epoch. It refuses nothing; see [Log.Check].
func (l *Log) Append(now time.Duration, b *Batch, epoch int32) Entry {
	if l.config.TimestampType == kafka.LogAppendTime {
		b = b.withAppendTime()
	}
	e := Entry{Batch: b, Offset: l.end, Time: now, Epoch: epoch}
	l.append(now, e, nil)
	return e
}

// AppendCopy adds a leader's entry unchanged, as a follower does. The entry may
// leave a gap, but must not start below [Log.End].
func (l *Log) AppendCopy(now time.Duration, e Entry) error { return l.AppendFetched(now, e, &Slice{}) }

// AppendFetched is [Log.AppendCopy] for one of the entries of a read. The two logs then share memory where they can.
func (l *Log) AppendFetched(now time.Duration, e Entry, from *Slice) error {
	if e.Offset < l.end {
		return fmt.Errorf("cannot append a batch at offset %d, below the log end offset %d", e.Offset, l.end)
	}
	l.append(now, e, from.last)
	return nil
}

func (l *Log) append(now time.Duration, e Entry, from *chunk) {
	if e.Batch.count == 0 {
		return
	}
	l.startFlushClock(now)
	if l.shouldRoll(now, e) {
		l.roll(now, e.Offset)
	}
	l.assignEpoch(e.Epoch, e.Offset)
	if l.active == &unwritten {
		l.active = &segment{}
	}
	if l.active.entries.len() == 0 {
		l.active.created = now
	}
	l.active.modified = now
	l.active.append(e, from, l.config.IndexIntervalBytes)
	l.size += int64(e.Batch.size)
	l.end = e.End()
	if l.tracks(e.Batch) {
		l.remember(e)
		if e.Batch.Transactional() {
			l.noteTransactional(e)
		}
	}
	if l.end-l.recoveryPoint >= l.config.FlushMessages {
		l.Flush(now)
	}
}

func (l *Log) shouldRoll(now time.Duration, e Entry) bool {
	s := l.active
	if s.entries.len() == 0 {
		return false
	}
	age, indexFull := now-s.created, len(s.index) >= l.config.SegmentIndexBytes/offsetIndexEntrySize
	if l.profile.Has(rule.MessageTimestamps) {
		age = e.Timestamp() - s.entries.at(0).Timestamp()
		// The time index keeps its last slot for when the segment is closed.
		indexFull = indexFull || int(s.timeMarks) >= l.config.SegmentIndexBytes/timeIndexEntrySize-1
	}
	return s.size+int64(e.Batch.size) > int64(min(l.config.SegmentBytes, math.MaxInt32)) || age > min(l.config.SegmentAge, l.maxCompactionLag()) || indexFull
}

// roll closes and flushes the active segment, and starts one at base.
func (l *Log) roll(now time.Duration, base int64) {
	l.end = base
	l.Flush(now)
	l.closed = append(l.closed, *l.active)
	l.active = &segment{base: base}
}

func (l *Log) segmentCount() int { return len(l.closed) + 1 }

func (l *Log) segment(n int) *segment {
	if n == len(l.closed) {
		return l.active
	}
	return &l.closed[n]
}

// segmentOf returns the number of the last segment that starts at or before offset, or else 0.
func (l *Log) segmentOf(offset int64) int {
	if offset >= l.active.base {
		return len(l.closed)
	}
	return max(searchEvenly(len(l.closed), offset-l.start, l.active.base-l.start, func(n int) bool { return l.closed[n].base > offset })-1, 0)
}

// segmentEnd returns the offset at which a segment gives way to the next.
func (l *Log) segmentEnd(n int) int64 {
	if n == len(l.closed) {
		return l.end
	}
	return l.segment(n + 1).base
}
