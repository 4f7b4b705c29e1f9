package log

import (
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// Record is a key and a value. Nil and empty are different, as in Kafka.
type Record struct {
	Key, Value []byte
}

// Producer is what an idempotent producer stamps on a batch. The zero Producer is none.
type Producer struct {
	ID       int64 // positive
	Epoch    int16
	Sequence int32 // of the batch's first record
}

// Batch is records that are produced together. It is immutable, so every replica
// that holds it shares it. Its offset and leader epoch live in an [Entry].
type Batch struct {
	first kafka.RecordID
	count int32
	size  int32
}

// First returns the id of the first record.
func (b *Batch) First() kafka.RecordID { return b.first }

// Count returns the number of records.
func (b *Batch) Count() int { return int(b.count) }

// Size returns the bytes that the batch takes on disk and on the network.
func (b *Batch) Size() int { return int(b.size) }

// Entry is a batch at its place in a log.
type Entry struct {
	Batch  *Batch
	Offset int64         // of the first record
	Time   time.Duration // when the leader appended it
	Epoch  int32         // the leader epoch in which it did
}

// End returns the offset after the entry's last record.
func (e Entry) End() int64 { return e.Offset + int64(e.Batch.count) }

// EpochEnd is a leader epoch and the offset at which it ended. Either is -1 if undefined.
type EpochEnd struct {
	Epoch  int32
	Offset int64
}
