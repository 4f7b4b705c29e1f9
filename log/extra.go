package log

import (
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// extra is what few batches have. A plain batch has none, and pays one nil pointer for it.
type extra struct {
	decode  func([]byte) []Record
	cleaned *cleaned
	timing
}

// timing is how far a batch's timestamps are ahead of the time of its append.
type timing struct{ oldest, newest time.Duration }

// clock says whose time a batch has in a log.
type clock uint8

const (
	agreedClock clock = iota // its producer's, which agrees with the leader's
	skewedClock              // its producer's, which is ahead by its timing
	leaderClock              // see [Batch.LogAppendTime]
)

var noExtra extra

// more returns the batch's extra for reading.
func (b *Batch) more() *extra {
	if b.extra == nil {
		return &noExtra
	}
	return b.extra
}

// edited returns a copy that has an extra of its own.
func (b *Batch) edited() *Batch {
	both := &struct {
		Batch
		own extra
	}{*b, *b.more()}
	both.extra = &both.own
	return &both.Batch
}

// WithKeys returns a sized batch whose records have keys, so many distinct ones in turn: a record's
// is the [NumberedKey] of its id's sequence, modulo distinct. Any other batch is returned as it is.
func (b *Batch) WithKeys(distinct int) *Batch {
	if !b.Sized() || distinct < 1 {
		return b
	}
	b = new(*b)
	b.keys = int32(min(distinct, MaxDistinctKeys))
	b.size = saturate(b.prefixSize(b.Count()))
	return b
}

// DistinctKeys returns what [Batch.WithKeys] was given, or 0.
func (b *Batch) DistinctKeys() int { return int(b.keys) }

// keyNumber returns which key the record at an index of a sized batch has.
func (b *Batch) keyNumber(index int) int {
	return int((b.first + kafka.RecordID(index)).Sequence() % int64(b.keys))
}

// WithSkew returns the batch of a producer whose clock is so far ahead of the leader's, or behind it if
// negative. The topic's bounds on timestamps apply to that, and it moves [Entry.Timestamp].
func (b *Batch) WithSkew(skew time.Duration) *Batch {
	if skew == 0 {
		return b.timed(agreedClock, timing{})
	}
	return b.timed(skewedClock, timing{skew, skew})
}

// WithOwnTimestamps returns a batch whose oldest and newest [Record.Timestamp] are so far ahead of the leader's
// clock. A log has no calendar, so it must be told. The topic's bounds apply to them, and nothing else does.
func (b *Batch) WithOwnTimestamps(oldest, newest time.Duration) *Batch {
	return b.timed(agreedClock, timing{oldest: oldest, newest: newest})
}

func (b *Batch) timed(by clock, t timing) *Batch {
	const most = kafka.Never / 2 // so that no sum of times overflows
	if t.oldest, t.newest = min(max(t.oldest, -most), most), min(max(t.newest, -most), most); b.more().timing != t {
		b = b.edited()
		b.clock, b.extra.timing = by, t
	} else if b.clock != by {
		b = new(*b)
		b.clock = by
	}
	return b
}

// LogAppendTime reports whether a leader has replaced the records' timestamps with the time of the append.
func (b *Batch) LogAppendTime() bool { return b.clock == leaderClock }

func (b *Batch) withAppendTime() *Batch { return b.timed(leaderClock, timing{}) }
