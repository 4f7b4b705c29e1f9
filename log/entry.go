package log

import "time"

// Entry is a batch at its place in a log.
type Entry struct {
	Batch  *Batch
	Offset int64         // of the first record
	Time   time.Duration // when the leader appended it
	Epoch  int32         // the leader epoch in which it did
}

// Timestamp returns the time by which segments roll, expire and become cleanable: that of the append, moved by [Batch.WithSkew].
func (e Entry) Timestamp() time.Duration {
	if e.Batch.clock == skewedClock {
		return e.Time + e.Batch.extra.newest
	}
	return e.Time
}

// End returns the offset after the last that the entry spans.
func (e Entry) End() int64 { return e.Offset + int64(e.Batch.count) }

// clip returns the part of the entry in [from, to), which must not be empty.
func (e Entry) clip(from, to int64) Entry {
	from, to = max(from, e.Offset), min(to, e.End())
	e.Batch = e.Batch.slice(int(from-e.Offset), int(to-e.Offset))
	e.Offset = from
	return e
}
