package log

import (
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// extra is what few batches have. A plain batch has none, and pays one nil pointer for it.
type extra struct {
	decode func([]byte) []Record
	// oldest and newest are how far the records' timestamps are ahead of the time of the append.
	oldest, newest time.Duration
	cleaned        *cleaned
}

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

// WithSkew returns a batch whose oldest and newest timestamps are so far ahead of the leader's
// clock, or behind it if negative. A log has no calendar, so that is all it knows of [Record.Timestamp].
func (b *Batch) WithSkew(oldest, newest time.Duration) *Batch {
	if x := b.more(); x.oldest == oldest && x.newest == newest {
		return b
	}
	const most = kafka.Never / 2 // so that no sum of times overflows
	b = b.edited()
	b.extra.oldest, b.extra.newest = min(max(oldest, -most), most), min(max(newest, -most), most)
	return b
}

// LogAppendTime reports whether a leader has replaced the records' timestamps with the time of the append.
func (b *Batch) LogAppendTime() bool { return b.appendTime }

func (b *Batch) withAppendTime() *Batch {
	stamped := *b.WithSkew(0, 0)
	stamped.appendTime = true
	return &stamped
}
